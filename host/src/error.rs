//! Everything that can go wrong, each with a message that names the cause.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a call into mote.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver's library is not installed.
    #[error("no NVIDIA driver was found (libcuda cannot be loaded)")]
    NoDriver,

    /// The driver is older than mote needs.
    #[error(
        "the NVIDIA driver is too old: it supports CUDA {found}, and mote needs {needed} (driver 470) or later"
    )]
    OldDriver {
        /// The CUDA version that it supports.
        found: String,
        /// The oldest that will do.
        needed: String,
    },

    /// There is no GPU with that number.
    #[error("there is no GPU {wanted}: the driver sees {count}, numbered from 0")]
    NoSuchGpu {
        /// The number that was asked for.
        wanted: u32,
        /// How many GPUs there are.
        count: u32,
    },

    /// The GPU is older than mote's PTX.
    #[error("{name} has compute capability {major}.{minor}, and mote needs 7.0 (Volta) or later")]
    OldGpu {
        /// Its model.
        name: String,
        /// Its compute capability, before the point.
        major: i32,
        /// And after it.
        minor: i32,
    },

    /// The driver's compiler rejected a kernel.
    #[error("the driver could not compile {kernel}: {log}")]
    Jit {
        /// The kernel's name.
        kernel: &'static str,
        /// What the compiler said.
        log: String,
    },

    /// An allocation failed. Only a GPU reports what is free.
    #[error("{device} is out of memory: {wanted} bytes wanted{}", .free.map_or(String::new(), |free| format!(", {free} free")))]
    OutOfMemory {
        /// The device's name.
        device: String,
        /// The bytes that were asked for.
        wanted: u128,
        /// The bytes that are left.
        free: Option<u64>,
    },

    /// A launch was turned down before it did anything, so another shape may still work.
    #[error("{kernel} cannot be launched: {reason}")]
    LaunchRefused {
        /// The kernel's name.
        kernel: &'static str,
        /// Why.
        reason: String,
    },

    /// Any other failure of the driver.
    #[error("the NVIDIA driver failed to {action}: {reason}")]
    Driver {
        /// What it was asked to do.
        action: &'static str,
        /// Its name for the failure.
        reason: String,
    },

    /// An argument is out of range.
    #[error("{0}")]
    Invalid(String),

    /// A run input asks for what mote lacks.
    #[error("mote does not support {}", .options.join("; "))]
    Unsupported {
        /// Each option once, by its name in an `.mdp` file or a topology.
        options: Vec<String>,
    },

    /// Two bodies share a position, so the force between them is infinite.
    #[error(
        "bodies {sink} and {source_address} (counted from 0) are at the same position, where the force is \
         infinite: remove one, or set a softening length"
    )]
    Coincident {
        /// The index of the body that feels the force.
        sink: usize,
        /// The index of the body that exerts it.
        source_address: usize,
    },

    /// A field is too large even for `f64`.
    #[error(
        "the field at body {sink} overflows double precision; body {source_address} is {distance:e} away \
         (bodies are counted from 0)"
    )]
    Overflow {
        /// The index of the body that feels the field.
        sink: usize,
        /// The index of the source that is to blame.
        source_address: usize,
        /// How far apart they are.
        distance: f64,
    },

    /// An orbit has met the centre of an external field, where the force is infinite.
    #[error(
        "at t = {time:e} body {body} (counted from 0) has fallen into the centre of the galaxy, and cannot be followed \
         any further: aim it past the centre, or take a potential with a core"
    )]
    FallIntoCentre {
        /// When.
        time: f64,
        /// The body's index.
        body: usize,
    },

    /// An orbit cannot be followed any further.
    #[error(
        "at t = {time:e} body {body} needs a step too short to represent, or its force is not finite: body \
         {neighbour} is {distance:.2e} away (bodies are counted from 0). Soften the force, or merge the two"
    )]
    Collision {
        /// When.
        time: f64,
        /// The body's index.
        body: usize,
        /// The index of its nearest neighbour.
        neighbour: usize,
        /// How far apart they are.
        distance: f64,
    },

    /// Two atoms that interact are so close that no force can be given.
    #[error(
        "atoms {first} and {second} (counted from 0) overlap: they interact, and are only {distance:.1e} apart; \
         move one, or exclude the pair"
    )]
    Overlap {
        /// The lower of their indices.
        first: usize,
        /// The higher.
        second: usize,
        /// How far apart they are.
        distance: f64,
    },

    /// A molecular system has become unstable.
    #[error("the system blew up at step {step}: {reason}")]
    BlowUp {
        /// The step at which it was noticed.
        step: i64,
        /// What was noticed.
        reason: String,
    },

    /// Another process of a shared run has failed.
    #[error("rank {rank}: {reason}")]
    Rank {
        /// Its number.
        rank: u32,
        /// Its own error.
        reason: String,
    },

    /// The operating system has refused something on a file.
    #[error("{}: cannot be {action}: {cause}", .path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What was to be done with it, such as `read` or `written`.
        action: &'static str,
        /// The system's error.
        cause: io::Error,
    },

    /// A file's contents are wrong. Functions that promise this variant also give it in place of [`Error::Io`].
    #[error("{}: {reason}", .path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// Why.
        reason: String,
    },
}

impl Error {
    /// For the functions that promise [`Error::File`] for every fault of a file, and [`Error::Invalid`] for a refusal.
    pub(crate) fn without_detail(self) -> Self {
        match self {
            Self::Io { path, cause, .. } => Self::File { path, reason: cause.to_string() },
            Self::Unsupported { .. } => Self::Invalid(self.to_string()),
            other => other,
        }
    }
}

/// Turns an I/O error into one that says what could not be done to which file.
pub(crate) fn cannot_be(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io { path: path.into(), action, cause }
}

/// Returns [`Error::Unsupported`] if there are any `options`.
pub(crate) fn refuse(options: impl IntoIterator<Item = String>) -> Result<()> {
    let mut distinct = Vec::new();
    for option in options {
        if !distinct.contains(&option) {
            distinct.push(option);
        }
    }
    if distinct.is_empty() { Ok(()) } else { Err(Error::Unsupported { options: distinct }) }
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
