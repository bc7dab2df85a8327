//! Every formula on two atoms, where nothing can hide a wrong sign.

use approx::assert_relative_eq;
use mote::nonbonded::{
    COULOMB_CONSTANT, CombinationRule, Coulomb, Modifier, PairTable, Settings, System, ewald_beta, oracle,
};

use super::{all_forms, brick, load};
use crate::common::devices;

const SIGMA: f64 = 0.3;

fn pair_at(r: f64) -> Vec<[f64; 3]> {
    vec![[0.0; 3], [0.6 * r, 0.0, 0.8 * r].map(|part| f64::from(part as f32))]
}

/// The two types mix geometrically or not, since the kernels differ.
fn pair(charged: bool, epsilon: f64, rule: CombinationRule, excluded: bool) -> System {
    System {
        cell: brick([2.5; 3]),
        positions: pair_at(0.5),
        charges: if charged { vec![0.7, -0.4] } else { vec![0.0; 2] },
        types: vec![0, 1],
        table: PairTable::combined(rule, &[[SIGMA - 0.05, epsilon], [SIGMA + 0.05, epsilon]]).unwrap(),
        exclusions: if excluded { vec![[0, 1]] } else { Vec::new() },
    }
}

/// Errors are measured against the bare terms, since the modified ones pass through zero.
fn assert_follows_oracle(settings: Settings, mut system: System) {
    let charges = COULOMB_CONSTANT * system.charges[0].powi(2);
    let [c6, c12] = system.table.get(0, 1);
    for device in devices() {
        let mut nonbonded = load(device, settings, &system);
        for r in [0.1, 0.24, 0.33, 0.44, 0.52, 0.66, 0.8, 0.84, 0.87, 0.99, 1.01] {
            system.positions = pair_at(r);
            nonbonded.set_positions(&system.positions).unwrap();
            let truth = oracle::evaluate(&settings, &system);
            let found = nonbonded.evaluate().unwrap();
            let forces = nonbonded.forces().unwrap();
            let dispersion =
                if system.exclusions.is_empty() { c6 / r.powi(6) + c12 / r.powi(12) } else { 0.0 };
            let force = (charges / r + 12.0 * dispersion) / r;
            let near = |what: &str, found: f64, truth: f64, scale: f64| {
                assert!(
                    (found - truth).abs() <= 3e-6 * scale,
                    "{what} at {r} is {found}, not {truth}: {settings:?}"
                );
            };
            near("LJ", found.lennard_jones, truth.lennard_jones, dispersion);
            near("Coulomb", found.coulomb, truth.coulomb, charges / r);
            near("the virial", found.virial[0][2], truth.virial[0][2], force * r);
            for (atom, axis) in [(0, 0), (0, 1), (1, 2)] {
                near("the force with energies", found.forces[atom][axis], truth.forces[atom][axis], force);
                near("the force alone", forces[atom][axis], truth.forces[atom][axis], force);
            }
            assert_eq!((found.pairs, found.lennard_jones_pairs), (truth.pairs, truth.lennard_jones_pairs));
        }
    }
}

#[test]
fn every_lennard_jones_form_follows_the_oracle() {
    for settings in all_forms(1.0).into_iter().filter(|settings| settings.coulomb == Coulomb::None) {
        for rule in [CombinationRule::Geometric, CombinationRule::LorentzBerthelot] {
            assert_follows_oracle(settings, pair(false, 1.0, rule, false));
        }
    }
}

#[test]
fn every_coulomb_form_follows_the_oracle_excluded_or_not() {
    for settings in all_forms(1.0).into_iter().filter(|settings| settings.modifier == Modifier::None) {
        assert_follows_oracle(settings, pair(true, 0.0, CombinationRule::Geometric, false));
        assert_follows_oracle(settings, pair(true, 1.0, CombinationRule::Geometric, true));
    }
}

#[test]
fn the_oracle_s_forces_are_the_slopes_of_its_energies() {
    for (settings, excluded) in
        all_forms(1.0).into_iter().flat_map(|settings| [(settings, false), (settings, true)])
    {
        let mut system = pair(true, 50.0, CombinationRule::LorentzBerthelot, excluded);
        let mut at = |r: f64| {
            system.positions[1] = [r, 0.0, 0.0];
            oracle::evaluate(&settings, &system)
        };
        for r in [0.28, 0.4, 0.5, 0.7, 0.84, 0.95] {
            let before = at(r - 1e-6);
            let after = at(r + 1e-6);
            let slope = (after.lennard_jones - before.lennard_jones + after.coulomb - before.coulomb) / 2e-6;
            assert_relative_eq!(at(r).forces[1][0], -slope, max_relative = 1e-7, epsilon = 1e-6);
            assert_relative_eq!(at(r).virial[0][0], 0.5 * r * slope, max_relative = 1e-7, epsilon = 1e-6);
        }
        // Switched terms end smoothly, and shifted ones at zero.
        let end = at(settings.lennard_jones_cutoff.unwrap_or(1.0) - 1e-9).lennard_jones;
        assert_eq!(end.abs() < 1e-8, excluded || settings.modifier != Modifier::None);
    }
}

#[test]
fn values_known_on_paper_come_out() {
    let mut system = pair(true, 1.5, CombinationRule::LorentzBerthelot, false);
    let minimum = 2_f64.powf(1.0 / 6.0) * SIGMA;
    system.positions[1] = [minimum, 0.0, 0.0];
    let settings = Settings::new(1.0, Coulomb::Cutoff { shifted: false }, Modifier::None);
    for device in devices() {
        let found = load(device, settings, &system).evaluate().unwrap();
        let coulomb = -0.28 * 138.935458 / minimum;
        assert_relative_eq!(found.lennard_jones, -1.5, max_relative = 1e-6);
        assert_relative_eq!(found.coulomb, coulomb, max_relative = 1e-6);
        assert_relative_eq!(found.forces[1][0], coulomb / minimum, max_relative = 2e-6);
        assert_relative_eq!(found.virial[0][0], -0.5 * coulomb, max_relative = 2e-6);
    }
    assert_relative_eq!(ewald_beta(1.0, 1e-5), 3.1234132743408756, max_relative = 1e-14);
}
