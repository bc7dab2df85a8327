//! The `mote` program.

use std::env;
use std::process::ExitCode;

/// How many queues the driver makes on a card. Each takes about 15 ms to make and free, and there are eight by default.
const QUEUES: &str = "CUDA_DEVICE_MAX_CONNECTIONS";

fn main() -> ExitCode {
    if let Some(count) = mote::cli::queues_needed().filter(|_| env::var_os(QUEUES).is_none()) {
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var(QUEUES, count) };
    }
    mote::cli::main()
}
