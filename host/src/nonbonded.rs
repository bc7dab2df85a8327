//! Lennard-Jones and electrostatic forces within a cutoff, in a periodic box. [`PairForces`] does the same
//! for a potential of your own.
//!
//! ```
//! use mote::nonbonded::{CombinationRule, Coulomb, Modifier, Nonbonded, PairTable, Settings, System};
//! use mote::{Device, DeviceChoice};
//!
//! let argon = System {
//!     cell: [[3.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0, 0.0, 3.0]],
//!     positions: vec![[0.1, 0.0, 0.0], [2.76, 0.0, 0.0]],
//!     charges: vec![0.0; 2],
//!     types: vec![0; 2],
//!     table: PairTable::combined(CombinationRule::LorentzBerthelot, &[[0.34, 1.0]])?,
//!     exclusions: Vec::new(),
//! };
//! let settings = Settings::new(1.0, Coulomb::None, Modifier::None);
//! let mut nonbonded = Nonbonded::new(&Device::open(DeviceChoice::Auto)?, settings, &argon)?;
//! // Across the box's face they are one sigma apart, where the energy is zero and the force 24 epsilon / sigma.
//! assert!(nonbonded.evaluate()?.lennard_jones.abs() < 1e-4);
//! assert!((nonbonded.forces()?[0][0] - 24.0 / 0.34).abs() < 1e-2);
//! # Ok::<(), mote::Error>(())
//! ```

#[doc(hidden)]
pub use crate::molecules::forces::nonbonded::oracle;
pub use crate::molecules::forces::nonbonded::{
    CombinationRule, Configuration, Evaluation, MAX_ATOMS, MAX_TYPES, Nonbonded, PairEvaluation, PairForces,
    PairTable, System,
};
pub use crate::molecules::run_input::from_run_input;
#[doc(hidden)]
pub use crate::molecules::run_input::warn_of_sites;
pub use crate::molecules::system::pair_settings::{
    COULOMB_CONSTANT, Coulomb, Modifier, Settings, ewald_beta,
};
