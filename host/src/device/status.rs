//! The driver's statuses as errors.

use std::ffi::CStr;
use std::ptr;

use cust::error::CudaError;
use cust::sys::{self, CUresult};

use crate::{Error, Result};

/// The stub fails every call, the one that names a status too.
const STUB: &str = "CUDA_ERROR_STUB_LIBRARY (34): the libcuda that was found is the CUDA toolkit's stub. Install \
                    the driver, or take the stub's folder out of LD_LIBRARY_PATH";

/// The driver's own name for a status, and its number.
pub fn name_of(status: CUresult) -> String {
    if status == CUresult::CUDA_ERROR_STUB_LIBRARY {
        return STUB.into();
    }
    let mut name = ptr::null();
    // SAFETY: it takes any number, and writes only the pointer.
    let outcome = unsafe { sys::cuGetErrorName(status, &mut name) };
    if outcome != CUresult::CUDA_SUCCESS || name.is_null() {
        return format!("a status that it has no name for ({})", status.0);
    }
    // SAFETY: the driver's names are static C strings.
    format!("{} ({})", unsafe { CStr::from_ptr(name) }.to_string_lossy(), status.0)
}

pub fn check(action: &'static str, status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Error::Driver { action, reason: name_of(status) }),
    }
}

/// For the error of the call into `cust` that this thread has just made.
pub fn failed_to(action: &'static str) -> impl Fn(CudaError) -> Error {
    move |error| {
        let status = match error {
            CudaError::UnknownError => sys::last_failure(),
            known => CUresult(known as u32),
        };
        Error::Driver { action, reason: name_of(status) }
    }
}
