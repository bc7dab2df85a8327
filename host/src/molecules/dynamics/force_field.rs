//! All forces of a system together: pairs, the mesh, listed interactions and virtual sites.

use kernels_gpu::molecules::dynamics::couple::Virials;
use kernels_gpu::molecules::nonbonded::layout::{Cell, Point};
use kernels_gpu::molecules::nonbonded::sums::FIXED_RANGE;
use kernels_gpu::molecules::nonbonded::term::tally;
use kernels_gpu::molecules::places::Places;

use super::names::AtomNames;
use super::options;
use crate::device::{Buffer, Span};
use crate::error::require;
use crate::formats::tpr::RunInput;
use crate::molecules::forces::listed::{FlexibleExclusions, Listed, Sites};
use crate::molecules::forces::nonbonded::{
    Coulomb, DispersionCorrection, Nonbonded, Output, from_run_input, tensor,
};
use crate::molecules::forces::pme::Mesh;
use crate::{Device, Result};

/// Where the parts of `totals` start. The pair kernel's tallies are first.
const MESH_ENERGY: usize = tally::COUNT;
const MESH_VIRIAL: usize = MESH_ENERGY + 1;
const SITE_VIRIAL: usize = MESH_VIRIAL + 6;
const LISTED_VIRIAL: usize = SITE_VIRIAL + 6;
const LISTED_ENERGIES: usize = LISTED_VIRIAL + 6;

/// GROMACS lists restraints after the nonbonded terms, and these before.
const LAST_TERMS: [&str; 3] = ["Position Rest.", "Flat-b. P-R.", "Dih. Rest."];

/// The fixed-point values of 1 kJ/mol/nm. Runs use the first. Each further one is 2^32 times coarser, which still
/// keeps every bit of a force that is past the range of the one before. The last holds any `f32`.
const FIXED_SCALES: [f32; 4] = [power_of_two(24), power_of_two(-8), power_of_two(-40), power_of_two(-72)];

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}

/// A net charge below this is the rounding of a topology.
const NEUTRAL: f64 = 0.01;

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

pub struct ForceField {
    pub device: Device,
    pub nonbonded: Nonbonded,
    pub names: AtomNames,
    pub cutoff: f64,
    mesh: Option<Mesh>,
    listed: Listed,
    sites: Sites,
    dispersion: Option<DispersionCorrection>,
    deterministic: bool,
    cell: Buffer<Point>,
    totals: Buffer<f64>,
}

impl ForceField {
    /// If it is `deterministic`, forces are summed in fixed point.
    pub fn new(device: &Device, input: &RunInput, deterministic: bool) -> Result<Self> {
        options::check_force_field(input)?;
        let (mut settings, system) = from_run_input(input)?;
        settings.deterministic = deterministic;
        let flexible = match settings.coulomb {
            Coulomb::Ewald { beta, .. } => Some(FlexibleExclusions::new(input, beta, settings.cutoff)?),
            _ => None,
        };
        let omitted = flexible.as_ref().map(|flexible| flexible.flags(&input.topology)).unwrap_or_default();
        let mut nonbonded = Nonbonded::omitting(device, settings, &system, &omitted)?;
        nonbonded.set_fixed_scale(FIXED_SCALES[0]);
        require!(
            nonbonded.box_vectors() == input.box_vectors,
            "the box {:?} is too skewed: no vector may reach more than half way along an earlier one",
            input.box_vectors
        );

        let grid = input.parameters.nonbonded.fourier_grid.map(|points| points as u32);
        let mesh = match settings.coulomb {
            Coulomb::Ewald { beta, .. } => {
                warn_of_net_charge(system.charges.iter().sum());
                Some(Mesh::new(device, grid, beta, nonbonded.charges(), settings.deterministic)?)
            }
            _ => None,
        };
        let listed = Listed::with_exclusions(device, input, flexible.as_ref())?;
        let mut field = Self {
            device: device.clone(),
            names: AtomNames::new(&input.topology),
            cutoff: settings.cutoff,
            sites: Sites::new(device, input)?,
            dispersion: DispersionCorrection::of(input),
            deterministic,
            cell: device.upload(&Cell::rounded(input.box_vectors).rows())?,
            totals: device.upload(&vec![0.0; LISTED_ENERGIES + listed.terms().len()])?,
            nonbonded,
            mesh,
            listed,
        };
        if !field.sites.is_empty() {
            field.nonbonded.search(0.0, 0.0)?;
            field.place_sites()?;
            field.nonbonded.unsort_points()?;
        }
        Ok(field)
    }

    pub fn places(&self) -> Places {
        self.nonbonded.places(self.cell.span())
    }

    /// Takes another box. A search must follow.
    pub fn set_box(&mut self, vectors: [[f64; 3]; 3]) -> Result<()> {
        self.nonbonded.set_box(vectors)?;
        self.cell.write(0, &Cell::rounded(vectors).rows())
    }

    /// Puts the virtual sites where their atoms now say.
    pub fn place_sites(&self) -> Result<()> {
        // SAFETY: the spans are this system's, and a search has given each atom a slot.
        unsafe { self.sites.place(self.places()) }
    }

    /// Gives the virtual sites among `velocities`, which are by atom, those that their atoms move them with.
    pub fn set_site_velocities(&self, velocities: &mut Buffer<Point>) -> Result<()> {
        assert_eq!(velocities.len(), self.nonbonded.charges().len());
        // SAFETY: the spans are this system's, and a search has given each atom a slot.
        unsafe { self.sites.set_velocities(self.places(), velocities.span()) }
    }

    /// The most that the forces on one atom may add up to in a run, if they are summed in fixed point.
    pub fn fixed_range(&self) -> Option<f32> {
        self.deterministic.then_some(FIXED_RANGE / FIXED_SCALES[0])
    }

    /// Measures the present state, and waits for each atom's force. In fixed point, one that is out of range is
    /// summed again at a coarser scale, so only one that is not finite in floating point either stays so.
    pub fn forces(&mut self) -> Result<Vec<[f64; 3]>> {
        let is_finite = |force: &[f64; 3]| force.iter().all(|part| part.is_finite());
        self.add_forces(true)?;
        let mut forces = self.nonbonded.take_sums()?;
        for &scale in &FIXED_SCALES[1..] {
            if !self.deterministic || forces.iter().all(is_finite) {
                break;
            }
            self.nonbonded.set_fixed_scale(scale);
            let coarse = self.add_forces(true).and_then(|()| self.nonbonded.take_sums());
            self.nonbonded.set_fixed_scale(FIXED_SCALES[0]);
            for (force, coarse) in forces.iter_mut().zip(coarse?).filter(|(force, _)| !is_finite(force)) {
                *force = coarse;
            }
        }
        Ok(forces)
    }

    /// Whether steps without energies have stopped timing their kernels, so that they can be recorded.
    pub fn is_tuned(&mut self) -> Result<bool> {
        let output = self.nonbonded.output_for_forces();
        Ok(output == Output::Everything || self.nonbonded.tuner(output)?.is_complete())
    }

    /// Queues all forces into the slots' sums, which are zero, and if they are `measured`, the totals.
    pub fn add_forces(&mut self, measured: bool) -> Result<()> {
        let fork = self.device.fork()?;
        match self.nonbonded.output_for_forces() {
            Output::Forces if !measured => self.nonbonded.add_forces_steadily(Output::Forces)?,
            _ => self.nonbonded.add_forces_untimed(Output::Everything)?,
        }
        if measured {
            self.nonbonded.sum_tallies(&mut self.totals)?;
        }
        let places = self.places();
        let totals = self.totals.span();
        let part = |start: usize| measured.then(|| totals.skip(start as u32));
        // SAFETY: the spans are this system's, and a search has given each atom a slot. Until the sites' turn, all
        // that branches share are the sums, to which they add atomically.
        unsafe {
            if let Some(mesh) = &mut self.mesh {
                fork.beside(|| mesh.add_forces(places.cell, places.points, places.sums, part(MESH_ENERGY)))?;
            }
            if !self.listed.terms().is_empty() {
                fork.beside(|| self.listed.add_forces(places, part(LISTED_VIRIAL)))?;
            }
            self.sites.spread(places, part(SITE_VIRIAL))
        }
    }

    /// For the barostat, with the virial of the constraints.
    pub fn virials(&self, constraints: Span<f64>) -> Virials {
        let part = |start: usize| self.totals.span().skip(start as u32);
        Virials {
            pairs: part(tally::VIRIAL),
            others: [part(MESH_VIRIAL), part(LISTED_VIRIAL), part(SITE_VIRIAL), constraints],
            dispersion: self.dispersion.as_ref().map_or(0.0, |correction| correction.virial_times_volume),
        }
    }

    /// The terms that there are, with no meaning to their values.
    pub fn blank_potentials(&self) -> Potentials {
        self.potentials_of(&vec![0.0; self.totals.len()], 1.0)
    }

    /// Waits for the forces that were last measured, in a box of this volume.
    pub fn potentials(&self, volume: f64) -> Result<Potentials> {
        Ok(self.potentials_of(&self.totals.read(self.totals.len())?, volume))
    }

    fn potentials_of(&self, totals: &[f64], volume: f64) -> Potentials {
        let listed = self.listed.terms().iter().copied().zip(totals[LISTED_ENERGIES..].iter().copied());
        let (last, mut energies): (Vec<_>, Vec<_>) = listed.partition(|(name, _)| LAST_TERMS.contains(name));
        let excluded = energies.pop_if(|(name, _)| *name == "Coulomb (SR)").map_or(0.0, |(_, energy)| energy);
        let dispersion = self.dispersion.as_ref();
        energies.push(("LJ (SR)", totals[tally::LENNARD_JONES]));
        energies.extend(
            dispersion.map(|terms| ("Disper. corr.", terms.energy + terms.energy_times_volume / volume)),
        );
        energies.push(("Coulomb (SR)", totals[tally::COULOMB] + excluded + self.nonbonded.self_energy()));
        energies.extend(self.mesh.as_ref().map(|_| ("Coul. recip.", totals[MESH_ENERGY])));
        energies.extend(last);
        energies.push(("Potential", energies.iter().map(|(_, energy)| energy).sum()));

        let mut virial = tensor(|element| {
            let others = [MESH_VIRIAL, SITE_VIRIAL, LISTED_VIRIAL].map(|start| totals[start + element]);
            others.iter().sum::<f64>() - 0.5 * totals[tally::VIRIAL + element]
        });
        for axis in 0..3 {
            virial[axis][axis] += dispersion.map_or(0.0, |terms| terms.virial_times_volume / volume);
        }
        Potentials { energies, virial, dispersion_pressure: dispersion.map(|terms| terms.pressure(volume)) }
    }
}

fn warn_of_net_charge(charge: f64) {
    if charge.abs() > NEUTRAL {
        log::warn!(
            "the system has a net charge of {charge:.2}, so PME adds a uniform background. The virial is the \
             derivative of that energy too, and the pressure therefore differs from GROMACS's"
        );
    }
}

pub fn volume_of(vectors: &[[f64; 3]; 3]) -> f64 {
    vectors[0][0] * vectors[1][1] * vectors[2][2]
}
