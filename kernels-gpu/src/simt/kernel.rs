//! A kernel as a value: its PTX, its CPU form and the type of its arguments.

/// An entry point that takes one `#[repr(C)]` struct `A`. Made by [`kernel!`](crate::kernel).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Kernel<A> {
    /// The entry's name in the PTX.
    pub name: &'static str,
    /// A module that holds this entry alone.
    pub ptx: &'static str,
    /// The largest block that the kernel may be launched with.
    pub max_threads: u32,
    /// What one thread does, compiled for the CPU.
    pub thread: fn(A),
    /// Whether a card may set up its blocks while the kernel before it is still running.
    #[doc(hidden)]
    pub starts_early: bool,
}

impl<A> Kernel<A> {
    /// A kernel from its parts.
    pub const fn new(name: &'static str, ptx: &'static str, max_threads: u32, thread: fn(A)) -> Self {
        Self { name, ptx, max_threads, thread, starts_early: false }
    }

    /// This kernel as a link in a chain of short ones. It still sees all that those before it have written.
    #[doc(hidden)]
    pub const fn starting_early(self) -> Self {
        Self { starts_early: true, ..self }
    }
}

/// The size of a launch: a two-dimensional grid of one-dimensional blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// Blocks along each axis.
    pub blocks: [u32; 2],
    /// Threads in a block.
    pub threads: u32,
    /// The size of a block's [`Shared::of_launch`](super::Shared::of_launch).
    #[doc(hidden)]
    pub shared_bytes: u32,
}

impl Shape {
    /// One row of `blocks`.
    pub fn row(blocks: u32, threads: u32) -> Self {
        Self { blocks: [blocks, 1], threads, shared_bytes: 0 }
    }

    /// One row of blocks, with a thread for each of `items`.
    pub fn covering(items: u32, threads: u32) -> Self {
        Self::row(items.div_ceil(threads), threads)
    }

    /// This row of blocks, `rows` times over.
    pub fn with_rows(self, rows: u32) -> Self {
        Self { blocks: [self.blocks[0], rows], ..self }
    }

    /// These blocks, each with `len` elements for [`Shared::of_launch`](super::Shared::of_launch).
    #[doc(hidden)]
    pub fn with_shared<T>(self, len: u32) -> Self {
        Self { shared_bytes: len * size_of::<T>() as u32, ..self }
    }
}

/// Makes a function an entry point, and evaluates to its [`Kernel`].
///
/// `kernel!(scale_f32, max_threads = 256, scale::<f32> => ScaleArgs)` exports `scale_f32` when built for the
/// GPU. Built for the CPU it embeds `ptx/scale_f32.ptx`, from the folder of the crate's manifest. So run
/// `cargo xtask build-ptx` first, which writes that file and does not need it.
///
/// The function takes one `#[repr(C)]` [`Pod`](bytemuck::Pod) value. It and all that it calls must be
/// `#[inline(always)]`. A last argument `max_registers = N` limits the registers of a thread, so that more warps fit.
#[macro_export]
macro_rules! kernel {
    ($name:ident, max_threads = $max_threads:expr, $function:expr => $args:ty $(, max_registers = $registers:literal)?) => {{
        #[cfg(target_os = "cuda")]
        let (ptx, thread): (_, fn($args)) = {
            // `build-ptx` sets this for the crate that it builds, so that the kernels of its dependencies cost nothing.
            #[cfg(mote_entries)]
            $crate::entry!($name, $max_threads, $function, $args $(, $registers)?);
            let _: fn($args) = $function;
            ("", |_| {})
        };
        #[cfg(not(target_os = "cuda"))]
        let (ptx, thread): (_, fn($args)) =
            (include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", stringify!($name), ".ptx")), $function);
        $crate::simt::Kernel::<$args>::new(stringify!($name), ptx, $max_threads, thread)
    }};
}

/// The entry point itself.
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($name:ident, $max_threads:expr, $function:expr, $args:ty $(, $registers:literal)?) => {
        #[$crate::cuda_std::kernel]
        unsafe fn $name(args: $args) {
            $crate::simt::declare_max_threads::<{ $max_threads }>();
            $($crate::simt::declare_max_registers::<$registers>();)?
            ($function)(args)
        }
    };
}
