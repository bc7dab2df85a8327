//! The pure functions, against finite differences and at their singular points.

use std::array;
use std::f64::consts::{PI, TAU};

use approx::{assert_abs_diff_eq, assert_relative_eq};
use kernels_gpu::molecules::listed::construction::{
    Construction, FixedAngle, Linear, Normal, OutOfPlane, Towards,
};
use kernels_gpu::molecules::listed::dihedral::{Torsion, Wave};
use kernels_gpu::molecules::listed::term::Term;
use kernels_gpu::molecules::listed::{angle, bond, cmap, dihedral, maths, restraint};
use kernels_gpu::vector::{dot, scaled};

use super::numbers;

type Links<const N: usize> = [[f64; 3]; N];

#[track_caller]
fn assert_gradients<const N: usize>(term: impl Fn(Links<N>) -> Term<f64, N>) {
    let mut number = numbers();
    let step = 1e-7;
    let mut acting = 0;
    for _ in 0..200 {
        let links: Links<N> = array::from_fn(|_| array::from_fn(|_| 0.2 * number()));
        let Term { energy, gradients } = term(links);
        let size: f64 = gradients.as_flattened().iter().map(|value| value.abs()).sum();
        acting += usize::from(size > 0.0);
        for (link, axis) in (0..N).flat_map(|link| (0..3).map(move |axis| (link, axis))) {
            let [ahead, behind] = [step, -step].map(|step| {
                let mut moved = links;
                moved[link][axis] += step;
                term(moved).energy
            });
            let tolerance = 1e-6 * (size + energy.abs() + 1.0);
            assert_abs_diff_eq!(gradients[link][axis], (ahead - behind) / (2.0 * step), epsilon = tolerance);
        }
    }
    assert!(acting >= 50);
}

fn turn(angle: f64) -> [f64; 2] {
    [angle.cos(), angle.sin()]
}

/// `sin(phi) cos(2 psi + 1)` on a grid.
fn map_point(side: u32, index: u32) -> [f64; 4] {
    let spacing = TAU / f64::from(side);
    let [phi, psi] = [index / side, index % side].map(|point| f64::from(point) * spacing - PI);
    let [cos, sin] = turn(phi);
    let [wave, fall] = turn(2.0 * psi + 1.0);
    let rate = -2.0 * fall * spacing;
    [sin * wave, cos * spacing * wave, sin * rate, cos * spacing * rate]
}

#[test]
fn forces_are_the_gradients_of_the_energies() {
    assert_gradients(|links| bond::harmonic(links, 0.15, 2e5));
    assert_gradients(|links| bond::quartic(links, 0.02, 5e6));
    assert_gradients(|links| bond::morse(links, 0.15, 300.0, 20.0));
    assert_gradients(|links| bond::flat_bottomed(links, [0.12, 0.17, 0.22, 2000.0]));
    assert_gradients(|links| {
        let (term, coulomb) = bond::pair(links, 1e-4, 1e-9, -20.0);
        Term { energy: term.energy + coulomb, ..term }
    });
    assert_gradients(|links| angle::harmonic(links, 1.9, 400.0));
    assert_gradients(|links| angle::cosine_harmonic(links, -0.4, 400.0));
    assert_gradients(|links| angle::restricted(links, -0.4, 40.0));
    assert_gradients(|links| angle::urey_bradley(links, [1.9, 400.0, 0.25, 9000.0]));
    assert_gradients(|links| angle::linear(links, 3000.0, 0.4));
    let wave = |index: u32| Wave { phase: turn(index.into()), k: 5.0, multiplicity: index };
    assert_gradients(|links| dihedral::periodic(links, 7, wave));
    assert_gradients(|links| dihedral::ryckaert_bellemans(links, [9.0, 12.0, -13.0, -3.0, 26.0, -31.0]));
    assert_gradients(|links| dihedral::harmonic(links, turn(2.9), 0.0, 40.0));
    assert_gradients(|links| dihedral::harmonic(links, turn(-1.0), 0.7, 40.0));
    assert_gradients(|links| dihedral::restricted(links, 0.3, 15.0));
    assert_gradients(|links| cmap::cmap(links, 24, |index| map_point(24, index)));
    assert_gradients(|links| restraint::harmonic(links, [900.0, 0.0, 500.0]));
    assert_gradients(|links| restraint::flat_bottomed(links, [1.0, 1.0, 0.0], 0.1, 900.0));
    assert_gradients(|links| restraint::flat_bottomed(links, [1.0; 3], -0.2, 900.0));
}

#[test]
fn a_map_is_interpolated_all_the_way_round() {
    let mut number = numbers();
    for _ in 0..2000 {
        let links @ [a, b, c, d]: Links<4> = array::from_fn(|_| array::from_fn(|_| number()));
        let [phi, psi] = [[a, b, c], [b, c, d]].map(|links| Torsion::new(links).angle_from(turn(0.0)));
        let found = cmap::cmap(links, 24, |index| map_point(24, index)).energy;
        assert_abs_diff_eq!(found, phi.sin() * (2.0 * psi + 1.0).cos(), epsilon = 3e-4);
    }
}

#[track_caller]
fn assert_same_work<const N: usize>(construction: impl Construction<f64, N>) {
    let force = [3.0, -5.0, 7.0];
    assert_gradients(|arms| Term {
        energy: dot(force, construction.offset(arms)),
        gradients: construction.shares(arms, force),
    });
}

#[test]
fn spread_forces_do_the_work_of_the_site_s() {
    assert_same_work(Linear([0.3, 0.5]));
    assert_same_work(Towards { target: Linear([1.0]), distance: 0.06 });
    assert_same_work(Towards { target: Linear([0.2, 0.3, 0.5]), distance: -0.08 });
    assert_same_work(FixedAngle { along: 0.03, across: 0.09 });
    assert_same_work(OutOfPlane([0.3, -0.4, 5.0]));
    assert_same_work(Normal { stretches: [0.9, 1.2], distance: 0.1 });
}

#[track_caller]
fn assert_forceless<const N: usize>(term: Term<f32, N>, energy: f32) {
    assert_relative_eq!(term.energy, energy, max_relative = 1e-5, epsilon = 1e-9);
    assert_eq!(term.gradients, [[0.0; 3]; N]);
}

#[test]
fn where_a_force_has_no_direction_there_is_none() {
    let none = [0.0_f32; 3];
    let along = [0.03, 0.07, 0.11];
    let across = [0.1, 0.0, 0.0];
    let pi = PI as f32;
    let further = scaled(1.3, along);
    assert_forceless(bond::harmonic([none], 0.0, 100.0), 0.0);
    assert_forceless(bond::harmonic([none], 0.1, 100.0), 0.5);
    assert_forceless(bond::pair([none], 0.0, 0.0, 0.0).0, 0.0);
    assert!(!bond::pair([none], 0.0, 0.0, 1.0).1.is_finite());
    assert_forceless(angle::harmonic([along, further], pi, 2.0), 0.0);
    assert_forceless(angle::harmonic([along, further], pi - 1.0, 2.0), 1.0);
    assert_forceless(angle::harmonic([along, scaled(-1.0, further)], 1.0, 2.0), 1.0);
    assert_forceless(angle::harmonic([none, along], 1.0, 2.0), 1.0);
    assert_forceless(restraint::flat_bottomed([none], [1.0; 3], 0.0, 100.0), 0.0);
    let wave = |_| Wave { phase: [0.6, 0.8], k: 5.0, multiplicity: 3 };
    assert_forceless(dihedral::periodic([along, none, across], 1, wave), 8.0);
    assert_forceless(dihedral::periodic([along, across, across], 1, wave), 8.0);
    // Rounding leaves these a little out of line, so the angle may be anything.
    let term = dihedral::periodic([along, further, across], 1, wave);
    assert!((0.0..=10.0).contains(&term.energy) && term.gradients == [none; 3]);
}

#[test]
fn a_nearly_straight_angle_keeps_its_precision() {
    let term = angle::harmonic([[0.1_f32, 0.0, 0.0], [0.1, 1e-4, 0.0]], PI as f32, 1e3);
    assert_relative_eq!(term.gradients[1][1], 10.0, max_relative = 1e-3);
}

#[test]
fn the_maths_is_accurate_in_both_precisions() {
    let mut number = numbers();
    for _ in 0..20_000 {
        let y = number() as f32;
        let x = number() as f32;
        let wide_y = f64::from(y);
        let wide_x = f64::from(x);
        assert_relative_eq!(maths::atan2(wide_y, wide_x), wide_y.atan2(wide_x), max_relative = 1e-13);
        assert_relative_eq!(f64::from(maths::atan2(y, x)), wide_y.atan2(wide_x), max_relative = 3e-7);
        assert_relative_eq!(maths::exp_m1(32.0 * wide_x), (32.0 * wide_x).exp_m1(), max_relative = 1e-13);
        assert_relative_eq!(f64::from(maths::exp_m1(4.0 * x)), (4.0 * wide_x).exp_m1(), max_relative = 2e-6);
    }
}
