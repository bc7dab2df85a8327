//! Against closed forms and finite differences.

use approx::assert_relative_eq;
use kernels_gpu::stars::gravity::{Body, Field};
use kernels_gpu::stars::taylor::{Motion, predict};
use kernels_gpu::vector::{Vector, distance, dot, length, scaled, weighted_sum};
use mote::external::ExternalField;

use super::{G_KM_S, galaxy};

const CORED: [&str; 3] =
    ["plummer:mass=3,a=0.7", "miyamoto-nagai:mass=3,a=0.7,b=0.2", "logarithmic:v=1.5,core=0.7,q=0.8"];

/// The bulge of MWPotential2014 alone, with a cutoff radius of 1.
fn bulge() -> ExternalField {
    let mut field = galaxy("MWPotential2014:pc=1900,msun=1e10", 1.0);
    field.components.truncate(1);
    field
}

fn every_kind() -> Vec<ExternalField> {
    let specs = CORED.iter().chain(&["point-mass:mass=3", "nfw:mass=3,a=0.7"]);
    specs.map(|spec| galaxy(spec, 1.0)).chain([bulge()]).collect()
}

/// A path that moves by about `size` in unit time.
fn path(position: Vector<f64>, size: f64) -> Motion {
    let mut motion = [[0.0; 3]; 8];
    motion[0] = position;
    motion[1] = scaled(size, [0.5, 0.7, -0.4]);
    motion[2] = scaled(size, [-0.8, 0.3, 0.6]);
    motion[3] = scaled(size, [0.2, -0.9, 0.5]);
    motion
}

fn field_at<const R: usize>(field: &ExternalField, motion: &Motion, time: f64) -> Field<f64, R> {
    field.field(&predict(0.0, motion, 3, time))
}

/// The time derivative at 0, by central differences of sixth order.
fn rate_of(value: impl Fn(f64) -> Vector<f64>) -> Vector<f64> {
    const STEP: f64 = 1.0 / 1024.0;
    let stencil = [(-3.0, -1.0), (-2.0, 9.0), (-1.0, -45.0), (1.0, 45.0), (2.0, -9.0), (3.0, 1.0)];
    weighted_sum(stencil.map(|(steps, weight)| (weight / (60.0 * STEP), value(steps * STEP))))
}

fn assert_rates_agree(field: &ExternalField, motion: &Motion) {
    let level = |order: usize, time| {
        let found = field_at::<3>(field, motion, time);
        if order == 0 { found.acceleration } else { found.derivatives[order - 1] }
    };
    for order in 1..=3 {
        let expected = rate_of(|time| level(order - 1, time));
        let error = distance(level(order, 0.0), expected) / length(expected);
        assert!(error < 1e-10, "order {order} of {field:?} at {:?}: {error:e}", motion[0]);
    }
}

#[test]
fn each_derivative_is_the_rate_of_the_one_before() {
    for field in every_kind() {
        // The stencils at 0.7, sqrt(2) and sqrt(50) straddle a change of formula.
        for radius in [1e-12, 1e-4, 0.1, 0.7, 1.0, 2_f64.sqrt(), 3.0, 50_f64.sqrt(), 1e3, 1e12] {
            assert_rates_agree(&field, &path(scaled(radius, [0.48, -0.64, 0.6]), radius));
        }
    }
}

#[test]
fn the_acceleration_is_the_gradient_of_the_depth() {
    for field in every_kind() {
        for radius in [0.1, 0.7, 2_f64.sqrt(), 3.0, 50_f64.sqrt(), 1e3] {
            let motion = path(scaled(radius, [0.48, -0.64, 0.6]), radius);
            let [power, ..] = rate_of(|time| [field_at::<0>(&field, &motion, time).depth; 3]);
            assert_relative_eq!(dot(field.acceleration(motion[0]), motion[1]), power, max_relative = 1e-8);
        }
    }
}

#[test]
fn fewer_derivatives_have_the_same_bits() {
    let motion = path([0.3, -0.2, 0.4], 1.0);
    for field in every_kind() {
        let all = field_at::<3>(&field, &motion, 0.0);
        assert_eq!(field_at::<0>(&field, &motion, 0.0).acceleration, all.acceleration);
        assert_eq!(field_at::<1>(&field, &motion, 0.0).derivatives, all.derivatives[..1]);
        assert_eq!(field_at::<2>(&field, &motion, 0.0).derivatives, all.derivatives[..2]);
    }
}

#[test]
fn a_core_is_smooth_at_its_centre() {
    let potentials = [-3.0 / 0.7, -3.0 / 0.9, 1.5 * 1.5 * 0.7_f64.ln()];
    for (spec, potential) in CORED.into_iter().zip(potentials) {
        let field = galaxy(spec, 1.0);
        assert_relative_eq!(field.potential([0.0; 3]), potential, max_relative = 1e-15);
        assert_eq!(field.acceleration([0.0; 3]), [0.0; 3]);
        assert_rates_agree(&field, &path([0.0; 3], 0.3));
    }
}

#[test]
fn a_cusp_keeps_its_digits_near_the_centre_and_is_finite_there() {
    let (halo, bulge) = (galaxy("nfw:mass=1,a=1", 1.0), bulge());
    let bulge_mass = bulge.components[0].parameters[0];
    let (gamma_of_0_6, gamma_of_0_1) = (1.489_192_248_812_817, 9.513_507_698_668_732);
    for r in [1e-6, 1e-10, 1e-30] {
        let pull = |field: &ExternalField| -field.acceleration([r, 0.0, 0.0])[0];
        assert_relative_eq!(pull(&halo), 0.5 - r * (2.0 / 3.0 - 0.75 * r), max_relative = 1e-15);
        assert_relative_eq!(halo.potential([r, 0.0, 0.0]), -r.ln_1p() / r, max_relative = 1e-15);
        let inside = bulge_mass / gamma_of_0_6 * r.powf(1.2) * (1.0 / 0.6 - r * r / 1.6);
        assert_relative_eq!(pull(&bulge), inside / (r * r), max_relative = 1e-13);
    }
    for (field, depth) in [(halo, 1.0), (bulge, bulge_mass * gamma_of_0_1 / gamma_of_0_6)] {
        let centre = field_at::<3>(&field, &path([0.0; 3], 1.0), 0.0);
        assert_relative_eq!(centre.depth, depth, max_relative = 1e-15);
        assert_eq!((centre.acceleration, centre.derivatives), ([0.0; 3], [[0.0; 3]; 3]));
    }
}

#[test]
fn components_add_up() {
    let sum = ExternalField::parse(&["point-mass:mass=2", "plummer:mass=5,a=4"], 10.0).unwrap();
    let body =
        Body { position: [3.0, 0.0, 0.0], position_low: [0.0; 3], mass: 1.0, rates: [[0.0, 1.0, 0.0]] };
    let field = sum.field(&body);
    let pull = 20.0 / 27.0 + 50.0 / 125.0;
    assert_relative_eq!(field.depth, 20.0 / 3.0 + 50.0 / 5.0, max_relative = 1e-15);
    assert_relative_eq!(field.acceleration[0], -3.0 * pull, max_relative = 1e-15);
    assert_relative_eq!(field.derivatives[0][1], -pull, max_relative = 1e-15);
}

#[test]
fn the_milky_way_is_the_same_in_any_units() {
    let point = [5000.0, -3000.0, 400.0];
    let expected = galaxy("MWPotential2014", G_KM_S).potential(point);
    // The units of length in pc, and of speed in km/s.
    for (spec, g, length, speed) in [
        ("mwpotential2014", 0.0043, 1.0, 1.0),
        ("MWPotential2014", 0.0044985, 1.0, 0.977_792_2),
        ("MWPotential2014:pc=1000,msun=1", 4.300_917e-6, 1000.0, 1.0),
        ("MWPotential2014:msun=1e4,pc=2", 1.0, 2.0, (4.300_917e-3 * 1e4 / 2.0_f64).sqrt()),
    ] {
        let field = galaxy(spec, g);
        let found = field.potential(scaled(1.0 / length, point)) * speed * speed;
        assert_relative_eq!(found, expected, max_relative = 2e-7);
        let sun = 8000.0 / length;
        let circular_speed = (-field.acceleration([sun, 0.0, 0.0])[0] * sun).sqrt();
        assert_relative_eq!(circular_speed * speed, 220.0, max_relative = 1e-7);
    }
}

#[test]
fn tidal_radii_are_those_of_king() {
    let position = [0.0, 6.0, 8.0];
    let radius = |spec, velocity| galaxy(spec, 1.0).tidal_radius(position, velocity, 0.03);
    // A circular orbit gives Hill's radius, and the pericentre of an ellipse has 3 + e in place of 3.
    for eccentricity in [0.0_f64, 0.5] {
        let found = radius("point-mass:mass=10", [(1.0 + eccentricity).sqrt(), 0.0, 0.0]).unwrap();
        assert_relative_eq!(found, 10.0 * (0.003 / (3.0 + eccentricity)).cbrt(), max_relative = 1e-14);
    }
    // Motion along the radius does not count.
    let isothermal = radius("logarithmic:v=2,core=0,q=1", [2.0, 3.0, 4.0]).unwrap();
    assert_relative_eq!(isothermal, (0.03 / (2.0 * 0.04_f64)).cbrt(), max_relative = 1e-14);

    assert_eq!(radius("plummer:mass=10,a=100", [0.0; 3]), None);
    assert_eq!(ExternalField::default().tidal_radius(position, [1.0, 0.0, 0.0], 1.0), None);
    assert_eq!(galaxy("nfw:mass=1,a=1", 1.0).tidal_radius([0.0; 3], [1.0, 0.0, 0.0], 1.0), None);
}
