//! A line that holds the known names of columns.

use std::collections::HashSet;

use super::Parsed;
use super::columns::{Columns, NAMES, quantity, unit_of, without_units};
use super::fields::{Separator, Splitter, TAB, before_comment, comment_of, separator_of, split};

/// A line that names this many quantities is about the columns.
const NAMES_IN_A_HEADER: usize = 3;

/// Words that a sentence has and a header does not.
pub const PROSE_WORDS: [&str; 10] = ["in", "and", "are", "is", "the", "of", "with", "for", "then", "from"];

pub struct Header {
    pub line: usize,
    /// Without units in brackets.
    pub names: Vec<String>,
    pub separator: Separator,
    pub in_comment: bool,
    /// It is a list of names, and no sentence.
    pub is_listing: bool,
    /// It is indented or quoted, as pandas and R write a header that has no name for the index.
    pub may_omit_index: bool,
    /// The number of empty cells after the last name.
    pub unnamed_at_end: usize,
    /// As they are written.
    headings: Vec<String>,
}

impl Header {
    pub fn parse(line: usize, text: &str) -> Option<Self> {
        let comment = comment_of(text);
        let text = comment.map_or(text, str::trim_start);
        let bare = without_units(text);
        let bare = before_comment(&bare);
        let separator = separator_in(bare);
        let names = without_label(split(bare, separator));
        let is_listing = count_names(&names) >= NAMES_IN_A_HEADER && !is_prose(&names);
        (count_names(words_of(&names)) >= NAMES_IN_A_HEADER).then(|| Self {
            line,
            names,
            separator,
            in_comment: comment.is_some(),
            is_listing,
            may_omit_index: text.starts_with([' ', '"']),
            unnamed_at_end: Splitter::new(separator)
                .split(bare)
                .iter()
                .rev()
                .take_while(|cell| cell.is_empty())
                .count(),
            headings: split(text, separator),
        })
    }

    pub fn columns(&self) -> Parsed<Columns> {
        Columns::named(&self.names, self.line)
    }

    /// Its columns, if it lists them all for rows of `width` fields.
    pub fn complete_for(&self, width: usize) -> Option<Columns> {
        self.columns().ok().filter(|columns| self.is_listing && columns.width == width)
    }

    /// The column that gives the time of each row. `T` is more often a temperature.
    pub fn time_column(&self) -> Option<usize> {
        self.names.iter().position(|name| name == "t" || name.eq_ignore_ascii_case("time"))
    }

    /// Whether it lists the usual columns in the usual order, or is a remark that gives no order at all.
    pub fn allows_usual_order(&self, width: usize) -> bool {
        let words: Vec<Option<usize>> = words_of(&self.names).map(quantity).collect();
        let longest_run = words.split(Option::is_none).max_by_key(|run| run.len()).unwrap_or_default();
        let lists_usual =
            longest_run.iter().flatten().copied().eq(0..NAMES.len()) && Columns::unnamed(width).is_some();
        lists_usual || !self.is_listing && longest_run.len() < NAMES.len() - 1
    }

    /// Units are never converted, so the components of a vector must share theirs.
    pub fn warn_of_mixed_units(&self) {
        let unit = |index: usize| {
            let place = self.headings.iter().position(|heading| quantity(heading) == Some(index))?;
            let apart = self.headings.get(place + 1).filter(|next| next.starts_with(['[', '(']));
            unit_of(apart.unwrap_or(&self.headings[place]))
        };
        for vector in [1..4, 4..7] {
            let mut units: Vec<String> = vector.clone().filter_map(unit).collect();
            units.dedup();
            if units.len() > 1 {
                let names = NAMES[vector].join(", ");
                log::warn!(
                    "line {}: {names} are in {}, and no unit is converted",
                    self.line,
                    units.join(" and ")
                );
            }
        }
    }
}

/// Tabs alone separate the fields under a header that they separate, since a name may hold a space.
fn separator_in(header: &str) -> Separator {
    let suggested = separator_of(header);
    if !header.trim().contains('\t') {
        return suggested;
    }
    let quantities =
        |fields: &[String]| fields.iter().filter_map(|field| quantity(field)).collect::<HashSet<_>>().len();
    let tabbed = split(header, TAB);
    let is_aligned = tabbed.iter().skip_while(|field| field.is_empty()).any(String::is_empty);
    if !is_aligned && quantities(&tabbed) >= quantities(&split(header, suggested)) { TAB } else { suggested }
}

/// `columns: x y z` as `x y z`.
pub fn without_label(mut fields: Vec<String>) -> Vec<String> {
    fields.drain(..fields.iter().rposition(|field| field.ends_with(':')).map_or(0, |last| last + 1));
    fields
}

fn words_of(fields: &[String]) -> impl Iterator<Item = &str> {
    fields.iter().flat_map(|field| field.split_whitespace()).map(|word| word.trim_end_matches(['.', ',']))
}

fn count_names(headings: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    headings.into_iter().filter_map(|heading| quantity(heading.as_ref())).count()
}

pub fn count_long_words(fields: &[String]) -> usize {
    words_of(fields).filter(|word| word.len() > 3 && word.chars().all(char::is_alphabetic)).count()
}

pub fn is_prose(fields: &[String]) -> bool {
    if count_names(fields) >= NAMES_IN_A_HEADER {
        // In CSV a heading may be a phrase, so here only a word that is a field by itself makes a sentence.
        return fields.iter().any(|field| PROSE_WORDS.contains(&field.as_str()));
    }
    let is_sentence = words_of(fields).any(|word| PROSE_WORDS.contains(&word) || word.contains(['=', ':']));
    is_sentence || count_long_words(fields) >= 3 && count_names(words_of(fields)) < NAMES_IN_A_HEADER
}
