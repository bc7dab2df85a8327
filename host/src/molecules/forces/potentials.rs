//! The energies of all terms, by GROMACS's names and in its order.

use super::alchemy::FreeEnergyReport;
use super::listed;

/// The unit of energy.
pub const ENERGY: &str = "kJ/mol";

/// Takes a term's name, unit and value.
pub type Put<'a> = &'a mut dyn FnMut(&str, &'static str, f64);

/// Something that a term reports, and that is no further part of the potential energy.
#[derive(Clone, Debug, PartialEq)]
struct Observable {
    name: String,
    unit: &'static str,
    value: f64,
    /// The energy that it follows in GROMACS's list, unless it comes after the tensors.
    follows: Option<&'static str>,
}

/// What the forces of one state amount to.
#[derive(Clone, Debug, PartialEq)]
pub struct Potentials {
    /// Each term by GROMACS's name and in its order, and last their sum, `Potential`.
    pub energies: Vec<(&'static str, f64)>,
    /// Minus half the sum of position times force, with the dispersion correction and without constraints.
    pub virial: [[f64; 3]; 3],
    /// The dispersion correction's part of the pressure, in bar, if the input asks for a correction.
    pub dispersion_pressure: Option<f64>,
    /// How the energy depends on lambda, in a free-energy run.
    pub free_energy: Option<FreeEnergyReport>,
    observables: Vec<Observable>,
}

impl Potentials {
    /// Calls `put` with the energies, and with the observables that stand among them.
    pub fn list_energies(&self, put: Put) {
        for &(name, energy) in &self.energies {
            put(name, ENERGY, energy);
            self.list_after(Some(name), put);
        }
    }

    /// Calls `put` with the derivatives by lambda, if there are any.
    pub fn list_slopes(&self, put: Put) {
        self.free_energy.iter().for_each(|report| report.list(put));
    }

    /// Calls `put` with the other observables.
    pub fn list_observables(&self, put: Put) {
        self.list_after(None, put);
    }

    fn list_after(&self, energy: Option<&str>, put: Put) {
        let following = self.observables.iter().filter(|observable| observable.follows == energy);
        following.for_each(|Observable { name, unit, value, .. }| put(name, unit, *value));
    }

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
    MeshDispersion,
    PositionRestraint,
    DistanceRestraint,
    Restraint,
    Pull,
    External,
}

/// Gathers what the terms report.
#[derive(Default)]
pub struct Energies {
    list: Vec<(EnergyKind, &'static str, f64)>,
    observables: Vec<Observable>,
    /// `Pres. DC`, in bar.
    pub dispersion_pressure: Option<f64>,
    pub(super) free_energy: Option<FreeEnergyReport>,
}

impl Energies {
    /// The report of a free-energy run, which the first of its terms has opened.
    pub(super) fn alchemical(&mut self) -> &mut FreeEnergyReport {
        self.free_energy.as_mut().expect("only a free-energy run has perturbed terms")
    }

    /// Adds to the energy of that name, in kJ/mol. Those of a kind stand in GROMACS's order, or else as they first come.
    pub fn add(&mut self, kind: EnergyKind, name: &'static str, energy: f64) {
        match self.list.iter_mut().find(|(_, known, _)| *known == name) {
            Some((.., sum)) => *sum += energy,
            None => self.list.push((kind, name, energy)),
        }
    }

    /// Reports an observable. It stands after the energy that it `follows`, or else after the tensors.
    pub fn observe(&mut self, name: String, unit: &'static str, value: f64, follows: Option<&'static str>) {
        self.observables.push(Observable { name, unit, value, follows });
    }

    /// Adds to an observable that an earlier term has reported.
    pub fn add_to_observable(&mut self, name: &str, value: f64) {
        if let Some(observable) = self.observables.iter_mut().find(|observable| observable.name == name) {
            observable.value += value;
        }
    }

    pub(super) fn with_virial(mut self, virial: [[f64; 3]; 3]) -> Potentials {
        self.list.sort_by_key(|&(kind, name, _)| (kind, listed::place_of(name)));
        let mut energies: Vec<_> = self.list.into_iter().map(|(_, name, energy)| (name, energy)).collect();
        energies.push(("Potential", energies.iter().map(|(_, energy)| energy).sum()));
        Potentials {
            energies,
            virial,
            dispersion_pressure: self.dispersion_pressure,
            free_energy: self.free_energy,
            observables: self.observables,
        }
    }
}
