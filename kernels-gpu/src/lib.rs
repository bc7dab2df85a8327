//! mote's kernels. The same source compiles to PTX and, for the emulator and the `cpu` device, to
//! ordinary functions.
//!
//! Most of this crate is the inside of `mote`. What is documented here is for kernels of your own:
//!
//! - [`simt`] is what a kernel can ask of the machine, and [`kernel!`] makes a function an entry point.
//! - [`pair`] puts a potential of your own into mote's pair loop.
//!
//! `cargo xtask build-ptx FOLDER`, in mote's repository, compiles a crate that uses them for the GPU.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics))]
#![cfg_attr(target_os = "cuda", allow(internal_features))]

#[cfg(not(target_os = "cuda"))]
extern crate std;

#[doc(hidden)]
pub mod borrowed;
#[doc(hidden)]
pub mod canary;
#[doc(hidden)]
pub mod elementary;
#[doc(hidden)]
pub mod fft;
#[doc(hidden)]
pub mod molecules;
pub mod pair;
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
mod quads;
pub mod random;
#[doc(hidden)]
pub mod readback;
#[doc(hidden)]
pub mod real;
#[doc(hidden)]
pub mod records;
pub mod simt;
#[doc(hidden)]
pub mod stars;
#[doc(hidden)]
pub mod total;
#[doc(hidden)]
pub mod vector;

/// For [`kernel!`], so that other crates need not depend on it.
#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub use cuda_std;
