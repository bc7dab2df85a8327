//! Options in random combinations, against each of thirty steps of GROMACS in double precision.

use proptest::prelude::*;
use proptest::sample::select;

use super::{assert_same_energies, grompp, mdrun, shell, text};
use crate::common::{Scratch, assert_mentions, seeded};

const THERMOSTATS: [&str; 3] = ["tcoupl=No", "tcoupl=Berendsen", "tcoupl=Nose-Hoover"];

pub const ANNEALING: &str = "annealing=single periodic; annealing-npoints=2 3; annealing-time=0 0.04 0 0.01 0.03; annealing-temp=200 400 300 450 250";

const BAROSTATS: [&str; 3] = ["pcoupl=No", "pcoupl=Berendsen", "pcoupl=Parrinello-Rahman"];

pub const GEOMETRIES: [&str; 4] = [
    "ref-p=100; compressibility=4.5e-5",
    "pcoupltype=semiisotropic; ref-p=-200 300; compressibility=4.5e-5 2e-5",
    "pcoupltype=anisotropic; ref-p=-200 0 300 0 0 0; compressibility=4.5e-5 3e-5 2e-5 0 0 0",
    "pcoupltype=surface-tension; ref-p=-200 300; compressibility=4.5e-5 2e-5",
];

const FORCES: [&str; 9] = [
    "pme-order=5",
    "pme-order=6; fourierspacing=0.15",
    "DispCorr=EnerPres",
    "fourier-nx=17; fourier-ny=19; fourier-nz=34",
    "vdwtype=PME; DispCorr=EnerPres",
    "vdwtype=PME; lj-pme-comb-rule=Lorentz-Berthelot; constraints=all-bonds; lincs-iter=2",
    "energygrps=First Second; vdw-modifier=Force-switch; rvdw-switch=0.6",
    "coulombtype=Reaction-Field",
    "constraints=all-bonds; lincs-iter=2",
];

const GROUPS: [&str; 3] =
    ["", "acc-grps=First; accelerate=30 -20 10", "freezegrps=First; freezedim=N Y N; constraints=none"];

pub const TABLES: &str = "-tableb table_b0.xvg table_b1 table_a2.xvg table_d0.xvg";

#[track_caller]
pub fn assert_steps_as_gromacs(scratch: &Scratch, options: &str) {
    grompp(scratch, "gmx_d", options);
    let flags = if scratch.path("table_b0.xvg").exists() { TABLES } else { "" };
    shell(scratch, &format!("gmx_d mdrun -nt 1 -s topol -deffnm truth {flags}"));
    mdrun(scratch, flags, 0);
    assert_same_energies(scratch, ["ener.edr", "truth.edr"], options);
}

/// Further terms of the chain, which follow its dihedrals.
const RARE_TERMS: &str = "2 3 4 5 11 20 1.1 -0.7 0.5 0.9 -0.3
[ angles ]
1 2 3 3 0.14 0.16 30000
2 3 4 4 0.15 0.14 0.26 20000
[ pairs_nb ]
1 6 1 0.4 -0.3 0.3 0.5
";

/// On a chain that the box does not split: GROMACS's virial is wrong for one that it does.
const ANGLE_RESTRAINTS: &str = "[ intermolecular_interactions ]
[ angle_restraints ]
1 2 5 6 1 40 30 2
[ angle_restraints_z ]
1 6 1 70 25 1
";

#[test]
#[ignore = "needs GROMACS"]
fn cross_terms_bending_with_torsion_and_angle_restraints() {
    let scratch = Scratch::new();
    let last_dihedral = "3 4 5 6 1 0 5 3\n";
    let molecules = include_str!("../tpr/fixtures/molecules.itp");
    scratch.write("molecules.itp", molecules.replace(last_dihedral, &format!("{last_dihedral}{RARE_TERMS}")));
    scratch.write("solution.top", [include_str!("../tpr/fixtures/solution.top"), ANGLE_RESTRAINTS].concat());
    assert_steps_as_gromacs(&scratch, "define=-DTORQUE");
    assert_mentions(&text(&scratch, "md.log"), &["CBT Dih.", "Bond-Cross", "BA-Cross", "Angle Rest. Z"]);
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(40) })]

    #[test]
    #[ignore = "needs GROMACS"]
    fn options_work_together(
        thermostat in select(&THERMOSTATS),
        is_annealed: bool,
        barostat in select(&BAROSTATS),
        geometry in 0..GEOMETRIES.len(),
        intervals in [1..6, 1..6],
        first_step in 0..3,
        forces in select(&FORCES),
        groups in select(&GROUPS),
    ) {
        let scratch = Scratch::new();
        let annealing = if is_annealed && thermostat != THERMOSTATS[0] { ANNEALING } else { "" };
        let timing = format!("nsttcouple={}; nstpcouple={}; init-step={first_step}", intervals[0], intervals[1]);
        assert_steps_as_gromacs(&scratch, &[thermostat, annealing, barostat, GEOMETRIES[geometry], &timing, forces, groups].join("; "));
    }
}
