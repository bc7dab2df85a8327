//! Decides what the columns of a table hold, from its preamble and its first row.

use super::columns::{Columns, NAMES, REMEDY};
use super::fields::{Separator, before_comment, split};
use super::header::{Header, is_prose};
use super::positional::is_id;
use super::preamble::{FirstRow, Line, Preamble, are_labels, is_units_or_rule};
use super::remarks::{self, Verdict};
use super::{Parsed, excerpt, fault, foreign, number};

/// What says which column holds what.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The user.
    Given,
    /// A header with a name for each column.
    Header(&'a Header),
    /// A header that has no name for the first column, as pandas and R write an index.
    HeaderAfterIndex(&'a Header),
    /// The usual order, and what the remarks say to that.
    Position(Verdict<'a>),
}

pub struct Layout<'a> {
    pub separator: Separator,
    pub columns: Columns,
    pub source: Source<'a>,
}

impl<'a> Layout<'a> {
    pub fn new(preamble: &'a Preamble, row: &FirstRow) -> Parsed<Self> {
        let (columns, source) = match (preamble.given, preamble.plain_header()) {
            (Some(given), _) => (given_columns(given, preamble, row)?, Source::Given),
            (None, Some(header)) => under_header(header, row)?,
            (None, None) => without_plain_header(preamble, row)?,
        };
        Ok(Self { separator: row.separator, columns, source })
    }

    pub fn header(&self) -> Option<&'a Header> {
        match self.source {
            Source::Header(header) | Source::HeaderAfterIndex(header) => Some(header),
            Source::Given | Source::Position(_) => None,
        }
    }

    /// Whether the first column is passed over only because a row has one value too many.
    pub fn assumes_id(&self) -> bool {
        match self.source {
            Source::HeaderAfterIndex(_) => true,
            Source::Position(_) => self.columns.width > NAMES.len(),
            Source::Given | Source::Header(_) => false,
        }
    }

    pub fn time_column(&self) -> Option<usize> {
        let header = self.header()?;
        Some(header.time_column()? + usize::from(matches!(self.source, Source::HeaderAfterIndex(_))))
    }
}

fn given_columns(given: Columns, preamble: &Preamble, row: &FirstRow) -> Parsed<Columns> {
    if preamble.plain_header().is_none() {
        check_titles(preamble, row, |fields| are_labels(fields) || is_units_or_rule(fields))?;
    }
    let differs = |header: &&Header| {
        header.complete_for(given.width).is_some_and(|columns| columns.places != given.places)
    };
    if let Some(header) = preamble.headers.iter().rfind(differs) {
        log::warn!(
            "line {} names the columns otherwise, and is overruled: they are read as {given}",
            header.line
        );
    }
    Ok(given)
}

fn under_header<'a>(header: &'a Header, row: &FirstRow) -> Parsed<(Columns, Source<'a>)> {
    let columns = header.columns()?;
    let unnamed = row.fields.len().saturating_sub(columns.width);
    if (1..=header.unnamed_at_end).contains(&unnamed) {
        return Ok((Columns { width: row.fields.len(), ..columns }, Source::Header(header)));
    }
    if unnamed != 1 {
        return Ok((columns, Source::Header(header)));
    }
    // Under `id m x ...`, a row that starts `1 0.5` has its extra value elsewhere than in front.
    let starts_in_place =
        !columns.places.contains(&0) && number(&row.fields[1]).is_some_and(|value| !is_id(value));
    if starts_in_place && !header.may_omit_index {
        fault!(
            "line {} has {} column names, but line {} has {} values: {REMEDY}",
            header.line,
            columns.width,
            row.line,
            row.fields.len()
        );
    }
    Ok((columns.after_index(), Source::HeaderAfterIndex(header)))
}

fn without_plain_header<'a>(preamble: &'a Preamble, row: &FirstRow) -> Parsed<(Columns, Source<'a>)> {
    let width = row.fields.len();
    let mut complete =
        preamble.headers.iter().rev().filter_map(|header| Some((header, header.complete_for(width)?)));
    if let Some((header, columns)) = complete.next() {
        if let Some((other, _)) = complete.find(|(_, others)| *others != columns) {
            fault!("lines {} and {} give the columns in different orders: {REMEDY}", other.line, header.line);
        }
        check_titles(preamble, row, is_units_or_rule)?;
        return Ok((columns, Source::Header(header)));
    }
    if let Some(header) = preamble.headers.iter().rfind(|header| !header.allows_usual_order(width)) {
        let names = header.columns()?.width;
        fault!("line {} has {names} column names, but the rows have {width} values: {REMEDY}", header.line);
    }
    check_titles(preamble, row, |_| false)?;

    let Some(columns) = Columns::unnamed(width) else {
        if let (true, Some((_, dimensions))) = (preamble.is_as_ph4() && width < 6, preamble.promised_count())
        {
            foreign::check_list_of_masses(&dimensions.to_string())?;
        }
        let advice = if width > NAMES.len() { REMEDY } else { foreign::advice_for_short_rows(width) };
        fault!(
            "line {} has {width} values. Without a header a row is {}, with or without an id in front: {advice}",
            row.line,
            NAMES.join(" ")
        );
    };
    Ok((columns, Source::Position(remarks::judge(&preamble.remarks, width)?)))
}

/// A title with as many fields as a row may be a damaged row, or a header with unknown names.
fn check_titles(preamble: &Preamble, row: &FirstRow, is_harmless: impl Fn(&[String]) -> bool) -> Parsed<()> {
    for Line { number: line, text } in preamble.titles() {
        let fields = split(before_comment(text), row.separator);
        if fields.len() == row.fields.len() && !is_prose(&fields) && !is_harmless(&fields) {
            fault!(
                "line {line} is neither a row nor a header, which must name the columns {}: {}. If it is a \
                 header, {REMEDY}",
                NAMES.join(" "),
                excerpt(text.trim())
            );
        }
    }
    Ok(())
}
