//! Packs the program and the C libraries for machines that have no Rust, and an old glibc.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cargo::{cargo, output_of, root, run};
use crate::notices;

/// The glibc of Red Hat Enterprise Linux 8 and its kin.
const GLIBC: &str = "2.28";

const PACKAGES: [&str; 6] = ["--package", "host", "--package", "sapporo", "--package", "yebisu"];

/// What the build makes, and the folder that takes it.
const BUILT: [(&str, &str); 5] = [
    ("mote", "bin"),
    ("libsapporo.so", "lib"),
    ("libsapporo.a", "lib"),
    ("libyebisu.so", "lib"),
    ("libyebisu.a", "lib"),
];

/// Folders of the repository, and where their files go. Their subfolders stay behind.
const FOLDERS: [(&str, &str); 2] = [("bindings/include", "include"), ("examples", "examples")];

/// The folder that is packed with all its subfolders.
const MANUAL: &str = "docs";

const FILES: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// Where each shell looks under a prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/mote"),
    ("fish", "share/fish/vendor_completions.d/mote.fish"),
    ("zsh", "share/zsh/site-functions/_mote"),
];

pub fn pack(output: &Path) -> Result<()> {
    output_of(Command::new("cargo-zigbuild").args(["zig", "cc", "--", "--version"])).context(
        "the archive is linked by zig: get it with `pip install ziglang cargo-zigbuild`, and put \
         cargo-zigbuild on the PATH",
    )?;
    let target = format!("{ARCH}-unknown-linux-gnu");
    let built = build(&target)?;

    let name = format!("mote-{}-{ARCH}-linux", env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(output).with_context(|| format!("cannot create {}", output.display()))?;
    let scratch = tempfile::tempdir_in(output)?;
    let prefix = scratch.path().join(&name);
    fill(&prefix, &built)?;
    fs::write(prefix.join("THIRD-PARTY-NOTICES"), notices::of_crates(&PACKAGES, &target)?)?;
    copy_into(&notices::of_standard_library()?, &prefix)?;

    let file = format!("{name}.tar.gz");
    let options = ["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--mode=go=rX", "--file"];
    output_of(Command::new("tar").current_dir(&scratch).args(options).args([&file, &name]))?;
    fs::rename(scratch.path().join(&file), output.join(&file))?;
    println!("{}", output.join(file).display());
    Ok(())
}

/// Every file that the build leaves.
fn build(target: &str) -> Result<Vec<PathBuf>> {
    let messages = run(cargo("zigbuild")
        .args(["--release", "--locked", "--message-format=json-render-diagnostics"])
        .args(["--target", &format!("{target}.{GLIBC}")])
        .args(PACKAGES))?;
    let files = messages.iter().filter_map(|message| message["filenames"].as_array()).flatten();
    Ok(files.filter_map(|file| file.as_str().map(PathBuf::from)).collect())
}

fn fill(prefix: &Path, built: &[PathBuf]) -> Result<()> {
    for (name, folder) in BUILT {
        let file = built.iter().find(|file| file.ends_with(name));
        copy_into(file.with_context(|| format!("the build made no {name}"))?, &prefix.join(folder))?;
    }
    for (source, folder) in FOLDERS {
        for entry in fs::read_dir(root().join(source))? {
            let path = entry?.path();
            if path.is_file() {
                copy_into(&path, &prefix.join(folder))?;
            }
        }
    }
    copy_tree(&root().join(MANUAL), prefix)?;
    for file in FILES {
        copy_into(&root().join(file), prefix)?;
    }
    for (shell, file) in COMPLETIONS {
        let script = output_of(Command::new(prefix.join("bin/mote")).args(["completions", shell]))?;
        ensure!(!script.is_empty(), "mote gave no completions for {shell}");
        fs::create_dir_all(prefix.join(file).with_file_name(""))?;
        fs::write(prefix.join(file), script)?;
    }
    Ok(())
}

/// Copies `source`, with all that is under it, into `folder`.
fn copy_tree(source: &Path, folder: &Path) -> Result<()> {
    if source.is_file() {
        return copy_into(source, folder);
    }
    let copy = folder.join(source.file_name().context("a folder has no name")?);
    for entry in fs::read_dir(source)? {
        copy_tree(&entry?.path(), &copy)?;
    }
    Ok(())
}

fn copy_into(file: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let copy = folder.join(file.file_name().context("a file has no name")?);
    fs::copy(file, copy).with_context(|| format!("cannot copy {}", file.display())).map(drop)
}
