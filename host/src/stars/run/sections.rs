//! The integrator's state as the sections of a checkpoint. Their names are part of the file's format.

use bytemuck::cast_slice;

use crate::Result;
use crate::formats::Sections;
use crate::run::checkpoint::Checkpoint;
use crate::stars::hermite::State;

const COUNTS: &str = "step-counts";
const SCALARS: &str = "scalars";
const BODIES: &str = "bodies";

pub fn sections_of(state: &State) -> Vec<(&str, &[u8])> {
    vec![
        (COUNTS, cast_slice(&state.counts)),
        (SCALARS, cast_slice(&state.scalars)),
        (BODIES, cast_slice(&state.bodies)),
    ]
}

pub fn state_in(checkpoint: &Checkpoint) -> Result<State> {
    let sections = checkpoint.arrays(upgrade)?;
    Ok(State {
        counts: sections.value(COUNTS)?,
        scalars: sections.array(SCALARS)?,
        bodies: sections.array(BODIES)?,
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
