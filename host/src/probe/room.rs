//! How much memory the probe takes.

use std::fs;

use crate::device::DeviceKind;
use crate::error::require;
use crate::{Device, Result};

/// A working set of this size is taken to be past every cache.
pub const PAST_CACHES: u64 = 512 << 20;

/// One block warms a chain in the launch that times it, so that launch cannot be cut. Under a watchdog it may have
/// this many nodes, and a sweep may reach this far.
pub const WATCHDOG_NODES: u32 = 1 << 25;
pub const WATCHDOG_BYTES: u64 = 2 * PAST_CACHES;

/// A size that is past the caches of `device`. The emulator has none, and is slow.
pub fn past_caches(device: &Device) -> u64 {
    match device.info().kind {
        DeviceKind::Gpu => 2 * PAST_CACHES,
        DeviceKind::Cpu => PAST_CACHES,
        DeviceKind::Emulator => 256 << 10,
    }
}

/// Half of what is free, so that others can go on working.
pub fn spare_bytes(device: &Device) -> Result<u64> {
    Ok(device.bytes_free()?.or_else(host_bytes_free).map_or(u64::MAX, |free| free / 2))
}

/// Refuses what is more than can be spared. On the host it would be granted, and the process killed later.
pub fn require_room(device: &Device, wanted: u64) -> Result<()> {
    let spare = spare_bytes(device)?;
    require!(
        wanted <= spare,
        "the probe needs {wanted} bytes of {}, and takes at most half of the {} that are free",
        device.info().name,
        2 * spare
    );
    Ok(())
}

/// The size of an array that pushes any other out of the caches.
pub fn eviction_bytes(device: &Device) -> Result<u64> {
    require_room(device, past_caches(device)).map(|()| past_caches(device))
}

/// What Linux says is available, within a container's limit. Other systems are not asked.
fn host_bytes_free() -> Option<u64> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    let line = meminfo.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let available = line.split_whitespace().next()?.parse::<u64>().ok()? << 10;
    let number = |name| fs::read_to_string(format!("/sys/fs/cgroup/{name}")).ok()?.trim().parse::<u64>().ok();
    let limit = number("memory.max").or_else(|| number("memory/memory.limit_in_bytes"));
    Some(available.min(limit.unwrap_or(u64::MAX)))
}
