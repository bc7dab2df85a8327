//! Checks the usual order of columns against comments and titles that are no header.
//!
//! Words are recognised far more loosely here than in a header, but only ever to refuse a file: no column is
//! taken from them.

use std::cmp::Ordering;

use super::columns::{NAMES, REMEDY, quantity, without_units};
use super::fields::{comment_of, count_numbers, looks_numeric, separator_of, split};
use super::header::{PROSE_WORDS, count_long_words, without_label};
use super::preamble::Line;
use super::{Fault, Parsed, excerpt};

const COLUMN_WORDS: [&str; 7] = ["column", "columns", "col", "cols", "field", "fields", "last"];

/// What remarks say to the usual order, if they do not rule it out.
#[derive(Clone, Copy)]
pub enum Verdict<'a> {
    Silent,
    /// They list every column in the usual order.
    Confirmed,
    /// This line may mean that the mass comes later. The values tell whether it can.
    MassInDoubt(&'a Line),
}

/// In the usual order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Mass,
    Position,
    Velocity,
}

const KINDS: [Kind; 3] = [Kind::Mass, Kind::Position, Kind::Velocity];

/// A word for a quantity, or for one of its components.
#[derive(Clone, Copy, PartialEq)]
struct Mention {
    kind: Kind,
    axis: Option<usize>,
}

impl Mention {
    /// Of `NAMES[index]`.
    fn of_column(index: usize) -> Self {
        match index {
            0 => Self { kind: Kind::Mass, axis: None },
            1..4 => Self { kind: Kind::Position, axis: Some(index - 1) },
            _ => Self { kind: Kind::Velocity, axis: Some(index - 4) },
        }
    }

    fn of_word(word: &str) -> Option<Self> {
        let kind = match word {
            "masses" | "weight" | "weights" => Kind::Mass,
            "r" | "xyz" | "pos" | "position" | "positions" | "coords" | "coordinates" => Kind::Position,
            "v" | "vxyz" | "vel" | "velocity" | "velocities" | "speed" | "speeds" => Kind::Velocity,
            _ => return quantity(word).map(Self::of_column),
        };
        Some(Self { kind, axis: None })
    }
}

/// Refuses remarks that speak of the columns and are not understood, or that give another order.
pub fn judge(remarks: &[Line], width: usize) -> Parsed<Verdict<'_>> {
    let mut is_confirmed = false;
    let across = remarks.iter().filter_map(|line| Some((line, listed_across(body(line), width)?)));
    for (line, items) in across.chain(listed_downwards(remarks, width)) {
        let items = &items[width - NAMES.len()..];
        if items.iter().enumerate().all(|(index, item)| describes(item, Mention::of_column(index))) {
            is_confirmed = true;
        } else if !are_usual_units(items) {
            return Err(not_understood(line));
        }
    }
    if is_confirmed {
        return Ok(Verdict::Confirmed);
    }

    let all = mentions_in(remarks);
    if let Some(line) = remarks.iter().find(|line| announces_columns(body(line)) && !has_usual_order(&all)) {
        return Err(not_understood(line));
    }
    let has_mentions = |line: &Line| !mentions(body(line)).is_empty();
    let paragraphs = remarks.chunk_by(|line, next| has_mentions(line) && has_mentions(next));
    if let Some(lines) = remarks.chunks(1).chain(paragraphs).find(|lines| reorders_vectors(lines)) {
        return Err(not_understood(&lines[0]));
    }
    Ok(line_that_moves_the_mass(remarks).map_or(Verdict::Silent, Verdict::MassInDoubt))
}

pub fn not_understood(line: &Line) -> Fault {
    Fault::Contents(format!(
        "line {} speaks of the columns, and is not understood: {}. To go on, {REMEDY}",
        line.number,
        excerpt(line.text.trim())
    ))
}

fn body(line: &Line) -> &str {
    comment_of(&line.text).unwrap_or(&line.text).trim()
}

/// Runs of letters, in lower case.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Three words that differ only as x, y and z do are a vector, whatever else they hold: `vxi vyi vzi`.
fn mentions(text: &str) -> Vec<Mention> {
    let words: Vec<String> = words(text).collect();
    let mut found: Vec<Option<Mention>> = words.iter().map(|word| Mention::of_word(word)).collect();
    for (place, three) in words.windows(3).enumerate() {
        let [x, y, z] = [&three[0], &three[1], &three[2]];
        if x != y && x.replace('x', "y") == *y && x.replace('x', "z") == *z {
            let kind = if x.contains('v') { Kind::Velocity } else { Kind::Position };
            for axis in 0..3 {
                found[place + axis].get_or_insert(Mention { kind, axis: Some(axis) });
            }
        }
    }
    found.into_iter().flatten().collect()
}

fn mentions_in(lines: &[Line]) -> Vec<Mention> {
    lines.iter().flat_map(|line| mentions(body(line))).collect()
}

fn has_word(lines: &[Line], wanted: &[&str]) -> bool {
    lines.iter().flat_map(|line| words(body(line))).any(|word| wanted.contains(&word.as_str()))
}

fn has_word_for_columns(lines: &[Line]) -> bool {
    has_word(lines, &COLUMN_WORDS)
}

/// The labels of a line that has one for each column.
fn listed_across(text: &str, width: usize) -> Option<Vec<String>> {
    let opening =
        text.split_once(' ').filter(|(first, _)| COLUMN_WORDS.contains(&first.to_lowercase().as_str()));
    let text = opening.map_or(text, |(_, rest)| rest).replace('|', " ");
    let is_delimited = !text.contains(' ');
    let are_labels = |fields: &Vec<String>| {
        let is_label = |field: &String| {
            let is_prose =
                PROSE_WORDS.contains(&field.as_str()) || ["at", "by", "on", "to"].contains(&field.as_str());
            field.contains(char::is_alphabetic) && !looks_numeric(field) && !field.contains('=') && !is_prose
        };
        let is_mass = |field: &String| describes(field, Mention::of_column(0));
        let naming = fields.iter().filter(|field| !mentions(field).is_empty()).count();
        fields.len() == width
            && fields.iter().all(is_label)
            && (is_delimited
                || count_long_words(fields) < 3
                || naming >= 3
                || is_mass(&fields[0])
                || is_mass(&fields[width - 1]))
    };
    [without_units(&text), text]
        .iter()
        .map(|text| without_label(split(text, separator_of(text))))
        .find(are_labels)
}

/// Lists with a line for each column, which is numbered or else a single word, and their first lines.
fn listed_downwards(remarks: &[Line], width: usize) -> impl Iterator<Item = (&Line, Vec<String>)> {
    let ordinal = |line: &Line| {
        let digits = body(line).split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
        let is_values = count_numbers(&split(body(line), separator_of(body(line)))) >= NAMES.len();
        digits.parse::<u32>().ok().filter(|_| !is_values).map(u64::from)
    };
    let is_one_word =
        |line: &Line| words(&without_units(body(line))).count() == 1 && !body(line).contains(['=', ':']);
    let numbered = remarks
        .chunk_by(move |line, next| ordinal(line).is_some_and(|number| ordinal(next) == Some(number + 1)))
        .filter(move |lines| ordinal(&lines[0]) <= Some(1));
    let single = remarks
        .chunk_by(move |line, next| is_one_word(line) && is_one_word(next))
        .filter(|lines| mentions_in(lines).len() >= 3);
    let lists = numbered.chain(single).filter(move |lines| lines.len() == width);
    lists.map(|lines| (&lines[0], lines.iter().map(|line| body(line).to_string()).collect()))
}

/// Whether a label such as `2:x/pc`, `v_x0` or `x velocity` is one for `column`.
fn describes(label: &str, column: Mention) -> bool {
    let found = mentions(label);
    let is_velocity = found.iter().take(2).any(|mention| mention.kind == Kind::Velocity);
    let kind = if is_velocity { Some(Kind::Velocity) } else { found.first().map(|mention| mention.kind) };
    let axis = found.iter().find_map(|mention| mention.axis);
    kind == Some(column.kind) && (axis.is_none() || axis == column.axis)
}

/// As in `Msun pc pc pc km/s km/s km/s`.
fn are_usual_units(labels: &[String]) -> bool {
    labels.chunk_by(|label, next| label == next).map(<[_]>::len).eq([1, 3, 3])
        && !labels[1].contains(['/', '-'])
}

/// `Columns:`, or the start of a table in the format of the CDS and the AAS's journals.
fn announces_columns(text: &str) -> bool {
    let text = text.to_lowercase();
    let is_count = text.rsplit_once(':').is_some_and(|(_, count)| looks_numeric(count.trim()));
    !is_count && ["columns:", "columns are", "byte-by-byte"].iter().any(|opening| text.contains(opening))
}

fn has_every_kind(mentions: &[Mention]) -> bool {
    KINDS.iter().all(|&kind| mentions.iter().any(|mention| mention.kind == kind))
}

/// Whether mass, position and velocity all come up, and first do so in that order.
fn has_usual_order(mentions: &[Mention]) -> bool {
    let first = |kind| mentions.iter().position(|mention| mention.kind == kind);
    let places = KINDS.map(first);
    places[0].is_some() && places.is_sorted()
}

/// Whether the lines go through all three quantities, but not with the positions first, or not as x, y, z.
fn reorders_vectors(lines: &[Line]) -> bool {
    let all = mentions_in(lines);
    let mut firsts: Vec<Mention> = Vec::new();
    for mention in &all {
        if mention.kind != Kind::Mass && !firsts.contains(mention) {
            firsts.push(*mention);
        }
    }
    let components: Vec<Mention> = firsts.iter().copied().filter(|mention| mention.axis.is_some()).collect();
    let is_ordered = firsts.is_sorted_by_key(|mention| mention.kind)
        && components
            .is_sorted_by(|a, b| (a.kind, a.axis).partial_cmp(&(b.kind, b.axis)) == Some(Ordering::Less));
    let word_count = lines.iter().flat_map(|line| words(body(line))).count();
    let gives_values = lines.iter().any(|line| line.text.contains('='));
    let is_about_columns = components.len() >= 4
        || has_word_for_columns(lines)
        || !gives_values && 3 * all.len() >= word_count && !has_word(lines, &["unit", "units"]);
    has_every_kind(&all) && !is_ordered && is_about_columns
}

/// The line that puts the mass after other quantities, or that leaves it out of their list.
fn line_that_moves_the_mass(remarks: &[Line]) -> Option<&Line> {
    let is_mass = |mention: &Mention| mention.kind == Kind::Mass;
    let names_its_column = |lines: &&[Line]| {
        let found = mentions_in(lines);
        let gives_its_place =
            has_every_kind(&found) || has_word_for_columns(lines) && found.iter().any(is_mass);
        gives_its_place && !has_usual_order(&found) && !(has_every_kind(&found) && is_mass(&found[0]))
    };
    if let Some(lines) = remarks.chunks(1).find(names_its_column) {
        return lines.first();
    }
    let mut others = Vec::new();
    let mut has_mass = false;
    for line in remarks {
        for mention in mentions(body(line)) {
            if !is_mass(&mention) {
                others.push(line);
            } else if others.len() >= 2 {
                return Some(line);
            } else {
                has_mass = true;
            }
        }
    }
    others.last().copied().filter(|_| !has_mass && others.len() >= 2)
}
