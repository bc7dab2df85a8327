//! Where kernels run: a GPU, the CPU or the emulator, behind one set of buffers and launches.
//!
//! Work on a device happens in the order that it is asked for. On a GPU only reading a buffer waits for it.

mod acting;
mod borrowed;
mod buffer;
mod choice;
mod cuda;
mod early_start;
mod emulation;
mod graph;
mod interrupt;
pub(crate) mod lanes;
mod mapped;
mod readback;
mod replay;
mod status;
mod stopwatch;
pub(crate) mod threads;
mod totals;
mod watchdog;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use kernels_gpu::simt::ThreadBody;

pub(crate) use borrowed::row_of;
pub use buffer::Buffer;
pub use choice::DeviceChoice;
#[doc(hidden)]
pub use interrupt::Interrupt;
#[doc(hidden)]
pub use kernels_gpu::borrowed::Strided;
pub use kernels_gpu::simt::{Kernel, Shape, Span};
pub(crate) use mapped::{Mapped, Traffic};
pub(crate) use readback::Readback;
#[doc(hidden)]
pub use replay::Replay;
pub(crate) use totals::Tallies;
pub(crate) use watchdog::{Cost, pieces};

use crate::tune::{Key, Stopwatch};
use crate::{Error, Result};
use cuda::{Entry, Gpu};
use emulation::{Allocations, Launch};

/// The most blocks along each axis of a grid, on every device.
pub(crate) const MAX_BLOCKS: [u32; 2] = [i32::MAX as u32, u16::MAX as u32];

/// The bytes of shared memory that every card gives a block without being asked for more.
pub(crate) const PLAIN_SHARED_BYTES: u32 = 48 << 10;

/// The most that Hopper gives, and so the emulator.
const HOPPER_SHARED_BYTES: u32 = 227 << 10;

/// Cards for computing have a ratio of 2, and the others 32 or 64.
const SLOW_FP64_RATIO: u32 = 16;

/// The three kinds of device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    /// An NVIDIA card.
    Gpu,
    /// All cores, with SIMD loops where they pay.
    Cpu,
    /// The GPU's kernels on the CPU, slowly and with checks. It is for tests.
    Emulator,
}

/// What a device is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its kind.
    pub kind: DeviceKind,
    /// The model of the card, or a description.
    pub name: String,
    /// The CUDA version that the driver supports. Empty for the other kinds.
    pub driver: String,
    /// Multiprocessors of a GPU, or CPU threads.
    pub processors: u32,
    /// The largest block.
    pub max_threads: u32,
    /// A GPU's memory in bytes.
    pub memory: Option<u64>,
    /// The most shared memory of a block.
    pub(crate) max_shared_bytes: u32,
    /// Whether it runs the modules for sm_90.
    pub(crate) runs_sm_90: bool,
    /// How many times slower `f64` is than `f32`.
    pub(crate) fp64_ratio: u32,
    /// Whether the driver kills a launch that keeps a display waiting.
    pub(crate) has_watchdog: bool,
    /// Whether other runs use it at the same time, so that timings say nothing.
    pub(crate) is_shared: bool,
    /// The choice that opens this very device.
    #[doc(hidden)]
    pub choice: DeviceChoice,
    /// The words of `MOTE_ACT_AS`.
    acts_as: String,
}

impl DeviceInfo {
    /// The key under which the autotuner keeps what it learns here about kernels with this `code`.
    pub(crate) fn tuning_key<'a>(&self, code: impl IntoIterator<Item = &'a str>, size: &str) -> Key {
        let acting = if self.acts_as.is_empty() { String::new() } else { format!(" as {}", self.acts_as) };
        Key::new(&format!("{} x{}{acting}", self.name, self.processors), &self.driver, code, size)
    }

    pub(crate) fn has_slow_fp64(&self) -> bool {
        self.fp64_ratio >= SLOW_FP64_RATIO
    }
}

/// An open device. Clones share it.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    gpu: Option<Gpu>,
    bytes_in_use: AtomicU64,
    launches: AtomicU64,
    replays: AtomicU64,
    allocations: Allocations,
}

impl Device {
    /// Opens a device. If [`DeviceChoice::Auto`] passes over a GPU or settles for the CPU, it logs a warning with
    /// the reason.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        Self::open_as(choice, &acting::wanted())
    }

    /// Opens a device as if `MOTE_ACT_AS` held `words`.
    #[doc(hidden)]
    pub fn open_as(choice: DeviceChoice, words: &str) -> Result<Self> {
        let (info, gpu) = match choice {
            DeviceChoice::Auto => {
                let cpu = Self::open_as(DeviceChoice::Cpu, words)?;
                return Ok(Self::open_any_gpu(0, words).unwrap_or_else(|reason| {
                    log::warn!("running on the CPU: {reason}");
                    cpu
                }));
            }
            DeviceChoice::Gpu(number) => Gpu::open(number).map(|(info, gpu)| (info, Some(gpu)))?,
            DeviceChoice::Cpu => (host_info(choice, DeviceKind::Cpu, format!("CPU ({})", simd_name())), None),
            DeviceChoice::Emulator => (host_info(choice, DeviceKind::Emulator, "emulator".into()), None),
        };
        Ok(Self::of(acting::act_as(info, words)?, gpu))
    }

    /// This device for one of several runs. Its work is in no order with that of any other.
    #[doc(hidden)]
    pub fn shared(&self) -> Result<Self> {
        let gpu = self.0.gpu.as_ref().map(Gpu::beside).transpose()?;
        Ok(Self::of(DeviceInfo { is_shared: true, ..self.info().clone() }, gpu))
    }

    fn of(info: DeviceInfo, gpu: Option<Gpu>) -> Self {
        Self(Arc::new(Shared {
            info,
            gpu,
            bytes_in_use: 0.into(),
            launches: 0.into(),
            replays: 0.into(),
            allocations: Allocations::default(),
        }))
    }

    /// The first GPU that opens, going round from number `first`.
    pub(crate) fn open_gpu_from(first: u32) -> Result<Self> {
        Self::open_any_gpu(first, &acting::wanted())
    }

    fn open_any_gpu(first: u32, words: &str) -> Result<Self> {
        let count = Self::gpu_count()?;
        if count == 0 {
            return Err(Error::NoSuchGpu { wanted: first, count });
        }
        let mut reasons = Vec::new();
        for number in (first..first + count).map(|number| number % count) {
            match Self::open_as(DeviceChoice::Gpu(number), words) {
                Ok(device) => {
                    if !reasons.is_empty() {
                        log::warn!("running on GPU {number}: {}", reasons.join("; "));
                    }
                    return Ok(device);
                }
                Err(reason) => reasons.push(format!("GPU {number} cannot be used: {reason}")),
            }
        }
        Err(Error::Invalid(reasons.join("; ")))
    }

    /// How many GPUs the driver sees, or why it cannot be asked.
    pub fn gpu_count() -> Result<u32> {
        cuda::count()
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The size of all its buffers together.
    pub fn bytes_in_use(&self) -> u64 {
        self.0.bytes_in_use.load(Relaxed)
    }

    /// How many kernels have been launched or recorded.
    #[doc(hidden)]
    pub fn launches(&self) -> u64 {
        self.0.launches.load(Relaxed)
    }

    /// How many recordings have been replayed.
    #[doc(hidden)]
    pub fn replays(&self) -> u64 {
        self.0.replays.load(Relaxed)
    }

    /// A GPU's free memory in bytes.
    pub fn bytes_free(&self) -> Result<Option<u64>> {
        self.0.gpu.as_ref().map(Gpu::bytes_free).transpose()
    }

    /// Fills the constant memory of a kernel that declares some. Only a GPU has any.
    pub(crate) fn write_constants<A>(&self, kernel: &Kernel<A>, bytes: &[u8]) -> Result<()> {
        self.0.gpu.as_ref().map_or(Ok(()), |gpu| gpu.upload_constants(Entry::of(kernel), bytes))
    }

    /// Whether both this device and `kernel` allow blocks of `threads`.
    pub fn allows<A>(&self, kernel: &Kernel<A>, threads: u32) -> bool {
        self.allows_entry(&Entry::of(kernel), threads)
    }

    fn allows_entry(&self, entry: &Entry, threads: u32) -> bool {
        (1..=entry.max_threads.min(self.info().max_threads)).contains(&threads)
    }

    /// Starts a kernel, after compiling it if this is its first use. An empty grid does nothing.
    ///
    /// # Panics
    /// On the CPU and the emulator, if the kernel indexes out of bounds or misuses a barrier.
    ///
    /// # Safety
    /// The kernel's PTX must take `A`. Every span in `args` must come from a live buffer of this device that
    /// nothing else is using. With these arguments and this shape the kernel must stay in bounds, be free of
    /// data races, and bring all threads to each barrier and all lanes to each shuffle.
    pub unsafe fn launch<A: Pod + Sync>(&self, kernel: &Kernel<A>, shape: Shape, args: A) -> Result<()> {
        let thread = kernel.thread;
        let body = || Arc::new(move || thread(args)) as ThreadBody;
        // SAFETY: the caller's promise.
        unsafe { self.launch_entry(Entry::of(kernel), shape, bytemuck::bytes_of(&args), &body) }
    }

    /// The part of a launch that is the same for all types of arguments.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn launch_entry(
        &self,
        entry: Entry,
        shape: Shape,
        arguments: &[u8],
        body: &dyn Fn() -> ThreadBody,
    ) -> Result<()> {
        let [columns, rows] = shape.blocks;
        if !self.allows_entry(&entry, shape.threads) || columns > MAX_BLOCKS[0] || rows > MAX_BLOCKS[1] {
            let reason =
                format!("{columns} by {rows} blocks of {} threads are past its limits", shape.threads);
            return Err(Error::LaunchRefused { kernel: entry.name, reason });
        }
        if shape.shared_bytes > self.info().max_shared_bytes {
            let reason = format!("{} bytes of shared memory are past its limits", shape.shared_bytes);
            return Err(Error::LaunchRefused { kernel: entry.name, reason });
        }
        // A device that only acts as an older card would run it all the same.
        if !self.info().runs_sm_90 && entry.name.ends_with("_sm90") {
            return Err(Error::LaunchRefused { kernel: entry.name, reason: "it needs sm_90".into() });
        }
        if columns == 0 || rows == 0 {
            return Ok(());
        }
        self.0.launches.fetch_add(1, Relaxed);
        if let Some(gpu) = &self.0.gpu {
            // Blocks that only wait would take the room of other runs.
            let may_start_early = gpu.has_early_starts && self.info().runs_sm_90 && !self.info().is_shared;
            let entry = entry.starting_early_if(may_start_early);
            // SAFETY: the caller's promise.
            return unsafe { gpu.launch(entry, shape, arguments) };
        }
        let launch = Launch { name: entry.name, shape, body: body() };
        // SAFETY: the caller's promise.
        unsafe { launch.queue(arguments, &self.0.allocations) };
        Ok(())
    }

    /// Waits until all work so far is done.
    pub fn synchronize(&self) -> Result<()> {
        self.0.gpu.as_ref().map_or(Ok(()), Gpu::synchronize)
    }

    /// A stopwatch for work on this device: CUDA events on a GPU, and otherwise the wall clock.
    pub fn stopwatch(&self) -> Box<dyn Stopwatch> {
        match self.0.gpu {
            Some(_) => Box::new(stopwatch::Events::new(self.clone())),
            None => Box::new(stopwatch::WallClock::default()),
        }
    }
}

fn host_info(choice: DeviceChoice, kind: DeviceKind, name: String) -> DeviceInfo {
    let processors = rayon::current_num_threads() as u32;
    DeviceInfo {
        kind,
        name,
        driver: String::new(),
        processors,
        max_threads: 1024,
        memory: None,
        max_shared_bytes: HOPPER_SHARED_BYTES,
        runs_sm_90: true,
        fp64_ratio: 2,
        has_watchdog: false,
        is_shared: false,
        choice,
        acts_as: String::new(),
    }
}

/// The instruction set that SIMD dispatch picks, such as `AVX2`.
fn simd_name() -> String {
    let level = format!("{:?}", fearless_simd::Level::new());
    level.split('(').next().unwrap_or_default().to_uppercase()
}
