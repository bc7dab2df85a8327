//! Builds `kernels-gpu`, or another crate of kernels, for the GPU with the stock compiler.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cargo::{cargo, root, run};
use crate::cuda_std::{self, write_if_changed};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

const RUSTFLAGS: [&str; 7] = [
    "-Ctarget-cpu=sm_70",
    "-Ctarget-feature=+ptx70",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // It would copy barriers into divergent branches.
    "-Zmir-enable-passes=-JumpThreading",
    // It would turn an entry into a call of an identical one, which PTX does not allow.
    "-Zmerge-functions=disabled",
    "--check-cfg=cfg(mote_entries)",
];

/// Settings of every GPU build, whatever the crate's own profile says. Unlike a `[patch]`, `paths` leaves
/// its lock file alone.
const CONFIG: &str = r#"
paths = ["gpu/patched"]

[profile.release]
opt-level = 3
lto = "fat"
codegen-units = 1
debug = false
"#;

/// A crate of kernels: mote's, or another.
pub struct Kernels {
    folder: PathBuf,
    pub is_outside: bool,
}

fn scratch() -> PathBuf {
    root().join("target/gpu")
}

impl Kernels {
    /// The crate in `folder`, or else mote's.
    pub fn of(folder: Option<PathBuf>) -> Result<Self> {
        let own = root().join("kernels-gpu");
        let folder = folder.unwrap_or_else(|| own.clone());
        ensure!(folder.join("Cargo.toml").is_file(), "{} holds no Cargo.toml", folder.display());
        let folder = folder.canonicalize()?;
        Ok(Self { is_outside: folder != own.canonicalize()?, folder })
    }

    pub fn ptx_folder(&self) -> PathBuf {
        self.folder.join("ptx")
    }

    /// A cargo command with `options`, which ends with the compiler's flags for this crate alone.
    fn cargo(&self, subcommand: &str, options: &[&str]) -> Result<Command> {
        let config = scratch().join("config.toml");
        cuda_std::prepare(&scratch().join("patched"))?;
        write_if_changed(&config, CONFIG)?;

        let mut command = cargo(subcommand);
        command
            .args(["--lib", "--release", "-Zbuild-std=core,alloc", "--target", TARGET])
            .arg("--manifest-path")
            .arg(self.folder.join("Cargo.toml"))
            .arg("--config")
            .arg(config)
            .arg("--target-dir")
            .arg(scratch().join("target"))
            .args(options)
            .args(["--", "--cfg=mote_entries"])
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CUDA_ARCH", "700")
            .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"));
        if self.is_outside {
            // So that its source can be stable Rust.
            command.arg("-Zcrate-attr=feature(abi_ptx)");
        }
        Ok(command)
    }

    /// The PTX of all its kernels, as one module.
    pub fn compile(&self) -> Result<String> {
        // A file for each crate, because cargo does not write it again for one that is up to date.
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.folder);
        let output = scratch().join(format!("target/{hash:016x}.ptx"));
        let mut command = self.cargo("rustc", &["--crate-type", "cdylib"])?;
        // The assembly is all that is wanted, so `true` stands in for the linker.
        command.arg("-Clinker=true").arg(format!("--emit=asm={}", output.display()));
        run(&mut command).context(
            "the GPU build failed (if it lacks the source of `core`, run `rustup component add rust-src`)",
        )?;
        Ok(fs::read_to_string(output)?)
    }

    pub fn clippy(&self) -> Result<()> {
        run(self.cargo("clippy", &["--no-deps"])?.args(["-D", "warnings"])).map(drop)
    }
}
