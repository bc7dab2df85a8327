//! Everything that can go wrong, each with a message that names the cause.

use std::path::PathBuf;

/// The result of a call into mote.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The driver's library is not installed.
    #[error("no NVIDIA driver was found (libcuda cannot be loaded)")]
    NoDriver,

    /// The driver is older than mote needs.
    #[error(
        "the NVIDIA driver is too old: it supports CUDA {found}, and mote needs {needed} (driver 470) or later"
    )]
    OldDriver { found: String, needed: String },

    /// There is no GPU with that number.
    #[error("there is no GPU {wanted}: the driver sees {count}, numbered from 0")]
    NoSuchGpu { wanted: u32, count: u32 },

    /// The GPU is older than mote's PTX.
    #[error("{name} has compute capability {major}.{minor}, and mote needs 7.0 (Volta) or later")]
    OldGpu { name: String, major: i32, minor: i32 },

    /// The driver's compiler rejected a kernel.
    #[error("the driver could not compile {kernel}: {log}")]
    Jit { kernel: &'static str, log: String },

    /// An allocation failed. Only a GPU reports what is free.
    #[error("{device} is out of memory: {wanted} bytes wanted{}", .free.map_or(String::new(), |free| format!(", {free} free")))]
    OutOfMemory { device: String, wanted: u128, free: Option<u64> },

    /// A launch was turned down before it did anything, so another shape may still work.
    #[error("{kernel} cannot be launched: {reason}")]
    LaunchRefused { kernel: &'static str, reason: String },

    /// Any other failure of the driver.
    #[error("the NVIDIA driver failed to {action}: {reason}")]
    Driver { action: &'static str, reason: String },

    /// An argument is out of range.
    #[error("{0}")]
    Invalid(String),

    /// Two bodies share a position, so the force between them is infinite.
    #[error(
        "bodies {sink} and {source_address} (counted from 0) are at the same position, where the force is \
         infinite: remove one, or set a softening length"
    )]
    Coincident { sink: usize, source_address: usize },

    /// A field is too large even for `f64`.
    #[error(
        "the field at body {sink} overflows double precision; body {source_address} is {distance:e} away \
         (bodies are counted from 0)"
    )]
    Overflow { sink: usize, source_address: usize, distance: f64 },

    /// An orbit cannot be followed any further.
    #[error(
        "at t = {time:e} body {body} needs a step too short to represent, or its force is not finite: body \
         {neighbour} is {distance:.2e} away (bodies are counted from 0). Soften the force, or merge the two"
    )]
    Collision { time: f64, body: usize, neighbour: usize, distance: f64 },

    /// Two atoms that interact are so close that no force can be given.
    #[error(
        "atoms {first} and {second} (counted from 0) overlap: they interact, and are only {distance:.1e} apart; \
         move one, or exclude the pair"
    )]
    Overlap { first: usize, second: usize, distance: f64 },

    /// A molecular system has become unstable.
    #[error("the system blew up at step {step}: {reason}")]
    BlowUp { step: i64, reason: String },

    /// Another process of a shared run has failed.
    #[error("rank {rank}: {reason}")]
    Rank { rank: u32, reason: String },

    /// A file cannot be read or written.
    #[error("{}: {reason}", .path.display())]
    File { path: PathBuf, reason: String },
}

/// Returns [`Error::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
