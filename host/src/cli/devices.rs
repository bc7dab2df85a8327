//! `mote devices`.

use anyhow::Result;
use serde_json::json;

use super::report::{Report, table};
use crate::{Device, DeviceChoice};

pub fn run(wanted: DeviceChoice) -> Result<Report> {
    if let DeviceChoice::Gpu(_) = wanted {
        Device::open(wanted)?;
    }
    let mut problems = Vec::new();
    let gpus = Device::gpu_count().map_err(|error| problems.push(format!("no GPU: {error}"))).unwrap_or(0);
    let mut devices = Vec::new();
    for choice in (0..gpus).map(DeviceChoice::Gpu).chain([DeviceChoice::Cpu, DeviceChoice::Emulator]) {
        match Device::open(choice) {
            Ok(device) => devices.push((choice.to_string(), device.info().clone())),
            Err(error) => problems.push(format!("{choice}: {error}")),
        }
    }

    let rows = devices.iter().map(|(choice, info)| {
        let memory = info
            .memory
            .map_or(String::new(), |bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)));
        let ratio = info.memory.map_or(String::new(), |_| format!("1/{}", info.fp64_ratio));
        let watchdog = if info.has_watchdog { "yes" } else { "" };
        let processors = info.processors.to_string();
        [choice.clone(), info.name.clone(), processors, memory, info.driver.clone(), ratio, watchdog.into()]
    });
    let text = [table(["--device", "name", "processors", "memory", "CUDA", "FP64", "watchdog"], rows)];
    let entries = devices.iter().map(|(choice, info)| {
        json!({
            "device": choice,
            "name": info.name,
            "processors": info.processors,
            "memory_bytes": info.memory,
            "cuda": info.memory.map(|_| &info.driver),
            "fp64_ratio": info.memory.map(|_| info.fp64_ratio),
            "watchdog": info.has_watchdog,
        })
    });
    let json = json!({ "devices": entries.collect::<Vec<_>>(), "problems": problems });
    Ok(Report::new([&text[..], &problems].concat().join("\n"), json))
}
