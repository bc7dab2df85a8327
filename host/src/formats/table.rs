//! Tables of bodies, separated by white space, commas or semicolons.
//!
//! Before the first row there may be comments, titles, a header, and lines of a single number.

use std::io::Read;

use super::columns::{Columns, NAMES, quantity, without_units};
use super::{Lines, Parsed, check_count, excerpt, fault, number, push};
use crate::Particles;

const COMMENT_MARKS: [&str; 4] = ["#", "%", "!", "//"];

/// A line that names this many quantities is about the columns.
const NAMES_IN_A_HEADER: usize = 3;

/// What separates fields. White space does if this is `None`.
type Separator = Option<u8>;

pub fn read(mut lines: Lines<impl Read>) -> Parsed<Particles> {
    let mut preamble = Preamble::default();
    let mut rows = loop {
        let Some((line, text)) = lines.next()? else { return preamble.without_rows() };
        let header = preamble.header.as_ref().filter(|header| !header.in_comment);
        let separator = header.and_then(|header| header.separator).or_else(|| separator_of(text));
        let fields = Splitter::new(separator).split(text).to_vec();
        // Below a header only a line without numbers, such as one of units, is passed over.
        if is_row(&fields) || header.is_some() && fields.iter().any(|field| looks_numeric(field)) {
            let columns = preamble.columns(line, &fields, separator)?;
            let mut rows =
                Rows { splitter: Splitter::new(separator), columns, particles: Particles::default() };
            rows.push(line, text)?;
            break rows;
        }
        preamble.note(line, text, &fields)?;
    };
    let promised = preamble.promised_count()?;
    while let Some((line, text)) = lines.next()? {
        rows.push(line, text)?;
    }
    match promised {
        Some((line, count)) if count != rows.particles.len() as u64 => {
            fault!("line {line} says that there are {count} bodies, but {} rows follow", rows.particles.len())
        }
        _ => Ok(rows.particles),
    }
}

/// A line's text before any comment. Within a line a mark counts only after white space and outside quotes,
/// since a name or a spreadsheet's `#N/A` may hold one.
fn before_comment(text: &str) -> &str {
    let opens_comment = |&at: &usize| {
        let (before, rest) = text.split_at(at);
        COMMENT_MARKS.iter().any(|mark| rest.starts_with(mark))
            && (at == 0 || before.ends_with([' ', '\t']))
            && before.matches('"').count() % 2 == 0
    };
    let end = text.match_indices(['#', '%', '!', '/']).map(|(at, _)| at).find(opens_comment);
    &text[..end.unwrap_or(text.len())]
}

fn separator_of(text: &str) -> Separator {
    let text = before_comment(text).trim();
    // Decimal commas between white space are no separators.
    let is_spaced_number = |field: &str| field.trim_matches(',') == field && looks_numeric(field);
    if text.contains(char::is_whitespace) && text.split_whitespace().all(is_spaced_number) {
        return None;
    }
    [b';', b','].into_iter().find(|&separator| text.contains(char::from(separator)))
}

/// A number, even if it is written in a way that will be refused.
fn looks_numeric(field: &str) -> bool {
    number(&field.replacen(',', ".", 1).replace('\u{2212}', "-")).is_some()
}

/// Tells a row from a title. A damaged row must be reported, not skipped, so doubt favours the row.
fn is_row(fields: &[String]) -> bool {
    let numbers = fields.iter().filter(|field| looks_numeric(field)).count();
    let words =
        fields.iter().filter(|field| field.contains(char::is_alphabetic) && !looks_numeric(field)).count();
    let starts_as_one = filled(fields) >= 2 && looks_numeric(&fields[0]) && numbers > words;
    starts_as_one || numbers >= NAMES.len() || numbers >= 4 && numbers > 2 * words
}

struct Splitter {
    csv: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
    /// Kept from line to line for their allocations.
    fields: Vec<String>,
}

impl Splitter {
    fn new(separator: Separator) -> Self {
        let csv = separator.map(|separator| csv_core::ReaderBuilder::new().delimiter(separator).build());
        Self { csv, unquoted: Vec::new(), fields: Vec::new() }
    }

    /// The fields before any comment, trimmed. A line of empty fields has none.
    fn split(&mut self, text: &str) -> &[String] {
        let text = before_comment(text);
        let mut count = 0;
        let mut keep = |field: &str| {
            self.fields.resize(self.fields.len().max(count + 1), String::new());
            field.trim().clone_into(&mut self.fields[count]);
            count += 1;
        };
        if let Some(csv) = &mut self.csv {
            let mut rest = text.as_bytes();
            self.unquoted.resize(rest.len() + 1, 0);
            csv.reset();
            let mut filled = 0;
            loop {
                let (status, taken, written) = csv.read_field(rest, &mut self.unquoted[filled..]);
                (rest, filled) = (&rest[taken..], filled + written);
                match status {
                    csv_core::ReadFieldResult::InputEmpty => {}
                    csv_core::ReadFieldResult::Field { .. } => {
                        keep(&String::from_utf8_lossy(&self.unquoted[..std::mem::take(&mut filled)]));
                    }
                    _ => break,
                }
            }
        } else {
            text.split_whitespace().for_each(|field| keep(field.trim_matches('"')));
        }
        if self.fields[..count].iter().all(String::is_empty) { &[] } else { &self.fields[..count] }
    }
}

/// The number of fields up to the last that is not empty. Spreadsheets pad rows with separators.
fn filled(fields: &[String]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

struct Header {
    line: usize,
    names: Vec<String>,
    in_comment: bool,
    separator: Separator,
}

/// What came before the first row.
#[derive(Default)]
struct Preamble {
    header: Option<Header>,
    /// The last line of words that was no header, and its number of fields.
    title: Option<(usize, usize)>,
    /// Lines that hold a single number.
    lone_numbers: Vec<(usize, String)>,
}

impl Preamble {
    fn note(&mut self, line: usize, text: &str, fields: &[String]) -> Parsed<()> {
        if filled(fields) == 1 && number(&fields[0]).is_some() {
            if self.lone_numbers.len() == 3 {
                fault!("line {line} has 1 value, and a row needs 7: {}", NAMES.join(" "));
            }
            self.lone_numbers.push((line, fields[0].clone()));
            return self.promised_count().map(drop);
        }
        let words = without_units(text.trim_start_matches(|c: char| c.is_whitespace() || "#%!/".contains(c)));
        let mut names = Splitter::new(separator_of(&words)).split(&words).to_vec();
        names.truncate(filled(&names));
        let in_comment = fields.is_empty();
        if names.iter().filter_map(|name| quantity(name)).count() >= NAMES_IN_A_HEADER {
            if !in_comment || self.header.as_ref().is_none_or(|header| header.in_comment) {
                // Tabs alone separate the fields under a header that they separate: a name may hold a space.
                let tabbed = words.trim_end().split('\t').map(str::trim).eq(&names);
                let separator = separator_of(&words).or(tabbed.then_some(b'\t'));
                self.header = Some(Header { line, names, in_comment, separator });
            }
        } else if !in_comment {
            self.title = Some((line, filled(fields)));
        }
        Ok(())
    }

    /// ph4 and phiGRAPE start with a snapshot number, N and the time. Others start with N, or N and the time.
    fn promised_count(&self) -> Parsed<Option<(usize, u64)>> {
        let stated = self.lone_numbers.get(usize::from(self.lone_numbers.len() == 3));
        let count = stated.and_then(|(line, text)| Some((*line, text.parse().ok()?)));
        count.map(|(_, count)| check_count(count)).transpose()?;
        Ok(count.filter(|&(_, count)| count > 0 || self.lone_numbers.len() == 3))
    }

    fn without_rows(&self) -> Parsed<Particles> {
        match (self.promised_count()?, self.title, &self.header) {
            (Some((line, count @ 1..)), ..) => {
                fault!("line {line} says that there are {count} bodies, but no rows follow")
            }
            (_, Some((line, _)), None) => {
                fault!("no rows of {} were found; line {line} is not one", NAMES.join(" "))
            }
            _ => Ok(Particles::default()),
        }
    }

    /// The meaning of the columns, given the first row.
    fn columns(&self, line: usize, row: &[String], separator: Separator) -> Parsed<Columns> {
        let width = filled(row);
        match (&self.header, self.title) {
            (Some(header), _) if !header.in_comment => return Columns::named(&header.names, header.line),
            (Some(header), _) => {
                if let Some(columns) = header.of_comment(width)? {
                    return Ok(columns);
                }
            }
            (None, Some((title, fields))) if separator.is_some() && fields == width => {
                fault!("line {title}: the header must name the columns {}", NAMES.join(", "))
            }
            _ => {}
        }
        match Columns::unnamed(width) {
            Some(columns) => Ok(columns),
            None => fault!(
                "line {line} has {width} values. Without a header a row is {}, with or without an id in front",
                NAMES.join(" ")
            ),
        }
    }
}

impl Header {
    /// A comment may be a header, or prose about the usual order. Nothing else can be passed over safely.
    fn of_comment(&self, width: usize) -> Parsed<Option<Columns>> {
        // As in "# columns: x y z vx vy vz m".
        let label = self.names.iter().rposition(|name| name.ends_with(':')).map_or(0, |last| last + 1);
        let names = &self.names[label..];
        let mentioned: Vec<usize> = self.names.iter().filter_map(|name| quantity(name)).collect();
        let usual = mentioned.is_sorted() && Columns::unnamed(width).is_some();
        match Columns::named(names, self.line) {
            Ok(columns) if columns.width == width => Ok(Some(columns)),
            _ if usual && (mentioned[0] == 0 || names.len() != width) => Ok(None),
            Ok(_) => fault!(
                "line {} has {} column names, but the rows have {width} values",
                self.line,
                names.len()
            ),
            Err(fault) => Err(fault),
        }
    }
}

struct Rows {
    splitter: Splitter,
    columns: Columns,
    particles: Particles,
}

impl Rows {
    fn push(&mut self, line: usize, text: &str) -> Parsed<()> {
        let (fields, columns) = (self.splitter.split(text), &self.columns);
        if fields.is_empty() {
            return Ok(());
        }
        if fields.len() < columns.width || filled(fields) > columns.width {
            fault!(
                "line {line} has {} values, not {}: {}",
                filled(fields),
                columns.width,
                excerpt(text.trim())
            );
        }
        if columns.assumed_id && number(&fields[0]).is_some_and(|id| id.fract() != 0.0) {
            fault!(
                "line {line}: the first of 8 columns should be an id, but is {}; add a header that names them",
                excerpt(&fields[0])
            );
        }
        let mut values = [0.0; 7];
        for ((value, place), name) in values.iter_mut().zip(columns.places).zip(NAMES) {
            let field = &fields[place];
            *value = match number(field) {
                Some(number) => number,
                None if field.is_empty() => fault!("line {line}: {name} is empty"),
                None if field.contains(',') => {
                    fault!("line {line}: {name} is {}; write a decimal point, and no comma", excerpt(field))
                }
                None => fault!("line {line}: {name} is {}, which is not a number", excerpt(field)),
            };
        }
        push(&mut self.particles, values, || format!("line {line}"))
    }
}
