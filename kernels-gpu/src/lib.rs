//! mote's kernels. The same source compiles to PTX and, for the emulator and the `cpu` device, to
//! ordinary functions.
//!
//! This crate is the inside of `mote`, which re-exports the parts that are meant to last.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics))]
#![cfg_attr(target_os = "cuda", allow(internal_features))]

#[cfg(not(target_os = "cuda"))]
extern crate std;

pub mod borrowed;
pub mod canary;
pub mod fft;
pub mod grape;
pub mod gravity;
pub mod listed;
pub mod md;
pub mod mesh;
pub mod nbody;
pub mod nonbonded;
pub mod probe;
pub mod random;
pub mod real;
pub mod simt;
