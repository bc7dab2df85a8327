//! The mesh part of smooth particle-mesh Ewald, in any box.

mod chain;
mod cpu;
mod dispersion;
pub mod fft;
mod kernels;
mod sequencer;
mod solver;
mod tables;
mod term;

use std::ops::RangeInclusive;

use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::nonbonded::sums::Sums;
use kernels_gpu::molecules::pme::influence::TOTALS;
use kernels_gpu::molecules::pme::spline::MAX_ORDER;

use crate::Result;
use crate::device::{Device, DeviceKind, Span};
use crate::error::require;
use crate::molecules::forces::term::ForceStep;
use crate::molecules::system::MolecularSystem;
pub(crate) use dispersion::TERM as DISPERSION_TERM;
use tables::{Interaction, Tables};
pub(crate) use term::TERM;

/// The orders of spline that there are.
pub const ORDERS: RangeInclusive<u32> = 3..=MAX_ORDER;

/// An odd grid has two numbers for each node, and the kernels index those in 32 bits.
const MAX_NODES: u64 = 1 << 30;

/// Along a longer axis, `f32` would place an atom no better than to a hundredth of a cell.
const MAX_LEN: u32 = 1 << 16;

/// The grids and tables for one set of charges.
pub struct Mesh(Engine);

enum Engine {
    Kernels(Box<kernels::Kernels>),
    Cpu(Box<cpu::Loops>),
}

impl Mesh {
    /// `charges` are already times the root of Coulomb's constant over epsilon-r. If `deterministic`, no bit of a
    /// result depends on the run or on the order of the points.
    pub fn new(
        device: &Device,
        grid: [u32; 3],
        order: u32,
        beta: f64,
        charges: &[f32],
        deterministic: bool,
    ) -> Result<Self> {
        let net_charge = charges.iter().copied().map(f64::from).sum();
        Self::of(device, Interaction::Coulomb(net_charge), grid, order, beta, charges, deterministic)
    }

    /// For any charges that are no larger than `bounds`. Its background is that of `net_charge`, whatever they add up to.
    pub(crate) fn within(
        device: &Device,
        system: &MolecularSystem,
        beta: f64,
        bounds: &[f32],
        net_charge: f64,
        deterministic: bool,
    ) -> Result<Self> {
        let interaction = Interaction::Coulomb(net_charge);
        Self::of(device, interaction, system.pme_grid, system.pme_order, beta, bounds, deterministic)
    }

    /// For any interaction, whose weights take the place of the charges.
    fn of(
        device: &Device,
        interaction: Interaction,
        grid: [u32; 3],
        order: u32,
        beta: f64,
        charges: &[f32],
        deterministic: bool,
    ) -> Result<Self> {
        require!(ORDERS.contains(&order), "pme-order is {order}, and must be within {ORDERS:?}");
        for (count, name) in grid.into_iter().zip(["fourier-nx", "fourier-ny", "fourier-nz"]) {
            let allowed = order.max(4)..=MAX_LEN;
            require!(
                allowed.contains(&count),
                "{name} is {count}, and must be from {} to {}: change it, or set it \
                 to 0 and let grompp choose from fourierspacing",
                allowed.start(),
                allowed.end()
            );
        }
        let nodes: u64 = grid.into_iter().map(u64::from).product();
        require!(
            nodes <= MAX_NODES,
            "fourier-nx, fourier-ny and fourier-nz make {nodes} grid points, and the limit is {MAX_NODES}"
        );
        require!(beta > 0.0 && beta.is_finite(), "the Ewald coefficient is {beta}, and must be positive");
        let bad = charges.iter().position(|charge| !charge.is_finite());
        require!(bad.is_none(), "the charge of atom {} (counted from 0) is not finite", bad.unwrap_or(0));

        let tables = Tables::new(interaction, grid, order, beta, charges);
        Ok(Self(match device.info().kind {
            DeviceKind::Cpu => Engine::Cpu(Box::new(cpu::Loops::new(device, tables)?)),
            _ => Engine::Kernels(Box::new(kernels::Kernels::new(device, &tables, deterministic)?)),
        }))
    }

    /// Learns where the slots are after a search. Returns whether that outdates recorded launches.
    ///
    /// # Safety
    /// From then on the points must be by slot, and this must follow every search.
    pub(crate) unsafe fn follow_slots(&mut self, step: &ForceStep) -> Result<bool> {
        match &mut self.0 {
            // SAFETY: the caller's promise.
            Engine::Kernels(kernels) => unsafe { kernels.follow_slots(step) },
            Engine::Cpu(_) => Ok(false),
        }
    }

    /// Adds the force on each of `points` to `sums`, at the same index. The points' charges must be those that the
    /// mesh was made for, in any order and among any number of zeros.
    ///
    /// `totals` are overwritten with the energy, that of the background of a net charge included, and then the
    /// virial in the order of `VIRIAL_AXES`. On a GPU this only queues launches, so a graph can capture it.
    ///
    /// # Safety
    /// The spans must be live memory of this device, and until the work is done nothing else may write to them,
    /// except to `sums` atomically. `sums` must have room for every point.
    ///
    /// # Panics
    /// Unless `cell` has three rows and `totals` seven numbers, at least.
    pub unsafe fn add_forces(
        &mut self,
        cell: Span<Point>,
        points: Span<Point>,
        sums: Sums,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.evaluate(cell, points, Some(sums), totals) }
    }

    /// Queues the totals of [`Self::add_forces`], and no forces.
    ///
    /// # Safety
    /// As for that.
    pub(crate) unsafe fn sum_totals(
        &mut self,
        cell: Span<Point>,
        points: Span<Point>,
        totals: Span<f64>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.evaluate(cell, points, None, Some(totals)) }
    }

    unsafe fn evaluate(
        &mut self,
        cell: Span<Point>,
        points: Span<Point>,
        sums: Option<Sums>,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        assert!(cell.len() >= 3 && totals.is_none_or(|totals| totals.len() >= TOTALS as u64));
        // SAFETY: the caller's promise.
        unsafe {
            match &mut self.0 {
                Engine::Kernels(kernels) => kernels.add_forces(cell, points, sums, totals),
                Engine::Cpu(loops) => loops.add_forces(cell, points, sums, totals),
            }
        }
    }
}
