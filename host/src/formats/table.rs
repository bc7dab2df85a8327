//! Tables of bodies, separated by white space, commas or semicolons.

use std::io::Read;

use super::columns::{Columns, NAMES, is_id};
use super::fields::{Splitter, filled};
use super::preamble::Preamble;
use super::{Bodies, Lines, Parsed, excerpt, fault, number, push};
use crate::Particles;

pub fn read(mut lines: Lines<impl Read>, given: Option<Columns>) -> Parsed<Bodies> {
    let mut preamble = Preamble::new(given);
    let mut rows: Option<Rows> = None;
    while let Some((line, text)) = lines.next()? {
        if rows.is_none() {
            rows = preamble.take(line, text)?.map(|(separator, columns)| Rows {
                splitter: Splitter::new(separator),
                columns,
                particles: Particles::default(),
            });
        }
        if let Some(rows) = &mut rows {
            rows.push(line, text)?;
        }
    }
    let by_position = rows.as_ref().map(|rows| rows.columns).filter(|_| preamble.by_position);
    let particles = rows.map(|rows| rows.particles).unwrap_or_default();
    preamble.check_against(particles.len())?;
    Ok(Bodies { particles, by_position, time: preamble.time() })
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
        if columns.assumed_id && number(&fields[0]).is_some_and(|id| !is_id(id)) {
            fault!(
                "line {line}: the first of 8 columns should be an id, but is {}; add a header that names them",
                excerpt(&fields[0])
            );
        }
        if fields.iter().any(|field| ["total", "sum"].iter().any(|label| field.eq_ignore_ascii_case(label))) {
            fault!("line {line} is a row of totals, not a body: remove it");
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
