//! The types of `cuLaunchKernelEx`, which is newer than the other bindings.

use std::ffi::c_uint;

use crate::CUstream;

/// The shape, the stream and the attributes of a launch.
#[repr(C)]
pub struct CUlaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: CUstream,
    pub attributes: *const CUlaunchAttribute,
    pub attribute_count: c_uint,
}

/// One attribute of a launch.
#[repr(C)]
pub struct CUlaunchAttribute {
    id: u64,
    value: [u64; 8],
}

impl CUlaunchAttribute {
    /// Lets a kernel's blocks start before the kernel ahead of it in the stream has ended.
    pub const PROGRAMMATIC_STREAM_SERIALIZATION: Self = Self { id: 6, value: [1, 0, 0, 0, 0, 0, 0, 0] };

    /// Asks for this percentage of the most shared memory that a multiprocessor can have. The rest is its L1 cache.
    pub const fn preferred_shared_memory_carveout(percent: u32) -> Self {
        Self { id: 14, value: [percent as u64, 0, 0, 0, 0, 0, 0, 0] }
    }
}
