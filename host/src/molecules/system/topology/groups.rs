//! The index groups that options of a run refer to.

use std::sync::Arc;

/// The ways in which a run divides its atoms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Groups {
    /// `tc-grps`, in the order of the thermostat's `groups`.
    pub temperature: Grouping,
    /// `energygrps`, then one for each wall.
    pub energy: Grouping,
    /// `comm-grps`.
    pub centre_of_mass: Grouping,
    /// `compressed-x-grps`: the atoms in group 0 are written.
    pub compressed_output: Grouping,
    /// `acc-grps`.
    pub(crate) acceleration: Grouping,
    /// `freezegrps`.
    pub(crate) freeze: Grouping,
}

/// One division of the atoms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grouping {
    /// The names of the groups. grompp may add one called `rest`.
    pub names: Vec<Arc<str>>,
    /// Empty if every atom is in group 0.
    pub(crate) numbers: Vec<u8>,
}

impl Grouping {
    pub(crate) fn of_all(name: &str) -> Self {
        Self { names: vec![name.into()], numbers: Vec::new() }
    }

    /// The index into `names` of the group that an atom of the system is in, if it is in any.
    pub fn group_of(&self, atom: usize) -> Option<usize> {
        let number = if self.numbers.is_empty() { 0 } else { *self.numbers.get(atom)? };
        Some(number.into()).filter(|&group| group < self.names.len())
    }
}
