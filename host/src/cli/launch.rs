//! The program under `mpirun` or `srun`.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, io};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::device::DeviceKind;
use crate::parallel::{Ranks, Reduction};
use crate::stars::follower::{enlist, follow};
use crate::{Device, DeviceChoice};

/// Where Open MPI, MPICH's family and Slurm say how many ranks they have started.
const RANK_COUNTS: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

/// How many processes a launcher has started, if this is one of several.
fn ranks_started() -> Option<u32> {
    RANK_COUNTS.iter().find_map(|name| env::var(name).ok()?.parse().ok()).filter(|&count| count > 1)
}

/// Calls `work` with this process's ranks, and its place among those of its node. Unless the command `is_shared`, it is alone.
pub fn with_ranks<T>(is_shared: bool, work: impl FnOnce(&Ranks, u32) -> T) -> Result<T> {
    match (ranks_started(), is_shared) {
        #[cfg(feature = "mpi")]
        (Some(count), true) => {
            let job = crate::parallel::mpi::Job::join(count)?;
            return Ok(work(&job.ranks, job.place_on_node));
        }
        #[cfg(feature = "mpi")]
        (Some(count), false) => log::warn!(
            "only gravity, nbody, mdrun -multidir, tune run and bench ranks share their work, so each of the {count} ranks does this alone"
        ),
        #[cfg(not(feature = "mpi"))]
        (Some(count), true) => {
            log::warn!(
                "this mote was built without MPI, so each of the {count} ranks does all of its work alone"
            )
        }
        _ => {}
    }
    Ok(work(&Ranks::default(), 0))
}

/// Returns whether all ranks name the same card. It fails on a rank that has been told to do something else than the
/// leader, whose command alone is carried out.
pub fn compare_commands(ranks: &Ranks, words: &[OsString], choice: DeviceChoice) -> Result<bool> {
    let card = f64::from(first_card(choice).unwrap_or(0));
    let mut extremes = [card, -card];
    ranks.reduce(&mut extremes, Reduction::Max, ())?;

    let is_about_device = |place: usize| {
        words[place].as_encoded_bytes().starts_with(b"--device")
            || (place > 0 && words[place - 1] == "--device")
    };
    let words: Vec<_> =
        (0..words.len()).filter(|&place| !is_about_device(place)).map(|place| &words[place]).collect();
    let own = format!("{words:?} in {:?}", env::current_dir().unwrap_or_default());
    let leaders = String::from_utf8(ranks.broadcast(own.as_bytes(), 0)?)?;
    ensure!(
        own == leaders,
        "all ranks must be given one command in one folder, but it has {own}, and rank 0 {leaders}"
    );
    Ok(extremes[0] == -extremes[1])
}

fn first_card(choice: DeviceChoice) -> Option<u32> {
    match choice {
        DeviceChoice::Auto => Some(0),
        DeviceChoice::Gpu(number) => Some(number),
        DeviceChoice::Cpu | DeviceChoice::Emulator => None,
    }
}

/// Opens the leader's device, and has the followers open theirs.
pub fn open(choice: DeviceChoice, ranks: &Ranks) -> Result<Device> {
    let device = Device::open(choice)?;
    enlist(ranks, &device)?;
    Ok(device)
}

/// Does a follower's share, so many `cards_on` from the one that it names. It returns only the error that ends it.
pub fn serve(ranks: &Ranks, choice: DeviceChoice, cards_on: u32) -> Result<()> {
    // A GPU is slow to open, so that is done while the leader reads the input and opens its own.
    let gpu = match choice {
        DeviceChoice::Auto => Some(Device::open_gpu_from(cards_on)),
        _ => first_card(choice).map(|first| open_next_gpu(first, cards_on)),
    };
    Ok(follow(ranks, |kind| match (choice, kind, gpu) {
        (DeviceChoice::Auto, DeviceKind::Cpu, _) => Device::open(DeviceChoice::Cpu),
        (DeviceChoice::Auto, DeviceKind::Emulator, _) => Device::open(DeviceChoice::Emulator),
        (.., gpu) => gpu.unwrap_or_else(|| Device::open(choice)),
    })?)
}

/// Opens the device of a rank that works by itself, so many `cards_on` from the one that it names.
pub fn open_further_on(choice: DeviceChoice, cards_on: u32) -> crate::Result<Device> {
    match choice {
        DeviceChoice::Auto => Device::open_gpu_from(cards_on).or_else(|_| Device::open(choice)),
        DeviceChoice::Gpu(first) => open_next_gpu(first, cards_on),
        DeviceChoice::Cpu | DeviceChoice::Emulator => Device::open(choice),
    }
}

/// The ranks of a node go round its cards from `first` on. A card that is not there is refused.
fn open_next_gpu(first: u32, cards_on: u32) -> crate::Result<Device> {
    let count = Device::gpu_count()?;
    Device::open(DeviceChoice::Gpu(if first < count { (first + cards_on) % count } else { first }))
}

/// Launchers signal every rank, and the leader needs the others until it has written its checkpoint.
pub fn leave_signals_to_the_leader() -> io::Result<()> {
    let ignore = |signal| signal_hook::flag::register(signal, Arc::new(AtomicBool::new(false))).map(drop);
    [SIGINT, SIGTERM].into_iter().try_for_each(ignore)
}

/// Such as `NVIDIA H100 80GB HBM3`, or `8 ranks of` that.
pub fn describe(ranks: &Ranks, device: &Device) -> String {
    let name = &device.info().name;
    if ranks.is_alone() { name.clone() } else { format!("{} ranks of {name}", ranks.share().count) }
}
