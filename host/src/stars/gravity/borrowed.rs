//! Gravity from and into arrays that another library keeps on the device. The bodies never reach the host.

use kernels_gpu::borrowed::{CopyArgs, fault};
use kernels_gpu::stars::gravity::record_len;

use super::sample::{Sample, stride_for};
use super::set::bodies_in;
use super::survey::Survey;
use super::{Gravity, Order, Precision, Settings};
use crate::device::{Device, Strided};
use crate::error::require;
use crate::{MAX_BODIES, Result};

/// Tables of `f32` or `f64`, with a row for each body.
#[derive(Clone, Copy)]
pub struct BorrowedBodies {
    /// One column.
    pub mass: Strided,
    /// Three columns.
    pub position: Strided,
    /// Three columns. Without it the bodies are at rest.
    pub velocity: Option<Strided>,
}

/// Where mass, position, velocity and the derivatives start in a record.
const MASS: u64 = 0;
const POSITION: u64 = 2;
const VELOCITY: u64 = 5;
const DERIVATIVES: u64 = 8;

/// Writes what [`Gravity::of_particles`] and [`Gravity::fields`] would give, and waits for that. The outputs are the
/// potential and then the vectors of the order. After an error they are undefined.
///
/// # Safety
/// Every table must be lent, as `device/borrowed.rs` has it. Outputs may overlap inputs, but not each other.
pub unsafe fn fill_borrowed(
    device: &Device,
    settings: Settings,
    bodies: BorrowedBodies,
    outputs: &[Strided],
) -> Result<()> {
    let count = bodies.mass.shape[0];
    let wanted = settings.order.rates() + 2;
    require!(count <= MAX_BODIES as u64, "{count} bodies are more than the limit of {MAX_BODIES}");
    require!(
        outputs.len() == wanted,
        "order {} fills {wanted} arrays, not {}",
        settings.order,
        outputs.len()
    );
    // SAFETY: the caller's promise. The inputs have been copied by the time that an output is written.
    unsafe { load(device, settings, bodies)?.write_fields(0, outputs) }
}

/// # Safety
/// The tables must be lent.
unsafe fn load(device: &Device, settings: Settings, bodies: BorrowedBodies) -> Result<Gravity> {
    let mut gravity = Gravity::new(device, settings, &[])?;
    let count = bodies.mass.shape[0];
    let len = u64::from(record_len(settings.order.number()));
    if count == 0 {
        return Ok(gravity);
    }
    let mut records = device.buffer::<f64>((count * len) as usize)?;
    records.zero()?;
    let columns = |first, columns| Strided::within(records.span(), first, [count, columns], [len, 1]);
    // SAFETY: the caller's promise, and the records are new.
    unsafe {
        device.copy(bodies.mass, columns(MASS, 1))?;
        device.copy(bodies.position, columns(POSITION, 3))?;
        bodies.velocity.map_or(Ok(()), |velocity| device.copy(velocity, columns(VELOCITY, 3)))?;
    }
    if let Some(lower) = settings.order.rates().checked_sub(2) {
        let rates: Vec<Strided> =
            (0..=lower as u64).map(|level| columns(DERIVATIVES + 3 * level, 3)).collect();
        let settings = Settings { order: Order::ALL[lower], precision: Precision::Double, ..settings };
        // SAFETY: the caller vouches for the arrays, and the columns are distinct.
        unsafe { load(device, settings, bodies)?.write_fields(1, &rates) }?;
    }

    let survey = Survey::of(device, &records, settings.order)?;
    gravity.scene.bounds = survey.bounds();
    if gravity.scene.has_unchecked_jerk() {
        let stride = stride_for(count as usize) as u64;
        let some = Strided::within(records.span(), 0, [count.div_ceil(stride), len], [stride * len, 1]);
        // SAFETY: the table lies in the records.
        let numbers = unsafe { device.read_borrowed(some) }?;
        gravity.scene.sample = Sample::new(count as usize, bodies_in(&numbers, settings.order));
    }
    gravity.scene.sources.adopt(records, survey.massive(), survey.lightest());
    survey.draw_up_roster(&mut gravity.scene.sources)?;
    Ok(gravity)
}

impl Gravity {
    /// Evaluates, and writes a run of the fields, of which the potential is number 0. It waits for them.
    ///
    /// # Safety
    /// The outputs must be lent, or lie in live buffers of the device, and must not overlap.
    unsafe fn write_fields(&mut self, first: u64, outputs: &[Strided]) -> Result<()> {
        self.start()?;
        let device = &self.scene.device;
        let set = &self.scene.sources.set;
        let count = u64::from(set.count);
        let faults = device.upload(&[0; fault::COUNT])?;
        for (field, &to) in (first..).zip(outputs) {
            let (plane, planes) = if field == 0 { (0, 1) } else { (3 * field - 2, 3) };
            let from =
                Strided::within(self.forces.results.span(), plane * count, [count, planes], [1, count]);
            // SAFETY: the caller's promise, and the roster holds each row once.
            unsafe {
                device.scatter(CopyArgs { from, to, rows: set.addresses.span(), faults: faults.span() })
            }?;
        }

        let faults = faults.read(fault::COUNT)?;
        let first_with = |word: u32| (count - u64::from(faults[word as usize])) as usize;
        if first_with(fault::NOT_FINITE) < count as usize {
            let sources = &mut self.scene.sources;
            sources.roster = sources.set.addresses.read(count as usize)?;
            sources.ids = (0..count as u32).collect();
            return Err(self.explain_infinity(first_with(fault::NOT_FINITE))?);
        }
        let row = first_with(fault::TOO_LARGE);
        require!(
            row == count as usize,
            "the field at body {row} (counted from 0) is too large for a float32 output"
        );
        self.scene.check_jerk()
    }
}
