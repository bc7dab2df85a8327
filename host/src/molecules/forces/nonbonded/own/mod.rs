//! Forces from a pair potential of another crate, on the lists and sums of [`Nonbonded`].

mod cpu;
mod fault;
mod stale;
mod table;

use kernels_gpu::molecules::nonbonded::ForceArgs;
use kernels_gpu::molecules::nonbonded::layout::status::SUSPECT;
use kernels_gpu::molecules::nonbonded::own::{ENERGY, is_current};
use kernels_gpu::molecules::nonbonded::term::tally;
use kernels_gpu::pair::{PairKernel, PairPotential};

use super::plan::{self, Output, Plan};
use super::{Coulomb, MAX_TYPES, Modifier, Nonbonded, PairTable, Settings, System, tensor};
use crate::device::{DeviceKind, Kernel};
use crate::error::require;
use crate::tune::{Autotuner, Cache};
use crate::{Device, Result};
use table::Table;

/// Atoms in a periodic box, for [`PairForces`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Configuration {
    /// The box's vectors, as rows: the first along x, and the second in the xy plane. They may tilt any way.
    pub cell: [[f64; 3]; 3],
    /// Each atom's position, in or out of the box.
    pub positions: Vec<[f64; 3]>,
    /// Its type, from 0 and below [`MAX_TYPES`].
    pub types: Vec<u32>,
    /// Pairs of atoms, from 0, that do not interact. Order and repeats do not matter.
    pub exclusions: Vec<[u32; 2]>,
}

/// What [`PairForces::evaluate`] gives.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PairEvaluation {
    /// The force on each atom.
    pub forces: Vec<[f64; 3]>,
    /// The sum of the pairs' energies. Nothing is shifted, or added for those beyond the cutoff.
    pub energy: f64,
    /// Minus half the sum over pairs of separation times force, so repulsion is negative.
    pub virial: [[f64; 3]; 3],
    /// Pairs inside the cutoff that are not excluded.
    pub pairs: u64,
}

/// Atoms on a device, with their pair lists and a [`PairPotential`] of your own.
///
/// The crate in `examples/own-potential` shows all of it. Positions and pair terms are `f32`, and the limits on
/// the box and the cutoff are those of [`Nonbonded`].
pub struct PairForces<P> {
    /// Its own terms are never evaluated.
    inner: Nonbonded,
    kernel: &'static Kernel<ForceArgs>,
    table: Table<P>,
    /// From its first use on.
    tuner: Option<Autotuner<Plan>>,
}

impl<P: PairPotential> PairForces<P> {
    /// Checks the atoms, and copies them to the device. The autotuner uses the user's cache.
    ///
    /// `parameters(a, b)` gives the potential between types `a` and `b`. It is called once for each `a <= b`, up
    /// to the highest type of any atom. A kernel whose PTX was built with another version of the loop is refused, and
    /// so is one that disagrees with the potential's code on lone pairs at some distances within the cutoff.
    pub fn new(
        device: &Device,
        kernel: &'static PairKernel<P>,
        cutoff: f64,
        configuration: &Configuration,
        parameters: impl FnMut(usize, usize) -> P,
    ) -> Result<Self> {
        let forces = Self::unchecked(device, kernel, cutoff, configuration, parameters)?;
        if device.info().kind != DeviceKind::Cpu {
            stale::check(device, kernel, cutoff, &configuration.types, &forces.table)?;
        }
        Ok(forces)
    }

    /// Does not run the kernel to see that it is the potential's.
    fn unchecked(
        device: &Device,
        kernel: &'static PairKernel<P>,
        cutoff: f64,
        configuration: &Configuration,
        parameters: impl FnMut(usize, usize) -> P,
    ) -> Result<Self> {
        let kernel = kernel.entry();
        require!(
            is_current::<P>(kernel.ptx),
            "{}.ptx is from another version of mote or of the potential: run `cargo xtask build-ptx` on its crate",
            kernel.name
        );
        let Configuration { cell, positions, types, exclusions } = configuration.clone();
        let type_count = types.iter().max().map_or(1, |&highest| highest as usize + 1);
        require!(
            type_count <= MAX_TYPES,
            "an atom has type {}, and types must be below {MAX_TYPES}",
            type_count - 1
        );

        // With a Lennard-Jones term for every pair, the lists hold them all alike.
        let placeholder = PairTable::from_fn(type_count, |_, _| [0.0, 1.0])?;
        let charges = vec![0.0; positions.len()];
        let system = System { cell, positions, charges, types, table: placeholder, exclusions };
        let mut inner =
            Nonbonded::new(device, Settings::new(cutoff, Coulomb::None, Modifier::None), &system)?;
        let table = Table::new(type_count, parameters);
        inner.forces.table = device.upload(&table.packed())?;
        Ok(Self { inner, kernel, table, tuner: None })
    }

    /// Sets where the autotuner keeps its winners, or that it keeps none. It then starts again.
    pub fn set_cache(&mut self, cache: Option<Cache>) {
        self.inner.set_cache(cache);
        self.tuner = None;
    }

    /// Moves the atoms, any distance. The lists are kept for as long as they cannot miss a pair.
    pub fn set_positions(&mut self, positions: &[[f64; 3]]) -> Result<()> {
        self.inner.set_positions(positions)
    }

    /// Forces, energy and virial.
    ///
    /// It is an error, which names the atoms, if a pair's force or energy is not finite, or if two atoms with a
    /// force between them are nearer than 1e-4 of the cutoff.
    pub fn evaluate(&mut self) -> Result<PairEvaluation> {
        self.inner.follow()?;
        self.add_forces()?;
        let inner = &mut self.inner;
        inner.forces.collect(&inner.atoms, Output::Everything, &inner.status)?;
        if inner.status.take()?[SUSPECT as usize] != 0 {
            return Err(fault::name_the_atoms(inner, &self.table)?);
        }
        let totals = inner.forces.totals(&inner.atoms)?;
        require!(
            totals.iter().all(|total| total.is_finite()),
            "the energy or the virial overflows single precision"
        );
        Ok(PairEvaluation {
            forces: inner.read_forces()?,
            energy: totals[ENERGY],
            virial: tensor(|element| 0.0 - 0.5 * totals[tally::VIRIAL + element]),
            pairs: totals[tally::INCLUDED] as u64,
        })
    }

    fn add_forces(&mut self) -> Result<()> {
        let Nonbonded { atoms, lists, forces, cache, .. } = &mut self.inner;
        let new = || plan::own_tuner(atoms, &forces.potential, self.kernel, cache.clone());
        let tuner = self.tuner.take().map_or_else(new, Ok)?;
        self.tuner.insert(tuner).run(|plan| match *plan {
            // The kernel is mote's loop, and the table has a row of its width for each pair of types.
            Plan::Kernel { .. } => forces.add(atoms, lists, Output::Everything, plan),
            Plan::Cpu { chunk } => {
                cpu::add_forces(forces, atoms, lists, &self.table, chunk as usize);
                Ok(())
            }
        })
    }
}
