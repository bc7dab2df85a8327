//! `mote bench nbody`.

use anyhow::{Result, bail};

use super::Measured;
use crate::Device;

pub fn measure(_device: &Device) -> Result<Measured> {
    bail!("this benchmark is not built yet")
}
