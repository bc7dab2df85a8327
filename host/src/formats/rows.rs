//! The rows of a table, and the comments between them.

use std::io::Read;

use super::columns::{NAMES, RADIUS, REMEDY};
use super::fields::{Splitter, before_comment, comment_of, filled};
use super::header::Header;
use super::layout::{Layout, Source};
use super::positional::is_id;
use super::preamble::Line;
use super::{Lines, Parsed, checked_radius, excerpt, fault, number, push};
use crate::device::threads;
use crate::{MAX_BODIES, Particles};

/// The bytes of text that one thread takes, and how many such parts are held at once.
const PART_BYTES: usize = 1 << 18;
const PARTS: usize = 32;

/// Some lines in a row.
#[derive(Default)]
struct Part {
    text: String,
    /// Each one's number, and where it ends in the text.
    ends: Vec<(usize, usize)>,
}

impl Part {
    /// Takes the next lines in place of its own. Those before a fault are kept.
    fn refill(&mut self, lines: &mut Lines<impl Read>) -> Parsed<()> {
        self.text.clear();
        self.ends.clear();
        while self.text.len() < PART_BYTES
            && let Some((line, text)) = lines.next()?
        {
            self.text.push_str(text);
            self.ends.push((line, self.text.len()));
        }
        Ok(())
    }
}

pub struct Rows<'a> {
    layout: &'a Layout<'a>,
    splitter: Splitter,
    time_column: Option<usize>,
    pub particles: Particles,
    pub radii: Vec<f64>,
    /// The numbers in a first column that is only assumed to hold ids.
    pub ids: Vec<f64>,
    /// The time of the first row, if a column gives it.
    pub time: Option<f64>,
    /// The first line with another time.
    other_time: Option<usize>,
    /// The first line that starts with a comment's mark and was read as a body.
    marked_body: Option<usize>,
    /// The first comment that would be a body without its mark.
    commented_body: Option<usize>,
    /// Some row starts with a number.
    is_numbered: bool,
}

impl<'a> Rows<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        Self {
            layout,
            splitter: Splitter::new(layout.separator),
            time_column: layout.time_column(),
            particles: Particles::default(),
            radii: Vec::new(),
            ids: Vec::new(),
            time: None,
            other_time: None,
            marked_body: None,
            commented_body: None,
            is_numbered: false,
        }
    }

    pub fn push(&mut self, line: usize, text: &str) -> Parsed<()> {
        let content = before_comment(text);
        if content.len() == text.len() {
            return self.add_body(line, text);
        }
        if let Some(comment) = comment_of(text) {
            self.check_later_header(line, text)?;
            return self.take_comment(line, text, comment);
        }
        // A mark within the line may be part of a name, as in `HD 1 #2`.
        let is_part_of_a_name = !self.is_body(content) && self.is_body(text);
        self.add_body(line, if is_part_of_a_name { text } else { content })
    }

    /// Pushes the rest of the `lines`, on all cores.
    pub fn push_all(&mut self, lines: &mut Lines<impl Read>) -> Parsed<()> {
        let mut parts: [Part; PARTS] = Default::default();
        loop {
            let mut filled = 0;
            let mut outcome = Ok(());
            let mut has_more = true;
            while has_more && filled < PARTS {
                outcome = parts[filled].refill(lines);
                has_more = outcome.is_ok() && parts[filled].text.len() >= PART_BYTES;
                filled += 1;
            }
            let by_itself = |part| {
                let mut rows = Self { time: self.time, ..Self::new(self.layout) };
                rows.push_part(part).ok().map(|()| rows)
            };
            for (part, rows) in parts.iter().zip(threads::map(parts[..filled].iter(), by_itself)) {
                // A fault, the limit and a first time depend on the rows before, so such a part is read again in turn.
                let follows = |rows: &Self| {
                    rows.time == self.time && self.particles.len() + rows.particles.len() <= MAX_BODIES
                };
                match rows.filter(follows) {
                    Some(rows) => self.append(rows),
                    None => self.push_part(part)?,
                }
            }
            if !has_more {
                return outcome;
            }
        }
    }

    fn push_part(&mut self, part: &Part) -> Parsed<()> {
        let mut start = 0;
        for &(line, end) in &part.ends {
            self.push(line, &part.text[start..end])?;
            start = end;
        }
        Ok(())
    }

    fn append(&mut self, later: Self) {
        let Self { particles, radii, ids, other_time, marked_body, commented_body, is_numbered, .. } = later;
        self.particles.mass.extend(particles.mass);
        self.particles.position.extend(particles.position);
        self.particles.velocity.extend(particles.velocity);
        self.radii.extend(radii);
        self.ids.extend(ids);
        self.other_time = self.other_time.or(other_time);
        self.marked_body = self.marked_body.or(marked_body);
        self.commented_body = self.commented_body.or(commented_body);
        self.is_numbered |= is_numbered;
    }

    /// Sees to it that a comment above the first row is no body.
    pub fn check_remark(&mut self, remark: &Line) -> Parsed<()> {
        comment_of(&remark.text)
            .map_or(Ok(()), |comment| self.take_comment(remark.number, &remark.text, comment))
    }

    /// Refuses or warns of what only all the rows together show.
    pub fn finish(&self) -> Parsed<()> {
        match self.marked_body {
            Some(line) if self.is_numbered => return comment_or_body(line),
            Some(line) => {
                log::warn!("line {line} starts as a comment does, but is a whole row: such lines are bodies")
            }
            None => {}
        }
        if let Some(line) = self.commented_body {
            log::warn!("line {line} is a row that is commented out: such lines are left out");
        }
        if let Some(line) = self.other_time {
            log::warn!(
                "line {line} is of another time than the first row, but all rows are read as one snapshot"
            );
        }
        Ok(())
    }

    /// `comment` is what follows the mark.
    fn take_comment(&mut self, line: usize, text: &str, comment: &str) -> Parsed<()> {
        let is_positional = matches!(self.layout.source, Source::Position(_));
        if !is_positional && self.is_body(text) {
            let marks_comments = self.layout.header().is_some_and(|header| header.in_comment);
            if marks_comments || comment.starts_with(char::is_whitespace) {
                return comment_or_body(line);
            }
            self.marked_body.get_or_insert(line);
            return self.add_body(line, text);
        }
        // In a bare table of seven numbers a mark can mean nothing else.
        if (!is_positional || self.layout.assumes_id()) && self.is_body(comment) {
            self.commented_body.get_or_insert(line);
        }
        Ok(())
    }

    /// Joined files may have a header each, and `numpy.savetxt` can put one below the rows.
    fn check_later_header(&self, line: usize, text: &str) -> Parsed<()> {
        let columns = self.layout.columns;
        let named = Header::parse(line, text).and_then(|header| header.complete_for(columns.width));
        if named.is_some_and(|named| named != columns) && !matches!(self.layout.source, Source::Given) {
            fault!(
                "line {line} gives another order of columns than {columns}, in which the rows above it were read"
            );
        }
        Ok(())
    }

    fn is_body(&mut self, text: &str) -> bool {
        let columns = self.layout.columns;
        let fields = self.splitter.split(text);
        has_width(fields, columns.width)
            && columns.places.iter().all(|&place| number(&fields[place]).is_some())
    }

    fn add_body(&mut self, line: usize, text: &str) -> Parsed<()> {
        let columns = self.layout.columns;
        let fields = self.splitter.split(text);
        if fields.is_empty() {
            return Ok(());
        }
        if !has_width(fields, columns.width) {
            let named = match self.layout.source {
                Source::Given => format!(" as in {columns}"),
                Source::Header(header) => format!(" as line {} names", header.line),
                Source::HeaderAfterIndex(_) | Source::Position(_) => String::new(),
            };
            fault!(
                "line {line} has {} values, not {}{named}: {}",
                filled(fields),
                columns.width,
                excerpt(text.trim())
            );
        }
        let id = if columns.places.contains(&0) { None } else { number(&fields[0]) };
        self.is_numbered |= id.is_some();
        if let Some(id) = id.filter(|_| self.layout.assumes_id()) {
            if !is_id(id) {
                fault!(
                    "line {line}: the first of {} columns has no name and should be an id, but is {}. To go on, {REMEDY}",
                    columns.width,
                    excerpt(&fields[0])
                );
            }
            self.ids.push(id);
        }
        if fields.iter().any(|field| ["total", "sum"].iter().any(|label| field.eq_ignore_ascii_case(label))) {
            fault!("line {line} is a row of totals, not a body: remove it");
        }
        if let Some(time) = self.time_column.and_then(|place| number(&fields[place]))
            && *self.time.get_or_insert(time) != time
        {
            self.other_time.get_or_insert(line);
        }
        let mut values = [0.0; 7];
        for ((value, place), name) in values.iter_mut().zip(columns.places).zip(NAMES) {
            *value = value_of(&fields[place], name, line)?;
        }
        if let Some(place) = columns.radius {
            self.radii.push(radius_of(&fields[place], line)?);
        }
        push(&mut self.particles, values, || format!("line {line}"))
    }
}

fn has_width(fields: &[String], width: usize) -> bool {
    fields.len() >= width && filled(fields) <= width
}

pub fn value_of(field: &str, name: &str, line: usize) -> Parsed<f64> {
    match number(field) {
        Some(number) => Ok(number),
        None if field.is_empty() => fault!("line {line}: {name} is empty"),
        None if field.contains(',') => {
            fault!("line {line}: {name} is {}; write a decimal point, and no comma", excerpt(field))
        }
        None => fault!("line {line}: {name} is {}, which is not a number", excerpt(field)),
    }
}

pub fn radius_of(field: &str, line: usize) -> Parsed<f64> {
    checked_radius(value_of(field, RADIUS, line)?, || format!("line {line}"))
}

fn comment_or_body(line: usize) -> Parsed<()> {
    fault!("line {line} may be a comment or a body: delete it, or put the body's name in double quotes")
}
