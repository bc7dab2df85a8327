//! Packs the program and the test binaries for a machine that has a GPU and no Rust.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::cargo::{cargo, root, run};

const RUN_TESTS: &str = r#"#!/bin/sh
# Runs every test binary on the GPU. Arguments go to each of them.
# With MOTE_ACT_AS=baseline they run the kernels of cards before Hopper.
cd "$(dirname "$0")" || exit
export MOTE_DEVICE="${MOTE_DEVICE:-gpu}" MOTE_PROGRAM="$PWD/mote" MOTE_CHECKOUT="${MOTE_CHECKOUT:-$PWD/..}"
status=0
for tests in tests/*; do "$tests" "$@" || status=1; done
exit $status
"#;

pub fn pack() -> Result<()> {
    let build =
        ["--release", "--package", "host", "--bins", "--tests", "--message-format=json-render-diagnostics"];
    let messages = run(cargo("build").args(build))?;

    let bundle = root().join("bundle");
    if bundle.exists() {
        fs::remove_dir_all(&bundle)?;
    }
    fs::create_dir_all(bundle.join("tests"))?;
    for message in &messages {
        let Some(executable) = message["executable"].as_str().map(Path::new) else { continue };
        let folder = if message["profile"]["test"] == true { bundle.join("tests") } else { bundle.clone() };
        fs::copy(executable, folder.join(executable.file_name().context("an executable has no name")?))?;
    }

    let script = bundle.join("run-tests");
    fs::write(&script, RUN_TESTS)?;
    fs::set_permissions(&script, fs::metadata(bundle.join("mote"))?.permissions())?;
    println!(
        "copy the checkout to the GPU machine, without target/; there, run bundle/run-tests and bundle/mote"
    );
    Ok(())
}
