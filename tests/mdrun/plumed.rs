//! `-plumed`, with the PLUMED that `PLUMED_KERNEL` names.

use super::{assert_same_energies, energies, grompp, mdrun, shell, table, text, with_input};
use crate::common::{Scratch, assert_mentions, stderr_of};
use crate::md_files::decode;

const TORSIONS: &str = "phi: TORSION ATOMS=1,2,3,4\npsi: TORSION ATOMS=2,3,4,5\n";

#[test]
fn a_missing_input_or_kernel_is_named() {
    let scratch = with_input();
    assert_mentions(&mdrun(&scratch, "-plumed", 1), &["plumed.dat"]);
    scratch.write("plumed.dat", TORSIONS);
    let mut mote = scratch.mote("mdrun -plumed");
    assert_mentions(&stderr_of(mote.env_remove("PLUMED_KERNEL"), 1), &["PLUMED_KERNEL", "libplumedKernel"]);
    assert_mentions(&stderr_of(mote.env("PLUMED_KERNEL", "./topol.tpr"), 1), &["no kernel of PLUMED"]);
    assert!(!scratch.path("md.log").exists());
}

#[test]
#[ignore = "needs GROMACS and PLUMED"]
fn a_restraint_has_the_forces_and_the_virial_of_an_umbrella() {
    let scratch = Scratch::new();
    let restraint =
        "a: COM ATOMS=1-6\nb: COM ATOMS=7-12\nd: DISTANCE ATOMS=a,b\nRESTRAINT ARG=d AT=0.2 KAPPA=3000\n";
    scratch.write("plumed.dat", restraint);
    let umbrella = "pull=yes; pull-ngroups=2; pull-group1-name=A; pull-group2-name=B; pull-ncoords=1; pull-coord1-groups=1 2; \
        pull-coord1-init=0.2; pull-coord1-k=3000";
    for options in
        ["nstfout=1; pcoupl=Parrinello-Rahman; ref-p=1; compressibility=4e-5", "nstfout=1; integrator=md-vv"]
    {
        grompp(&scratch, "gmx", &format!("{options}; {umbrella}"));
        mdrun(&scratch, "-s topol -deffnm own", 0);
        grompp(&scratch, "gmx", options);
        mdrun(&scratch, "-plumed", 0);
        let [found, own] = ["ener.edr", "own.edr"].map(|file| energies(&scratch, file));
        assert!(own.iter().any(|(name, values)| name == "COM Pull En." && values[0] > 100.0));
        for (name, values) in
            found.iter().filter(|(name, _)| name.starts_with("Vir-") || name == "Kinetic En.")
        {
            let expected = &own.iter().find(|(other, _)| other == name).unwrap().1;
            assert!(
                values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 0.4),
                "{name}"
            );
        }
        let [found, own] = ["traj.trr", "own.trr"]
            .map(|file| decode::trr(&scratch.path(file)).swap_remove(0).arrays[2].clone());
        let misses =
            found.as_flattened().iter().zip(own.as_flattened()).map(|(found, own)| (found - own).abs());
        assert!(misses.fold(0.0, f32::max) < 0.01);
    }
}

#[test]
#[ignore = "needs GROMACS and PLUMED"]
fn metadynamics_resumes_with_each_hill_once() {
    for integrator in ["md", "md-vv"] {
        let scratch = Scratch::new();
        grompp(&scratch, "gmx", &format!("integrator={integrator}; nstxout=5; tcoupl=Berendsen"));
        let bias = "bias: METAD ARG=phi,psi PACE=5 HEIGHT=20 SIGMA=0.6,0.6 BIASFACTOR=10\nPRINT ARG=phi,bias.bias STRIDE=5 FILE=COLVAR";
        scratch.write("bias.dat", format!("{TORSIONS}{bias}"));
        mdrun(&scratch, "-s topol -deffnm whole -plumed bias -reprod -cpt 0", 0);
        shell(&scratch, "mv HILLS whole.hills; mv COLVAR whole.colvar");
        for stage in ["-nsteps 10", "-nsteps 7", ""] {
            mdrun(&scratch, &format!("-s topol -deffnm parts -plumed bias -reprod -cpi {stage}"), 0);
        }
        let [(_, hills), (_, whole)] = ["HILLS", "whole.hills"].map(|name| table(&scratch, name));
        assert_eq!([hills.len(), whole.len()], [6; 2]);
        assert!(
            hills.concat().iter().zip(whole.concat()).all(|(found, whole)| (found - whole).abs() < 0.1),
            "{hills:?} for {whole:?}"
        );
        assert!(table(&scratch, "whole.colvar").1[6][2] > 10.0);
        if integrator == "md" {
            shell(&scratch, "mv COLVAR parts.colvar");
            scratch.write("watch.dat", format!("{TORSIONS}PRINT ARG=phi FILE=COLVAR"));
            mdrun(&scratch, "-plumed watch -rerun whole.trr", 0);
            let [(_, seen), (_, whole)] = ["COLVAR", "whole.colvar"].map(|name| table(&scratch, name));
            assert_eq!(seen.len(), 7);
            assert!(
                seen.iter()
                    .zip(whole)
                    .all(|(seen, whole)| seen[0] == whole[0] && (seen[1] - whole[1]).abs() < 1e-4)
            );
        }
    }
}

#[test]
#[ignore = "needs GROMACS and PLUMED"]
fn plumed_can_watch_stop_and_refuse() {
    let scratch = with_input();
    mdrun(&scratch, "-s topol -deffnm plain", 0);
    scratch.write("plumed.dat", "v: VOLUME\nPRINT ARG=v STRIDE=10 FILE=COLVAR\n");
    mdrun(&scratch, "-plumed", 0);
    assert_same_energies(&scratch, ["ener.edr", "plain.edr"], "watched");
    assert_eq!(table(&scratch, "COLVAR").1.len(), 5);

    scratch.write("plumed.dat", "t: TIME\nCOMMITTOR ARG=t STRIDE=1 BASIN_LL1=0.009 BASIN_UL1=1e9\n");
    mdrun(&scratch, "-plumed -nsteps -1", 0);
    assert_mentions(&text(&scratch, "md.log"), &["Finished"]);
    for (actions, reason) in
        [("NONSENSE", "NONSENSE"), ("e: ENERGY\nPRINT ARG=e FILE=COLVAR", "PLUMED's ENERGY")]
    {
        scratch.write("plumed.dat", actions);
        assert_mentions(&mdrun(&scratch, "-plumed", 1), &[reason]);
    }
}
