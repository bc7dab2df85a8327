//! The licences of the code that is linked into the archive's binaries.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cargo::{cargo, output_of, root, run};

const PREFACE: &str = "\
mote's binaries hold code of the crates below, each given with its licence, its source and its authors.
The licence texts that they come with follow. A crate that comes with none has the standard text of its licence.
Rust's standard library is covered by COPYRIGHT-library.html.

";

/// How the names of a crate's files of terms start.
const TERMS: [&str; 6] = ["copying", "copyright", "licence", "license", "notice", "unlicense"];

/// A line for each crate that `packages` link in, and then each distinct licence text once.
pub fn of_crates(packages: &[&str], target: &str) -> Result<String> {
    let options = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--no-dedupe", "--target"];
    let tree = String::from_utf8(output_of(cargo("tree").args(options).arg(target).args(packages))?)?;
    let linked: BTreeSet<&str> = tree.lines().collect();
    let metadata =
        run(cargo("metadata").args(["--format-version=1", "--locked", "--filter-platform", target]))?;

    let mut notices = String::from(PREFACE);
    let mut users_by_text = BTreeMap::<String, Vec<String>>::new();
    for package in metadata[0]["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        // The tree has a path after each of mote's own packages, so those match no line.
        let name = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(name.as_str()) {
            continue;
        }
        let licence = package["license"].as_str().with_context(|| format!("{name} names no licence"))?;
        let authors = package["authors"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let details = [licence, field("repository")].into_iter().chain(authors);
        notices +=
            &format!("{name}: {}\n", details.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("; "));
        for text in terms_in(&Path::new(field("manifest_path")).with_file_name(""))? {
            users_by_text.entry(text).or_default().push(name.clone());
        }
    }
    for (text, users) in users_by_text {
        notices += &format!("\n{}\n{}\n\n{text}\n", "=".repeat(80), users.join("\n"));
    }
    Ok(notices)
}

fn terms_in(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if entry.path().is_file() && TERMS.iter().any(|start| name.starts_with(start)) {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim_end().into());
        }
    }
    Ok(texts)
}

/// The file that comes with the compiler.
pub fn of_standard_library() -> Result<PathBuf> {
    let sysroot = output_of(Command::new("rustc").current_dir(root()).args(["--print", "sysroot"]))?;
    Ok(Path::new(String::from_utf8(sysroot)?.trim()).join("share/doc/rust/COPYRIGHT-library.html"))
}
