//! Where a command is told to write.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::formats::{OutputFile, folder_of, follow_links};

/// Catches before the work what would otherwise waste it, or destroy the input.
pub fn check_destination(output: &Path, input: &Path) -> Result<()> {
    let same =
        output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
    // A terminal can be both read and written.
    ensure!(
        !(same && input.is_file()),
        "{} is the input: choose another name for the output",
        output.display()
    );
    check_writable(output)
}

/// Fails before the work if the output could not be written after it.
pub fn check_writable(output: &Path) -> Result<()> {
    let target = follow_links(output);
    let folder = folder_of(&target);
    ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", output.display(), folder.display());
    Ok(OutputFile::check(output)?)
}
