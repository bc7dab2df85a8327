//! The integrator's state as the sections of a checkpoint. Their names are part of the file's format.

use bytemuck::{bytes_of, cast_slice};

use crate::Result;
use crate::formats::Sections;
use crate::run::checkpoint::Checkpoint;
use crate::stars::external::ExternalField;
use crate::stars::hermite::State;

const COUNTS: &str = "step-counts";
const SCALARS: &str = "scalars";
const BODIES: &str = "bodies";
const ENCOUNTERS: &str = "encounters";
const EXCESS: &str = "largest-excess";
const FIELD: &str = "external-field";
const SPACING: &str = "spacing";
const REACHES: &str = "reaches";

/// What the names of a regularised run's own sections start with.
const OF_GROUPS: &str = "groups/";

/// What the names of the neighbour scheme's sections start with.
const OF_NEIGHBOURS: &str = "neighbours/";

pub fn sections_of(state: &State) -> Vec<(&str, &[u8])> {
    let mut sections = vec![
        (COUNTS, cast_slice(&state.counts)),
        (SCALARS, cast_slice(&state.scalars)),
        (BODIES, cast_slice(&state.bodies)),
        (ENCOUNTERS, bytes_of(&state.encounters)),
        (EXCESS, bytes_of(&state.excess)),
        (FIELD, cast_slice(&state.field.components)),
        (REACHES, cast_slice(&state.reaches)),
    ];
    sections.extend(state.spacing.as_ref().map(|spacing| (SPACING, bytes_of(spacing))));
    sections.extend(state.groups.entries());
    sections.extend(state.neighbours.entries());
    sections
}

pub fn state_in(checkpoint: &Checkpoint) -> Result<State> {
    let sections = checkpoint.arrays(upgrade)?;
    let starting_with = |prefix: &str| {
        let mut some = Sections::default();
        for (name, bytes) in sections.entries().into_iter().filter(|(name, _)| name.starts_with(prefix)) {
            some.put(name, bytes);
        }
        some
    };
    Ok(State {
        counts: sections.value(COUNTS)?,
        scalars: sections.array(SCALARS)?,
        bodies: sections.array(BODIES)?,
        encounters: sections.optional_value(ENCOUNTERS)?.unwrap_or_default(),
        excess: sections.optional_value(EXCESS)?.unwrap_or_default(),
        field: ExternalField { components: sections.optional(FIELD)?.unwrap_or_default() },
        spacing: sections.optional_value(SPACING)?,
        reaches: sections.optional(REACHES)?.unwrap_or_default(),
        groups: starting_with(OF_GROUPS),
        neighbours: starting_with(OF_NEIGHBOURS),
    })
}

fn upgrade(arrays: &[&[u8]]) -> Option<Sections> {
    let &[counts, scalars, bodies] = arrays else { return None };
    let mut sections = Sections::default();
    sections.put(COUNTS, counts);
    sections.put(SCALARS, scalars);
    sections.put(BODIES, bodies);
    Some(sections)
}
