//! Says what went wrong when a kernel has raised an alarm.

use kernels_gpu::molecules::global_state::{Alarm, GlobalState, Matrix};
use kernels_gpu::molecules::periodic::is_too_large;

use super::updater::Updater;
use crate::molecules::forces::ForceField;
use crate::{Error, Result};

/// Atoms that are not excluded come no nearer than this, in nm, in any common force field.
const CLASH: f64 = 0.12;

/// The alarms that say that a step has failed.
pub const FAILURES: [Alarm; 3] = [Alarm::AtomTooFast, Alarm::ConstraintFailure, Alarm::ExcessiveScaling];

/// Waits for the device. Returns the global state, or the error for the earliest step that has failed.
pub fn check(field: &ForceField, updater: &Updater) -> Result<GlobalState> {
    check_state(field, updater, field.globals.read()?)
}

/// As [`check`], for a state that has just been read.
pub fn check_state(field: &ForceField, updater: &Updater, globals: GlobalState) -> Result<GlobalState> {
    let raised = FAILURES.into_iter().filter_map(|alarm| Some((alarm, globals.report(alarm)?)));
    let Some((alarm, report)) = raised.min_by_key(|(_, report)| report.age()) else { return Ok(globals) };
    updater.unsort(field)?;
    let step = globals.step_of(report);
    if let Some(fault) = field.fault_at(globals.clock.time_at(step)) {
        return Err(Error::Invalid(format!("at step {step} {fault}")));
    }
    let name = field.names.of(report.atom());
    let what = match alarm {
        Alarm::AtomTooFast => {
            let range = field.fixed_range().map_or(String::new(), |range| {
                format!(" or past the {range:.1e} kJ/mol/nm that a deterministic run can sum")
            });
            format!(
                "{name} would move more than half of the cutoff in one step, or its force is not finite{range}"
            )
        }
        Alarm::ConstraintFailure | Alarm::ConstraintRotation => {
            let tolerance = updater.constraints.tolerance();
            let bound = tolerance
                .map_or(String::new(), |tolerance| format!(" to a shake-tol of {:e}", tolerance as f32));
            format!("the constraints of {name} cannot be met{bound}")
        }
        Alarm::ExcessiveScaling | Alarm::BoxOutOfRange => {
            let reason = "the barostat would stretch or shrink the box by more than a quarter at once. The pressure \
                          is far from ref-p: minimise and equilibrate at constant volume first, or lengthen tau-p";
            return Err(Error::BlowUp { step, reason: reason.into() });
        }
    };
    let (neighbour, distance) = field.nearest_neighbour(report.atom())?;
    let cause = match distance < CLASH {
        true => "Atoms that close clash: minimise the energy first, or check their parameters",
        false => {
            "The likely causes are a time step that is too long, a start that was not minimised, or a wrong topology"
        }
    };
    Err(Error::BlowUp { step, reason: format!("{what}{neighbour}. {cause}{}", field.limits()) })
}

/// Takes the box that a barostat has made for `step` as [`ForceField::set_box`] does, or says what is wrong with it.
pub fn set_box(field: &mut ForceField, step: i64, vectors: Matrix) -> Result<Matrix> {
    let change = if is_too_large(&vectors, field.cutoff) { "stretched" } else { "shrunk" };
    let explain =
        |error| Error::Invalid(format!("at step {step} the barostat has {change} the box: {error}"));
    field.set_box(vectors).map_err(explain)
}
