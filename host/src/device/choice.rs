//! Which device to open, as users spell it.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A device to open. As text: `auto`, `gpu`, `gpu:N`, `cpu` or `emulator`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The first GPU that can be opened, or else the CPU.
    #[default]
    Auto,
    /// A GPU by number, from 0. It never falls back.
    Gpu(u32),
    /// The CPU.
    Cpu,
    /// The emulator.
    Emulator,
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu(0)),
            "cpu" => Ok(Self::Cpu),
            "emulator" => Ok(Self::Emulator),
            _ => text.strip_prefix("gpu:").and_then(|number| number.parse().ok()).map(Self::Gpu).ok_or_else(
                || Error::Invalid(format!("`{text}` is no device: choose auto, gpu, gpu:N, cpu or emulator")),
            ),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Gpu(number) => write!(f, "gpu:{number}"),
            Self::Cpu => f.write_str("cpu"),
            Self::Emulator => f.write_str("emulator"),
        }
    }
}
