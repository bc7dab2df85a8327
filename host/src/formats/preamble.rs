//! What stands before a table's first row: comments, titles, a header, and lines of a single number.
//!
//! A line that is passed over wrongly loses a body or swaps columns without a word. So a line is skipped only
//! if it is plainly prose, and anything in doubt is refused by its number.

use std::collections::HashSet;

use super::columns::{Columns, NAMES, REMEDY, quantity};
use super::fields::{
    Separator, TAB, before_comment, comment_of, count_numbers, looks_numeric, separator_of, split,
};
use super::header::Header;
use super::{Parsed, check_count, fault, foreign, number};

/// A file with more titles and headers than this is no table.
const MAX_TITLES: usize = 1000;

pub struct Line {
    pub number: usize,
    pub text: String,
}

pub struct FirstRow {
    pub line: usize,
    pub fields: Vec<String>,
    pub separator: Separator,
}

#[derive(Default)]
pub struct Preamble {
    /// The columns that the user has named.
    pub given: Option<Columns>,
    pub headers: Vec<Header>,
    /// Comments, and lines of words that are no list of known names.
    pub remarks: Vec<Line>,
    titles: usize,
    lone_numbers: Vec<Line>,
}

impl Preamble {
    pub fn new(given: Option<Columns>) -> Self {
        Self { given, ..Self::default() }
    }

    /// Takes in a line, unless it is the first row. `next` is the line after it.
    pub fn take(&mut self, line: usize, text: &str, next: &str) -> Parsed<Option<FirstRow>> {
        if self.given.is_none() {
            foreign::check_title(line, text)?;
        }
        let comment = comment_of(text);
        if comment.is_some_and(|comment| !comment.starts_with(' '))
            && let Some(separator) = self.fitting_separator(text)
        {
            // The mark may be the start of a body's name.
            return Ok(Some(FirstRow { line, fields: split(text, separator), separator }));
        }
        let content = before_comment(text);
        let row = if self.ends_in_a_name(text, content) { [text, content] } else { [content, text] };
        let fitting = row.into_iter().find_map(|text| Some((self.fitting_separator(text)?, text)));
        let (separator, row) = fitting
            .filter(|_| comment.is_none())
            .unwrap_or_else(|| (self.likely_separator(content), content));
        let fields = split(row, separator);
        let heading = Header::parse(line, text);

        let is_row = match self.plain_header() {
            _ if fields.is_empty() || heading.is_some() => false,
            Some(_) => !is_units_or_rule(&fields) && !is_index_name(&fields),
            None => is_row(content, &fields),
        };
        if is_row {
            foreign::check_first_row(&fields, next)?;
            let is_skipped = self.skips_column_numbers(line, &fields, next)?;
            return Ok((!is_skipped).then_some(FirstRow { line, fields, separator }));
        }
        match &fields[..] {
            [lone] if number(lone).is_some() => self.take_number(line, lone)?,
            _ if comment.is_none() && heading.as_ref().is_some_and(|heading| heading.is_listing) => {}
            [] if comment.is_none() => {}
            _ => {
                self.titles += usize::from(comment.is_none());
                self.remarks.push(Line { number: line, text: text.into() });
            }
        }
        self.headers.extend(heading);
        if self.titles.max(self.headers.len()) > MAX_TITLES {
            fault!(
                "line {line}: no row of {} within the limit of {MAX_TITLES} lines of words",
                NAMES.join(" ")
            );
        }
        Ok(None)
    }

    /// The last list of names that is not in a comment.
    pub fn plain_header(&self) -> Option<&Header> {
        self.headers.iter().rfind(|header| !header.in_comment && header.is_listing)
    }

    /// The remarks that are not comments.
    pub fn titles(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.remarks.iter().filter(|remark| comment_of(&remark.text).is_none())
    }

    /// The list of names that the rows are likely to follow.
    fn last_listing(&self) -> Option<&Header> {
        self.plain_header().or(self.headers.iter().rfind(|header| header.is_listing))
    }

    /// Whether what seems a comment after `content` is a name such as `#3`, in the header's last column.
    fn ends_in_a_name(&self, text: &str, content: &str) -> bool {
        let Some(header) = self.last_listing() else { return false };
        let is_one_word = text[content.len()..].split_whitespace().count() == 1;
        let has_room = header.names.last().is_some_and(|name| quantity(name).is_none());
        let fields = split(content, header.separator);
        let has_index =
            header.may_omit_index && fields.first().is_some_and(|first| first.parse::<u64>().is_ok());
        is_one_word && has_room && fields.len() < header.names.len() + usize::from(has_index)
    }

    /// The separator that makes a line a whole row of the named columns, perhaps with an index.
    fn fitting_separator(&self, text: &str) -> Option<Separator> {
        let header = self.last_listing();
        let widths = match self.given {
            Some(given) => given.width..=given.width,
            None => header.map(|header| header.names.len() - 1..=header.names.len() + 1)?,
        };
        let fits = |separator: &Separator| {
            let fields = split(text, *separator);
            widths.contains(&fields.len()) && count_numbers(&fields) >= NAMES.len()
        };
        header.map(|header| header.separator).into_iter().chain([separator_of(text), TAB, None]).find(fits)
    }

    /// The separator of a line that is no whole row.
    fn likely_separator(&self, text: &str) -> Separator {
        let has_its_width =
            |header: &&Header| split(text, header.separator).len().abs_diff(header.names.len()) <= 1;
        self.plain_header()
            .filter(has_its_width)
            .map_or_else(|| separator_of(text), |header| header.separator)
    }

    /// pandas heads columns that have no names with their numbers, which read as a body would.
    fn skips_column_numbers(&self, line: usize, fields: &[String], next: &str) -> Parsed<bool> {
        if self.headers.iter().any(|header| header.is_listing) || !are_column_numbers(fields, next) {
            return Ok(false);
        }
        if self.given.is_none() {
            fault!(
                "line {line} looks like column numbers, as pandas writes them. If it is a body, give a value a \
                 decimal point. If not, {REMEDY}"
            );
        }
        log::warn!("line {line} is taken for column numbers: if it is a body, give a value a decimal point");
        Ok(true)
    }

    /// ph4 and phiGRAPE start with a snapshot number, N and the time. Others start with N, or N and the time.
    fn take_number(&mut self, line: usize, text: &str) -> Parsed<()> {
        let is_whole = number(text).is_some_and(|value| value.fract() == 0.0);
        if let [_, dimensions, _] = &self.lone_numbers[..] {
            foreign::check_list_of_masses(&dimensions.text)?;
        }
        if self.lone_numbers.len() == 3 || self.lone_numbers.is_empty() && !is_whole {
            fault!("line {line} has 1 value, and a row needs 7: {}", NAMES.join(" "));
        }
        self.lone_numbers.push(Line { number: line, text: text.into() });
        self.promised_count().map_or(Ok(()), |(_, count)| check_count(count))
    }

    /// Whether the file starts as those of ph4 and phiGRAPE do, whose rows have an id in front.
    pub fn is_as_ph4(&self) -> bool {
        self.lone_numbers.len() == 3
    }

    /// The line that states the number of bodies, and that number.
    pub fn promised_count(&self) -> Option<(usize, u64)> {
        let Line { number, text } = self.lone_numbers.get(usize::from(self.is_as_ph4()))?;
        Some((*number, text.parse().ok().filter(|&count| count > 0 || self.is_as_ph4())?))
    }

    pub fn time(&self) -> Option<f64> {
        number(&self.lone_numbers.get(1..)?.last()?.text)
    }

    /// Checks, at the end of the file, that the rows are those that were announced.
    pub fn check_against(&self, rows: usize) -> Parsed<()> {
        match (self.promised_count(), self.titles().next_back().map(|title| title.number)) {
            (Some((line, count)), _) if count != rows as u64 => {
                fault!("line {line} says that there are {count} bodies, but {rows} rows follow")
            }
            (None, Some(line)) if rows == 0 && self.headers.iter().all(|header| header.line < line) => {
                fault!("no rows of {} were found; line {line} is not one", NAMES.join(" "))
            }
            _ => Ok(()),
        }
    }
}

/// Tells a row from a title, where there is no header. A damaged row counts as a row.
fn is_row(text: &str, fields: &[String]) -> bool {
    let numbers = count_numbers(fields);
    let words =
        fields.iter().filter(|field| field.contains(char::is_alphabetic) && !looks_numeric(field)).count();
    let starts_as_one = fields.len() >= 2 && looks_numeric(&fields[0]) && numbers > words;
    // Fortran's fixed columns let negative numbers run together.
    let runs_together = text.matches('.').count() >= NAMES.len()
        && text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| !c.is_alphabetic() || "eEdD".contains(c));
    starts_as_one || runs_together || numbers >= NAMES.len() || numbers >= 4 && numbers > 2 * words
}

/// Small whole numbers, all different. Unless they are 0 to n - 1, the next row must show that values look otherwise.
fn are_column_numbers(fields: &[String], next: &str) -> bool {
    let fields: Vec<&String> = fields.iter().filter(|field| !field.is_empty()).collect();
    let numbers: HashSet<u8> = fields.iter().filter_map(|field| field.parse().ok()).collect();
    let are_different = numbers.len() == fields.len() && numbers.len() >= NAMES.len();
    let count_from_zero = numbers.iter().all(|&number| usize::from(number) < numbers.len());
    are_different && (count_from_zero || before_comment(next).matches('.').count() >= NAMES.len() - 1)
}

/// Lines that may stand between a header and its rows. Mass, length and speed have three different units, which
/// tells them from a row of `NA`, even one with a name.
pub fn is_units_or_rule(fields: &[String]) -> bool {
    let is_rule = fields.iter().all(|field| field.chars().all(|c| "-=".contains(c)));
    let has_digits = fields.iter().any(|field| field.starts_with(|c: char| c.is_ascii_digit()));
    is_rule || !has_digits && are_labels(fields)
}

/// No numbers, and more kinds of word than a row of missing values has.
pub fn are_labels(fields: &[String]) -> bool {
    let different: HashSet<&String> = fields.iter().filter(|field| !field.is_empty()).collect();
    count_numbers(fields) == 0 && different.len() >= 3
}

/// `DataFrame.to_string` gives the name of the index a line of its own.
fn is_index_name(fields: &[String]) -> bool {
    matches!(fields, [name] if name.chars().all(|c| c.is_alphabetic() || c == '_') && !looks_numeric(name))
}
