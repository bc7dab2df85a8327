//! What a call into the driver returns.

use std::cell::Cell;
use std::ffi::c_uint;

/// Any status. Each release of the driver adds some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct CUresult(pub c_uint);

thread_local! {
    static LAST_FAILURE: Cell<CUresult> = const { Cell::new(CUresult::CUDA_SUCCESS) };
}

/// The status of this thread's last call that failed. cust reports all that it does not know as `UnknownError`.
pub fn last_failure() -> CUresult {
    LAST_FAILURE.get()
}

impl CUresult {
    pub(crate) fn remembered(self) -> Self {
        if self != Self::CUDA_SUCCESS {
            LAST_FAILURE.set(self);
        }
        self
    }
}

/// The statuses that cust or mote tell apart.
impl CUresult {
    pub const CUDA_SUCCESS: Self = Self(0);
    pub const CUDA_ERROR_INVALID_VALUE: Self = Self(1);
    pub const CUDA_ERROR_OUT_OF_MEMORY: Self = Self(2);
    pub const CUDA_ERROR_NOT_INITIALIZED: Self = Self(3);
    pub const CUDA_ERROR_DEINITIALIZED: Self = Self(4);
    pub const CUDA_ERROR_PROFILER_DISABLED: Self = Self(5);
    pub const CUDA_ERROR_PROFILER_NOT_INITIALIZED: Self = Self(6);
    pub const CUDA_ERROR_PROFILER_ALREADY_STARTED: Self = Self(7);
    pub const CUDA_ERROR_PROFILER_ALREADY_STOPPED: Self = Self(8);
    pub const CUDA_ERROR_STUB_LIBRARY: Self = Self(34);
    pub const CUDA_ERROR_NO_DEVICE: Self = Self(100);
    pub const CUDA_ERROR_INVALID_DEVICE: Self = Self(101);
    pub const CUDA_ERROR_INVALID_IMAGE: Self = Self(200);
    pub const CUDA_ERROR_INVALID_CONTEXT: Self = Self(201);
    pub const CUDA_ERROR_CONTEXT_ALREADY_CURRENT: Self = Self(202);
    pub const CUDA_ERROR_MAP_FAILED: Self = Self(205);
    pub const CUDA_ERROR_UNMAP_FAILED: Self = Self(206);
    pub const CUDA_ERROR_ARRAY_IS_MAPPED: Self = Self(207);
    pub const CUDA_ERROR_ALREADY_MAPPED: Self = Self(208);
    pub const CUDA_ERROR_NO_BINARY_FOR_GPU: Self = Self(209);
    pub const CUDA_ERROR_ALREADY_ACQUIRED: Self = Self(210);
    pub const CUDA_ERROR_NOT_MAPPED: Self = Self(211);
    pub const CUDA_ERROR_NOT_MAPPED_AS_ARRAY: Self = Self(212);
    pub const CUDA_ERROR_NOT_MAPPED_AS_POINTER: Self = Self(213);
    pub const CUDA_ERROR_ECC_UNCORRECTABLE: Self = Self(214);
    pub const CUDA_ERROR_UNSUPPORTED_LIMIT: Self = Self(215);
    pub const CUDA_ERROR_CONTEXT_ALREADY_IN_USE: Self = Self(216);
    pub const CUDA_ERROR_PEER_ACCESS_UNSUPPORTED: Self = Self(217);
    pub const CUDA_ERROR_INVALID_PTX: Self = Self(218);
    pub const CUDA_ERROR_INVALID_GRAPHICS_CONTEXT: Self = Self(219);
    pub const CUDA_ERROR_NVLINK_UNCORRECTABLE: Self = Self(220);
    pub const CUDA_ERROR_INVALID_SOURCE: Self = Self(300);
    pub const CUDA_ERROR_FILE_NOT_FOUND: Self = Self(301);
    pub const CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND: Self = Self(302);
    pub const CUDA_ERROR_SHARED_OBJECT_INIT_FAILED: Self = Self(303);
    pub const CUDA_ERROR_OPERATING_SYSTEM: Self = Self(304);
    pub const CUDA_ERROR_INVALID_HANDLE: Self = Self(400);
    pub const CUDA_ERROR_NOT_FOUND: Self = Self(500);
    pub const CUDA_ERROR_NOT_READY: Self = Self(600);
    pub const CUDA_ERROR_ILLEGAL_ADDRESS: Self = Self(700);
    pub const CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: Self = Self(701);
    pub const CUDA_ERROR_LAUNCH_TIMEOUT: Self = Self(702);
    pub const CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING: Self = Self(703);
    pub const CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED: Self = Self(704);
    pub const CUDA_ERROR_PEER_ACCESS_NOT_ENABLED: Self = Self(705);
    pub const CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE: Self = Self(708);
    pub const CUDA_ERROR_CONTEXT_IS_DESTROYED: Self = Self(709);
    pub const CUDA_ERROR_ASSERT: Self = Self(710);
    pub const CUDA_ERROR_TOO_MANY_PEERS: Self = Self(711);
    pub const CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED: Self = Self(712);
    pub const CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED: Self = Self(713);
    pub const CUDA_ERROR_HARDWARE_STACK_ERROR: Self = Self(714);
    pub const CUDA_ERROR_ILLEGAL_INSTRUCTION: Self = Self(715);
    pub const CUDA_ERROR_MISALIGNED_ADDRESS: Self = Self(716);
    pub const CUDA_ERROR_INVALID_ADDRESS_SPACE: Self = Self(717);
    pub const CUDA_ERROR_INVALID_PC: Self = Self(718);
    pub const CUDA_ERROR_LAUNCH_FAILED: Self = Self(719);
    pub const CUDA_ERROR_NOT_PERMITTED: Self = Self(800);
    pub const CUDA_ERROR_NOT_SUPPORTED: Self = Self(801);
}
