//! What a description in TOML stands for, and what it may not say.

use std::fmt::Debug;
use std::fs;

use mote::formats::read_run_input;
use mote::formats::tpr::{CoulombType, Integrator, PressureCoupling, RunInput, TemperatureCoupling};

use super::{TO_MINIMISATION, edit, fixture, with_liquid};
use crate::common::{Scratch, assert_mentions, message};

/// Reads `in.toml` with one of the two files changed, and changes that back.
#[track_caller]
fn changed(scratch: &Scratch, name: &str, changes: &[(&str, &str)]) -> mote::Result<RunInput> {
    let original = fs::read(scratch.path(name)).unwrap();
    edit(scratch, name, changes);
    let input = read_run_input(scratch.path("in.toml"));
    scratch.write(name, original);
    input
}

/// Every field, with numbers to the digits that a `.tpr` file keeps.
fn spelled(value: &impl Debug) -> String {
    let text = format!("{value:#?}");
    let word = |word: &str| {
        word.trim_end_matches(',').parse().map_or(word.into(), |number: f64| format!("{number:.4e}"))
    };
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn water_is_what_grompp_makes_of_the_same_run() {
    let ours = read_run_input(with_liquid("water -n 648").path("in.toml")).unwrap();
    let mut theirs = read_run_input(fixture("water.tpr")).unwrap();
    // The engine finds a buffer of its own.
    theirs.parameters.nonbonded.rlist = 0.858;
    assert_eq!(spelled(&ours.parameters), spelled(&theirs.parameters));
    assert_eq!(spelled(&ours.topology.force_field), spelled(&theirs.topology.force_field));
    assert_eq!(spelled(&ours.topology.molecule_types), spelled(&theirs.topology.molecule_types));
    assert_eq!(ours.topology.blocks, theirs.topology.blocks);
    let state = |input: RunInput| spelled(&(input.box_vectors, input.positions, input.velocities));
    assert_eq!(state(ours), state(theirs));
}

#[test]
fn each_key_sets_its_option() {
    let scratch = with_liquid("water -n 648");
    let with = |old, new| changed(&scratch, "in.toml", &[(old, new)]).unwrap().parameters;
    let field = with("\"pme\"", "\"reaction-field\"\npermittivity = 78\ndrift-tolerance = 1e-5").nonbonded;
    assert_eq!(
        (field.coulombtype, field.epsilon_rf, field.verlet_buffer_tolerance),
        (CoulombType::ReactionField, 78.0, 1e-5)
    );
    // 1.862 nm needs 43 points at this spacing, and 43 and 44 have large factors.
    assert_eq!(with("\"pme\"", "\"pme\"\ngrid-spacing = 0.044").nonbonded.fourier_grid, [45; 3]);

    let langevin = with("\"md\"", "\"sd\"");
    assert_eq!((langevin.integrator, langevin.thermostat.tcoupl), (Integrator::Sd, TemperatureCoupling::No));
    assert_eq!((langevin.thermostat.groups[0].ref_t, langevin.thermostat.groups[0].tau_t), (300.0, 0.1));
    let isolated = with("[thermostat]\ntemperature = 300.0\ntau = 0.1", "").thermostat;
    assert_eq!((isolated.tcoupl, isolated.ensemble_temperature), (TemperatureCoupling::No, None));

    let text = "[barostat]\nmethod = \"parrinello-rahman\"\npressure = 50\ntau = 5\ncompressibility = 1e-4";
    let barostat = with("# [barostat]", text).barostat;
    assert_eq!(
        (barostat.pcoupl, barostat.tau_p, barostat.nstpcouple),
        (PressureCoupling::ParrinelloRahman, 5.0, 25)
    );
    assert_eq!([barostat.ref_p[1], barostat.compressibility[2]], [[0.0, 50.0, 0.0], [0.0, 0.0, 1e-4]]);

    let output = with("xtc = 500", "positions = 1\nvelocities = 2\nforces = 3\nxtc-precision = 50").output;
    assert_eq!([output.nstxout_compressed, output.nstxout, output.nstvout, output.nstfout], [0, 1, 2, 3]);
    assert_eq!(output.compressed_x_precision, 50.0);

    let steep = changed(&with_liquid("lj-fluid -n 256"), "in.toml", &TO_MINIMISATION).unwrap();
    assert_eq!(
        (steep.parameters.integrator, steep.parameters.emtol, steep.velocities),
        (Integrator::Steep, 10.0, None)
    );
}

#[test]
fn keys_that_are_unknown_missing_idle_or_out_of_range_are_refused_by_name() {
    let scratch = with_liquid("water -n 648");
    let barostat = "[barostat]\npressure = 1\ncompressibility = 1e-4";
    for (old, new, said) in [
        ("cutoff", "cut-off", &["unknown field `cut-off`", "line 6"][..]),
        ("[thermostat]", "[thermostats]", &["unknown field `thermostats`"]),
        ("\"md\"", "\"verlet\"", &["`verlet`", "`steep`"]),
        ("steps = 10000", "", &["missing field `steps`"]),
        ("dt = 0.002", "", &["needs run.dt"]),
        ("dt = 0.002\nsteps = 10000", "dt = nan\nsteps = -2", &["run.dt is NaN", "run.steps is -2"]),
        ("tau = 0.1", "tau = 0.001", &["thermostat.tau is 0.001"]),
        ("xtc = 500", "xtc = -5", &["output.xtc is -5"]),
        ("\"pme\"", "\"pme\"\npermittivity = 78", &["forces.permittivity goes only with"]),
        ("\"md\"", "\"steep\"", &["run.dt goes only with", "[thermostat] goes only with"]),
        ("spce-water", "lennard-jones", &["needs [particle]", "forces.electrostatics goes only with"]),
        ("[thermostat]\ntemperature = 300.0", barostat, &["c-rescale barostat needs [thermostat]"]),
    ] {
        let refusal = message(changed(&scratch, "in.toml", &[(old, new)]));
        assert_mentions(&refusal, &[said, &["in.toml"]].concat());
    }
    assert_mentions(&message(changed(&scratch, "in.toml", &[("in.gro", "gone.gro")])), &["gone.gro"]);
}

#[test]
fn coordinates_of_other_molecules_are_refused_but_split_ones_are_not() {
    let scratch = with_liquid("water -n 648");
    let with = |old, new| changed(&scratch, "in.gro", &[(old, new)]);
    assert_mentions(&message(with("OW    4", "MW    4")), &["in.gro", "atom 4 is `MW`"]);
    assert_mentions(&message(with("OW    1   0.000", "OW    1   0.500")), &["atoms 1 and 2", "apart"]);
    assert_mentions(&message(with("   1.86206", "   0.00000")), &["no volume"]);
    assert_eq!(with("OW    1   0.000", "OW    1   1.862").unwrap().positions[0][0], 1.862);
    let mixture = changed(&with_liquid("lj-fluid -n 256"), "in.gro", &[("LJ    7", "KR    7")]);
    assert_mentions(&message(mixture), &["atom 7 is `KR`"]);
}
