//! Free energy, against GROMACS in double precision and against finite differences.

use mote::formats::tpr;
use mote::md::{self, Simulation};

use super::pull::pulling;
use super::stepwise::assert_steps_as_gromacs;
use super::{assert_same_energies, assert_same_table, grompp, mdrun, shell, table, text};
use crate::common::{Scratch, assert_mentions, devices};

const MOLECULES: &str = include_str!("../tpr/fixtures/molecules.itp");

/// A chain whose last atom vanishes, and in which every kind of parameter changes.
const HYBRID: &str = "[ moleculetype ]
Hybrid 3
[ atoms ]
1 N 1 HED N1 1  0.65 15 C  0.20 14
2 C 1 HED C2 1  0.35
3 C 2 TAI C3 2 -0.10 14 C  0.05 14
4 C 2 TAI C4 2  0.10
5 C 2 TAI C5 2  0.30 14 C  0.30 12
6 O 2 TAI O6 2 -0.30 16 H  0.00 8
[ bonds ]
1 2 1 0.148 200000 0.155 150000
2 3 2 0.153 4e6 0.153 4e6
3 4 3 0.153 300 18 0.156 350 17
4 5 1 0.153 180000
1 6 10 0.1 0.2 0.4 50 0.15 0.25 0.35 120
1 5 6 0.4 30 0.5 10
[ constraints ]
5 6 1 0.140 0.130
[ pairs ]
1 4 1
2 5 1 0.3 0.4 0.25 0.1
3 6 1
[ angles ]
1 2 3 1 110 450 118 300
2 3 4 2 112 420 108 500
3 4 5 5 112 420 0.25 9000 115 380 0.26 4000
4 5 6 1 109 450
1 3 5 9 0.5 100 0.5 300
[ dihedrals ]
1 2 3 4 1 0 5 3 70 2 3
2 3 4 5 3 9 12 -13 -3 26 -31 4 8 -2 -1 3 0
3 4 5 6 2 170 4 130 9
3 4 5 6 4 20 3 2 -40 5 2
[ dihedral_restraints ]
1 2 3 4 1 100 10 0 80 5 30
#ifdef RESTRAINED
[ position_restraints ]
1 1 100 200 300 0 500 100
4 1 400 400 400
#endif
";

const INTERMOLECULAR: &str = "[ intermolecular_interactions ]
[ bonds ]
1 7 6 0.6 0 0.7 200
[ angles ]
2 1 7 1 100 0 100 40
[ dihedrals ]
3 2 1 7 2 30 0 50 20
";

pub const STATES: &str = "free-energy=yes; init-lambda-state=2; calc-lambda-neighbors=-1; nstdhdl=2; sc-alpha=0.5; sc-coul=yes; \
    coul-lambdas=0 0.2 0.45 1 1; vdw-lambdas=0 0.1 0.6 0.8 1; bonded-lambdas=0 0.5 0.7 0.9 1; \
    restraint-lambdas=0 0.3 0.35 0.6 1; mass-lambdas=0 0.1 0.2 0.7 1; lincs-iter=2";

const DECOUPLED: &str = "free-energy=yes; couple-moltype=Hybrid; couple-lambda0=vdw-q; couple-lambda1=none; nstdhdl=3; sc-alpha=0.5";

/// A folder whose first chain is of the type `hybrid`.
fn with_molecule(hybrid: &str, intermolecular: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("molecules.itp", format!("{MOLECULES}{hybrid}"));
    let topology = include_str!("../tpr/fixtures/solution.top").replace("Chain 4", "Hybrid 1\nChain 3");
    scratch.write("solution.top", topology + intermolecular);
    scratch
}

pub fn with_hybrid() -> Scratch {
    with_molecule(HYBRID, INTERMOLECULAR)
}

fn with_steady_masses() -> Scratch {
    with_molecule(&HYBRID.replace("20 14", "20 15").replace("30 12", "30 14").replace("00 8", "00 16"), "")
}

/// Its first chain is an ordinary one, which grompp can decouple.
fn with_ligand() -> Scratch {
    let chain = MOLECULES.split("[ moleculetype ]").nth(1).unwrap();
    with_molecule(&format!("[ moleculetype ]{}", chain.replace("Chain", "Hybrid")), "")
}

#[track_caller]
fn assert_as_gromacs(scratch: &Scratch, options: &str) {
    assert_steps_as_gromacs(scratch, options);
    assert_same_table(scratch, ["dhdl.xvg", "truth.xvg"]);
}

#[test]
#[ignore = "needs GROMACS"]
fn every_parameter_has_two_states() {
    let scratch = with_hybrid();
    for options in [
        "DispCorr=AllEnerPres; dhdl-print-energy=total; energygrps=First Second; tcoupl=V-rescale",
        "sc-coul=no; coul-lambdas=0 0 0 0 1; vdw-lambdas=0 0.3 0.6 1 1",
        "sc-power=2; sc-sigma=0.35; coulombtype=Reaction-Field; epsilon-rf=20; calc-lambda-neighbors=1",
        "sc-function=gapsys; sc-gapsys-scale-linpoint-q=0.5; sc-gapsys-scale-linpoint-lj=1; init-lambda-state=1",
        "sc-function=gapsys; sc-gapsys-scale-linpoint-q=0.9; coulombtype=Reaction-Field; vdw-modifier=Potential-switch; rvdw-switch=0.2",
        "vdw-modifier=Force-switch; rvdw-switch=0.5; init-lambda-state=4; pme-order=5; dhdl-derivatives=no",
    ] {
        assert_as_gromacs(&scratch, &format!("{STATES}; {options}"));
    }
    // Under md-vv GROMACS leaves the masses out of its first row.
    let scratch = with_steady_masses();
    let options = "integrator=md-vv; tcoupl=V-rescale; init-lambda-state=3; nsteps=10; dhdl-print-energy=potential; coulombtype=PME-Switch";
    assert_as_gromacs(&scratch, &format!("{STATES}; {options}"));
}

#[test]
#[ignore = "needs GROMACS"]
fn restraints_and_umbrellas_follow_their_lambda() {
    let scratch = with_hybrid();
    grompp(&scratch, "gmx", "");
    shell(&scratch, "gmx editconf -f solution.gro -translate 0.1 -0.05 0.02 -o moved.gro");
    let barostat = "pcoupl=Parrinello-Rahman; ref-p=100; compressibility=4.5e-5";
    for scaling in ["No", "All", "COM"] {
        let options =
            format!("TORQUE; {STATES}; {barostat}; define=-DRESTRAINED; refcoord-scaling={scaling}");
        grompp(&scratch, "gmx_d", &options);
        shell(
            &scratch,
            "gmx_d grompp -c solution -r solution -rb moved -p solution -n -maxwarn 99 && gmx_d mdrun -nt 1 -s topol -deffnm truth",
        );
        mdrun(&scratch, "", 0);
        assert_same_energies(&scratch, ["ener.edr", "truth.edr"], &options);
        assert_same_table(&scratch, ["dhdl.xvg", "truth.xvg"]);
    }
    let scratch = with_molecule(
        HYBRID,
        "[ intermolecular_interactions ]\n[ angle_restraints ]\n1 2 5 6 1 40 30 1 40 5 1\n[ angle_restraints_z ]\n1 6 1 70 25 1 70 0 1\n",
    );
    assert_as_gromacs(&scratch, &format!("TORQUE; {STATES}; {}", pulling(&["groups=1 2; init=0.2; kB=100"])));
}

#[test]
#[ignore = "needs GROMACS"]
fn slow_growth_changes_masses_and_constraints_too() {
    let scratch = with_hybrid();
    let scalar = "free-energy=yes; nstdhdl=1; sc-alpha=0.3; sc-coul=yes; lincs-iter=2; DispCorr=EnerPres";
    assert_as_gromacs(
        &scratch,
        &format!(
            "{scalar}; init-lambda=0; delta-lambda=0.01; pcoupl=Berendsen; ref-p=1; compressibility=4e-5"
        ),
    );
    // Unless it continues, GROMACS starts with the constraints of step 0, and always with its masses.
    assert_as_gromacs(
        &with_steady_masses(),
        &format!(
            "{scalar}; init-lambda=1; delta-lambda=-0.005; init-step=10; continuation=yes; constraints=none"
        ),
    );
    assert_as_gromacs(&scratch, &format!("{STATES}; delta-lambda=0.01"));
}

#[test]
#[ignore = "needs GROMACS"]
fn a_molecule_is_decoupled_with_or_without_its_own_pairs() {
    let scratch = with_ligand();
    assert_as_gromacs(
        &scratch,
        &format!("{DECOUPLED}; init-lambda=0.4; couple-intramol=no; energygrps=First Second"),
    );
    assert_as_gromacs(
        &scratch,
        &format!("{DECOUPLED}; init-lambda=0.4; couple-intramol=yes; fep-lambdas=0 0.5 1"),
    );
}

#[test]
#[ignore = "needs GROMACS"]
fn the_derivative_is_that_of_the_energy_on_every_device() {
    const STEP: f64 = 0.01;
    // GROMACS's derivatives of quartic bonds, and by the rests of linear angles and angle restraints, are not those of its
    // energies. So only this test has them.
    let hybrid = HYBRID
        .replace("4e6 0.153 4e6", "4e6 0.150 5e6")
        .replace("100 0.5 300", "100 0.4 300")
        .replace("C  0.05", "C  0.30");
    let scratch =
        with_molecule(&hybrid, &format!("{INTERMOLECULAR}[ angle_restraints ]\n1 2 5 6 1 40 30 2 60 5 2\n"));
    let states = format!(
        "free-energy=yes; init-lambda-state=1; fep-lambdas={} 0.4 {}; DispCorr=EnerPres",
        0.4 - STEP,
        0.4 + STEP
    );
    for core in ["sc-alpha=0.5; sc-coul=yes", "sc-function=gapsys; sc-gapsys-scale-linpoint-q=0.5"] {
        grompp(&scratch, "gmx", &format!("{states}; {core}"));
        let input = tpr::read(scratch.path("topol.tpr")).unwrap();
        for device in devices() {
            let mut simulation = Simulation::new(device, &input, true).unwrap();
            let dynamics = simulation.dynamics().unwrap();
            let [below, middle, above] = [0.0, 0.5, 1.0].map(|place| {
                dynamics.set_lambda(place).unwrap();
                dynamics.evaluate().unwrap().0
            });
            let report = middle.free_energy.as_ref().unwrap();
            let by_differences = (report.differences[2] - report.differences[0]) / (2.0 * STEP);
            let by_energies = (above.total() - below.total()) / (2.0 * STEP);
            assert_eq!(report.differences[1], 0.0);
            assert!(
                (report.slope(0) - by_differences).abs() < 0.05,
                "{} for {by_differences}",
                report.slope(0)
            );
            assert!((report.slope(0) - by_energies).abs() < 0.3, "{} for {by_energies}", report.slope(0));
        }
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn an_atom_that_is_not_there_may_overlap_another_at_both_ends() {
    let scratch = with_ligand();
    for (ends, lambda) in [("", 1), ("couple-lambda0=none; couple-lambda1=vdw-q", 0)] {
        for core in ["sc-coul=yes", "sc-function=gapsys"] {
            grompp(
                &scratch,
                "gmx",
                &format!("{DECOUPLED}; {ends}; {core}; fep-lambdas=0 1; init-lambda-state={lambda}"),
            );
            let mut input = tpr::read(scratch.path("topol.tpr")).unwrap();
            let far = md::evaluate(&devices()[0], &input, false).unwrap();
            let offset = [0, 1, 2].map(|axis| input.positions[24][axis] - input.positions[0][axis]);
            for position in &mut input.positions[..6] {
                *position = [0, 1, 2].map(|axis| position[axis] + offset[axis]);
            }
            for device in devices() {
                let (potentials, forces) = md::evaluate(device, &input, false).unwrap();
                let report = potentials.free_energy.as_ref().unwrap();
                assert!((potentials.total() - far.0.total()).abs() < 0.02, "{ends} {core}");
                assert!((0..3).all(|axis| (forces[24][axis] - far.1[24][axis]).abs() < 0.02));
                assert!(report.slope(0).is_finite() && report.differences[1 - lambda] > 1e6, "{report:?}");
                assert!(report.differences.iter().all(|difference| difference.is_finite()));
            }
        }
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn a_window_moves_over_and_back_and_goes_on_with_the_same_bits() {
    let scratch = with_hybrid();
    let gmx = "gmx mdrun -nt 1 -s topol";
    for options in [
        "delta-lambda=0.01",
        "integrator=md-vv",
        "separate-dhdl-file=no; nstenergy=10; dhdl-print-energy=yes",
    ] {
        grompp(&scratch, "gmx", &format!("{STATES}; {options}"));
        shell(&scratch, &format!("rm -f run* parts*; {gmx} -deffnm truth && {gmx} -deffnm run -nsteps 7"));
        // GROMACS drops the samples that wait in a checkpoint, so it goes on from just after a frame.
        mdrun(&scratch, "-s topol -deffnm run -cpi -append -nsteps 14", 0);
        shell(&scratch, &format!("{gmx} -deffnm run -cpi -append -nsteps 6"));
        mdrun(&scratch, "-s topol -deffnm run -cpi -append", 0);
        mdrun(&scratch, "-s topol -deffnm whole -reprod", 0);
        for stage in ["-nsteps 5", "-nsteps 12", ""] {
            mdrun(&scratch, &format!("-s topol -deffnm parts -reprod -cpi {stage}"), 0);
        }
        if options.starts_with("separate") {
            shell(
                &scratch,
                "for run in run truth whole parts; do gmx energy -f $run -s topol -odh $run.xvg < /dev/null; done",
            );
        }
        shell(&scratch, "cmp parts.edr whole.edr");
        assert_eq!(table(&scratch, "parts.xvg"), table(&scratch, "whole.xvg"));
        let [(legends, found), (true_legends, truth)] =
            ["run.xvg", "truth.xvg"].map(|name| table(&scratch, name));
        assert_eq!((legends, found.len()), (true_legends, truth.len()), "{options}");
        let is_near = |(found, truth): (&f64, &f64)| (found - truth).abs() < 0.5 + 1e-3 * truth.abs();
        for (found, truth) in found.iter().zip(&truth) {
            assert!(found.iter().zip(truth).all(is_near), "{options}: {found:?} for {truth:?}");
        }
    }
    for flags in ["-o whole", "-o cut --steps 17", "-o cut --resume"] {
        crate::common::stderr_of(&mut scratch.mote(&format!("md topol.tpr --deterministic {flags}")), 0);
    }
    assert_eq!(text(&scratch, "cut/dhdl.xvg"), text(&scratch, "whole/dhdl.xvg"));
}

#[test]
#[ignore = "needs GROMACS"]
fn a_rerun_and_a_minimisation_know_their_state() {
    let scratch = with_ligand();
    grompp(&scratch, "gmx_d", &format!("{STATES}; {DECOUPLED}; nstxout=5"));
    shell(
        &scratch,
        "gmx_d mdrun -nt 1 -s topol -deffnm run && gmx_d mdrun -nt 1 -s topol -deffnm truth -rerun run.trr",
    );
    mdrun(&scratch, "-rerun run.trr", 0);
    assert_same_table(&scratch, ["dhdl.xvg", "truth.xvg"]);

    let scratch = with_hybrid();
    grompp(&scratch, "gmx_d", &format!("{STATES}; fep-lambdas=0 0.5 0.7 0.9 1; integrator=steep; nsteps=1"));
    shell(&scratch, "gmx_d mdrun -nt 1 -s topol -deffnm truth");
    mdrun(&scratch, "", 0);
    let [found, truth] = ["ener.edr", "truth.edr"].map(|file| super::energies(&scratch, file));
    for name in ["Bond", "LJ-14", "Potential"] {
        let [found, truth] =
            [&found, &truth].map(|terms| terms.iter().find(|(known, _)| known == name).unwrap().1[0]);
        assert!((found - truth).abs() < 0.1, "{name}: {found} for {truth}");
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn what_cannot_be_perturbed_is_named() {
    let scratch = with_hybrid();
    grompp(
        &scratch,
        "gmx",
        &format!("{STATES}; vdwtype=PME; ewald-geometry=3dc; separate-dhdl-file=no; dh-hist-size=10"),
    );
    assert_mentions(&mdrun(&scratch, "", 1), &["perturbed atoms with vdwtype = PME", "3dc", "dh-hist-size"]);
    grompp(&scratch, "gmx", "free-energy=yes; init-lambda=0.9; delta-lambda=0.003");
    assert_mentions(&mdrun(&scratch, "-nsteps 100", 1), &["step 34", "lambda has grown past 1"]);
    grompp(&scratch, "gmx", "free-energy=yes; init-lambda=0.9; delta-lambda=0.01");
    assert_mentions(&mdrun(&scratch, "", 1), &["a lambda that is not from 0 to 1"]);
}
