//! What `mote md` says before, during and after a run.

use serde_json::json;

use crate::Device;
use crate::cli::report::{Report, rounded};
use crate::formats::tpr::{Integrator, RunInput};
use crate::molecules::dynamics::Minimum;
use crate::molecules::run::{Curve, FINAL_GRO, Summary};
use crate::run::Folder;

pub fn opening_line(input: &RunInput, device: &Device) -> String {
    let parameters = &input.parameters;
    let steps = parameters.nsteps;
    let dt = parameters.dt;
    let tolerance = parameters.emtol as f32;
    let minimiser = match parameters.integrator {
        Integrator::Steep => Some("steepest descent"),
        Integrator::Cg => Some("conjugate gradients"),
        Integrator::LBfgs => Some("L-BFGS"),
        _ => None,
    };
    let task = match (minimiser, steps >= 0) {
        (Some(method), true) => format!("{method} to Fmax < {tolerance}, in at most {steps} steps"),
        (Some(method), false) => format!("{method} to Fmax < {tolerance}"),
        (_, true) => format!("{steps} steps of {} ps, {} ps in all", dt as f32, (steps as f64 * dt) as f32),
        (_, false) => format!("steps of {} ps until the run is stopped", dt as f32),
    };
    format!("{} atoms on {}: {task}", input.positions.len(), device.info().name)
}

pub fn status(&Summary { step, last_step, ns_per_day, minimum, .. }: &Summary) -> String {
    if let Some(Minimum { potential, largest_force, .. }) = minimum {
        return format!("step {step}, potential {potential:.5e}, Fmax {largest_force:.3e}");
    }
    let end = last_step.map_or(String::new(), |last| format!(" of {last}"));
    format!(
        "step {step}{end}{}",
        ns_per_day.map_or(String::new(), |speed| format!(", {} ns/day", rounded(speed)))
    )
}

/// `finished` is the folder of a run that has reached its end.
pub fn report(
    summary: &Summary,
    curves: &[Curve],
    input: &RunInput,
    device: &Device,
    finished: Option<&Folder>,
) -> Report {
    let &Summary { step, time, ns_per_day, minimum, .. } = summary;
    let steps = step - input.parameters.init_step;
    let latest = || curves.iter().filter_map(|curve| Some((curve, curve.latest?)));
    let mut json = json!({
        "steps": steps,
        "finished": finished.is_some(),
        "time": minimum.is_none().then_some(time),
        "ns_per_day": ns_per_day,
        "energies": serde_json::Map::from_iter(latest().map(|(curve, value)| (curve.name.into(), value.into()))),
        "n": input.positions.len(),
        "device": device.info().name,
    });
    let mut lines = Vec::new();
    if let Some(minimum @ Minimum { converged, potential, largest_force, atom, .. }) = minimum {
        lines.push(verdict(&minimum, input.parameters.emtol as f32, steps));
        lines.push(format!("Potential      {potential:.7e} kJ/mol"));
        lines.push(format!(
            "Maximum force  {largest_force:.7e} kJ/mol/nm, on atom {} (counted from 1)",
            atom + 1
        ));
        json["minimum"] = json!({ "converged": converged, "potential": potential, "largest_force": largest_force, "atom": atom });
    } else {
        lines.push(format!("steps          {steps}\ntime           {time:?} ps"));
        lines.extend(
            latest().map(|(Curve { name, unit, .. }, value)| format!("{name:15}{} {unit}", rounded(value))),
        );
        lines.extend(ns_per_day.map(|speed| format!("speed          {} ns/day", rounded(speed))));
    }
    lines.extend(finished.map(|folder| format!("wrote {}", folder.file(FINAL_GRO).display())));
    Report::new(lines.join("\n"), json)
}

fn verdict(minimum: &Minimum, tolerance: f32, steps: i64) -> String {
    let goal = format!("Fmax < {tolerance} in {steps} steps");
    match minimum {
        Minimum { converged: true, .. } => format!("steepest descent converged to {goal}"),
        Minimum { has_ended: true, .. } => {
            format!(
                "steepest descent did not reach {goal}: within machine precision, no step lowers the potential"
            )
        }
        _ => format!("steepest descent did not reach {goal}: it can go on with --resume and more --steps"),
    }
}
