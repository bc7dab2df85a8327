//! PeTar's snapshots in text, and the input that `petar.init` makes: a header line, then a wide row for each star.

use std::io::Read;

use super::columns::{Columns, NAMES, REMEDY};
use super::fields::before_comment;
use super::positional::is_id;
use super::rows::{radius_of, value_of};
use super::{Bodies, Lines, Parsed, check_count, excerpt, fault, number, push, warn_of_later_snapshots};
use crate::Particles;

/// The width of a row and the column of its id, in a plain build, one with stellar radii, and one with stellar
/// evolution. A build with an external field adds a column after the id, and the cluster's place to the header.
const BUILDS: [(usize, usize); 3] = [(20, 9), (24, 13), (34, 23)];

/// A row narrower than this is not taken for one of PeTar's, even of an unknown build.
const LEAST_WIDTH: usize = 16;

/// The column after the velocity, which holds an integer in every known build.
const BINARY_STATE: usize = 7;

/// The first line: the snapshot's number, N, the time, and perhaps an offset.
pub struct Header {
    line: usize,
    count: u64,
    time: f64,
    /// The position and velocity that the rows are relative to.
    offset: Option<[f64; 6]>,
}

impl Header {
    /// The header, if `text` and the line after it are as PeTar's first two. No table starts so, as their widths differ.
    pub fn recognise(line: usize, text: &str, next: &str) -> Option<Self> {
        let header = Self::parse(line, text)?;
        (words(next).count() >= LEAST_WIDTH).then_some(header)
    }

    fn parse(line: usize, text: &str) -> Option<Self> {
        let mut words = words(text);
        words.next()?.parse::<i64>().ok()?;
        let count = words.next()?.parse().ok()?;
        let time = number(words.next()?)?;
        let rest = words.map(number).collect::<Option<Vec<f64>>>()?;
        let offset = if rest.is_empty() { None } else { Some(rest.try_into().ok()?) };
        Some(Self { line, count, time, offset })
    }

    /// The columns of a known build, and that of the id.
    fn layout(&self, width: usize) -> Parsed<(Columns, usize)> {
        let builds = BUILDS.map(|(width, id)| (width + usize::from(self.offset.is_some()), id));
        let Some(&(_, id)) = builds.iter().find(|(known, _)| *known == width) else {
            let [plain, radii, evolution] = builds.map(|(width, _)| width);
            fault!(
                "line {} is a header as PeTar writes it, but the row under it has {width} values, where the builds \
                 that mote knows have {plain}, {radii} or {evolution}. To go on, {REMEDY}",
                self.line
            );
        };
        Ok((Columns { places: std::array::from_fn(|place| place), width, radius: None }, id))
    }
}

/// Reads the rows under `header`. Those of a known build are sorted by id, since PeTar reorders them as it runs.
pub fn read(header: &Header, mut lines: Lines<impl Read>, given: Option<Columns>) -> Parsed<Bodies> {
    check_count(header.count)?;
    let (columns, id_column) = match given {
        Some(given) => (given, None),
        None => header.layout(words(lines.peek()?).count()).map(|(columns, id)| (columns, Some(id)))?,
    };
    let mut particles = Particles::default();
    let mut ids = Vec::new();
    let mut radii = Vec::new();
    while let Some((line, text)) = lines.next()? {
        let fields = Vec::from_iter(words(text));
        if fields.is_empty() {
            continue;
        }
        if particles.len() as u64 == header.count {
            if Header::parse(line, text).is_none() {
                fault!(
                    "line {} says that there are {} bodies, but line {line} follows them",
                    header.line,
                    header.count
                );
            }
            warn_of_later_snapshots();
            break;
        }
        if fields.len() != columns.width {
            fault!(
                "line {line} has {} values, not {}: {}",
                fields.len(),
                columns.width,
                excerpt(text.trim())
            );
        }
        if let Some(id_column) = id_column {
            integer(&fields, BINARY_STATE, line)?;
            ids.push(integer(&fields, id_column, line)?);
        }
        push(&mut particles, body(&fields, columns, header, line)?, || format!("line {line}"))?;
        if let Some(place) = columns.radius {
            radii.push(radius_of(fields[place], line)?);
        }
    }
    if (particles.len() as u64) < header.count {
        fault!(
            "line {} says that there are {} bodies, but {} rows follow",
            header.line,
            header.count,
            particles.len()
        );
    }
    if id_column.is_some() {
        particles = sorted_by_id(&particles, &ids)?;
    }
    if let Some(offset) = header.offset.filter(|&offset| offset != [0.0; 6]) {
        let (position, velocity) = offset.split_at(3);
        log::warn!(
            "line {} puts the cluster at {position:?} with velocity {velocity:?}: both are added to every row",
            header.line
        );
    }
    Ok(Bodies { particles, radii, by_position: given, time: Some(header.time) })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    before_comment(text).split_whitespace()
}

/// `m x y z vx vy vz`, with the header's offset added.
fn body(fields: &[&str], columns: Columns, header: &Header, line: usize) -> Parsed<[f64; 7]> {
    let mut values = [0.0; 7];
    for ((value, place), name) in values.iter_mut().zip(columns.places).zip(NAMES) {
        *value = value_of(fields[place], name, line)?;
    }
    for (value, offset) in values[1..].iter_mut().zip(header.offset.into_iter().flatten()) {
        *value += offset;
    }
    Ok(values)
}

fn integer(fields: &[&str], column: usize, line: usize) -> Parsed<i64> {
    match number(fields[column]).filter(|&value| is_id(value)) {
        Some(value) => Ok(fields[column].parse().unwrap_or(value as i64)),
        None => fault!(
            "line {line}: column {} is {}, where PeTar's rows of {} values have an integer. To go on, {REMEDY}",
            column + 1,
            excerpt(fields[column]),
            fields.len()
        ),
    }
}

fn sorted_by_id(particles: &Particles, ids: &[i64]) -> Parsed<Particles> {
    let mut rows = Vec::from_iter(0..ids.len());
    rows.sort_unstable_by_key(|&row| ids[row]);
    if let Some(twins) = rows.windows(2).find(|twins| ids[twins[0]] == ids[twins[1]]) {
        fault!(
            "two rows have the id {}, which is unique in PeTar's. To read them as they stand, {REMEDY}",
            ids[twins[0]]
        );
    }
    let mut sorted = Particles::default();
    for row in rows {
        sorted.push(particles.mass[row], particles.position[row], particles.velocity[row]);
    }
    Ok(sorted)
}
