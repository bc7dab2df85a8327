//! `mote mdrun`: its flags and files, and how it goes with GROMACS's own programs.

mod command;
mod ensembles;
mod free_energy;
mod gromacs;
mod inputs;
#[cfg(unix)]
mod interruptions;
mod options;
mod plumed;
mod pull;
mod stepwise;

use std::fs;

use crate::common::{Scratch, in_checkout, stderr_of};
use inputs::{grompp, shell};

/// A folder whose `topol.tpr` has 40 steps under Berendsen's thermostat, with positions and energies at each.
fn with_input() -> Scratch {
    let scratch = Scratch::new();
    fs::copy(in_checkout("tests/md/fixtures/berendsen.tpr"), scratch.path("topol.tpr")).unwrap();
    scratch
}

/// What the command says on standard error. It must end with `status`.
#[track_caller]
fn mdrun(scratch: &Scratch, flags: &str, status: i32) -> String {
    stderr_of(&mut scratch.mote(&format!("mdrun {flags}")), status)
}

fn text(scratch: &Scratch, name: &str) -> String {
    fs::read_to_string(scratch.path(name)).unwrap()
}

/// The names in the folder, but for the tuning cache.
fn listing(scratch: &Scratch) -> String {
    let entries = fs::read_dir(scratch.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names =
        Vec::from_iter(entries.map(|name| name.into_string().unwrap()).filter(|name| name != "cache"));
    names.sort();
    names.join(" ")
}

/// Each term of an energy file with its values, as `gmx energy` reads them.
fn energies(scratch: &Scratch, file: &str) -> Vec<(String, Vec<f64>)> {
    shell(scratch, &format!("seq 199 | gmx_d energy -dp -f {file} -o energy.xvg"));
    let table = text(scratch, "energy.xvg");
    let names =
        table.lines().filter(|line| line.starts_with("@ s")).map(|line| line.split('"').nth(1).unwrap());
    let rows = || table.lines().filter(|line| !line.starts_with(['#', '@']));
    let column = |place: usize| {
        rows().map(|row| row.split_whitespace().nth(place + 1).unwrap().parse().unwrap()).collect()
    };
    names.enumerate().map(|(place, name)| (name.into(), column(place))).collect()
}

/// Two energy files must have the same terms, frames and values. `case` names them in a failure.
#[track_caller]
fn assert_same_energies(scratch: &Scratch, [found, truth]: [&str; 2], case: &str) {
    let [found, truth] = [found, truth].map(|file| energies(scratch, file));
    let names = |terms: &[(String, Vec<f64>)]| Vec::from_iter(terms.iter().map(|(name, _)| name.clone()));
    assert_eq!(names(&found), names(&truth), "{case}");
    let mut misses = Vec::new();
    for ((name, found), (_, truth)) in found.iter().zip(&truth) {
        let bound = match name.as_str() {
            // GROMACS counts the work of a weakly coupled box one step sooner.
            "Conserved En." if case.contains("pcoupl=Berendsen") => 3.0,
            // A frame's positions have been scaled with the box, and GROMACS measures before that.
            "Constr. rmsd" if case.contains("pcoupl=") && !case.contains("pcoupl=No") => 1e-3,
            // Between lambda states, a step gives constraints other lengths than those of the next step's lambda.
            "Constr. rmsd" if case.contains("init-lambda-state") && case.contains("delta-lambda") => 1e-3,
            // The first frame of a continuation is as the input has it, and GROMACS measures after the step.
            "Constr. rmsd" if case.contains("continuation=yes; constraints") => continue,
            // Under an outside torque GROMACS's virial is not symmetric, and mote has its upper triangle.
            "Vir-YX" | "Vir-ZX" | "Vir-ZY" | "Pres-YX" | "Pres-ZX" | "Pres-ZY" if case.contains("TORQUE") => {
                continue;
            }
            // GROMACS puts atoms into the box only at its searches, of which one is at the first step.
            "Mu-X" | "Mu-Y" if case.contains("3dc") => {
                assert!((found[0] - truth[0]).abs() < 0.1, "{case}: {name}");
                continue;
            }
            // Under md-vv GROMACS reports these at another step.
            _ if (name.starts_with("Box-Vel") || name.starts_with("Lamb")) && case.contains("md-vv") => {
                continue;
            }
            // A pull constraint's force has the rounding of a position, times a group's mass over dt².
            _ if name.starts_with("Vir") && case.contains("type=constraint") => 6.0,
            _ if name.starts_with("Pres") && case.contains("type=constraint") => 3.0,
            "#Surf*SurfTen" if case.contains("type=constraint") => 15.0,
            "Constr. rmsd" | "Volume" => 2e-5,
            "#Surf*SurfTen" => 3.0,
            _ if name.starts_with("Box-Vel") || name.starts_with("Lamb") => 2e-5,
            _ if name.starts_with("Box-") => 2e-6,
            // The later links of a chain reach 90 /ps.
            _ if name.starts_with("vXi-") && case.contains("md-vv") => 5e-3,
            _ if name.contains("Xi-") || name.starts_with("D.R.Viol") => 1e-3,
            _ if name.starts_with("Pres") => 2.0,
            _ if name.starts_with("Vir") => 0.4,
            _ => 0.1,
        };
        assert_eq!(found.len(), truth.len(), "{case}");
        let miss = found.iter().zip(truth).map(|(found, truth)| (found - truth).abs()).fold(0.0, f64::max);
        misses.extend((miss >= bound || miss.is_nan()).then(|| format!("{name} by {miss:.1e}")));
    }
    assert!(misses.is_empty(), "{case}: {misses:?}");
}

/// The legends, and the rows.
fn table(scratch: &Scratch, name: &str) -> (Vec<String>, Vec<Vec<f64>>) {
    let table = text(scratch, name);
    let labels = table.lines().filter(|line| line.starts_with("@ s") || line.starts_with("@    "));
    let rows = table.lines().filter(|line| !line.starts_with(['#', '@']));
    let numbers = |row: &str| row.split_whitespace().map(|word| word.parse().unwrap()).collect();
    (labels.map(String::from).collect(), rows.map(numbers).collect())
}

/// To a part in 10,000 of each column's scale.
#[track_caller]
fn assert_same_table(scratch: &Scratch, names: [&str; 2]) {
    let [(legends, found), (true_legends, truth)] = names.map(|name| table(scratch, name));
    assert_eq!(legends, true_legends);
    assert_eq!([found.len(), found[0].len()], [truth.len(), truth[0].len()]);
    for column in 0..truth[0].len() {
        let scale = truth.iter().map(|row| row[column].abs()).fold(0.1, f64::max);
        for (found, truth) in found.iter().zip(&truth) {
            assert!(
                (found[column] - truth[column]).abs() < 1e-4 * scale,
                "{names:?}, {column}: {found:?} for {truth:?}"
            );
        }
    }
}
