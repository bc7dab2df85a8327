//! Private copies of `cuda_std` and its macros, edited to build with rustc's own NVPTX back end.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cargo::{cargo, run};

const CRATES: [&str; 2] = ["cuda_std", "cuda_std_macros"];

/// Text to replace in one file.
struct Edit {
    file: &'static str,
    old: String,
    new: String,
}

fn edits() -> Vec<Edit> {
    let thread = "cuda_std/src/thread.rs";
    let macros = "cuda_std_macros/src/lib.rs";
    let lib = "cuda_std/src/lib.rs";
    let edit = |file, old: &str, new: &str| Edit { file, old: old.into(), new: new.into() };
    let bind = |file, function: &str, intrinsic: &str| {
        edit(file, &format!("fn {function}("), &format!("#[link_name = \"{intrinsic}\"] fn {function}("))
    };

    let mut edits = vec![
        // Compiler features that no longer exist, or that only libNVVM's back end had.
        edit(lib, "#![cfg_attr(", "#![allow(warnings)] #![cfg_attr("),
        edit(lib, "register_attr,", ""),
        edit(lib, "register_attr(nvvm_internal)", ""),
        edit(
            lib,
            "extern crate alloc;",
            "extern crate alloc; macro_rules! asm { ($($t:tt)*) => { core::arch::asm!($($t)*) } }",
        ),
        edit("cuda_std/src/shared.rs", "#[nvvm_internal(addrspace(3))]", ""),
        edit(macros, "use proc_macro::TokenStream;", "#![allow(warnings)] use proc_macro::TokenStream;"),
        edit(macros, "item.attrs.push(internal);", "let _: syn::Attribute = internal;"),
        edit(macros, "extern \"C\"", "extern \"ptx-kernel\""),
        bind(lib, "__nvvm_trap", "llvm.trap"),
        bind(thread, "__nvvm_block_barrier", "llvm.nvvm.barrier0"),
    ];
    let registers =
        [("thread_idx", "tid"), ("block_dim", "ntid"), ("block_idx", "ctaid"), ("grid_dim", "nctaid")];
    for (name, register) in registers {
        for axis in ["x", "y", "z"] {
            let intrinsic = format!("llvm.nvvm.read.ptx.sreg.{register}.{axis}");
            edits.push(bind(thread, &format!("__nvvm_{name}_{axis}"), &intrinsic));
        }
    }
    edits
}

/// Puts an edited copy of each of [`CRATES`] in `folder`.
pub fn prepare(folder: &Path) -> Result<()> {
    let platform = ["--filter-platform", crate::gpu_build::TARGET];
    let metadata = run(cargo("metadata").args(["--format-version", "1", "--locked"]).args(platform))?;
    let packages = metadata[0]["packages"].as_array().context("cargo lists no packages")?;
    let edits = edits();
    for name in CRATES {
        let package = packages.iter().find(|package| package["name"] == name);
        let manifest = package.and_then(|package| package["manifest_path"].as_str());
        let source =
            Path::new(manifest.with_context(|| format!("{name} is not a dependency"))?).with_file_name("");
        copy_edited(&source.join("Cargo.toml"), folder, &Path::new(name).join("Cargo.toml"), &edits)?;
        copy_edited(&source.join("src"), folder, &Path::new(name).join("src"), &edits)?;
    }
    Ok(())
}

fn copy_edited(source: &Path, folder: &Path, relative: &Path, edits: &[Edit]) -> Result<()> {
    if source.is_dir() {
        for entry in fs::read_dir(source)? {
            let entry = entry?;
            copy_edited(&entry.path(), folder, &relative.join(entry.file_name()), edits)?;
        }
        return Ok(());
    }
    let mut text = fs::read_to_string(source)?;
    for Edit { file, old, new } in edits.iter().filter(|edit| Path::new(edit.file) == relative) {
        ensure!(text.contains(old), "{file} no longer contains `{old}`");
        text = text.replace(old, new);
    }
    write_if_changed(&folder.join(relative), &text)
}

/// Leaves an equal file alone, so that cargo does not rebuild what depends on it.
pub fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::create_dir_all(path.with_file_name(""))?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
