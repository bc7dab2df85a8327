//! Which column of a table holds what: by the names in a header, or else by their number.

use std::fmt;
use std::str::FromStr;

use super::{Parsed, fault};
use crate::Error;
use crate::error::require;

/// The quantities of a body, in the order of a table with no header.
pub const NAMES: [&str; 7] = ["m", "x", "y", "z", "vx", "vy", "vz"];

/// What each column of a table holds. It is parsed from a list such as `x,y,z,vx,vy,vz,m`, in which `_` stands
/// for a column to skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    /// The column of each of [`NAMES`].
    pub(super) places: [usize; 7],
    /// The number of fields in a row.
    pub(super) width: usize,
    /// There are no names, and the first column is taken for an id.
    pub(super) assumed_id: bool,
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self, Error> {
        let names: Vec<&str> = list.split(',').map(str::trim).collect();
        for name in &names {
            require!(
                *name == "_" || quantity(name).is_some(),
                "`{name}` is no column: list {} in the file's order, with commas, and `_` for any other",
                NAMES.join(",")
            );
        }
        let mut places = [0; 7];
        for (index, name) in NAMES.into_iter().enumerate() {
            let found = places_of(index, &names);
            require!(found.len() == 1, "the columns must include {name} once, not {} times", found.len());
            places[index] = found[0];
        }
        Ok(Self { places, width: names.len(), assumed_id: false })
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = vec!["_"; self.width];
        for (place, name) in self.places.into_iter().zip(NAMES) {
            names[place] = name;
        }
        formatter.write_str(&names.join(","))
    }
}

impl Columns {
    pub(super) fn unnamed(width: usize) -> Option<Self> {
        let skipped = width.checked_sub(NAMES.len()).filter(|&skipped| skipped <= 1)?;
        Some(Self { places: std::array::from_fn(|index| skipped + index), width, assumed_id: skipped == 1 })
    }

    /// Columns with other names are passed over.
    pub(super) fn named(header: &[String], line: usize) -> Parsed<Self> {
        let mut places = [0; 7];
        let mut missing = Vec::new();
        for (index, name) in NAMES.into_iter().enumerate() {
            match places_of(index, header)[..] {
                [] => missing.push(name),
                [place] => places[index] = place,
                [first, second, ..] => {
                    fault!("line {line}: columns {} and {} both stand for {name}", first + 1, second + 1)
                }
            }
        }
        if !missing.is_empty() {
            fault!(
                "line {line}: the header has no column for {}; it needs {}",
                missing.join(", "),
                NAMES.join(", ")
            );
        }
        Ok(Self { places, width: header.len(), assumed_id: false })
    }
}

/// The columns whose headings stand for `NAMES[index]`.
fn places_of(index: usize, headings: &[impl AsRef<str>]) -> Vec<usize> {
    (0..headings.len()).filter(|&place| quantity(headings[place].as_ref()) == Some(index)).collect()
}

/// Whether a number can be an id. Every mass in kilograms is a whole number too, but a far larger one.
pub fn is_id(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() < u64::MAX as f64
}

/// Which of [`NAMES`] a heading stands for, ignoring case, punctuation and a unit in brackets or as a suffix.
pub fn quantity(heading: &str) -> Option<usize> {
    const UNITS: [&str; 12] = ["pc", "kpc", "mpc", "au", "km", "cm", "m", "kms", "cms", "ms", "msun", "kg"];
    let heading = without_units(heading).to_lowercase();
    let name =
        heading.rsplit_once('_').filter(|(_, unit)| UNITS.contains(unit)).map_or(&*heading, |(name, _)| name);
    let name: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
    let numbered = ["mass", "x1", "x2", "x3", "v1", "v2", "v3"];
    if let Some(index) =
        [NAMES, numbered].iter().find_map(|names| names.iter().position(|known| *known == name))
    {
        return Some(index);
    }
    let axis = name.find(['x', 'y', 'z'])?;
    let offset = usize::from(name.as_bytes()[axis] - b'x');
    match (&name[..axis], &name[axis + 1..]) {
        ("" | "r" | "pos" | "position", "") | ("", "pos" | "position") => Some(1 + offset),
        ("v" | "vel" | "velocity", "") | ("", "vel" | "velocity") => Some(4 + offset),
        _ => None,
    }
}

/// `x [pc]` as `x`.
pub fn without_units(text: &str) -> String {
    let mut depth = 0_u32;
    let outside = |c: &char| {
        let before = depth;
        match c {
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        before == 0 && depth == 0
    };
    text.chars().filter(outside).collect()
}
