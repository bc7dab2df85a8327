//! What stands before a table's first row: comments, titles, a header, and lines of a single number.
//!
//! A line that is passed over wrongly loses a body or swaps columns without a word. So a line is skipped only
//! if it is plainly prose, and anything in doubt is refused by its number.

use std::collections::HashSet;

use super::columns::{Columns, NAMES, quantity, without_units};
use super::fields::{Separator, looks_numeric, separator_of, split};
use super::{Parsed, check_count, excerpt, fault, number};

/// A line that names this many quantities is about the columns.
const NAMES_IN_A_HEADER: usize = 3;

/// A file with more titles and headers than this is no table.
const MAX_TITLES: usize = 1000;

/// Words that a sentence has and a header does not.
const PROSE_WORDS: [&str; 10] = ["in", "and", "are", "is", "the", "of", "with", "for", "then", "from"];

/// A line that names columns, or speaks of them.
struct Header {
    line: usize,
    names: Vec<String>,
    separator: Separator,
    in_comment: bool,
    /// It is a list of names, and no sentence.
    is_listing: bool,
}

#[derive(Default)]
pub struct Preamble {
    given: Option<Columns>,
    /// No header has named the columns.
    pub by_position: bool,
    headers: Vec<Header>,
    /// Lines of words that are neither comments nor headers.
    titles: Vec<(usize, String)>,
    lone_numbers: Vec<(usize, String)>,
}

impl Preamble {
    pub fn new(given: Option<Columns>) -> Self {
        Self { given, ..Self::default() }
    }

    pub fn time(&self) -> Option<f64> {
        number(&self.lone_numbers.get(1..)?.last()?.1)
    }

    /// Takes in a line. If it is the first row, returns how to read the rows.
    pub fn take(&mut self, line: usize, text: &str) -> Parsed<Option<(Separator, Columns)>> {
        let header = self.headers.iter().rfind(|header| !header.in_comment && header.is_listing);
        let fitting =
            header.filter(|header| split(text, header.separator).len().abs_diff(header.names.len()) <= 1);
        let separator = fitting.map_or_else(|| separator_of(text), |header| header.separator);
        let fields = split(text, separator);
        let heading = Header::parse(line, text, fields.is_empty());

        let is_row = match header {
            _ if fields.is_empty() || heading.is_some() => false,
            Some(_) => !is_units_or_rule(&fields),
            None => is_row(text, &fields),
        };
        if is_row {
            return Ok(Some((separator, self.columns(line, &fields, separator)?)));
        }
        match &fields[..] {
            [] => {}
            [lone] if number(lone).is_some() => self.take_number(line, lone)?,
            _ if heading.as_ref().is_some_and(|heading| heading.is_listing) => {}
            _ => self.titles.push((line, text.into())),
        }
        self.headers.extend(heading);
        if self.titles.len().max(self.headers.len()) > MAX_TITLES {
            fault!(
                "line {line}: no row of {} within the limit of {MAX_TITLES} lines of words",
                NAMES.join(" ")
            );
        }
        Ok(None)
    }

    /// ph4 and phiGRAPE start with a snapshot number, N and the time. Others start with N, or N and the time.
    fn take_number(&mut self, line: usize, text: &str) -> Parsed<()> {
        let is_whole = number(text).is_some_and(|value| value.fract() == 0.0);
        if self.lone_numbers.len() == 3 || self.lone_numbers.is_empty() && !is_whole {
            fault!("line {line} has 1 value, and a row needs 7: {}", NAMES.join(" "));
        }
        self.lone_numbers.push((line, text.into()));
        self.promised_count().map_or(Ok(()), |(_, count)| check_count(count))
    }

    fn promised_count(&self) -> Option<(usize, u64)> {
        let as_ph4 = self.lone_numbers.len() == 3;
        let (line, text) = self.lone_numbers.get(usize::from(as_ph4))?;
        Some((*line, text.parse().ok().filter(|&count| count > 0 || as_ph4)?))
    }

    /// Checks, at the end of the file, that the rows are those that were announced.
    pub fn check_against(&self, rows: usize) -> Parsed<()> {
        match (self.promised_count(), self.titles.last()) {
            (Some((line, count)), _) if count != rows as u64 => {
                fault!("line {line} says that there are {count} bodies, but {rows} rows follow")
            }
            (None, Some((line, _))) if rows == 0 && self.headers.iter().all(|header| header.line < *line) => {
                fault!("no rows of {} were found; line {line} is not one", NAMES.join(" "))
            }
            _ => Ok(()),
        }
    }

    /// The meaning of the columns, given the first row.
    fn columns(&mut self, line: usize, row: &[String], separator: Separator) -> Parsed<Columns> {
        if let Some(columns) = self.given {
            self.by_position = true;
            return Ok(columns);
        }
        if let Some(columns) = self.named_columns(row.len())? {
            return Ok(columns);
        }
        self.by_position = true;
        let names = NAMES.join(" ");
        for (line, title) in &self.titles {
            let fields = split(title, separator);
            if fields.len() == row.len() && !is_prose(&fields) {
                fault!(
                    "line {line} is neither a row nor a header, which must name the columns {names}. If it is a \
                     title, put # in front of it: {}",
                    excerpt(title.trim())
                );
            }
        }
        let counts_up =
            row.iter().filter(|field| !field.is_empty()).zip(0..).all(|(field, at)| *field == at.to_string());
        if counts_up && separator.is_some() {
            fault!("line {line} looks like column numbers, as pandas writes them: name the columns {names}");
        }
        match Columns::unnamed(row.len()) {
            Some(columns) => Ok(columns),
            None => fault!(
                "line {line} has {} values. Without a header a row is {names}, with or without an id in front",
                row.len()
            ),
        }
    }

    /// The last header that is not in a comment decides. Failing that, a comment that names every column does.
    fn named_columns(&self, width: usize) -> Parsed<Option<Columns>> {
        let listings = || self.headers.iter().rev().filter(|header| header.is_listing);
        if let Some(header) = listings().find(|header| !header.in_comment) {
            return Columns::named(&header.names, header.line).map(Some);
        }
        let mut complete = listings().filter_map(|header| Columns::named(&header.names, header.line).ok());
        if let Some(columns) = complete.find(|columns| columns.width == width) {
            return Ok(Some(columns));
        }
        match self.headers.iter().rfind(|header| !header.allows_usual_order(width)) {
            Some(Header { line, names, .. }) => {
                Columns::named(names, *line)?;
                fault!("line {line} has {} column names, but the rows have {width} values", names.len())
            }
            None => Ok(None),
        }
    }
}

impl Header {
    fn parse(line: usize, text: &str, in_comment: bool) -> Option<Self> {
        let words = without_units(text.trim_start_matches(|c: char| c.is_whitespace() || "#%!/".contains(c)));
        let mut names = split(&words, separator_of(&words));
        // Tabs alone separate the fields under a header that they separate: a name may hold a space.
        let tabbed = words.trim_end().split('\t').map(str::trim).eq(&names);
        // As in "# columns: x y z vx vy vz m".
        names.drain(..names.iter().rposition(|name| name.ends_with(':')).map_or(0, |last| last + 1));
        let separator = separator_of(&words).or(tabbed.then_some(b'\t'));
        let is_listing =
            count_names(names.iter().map(String::as_str)) >= NAMES_IN_A_HEADER && !is_prose(&names);
        (count_names(words_of(&names)) >= NAMES_IN_A_HEADER).then_some(Self {
            line,
            names,
            separator,
            in_comment,
            is_listing,
        })
    }

    /// Whether it lists the usual columns in the usual order, or is a remark that gives no order at all.
    fn allows_usual_order(&self, width: usize) -> bool {
        let words: Vec<Option<usize>> = words_of(&self.names).map(quantity).collect();
        let longest_run = words.split(Option::is_none).max_by_key(|run| run.len()).unwrap_or_default();
        let lists_usual =
            longest_run.iter().flatten().copied().eq(0..NAMES.len()) && Columns::unnamed(width).is_some();
        lists_usual || !self.is_listing && longest_run.len() < NAMES.len() - 1
    }
}

fn words_of(fields: &[String]) -> impl Iterator<Item = &str> {
    fields.iter().flat_map(|field| field.split_whitespace()).map(|word| word.trim_end_matches(['.', ',']))
}

fn count_names<'a>(headings: impl Iterator<Item = &'a str>) -> usize {
    headings.filter_map(quantity).count()
}

fn is_prose(fields: &[String]) -> bool {
    if count_names(fields.iter().map(String::as_str)) >= NAMES_IN_A_HEADER {
        // In CSV a heading may be a phrase, so here only a word that is a field by itself makes a sentence.
        return fields.iter().any(|field| PROSE_WORDS.contains(&field.as_str()));
    }
    let long_words = words_of(fields).filter(|word| word.len() > 3 && word.chars().all(char::is_alphabetic));
    let is_sentence = words_of(fields).any(|word| PROSE_WORDS.contains(&word) || word.contains(['=', ':']));
    is_sentence || long_words.count() >= 3 && count_names(words_of(fields)) < NAMES_IN_A_HEADER
}

/// Tells a row from a title, where there is no header. A damaged row counts as a row.
fn is_row(text: &str, fields: &[String]) -> bool {
    let numbers = fields.iter().filter(|field| looks_numeric(field)).count();
    let words =
        fields.iter().filter(|field| field.contains(char::is_alphabetic) && !looks_numeric(field)).count();
    let starts_as_one = fields.len() >= 2 && looks_numeric(&fields[0]) && numbers > words;
    // Fortran's fixed columns let negative numbers run together.
    let runs_together = text.matches('.').count() >= NAMES.len()
        && text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| !c.is_alphabetic() || "eEdD".contains(c));
    starts_as_one || runs_together || numbers >= NAMES.len() || numbers >= 4 && numbers > 2 * words
}

/// The only lines that may stand between a header and its rows. Mass, length and speed have three different
/// units, which tells them from a row of `NA`, even one with a name.
fn is_units_or_rule(fields: &[String]) -> bool {
    let is_rule = fields.iter().all(|field| field.chars().all(|c| "-=".contains(c)));
    let has_digits =
        fields.iter().any(|field| looks_numeric(field) || field.starts_with(|c: char| c.is_ascii_digit()));
    let different: HashSet<&String> = fields.iter().filter(|field| !field.is_empty()).collect();
    is_rule || !has_digits && different.len() >= 3
}
