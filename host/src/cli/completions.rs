//! `mote completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::report::Report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that is to read the script.
    shell: Shell,
}

pub fn run(&Arguments { shell }: &Arguments) -> Result<Report> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Arguments::command(), "mote", &mut script);
    let script = String::from_utf8(script)?;
    Ok(Report::new(script.trim_end().into(), json!({ "script": script })))
}
