//! Says what went wrong when a kernel has raised an alarm.

use kernels_gpu::molecules::dynamics::books::{Alarm, Books, Report};
use kernels_gpu::molecules::periodic::is_too_large;

use super::force_field::ForceField;
use super::mover::Mover;
use crate::{Error, Result};

/// Atoms that are not excluded come no nearer than this, in nm, in any common force field.
const CLASH: f64 = 0.12;

/// Waits for the device. Returns the books, or the error for the earliest step that has failed.
pub fn check(field: &ForceField, mover: &Mover) -> Result<Books> {
    let books = mover.books()?;
    let reports =
        [Alarm::Flung, Alarm::Torn, Alarm::Burst].map(|alarm| (alarm, Report(books.alarms[alarm as usize])));
    let raised = reports.into_iter().filter(|(_, report)| report.0 != 0);
    let Some((alarm, report)) = raised.min_by_key(|(_, report)| report.age()) else { return Ok(books) };
    mover.unsort(field)?;
    let step = books.searched_at + i64::from(report.age());
    let atom = report.atom() as usize;
    let name = field.names.of(atom);
    let what = match alarm {
        Alarm::Flung => {
            let range = field.fixed_range().map_or(String::new(), |range| {
                format!(" or past the {range:.1e} kJ/mol/nm that a deterministic run can sum")
            });
            format!(
                "{name} would move more than half of the cutoff in one step, or its force is not finite{range}"
            )
        }
        Alarm::Torn | Alarm::Turned => format!("the constraints of {name} cannot be met"),
        Alarm::Burst | Alarm::BoxOutOfRange => {
            let reason = "the barostat would stretch or shrink the box by more than a quarter at once. The pressure \
                          is far from ref-p: minimise and equilibrate at constant volume first, or lengthen tau-p";
            return Err(Error::BlowUp { step, reason: reason.into() });
        }
    };
    let (neighbour, distance) = nearest(field, atom)?;
    let cause = match distance < CLASH {
        true => "Atoms that close clash: minimise the energy first, or check their parameters",
        false => {
            "The likely causes are a time step that is too long, a start that was not minimised, or a wrong topology"
        }
    };
    Err(Error::BlowUp { step, reason: format!("{what}{neighbour}. {cause}") })
}

/// Takes the box that a barostat has made for `step`, or says what is wrong with it.
pub fn set_box(field: &mut ForceField, step: i64, vectors: [[f64; 3]; 3]) -> Result<()> {
    let change = if is_too_large(&vectors, field.cutoff) { "stretched" } else { "shrunk" };
    let explain =
        |error| Error::Invalid(format!("at step {step} the barostat has {change} the box: {error}"));
    field.set_box(vectors).map_err(explain)
}

/// The message for an atom whose force is not finite.
pub fn infinite_force(field: &ForceField, atom: usize) -> Result<String> {
    let (neighbour, _) = nearest(field, atom)?;
    Ok(format!(
        "the force on {} is not finite{neighbour}: move atoms that overlap apart",
        field.names.of(atom)
    ))
}

fn nearest(field: &ForceField, atom: usize) -> Result<(String, f64)> {
    Ok(field.nonbonded.nearest_partner(atom)?.map_or((String::new(), f64::INFINITY), |(other, distance)| {
        (format!(", and {} is {distance:.3} nm away", field.names.of(other)), distance)
    }))
}
