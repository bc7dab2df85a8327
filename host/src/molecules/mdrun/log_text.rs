//! The text of the log. The tables and the last lines have the layout that scripts for GROMACS search for.

use crate::Device;
use crate::formats::cpt::Sums;
use crate::formats::tpr::{Integrator, RunInput, RunParameters};
use crate::molecules::dynamics::{Minimum, Term};

const TERMS_A_ROW: usize = 5;

pub const FINISHED: &str = "Finished mdrun on rank 0\n";

/// `step` is where this part of the run starts.
pub fn opening(command_line: &str, device: &Device, input: &RunInput, step: i64) -> String {
    let mut text =
        format!("This log was written by mote {}, and not by GROMACS.\n\n", env!("CARGO_PKG_VERSION"));
    text += &format!("Command line:\n  {command_line}\n\nDevice: {}\n", device.info().name);
    text += &format!("There are: {} Atoms\n\nInput Parameters:\n", input.positions.len());
    for (name, value) in parameters(&input.parameters) {
        text += &format!("   {name:30} = {value}\n");
    }
    text + &format!("\nStarted mdrun on rank 0 at step {step}\n\n")
}

fn parameters(run: &RunParameters) -> Vec<(&'static str, String)> {
    let RunParameters { nonbonded, thermostat, barostat, output, .. } = run;
    let real = |value: f64| (value as f32).to_string();
    let reals = |values: &mut dyn Iterator<Item = f64>| Vec::from_iter(values.map(real)).join(" ");
    let diagonal = |matrix: [[f64; 3]; 3]| reals(&mut (0..3).map(|axis| matrix[axis][axis]));
    let groups = || thermostat.groups.iter();
    let mut lines = vec![
        ("integrator", run.integrator.to_string()),
        ("tinit", real(run.tinit)),
        ("dt", real(run.dt)),
        ("nsteps", run.nsteps.to_string()),
        ("init-step", run.init_step.to_string()),
        ("comm-mode", run.comm_mode.to_string()),
        ("nstcomm", run.nstcomm.to_string()),
        ("ld-seed", run.ld_seed.to_string()),
        ("emtol", real(run.emtol)),
        ("emstep", real(run.emstep)),
        ("nstxout", output.nstxout.to_string()),
        ("nstvout", output.nstvout.to_string()),
        ("nstfout", output.nstfout.to_string()),
        ("nstlog", output.nstlog.to_string()),
        ("nstcalcenergy", output.nstcalcenergy.to_string()),
        ("nstenergy", output.nstenergy.to_string()),
        ("nstxout-compressed", output.nstxout_compressed.to_string()),
        ("compressed-x-precision", real(output.compressed_x_precision)),
        ("pbc", run.pbc.to_string()),
        ("verlet-buffer-tolerance", real(nonbonded.verlet_buffer_tolerance)),
        ("coulombtype", nonbonded.coulombtype.to_string()),
        ("coulomb-modifier", nonbonded.coulomb_modifier.to_string()),
        ("rcoulomb", real(nonbonded.rcoulomb)),
        ("epsilon-r", real(nonbonded.epsilon_r)),
        ("epsilon-rf", real(nonbonded.epsilon_rf)),
        ("vdw-type", nonbonded.vdwtype.to_string()),
        ("vdw-modifier", nonbonded.vdw_modifier.to_string()),
        ("rvdw-switch", real(nonbonded.rvdw_switch)),
        ("rvdw", real(nonbonded.rvdw)),
        ("DispCorr", nonbonded.dispersion_correction.to_string()),
        ("fourier-nx", nonbonded.fourier_grid[0].to_string()),
        ("fourier-ny", nonbonded.fourier_grid[1].to_string()),
        ("fourier-nz", nonbonded.fourier_grid[2].to_string()),
        ("pme-order", nonbonded.pme_order.to_string()),
        ("ewald-rtol", real(nonbonded.ewald_rtol)),
        ("tcoupl", thermostat.tcoupl.to_string()),
        ("nsttcouple", thermostat.nsttcouple.to_string()),
        ("nrdf", reals(&mut groups().map(|group| group.degrees_of_freedom))),
        ("ref-t", reals(&mut groups().map(|group| group.ref_t))),
        ("tau-t", reals(&mut groups().map(|group| group.tau_t))),
        ("pcoupl", barostat.pcoupl.to_string()),
        ("pcoupltype", barostat.pcoupltype.to_string()),
        ("nstpcouple", barostat.nstpcouple.to_string()),
        ("tau-p", real(barostat.tau_p)),
        ("compressibility", diagonal(barostat.compressibility)),
        ("ref-p", diagonal(barostat.ref_p)),
        ("refcoord-scaling", barostat.refcoord_scaling.to_string()),
        ("constraint-algorithm", run.constraint_algorithm.to_string()),
        ("continuation", run.continuation.to_string()),
        ("lincs-order", run.lincs_order.to_string()),
        ("lincs-iter", run.lincs_iter.to_string()),
    ];
    lines.extend(run.features.iter().map(|feature| ("switched on", feature.to_string())));
    lines
}

/// The terms of one step, without the box, the tensors and the groups.
pub fn energies(step: i64, time: f64, terms: &[Term], values: &[f64]) -> String {
    let is_detail = |term: &Term| term.name.starts_with("Box-") || term.name.starts_with("Vir-");
    let shown = terms.iter().position(is_detail).unwrap_or(terms.len());
    format!("{:>15}{:>15}\n{step:15}{time:15.5}\n\n", "Step", "Time") + &table(&terms[..shown], values)
}

pub fn averages(terms: &[Term], Sums { steps, samples, totals, .. }: &Sums) -> String {
    if *samples == 0 {
        return String::new();
    }
    let means = Vec::from_iter(totals.iter().map(|total| total / *samples as f64));
    format!("\t<====  A V E R A G E S  ====>\n\n\tStatistics over {steps} steps using {samples} frames\n\n")
        + &table(terms, &means)
}

fn table(terms: &[Term], values: &[f64]) -> String {
    let mut text = String::from("   Energies (kJ/mol)\n");
    for (terms, values) in terms.chunks(TERMS_A_ROW).zip(values.chunks(TERMS_A_ROW)) {
        let label =
            |Term { name, unit }: &Term| if *unit == "bar" { format!("{name} (bar)") } else { name.clone() };
        text.extend(terms.iter().map(|term| format!(" {:>14}", label(term))));
        text += "\n";
        text.extend(values[..terms.len()].iter().map(|&value| format!("{:>15}", scientific(value, 5))));
        text += "\n";
    }
    text + "\n"
}

/// As C's `%e` writes it.
fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

pub fn minimum(minimum: &Minimum, parameters: &RunParameters, steps: i64) -> String {
    let method = match parameters.integrator {
        Integrator::Cg => "Polak-Ribiere Conjugate Gradients",
        Integrator::LBfgs => "Low-Memory BFGS Minimizer",
        _ => "Steepest Descents",
    };
    let goal = format!("Fmax < {}", parameters.emtol as f32);
    let verdict = match minimum {
        Minimum { converged: true, .. } => format!("converged to {goal} in {steps} steps"),
        Minimum { has_ended: true, .. } => {
            format!(
                "converged to machine precision in {steps} steps,\nbut did not reach the requested {goal}."
            )
        }
        _ => format!("did not converge to {goal} in {steps} steps."),
    };
    let potential = scientific(minimum.potential, 7);
    let norm = scientific(minimum.rms_force, 7);
    let force = scientific(minimum.largest_force, 7);
    format!(
        "{method} {verdict}\nPotential Energy  = {potential:>14}\nMaximum force     = {force:>14} on atom {}\nNorm of force     = {norm:>14}\n",
        minimum.atom + 1
    )
}

/// Of so many simulated `picoseconds`.
pub fn performance(picoseconds: f64, seconds: f64) -> String {
    let ns_per_day = 86.4 * picoseconds / seconds;
    let hours_per_ns = if ns_per_day > 0.0 { 24.0 / ns_per_day } else { 0.0 };
    let time = format!("{:>25}\n{:>12}{seconds:13.3}\n", "Wall t (s)", "Time:");
    time + &format!(
        "{:>25}{:>13}\nPerformance:{ns_per_day:13.3}{hours_per_ns:13.3}\n",
        "(ns/day)", "(hour/ns)"
    )
}
