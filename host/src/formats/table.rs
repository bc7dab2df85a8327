//! Tables of bodies, separated by white space, commas or semicolons.

use std::io::Read;

use super::columns::Columns;
use super::layout::{Layout, Source};
use super::positional::{check_ids, count_up, mass_can_come_later, warn_of_patterns};
use super::preamble::Preamble;
use super::remarks::{Verdict, not_understood};
use super::rows::Rows;
use super::{Bodies, Fault, Lines, Parsed, petar};

pub fn read(mut lines: Lines<impl Read>, given: Option<Columns>) -> Parsed<Bodies> {
    let mut preamble = Preamble::new(given);
    let (first_row, first_text) = loop {
        let Some((line, text)) = lines.next()? else {
            preamble.check_against(0)?;
            return Ok(Bodies::default());
        };
        let text = text.to_string();
        if let Some(row) = preamble.take(line, &text, lines.peek()?)? {
            break (row, text);
        }
    };
    if preamble.headers.is_empty()
        && let Some(header) = petar::Header::recognise(first_row.line, &first_text, lines.peek()?)
    {
        return petar::read(&header, lines, given);
    }
    let layout = Layout::new(&preamble, &first_row)?;
    if let Some(header) = layout.header() {
        header.warn_of_mixed_units();
    }

    let mut rows = Rows::new(&layout);
    let mut read_rows = || {
        let header_line = layout.header().map_or(0, |header| header.line);
        for remark in preamble.remarks.iter().filter(|remark| remark.number > header_line) {
            rows.check_remark(remark)?;
        }
        rows.push(first_row.line, &first_text)?;
        rows.push_all(&mut lines)?;
        rows.finish()
    };
    read_rows().map_err(|fault| match layout.source {
        Source::Position(Verdict::MassInDoubt(line)) => {
            Fault::Contents(format!("{fault}. Perhaps line {} gives another order of columns", line.number))
        }
        _ => fault,
    })?;
    preamble.check_against(rows.particles.len())?;
    check_second_readings(&rows, &layout, &preamble, first_row.line)?;

    Ok(Bodies {
        by_position: layout.header().is_none().then_some(layout.columns),
        time: preamble.time().or(rows.time),
        particles: rows.particles,
        radii: rows.radii,
    })
}

/// Refuses a table whose values fit another order of columns that the file leaves open.
fn check_second_readings(rows: &Rows, layout: &Layout, preamble: &Preamble, first_line: usize) -> Parsed<()> {
    let Rows { particles, ids, .. } = rows;
    let doubts_ids = match layout.source {
        Source::Given | Source::Header(_) | Source::Position(Verdict::Confirmed) => return Ok(()),
        Source::HeaderAfterIndex(_) => !count_up(ids),
        Source::Position(Verdict::MassInDoubt(line)) if mass_can_come_later(particles) => {
            return Err(not_understood(line));
        }
        Source::Position(_) => !preamble.is_as_ph4(),
    };
    // A name among the ids rules out that they are masses.
    if doubts_ids && ids.len() == particles.len() {
        check_ids(ids, particles, &format!("line {first_line}"))?;
    }
    if layout.header().is_none() {
        warn_of_patterns(particles);
    }
    Ok(())
}
