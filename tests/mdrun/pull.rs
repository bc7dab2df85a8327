//! Pulling, against GROMACS in double precision.

use super::stepwise::assert_steps_as_gromacs;
use super::{assert_same_table, grompp, mdrun, shell, table};
use crate::common::{Scratch, assert_mentions, stderr_of};

/// Four chains, and all of the solvent.
const GROUPS: &str = "pull=yes; pull-ngroups=5; pull-nstxout=2; pull-nstfout=3; pull-print-ref-value=yes; \
    pull-print-components=yes; pull-group1-name=A; pull-group2-name=B; pull-group3-name=C; pull-group4-name=D; \
    pull-group2-weights=1 2 3 0 1 1; pull-group5-name=Second; pull-group5-pbcatom=121; pull-pbc-ref-prev-step-com=yes";

/// The options of some coordinates, each given without its prefix.
pub fn pulling(coordinates: &[&str]) -> String {
    let of_one = |(number, options): (u32, &&str)| {
        let all = format!("start=yes; k=900; {options}");
        String::from_iter(all.split("; ").map(|option| format!("; pull-coord{number}-{option}")))
    };
    format!(
        "{GROUPS}; pull-ncoords={}{}",
        coordinates.len(),
        String::from_iter((1..).zip(coordinates).map(of_one))
    )
}

/// A folder whose solution is a drop in a triclinic box, and is split by its sides.
fn with_wide_box() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("solution.gro", include_str!("../tpr/fixtures/solution.gro"));
    shell(
        &scratch,
        "gmx editconf -f solution.gro -box 4.4 4.4 4.4 -angles 75 80 90 -center 0 0.3 0.5 -o solution.gro",
    );
    scratch
}

#[test]
#[ignore = "needs GROMACS"]
fn each_geometry_and_potential() {
    let cases: [&[&str]; 5] = [
        &["groups=1 2; init=0.1; rate=1", "groups=1 3; dim=Y N Y; type=constant-force"],
        &[
            "groups=1 2; type=flat-bottom; init=0.1; rate=-5",
            "groups=1 2; type=flat-bottom-high; init=0.1; rate=-5",
        ],
        &[
            "geometry=direction; groups=0 1; origin=0.5 0.6 0.4; vec=0 0 1; init=0.2",
            "geometry=direction-periodic; groups=1 4; vec=1 1 0; init=0.1; rate=3",
        ],
        &[
            "geometry=angle; groups=1 2 1 3; init=10; rate=100",
            "geometry=angle-axis; groups=1 2; vec=1 2 3; init=8",
            "geometry=dihedral; groups=2 1 1 3 1 4; init=20; rate=500",
        ],
        &[
            "geometry=cylinder; groups=5 1; vec=0 0 1; dim=N N Y; init=0.2",
            "geometry=direction-relative; groups=1 2 1 3; init=0.2",
        ],
    ];
    let scratch = with_wide_box();
    for coordinates in cases {
        assert_steps_as_gromacs(&scratch, &format!("TORQUE; pull-cylinder-r=0.7; {}", pulling(coordinates)));
        assert_same_table(&scratch, ["pullx.xvg", "truth_pullx.xvg"]);
        assert_same_table(&scratch, ["pullf.xvg", "truth_pullf.xvg"]);
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn transformations_pass_their_forces_to_earlier_coordinates() {
    let scratch = with_wide_box();
    let expressions = [
        "(x1 - 2*x2)^2/3 + -x1^2 + 2^-x2^2 + 1.5e-1*sin(x2)*cos(x1)/tan(x1) - avg(x1, x2, _pi)",
        "sqrt(exp(x1) + ln(x2 + 3)) * log10(x1) + log2(abs(x1 - 5)) + atan(x3) + max(x1, x2, 0.1) - min(x1, _e)",
        "x1 > 9 || x2 <= 0 && 1 != 2 ? sqrt(-x1) : asin(x1/9) - acos(x2/9) + sinh(x1)/cosh(x2) * tanh(x4/9) * sign(x1)",
    ];
    let transformed = expressions
        .map(|text| format!("geometry=transformation; init=0.2; k=100; dx=1e-8; expression={text}"));
    let mut coordinates = vec!["groups=1 2; k=0", "geometry=angle; groups=1 2 1 3; k=0"];
    coordinates.extend(transformed.iter().map(String::as_str));
    for options in ["", "integrator=md-vv"] {
        assert_steps_as_gromacs(
            &scratch,
            &format!("TORQUE; {options}; {}; pull-print-components=no", pulling(&coordinates)),
        );
        assert_same_table(&scratch, ["pullx.xvg", "truth_pullx.xvg"]);
        assert_same_table(&scratch, ["pullf.xvg", "truth_pullf.xvg"]);
    }
}

#[test]
#[ignore = "needs GROMACS"]
fn constraints_hold_their_references() {
    let cases: [&[&str]; 3] = [
        &["groups=1 3; type=constraint; init=0.001; rate=0.5", "groups=1 4; init=0.1"],
        &["groups=1 3; type=constraint; dim=Y Y N", "groups=3 4; type=constraint; rate=-1"],
        &["geometry=direction-periodic; groups=1 4; vec=1 1 0; type=constraint; rate=1"],
    ];
    let scratch = with_wide_box();
    for coordinates in cases {
        // At the usual tolerance, coupled constraints' forces depend on where each solver stops.
        let options = format!("TORQUE; pull-constr-tol=1e-10; {}", pulling(coordinates));
        assert_steps_as_gromacs(&scratch, &options);
        assert_same_table(&scratch, ["pullx.xvg", "truth_pullx.xvg"]);
        // A constraint's force is a mass times a displacement over dt², and so has the rounding of a position.
        let rounding = 90.0 * f64::from(f32::EPSILON) * 4.4 / (0.002 * 0.002);
        let [found, truth] = ["pullf.xvg", "truth_pullf.xvg"].map(|name| table(&scratch, name).1.concat());
        assert!(
            found.iter().zip(&truth).all(|(found, truth)| (found - truth).abs() < rounding),
            "{found:?} for {truth:?}"
        );
    }
}

/// A constraint bears the whole of a constant force along it, whatever the friction.
#[test]
#[ignore = "needs GROMACS"]
fn a_constraint_s_mean_force_is_right_under_friction() {
    let scratch = with_wide_box();
    let mean_under = |k: f64| {
        let both = ["type=constraint".into(), format!("type=constant-force; k={k}")];
        let both = both.map(|kind| format!("geometry=direction; vec=0 0 1; groups=1 3; {kind}"));
        let options = pulling(&both.each_ref().map(String::as_str));
        grompp(&scratch, "gmx", &format!("integrator=sd; tau-t=0.01 0.01; {options}; pull-nstfout=1"));
        mdrun(&scratch, "-reprod", 0);
        let rows = table(&scratch, "pullf.xvg").1;
        rows.iter().map(|row| row[1]).sum::<f64>() / rows.len() as f64
    };
    let borne = mean_under(5000.0) - mean_under(0.0);
    assert!((borne - 5000.0).abs() < 5.0, "{borne}");
}

#[test]
#[ignore = "needs GROMACS"]
fn an_umbrella_moves_over_and_back_and_goes_on_with_the_same_bits() {
    let scratch = Scratch::new();
    let barostat = "pcoupl=Berendsen; ref-p=1; compressibility=4e-5";
    grompp(&scratch, "gmx", &format!("{barostat}; {}", pulling(&["groups=1 2; init=0.2"])));
    let gmx = "gmx mdrun -nt 1 -s topol -px run_pullx -pf run_pullf";
    shell(&scratch, &format!("gmx mdrun -nt 1 -s topol -deffnm truth && {gmx} -deffnm run -nsteps 7"));
    mdrun(&scratch, "-s topol -deffnm run -cpi -append -nsteps 9", 0);
    shell(&scratch, &format!("{gmx} -deffnm run -cpi -append -nsteps 8"));
    mdrun(&scratch, "-s topol -deffnm run -cpi -append", 0);
    assert_same_table(&scratch, ["run_pullf.xvg", "truth_pullf.xvg"]);

    // More rows than the device keeps lie between two frames.
    grompp(
        &scratch,
        "gmx",
        &format!("nsteps=300; nstenergy=0; nstcalcenergy=1000; {}", pulling(&["groups=1 2"])),
    );
    mdrun(&scratch, "-s topol -deffnm whole -reprod", 0);
    for stage in ["-nsteps 11", "-nsteps 130", ""] {
        mdrun(&scratch, &format!("-s topol -deffnm parts -reprod -cpi {stage}"), 0);
    }
    shell(&scratch, "cmp parts_pullx.xvg whole_pullx.xvg && cmp parts_pullf.xvg whole_pullf.xvg");
    for flags in ["-o whole", "-o parts --steps 17", "-o parts --resume"] {
        stderr_of(&mut scratch.mote(&format!("md topol.tpr --deterministic {flags}")), 0);
    }
    shell(&scratch, "cmp parts/pullx.xvg whole/pullx.xvg && cmp parts/pullf.xvg whole/pullf.xvg");
    assert_same_table(&scratch, ["whole/pullx.xvg", "whole_pullx.xvg"]);
    shell(&scratch, "gmx_d mdrun -nt 1 -s topol -deffnm truth");
    let [(_, found), (_, truth)] = ["whole_pullx.xvg", "truth_pullx.xvg"].map(|name| table(&scratch, name));
    assert_eq!(found.len(), 301 / 2 + 1);
    assert!(
        found
            .iter()
            .zip(truth)
            .all(|(found, truth)| found[0] == truth[0] && (found[1] - truth[1]).abs() < 1e-3)
    );
}

#[test]
#[ignore = "needs GROMACS"]
fn what_cannot_be_pulled_is_named() {
    let scratch = Scratch::new();
    grompp(
        &scratch,
        "gmx",
        &format!("integrator=md-vv; pull-xout-average=yes; {}", pulling(&["groups=1 2; type=constraint"])),
    );
    assert_mentions(
        &mdrun(&scratch, "", 1),
        &["pull-xout-average", "pull-coord1-type = constraint with integrator = md-vv"],
    );
    grompp(&scratch, "gmx", &pulling(&["groups=1 2; k=0", "geometry=transformation; expression=rint(x1)"]));
    assert_mentions(&mdrun(&scratch, "", 1), &["pull-coord2-expression with a function rint"]);

    grompp(&scratch, "gmx", &pulling(&["groups=1 2; k=1; rate=-100"]));
    assert_mentions(
        &mdrun(&scratch, "", 1),
        &["the reference of pull-coord1 is a negative distance", "pull-coord1-rate"],
    );
    assert_mentions(&mdrun(&scratch, "-px a -pf a", 1), &["-px, -pf"]);
    grompp(&scratch, "gmx", &pulling(&["groups=1 2; init=5; k=30000"]));
    assert_mentions(&mdrun(&scratch, "-nsteps 200", 1), &["0.49 of the box"]);
}
