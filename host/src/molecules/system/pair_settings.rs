//! Which forces act, and how far.

use kernels_gpu::molecules::nonbonded::coulomb::Ewald;

use super::dispersion_mesh::DispersionMesh;
use crate::Result;
use crate::error::require;

/// Coulomb's constant in GROMACS's units: kJ/mol, nm and the elementary charge.
pub const COULOMB_CONSTANT: f64 = 138.935_457_644_381_98;

/// The potential between two unit charges inside the cutoff. An excluded pair has all of it but the `1/r`, and
/// so, by half, has each atom with itself.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Coulomb {
    /// None, whatever the charges.
    None,
    /// `1/r`.
    Cutoff {
        /// Whether `1/cutoff` is subtracted.
        shifted: bool,
    },
    /// `1/r + k r^2 - c`, which is zero at the cutoff.
    ReactionField {
        /// The permittivity beyond the cutoff over that inside. It may be infinite.
        permittivity: f64,
    },
    /// The real-space part of an Ewald sum: `1/r - erf(beta r)/r`.
    Ewald {
        /// The splitting parameter. See [`ewald_beta`].
        beta: f64,
        /// Whether its value at the cutoff is subtracted from pairs that are not excluded.
        shifted: bool,
    },
}

/// How the Lennard-Jones potential meets its cutoff.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Modifier {
    /// It just ends.
    None,
    /// Its value there is subtracted. Forces do not change.
    PotentialShift,
    /// The force goes smoothly to zero.
    ForceSwitch {
        /// The distance at which that starts.
        from: f64,
    },
    /// The potential goes smoothly to zero.
    PotentialSwitch {
        /// The distance at which that starts.
        from: f64,
    },
}

/// The form of the forces. Lengths are in the unit of the positions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// No force reaches further. From 0.01 to 100.
    pub cutoff: f64,
    /// The electrostatics.
    pub coulomb: Coulomb,
    /// The energy of two unit charges at unit distance, with the medium's permittivity divided out.
    pub coulomb_constant: f64,
    /// A shorter cutoff for the Lennard-Jones terms.
    pub lennard_jones_cutoff: Option<f64>,
    /// How those end.
    pub modifier: Modifier,
    /// How far past the cutoff a search looks. The next is due when an atom has moved half as far.
    pub search_buffer: f64,
    /// How far past the cutoff the much cheaper pruning looks. Forces take longer as it grows.
    pub prune_buffer: f64,
    /// Whether the same calls must give the same bits on the same kind of device.
    pub deterministic: bool,
    /// The mesh that has the smooth part of the dispersion, if there is one. There is then one cutoff, and no switch.
    pub(crate) dispersion_mesh: Option<DispersionMesh>,
}

/// Past these, powers of a distance leave the range of an `f32`.
pub(crate) const CUTOFFS: std::ops::RangeInclusive<f64> = 0.01..=100.0;

impl Settings {
    /// With [`COULOMB_CONSTANT`], and buffers of 20% and 4.5% of the cutoff.
    pub fn new(cutoff: f64, coulomb: Coulomb, modifier: Modifier) -> Self {
        Self {
            cutoff,
            coulomb,
            coulomb_constant: COULOMB_CONSTANT,
            lennard_jones_cutoff: None,
            modifier,
            search_buffer: 0.2 * cutoff,
            prune_buffer: 0.045 * cutoff,
            deterministic: false,
            dispersion_mesh: None,
        }
    }

    pub(crate) fn short_cutoff(&self) -> f64 {
        self.lennard_jones_cutoff.unwrap_or(self.cutoff)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { cutoff, coulomb_constant, .. } = *self;
        let short = self.short_cutoff();
        require!(
            CUTOFFS.contains(&cutoff),
            "the cutoff is {cutoff}, and must be from 0.01 to 100: use a unit such as nm, angstrom or sigma"
        );
        require!(
            short >= 0.01 && short <= cutoff,
            "the Lennard-Jones cutoff is {short}, and must be from 0.01 to the cutoff, {cutoff}"
        );
        for (name, value) in [
            ("Coulomb's constant", coulomb_constant),
            ("the search buffer", self.search_buffer),
            ("the prune buffer", self.prune_buffer),
        ] {
            require!(
                value.is_finite() && value >= 0.0,
                "{name} is {value}, and must be finite and zero or more"
            );
        }
        if let Modifier::ForceSwitch { from } | Modifier::PotentialSwitch { from } = self.modifier {
            require!(
                from >= 0.0 && from <= 0.999 * short,
                "switching starts at {from}, and must start between 0 and 99.9% of the Lennard-Jones cutoff, {short}"
            );
        }
        match self.coulomb {
            Coulomb::ReactionField { permittivity } => {
                require!(
                    permittivity > 0.0,
                    "the reaction field's permittivity is {permittivity}, and must be above zero"
                );
            }
            Coulomb::Ewald { beta, .. } => {
                require!(
                    beta > 0.0 && beta * cutoff <= Ewald::REACH,
                    "Ewald's beta is {beta}: times the cutoff it must be above 0 and at most {}",
                    Ewald::REACH
                );
            }
            Coulomb::None | Coulomb::Cutoff { .. } => {}
        }
        Ok(())
    }
}

/// The `beta` at which `erfc(beta * cutoff)` equals `tolerance`, GROMACS's `ewald-rtol`.
pub fn ewald_beta(cutoff: f64, tolerance: f64) -> f64 {
    splitting(libm::erfc, cutoff, tolerance)
}

/// The `beta` at which a `short_range_part` of `beta * cutoff` has fallen to `tolerance`.
pub(crate) fn splitting(short_range_part: fn(f64) -> f64, cutoff: f64, tolerance: f64) -> f64 {
    let mut low = 0.0;
    let mut high = 32.0;
    for _ in 0..64 {
        let middle = 0.5 * (low + high);
        *(if short_range_part(middle) > tolerance { &mut low } else { &mut high }) = middle;
    }
    low / cutoff
}
