//! All forces of a system together: its terms, and its virtual sites.

use std::ops::Range;

use kernels_gpu::molecules::dynamics::Step;
use kernels_gpu::molecules::dynamics::barostats::{VirialPart, Virials};
use kernels_gpu::molecules::global_state::Matrix;
use kernels_gpu::molecules::nonbonded::layout::{Cell, Point};
use kernels_gpu::molecules::nonbonded::sums::FIXED_RANGE;
use kernels_gpu::molecules::periodic::heightened;
use kernels_gpu::molecules::places::Places;
use kernels_gpu::molecules::virial::VIRIALS;

use super::global_state::Globals;
use super::listed::{FlexibleExclusions, Sites};
use super::nonbonded::{Coulomb, ListBuffers, Nonbonded, Output, Settings, System, tensor};
use super::term::{Energies, ForceStep, ForceTerm, Launches, Setup, VirialShare};
use super::{Potentials, TERMS};
use crate::device::Buffer;
use crate::error::require;
use crate::formats::Sections;
use crate::molecules::system::perturbation::Perturbation;
use crate::molecules::system::slab::Slab;
use crate::molecules::system::{AtomNames, MolecularSystem};
use crate::{Device, Result};

/// The fixed-point values of 1 kJ/mol/nm. Runs use the first. Each further one is 2^32 times coarser, which still
/// keeps every bit of a force that is past the range of the one before. The last holds any `f32`.
const FIXED_SCALES: [f32; 4] = [power_of_two(24), power_of_two(-8), power_of_two(-40), power_of_two(-72)];

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}

/// From so many atoms on, a multiprocessor gets more than two blocks of a mesh's transforms.
const MANY_ATOMS: usize = 1 << 18;

/// What an evaluation sums besides the forces.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Nothing,
    /// The virial, for a barostat.
    Virial,
    Everything,
}

pub struct ForceField {
    pub device: Device,
    /// It has the atoms' slots and the sums of their forces, which all terms share.
    pub nonbonded: Nonbonded,
    pub globals: Globals,
    pub names: AtomNames,
    pub cutoff: f64,
    pub slab: Option<Slab>,
    /// Each with its part of `totals`.
    terms: Vec<(Box<dyn ForceTerm>, Range<usize>)>,
    sites: Sites,
    deterministic: bool,
    has_mesh: bool,
    cell: Buffer<Point>,
    /// What spreading the sites' forces does to the virial, and then the terms' totals. One copy reads them all.
    totals: Buffer<f64>,
    virial: VirialLayout,
    virial_parts: Buffer<VirialPart>,
}

/// Where the virial is among the totals.
struct VirialLayout {
    parts: Vec<VirialPart>,
    times_volume: f64,
}

impl VirialLayout {
    fn of(terms: &[(Box<dyn ForceTerm>, Range<usize>)]) -> Self {
        let of_sites = VirialPart { start: 0, factor: 1.0 };
        let mut layout = Self { parts: vec![of_sites], times_volume: 0.0 };
        for (term, totals) in terms {
            let mut add = |start: usize, factor| {
                assert!(start + VIRIALS <= totals.len(), "the virial of {} is past its totals", term.name());
                layout.parts.push(VirialPart { start: (totals.start + start) as u64, factor });
            };
            match term.virial() {
                VirialShare::None => {}
                VirialShare::Summed { start, factor } => add(start, factor),
                VirialShare::Repeated { start, stride } => {
                    (start..totals.len()).step_by(stride).for_each(|start| add(start, 1.0));
                }
                VirialShare::TimesVolume(share) => layout.times_volume += share,
            }
        }
        layout
    }

    fn sum(&self, totals: &[f64], volume: f64) -> Matrix {
        let share = |part: &VirialPart, element: usize| part.factor * totals[part.start as usize + element];
        let mut virial = tensor(|element| self.parts.iter().map(|part| share(part, element)).sum());
        (0..3).for_each(|axis| virial[axis][axis] += self.times_volume / volume);
        virial
    }
}

impl ForceField {
    /// With the terms that the system has, and a caller's `further` ones. If it is `deterministic`, forces are summed
    /// in fixed point.
    pub fn new(
        device: &Device,
        system: &MolecularSystem,
        deterministic: bool,
        further: Vec<Box<dyn ForceTerm>>,
    ) -> Result<Self> {
        let settings = Settings { deterministic, ..system.pairs };
        let mut cell = system.box_vectors;
        if let Some(slab) = &system.slab {
            slab.check_heights(
                cell[2][2],
                settings.cutoff,
                system.positions.iter().map(|position| position[2]),
            )?;
            cell = heightened(cell, slab.height_factor);
        }
        let remainder =
            system.alchemy.as_ref().map(|_| Perturbation::of(system).remainder_of(system.topology));
        let unperturbed =
            &MolecularSystem { topology: remainder.as_ref().unwrap_or(system.topology), ..system.clone() };
        let atoms = System::of(unperturbed.topology, cell, system.positions)?;
        let flexible = match settings.coulomb {
            Coulomb::Ewald { beta, .. } => Some(FlexibleExclusions::new(unperturbed, beta, settings.cutoff)?),
            _ => None,
        };
        let omitted =
            flexible.as_ref().map(|flexible| flexible.flags(unperturbed.topology)).unwrap_or_default();
        let mut nonbonded = Nonbonded::omitting(device, settings, &atoms, &omitted)?;
        nonbonded.set_fixed_scale(FIXED_SCALES[0]);
        check_skew(&nonbonded, &cell)?;

        let setup = Setup {
            device,
            system,
            unperturbed,
            deterministic,
            nonbonded: &nonbonded,
            flexible_exclusions: flexible.as_ref(),
        };
        let registered = TERMS.iter().filter_map(|registration| (registration.new)(&setup).transpose());
        let mut terms = Vec::new();
        let mut total_count = VIRIALS;
        for term in registered.chain(further.into_iter().map(Ok)) {
            let term = term?;
            let totals = total_count..total_count + term.total_count();
            total_count = totals.end;
            terms.push((term, totals));
        }
        let virial = VirialLayout::of(&terms);
        let mut field = Self {
            device: device.clone(),
            globals: Globals::new(device, system)?,
            names: AtomNames::new(system.topology),
            cutoff: settings.cutoff,
            slab: system.slab.clone(),
            sites: Sites::new(device, system)?,
            deterministic,
            has_mesh: matches!(settings.coulomb, Coulomb::Ewald { .. }) || settings.dispersion_mesh.is_some(),
            cell: device.upload(&Cell::rounded(cell).rows())?,
            totals: device.upload(&vec![0.0; total_count])?,
            virial_parts: device.upload(&virial.parts)?,
            virial,
            nonbonded,
            terms,
        };
        if !field.sites.is_empty() {
            field.nonbonded.begin_search(ListBuffers::default())?;
            field.nonbonded.end_search()?;
            field.place_sites()?;
            field.nonbonded.unsort_points()?;
        }
        Ok(field)
    }

    pub fn places(&self) -> Places {
        self.nonbonded.places(self.cell.span())
    }

    /// Sorts the atoms and builds all lists, with these buffers. Returns whether that outdates recorded launches.
    pub fn search(&mut self, buffers: ListBuffers) -> Result<bool> {
        self.nonbonded.begin_search(buffers)?;
        let mut is_outdated = false;
        let step = plain_step(&self.globals, &mut self.nonbonded, &self.cell, 0);
        for (term, _) in &mut self.terms {
            // SAFETY: the term was made for this system, and the search has given each atom a slot.
            is_outdated |= unsafe { term.follow_search(&step) }?;
        }
        Ok(self.nonbonded.end_search()? || is_outdated)
    }

    /// How many times as tall as the box its periodic cell is.
    pub fn height_factor(&self) -> f64 {
        self.slab.as_ref().map_or(1.0, |slab| slab.height_factor)
    }

    /// Makes positions that have come from the slots true, in a box of these vectors.
    pub fn unwrapped(&self, vectors: &Matrix, mut positions: Vec<[f32; 3]>) -> Vec<[f32; 3]> {
        if let Some(slab) = &self.slab {
            slab.unwrap(vectors[2][2], &mut positions);
        }
        positions
    }

    /// Takes another box, and returns it with the least tilts that give the same images. A search must follow.
    pub fn set_box(&mut self, vectors: Matrix) -> Result<Matrix> {
        self.nonbonded.set_box(heightened(vectors, self.height_factor()))?;
        let mut upright = self.nonbonded.box_vectors();
        self.cell.write(0, &Cell::rounded(upright).rows())?;
        upright[2][2] = vectors[2][2];
        Ok(upright)
    }

    /// Takes the box of other `positions`, or else keeps the `present` one. A search must follow.
    pub fn replace_box(&mut self, vectors: Matrix, positions: &[[f32; 3]], present: Matrix) -> Result<()> {
        if let Some(slab) = &self.slab {
            slab.check_heights(
                vectors[2][2],
                self.cutoff,
                positions.iter().map(|position| position[2].into()),
            )?;
        }
        self.set_box(vectors)?;
        let cell = heightened(vectors, self.height_factor());
        check_skew(&self.nonbonded, &cell).or_else(|error| self.set_box(present).and(Err(error)))
    }

    /// A further sentence for a message, on where this system's terms have no finite force. Empty if they have no limits.
    pub fn limits(&self) -> String {
        let limits = Vec::from_iter(self.terms.iter().filter_map(|(term, _)| term.limit()));
        if limits.is_empty() {
            String::new()
        } else {
            format!(". A force is also not finite where {}", limits.join(", or "))
        }
    }

    /// The first [`ForceTerm::fault_at`] this time.
    pub fn fault_at(&self, time: f64) -> Option<String> {
        self.terms.iter().find_map(|(term, _)| term.fault_at(time))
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

    /// Whether no bit may depend on the run.
    pub fn is_deterministic(&self) -> bool {
        self.deterministic
    }

    /// The most that the forces on one atom may add up to in a run, if they are summed in fixed point.
    pub fn fixed_range(&self) -> Option<f32> {
        self.deterministic.then_some(FIXED_RANGE / FIXED_SCALES[0])
    }

    /// Measures the step of that age, and waits for each atom's force. In fixed point, one that is out of range is
    /// summed again at a coarser scale, so only one that is not finite in floating point either stays so.
    pub fn forces(&mut self, age: u32) -> Result<Vec<[f64; 3]>> {
        let is_finite = |force: &[f64; 3]| force.iter().all(|part| part.is_finite());
        self.add_forces(age, Measure::Everything)?;
        let mut forces = self.nonbonded.take_sums()?;
        for &scale in &FIXED_SCALES[1..] {
            if !self.deterministic || forces.iter().all(is_finite) {
                break;
            }
            self.nonbonded.set_fixed_scale(scale);
            let coarse = self.add_forces(age, Measure::Everything).and_then(|()| self.nonbonded.take_sums());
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

    /// Queues all forces of the step of that age into the slots' sums, which are zero, and any totals.
    pub fn add_forces(&mut self, age: u32, measure: Measure) -> Result<()> {
        self.prune_and_add_forces(false, age, measure)
    }

    /// As [`add_forces`](Self::add_forces). If it `prunes` the lists first, only the terms that walk those wait for that.
    pub fn prune_and_add_forces(&mut self, prunes: bool, age: u32, measure: Measure) -> Result<()> {
        let fork = self.device.fork()?;
        if prunes {
            self.nonbonded.prune()?;
        }
        let totals = self.totals.span();
        let part = |range: &Range<usize>| {
            (measure != Measure::Nothing).then(|| totals.skip(range.start as u32).first(range.len() as u32))
        };
        for (term, range) in &mut self.terms {
            let launches = term.launches();
            let mut step = ForceStep {
                totals: part(range),
                is_reported: measure == Measure::Everything,
                ..plain_step(&self.globals, &mut self.nonbonded, &self.cell, age)
            };
            // SAFETY: the term was made for this system, and a search has given each atom a slot.
            let mut queue = || unsafe { term.add_forces(&mut step) };
            match launches {
                Launches::InOrder => queue()?,
                Launches::Concurrent => fork.beside(queue)?,
                Launches::None => {}
            }
        }
        // SAFETY: the spans are this system's, and this waits for all the terms.
        unsafe { self.sites.spread(self.places(), part(&(0..VIRIALS))) }
    }

    /// The percentage of shared memory with which a mesh's blocks fit in beside those of the pairs.
    pub fn carveout(&self) -> Option<u32> {
        let is_large = self.nonbonded.charges().len() >= MANY_ATOMS;
        (self.has_mesh && !self.device.info().is_shared).then_some(if is_large { 70 } else { 50 })
    }

    /// Whether any term [`needs_host`](ForceTerm::needs_host).
    pub fn needs_host(&self) -> bool {
        self.terms.iter().any(|(term, _)| term.needs_host())
    }

    /// Whether any term has constraints of its own.
    pub fn has_constraints(&self) -> bool {
        self.terms.iter().any(|(term, _)| term.has_constraints())
    }

    /// Queues those, with their virial if the step `measures`.
    ///
    /// # Safety
    /// The update must be one of this system.
    pub unsafe fn constrain(&self, update: Step, measures: bool) -> Result<()> {
        for (term, range) in self.terms.iter().filter(|(term, _)| term.has_constraints()) {
            let totals = self.totals.span().skip(range.start as u32).first(range.len() as u32);
            // SAFETY: the caller's promise.
            unsafe { term.constrain(update, measures.then_some(totals)) }?;
        }
        Ok(())
    }

    /// For a barostat's kernel.
    pub fn virials(&self) -> Virials {
        Virials {
            totals: self.totals.span(),
            parts: self.virial_parts.span(),
            times_volume: self.virial.times_volume,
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
        let mut energies = Energies::default();
        for (term, range) in &self.terms {
            term.report(&totals[range.clone()], volume, &mut energies);
        }
        energies.with_virial(self.virial.sum(totals, volume))
    }

    /// The [`ForceTerm::readings`] of the term with this name.
    pub fn readings(&self, name: &str) -> Result<Vec<f64>> {
        self.terms
            .iter()
            .find(|(term, _)| term.name() == name)
            .map_or(Ok(Vec::new()), |(term, _)| term.readings())
    }

    /// Adds the state of each term that has one.
    pub fn save(&self, sections: &mut Sections) -> Result<()> {
        for (term, _) in &self.terms {
            if let Some(state) = term.save()? {
                sections.put(&section_of(term.name()), &state);
            }
        }
        Ok(())
    }

    pub fn restore(&mut self, sections: &Sections) -> Result<()> {
        for (term, _) in &mut self.terms {
            if let Some(state) = sections.optional(&section_of(term.name()))? {
                term.restore(&state)?;
            }
        }
        Ok(())
    }
}

/// A step that sums nothing but forces.
fn plain_step<'a>(
    globals: &Globals,
    nonbonded: &'a mut Nonbonded,
    cell: &Buffer<Point>,
    age: u32,
) -> ForceStep<'a> {
    ForceStep {
        context: globals.context(age),
        totals: None,
        is_reported: false,
        path: globals.path_spans(),
        number: globals.searched_at.wrapping_add(age.into()),
        steady_lambdas: globals.steady_lambdas(),
        nonbonded,
        cell: cell.span(),
    }
}

/// Where a checkpoint has the state of the term with this name.
pub fn section_of(term: &str) -> String {
    format!("force/{term}")
}

/// Kernels take the box as it is given, so it must be the one that the lists were made for.
fn check_skew(nonbonded: &Nonbonded, vectors: &Matrix) -> Result<()> {
    require!(
        nonbonded.box_vectors() == *vectors,
        "the box {vectors:?} is too skewed: no vector may reach more than half way along an earlier one"
    );
    Ok(())
}
