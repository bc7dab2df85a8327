//! Cuts a line of a table into fields.

use super::number;

const COMMENT_MARKS: [&str; 4] = ["#", "%", "!", "//"];

/// What a spreadsheet leaves in a cell that has no value. These are no comments.
const CELL_ERRORS: [&str; 7] = ["#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// What separates fields. White space does if this is `None`.
pub type Separator = Option<u8>;

/// A line's text before any comment. Within a line a mark must stand apart and outside quotes, since a name
/// may hold one: `Star #1`.
fn before_comment(text: &str) -> &str {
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

/// The separator that a line suggests by itself.
pub fn separator_of(text: &str) -> Separator {
    let text = before_comment(text).trim();
    // Decimal commas between white space are no separators.
    let is_spaced_number = |field: &str| field.trim_matches(',') == field && looks_numeric(field);
    if text.contains(char::is_whitespace) && text.split_whitespace().all(is_spaced_number) {
        return None;
    }
    [b';', b','].into_iter().find(|&separator| text.contains(char::from(separator)))
}

/// A number, even if it is written in a way that will be refused.
pub fn looks_numeric(field: &str) -> bool {
    number(&field.replacen(',', ".", 1).replace('\u{2212}', "-")).is_some()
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
    csv: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
    /// Kept from line to line for their allocations.
    fields: Vec<String>,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        let csv = separator.map(|separator| csv_core::ReaderBuilder::new().delimiter(separator).build());
        Self { csv, unquoted: Vec::new(), fields: Vec::new() }
    }

    /// The fields before any comment, trimmed. A line of empty fields has none.
    pub fn split(&mut self, text: &str) -> &[String] {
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
