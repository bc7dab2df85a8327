//! A trace as CSV and as JSON.

use serde_json::json;

use crate::cli::report::Report;
use crate::probe::{Chase, Trace};

pub fn report(device: &str, chase: &Chase, trace: &Trace) -> Report {
    let mut csv = String::from("access,index,cycles");
    for (number, access) in trace.accesses.iter().enumerate() {
        csv += &format!("\n{number},{},{}", access.index, access.cycles);
    }
    let (indices, cycles): (Vec<u32>, Vec<u32>) =
        trace.accesses.iter().map(|access| (access.index, access.cycles)).unzip();
    let json = json!({
        "device": device,
        "bytes": chase.bytes,
        "stride": chase.stride,
        "random": chase.random,
        "cold": chase.cold,
        "operator": chase.operator.suffix(),
        "clock_cycles": trace.clock_cycles,
        "index": indices,
        "cycles": cycles,
    });
    Report::new(csv, json)
}
