//! How far an atom strays along a line, if no force acts on it.

use crate::molecules::system::site_definitions::site_definitions;
use crate::molecules::system::topology::{ForceField, MoleculeType};

/// Gauss and Legendre's rule for the cosine between a constraint and the line, with the weights.
const COSINES: [(f64, f64); 4] =
    [(0.183_435, 0.362_684), (0.525_532, 0.313_707), (0.796_666, 0.222_381), (0.960_290, 0.101_228)];

/// Motions that agree to this part are taken as one, with the larger values.
const RESOLUTION: f64 = 0.02;

/// An atom moves with a centre of mass, and a constrained one also swings around that.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// The inverse mass of the centre.
    glide: f64,
    /// The inverse of the effective mass of the swing.
    swing: f64,
    /// The atom's distance from the centre.
    arm: f64,
}

impl Motion {
    /// Of each atom of a molecule.
    pub fn of_atoms(force_field: &ForceField, molecule: &MoleculeType) -> Vec<Self> {
        let mass = |atom: u32| molecule.atoms[atom as usize].mass;
        let inverse = |mass: f64| if mass > 0.0 { mass.recip() } else { 0.0 };
        let mut glides: Vec<f64> = molecule.atoms.iter().map(|atom| inverse(atom.mass)).collect();
        // A molecule whose sites cannot be built is refused before it runs.
        for definition in site_definitions(force_field, &molecule.interactions).unwrap_or_default() {
            let from = definition.atoms.iter().map(|&atom| glides[atom as usize]);
            glides[definition.site as usize] = if definition.form.is_linear() {
                let weights =
                    [1.0 - definition.values.iter().sum::<f64>()].into_iter().chain(definition.values);
                weights.zip(from).map(|(weight, glide)| weight * weight * glide).sum()
            } else {
                from.fold(0.0, f64::max)
            };
        }

        // Only the constraint to the heaviest partner counts. The others could only hold the atom back more.
        let mut motions: Vec<Self> =
            glides.into_iter().map(|glide| Self { glide, ..Self::default() }).collect();
        for ([a, b], length) in molecule.constraints(force_field) {
            let glide = inverse(mass(a) + mass(b));
            for (atom, partner) in [(a, b), (b, a)] {
                if length > 0.0 && mass(atom) > 0.0 && glide < motions[atom as usize].glide {
                    let share = mass(partner) * glide;
                    motions[atom as usize] = Self { glide, swing: share / mass(atom), arm: share * length };
                }
            }
        }
        motions
    }

    /// A key that nearly equal motions share.
    pub fn key(self) -> [i32; 3] {
        [self.glide, self.swing, self.arm].map(|value| (value.ln() / RESOLUTION).floor() as i32)
    }

    /// A motion that goes as far as either.
    pub fn covering(self, other: Self) -> Self {
        Self {
            glide: self.glide.max(other.glide),
            swing: self.swing.max(other.swing),
            arm: self.arm.max(other.arm),
        }
    }

    /// The displacement as a mixture of Gaussians: their variances and weights. `spread` is the variance of a
    /// free atom of unit mass.
    pub fn gaussians(self, spread: f64) -> Vec<(f64, f64)> {
        if self.arm == 0.0 {
            return vec![(spread * self.glide, 1.0)];
        }
        // On a sphere the chord falls behind the arc. This is a Pade form of its variance, held at its peak.
        let turn = (spread * self.swing / self.arm.powi(2)).min(22.5_f64.sqrt());
        let chord = self.arm.powi(2) * turn / (1.0 + turn / 3.0 + turn * turn / 22.5);
        COSINES.map(|(cosine, weight)| (spread * self.glide + chord * (1.0 - cosine * cosine), weight)).into()
    }
}
