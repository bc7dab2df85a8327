//! Which devices share the sources. GPUs are chosen as Sapporo2 chooses them.

use std::fs::File;
use std::path::Path;
use std::{io, iter};

use crate::error::require;
use crate::formats::Lines;
use crate::{Device, DeviceChoice, Error, Result};

/// The GPUs that a client or its configuration file asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// All that can be used.
    All,
    /// Any so many.
    Any(usize),
    /// Those with these numbers. One may come twice.
    Listed(Vec<u32>),
}

impl Wanted {
    /// A count that is zero for all GPUs, negative for any so many, and else the length of `list`.
    pub fn new(count: i32, list: &[i32]) -> Result<Self> {
        let len = count.unsigned_abs() as usize;
        if count <= 0 {
            return Ok(if count == 0 { Self::All } else { Self::Any(len) });
        }
        require!(list.len() >= len, "{count} GPUs are announced, but {} listed", list.len());
        require!(list[..len].iter().all(|&number| number >= 0), "GPUs are numbered from 0, unlike {list:?}");
        Ok(Self::Listed(list[..len].iter().map(|number| number.unsigned_abs()).collect()))
    }

    /// Reads a count and a list, one number a line. Without the file, all GPUs are wanted.
    pub fn from_file(path: &Path) -> Result<Self> {
        let failed = |reason: String| Error::File { path: path.into(), reason };
        let mut lines = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::All),
            file => Lines::new(file.map_err(|error| failed(error.to_string()))?),
        };
        let mut numbers = iter::from_fn(|| {
            let line = lines.next().map_err(|fault| fault.in_file(path)).transpose()?;
            Some(line.and_then(|(_, line)| {
                let word = line.split_whitespace().next().unwrap_or_default();
                word.parse::<i32>().map_err(|_| failed(format!("`{word}` is not a whole number")))
            }))
        });
        let count = numbers.next().unwrap_or(Ok(0))?;
        let list: Vec<i32> = numbers.take(count.max(0) as usize).collect::<Result<_>>()?;
        Self::new(count, &list).map_err(|error| failed(error.to_string()))
    }

    fn count(&self) -> Option<usize> {
        match self {
            Self::All => None,
            Self::Any(count) => Some(*count),
            Self::Listed(numbers) => Some(numbers.len()),
        }
    }
}

/// Open devices, and what the user should be told about them.
pub struct Opened {
    /// At least one.
    pub devices: Vec<Device>,
    /// Why a GPU was passed over, or the CPU taken.
    pub notices: Vec<String>,
}

/// Opens the devices that `name`, a [`DeviceChoice`], allows. `auto` and `gpu` take the wanted GPUs, and `auto`
/// settles for the CPU if none works. `emulator` opens an emulator for each. `gpu:N` and `cpu` are what they say.
pub fn open_devices(name: &str, wanted: &Wanted) -> Result<Opened> {
    let copies =
        |choice, count| Ok(Opened { devices: vec![Device::open(choice)?; count], notices: Vec::new() });
    match name.parse()? {
        DeviceChoice::Auto => open_gpus(wanted).or_else(|error| {
            // A wrong list is the user's mistake if there is a card that works.
            let Err(reason) = open_gpus(&Wanted::All) else { return Err(error) };
            Ok(Opened {
                notices: vec![format!("running on the CPU: {reason}")],
                ..copies(DeviceChoice::Cpu, 1)?
            })
        }),
        DeviceChoice::Gpu(_) if name == "gpu" => open_gpus(wanted),
        DeviceChoice::Emulator => copies(DeviceChoice::Emulator, wanted.count().unwrap_or(1)),
        choice => copies(choice, 1),
    }
}

fn open_gpus(wanted: &Wanted) -> Result<Opened> {
    let open = |number| Device::open(DeviceChoice::Gpu(number));
    if let Wanted::Listed(numbers) = wanted {
        return Ok(Opened {
            devices: numbers.iter().copied().map(open).collect::<Result<_>>()?,
            notices: Vec::new(),
        });
    }
    let mut devices = Vec::new();
    let mut notices = Vec::new();
    for number in 0..Device::gpu_count()? {
        match open(number) {
            Ok(device) => devices.push(device),
            Err(reason) => notices.push(format!("GPU {number} cannot be used: {reason}")),
        }
        if Some(devices.len()) == wanted.count() {
            break;
        }
    }
    let needed = wanted.count().unwrap_or(1);
    let found = devices.len();
    let reasons: String = notices.iter().map(|notice| format!("; {notice}")).collect();
    require!(found >= needed, "{found} GPUs can be used, not {needed}{reasons}");
    Ok(Opened { devices, notices })
}
