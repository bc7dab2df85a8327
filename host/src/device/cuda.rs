//! The GPU, through `cust`. `cust::sys` fills the gaps: the JIT's log and copies in a stream.

use std::collections::{HashMap, hash_map};
use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cust::context::{Context, CurrentContext};
use cust::device::DeviceAttribute;
use cust::error::{CudaError, CudaResult};
use cust::event::{Event, EventFlags};
use cust::memory::DeviceBuffer;
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUjit_option, CUlaunchAttribute, CUlaunchConfig, CUresult};

use super::status::{check, failed_to, name_of};
use super::{
    DeviceChoice, DeviceInfo, DeviceKind, Kernel, PLAIN_SHARED_BYTES, Shape, Traffic, early_start, graph,
};
use crate::{Error, Result};

/// The version of the driver API that the bindings were generated from.
const OLDEST_CUDA: (i32, i32) = (11, 4);

/// The baseline of the PTX.
const OLDEST_GPU: i32 = 7;

/// The first driver that reads the PTX of the modules for sm_90.
const OLDEST_CUDA_FOR_SM_90: (i32, i32) = (12, 1);

/// The first driver whose graphs can heed their kernels' priorities.
const OLDEST_CUDA_FOR_PRIORITIES: (i32, i32) = (11, 7);

/// The first driver whose graphs keep the early starts that were recorded.
const OLDEST_CUDA_FOR_EARLY_STARTS: (i32, i32) = (12, 4);

/// The first driver whose launches can ask for a share of shared memory.
const OLDEST_CUDA_FOR_CARVEOUTS: (i32, i32) = (12, 5);

/// A stream of a card. Fields drop in order, and the card must go last.
pub struct Gpu {
    name: String,
    pub has_graph_priorities: bool,
    pub has_early_starts: bool,
    /// Only on Hopper, whose L1 cache is known to be large enough to spare.
    pub has_carveouts: bool,
    /// If other streams share the card: what a thread sleeps on while it waits, where it would otherwise spin.
    alarm: Option<Event>,
    stream: Stream,
    card: Arc<Card>,
}

/// The address of the PTX, since two crates may use one name; the name; and whether it starts early.
type ModuleKey = (usize, &'static str, bool);

/// What all streams of a card share. The context must go last.
struct Card {
    modules: Mutex<HashMap<ModuleKey, Loaded>>,
    context: Context,
}

/// A [`Kernel`] without the type of its arguments.
#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    ptx: &'static str,
    pub max_threads: u32,
    pub starts_early: bool,
}

impl Entry {
    pub fn of<A>(kernel: &Kernel<A>) -> Self {
        Self {
            name: kernel.name,
            ptx: kernel.ptx,
            max_threads: kernel.max_threads,
            starts_early: kernel.starts_early,
        }
    }

    /// It starts early only if it asks to, and `may`.
    pub fn starting_early_if(self, may: bool) -> Self {
        Self { starts_early: self.starts_early && may, ..self }
    }
}

/// A module and its entry. The handle is kept as a number, which may cross threads.
struct Loaded {
    function: usize,
    /// The shared memory that its launches may ask for so far.
    shared_bytes: u32,
    _module: Module,
}

impl Loaded {
    fn allow_shared_bytes(&mut self, bytes: u32) -> Result<()> {
        if bytes > self.shared_bytes {
            let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function stays loaded.
            check("give a kernel shared memory", unsafe {
                sys::cuFuncSetAttribute(self.function as sys::CUfunction, attribute, bytes as i32)
            })?;
            self.shared_bytes = bytes;
        }
        Ok(())
    }
}

/// Loads and starts the driver, and returns its CUDA version.
fn start_driver() -> Result<(i32, i32)> {
    if !sys::is_driver_present() {
        return Err(Error::NoDriver);
    }
    let version = cust::CudaApiVersion::get().map_err(failed_to("give its version"))?;
    let found = (version.major(), version.minor());
    if found < OLDEST_CUDA {
        return Err(Error::OldDriver { found: dotted(found), needed: dotted(OLDEST_CUDA) });
    }
    cust::init(cust::CudaFlags::empty()).map_err(failed_to("start"))?;
    Ok(found)
}

fn dotted((major, minor): (i32, i32)) -> String {
    format!("{major}.{minor}")
}

/// `cust` does not know this attribute.
fn max_shared_bytes(card: cust::device::Device) -> Result<u32> {
    let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let mut bytes = 0;
    // SAFETY: it writes one number.
    check("describe the GPU", unsafe { sys::cuDeviceGetAttribute(&mut bytes, attribute, card.as_raw()) })?;
    Ok(PLAIN_SHARED_BYTES.max(bytes as u32))
}

pub fn count() -> Result<u32> {
    start_driver()?;
    cust::device::Device::num_devices().map_err(failed_to("count GPUs"))
}

impl Gpu {
    pub fn open(number: u32) -> Result<(DeviceInfo, Self)> {
        let driver = start_driver()?;
        let count = count()?;
        if number >= count {
            return Err(Error::NoSuchGpu { wanted: number, count });
        }
        let describe = failed_to("describe the GPU");
        let card = cust::device::Device::get_device(number).map_err(&describe)?;
        let attribute = |which| card.get_attribute(which).map_err(&describe);
        let name = card.name().map_err(&describe)?;
        let major = attribute(DeviceAttribute::ComputeCapabilityMajor)?;
        if major < OLDEST_GPU {
            return Err(Error::OldGpu {
                name,
                major,
                minor: attribute(DeviceAttribute::ComputeCapabilityMinor)?,
            });
        }
        let info = DeviceInfo {
            kind: DeviceKind::Gpu,
            name: name.clone(),
            driver: dotted(driver),
            processors: attribute(DeviceAttribute::MultiprocessorCount)? as u32,
            max_threads: attribute(DeviceAttribute::MaxThreadsPerBlock)? as u32,
            memory: Some(card.total_memory().map_err(&describe)? as u64),
            max_shared_bytes: max_shared_bytes(card)?,
            choice: DeviceChoice::Gpu(number),
            runs_sm_90: major >= 9 && driver >= OLDEST_CUDA_FOR_SM_90,
            fp64_ratio: attribute(DeviceAttribute::SingleToDoublePrecisionPerfRatio)? as u32,
            has_watchdog: attribute(DeviceAttribute::KernelExecTimeout)? != 0,
            is_shared: false,
            acts_as: String::new(),
        };
        let context = Context::new(card).map_err(failed_to("open the GPU"))?;
        let stream = Stream::new(StreamFlags::DEFAULT, None).map_err(failed_to("create a stream"))?;
        let has_graph_priorities = driver >= OLDEST_CUDA_FOR_PRIORITIES;
        let has_early_starts = driver >= OLDEST_CUDA_FOR_EARLY_STARTS;
        let has_carveouts = major == 9 && driver >= OLDEST_CUDA_FOR_CARVEOUTS;
        let card = Arc::new(Card { modules: Mutex::default(), context });
        Ok((
            info,
            Self { name, has_graph_priorities, has_early_starts, has_carveouts, alarm: None, stream, card },
        ))
    }

    /// Another stream of this card.
    pub fn beside(&self) -> Result<Self> {
        self.enter()?;
        let failed = failed_to("create a stream");
        Ok(Self {
            name: self.name.clone(),
            has_graph_priorities: self.has_graph_priorities,
            has_early_starts: self.has_early_starts,
            has_carveouts: self.has_carveouts,
            alarm: Some(Event::new(EventFlags::BLOCKING_SYNC | EventFlags::DISABLE_TIMING).map_err(&failed)?),
            stream: Stream::new(StreamFlags::NON_BLOCKING, None).map_err(&failed)?,
            card: Arc::clone(&self.card),
        })
    }

    /// Makes this GPU the calling thread's. Every call into the driver starts here.
    pub fn enter(&self) -> Result<()> {
        CurrentContext::set_current(&self.card.context).map_err(failed_to("select the GPU"))
    }

    pub fn allocate(&self, bytes: u128) -> Result<DeviceBuffer<u8>> {
        self.enter()?;
        // SAFETY: the bytes are only ever read as `Pod`.
        let memory =
            isize::try_from(bytes).map(|bytes| unsafe { DeviceBuffer::uninitialized(bytes as usize) });
        match memory {
            Ok(Err(CudaError::OutOfMemory)) | Err(_) => {
                let free = self.bytes_free().ok();
                Err(Error::OutOfMemory { device: self.name.clone(), wanted: bytes, free })
            }
            Ok(memory) => memory.map_err(failed_to("allocate memory")),
        }
    }

    /// Page-locked host memory, and its address in kernels. `bytes` is not zero.
    pub fn allocate_mapped(&self, bytes: usize, traffic: Traffic) -> Result<(*mut c_void, u64)> {
        self.enter()?;
        let mut memory = ptr::null_mut();
        let mut address = 0;
        let caching = if traffic == Traffic::ToDevice { sys::CU_MEMHOSTALLOC_WRITECOMBINED } else { 0 };
        // SAFETY: each call writes one of the two, and the second asks about what the first made.
        unsafe {
            check(
                "lock host memory",
                sys::cuMemHostAlloc(&mut memory, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP | caching),
            )?;
            check("map host memory", sys::cuMemHostGetDevicePointer_v2(&mut address, memory, 0))?;
        }
        Ok((memory, address))
    }

    /// # Safety
    /// `memory` must come from [`allocate_mapped`](Self::allocate_mapped), and never be used again.
    pub unsafe fn free_mapped(&self, memory: *mut c_void) -> Result<()> {
        self.synchronize()?;
        // SAFETY: the caller's promise, and no kernel is running.
        check("free host memory", unsafe { sys::cuMemFreeHost(memory) })
    }

    /// Whether all work so far is done.
    pub fn is_idle(&self) -> Result<bool> {
        self.enter()?;
        // SAFETY: the stream is alive.
        match unsafe { sys::cuStreamQuery(self.stream.as_inner()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => check("finish its work", status).map(|()| true),
        }
    }

    pub fn bytes_free(&self) -> Result<u64> {
        self.enter()?;
        Ok(cust::memory::mem_get_info().map_err(failed_to("report its free memory"))?.0 as u64)
    }

    pub fn zero(&self, memory: &mut DeviceBuffer<u8>) -> Result<()> {
        self.enter()?;
        let address = memory.as_device_ptr().as_raw();
        let stream = self.queue();
        // SAFETY: exactly the allocation.
        check("clear memory", unsafe { sys::cuMemsetD8Async(address, 0, memory.len(), stream) })
    }

    pub fn upload(&self, memory: &mut DeviceBuffer<u8>, offset: usize, bytes: &[u8]) -> Result<()> {
        assert!(offset + bytes.len() <= memory.len());
        self.enter()?;
        let address = memory.as_device_ptr().as_raw() + offset as u64;
        let stream = self.queue();
        // SAFETY: in bounds. The driver has staged pageable memory by the time it returns.
        check("copy to the GPU", unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), stream)
        })
    }

    pub fn upload_constants(&self, kernel: Entry, bytes: &[u8]) -> Result<()> {
        self.enter()?;
        let function = load_once(&mut self.modules(), kernel)?.function as sys::CUfunction;
        let mut module = ptr::null_mut();
        // SAFETY: the function stays loaded.
        check("find a kernel", unsafe { sys::cuFuncGetModule(&mut module, function) })?;
        let mut address = 0;
        let mut room = 0;
        // SAFETY: the module stays loaded, and the name ends in a zero.
        check("find constant memory", unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut room, module, c"constants".as_ptr())
        })?;
        assert!(bytes.len() <= room);
        // SAFETY: in bounds. The driver has staged pageable memory by the time it returns.
        check("copy to the GPU", unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), self.queue())
        })
    }

    pub fn download(&self, memory: &DeviceBuffer<u8>, offset: usize, bytes: &mut [u8]) -> Result<()> {
        assert!(offset + bytes.len() <= memory.len());
        self.enter()?;
        // A copy to pageable memory spins until the work before it is done.
        self.sleep_until_idle()?;
        let address = memory.as_device_ptr().as_raw() + offset as u64;
        let stream = self.queue();
        // SAFETY: in bounds, and `bytes` stays borrowed until the stream has finished.
        check("copy from the GPU", unsafe {
            sys::cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), address, bytes.len(), stream)
        })?;
        self.stream.synchronize().map_err(failed_to("finish its work"))
    }

    /// # Safety
    /// As for [`Device::launch`](super::Device::launch).
    pub unsafe fn launch(&self, kernel: Entry, shape: Shape, arguments: &[u8]) -> Result<()> {
        self.enter()?;
        let mut modules = self.modules();
        let loaded = load_once(&mut modules, kernel)?;
        let Shape { blocks: [columns, rows], threads, shared_bytes, .. } = shape;
        loaded.allow_shared_bytes(shared_bytes)?;
        let function = loaded.function as sys::CUfunction;
        let mut parameters = [arguments.as_ptr().cast_mut().cast::<c_void>()];
        let args = parameters.as_mut_ptr();
        let none = ptr::null_mut();
        let stream = self.queue();
        let asked = [
            kernel.starts_early.then_some(CUlaunchAttribute::PROGRAMMATIC_STREAM_SERIALIZATION),
            graph::carveout().map(CUlaunchAttribute::preferred_shared_memory_carveout),
        ];
        let attributes = Vec::from_iter(asked.into_iter().flatten());
        let configuration = CUlaunchConfig {
            grid: [columns, rows, 1],
            block: [threads, 1, 1],
            shared_bytes,
            stream,
            attributes: attributes.as_ptr(),
            attribute_count: attributes.len() as u32,
        };
        // SAFETY: the caller's promise. The driver only reads the arguments, and has copied them when it returns.
        let status = unsafe {
            if attributes.is_empty() {
                sys::cuLaunchKernel(
                    function,
                    columns,
                    rows,
                    1,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    stream,
                    args,
                    none,
                )
            } else {
                sys::cuLaunchKernelEx(&configuration, function, args, none)
            }
        };
        match status {
            status @ (CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES | CUresult::CUDA_ERROR_INVALID_VALUE) => {
                Err(Error::LaunchRefused { kernel: kernel.name, reason: name_of(status) })
            }
            status => check("launch a kernel", status),
        }
    }

    /// Where this thread's work goes: the device's stream, unless the work is being recorded.
    pub fn queue(&self) -> sys::CUstream {
        graph::recording_stream().unwrap_or(self.stream.as_inner())
    }

    pub fn synchronize(&self) -> Result<()> {
        self.enter()?;
        self.sleep_until_idle()?;
        self.stream.synchronize().map_err(failed_to("finish its work"))
    }

    fn sleep_until_idle(&self) -> Result<()> {
        let Some(alarm) = &self.alarm else { return Ok(()) };
        alarm.record(&self.stream).and_then(|()| alarm.synchronize()).map_err(failed_to("finish its work"))
    }

    /// Records `spare`, or a new event, behind the work so far.
    pub fn mark(&self, spare: Option<Event>) -> CudaResult<Event> {
        CurrentContext::set_current(&self.card.context)?;
        let event = spare.map_or_else(|| Event::new(EventFlags::DEFAULT), Ok)?;
        event.record(&self.stream)?;
        Ok(event)
    }

    pub fn modules_loaded(&self) -> usize {
        self.modules().len()
    }

    fn modules(&self) -> MutexGuard<'_, HashMap<ModuleKey, Loaded>> {
        self.card.modules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // The modules and the stream are freed in this context. If it is lost, so are they.
        self.enter().ok();
    }
}

fn load_once(modules: &mut HashMap<ModuleKey, Loaded>, kernel: Entry) -> Result<&mut Loaded> {
    Ok(match modules.entry((kernel.ptx.as_ptr() as usize, kernel.name, kernel.starts_early)) {
        hash_map::Entry::Occupied(loaded) => loaded.into_mut(),
        hash_map::Entry::Vacant(place) => place.insert(load(kernel)?),
    })
}

fn load(kernel: Entry) -> Result<Loaded> {
    let module = compile(kernel)?;
    let function = module.get_function(kernel.name).map_err(failed_to("find a kernel"))?.to_raw() as usize;
    Ok(Loaded { function, shared_bytes: PLAIN_SHARED_BYTES, _module: module })
}

fn compile(kernel: Entry) -> Result<Module> {
    let jit_error = |log| Error::Jit { kernel: kernel.name, log };
    let text = if kernel.starts_early { early_start::waiting(kernel.ptx) } else { kernel.ptx.into() };
    let ptx = CString::new(text).map_err(|error| jit_error(error.to_string()))?;
    Module::from_ptx_cstr(&ptx, &[]).map_err(|_| jit_error(compiler_log(&ptx)))
}

/// Compiles again, this time with a log, which `cust` cannot ask for.
fn compiler_log(ptx: &CStr) -> String {
    let mut log = [0_u8; 4096];
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast::<c_void>(), ptr::without_provenance_mut(log.len() - 1)];
    let mut module = ptr::null_mut();
    // SAFETY: one value an option, and the log's size leaves its last byte at zero.
    let status = unsafe {
        sys::cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
    format!("{}\n{}", name_of(status), log.trim())
}
