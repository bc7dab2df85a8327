//! Inputs that GROMACS makes while a test runs.

use std::fs;
use std::process::Command;

use crate::common::{Scratch, in_checkout};

/// Runs a shell command that must succeed, and returns its standard output.
#[track_caller]
pub fn shell(scratch: &Scratch, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(scratch.path(""));
    command.envs([("GMX_MAXBACKUP", "-1"), ("GMX_NBNXN_EWALD_ANALYTICAL", "1"), ("GMX_DD_SINGLE_RANK", "0")]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Makes `topol.tpr` of a solution of 536 atoms with that program. `options` take the place of the usual ones.
#[track_caller]
pub fn grompp(scratch: &Scratch, program: &str, options: &str) {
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
    shell(
        scratch,
        &format!("{program} grompp -c solution.gro -r solution.gro -p solution.top -n index.ndx -maxwarn 99"),
    );
}

/// Makes the folders `r0`, `r1` and so on, whose inputs have the `common` options and then each their own.
#[track_caller]
pub fn replicas(scratch: &Scratch, common: &str, own: impl IntoIterator<Item = String>) {
    for (number, options) in own.into_iter().enumerate() {
        grompp(scratch, "gmx", &format!("{common}; ld-seed={number}; {options}"));
        shell(scratch, &format!("mkdir r{number} && mv topol.tpr r{number}"));
    }
}

/// Three replicas whose temperatures are so close that some exchanges succeed, and some fail.
pub fn with_temperatures() -> Scratch {
    let scratch = Scratch::new();
    let common = "tcoupl=V-rescale; pcoupl=C-rescale; ref-p=1; compressibility=4e-5; nstxout=5; nsteps=40";
    replicas(&scratch, common, [300, 330, 390].map(|held| format!("ref-t={held} {held}")));
    scratch
}
