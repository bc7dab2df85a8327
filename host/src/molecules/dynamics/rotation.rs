//! `comm-mode = angular`: stops each group's rotation about its centre of mass.

use kernels_gpu::molecules::dynamics::THREADS;
use kernels_gpu::molecules::dynamics::rotation::{MOMENTS, RotationArgs, SOLVE, STOP, SUMS};
use kernels_gpu::molecules::nonbonded::layout::Point;

use super::classes::Classes;
use super::updater::Updater;
use crate::device::{Buffer, Shape, Tallies};
use crate::molecules::forces::ForceField;
use crate::{Device, Result};

pub struct RotationRemoval {
    tallies: Tallies,
    sums: Buffer<f64>,
    spins: Buffer<Point>,
}

impl RotationRemoval {
    pub fn new(device: &Device, classes: &Classes) -> Result<Self> {
        let groups = classes.com_groups();
        Ok(Self {
            tallies: Tallies::new(device, classes.by_atom.len(), THREADS, SUMS, groups)?,
            sums: device.buffer(SUMS * groups)?,
            spins: device.buffer(2 * groups)?,
        })
    }

    /// Queues it in the step of that age. `classes` must be those that it was made for.
    pub fn queue(&self, field: &ForceField, updater: &Updater, classes: &Classes, age: u32) -> Result<()> {
        if self.sums.is_empty() {
            return Ok(());
        }
        let device = &field.device;
        let args = RotationArgs {
            context: field.globals.context(age),
            atoms: updater.atoms(field),
            classes: classes.span(),
            tallies: self.tallies.rows.span(),
            sums: self.sums.span(),
            spins: self.spins.span(),
        };
        // SAFETY: classes and groups are in range, each warp has its tallies, and a thread writes its own slot.
        unsafe {
            device.launch(&MOMENTS, self.tallies.shape, args)?;
            device.sum_rows_to(&self.tallies.rows, self.sums.len(), args.sums)?;
            device.launch(&SOLVE, Shape::row(1, 1), args)?;
            device.launch(&STOP, updater.every_slot(), args)
        }
    }
}
