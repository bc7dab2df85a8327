//! `mote init lj-fluid|water`.

use std::fs;

use approx::assert_relative_eq;
use mote::formats::read_run_input;

use super::with_liquid;
use crate::common::{Scratch, assert_mentions, stderr_of};

#[test]
fn a_liquid_has_its_size_its_density_its_temperature_and_no_momentum() {
    for (arguments, atoms, freedom, temperature, grams_a_litre) in [
        ("lj-fluid -n 1000 --density 0.5 --temperature 200", 1008, 3 * 1008 - 3, 200.0, 840.2),
        ("water -n 3000", 3000, 2 * 3000 - 3, 300.0, 1000.9),
    ] {
        let input = read_run_input(with_liquid(arguments).path("in.toml")).unwrap();
        let group = &input.parameters.thermostat.groups[0];
        assert_eq!(
            (input.positions.len(), group.degrees_of_freedom, group.ref_t),
            (atoms, freedom.into(), temperature)
        );
        let velocities = input.velocities.as_ref().unwrap();
        let sum = |term: &dyn Fn([f64; 3]) -> f64| -> f64 {
            input.topology.atoms().zip(velocities).map(|(atom, &velocity)| atom.mass * term(velocity)).sum()
        };
        let mass = sum(&|_| 1.0);
        let volume = (0..3).map(|axis| input.box_vectors[axis][axis]).product::<f64>();
        assert_relative_eq!(1.660_539 * mass / volume, grams_a_litre, max_relative = 1e-3);
        let twice_kinetic = sum(&|[x, y, z]| x * x + y * y + z * z);
        assert_relative_eq!(
            twice_kinetic / (0.008_314_46 * f64::from(freedom)),
            temperature,
            max_relative = 1e-4
        );
        assert!((0..3).all(|axis| sum(&|velocity| velocity[axis]).abs() < 1e-5 * mass));
        // Water's bonds do not stretch, to the digits that the file has.
        for [a, b] in input.topology.exclusions().map(|pair| pair.map(|atom| atom as usize)) {
            let stretch = |axis: usize| {
                (input.positions[a][axis] - input.positions[b][axis])
                    * (velocities[a][axis] - velocities[b][axis])
            };
            assert!((0..3).map(stretch).sum::<f64>().abs() < 0.01);
        }
    }
}

#[test]
fn the_seed_decides_the_velocities() {
    let gro =
        |seed: u32| fs::read(with_liquid(&format!("water -n 648 --seed {seed}")).path("in.gro")).unwrap();
    assert!(gro(1) == gro(1) && gro(1) != gro(2));
}

#[test]
fn the_pair_of_files_may_have_any_name_and_be_moved() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("a")).unwrap();
    stderr_of(scratch.mote("init lj-fluid -n 256 -o").arg("a/it's #1 é.v2.TOML"), 0);
    fs::rename(scratch.path("a"), scratch.path("b")).unwrap();
    assert_eq!(read_run_input(scratch.path("b/it's #1 é.v2.TOML")).unwrap().positions.len(), 256);
}

#[test]
fn wrong_options_are_refused_and_coordinates_are_not_lost() {
    let scratch = Scratch::new();
    scratch.write("conf.gro", "mine");
    for (arguments, status, said) in [
        ("water -n 216 -o in.toml", 2, "counts atoms"),
        ("water --temperature 0 -o in.toml", 2, "--temperature"),
        ("lj-fluid --density 3 -o in.toml", 2, "--density"),
        ("water -o conf.gro", 2, ".toml"),
        ("water -o nowhere/in.toml", 1, "no folder"),
        ("water -o conf.toml", 1, "--force"),
    ] {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("init {arguments}")), status), &[said]);
    }
    assert_eq!(fs::read_dir(scratch.path(".")).unwrap().count(), 1);
    assert_eq!(fs::read(scratch.path("conf.gro")).unwrap(), b"mine");
    assert_eq!(scratch.json("init water -n 648 -o conf.toml --force")["n"], 648);
}

#[test]
fn an_edited_description_is_replaced_only_by_force() {
    let scratch = with_liquid("lj-fluid -n 256");
    let again = "init lj-fluid -n 256 -o in.toml";
    fs::remove_file(scratch.path("in.gro")).unwrap();
    scratch.json(again);

    fs::remove_file(scratch.path("in.gro")).unwrap();
    scratch.write("in.toml", "# mine");
    assert_mentions(&stderr_of(&mut scratch.mote(again), 1), &["in.toml", "--force"]);
    assert_eq!(fs::read(scratch.path("in.toml")).unwrap(), b"# mine");
    assert!(!scratch.path("in.gro").exists());
    scratch.json(&format!("{again} --force"));
    assert_eq!(read_run_input(scratch.path("in.toml")).unwrap().positions.len(), 256);
}
