//! Development tasks, run as `cargo xtask TASK`.

mod bundle;
mod cargo;
mod cuda_std;
mod dist;
mod gpu_build;
mod notices;
mod ptx;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use gpu_build::Kernels;

/// Development tasks for mote.
#[derive(Parser)]
enum Task {
    /// Compile the kernels to kernels-gpu/ptx (needs rust-src).
    BuildPtx {
        /// The folder of another crate, whose kernels then go to its own ptx/.
        folder: Option<PathBuf>,
        /// Write nothing, and fail if the committed PTX is not what the source gives.
        #[arg(long)]
        check: bool,
    },
    /// Run clippy on the kernels as they are built for the GPU.
    ClippyGpu {
        /// The folder of another crate.
        folder: Option<PathBuf>,
    },
    /// Pack the program and the C libraries into an archive that runs on glibc 2.28 (needs cargo-zigbuild).
    Dist {
        /// The folder that takes the archive, instead of dist/.
        #[arg(long, short)]
        output: Option<PathBuf>,
    },
    /// Pack the program and the tests into bundle/, for a GPU machine that has no Rust.
    GpuBundle,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::BuildPtx { folder, check } => {
            let kernels = Kernels::of(folder)?;
            let mut modules = ptx::split(&kernels.compile()?)?;
            ptx::inspect(&modules)?;
            if kernels.is_outside {
                ptx::remove_canary(&mut modules)?;
            }
            let folder = kernels.ptx_folder();
            if check { ptx::compare(&modules, &folder) } else { ptx::write(&modules, &folder) }
        }
        Task::ClippyGpu { folder } => Kernels::of(folder)?.clippy(),
        Task::Dist { output } => dist::pack(&output.unwrap_or_else(|| cargo::root().join("dist"))),
        Task::GpuBundle => bundle::pack(),
    }
}
