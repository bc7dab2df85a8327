//! Development tasks, run as `cargo xtask TASK`.

mod bundle;
mod cargo;
mod cuda_std;
mod gpu_build;
mod ptx;

use anyhow::Result;
use clap::Parser;

/// Development tasks for mote.
#[derive(Parser)]
enum Task {
    /// Compile the kernels to kernels-gpu/ptx (needs rust-src).
    BuildPtx {
        /// Write nothing, and fail if the committed PTX is not what the source gives.
        #[arg(long)]
        check: bool,
    },
    /// Run clippy on the kernels as they are built for the GPU.
    ClippyGpu,
    /// Pack the program and the tests into bundle/, for a GPU machine that has no Rust.
    GpuBundle,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::BuildPtx { check } => {
            let modules = ptx::split(&gpu_build::compile()?)?;
            ptx::inspect(&modules)?;
            let folder = cargo::root().join("kernels-gpu/ptx");
            if check { ptx::compare(&modules, &folder) } else { ptx::write(&modules, &folder) }
        }
        Task::ClippyGpu => gpu_build::clippy(),
        Task::GpuBundle => bundle::pack(),
    }
}
