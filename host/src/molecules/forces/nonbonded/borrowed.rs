//! Positions from, and forces into, arrays that another library keeps on the device.

use kernels_gpu::borrowed::{THREADS, WRAP, WrapArgs};

use super::lattice::MAX_BOX_LENGTHS_AWAY;
use super::{Evaluation, Nonbonded};
use crate::Result;
use crate::device::{Shape, Strided, row_of};
use crate::error::require;

#[doc(hidden)]
impl Nonbonded {
    /// Like [`set_positions`](Self::set_positions), but after an error only some of the atoms have moved.
    ///
    /// # Safety
    /// The table must be lent, as `device/borrowed.rs` has it.
    pub unsafe fn set_borrowed_positions(&mut self, positions: Strided) -> Result<()> {
        let device = &self.atoms.device;
        let count = self.atoms.points.len() as u64;
        require!(
            positions.shape == [count, 3],
            "there are {:?} coordinates for {count} atoms",
            positions.shape
        );
        assert!(matches!(positions.width, 4 | 8));
        self.moved = true;
        let args = WrapArgs {
            positions,
            points: self.atoms.points.span(),
            // The status is clear between evaluations.
            fault: self.status.span(),
            vectors: self.lattice.vectors(),
            most_turns: MAX_BOX_LENGTHS_AWAY,
        };
        // SAFETY: the caller's promise, and a thread an atom.
        unsafe { device.launch(&WRAP, Shape::covering(count as u32, THREADS), args) }?;

        let atom = count - u64::from(self.status.take()?[0]);
        if atom < count {
            let position = device.buffer::<f64>(3)?;
            // SAFETY: a row of the lent table, and a new buffer.
            unsafe {
                device.copy(row_of(positions, atom), Strided::within(position.span(), 0, [1, 3], [0, 1]))
            }?;
            let refusal = self.lattice.wrap(atom as usize, bytemuck::cast_slice(&position.read(3)?)[0]);
            return Err(refusal.expect_err("the kernel makes the same checks"));
        }
        Ok(())
    }

    /// Writes what [`forces`](Self::forces) would give, and waits for that.
    ///
    /// # Safety
    /// The table must be lent.
    pub unsafe fn fill_borrowed_forces(&mut self, forces: Strided) -> Result<()> {
        if !self.evaluate_plausibly(self.output_for_forces())? {
            self.observe()?;
        }
        // SAFETY: the caller's promise.
        unsafe { self.write_forces(forces) }
    }

    /// Like [`evaluate`](Self::evaluate), but the forces go to the table. It waits for them.
    ///
    /// # Safety
    /// The table must be lent.
    pub unsafe fn evaluate_borrowed(&mut self, forces: Strided) -> Result<Evaluation> {
        let evaluation = self.observe()?;
        // SAFETY: the caller's promise.
        unsafe { self.write_forces(forces) }?;
        Ok(evaluation)
    }

    unsafe fn write_forces(&self, to: Strided) -> Result<()> {
        let results = &self.forces.results;
        let from = Strided::within(results.span().cast::<f32>(), 0, [results.len() as u64, 3], [4, 1]);
        // SAFETY: the caller vouches for the table.
        unsafe { self.atoms.device.copy(from, to) }?;
        self.atoms.device.synchronize()
    }
}
