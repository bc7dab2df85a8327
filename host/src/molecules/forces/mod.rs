//! The forces on atoms. Each is a [`ForceTerm`](term::ForceTerm), with a line in [`TERMS`].

pub mod alchemy;
mod bins;
mod dipole;
mod dispersion;
mod distance_restraints;
mod electric_field;
mod energy_groups;
pub mod external;
mod field;
mod global_state;
pub mod listed;
pub mod nonbonded;
mod pairs;
pub mod plumed;
pub mod pme;
mod potentials;
pub mod power;
pub mod pull;
mod single_point;
pub mod term;
mod walls;

pub use dispersion::DispersionCorrection;
pub use field::{ForceField, Measure, section_of};
pub use potentials::{ENERGY, Potentials, Put};
pub use single_point::single_point;
use term::Registration;

/// Every term that a system may have. The pairs come first, since their kernel decides how the sums lie.
const TERMS: &[Registration] = &[
    pairs::TERM,
    pme::TERM,
    pme::DISPERSION_TERM,
    listed::TERM,
    dispersion::TERM,
    electric_field::TERM,
    distance_restraints::TERM,
    dipole::TERM,
    energy_groups::TERM,
    walls::TERM,
    alchemy::UNIFORM_TERM,
    alchemy::MEAN_TERM,
    alchemy::CHANGE_TERM,
    alchemy::PAIRS_TERM,
    alchemy::LISTED_TERM,
    pull::TERM,
];

/// Whether some term does what an optional feature of a run, such as `electric-field`, asks for.
pub fn implements(feature: &str) -> bool {
    TERMS.iter().any(|term| term.feature == Some(feature))
}
