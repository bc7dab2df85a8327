//! PLUMED's kernel, loaded at run time, and its one call.

use std::env;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;

use libloading::Library;

use crate::error::require;
use crate::{Error, Result};

const VARIABLE: &str = "PLUMED_KERNEL";

/// Takes an exception's message, which would otherwise unwind into Rust.
#[repr(C)]
struct Handler {
    message: *mut Option<String>,
    handle: unsafe extern "C" fn(*mut Option<String>, c_int, *const c_char, *const c_void),
}

/// The start of `plumed_symbol_table`, from its version 2 on.
#[derive(Clone, Copy)]
#[repr(C)]
struct Symbols {
    version: c_int,
    create: unsafe extern "C" fn() -> *mut c_void,
    _throwing_command: *const c_void,
    finalize: unsafe extern "C" fn(*mut c_void),
    command: unsafe extern "C" fn(*mut c_void, *const c_char, *const c_void, Handler),
}

/// One instance of PLUMED.
pub struct Instance {
    symbols: Symbols,
    object: *mut c_void,
}

// SAFETY: an instance keeps nothing of the thread that made it.
unsafe impl Send for Instance {}

unsafe extern "C" fn keep(message: *mut Option<String>, _: c_int, what: *const c_char, _: *const c_void) {
    // SAFETY: PLUMED passes back the pointer that it was given, with a string of its own.
    unsafe { *message = Some(CStr::from_ptr(what).to_string_lossy().into_owned()) };
}

impl Instance {
    pub fn new() -> Result<Self> {
        let path = env::var_os(VARIABLE).ok_or_else(|| {
            Error::Invalid(format!("-plumed needs {VARIABLE} to name PLUMED's libplumedKernel.so"))
        })?;
        let unusable = |error: libloading::Error| {
            let reason = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::Invalid(format!(
                "{VARIABLE} is {}, which is no kernel of PLUMED: {reason}",
                path.display()
            ))
        };
        // SAFETY: the user vouches for the library, which then stays loaded. Only the version is read before it is known.
        unsafe {
            let library = ManuallyDrop::new(Library::new(&path).map_err(unusable)?);
            let table = *library.get::<*const Symbols>(c"plumed_symbol_table").map_err(unusable)?;
            require!((*table).version >= 2, "{VARIABLE} is of a PLUMED before 2.5");
            Ok(Self { symbols: *table, object: ((*table).create)() })
        }
    }

    /// # Safety
    /// `value` must be what the command takes, and live for as long as PLUMED uses it.
    pub unsafe fn command<T>(&mut self, name: &CStr, value: *const T) -> Result<()> {
        let mut message = None;
        let handler = Handler { message: &raw mut message, handle: keep };
        // SAFETY: the caller's promise.
        unsafe { (self.symbols.command)(self.object, name.as_ptr(), value.cast(), handler) };
        message.map_or(Ok(()), |message| Err(Error::Invalid(format!("PLUMED: {}", message.trim()))))
    }

    /// A command that takes nothing.
    pub fn act(&mut self, name: &CStr) -> Result<()> {
        // SAFETY: PLUMED refuses a null where it needs a value.
        unsafe { self.command::<c_void>(name, std::ptr::null()) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        unsafe { (self.symbols.finalize)(self.object) }
    }
}
