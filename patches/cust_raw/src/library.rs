//! Finds the driver's library.

use std::sync::LazyLock;

use libloading::Library;

/// The driver installs the name with a version. The toolkit has a stub under the name without one.
const NAMES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1", "libcuda.so"] };

static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading the driver's library runs only its own initialisers.
    NAMES.iter().find_map(|name| unsafe { Library::new(*name) }.ok())
});

/// Whether the library can be loaded. If not, every function of the driver panics.
pub fn is_driver_present() -> bool {
    DRIVER.is_some()
}

/// # Safety
/// `F` must be the type of the function called `name`.
pub unsafe fn function<F: Copy>(name: &str) -> F {
    let driver = DRIVER.as_ref().expect("the NVIDIA driver is installed");
    // SAFETY: the caller's promise, and the library is never unloaded.
    let symbol = unsafe { driver.get::<F>(name) };
    *symbol.unwrap_or_else(|error| panic!("the NVIDIA driver has no {name}: {error}"))
}
