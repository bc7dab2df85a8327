//! Potentials as they are typed, and as checkpoints hold them.

use kernels_gpu::stars::external::Component;
use mote::external::ExternalField;

use super::{G_KM_S, galaxy};
use crate::common::{assert_mentions, message};

#[test]
fn case_spaces_and_the_order_of_keys_do_not_matter() {
    assert_eq!(galaxy(" NFW: A = 2, Mass=3", 2.0), galaxy("nfw:mass=6,a=2", 1.0));
    assert!(ExternalField::parse(&[""; 0], 1.0).unwrap().is_empty());
}

#[test]
fn a_wrong_potential_is_refused_with_the_cause() {
    for (spec, cause) in [
        (
            "hernquist:mass=1",
            "none of point-mass, plummer, miyamoto-nagai, nfw, logarithmic and MWPotential2014",
        ),
        ("", "none of"),
        ("plummer", "mass is missing: write plummer:mass=NUMBER,a=NUMBER"),
        ("plummer:mass=1", "a is missing"),
        ("plummer:mass=1,b=1", "no parameter 'b'"),
        ("plummer:mass=1,a=1,mass=1", "mass is given twice"),
        ("plummer:1,1", "'1' is not of the form key=value"),
        ("plummer:mass=1,a=2kpc", "a must be a finite number, not '2kpc'"),
        ("point-mass:mass=nan", "finite"),
        ("point-mass:mass=1e999", "finite"),
        ("point-mass:mass=-1", "mass must be positive, not -1"),
        ("miyamoto-nagai:mass=1,a=1,b=0", "b must be positive"),
        ("logarithmic:v=1,core=-1,q=1", "core must be positive or zero"),
        ("logarithmic:v=1e200,core=1,q=1", "too large or too small"),
        ("nfw:mass=1,a=1e-200", "too large or too small"),
        ("MWPotential2014", "G = 1 does not tell the units. Write MWPotential2014:pc=L,msun=M"),
        ("MWPotential2014:pc=1", "msun is missing"),
        ("MWPotential2014:pc=1e300,msun=1", "too large or too small"),
    ] {
        assert_mentions(&message(ExternalField::parse(&[spec], 1.0)), &[&format!("'{spec}'"), cause]);
    }
    assert_mentions(
        &message(ExternalField::parse(&["MWPotential2014"], 0.0044)),
        &["does not tell the units"],
    );
    assert_mentions(&message(ExternalField::parse(&["point-mass:mass=1"], 0.0)), &["G must be positive"]);
}

#[test]
fn damaged_components_are_not_valid() {
    assert!(galaxy("MWPotential2014", G_KM_S).is_valid());
    for (kind, parameters) in [
        (6, [1.0, 1.0, 0.0, 0.0, 0.0]),
        (Component::NFW, [1.0, 0.0, 0.0, 0.0, 0.0]),
        (Component::NFW, [f64::NAN, 1.0, 0.0, 0.0, 0.0]),
        (Component::BULGE, [1.0, f64::INFINITY, 0.0, 0.0, 0.0]),
        (Component::POINT_MASS, [1.0, 1.0, 0.0, 0.0, 0.0]),
    ] {
        assert!(!ExternalField { components: vec![Component { kind, parameters }] }.is_valid());
    }
}
