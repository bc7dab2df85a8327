//! The rarer options, each against thirty steps of GROMACS in double precision.

use std::fmt::Write;

use super::stepwise::{ANNEALING, GEOMETRIES, TABLES, assert_steps_as_gromacs};
use super::{energies, grompp, mdrun, shell, text};
use crate::common::{Scratch, assert_mentions};

const MOLECULES: &str = include_str!("../tpr/fixtures/molecules.itp");
const LAST_DIHEDRAL: &str = "3 4 5 6 1 0 5 3\n";

#[track_caller]
fn assert_each_steps_as_gromacs(scratch: &Scratch, cases: &[&str]) {
    cases.iter().for_each(|options| assert_steps_as_gromacs(scratch, options));
}

/// A folder whose solution has been lifted by `rise`, in a rectangular box of that `height`.
fn with_slab(rise: f64, height: f64) -> Scratch {
    let scratch = Scratch::new();
    let lines = Vec::from_iter(include_str!("../tpr/fixtures/solution.gro").lines());
    let mut slab = format!("{}\n{}\n", lines[0], lines[1]);
    for line in &lines[2..lines.len() - 1] {
        let z: f64 = line[36..44].trim().parse().unwrap();
        writeln!(slab, "{}{:8.3}{}", &line[..36], z + rise, &line[44..]).unwrap();
    }
    scratch.write("solution.gro", format!("{slab}2.2 2.3 {height}\n"));
    scratch
}

const WALLS: &str = "pbc=xy; nwall=2; wall-atomtype=C O; wall-density=20 30; ewald-geometry=3dc";

#[test]
#[ignore = "needs GROMACS"]
fn walls_of_each_form() {
    let cases = [
        "comm-mode=Linear; nstcomm=7",
        "wall-type=10-4; wall-ewald-zfac=2.5; energygrps=First Second",
        "wall-type=12-6; pcoupl=Berendsen; pcoupltype=semiisotropic; ref-p=1 300; compressibility=4e-5 4e-5",
        "coulombtype=Reaction-Field; pcoupl=Parrinello-Rahman; ref-p=1; compressibility=4e-5",
        "vdwtype=PME",
    ];
    let scratch = with_slab(0.45, 2.7);
    cases.iter().for_each(|case| assert_steps_as_gromacs(&scratch, &format!("{WALLS}; {case}")));
}

#[test]
#[ignore = "needs GROMACS"]
fn an_atom_passes_a_wall_only_with_a_linear_potential() {
    let scratch = with_slab(-0.15, 2.1);
    assert_steps_as_gromacs(&scratch, &format!("{WALLS}; wall-r-linpot=0.28"));
    let heights = |name: &str| {
        let atoms = text(&scratch, name);
        Vec::from_iter(
            atoms.lines().skip(2).take(536).map(|line| line[36..44].trim().parse::<f64>().unwrap()),
        )
    };
    let [found, truth] = ["confout.gro", "truth.gro"].map(heights);
    assert!(truth.iter().any(|&z| z < -0.02));
    assert!(found.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 2e-3));

    grompp(&scratch, "gmx", WALLS);
    assert_mentions(&mdrun(&scratch, "", 1), &["step 0", "passed a wall"]);
}

#[test]
#[ignore = "needs GROMACS"]
fn the_dipole_of_a_slab_and_of_a_sphere() {
    let scratch = with_slab(1.0, 5.0);
    assert_steps_as_gromacs(&scratch, "ewald-geometry=3dc; epsilon-r=1.5");

    // The box splits molecules, and only neutral ones have a dipole of their own.
    let scratch = Scratch::new();
    let neutral = MOLECULES
        .replace("1  0.65", "1 -0.35")
        .replace("CAT P 1 1\n", "CAT P 1 0\n")
        .replace("M 1 -1", "M 1 0");
    scratch.write("molecules.itp", neutral);
    assert_steps_as_gromacs(&scratch, "epsilon-surface=2; epsilon-r=1.5");
}

#[test]
#[ignore = "needs GROMACS"]
fn dispersion_on_a_mesh() {
    let cases = [
        "vdwtype=PME; vdw-modifier=None; ewald-rtol-lj=1e-5; energygrps=First Second",
        "vdwtype=PME; coulombtype=Reaction-Field; lj-pme-comb-rule=Lorentz-Berthelot; DispCorr=AllEnerPres",
        "vdwtype=PME; pme-order=6; fourier-nx=17; fourier-ny=20; fourier-nz=23",
    ];
    assert_each_steps_as_gromacs(&Scratch::new(), &cases);
}

#[test]
#[ignore = "needs GROMACS"]
fn frozen_atoms_stay_where_they_are() {
    let scratch = Scratch::new();
    let cases = [
        "freezegrps=Chains; freezedim=Y Y Y; comm-mode=Linear; nstcomm=100; tcoupl=Nose-Hoover",
        "freezegrps=First; freezedim=Y Y Y",
        "freezegrps=Heads; freezedim=Y Y Y; constraints=all-bonds; lincs-iter=2",
        "freezegrps=Chains Second; freezedim=Y N N N N Y; integrator=md-vv; tcoupl=Berendsen",
    ];
    assert_each_steps_as_gromacs(&scratch, &cases);

    grompp(
        &scratch,
        "gmx",
        "freezegrps=First; freezedim=Y Y Y; integrator=sd; constraints=all-bonds; nstxout=30; periodic-molecules=yes; continuation=yes",
    );
    mdrun(&scratch, "", 0);
    let frames = crate::md_files::decode::trr(&scratch.path("traj.trr"));
    assert_eq!(frames[0].arrays[0][..120], frames[1].arrays[0][..120]);
    assert_ne!(frames[0].arrays[0][120], frames[1].arrays[0][120]);
}

#[test]
#[ignore = "needs GROMACS"]
fn rotation_is_removed() {
    // No atom is near a side of the box.
    let scratch = with_slab(0.0, 9.0);
    shell(&scratch, "gmx editconf -f solution.gro -box 6 -o solution.gro");
    let removal = "comm-mode=Angular; nstcomm=10; coulombtype=Reaction-Field";
    assert_steps_as_gromacs(&scratch, &format!("{removal}; comm-grps=System"));
    assert_steps_as_gromacs(
        &scratch,
        &format!("{removal}; comm-grps=First Second; nstcomm=100; integrator=md-vv"),
    );
}

#[test]
#[ignore = "needs GROMACS"]
fn shake_s_tolerance_is_met_with_angles_too() {
    // At 1e-6, SHAKE's own error shows in the virial.
    let shake = "constraint-algorithm=shake; shake-tol=1e-9";
    let scratch = Scratch::new();
    assert_steps_as_gromacs(&scratch, &format!("{shake}; constraints=all-bonds"));
    assert_steps_as_gromacs(&scratch, &format!("{shake}; constraints=all-angles"));
}

#[test]
#[ignore = "needs GROMACS"]
fn a_box_is_sheared() {
    let shear = "pcoupltype=anisotropic; compressibility=4.5e-5 3e-5 2e-5 4e-5 3e-5 2e-5; tcoupl=Berendsen";
    let scratch = Scratch::new();
    for barostat in ["Berendsen", "Parrinello-Rahman"] {
        for stress in ["0 0 0", "900 -700 500"] {
            assert_steps_as_gromacs(
                &scratch,
                &format!("{shear}; pcoupl={barostat}; ref-p=-200 0 300 {stress}"),
            );
        }
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn a_box_that_leans_too_far_gets_other_vectors() {
    for barostat in ["Berendsen", "Parrinello-Rahman"] {
        let scratch = with_slab(1.0, 5.0);
        let leaning = text(&scratch, "solution.gro").replace("2.2 2.3 5\n", "2.2 2.3 5 0 0 0 0 1.1005 0\n");
        scratch.write("solution.gro", leaning);
        let shear = "pcoupltype=anisotropic; compressibility=0 0 0 0 4e-5 0; ref-p=0 0 0 0 -900 0";
        grompp(
            &scratch,
            "gmx_d",
            &format!(
                "pcoupl={barostat}; {shear}; nstpcouple=1; nstlist=1; nsteps=60; coulombtype=Reaction-Field"
            ),
        );
        shell(&scratch, "gmx_d mdrun -nt 1 -s topol -deffnm truth");
        mdrun(&scratch, "", 0);
        // The two programs change the vectors at different steps.
        for (term, skipped, bound) in [("Potential", 0, 0.1), ("Box-ZX", 60, 1e-4)] {
            let [found, truth] = ["ener.edr", "truth.edr"]
                .map(|file| energies(&scratch, file).into_iter().find(|(name, _)| name == term).unwrap().1);
            let mut pairs = found.iter().zip(&truth).skip(skipped);
            assert!(pairs.all(|(found, truth)| (found - truth).abs() < bound), "{found:?} for {truth:?}");
            assert!(found[60] < 0.0, "{term}");
        }
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn velocity_verlet_with_each_coupling() {
    let cases = [
        "comm-mode=Linear; nstcomm=10".into(),
        "tcoupl=Berendsen; constraints=all-bonds; lincs-iter=2".into(),
        "tcoupl=Nose-Hoover; nh-chain-length=3".into(),
        // GROMACS's modular simulator, which annealing rules out, crashes on printing a chain.
        format!("tcoupl=Nose-Hoover; print-nose-hoover-chain-variables=yes; nh-chain-length=3; {ANNEALING}"),
        format!("tcoupl=Nose-Hoover; nsttcouple=1; {ANNEALING}"),
        format!("tcoupl=Berendsen; pcoupl=Berendsen; {}", GEOMETRIES[1]),
        format!("pcoupl=Parrinello-Rahman; {}", GEOMETRIES[0]),
        "acc-grps=Second; accelerate=10 20 30; continuation=yes".into(),
        "continuation=yes; tcoupl=Nose-Hoover; nsttcouple=1".into(),
        "continuation=yes; constraints=all-bonds; lincs-iter=2".into(),
    ];
    let scratch = Scratch::new();
    cases
        .iter()
        .for_each(|case: &String| assert_steps_as_gromacs(&scratch, &format!("integrator=md-vv; {case}")));
    assert_steps_as_gromacs(&scratch, "tcoupl=Nose-Hoover; print-nose-hoover-chain-variables=yes");

    let ignored =
        format!("integrator=md-vv; tcoupl=Nose-Hoover; pcoupl=Parrinello-Rahman; {}", GEOMETRIES[0]);
    grompp(&scratch, "gmx", &ignored);
    assert_mentions(&mdrun(&scratch, "", 1), &["Parrinello-Rahman with md-vv and Nose-Hoover"]);
}

/// One restraint that is too short, one that is too long, and one of three pairs that is past its last bound.
const RESTRAINTS: &str = "[ distance_restraints ]
1 4 1 0 1 0.5 0.6 0.7 1.0
2 6 1 1 2 0.1 0.3 0.9 2.0
1 6 1 1 2 0.1 0.3 0.9 2.0
1 5 1 2 1 0.1 0.15 0.17 1.5
2 5 1 2 1 0.1 0.15 0.17 1.5
3 6 1 2 1 0.1 0.15 0.17 1.5
";

#[test]
#[ignore = "needs GROMACS"]
fn distance_restraints_with_either_weighting() {
    let scratch = Scratch::new();
    let chain =
        &MOLECULES[MOLECULES.find("[ moleculetype ]").unwrap()..MOLECULES.find(LAST_DIHEDRAL).unwrap()];
    scratch.write(
        "molecules.itp",
        format!("{MOLECULES}{}{LAST_DIHEDRAL}{RESTRAINTS}", chain.replace("Chain", "Held")),
    );
    let topology = include_str!("../tpr/fixtures/solution.top");
    scratch.write("solution.top", topology.replace("Chain 4", "Chain 3\nHeld 1"));
    assert_each_steps_as_gromacs(
        &scratch,
        &["disre=simple; nstdisreout=0", "disre=simple; nstdisreout=0; disre-weighting=Equal; disre-fc=300"],
    );

    scratch.write("solution.top", topology.replace("Chain 4", "Held 4"));
    grompp(&scratch, "gmx", "disre=ensemble; disre-tau=5");
    assert_mentions(&mdrun(&scratch, "", 1), &["disre-tau = 5", "over the copies of a molecule"]);
}

fn write_table(scratch: &Scratch, name: &str, [from, to]: [f64; 2], curve: impl Fn(f64) -> f64) {
    let row = |index: u32| {
        let x = from + (to - from) * f64::from(index) / 360.0;
        format!("{x} {} {}\n", curve(x), (curve(x - 1e-6) - curve(x + 1e-6)) / 2e-6)
    };
    scratch.write(
        &format!("table_{name}.xvg"),
        format!("# made up\n@ title \"a\"\n{}", String::from_iter((0..=360).map(row))),
    );
}

#[test]
#[ignore = "needs GROMACS"]
fn tabulated_terms() {
    let scratch = Scratch::new();
    let further = "2 3 4 5 8 0 2.5\n[ angles ]\n2 3 4 8 2 1.5\n[ bonds ]\n1 3 8 0 300\n1 6 9 1 -2\n";
    scratch.write("molecules.itp", MOLECULES.replace(LAST_DIHEDRAL, &format!("{LAST_DIHEDRAL}{further}")));
    write_table(&scratch, "b0", [0.0, 0.9], |r| (r - 0.2).powi(2));
    write_table(&scratch, "b1", [0.0, 1.8], |r| (9.0 * r).sin());
    write_table(&scratch, "a2", [0.0, 180.0], |angle| (angle / 60.0).powi(3));
    write_table(&scratch, "d0", [-180.0, 180.0], |angle| (2.0 * angle.to_radians() + 1.0).cos());
    assert_steps_as_gromacs(&scratch, "");

    assert_mentions(
        &mdrun(&scratch, "-tableb table_b0.xvg", 1),
        &["_a2.xvg", "_b1.xvg", "_d0.xvg", "-tableb"],
    );
    write_table(&scratch, "b0", [0.0, 0.1], |r| r);
    assert_mentions(&mdrun(&scratch, TABLES, 1), &["step 0", "longer than its table"]);
    for (table, complaint) in [
        ("0 1 1\n0.1 2 1\n0.3 3 1\n", "line 2 is at 0.1"),
        ("0 1 1\n0,1 2 1\n", "line 2 is not three"),
        ("0.1 1 1\n0.2 2 1\n", "must rise from 0 nm"),
        ("0 1 0\n0.2 2 0\n", "third column is all zeros"),
        ("", "two rows"),
    ] {
        scratch.write("table_b0.xvg", table);
        assert_mentions(&mdrun(&scratch, TABLES, 1), &["table_b0.xvg", complaint]);
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn each_minimiser_goes_gromacs_s_way_and_converges() {
    let scratch = Scratch::new();
    let potentials =
        |file| energies(&scratch, file).into_iter().find(|(name, _)| name == "Potential").unwrap().1;
    let flexible = MOLECULES.replace(
        "[ settles ]\n1 1 0.099 0.160",
        "[ bonds ]\n1 2 1 0.099 4e5\n1 3 1 0.099 4e5\n[ angles ]\n2 1 3 1 108 400",
    );
    for (options, molecules) in [
        ("integrator=steep; freezegrps=Chains; freezedim=Y Y N", MOLECULES),
        ("integrator=cg; nstcgsteep=7", MOLECULES),
        ("integrator=cg", &flexible),
        ("integrator=l-bfgs; constraints=none; nbfgscorr=4; freezegrps=Chains; freezedim=Y Y Y", &flexible),
    ] {
        scratch.write("molecules.itp", molecules);
        grompp(&scratch, "gmx_d", &format!("{options}; nsteps=9; emtol=50"));
        shell(&scratch, "gmx_d mdrun -nt 1 -s topol -deffnm truth");
        mdrun(&scratch, "", 0);
        let [found, truth] = ["ener.edr", "truth.edr"].map(potentials);
        assert!(found.len() > 5 && found.len() <= truth.len(), "{options}");
        assert!(
            found.iter().zip(&truth).all(|(a, b)| (a - b).abs() < 0.5),
            "{options}: {found:?} for {truth:?}"
        );
        if !options.contains("steep;") {
            assert_mentions(&mdrun(&scratch, "-nsteps 3000", 0), &["converged to Fmax < 50"]);
        }
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn annealing_sets_langevin_s_temperature() {
    let scratch = Scratch::new();
    let schedule = "annealing=single single; annealing-npoints=2 2; annealing-time=0 0.1 0 0.1; annealing-temp=300 100 300 100";
    grompp(&scratch, "gmx", &format!("integrator=sd; tau-t=0.01 0.01; nsteps=200; {schedule}"));
    mdrun(&scratch, "", 0);
    let (_, temperatures) =
        energies(&scratch, "ener.edr").into_iter().find(|(name, _)| name == "Temperature").unwrap();
    let mean = temperatures[120..].iter().sum::<f64>() / 81.0;
    assert!((mean - 100.0).abs() < 8.0, "{mean}");
}
