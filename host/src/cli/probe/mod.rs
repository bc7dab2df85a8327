//! `mote probe`.

use anyhow::{Result, bail};

use super::report::Report;
use crate::DeviceChoice;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: &Arguments, _device: DeviceChoice) -> Result<Report> {
    bail!("this command is not built yet")
}
