//! What every rank but the leader does: its share of whatever the leader orders.

use crate::device::DeviceKind;
use crate::error::require;
use crate::parallel::{Ranks, Task};
use crate::stars::gravity::Gravity;
use crate::stars::hermite::Blocks;
use crate::{Device, Error, Result};

const KINDS: [DeviceKind; 3] = [DeviceKind::Gpu, DeviceKind::Cpu, DeviceKind::Emulator];

/// Has the followers open devices of the leader's kind. It comes before any shared work.
pub fn enlist(ranks: &Ranks, device: &Device) -> Result<()> {
    let kind = KINDS.iter().position(|&kind| kind == device.info().kind).unwrap_or_default();
    ranks.order(Task::OpenDevice, &[kind as f64])
}

/// Works until the leader dismisses the ranks, or one of them fails. `open` is told the leader's kind of device.
pub fn follow(ranks: &Ranks, open: impl FnOnce(DeviceKind) -> Result<Device>) -> Result<()> {
    let wanted = KINDS[ranks.next_order()?.1[0] as usize];
    let device = open(wanted)?;
    require!(
        device.info().kind == wanted,
        "its device is {}, and rank 0 has another kind: give all ranks the same --device",
        device.info().name
    );

    let mut gravity = None;
    let mut orbits = None;
    loop {
        let (task, numbers) = ranks.next_order()?;
        match (task, &mut gravity, &mut orbits) {
            (Task::LoadGravity, loaded, _) => {
                // The old memory goes first, so that the two need not fit together.
                *loaded = None;
                *loaded = Some(Gravity::load(&device, ranks, &numbers)?);
            }
            (Task::LoadOrbits, stale, loaded) => {
                *stale = None;
                *loaded = Some(Blocks::load(&device, ranks, &numbers)?);
            }
            (Task::Evaluate, Some(gravity), _) => gravity.join_evaluation(&numbers)?,
            (Task::FindNeighbours, Some(gravity), _) => gravity.join_search(&numbers)?,
            (Task::Step | Task::CorrectedStep | Task::SideStep | Task::Survey, _, Some(orbits)) => {
                orbits.join(task, &numbers)?
            }
            _ => return Err(Error::Invalid(format!("it is not ready for the order {task:?}"))),
        }
    }
}
