//! Short-range forces between pairs of atoms, with their pair lists. `crate::nonbonded` is the public part.

mod atoms;
mod borrowed;
mod cpu;
mod forces;
mod from_topology;
mod grid;
mod lattice;
mod lists;
#[doc(hidden)]
pub mod oracle;
mod overlap;
mod own;
mod plan;
mod potential;
mod resident;
pub(crate) mod samples;
mod status;
mod system;

use kernels_gpu::molecules::nonbonded::layout::{Point, position_of, status::SUSPECT};
use kernels_gpu::molecules::nonbonded::term::tally;

pub use crate::molecules::system::pair_settings::{Coulomb, Modifier, Settings, ewald_beta};
pub use own::{Configuration, PairEvaluation, PairForces};
pub use system::{CombinationRule, MAX_ATOMS, MAX_TYPES, PairTable, System};

use crate::device::DeviceKind;
use crate::error::require;
use crate::tune::{Autotuner, Cache};
use crate::{Device, Result};
use atoms::Atoms;
use forces::Forces;
use grid::GridShape;
use lattice::Lattice;
pub use lists::ListBuffers;
use lists::PairLists;
pub(crate) use plan::{Output, Plan};
pub(crate) use potential::pair_constants;
use potential::{CoulombForm, LennardJonesForm, Potential};
use status::Status;

/// Everything that the forces amount to.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The force on each atom.
    pub forces: Vec<[f64; 3]>,
    /// The Lennard-Jones energy: GROMACS's `LJ (SR)`.
    pub lennard_jones: f64,
    /// The electrostatic energy, with the excluded pairs and the self term: GROMACS's `Coulomb (SR)`.
    pub coulomb: f64,
    /// Minus half the sum over pairs of separation times force, so repulsion is negative.
    pub virial: [[f64; 3]; 3],
    /// Pairs inside the cutoff that are not excluded.
    pub pairs: u64,
    /// Pairs inside the Lennard-Jones cutoff that are not excluded.
    pub lennard_jones_pairs: u64,
    /// Excluded pairs inside the cutoff.
    pub excluded_pairs: u64,
}

/// A system on a device, with its pair lists.
pub struct Nonbonded {
    lattice: Lattice,
    settings: Settings,
    atoms: Atoms,
    lists: PairLists,
    forces: Forces,
    status: Status,
    /// Whether the slots and the lists have yet to see the last positions.
    moved: bool,
    cache: Option<Cache>,
    /// By [`Output`], from its first use on.
    tuners: [Option<Autotuner<Plan>>; 2],
}

impl Nonbonded {
    /// Checks a system, and copies it to the device. The autotuner uses the user's cache.
    pub fn new(device: &Device, settings: Settings, system: &System) -> Result<Self> {
        Self::omitting(device, settings, system, &[])
    }

    /// Leaves the exclusions whose place in `omitted` is true to another term: they get nothing at all here.
    pub(crate) fn omitting(
        device: &Device,
        settings: Settings,
        system: &System,
        omitted: &[bool],
    ) -> Result<Self> {
        settings.check()?;
        system.check()?;
        let lattice = Lattice::new(system.cell, settings.cutoff)?;
        lattice.warn_of_rounding(settings.cutoff);
        let potential = Potential::new(&settings, system);
        let points = points_of(&lattice, &potential, &system.positions)?;
        let shape = GridShape::new(&lattice, settings.cutoff, &points)?;
        let atoms = Atoms::new(device, system, omitted, &potential, lattice.cell(), shape, &points)?;
        // Listing the atoms without Lennard-Jones terms apart saves arithmetic, but scatters the atomics. On a GPU
        // those are what limits the cheapest charged kernel.
        let is_cheapest = (potential.coulomb, potential.lennard_jones)
            == (CoulombForm::ReactionField, LennardJonesForm::Geometric);
        let gains_from_parts = !is_cheapest || device.info().kind == DeviceKind::Cpu;
        let tail_start =
            potential.tail_start().filter(|_| plan::takes_hopper_kernels(device, settings.deterministic));
        Ok(Self {
            lists: PairLists::new(&atoms, &settings, &lattice, gains_from_parts, tail_start)?,
            forces: Forces::new(&atoms, potential, settings.deterministic)?,
            status: Status::new(device)?,
            lattice,
            settings,
            atoms,
            moved: true,
            cache: Cache::of_user(),
            tuners: [None, None],
        })
    }

    /// Sets where the autotuner keeps its winners, or that it keeps none. It then starts again.
    pub fn set_cache(&mut self, cache: Option<Cache>) {
        self.cache = cache;
        self.tuners = [None, None];
    }

    /// Moves the atoms, any distance. The lists are kept for as long as they cannot miss a pair.
    pub fn set_positions(&mut self, positions: &[[f64; 3]]) -> Result<()> {
        let given = positions.len();
        let count = self.atoms.points.len();
        require!(given == count, "there are {given} positions for {count} atoms");
        let points = points_of(&self.lattice, &self.forces.potential, positions)?;
        self.moved = true;
        self.atoms.points.write(0, &points)
    }

    /// The force on each atom, by the fastest way.
    pub fn forces(&mut self) -> Result<Vec<[f64; 3]>> {
        // The fast kernel cannot tell an overlap that matters from one that does not.
        if !self.evaluate_plausibly(self.output_for_forces())? {
            return Ok(self.evaluate()?.forces);
        }
        self.read_forces()
    }

    /// Forces, energies and virial.
    pub fn evaluate(&mut self) -> Result<Evaluation> {
        let totals = self.observe()?;
        Ok(Evaluation { forces: self.read_forces()?, ..totals })
    }

    /// Energies and virial. The forces stay on the device.
    fn observe(&mut self) -> Result<Evaluation> {
        if !self.evaluate_plausibly(Output::Everything)? {
            let forces = self.forces.results.read(self.atoms.points.len())?;
            return Err(overlap::name_the_atoms(
                &self.atoms,
                &self.lattice,
                &self.forces.potential,
                &forces,
                self.settings.deterministic,
            )?);
        }
        let totals = self.forces.totals(&self.atoms)?;
        require!(
            totals.iter().all(|total| total.is_finite()),
            "an energy or the virial overflows single precision"
        );
        Ok(Evaluation {
            forces: Vec::new(),
            lennard_jones: totals[tally::LENNARD_JONES],
            coulomb: totals[tally::COULOMB] + self.forces.potential.self_energy,
            virial: tensor(|element| 0.0 - 0.5 * totals[tally::VIRIAL + element]),
            pairs: totals[tally::INCLUDED] as u64,
            lennard_jones_pairs: totals[tally::LENNARD_JONES_PAIRS] as u64,
            excluded_pairs: (totals[tally::PAIRS] - totals[tally::INCLUDED]) as u64,
        })
    }

    /// Whether the autotuner has settled, for each of [`forces`](Self::forces) and [`evaluate`](Self::evaluate)
    /// that has been called.
    pub fn is_tuned(&self) -> bool {
        self.tuners.iter().any(Option::is_some) && self.tuners.iter().flatten().all(Autotuner::is_complete)
    }

    /// How many times the lists have been built by a search, and how many times pruned.
    pub fn list_builds(&self) -> [u64; 2] {
        self.lists.builds
    }

    /// Leaves the forces on the device, and returns whether none of them is suspect.
    fn evaluate_plausibly(&mut self, output: Output) -> Result<bool> {
        self.follow()?;
        self.add_forces(output)?;
        self.forces.collect(&self.atoms, output, &self.status)?;
        Ok(self.status.take()?[SUSPECT as usize] == 0)
    }

    fn read_forces(&self) -> Result<Vec<[f64; 3]>> {
        let forces = self.forces.results.read(self.atoms.points.len())?;
        Ok(forces.into_iter().map(|force| position_of(force).map(f64::from)).collect())
    }
}

/// The single stages, for the benchmark. Those after the first need lists that are up to date.
impl Nonbonded {
    pub(crate) fn follow(&mut self) -> Result<()> {
        if self.moved {
            self.lists.follow(&mut self.atoms, &mut self.status)?;
            self.moved = false;
        }
        Ok(())
    }

    pub(crate) fn output_for_forces(&self) -> Output {
        if self.forces.potential.has_force_kernel() { Output::Forces } else { Output::Everything }
    }

    pub(crate) fn tuner(&mut self, output: Output) -> Result<&mut Autotuner<Plan>> {
        let place = &mut self.tuners[output as usize];
        let new = || {
            plan::tuner(
                &self.atoms,
                &self.forces.potential,
                output,
                self.settings.deterministic,
                self.cache.clone(),
            )
        };
        let tuner = place.take().map_or_else(new, Ok)?;
        Ok(place.insert(tuner))
    }

    pub(crate) fn add_forces(&mut self, output: Output) -> Result<()> {
        assert!(!self.moved);
        self.tuner(output)?;
        let tuner = self.tuners[output as usize].as_mut().expect("made just now");
        tuner.run(|plan| self.forces.add(&self.atoms, &self.lists, output, plan))
    }

    pub(crate) fn rebuild(&mut self) -> Result<()> {
        self.lists.rebuild(&mut self.atoms, &mut self.status)
    }

    pub(crate) fn prune(&mut self) -> Result<()> {
        assert!(!self.moved);
        self.lists.prune(&self.atoms)
    }

    /// All that an ordinary step does, without waiting: positions in, forces, and forces out.
    pub(crate) fn step(&mut self) -> Result<()> {
        let output = self.output_for_forces();
        self.lists.gather(&mut self.atoms, &self.status)?;
        self.add_forces(output)?;
        self.forces.collect(&self.atoms, output, &self.status)
    }

    /// The winner's launch with the kernels that lack one of its optimisations each, if this system has those.
    pub(crate) fn baselines(&mut self) -> Result<Vec<(&'static str, Plan)>> {
        let best = self.tuner(Output::Forces)?.best();
        Ok(best.baselines())
    }

    pub(crate) fn add_forces_by(&mut self, output: Output, plan: &Plan) -> Result<()> {
        assert!(!self.moved);
        self.forces.add(&self.atoms, &self.lists, output, plan)
    }

    /// The forces that [`add_forces`](Self::add_forces) has piled up, which it then forgets.
    pub(crate) fn take_sums(&mut self) -> Result<Vec<[f64; 3]>> {
        self.forces.collect(&self.atoms, Output::Everything, &self.status)?;
        self.status.take()?;
        self.read_forces()
    }
}

/// Wrapped before they are rounded, so that an atom far outside the box loses nothing.
fn points_of(lattice: &Lattice, potential: &Potential, positions: &[[f64; 3]]) -> Result<Vec<Point>> {
    let atoms = positions.iter().zip(&potential.charges).enumerate();
    atoms
        .map(|(atom, (&position, &charge))| Ok(lattice::point(lattice.wrap(atom, position)?, charge)))
        .collect()
}

/// A symmetric tensor from its six elements, in the kernels' order.
pub(crate) fn tensor(element: impl Fn(usize) -> f64) -> [[f64; 3]; 3] {
    let mut tensor = [[0.0; 3]; 3];
    for (index, [row, column]) in tally::VIRIAL_AXES.into_iter().enumerate() {
        tensor[row][column] = element(index);
        tensor[column][row] = element(index);
    }
    tensor
}
