//! The potentials of a galaxy.

mod fields;
pub mod galpy;
mod specs;

use mote::external::ExternalField;

/// G in pc, solar masses and km/s.
pub const G_KM_S: f64 = 0.00430092;

pub fn galaxy(spec: &str, g: f64) -> ExternalField {
    ExternalField::parse(&[spec], g).unwrap()
}
