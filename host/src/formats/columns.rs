//! Which column of a table holds what: by the names in a header, or else by their number.

use std::fmt;
use std::str::FromStr;

use super::{Parsed, fault};
use crate::Error;
use crate::error::require;

/// The quantities of a body, in the order of a table with no header.
pub const NAMES: [&str; 7] = ["m", "x", "y", "z", "vx", "vy", "vz"];

/// A column that is only taken where the user lists it, since a header may mean the distance from the centre.
pub const RADIUS: &str = "radius";

/// What to do about columns that are in doubt.
pub const REMEDY: &str = "name the columns in their order, as in --columns _,x,y,z,vx,vy,vz,m (`_` skips one; in Python, columns=)";

/// What each column of a table holds. It is parsed from a list such as `x,y,z,vx,vy,vz,m`, in which `_` stands
/// for a column to skip, and `radius` for the stars' sizes, which only `mote nbody` uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    /// The column of each of [`NAMES`].
    pub(super) places: [usize; 7],
    /// The number of fields in a row.
    pub(super) width: usize,
    pub(super) radius: Option<usize>,
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self, Error> {
        let names: Vec<&str> = list.split(',').map(str::trim).collect();
        for name in &names {
            require!(
                ["_", RADIUS].contains(name) || quantity(name).is_some(),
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
        let radii = Vec::from_iter((0..names.len()).filter(|&place| names[place] == RADIUS));
        require!(radii.len() <= 1, "the columns may include {RADIUS} once, not {} times", radii.len());
        Ok(Self { places, width: names.len(), radius: radii.first().copied() })
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = vec!["_"; self.width];
        for (place, name) in self.places.into_iter().zip(NAMES) {
            names[place] = name;
        }
        self.radius.iter().for_each(|&place| names[place] = RADIUS);
        formatter.write_str(&names.join(","))
    }
}

impl Columns {
    pub(super) fn unnamed(width: usize) -> Option<Self> {
        let skipped = width.checked_sub(NAMES.len()).filter(|&skipped| skipped <= 1)?;
        Some(Self { places: std::array::from_fn(|index| skipped + index), width, radius: None })
    }

    /// The columns of rows that have one more in front.
    pub(super) fn after_index(self) -> Self {
        Self { places: self.places.map(|place| place + 1), width: self.width + 1, radius: None }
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
                    fault!(
                        "line {line}: columns {} and {} both stand for {name}: {REMEDY}",
                        first + 1,
                        second + 1
                    )
                }
            }
        }
        if !missing.is_empty() {
            fault!(
                "line {line}: the header has no column for {}; it needs {}. If they go by other names, {REMEDY}",
                missing.join(", "),
                NAMES.join(", ")
            );
        }
        Ok(Self { places, width: header.len(), radius: None })
    }
}

/// The columns whose headings stand for `NAMES[index]`.
fn places_of(index: usize, headings: &[impl AsRef<str>]) -> Vec<usize> {
    (0..headings.len()).filter(|&place| quantity(headings[place].as_ref()) == Some(index)).collect()
}

/// Which of [`NAMES`] a heading stands for, ignoring case, punctuation and a unit in brackets or as a suffix.
pub fn quantity(heading: &str) -> Option<usize> {
    let heading = without_units(heading).to_lowercase();
    let name = split_suffix(&heading).map_or(&*heading, |(name, _)| name);
    let name: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
    let numbered = ["mass", "x1", "x2", "x3", "v1", "v2", "v3"];
    if let Some(index) =
        [NAMES, numbered].iter().find_map(|names| names.iter().position(|known| *known == name))
    {
        return Some(index);
    }
    ['x', 'y', 'z'].into_iter().enumerate().find_map(|(offset, axis)| {
        match (name.strip_suffix(axis), name.strip_prefix(axis)) {
            (Some("r" | "pos" | "position"), _) | (_, Some("pos" | "position")) => Some(1 + offset),
            (Some("vel" | "velocity"), _) | (_, Some("vel" | "velocity")) => Some(4 + offset),
            _ => None,
        }
    })
}

/// The letters of the unit in `x [pc]` or `x_pc`.
pub fn unit_of(heading: &str) -> Option<String> {
    let heading = heading.to_lowercase();
    let (_, unit) = heading.split_once(['[', '(']).or(split_suffix(&heading))?;
    Some(unit.chars().filter(|c| c.is_alphabetic()).collect::<String>()).filter(|unit| !unit.is_empty())
}

/// `x_pc` as `x` and `pc`.
fn split_suffix(heading: &str) -> Option<(&str, &str)> {
    const UNITS: [&str; 12] = ["pc", "kpc", "mpc", "au", "km", "cm", "m", "kms", "cms", "ms", "msun", "kg"];
    heading.rsplit_once('_').filter(|(_, unit)| UNITS.contains(unit))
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
