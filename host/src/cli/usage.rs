//! Refusing options that are out of range, or that do not fit together.

use anyhow::{Context, Result};
use clap::error::ErrorKind;

/// An error that ends the program with status 2.
pub fn wrong_usage(reason: impl std::fmt::Display) -> clap::Error {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{reason}\n"))
}

pub fn positive(text: &str) -> Result<f64> {
    Some(text.parse()?)
        .filter(|number: &f64| number.is_normal() && *number > 0.0)
        .context("give a finite number above 0")
}
