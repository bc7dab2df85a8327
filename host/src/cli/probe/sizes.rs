//! Numbers of bytes, as people write them.

use anyhow::{Context, Result};

use crate::cli::report::rounded;

const UNITS: [&str; 4] = ["B", "KiB", "MiB", "GiB"];

pub fn parse(text: &str) -> Result<u64> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let named =
        |name: &&str| ["", name, &name[..1]].iter().any(|form| form.eq_ignore_ascii_case(unit.trim()));
    let size = || digits.parse::<u64>().ok()?.checked_mul(1 << (10 * UNITS.iter().position(named)?));
    size().context("give a whole number of bytes, KiB, MiB or GiB, such as 4096 or 16KiB")
}

/// The largest unit that is no more than `bytes`: its size and its name.
pub fn unit_for(bytes: f64) -> (f64, &'static str) {
    let power = ((bytes.log2() / 10.0) as usize).min(UNITS.len() - 1);
    (f64::from(1 << (10 * power)), UNITS[power])
}

/// Such as `48 KiB` or `24.2 MiB`.
pub fn show(bytes: f64) -> String {
    let (unit, name) = unit_for(bytes);
    let number = bytes / unit;
    format!("{} {name}", if number.fract() == 0.0 { number.to_string() } else { rounded(number) })
}
