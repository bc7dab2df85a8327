//! `-multidir` and `-replex`, and `mote md` with several inputs.

use std::fs;

use super::free_energy::{STATES, with_hybrid};
use super::inputs::{replicas, with_temperatures};
use super::{energies, grompp, mdrun, shell, table, text};
use crate::common::{Scratch, assert_mentions, in_checkout, kernel_device, stderr_of};
use crate::md_files::decode;

const BOLTZMANN: f64 = 0.008_314_462_618;

/// Folders named as the fixtures that they hold.
fn with_fixtures(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        fs::create_dir(scratch.path(name)).unwrap();
        fs::copy(in_checkout(&format!("tests/md/fixtures/{name}.tpr")), scratch.path(name).join("topol.tpr"))
            .unwrap();
    }
    scratch
}

fn column(scratch: &Scratch, file: &str, name: &str) -> Vec<f64> {
    energies(scratch, file).into_iter().find(|(term, _)| term == name).unwrap().1
}

/// Each step at which a replica has tried an exchange, with the pair, and what it would add to the energies over kT.
fn attempts(log: &str) -> Vec<(usize, [usize; 2], f64)> {
    let tries =
        log.split("Replica exchange at step ").skip(1).map(|text| Vec::from_iter(text.split_whitespace()));
    let tries = tries.filter(|words| words[5] == "<->");
    tries
        .map(|words| {
            (
                words[0].parse().unwrap(),
                [4, 6].map(|at| words[at].parse().unwrap()),
                words[9].parse().unwrap(),
            )
        })
        .collect()
}

#[test]
fn a_run_has_the_same_bits_alone_as_in_company() {
    let names = ["berendsen", "sites", "descent", "rods", "field"];
    let scratch = with_fixtures(&names);
    mdrun(&scratch, &format!("-reprod -nsteps 12 -deffnm all -s topol -multidir {}", names.join(" ")), 0);
    for name in names {
        mdrun(&scratch, &format!("-reprod -nsteps 12 -deffnm {name}/alone -s {name}/topol"), 0);
        shell(
            &scratch,
            &format!("cd {name}; for end in edr trr gro; do cmp alone.$end all.$end || exit; done"),
        );
    }
    let report = scratch.json("md rods/topol.tpr sites/topol.tpr --steps 9 --deterministic -o both");
    let alone = scratch.json("md sites/topol.tpr --steps 9 --deterministic -o one");
    assert_eq!(report["runs"]["sites"]["energies"], alone["energies"]);
    shell(&scratch, "cmp both/sites/final.trr one/final.trr");
}

#[test]
fn runs_wait_until_there_is_room() {
    let scratch = with_fixtures(&["berendsen", "field", "rods"]);
    let mut mote = scratch.mote("mdrun -nsteps 1 -multidir berendsen field rods");
    mote.env("MOTE_DEVICE", kernel_device().info().choice.to_string());
    let said = stderr_of(mote.env("MOTE_ACT_AS", "small"), 0);
    assert!(said.find("Performance").unwrap() < said.find("rods: ").unwrap(), "{said}");
    assert!(scratch.path("rods/confout.gro").exists());
}

#[test]
fn contended_timings_stay_out_of_the_cache() {
    let scratch = with_fixtures(&["berendsen", "field"]);
    mdrun(&scratch, "-multidir berendsen field -nsteps 400", 0);
    assert!(!scratch.path("cache").exists());
}

#[test]
fn folders_that_are_missing_or_share_a_file_are_refused() {
    let scratch = with_fixtures(&["berendsen", "field"]);
    for (flags, reason) in [
        ("-multidir berendsen absent", "absent"),
        ("-multidir field ./field", "would both write"),
        ("-multidir berendsen field -e ../shared.edr", "would both write"),
        ("-multidir field -replex 5", "two replicas"),
        ("-s field/topol -replex 5", "-multidir"),
        ("-multidir berendsen field -plumed", "-plumed with -multidir"),
    ] {
        assert_mentions(&mdrun(&scratch, flags, 1), &[reason]);
    }
    assert_eq!(shell(&scratch, "ls field"), "topol.tpr\n");
}

#[test]
fn random_pairs_without_an_exchange_are_said_to_do_nothing() {
    let scratch = with_fixtures(&["field"]);
    assert_mentions(&mdrun(&scratch, "-multidir field -nsteps 0 -nex 5", 0), &["-nex has no effect"]);
}

#[test]
#[ignore = "needs GROMACS"]
fn a_run_that_blows_up_is_named_and_stops_the_others_only_under_exchange() {
    let scratch = Scratch::new();
    let own = ["ref-t=300 300", "ref-t=310 310; gen-vel=yes; gen-temp=1e9; gen-seed=1", "ref-t=320 320"];
    replicas(&scratch, "tcoupl=V-rescale", own.map(String::from));
    assert_mentions(&mdrun(&scratch, "-multidir r0 r1 r2 -replex 5", 1), &["r1: ", "blew up"]);
    assert!(!scratch.path("r0/confout.gro").exists());
    assert_mentions(
        &mdrun(&scratch, "-multidir r0 r1 r2", 1),
        &["r1: error", "blew up", "1 of 3 runs did not finish: r1"],
    );
    assert!(scratch.path("r0/confout.gro").exists() && scratch.path("r2/confout.gro").exists());
}

#[test]
#[ignore = "needs GROMACS"]
fn replicas_that_do_not_match_are_refused() {
    for (other, reason) in [
        ("ref-t=300 300", "nothing to exchange"),
        ("ref-t=310 320", "one ref-t"),
        ("ref-t=310 310; dt=0.001", "time step"),
        ("ref-t=310 310; init-step=10; nsteps=20", "must start at one"),
    ] {
        let scratch = Scratch::new();
        replicas(&scratch, "tcoupl=V-rescale", ["ref-t=300 300", other].map(String::from));
        assert_mentions(&mdrun(&scratch, "-multidir r0 r1 -replex 5", 1), &[reason]);
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn temperatures_are_exchanged_as_the_log_says_and_stages_change_no_bit() {
    let scratch = with_temperatures();
    let flags = "-multidir r0 r1 r2 -replex 5 -reprod -s topol";
    mdrun(&scratch, &format!("{flags} -deffnm whole"), 0);
    let log = text(&scratch, "r1/whole.log");
    assert_mentions(&log, &["Replica exchange in temperature", "Repl  7 attempts, 4 odd, 3 even"]);
    let potentials = [0, 1, 2].map(|number| column(&scratch, &format!("r{number}/whole.edr"), "Potential"));
    let betas = [300.0, 330.0, 390.0].map(|held| 1.0 / (BOLTZMANN * held));
    assert_eq!(attempts(&log).len(), 7);
    for (step, [a, b], rise) in attempts(&log) {
        let expected = (betas[a] - betas[b]) * (potentials[b][step] - potentials[a][step]);
        assert!((rise - expected).abs() < 1e-3 * expected.abs().max(1.0), "{rise} for {expected}");
    }

    // Followed through the exchanges, as GROMACS's script does, no atom jumps between two frames.
    shell(&scratch, "demux r0/whole.log");
    let (_, places) = table(&scratch, "replica_temp.xvg");
    let frames = [0, 1, 2].map(|number| decode::trr(&scratch.path(&format!("r{number}/whole.trr"))));
    assert!(places.iter().any(|row| row[1..] != places[0][1..]));
    let last = places.last().unwrap();
    let distance = |from: usize, to: usize| {
        let [before, after] = [&frames[from][7], &frames[to][8]].map(|frame| frame.arrays[0].as_flattened());
        before.iter().zip(after).map(|(before, after)| f64::from(after - before).abs().min(0.1)).sum::<f64>()
    };
    let before_last = &places[places.len() - 2];
    for start in 1..=3 {
        let from = before_last[start] as usize;
        let nearest = (0..3).min_by(|&a, &b| distance(from, a).total_cmp(&distance(from, b))).unwrap();
        assert_eq!(nearest, last[start] as usize);
    }

    for stage in ["-nsteps 5", "-nsteps 6", "-nsteps 12", ""] {
        mdrun(&scratch, &format!("{flags} -deffnm parts -cpi {stage}"), 0);
    }
    shell(
        &scratch,
        "for r in r0 r1 r2; do cmp $r/parts.trr $r/whole.trr && cmp $r/parts.gro $r/whole.gro || exit; done",
    );
}

#[test]
#[ignore = "needs GROMACS"]
fn lambda_states_are_exchanged_by_their_differences_and_gmx_bar_reads_them() {
    let scratch = with_hybrid();
    let states = "tcoupl=V-rescale; ref-t=300 300; nstdhdl=1; mass-lambdas=0 0 0 0 0; coul-lambdas=0 0.01 0.02 0.03 1; \
        vdw-lambdas=0 0.01 0.02 0.03 1; bonded-lambdas=0 0.01 0.02 0.03 1; restraint-lambdas=0 0 0 0 0";
    replicas(
        &scratch,
        &format!("{STATES}; {states}"),
        (0..4).map(|state| format!("init-lambda-state={state}")),
    );
    mdrun(&scratch, "-multidir r0 r1 r2 r3 -replex 4", 0);
    let tables = [0, 1, 2, 3].map(|number| table(&scratch, &format!("r{number}/dhdl.xvg")).1);
    let difference = |from: usize, to: usize, step: usize| tables[from][step].last_chunk::<5>().unwrap()[to];
    let log = text(&scratch, "r2/md.log");
    assert_mentions(&log, &["Replica exchange in lambda", "Repl ex  0 x  1"]);
    assert_eq!(attempts(&log).len(), 7);
    for (step, [a, b], rise) in attempts(&log) {
        let expected = (difference(a, b, step) + difference(b, a, step)) / (BOLTZMANN * 300.0);
        assert!((rise - expected).abs() < 1e-4 + 1e-3 * expected.abs(), "{rise} for {expected}");
    }
    assert_mentions(&shell(&scratch, "gmx bar -f r?/dhdl.xvg"), &["total", "point      2 -      3"]);
    mdrun(&scratch, "-multidir r0 r1 r2 r3 -replex 4 -nex 20 -reseed 3", 0);
    assert_mentions(&text(&scratch, "r0/md.log"), &["Order After Exchange", "Replica random seed: 3"]);
}

/// Six atoms in harmonic wells have a mean potential of 9 kT, and a variance of 9 (kT)².
#[test]
#[ignore = "needs GROMACS"]
fn exchange_keeps_each_temperature_s_canonical_distribution() {
    let scratch = Scratch::new();
    grompp(&scratch, "gmx", "");
    let topology = "[ defaults ]\n1 1\n[ atomtypes ]\nX 12 0 A 0 0\n[ moleculetype ]\nWell 1\n[ atoms ]\n1 X 1 WEL X 1 0\n\
        [ position_restraints ]\n1 1 1000 1500 700\n[ system ]\nWells\n[ molecules ]\nWell 6\n";
    scratch.write("wells.top", topology);
    let atoms =
        String::from_iter((1..=6).map(|atom| {
            format!("{atom:5}WEL      X{atom:5}{:8.3}   1.000   1.000\n", 0.4 * f64::from(atom))
        }));
    scratch.write("wells.gro", format!("Wells\n6\n{atoms}3 3 3\n"));
    let temperatures = [200.0, 300.0, 450.0];
    for (number, held) in temperatures.iter().enumerate() {
        let options = "integrator=sd\ndt=0.02\nnsteps=30000\nnstenergy=10\nnstcalcenergy=10\nnstlog=0\ncomm-mode=None\ntc-grps=System\n\
            tau-t=0.5\nverlet-buffer-tolerance=-1\nrlist=1.2";
        scratch.write("wells.mdp", format!("{options}\nref-t={held}\nld-seed={number}\n"));
        shell(
            &scratch,
            &format!(
                "mkdir r{number}; gmx grompp -f wells -c wells -r wells -p wells -o r{number}/topol -maxwarn 9"
            ),
        );
    }
    mdrun(&scratch, "-multidir r0 r1 r2 -replex 10 -reprod", 0);
    let swaps = text(&scratch, "r0/md.log").matches(" x ").count();
    assert!((800..1600).contains(&swaps), "{swaps}");
    for (number, held) in temperatures.iter().enumerate() {
        let potentials = column(&scratch, &format!("r{number}/ener.edr"), "Potential");
        let mean_of = |value: &dyn Fn(f64) -> f64| {
            potentials[50..].iter().map(|potential| value(potential / (BOLTZMANN * held))).sum::<f64>()
                / potentials[50..].len() as f64
        };
        let mean = mean_of(&|reduced| reduced);
        let variance = mean_of(&|reduced| (reduced - mean).powi(2));
        assert!((mean - 9.0).abs() < 0.35 && (variance - 9.0).abs() < 1.3, "{held} K: {mean}, {variance}");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs GROMACS"]
fn a_kill_leaves_all_checkpoints_at_one_step() {
    use crate::long_run::process::Endless;

    let scratch = with_temperatures();
    let flags = "-multidir r0 r1 r2 -replex 5 -reprod -cpi";
    let bytes = || scratch.path("r2/traj.trr").metadata().map_or(0, |file| file.len());
    for more in [30_000, 7000, 14_000] {
        let before = bytes();
        let mut run = Endless::start(scratch.mote(&format!("mdrun {flags} -nsteps -1 -cpt 0")));
        run.wait_for(|| bytes() > before + more);
    }
    // A kill between two renamings leaves one checkpoint waiting.
    mdrun(&scratch, &format!("{flags} -nsteps 3"), 0);
    shell(&scratch, "cp r1/state.cpt earlier.cpt");
    mdrun(&scratch, &format!("{flags} -nsteps 4"), 0);
    shell(&scratch, "mv r1/state.cpt r1/state_next.cpt && mv earlier.cpt r1/state.cpt");
    mdrun(&scratch, &format!("{flags} -nsteps 6"), 0);
    let last = text(&scratch, "r0/md.log")
        .rsplit("Writing checkpoint, step ")
        .next()
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .to_owned();
    mdrun(
        &scratch,
        &format!("-multidir r0 r1 r2 -replex 5 -reprod -s topol -deffnm whole -nsteps {last}"),
        0,
    );
    shell(
        &scratch,
        "for r in r0 r1 r2; do cmp $r/traj.trr $r/whole.trr && cmp $r/confout.gro $r/whole.gro || exit; done",
    );
}
