//! The tour's random rows.

use anyhow::Result;

use super::Stop;
use crate::Device;

pub fn visit(_device: &Device) -> Result<Vec<Stop>> {
    Ok(Vec::new())
}
