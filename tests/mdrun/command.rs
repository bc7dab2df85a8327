//! Flags, names, backups and refusals.

use std::fs;

use super::{listing, mdrun, text, with_input};
use crate::common::{assert_mentions, in_checkout, stderr_of};
use crate::md_files::decode;

#[test]
fn files_have_gromacs_s_names_and_earlier_ones_are_backed_up() {
    let scratch = with_input();
    mdrun(&scratch, "-nsteps 2", 0);
    assert_eq!(listing(&scratch), "confout.gro ener.edr md.log state.cpt topol.tpr traj.trr");
    let first_log = text(&scratch, "md.log");
    assert_mentions(
        &first_log,
        &["written by mote", "tcoupl", "A V E R A G E S", "\nPerformance: ", "Finished mdrun"],
    );

    mdrun(&scratch, "-nsteps 1 -noconfout", 0);
    assert_eq!(text(&scratch, "#md.log.1#"), first_log);
    stderr_of(scratch.mote("mdrun -nsteps 1").env("GMX_MAXBACKUP", "-1"), 0);
    let before = listing(&scratch);
    assert_eq!(
        before,
        "#ener.edr.1# #md.log.1# #traj.trr.1# confout.gro ener.edr md.log state.cpt state_prev.cpt topol.tpr traj.trr"
    );
    assert_mentions(
        &stderr_of(scratch.mote("mdrun").env("GMX_MAXBACKUP", "1"), 1),
        &["md.log", "GMX_MAXBACKUP"],
    );
    assert_eq!(listing(&scratch), before);
}

#[test]
fn a_default_name_may_have_dots_and_a_given_one_may_lack_its_extension() {
    let scratch = with_input();
    fs::rename(scratch.path("topol.tpr"), scratch.path("step6.1_eq.tpr")).unwrap();
    let said = mdrun(
        &scratch,
        "-v -deffnm step6.1_eq -e other -c last.gro -cpt -1 -nsteps 1 -ntomp 4 -dd 1 1 1 -notunepme",
        0,
    );
    assert_eq!(listing(&scratch), "last.gro other.edr step6.1_eq.log step6.1_eq.tpr step6.1_eq.trr");
    assert_eq!(said.matches("no effect").count(), 1);
    assert_mentions(&said, &["-ntomp -dd -notunepme", "Performance:"]);
}

#[test]
fn wrong_flags_are_named_and_nothing_is_written() {
    let scratch = with_input();
    for (flags, cause) in [
        ("-ei p.edi -v -awh a", "does not support -ei, -awh"),
        ("-c out.pdb", ".pdb files for -c"),
        ("-nsteps many", "-nsteps cannot be many"),
        ("-nsteps", "-nsteps takes one value"),
        ("-v -v", "-v is given twice"),
        ("topol.tpr", "follows no flag"),
        ("-s absent", "absent.tpr"),
        ("-cpi -append", "-append needs the checkpoint"),
        ("-cpi topol.tpr.cpt -g absent/md.log", "absent/md.log"),
        ("-rerun absent.xtc", "absent.xtc"),
    ] {
        assert_mentions(&mdrun(&scratch, flags, 1), &[cause]);
        assert_eq!(listing(&scratch), "topol.tpr", "{flags}");
    }
}

#[test]
fn a_run_in_stages_leaves_the_files_of_an_unbroken_one() {
    let scratch = with_input();
    mdrun(&scratch, "-s topol -deffnm whole -reprod", 0);
    // The factor of step 10 is yet to be applied at step 11.
    for stage in ["-nsteps 11", "-nsteps 7", "-append", ""] {
        mdrun(&scratch, &format!("-s topol -deffnm run -reprod -cpi {stage}"), 0);
    }
    for extension in ["edr", "trr", "gro"] {
        let [run, whole] =
            ["run", "whole"].map(|name| fs::read(scratch.path(&format!("{name}.{extension}"))).unwrap());
        assert!(run == whole, "{extension}");
    }
    assert_eq!(text(&scratch, "run.log").matches("written by mote").count(), 4);
}

#[test]
fn without_appending_each_part_has_its_own_files() {
    let scratch = with_input();
    mdrun(&scratch, "-nsteps 3", 0);
    mdrun(&scratch, "-cpi -noappend -nsteps 2", 0);
    mdrun(&scratch, "-cpi -nsteps 1", 0);
    let steps = |name| Vec::from_iter(decode::trr(&scratch.path(name)).iter().map(|frame| frame.step));
    assert_eq!(
        ["traj.trr", "traj.part0002.trr", "traj.part0003.trr"].map(steps),
        [&[0, 1, 2, 3][..], &[3, 4, 5], &[5, 6]]
    );
    assert_mentions(&mdrun(&scratch, "-cpi -append", 1), &["did not append"]);
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_and_changes_nothing() {
    let scratch = with_input();
    mdrun(&scratch, "-nsteps 45", 0);
    let log = text(&scratch, "md.log");
    assert_mentions(&mdrun(&scratch, "-cpi", 1), &["past the end"]);
    assert_mentions(&mdrun(&scratch, "-cpi -nsteps 1 -e other", 1), &["ener.edr", "-noappend"]);
    for (name, cause) in [("gas", "atoms"), ("swinging", "temperature groups")] {
        let other = in_checkout(&format!("tests/md/fixtures/{name}.tpr"));
        assert_mentions(&stderr_of(scratch.mote("mdrun -cpi -s").arg(other), 1), &["state.cpt", cause]);
    }
    for (name, cause) in [("traj.trr", "has changed"), ("state.cpt", "damaged")] {
        let mut bytes = fs::read(scratch.path(name)).unwrap();
        bytes[2000] ^= 1;
        scratch.write(name, bytes);
        assert_mentions(&mdrun(&scratch, "-cpi -nsteps 1", 1), &[name, cause]);
    }
    let bytes = fs::read(scratch.path("state.cpt")).unwrap();
    for length in (0..14_000).step_by(997) {
        scratch.write("state.cpt", &bytes[..length]);
        assert_mentions(&mdrun(&scratch, "-cpi -nsteps 1", 1), &["state.cpt"]);
    }
    assert_eq!(text(&scratch, "md.log"), log);
}

#[test]
fn a_minimisation_says_how_it_ended_and_has_no_checkpoint() {
    let scratch = with_input();
    fs::copy(in_checkout("tests/md/fixtures/descent.tpr"), scratch.path("topol.tpr")).unwrap();
    let said = mdrun(&scratch, "-deffnm em -s topol", 0);
    assert_eq!(listing(&scratch), "em.edr em.gro em.log em.trr topol.tpr");
    for text in [said, text(&scratch, "em.log")] {
        assert_mentions(
            &text,
            &["Steepest Descents did not converge to Fmax < 1 in 7 steps", "Potential Energy  = -1."],
        );
    }
}

#[test]
fn a_rerun_refuses_frames_that_are_cut_short_or_of_other_atoms() {
    let scratch = with_input();
    mdrun(&scratch, "-nsteps 3", 0);
    assert_mentions(&mdrun(&scratch, "-s topol -deffnm again -rerun traj", 0), &["4 frames"]);
    assert_mentions(&mdrun(&scratch, "-nobackup -rerun traj.trr", 1), &["both read and written"]);
    let bytes = fs::read(scratch.path("traj.trr")).unwrap();
    scratch.write("short.trr", &bytes[..bytes.len() - 8]);
    assert_mentions(&mdrun(&scratch, "-rerun short.trr", 1), &["short.trr", "cut short"]);
    let other = in_checkout("tests/tpr/fixtures/droplet.gro");
    assert_mentions(&stderr_of(scratch.mote("mdrun -rerun").arg(other), 1), &["33 atoms", "536"]);
}
