//! Files that go back and forth between mote and GROMACS.

use super::stepwise::{ANNEALING, GEOMETRIES};
use super::{assert_same_energies, energies, grompp, mdrun, shell};
use crate::common::Scratch;

const OUTPUTS: &str = "nsteps=60; nstenergy=20; nstcalcenergy=5; nstxout=10; nstxout-compressed=10; nstlog=20; \
    DispCorr=EnerPres; ref-p=100; compressibility=4.5e-5";

const GMX: &str = "gmx mdrun -nt 1 -s topol";

/// The mean and the RMSD of the pressure, which `gmx energy` takes from the sums, and the samples that it has.
fn statistics(scratch: &Scratch, file: &str) -> ([f64; 2], String) {
    let said = shell(scratch, &format!("echo Pressure | gmx energy -f {file}"));
    let line = |start| said.lines().find(|line| line.starts_with(start)).unwrap();
    (
        [1, 3].map(|place| line("Pressure").split_whitespace().nth(place).unwrap().parse().unwrap()),
        line("All statistics").into(),
    )
}

#[test]
#[ignore = "needs GROMACS"]
fn a_run_moves_over_and_back_with_its_state_and_its_sums() {
    for couplings in [
        "tcoupl=Nose-Hoover; pcoupl=Parrinello-Rahman",
        "tcoupl=Nose-Hoover; nsttcouple=1; pcoupl=Berendsen",
        "tcoupl=Berendsen; constraints=all-bonds; lincs-iter=2",
        "integrator=md-vv; tcoupl=Nose-Hoover; energygrps=First Second",
        "integrator=md-vv; tcoupl=Nose-Hoover; nsttcouple=1; acc-grps=First; accelerate=1 2 3",
        "integrator=md-vv; tcoupl=Nose-Hoover; nsttcouple=1; continuation=yes",
        "integrator=md-vv; tcoupl=Berendsen; pcoupl=Parrinello-Rahman",
        "integrator=md-vv; pcoupl=Parrinello-Rahman; nstpcouple=1",
        "integrator=md-vv; tcoupl=Berendsen; pcoupl=Berendsen",
    ] {
        let scratch = Scratch::new();
        grompp(&scratch, "gmx", &format!("{OUTPUTS}; {couplings}"));
        shell(&scratch, &format!("{GMX} -deffnm truth && {GMX} -deffnm run -nsteps 11"));
        mdrun(&scratch, "-s topol -deffnm run -cpi -append -nsteps 17", 0);
        shell(&scratch, &format!("{GMX} -deffnm run -cpi -append -nsteps 15"));
        mdrun(&scratch, "-s topol -deffnm run -cpi -append", 0);
        assert_same_energies(&scratch, ["run.edr", "truth.edr"], couplings);
        let [(found, samples), (truth, true_samples)] =
            ["run.edr", "truth.edr"].map(|file| statistics(&scratch, file));
        // The modular simulator drops the sums of any checkpoint, its own too.
        if !couplings.contains("md-vv") || couplings.contains("acc-grps") {
            assert_eq!(samples, true_samples);
            assert!((0..2).all(|at| (found[at] - truth[at]).abs() < 1.0), "{found:?} for {truth:?}");
        }
        for name in ["run.xtc", "run.trr"] {
            let said = shell(&scratch, &format!("gmx check -f {name} 2>&1"));
            assert!(said.lines().any(|line| line.split_whitespace().eq(["Coords", "7", "0.02"])), "{said}");
        }
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn annealing_and_each_coupling_go_on_with_the_same_bits() {
    for options in [
        format!("{ANNEALING}; tcoupl=Nose-Hoover; pcoupl=Berendsen; {}", GEOMETRIES[1]),
        format!("{ANNEALING}; tcoupl=Nose-Hoover; pcoupl=Parrinello-Rahman; {}", GEOMETRIES[1]),
        format!("{ANNEALING}; integrator=sd; freezegrps=Heads; freezedim=Y Y Y; constraints=all-bonds"),
        "integrator=md-vv; tcoupl=Nose-Hoover; comm-mode=Angular; nstcomm=5; energygrps=First Second".into(),
        format!("integrator=md-vv; tcoupl=V-rescale; pcoupl=Parrinello-Rahman; {}", GEOMETRIES[2]),
    ] {
        let scratch = Scratch::new();
        grompp(&scratch, "gmx", &options);
        mdrun(&scratch, "-s topol -deffnm whole -reprod", 0);
        for stage in ["-nsteps 5", "-nsteps 6", "-nsteps 11", ""] {
            mdrun(&scratch, &format!("-s topol -deffnm run -reprod -cpi {stage}"), 0);
        }
        shell(&scratch, "cmp run.edr whole.edr && cmp run.gro whole.gro");
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn gromacs_goes_on_from_files_that_mote_began() {
    for couplings in
        ["tcoupl=V-rescale; ref-t=300 300; pcoupl=C-rescale", "integrator=sd", "pcoupl=Parrinello-Rahman"]
    {
        let scratch = Scratch::new();
        grompp(&scratch, "gmx", &format!("{OUTPUTS}; {couplings}"));
        mdrun(&scratch, "-nsteps 25", 0);
        shell(
            &scratch,
            "gmx grompp -c confout.gro -t state.cpt -e ener.edr -p solution.top -n index.ndx -o next -maxwarn 99",
        );
        let last_energy = |file| {
            *energies(&scratch, file).iter().find(|(name, _)| name == "Potential").unwrap().1.last().unwrap()
        };
        shell(&scratch, "gmx mdrun -nt 1 -deffnm next -nsteps 0");
        assert!((last_energy("next.edr") - last_energy("ener.edr")).abs() < 0.5, "{couplings}");

        shell(&scratch, &format!("{GMX} -deffnm truth && {GMX} -cpi -append"));
        let [found, truth] = ["ener.edr", "truth.edr"].map(|file| energies(&scratch, file));
        let shape = |(name, values): &(String, Vec<f64>)| (name.clone(), values.len());
        assert_eq!(Vec::from_iter(found.iter().map(shape)), Vec::from_iter(truth.iter().map(shape)));
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn a_rerun_of_any_format_has_gromacs_s_energies() {
    let scratch = Scratch::new();
    grompp(&scratch, "gmx", &format!("{OUTPUTS}; pcoupl=Berendsen; energygrps=First Second"));
    shell(&scratch, "gmx_d mdrun -nt 1 -s topol -deffnm run && echo 0 | gmx trjconv -f run.trr -o run.gro");
    for frames in ["run.xtc", "run.trr", "run.gro"] {
        shell(&scratch, &format!("gmx_d mdrun -nt 1 -s topol -deffnm truth -rerun {frames}"));
        mdrun(&scratch, &format!("-rerun {frames}"), 0);
        let truth = energies(&scratch, "truth.edr");
        for (name, found) in energies(&scratch, "ener.edr") {
            let (_, truth) = truth.iter().find(|(known, _)| *known == name).unwrap();
            assert!(
                found.len() == 7 && found.iter().zip(truth).all(|(a, b)| (a - b).abs() < 0.05),
                "{name}: {found:?} for {truth:?}"
            );
        }
    }
}
