//! `mote mdrun`: its flags and files, and how it goes with GROMACS's own programs.

mod command;
mod gromacs;
#[cfg(unix)]
mod interruptions;
mod options;
mod pull;
mod stepwise;

use std::fs;
use std::process::Command;

use crate::common::{Scratch, in_checkout, stderr_of};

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

/// Runs a shell command that must succeed, and returns its standard output.
#[track_caller]
fn shell(scratch: &Scratch, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(scratch.path(""));
    command.envs([("GMX_MAXBACKUP", "-1"), ("GMX_NBNXN_EWALD_ANALYTICAL", "1"), ("GMX_DD_SINGLE_RANK", "0")]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Makes `topol.tpr` of a solution of 536 atoms with that program. `options` take the place of the usual ones.
#[track_caller]
fn grompp(scratch: &Scratch, program: &str, options: &str) {
    const USUAL: &str = "dt=0.002; nsteps=30; nstenergy=1; nstcalcenergy=1; comm-mode=None; nstlist=10; ld-seed=1; \
        rcoulomb=0.75; rvdw=0.75; verlet-buffer-tolerance=1e-4; coulombtype=PME; constraints=h-bonds; \
        tc-grps=First Second; tau-t=0.1 0.2; ref-t=350 280; nsttcouple=5; nstpcouple=5; tau-p=1";
    for name in ["solution.gro", "solution.top", "molecules.itp"] {
        if !scratch.path(name).exists() {
            fs::copy(in_checkout(&format!("tests/tpr/fixtures/{name}")), scratch.path(name)).unwrap();
        }
    }
    let numbers = |atoms: std::ops::Range<u32>| String::from_iter(atoms.map(|atom| format!("{atom}\n")));
    let [all, first, second, chains] = [1..537, 1..121, 121..537, 1..25].map(numbers);
    let each = (0..)
        .zip("ABCD".chars())
        .map(|(chain, name)| format!("[ {name} ]\n{}", numbers(6 * chain + 1..6 * chain + 7)));
    let each = String::from_iter(each);
    scratch.write("index.ndx", format!("[ System ]\n{all}[ First ]\n{first}[ Second ]\n{second}[ Chains ]\n{chains}[ Heads ]\n1 7 13 19\n{each}"));
    let pairs = USUAL.split(';').chain(options.split(';')).filter_map(|option| option.trim().split_once('='));
    let lines = std::collections::BTreeMap::from_iter(pairs)
        .into_iter()
        .map(|(key, value)| format!("{key} = {value}\n"));
    scratch.write("grompp.mdp", String::from_iter(lines));
    shell(scratch, &format!("{program} grompp -c solution.gro -p solution.top -n index.ndx -maxwarn 99"));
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
