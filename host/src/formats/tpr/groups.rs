//! Reads the index groups that options of a run refer to.

use std::sync::Arc;

use super::cursor::{Cursor, damaged};
use super::{Grouping, Groups};
use crate::formats::Parsed;

/// The file has ten groupings. The rest serve options that are only reported as features.
const GROUPINGS: usize = 10;
const TEMPERATURE: usize = 0;
const ENERGY: usize = 1;
const ACCELERATION: usize = 2;
const FREEZE: usize = 3;
const CENTRE_OF_MASS: usize = 6;
const COMPRESSED_OUTPUT: usize = 7;

impl Groups {
    pub(super) fn read(input: &mut Cursor, names: &[Arc<str>], atoms: usize) -> Parsed<Self> {
        let members = input.list(GROUPINGS, |input| {
            let count = input.count("groups")?;
            input.list(count, Cursor::int)
        })?;
        let count = input.count("group names")?;
        let names = input.list(count, |input| input.pick("name", names))?;
        let mut numbers = input.list(GROUPINGS, |input| {
            let count = input.count("atoms in groups")?;
            input.list(count, Cursor::byte)
        })?;
        if numbers.iter().any(|numbers| numbers.len() > atoms) {
            log::warn!(
                "the .tpr file's groups are those of a larger system, as `gmx convert-tpr` leaves them in a \
                 subset: using those of its first {atoms} atoms, as GROMACS does"
            );
        }

        let mut grouping = |which: usize| {
            let name = |&index: &i32| {
                Ok(names[input.in_range(index.into(), "group name", names.len())? as usize].clone())
            };
            let names: Vec<_> = members[which].iter().map(name).collect::<Parsed<_>>()?;
            let mut numbers = std::mem::take(&mut numbers[which]);
            if (1..atoms).contains(&numbers.len()) {
                damaged!(input, "it has groups for {} of its {atoms} atoms", numbers.len());
            }
            numbers.truncate(atoms);
            // The number after the last group's means none, and every atom has a temperature and an energy.
            let limit = names.len() + usize::from(!matches!(which, TEMPERATURE | ENERGY));
            input.in_range(numbers.iter().copied().max().unwrap_or(0).into(), "group", limit)?;
            Ok(Grouping { names, numbers })
        };
        Ok(Self {
            temperature: grouping(TEMPERATURE)?,
            energy: grouping(ENERGY)?,
            centre_of_mass: grouping(CENTRE_OF_MASS)?,
            compressed_output: grouping(COMPRESSED_OUTPUT)?,
            acceleration: grouping(ACCELERATION)?,
            freeze: grouping(FREEZE)?,
        })
    }
}
