//! A run between two steps, as the sections of a checkpoint. `docs/internals/checkpoints.md` lists them, and their
//! names and layouts must last.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::molecules::global_state::{GlobalState, MAX_LIFETIME, Matrix};

pub use super::coupling::{BAROSTAT, LAST_PRESSURE, THERMOSTAT};
use super::list_conditions::ListConditions;
use crate::Result;
use crate::error::require;
use crate::formats::Sections;

pub const STEPS: &str = "steps";
pub const POSITIONS: &str = "positions";
pub const VELOCITIES: &str = "velocities";
pub const LIST_CONDITIONS: &str = "list-conditions";
pub const STEP_SIZE: &str = "step-size";
pub const REMAINDERS: &str = "position-remainders";
/// It is empty, and there only if the velocities of velocity Verlet are of the step itself.
pub const WHOLE_STEP: &str = "whole-step";
pub const BOX: &str = "box";
pub const COUPLING_ENERGY: &str = "coupling-energy";
const LAMBDA: &str = "lambda";

/// Where a run stands.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Steps {
    /// The next step to take.
    pub next: i64,
    /// The step that all other sections are of. It may be somewhat earlier.
    pub saved: i64,
}

impl Steps {
    pub fn of(sections: &Sections) -> Result<Self> {
        let steps: Self = sections.value(STEPS)?;
        let lag = steps.next.saturating_sub(steps.saved);
        require!((0..=MAX_LIFETIME.into()).contains(&lag), "the saved run has steps that are out of range");
        Ok(steps)
    }
}

/// Unless the run `is_perturbed`, its lambda starts as zero.
pub fn save_globals(globals: &GlobalState, is_perturbed: bool, sections: &mut Sections) {
    sections.put(BOX, &globals.box_vectors);
    sections.put(COUPLING_ENERGY, &[globals.coupling_energy]);
    if is_perturbed || globals.lambda != 0.0 {
        sections.put(LAMBDA, &[globals.lambda]);
    }
}

/// The global state at the start of a run, with what the sections have of a later one.
pub fn restored_globals(at_start: GlobalState, sections: &Sections) -> Result<GlobalState> {
    Ok(GlobalState {
        box_vectors: sections.value(BOX)?,
        coupling_energy: sections.value(COUPLING_ENERGY)?,
        lambda: sections.optional_value(LAMBDA)?.unwrap_or(at_start.lambda),
        ..at_start
    })
}

/// Saved positions or velocities.
pub fn vectors(sections: &Sections, name: &str, atoms: usize) -> Result<Vec<[f32; 3]>> {
    let vectors = sections.array(name)?;
    check_vectors(&vectors, &format!("the saved {name}"), atoms)?;
    Ok(vectors)
}

/// `what` names them in a message.
pub fn check_vectors(vectors: &[[f32; 3]], what: &str, atoms: usize) -> Result<()> {
    require!(vectors.len() == atoms, "{what} are not those of {atoms} atoms");
    require!(vectors.as_flattened().iter().all(|number| number.is_finite()), "{what} are not all finite");
    Ok(())
}

/// How the single array of version 1 starts. All positions and then all velocities follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HeadOfVersion1 {
    steps: Steps,
    box_vectors: Matrix,
    box_velocity: [f64; 3],
    coupling_energy: f64,
    list_conditions: ListConditions,
    step_size: f64,
}

/// The sections that the arrays of a checkpoint of version 1 stand for.
pub fn upgrade_state(arrays: &[&[u8]]) -> Option<Sections> {
    let [bytes] = arrays else { return None };
    let (head, rest) = bytes.split_at_checked(size_of::<HeadOfVersion1>())?;
    let head: HeadOfVersion1 = bytemuck::pod_read_unaligned(head);
    let (positions, velocities) = rest.split_at(rest.len() / 2);
    let mut sections = Sections::default();
    sections.put(STEPS, &[head.steps]);
    sections.put(BOX, &head.box_vectors);
    sections.put(BAROSTAT, &head.box_velocity);
    sections.put(COUPLING_ENERGY, &[head.coupling_energy]);
    sections.put(LIST_CONDITIONS, &[head.list_conditions]);
    sections.put(STEP_SIZE, &[head.step_size]);
    sections.put(POSITIONS, positions);
    sections.put(VELOCITIES, velocities);
    Some(sections)
}
