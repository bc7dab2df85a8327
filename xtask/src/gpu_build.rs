//! Builds `kernels-gpu` for the GPU with the stock compiler.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::cargo::{cargo, root, run};
use crate::cuda_std::{self, write_if_changed};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

const RUSTFLAGS: [&str; 6] = [
    "-Ctarget-cpu=sm_70",
    "-Ctarget-feature=+ptx70",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // It would copy barriers into divergent branches.
    "-Zmir-enable-passes=-JumpThreading",
    // It would turn an entry into a call of an identical one, which PTX does not allow.
    "-Zmerge-functions=disabled",
];

/// A package of its own over the same source, because patching `cuda_std` would rewrite the real lock file.
const MANIFEST: &str = r#"
[package]
name = "kernels-gpu"
version = "0.0.0"
edition = "2024"

[lib]
path = "../../kernels-gpu/src/lib.rs"

[dependencies]
bytemuck = { version = "1", features = ["derive", "min_const_generics"] }
cuda_std = "=0.2.2"
pastey = "0.2"

[patch.crates-io]
cuda_std.path = "patched/cuda_std"
cuda_std_macros.path = "patched/cuda_std_macros"

[lints.clippy]
undocumented_unsafe_blocks = "warn"
needless_range_loop = "allow"

[profile.release]
lto = "fat"
codegen-units = 1

[workspace]
exclude = ["patched"]
"#;

fn folder() -> PathBuf {
    root().join("target/gpu")
}

fn cargo_for_gpu(subcommand: &str) -> Result<Command> {
    let folder = folder();
    cuda_std::prepare(&folder.join("patched"))?;
    write_if_changed(&folder.join("Cargo.toml"), MANIFEST)?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;

    let mut command = cargo(subcommand);
    command
        .current_dir(&folder)
        .args(["--release", "-Zbuild-std=core,alloc", "--target", TARGET, "--target-dir", "target"])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CUDA_ARCH", "700")
        .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"));
    Ok(command)
}

/// The PTX of all kernels, as one module.
pub fn compile() -> Result<String> {
    let output = folder().join("target/kernels.ptx");
    let mut command = cargo_for_gpu("rustc")?;
    // The assembly is all that is wanted, so `true` stands in for the linker.
    command
        .args(["--crate-type", "cdylib", "--", "-Clinker=true"])
        .arg(format!("--emit=asm={}", output.display()));
    run(&mut command).context("the GPU build failed (it needs `rustup component add rust-src`)")?;
    Ok(fs::read_to_string(output)?)
}

pub fn clippy() -> Result<()> {
    run(cargo_for_gpu("clippy")?.args(["--no-deps", "--", "-D", "warnings"])).map(drop)
}
