//! Running cargo.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// A cargo command in the workspace's folder.
pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.arg(subcommand).current_dir(root());
    command
}

/// Runs a command, and returns what it prints.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program} failed");
    Ok(output.stdout)
}

/// Runs a command, and returns the JSON values that it prints.
pub fn run(command: &mut Command) -> Result<Vec<Value>> {
    Ok(serde_json::Deserializer::from_slice(&output_of(command)?).into_iter().collect::<Result<_, _>>()?)
}
