//! What a command has to say, as text for people and as JSON for programs.

use std::io::{self, Write};

use anyhow::{Result, bail};
use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use crate::formats::OutputFile;

pub struct Report {
    pub text: String,
    pub json: Value,
    /// The checks that failed. The report is still printed.
    pub failures: Vec<String>,
}

impl Report {
    pub fn new(text: String, json: Value) -> Self {
        Self { text, json, failures: Vec::new() }
    }

    pub fn print(self, json: bool) -> Result<()> {
        let text = if json { format!("{:#}", self.json) } else { self.text };
        // The reader of `-o /dev/stdout` gets nothing but the data.
        let written = match OutputFile::has_taken_standard_output() {
            true => writeln!(io::stderr(), "{text}"),
            false => writeln!(io::stdout(), "{text}"),
        };
        match written {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
        if !self.failures.is_empty() {
            bail!("these checks failed: {}", self.failures.join(", "));
        }
        Ok(())
    }
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    Table::new().load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows).to_string()
}

/// A bar on standard error, if that is a terminal. It vanishes when dropped.
pub fn progress(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").expect("a valid template");
    ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Three significant digits or more, without an exponent.
pub fn rounded(value: f64) -> String {
    let decimals = if value.is_normal() { (2.0 - value.abs().log10().floor()).max(0.0) as usize } else { 0 };
    format!("{value:.decimals$}")
}

pub fn verdict(passed: bool) -> String {
    if passed { "ok" } else { "FAILED" }.into()
}
