//! Cuts a line of a table into fields.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use memchr::{memchr2, memchr3};

use super::number;

const COMMENT_MARKS: [&str; 4] = ["#", "%", "!", "//"];

/// What a spreadsheet leaves in a cell that has no value. These are no comments.
const CELL_ERRORS: [&str; 7] = ["#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// What separates fields. White space does if this is `None`.
pub type Separator = Option<u8>;

pub const TAB: Separator = Some(b'\t');

/// A line's text before any comment. Within a line a mark must stand apart and outside quotes, since a name
/// may hold one: `Star #1`.
pub fn before_comment(text: &str) -> &str {
    if memchr3(b'#', b'%', b'!', text.as_bytes()).is_none() && !text.contains('/') {
        return text;
    }
    let opens_comment = |&at: &usize| {
        let (before, rest) = text.split_at(at);
        let Some(after) = COMMENT_MARKS.iter().find_map(|mark| rest.strip_prefix(mark)) else { return false };
        let follows_number = before.trim_end().ends_with(|c: char| c.is_ascii_digit() || c == '.');
        let stands_apart = before.ends_with([' ', '\t']) && (follows_number || after.starts_with(' '));
        (before.trim().is_empty() || stands_apart && before.matches('"').count() % 2 == 0)
            && !CELL_ERRORS.iter().any(|error| rest.starts_with(error))
    };
    let end = text.match_indices(['#', '%', '!', '/']).map(|(at, _)| at).find(opens_comment);
    &text[..end.unwrap_or(text.len())]
}

/// What follows the marks of a line that starts as a comment.
pub fn comment_of(text: &str) -> Option<&str> {
    before_comment(text).trim().is_empty().then(|| text.trim_start().trim_start_matches(['#', '%', '!', '/']))
}

/// The separator that a line suggests by itself.
pub fn separator_of(text: &str) -> Separator {
    let text = text.trim();
    // Decimal commas between white space are no separators.
    let is_spaced_number = |field: &str| field.trim_matches(',') == field && looks_numeric(field);
    if text.contains(char::is_whitespace) && text.split_whitespace().all(is_spaced_number) {
        return None;
    }
    let is_outside_quotes =
        |separator: u8| text.split('"').step_by(2).any(|part| part.contains(char::from(separator)));
    [b';', b','].into_iter().find(|&separator| is_outside_quotes(separator))
}

/// A number, even if it is written in a way that will be refused.
pub fn looks_numeric(field: &str) -> bool {
    number(&field.replacen(',', ".", 1).replace('\u{2212}', "-")).is_some()
}

pub fn count_numbers(fields: &[String]) -> usize {
    fields.iter().filter(|field| looks_numeric(field)).count()
}

/// The number of fields up to the last that is not empty. Spreadsheets pad rows with separators.
pub fn filled(fields: &[String]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

/// The fields of one line, up to the last that is not empty.
pub fn split(text: &str, separator: Separator) -> Vec<String> {
    let mut fields = Splitter::new(separator).split(text).to_vec();
    fields.truncate(filled(&fields));
    fields
}

pub struct Splitter {
    separator: Separator,
    /// Built at its first use, which takes longer than to split many lines.
    csv: Option<Reader>,
    unquoted: Vec<u8>,
    /// Kept from line to line for their allocations.
    fields: Vec<String>,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        Self { separator, csv: None, unquoted: Vec::new(), fields: Vec::new() }
    }

    /// The fields, trimmed and without their quotes. A line of empty fields has none.
    pub fn split(&mut self, text: &str) -> &[String] {
        let mut count = 0;
        let mut keep = |field: &str| {
            self.fields.resize(self.fields.len().max(count + 1), String::new());
            field.trim().clone_into(&mut self.fields[count]);
            count += 1;
        };
        match self.separator {
            None if is_plain(text) => text.split_ascii_whitespace().for_each(keep),
            None if !text.contains('"') => text.split_whitespace().for_each(keep),
            separator => {
                let text: Cow<str> = match separator {
                    None => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
                    Some(_) => text.into(),
                };
                let csv = self.csv.get_or_insert_with(|| csv_reader(separator));
                csv.reset();
                self.unquoted.resize(text.len() + 1, 0);
                let mut rest = text.as_bytes();
                let mut length = 0;
                loop {
                    let (status, taken, written) = csv.read_field(rest, &mut self.unquoted[length..]);
                    rest = &rest[taken..];
                    length += written;
                    match status {
                        ReadFieldResult::InputEmpty => {}
                        ReadFieldResult::Field { .. } => {
                            keep(&String::from_utf8_lossy(&self.unquoted[..std::mem::take(&mut length)]));
                        }
                        _ => break,
                    }
                }
            }
        }
        if self.fields[..count].iter().all(String::is_empty) { &[] } else { &self.fields[..count] }
    }
}

/// Whether a line has no quote, and only such white space as the quicker split knows.
fn is_plain(text: &str) -> bool {
    const VERTICAL_TAB: u8 = 0x0b;
    text.is_ascii() && memchr2(b'"', VERTICAL_TAB, text.as_bytes()).is_none()
}

fn csv_reader(separator: Separator) -> Reader {
    // R's write.table, whose fields stand between spaces, puts a backslash before a quote in a field.
    let escape = separator.is_none().then_some(b'\\');
    ReaderBuilder::new().delimiter(separator.unwrap_or(b' ')).escape(escape).build()
}
