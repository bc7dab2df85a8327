//! The energies of all terms, by GROMACS's names and in its order.

/// What the forces of one state amount to.
#[derive(Clone, Debug, PartialEq)]
pub struct Potentials {
    /// Each term by GROMACS's name and in its order, and last their sum, `Potential`.
    pub energies: Vec<(&'static str, f64)>,
    /// Minus half the sum of position times force, with the dispersion correction and without constraints.
    pub virial: [[f64; 3]; 3],
    /// The dispersion correction's part of the pressure, in bar, if the input asks for a correction.
    pub dispersion_pressure: Option<f64>,
}

impl Potentials {
    /// The whole potential energy.
    pub fn total(&self) -> f64 {
        self.energies.last().expect("there is always a sum").1
    }
}

/// Where an energy stands in GROMACS's list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum EnergyKind {
    Bonded,
    VanDerWaals,
    Electrostatic,
    Restraint,
}

/// Gathers what the terms report.
#[derive(Default)]
pub struct Energies {
    list: Vec<(EnergyKind, &'static str, f64)>,
    /// `Pres. DC`, in bar.
    pub dispersion_pressure: Option<f64>,
}

impl Energies {
    /// Adds to the energy of that name, in kJ/mol. Those of a kind stand in the order in which they first come.
    pub fn add(&mut self, kind: EnergyKind, name: &'static str, energy: f64) {
        match self.list.iter_mut().find(|(_, known, _)| *known == name) {
            Some((.., sum)) => *sum += energy,
            None => self.list.push((kind, name, energy)),
        }
    }

    pub(super) fn with_virial(mut self, virial: [[f64; 3]; 3]) -> Potentials {
        self.list.sort_by_key(|(kind, ..)| *kind);
        let mut energies: Vec<_> = self.list.into_iter().map(|(_, name, energy)| (name, energy)).collect();
        energies.push(("Potential", energies.iter().map(|(_, energy)| energy).sum()));
        Potentials { energies, virial, dispersion_pressure: self.dispersion_pressure }
    }
}
