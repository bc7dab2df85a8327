//! Where a command is told to write.

use std::path::Path;

use anyhow::{Result, ensure};

/// Catches before the work what would otherwise waste it, or destroy the input.
pub fn check_destination(output: &Path, input: &Path) -> Result<()> {
    let same =
        output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
    ensure!(!same, "{} is the input: choose another name for the output", output.display());
    check_folder(output)
}

pub fn check_folder(output: &Path) -> Result<()> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", output.display(), folder.display());
    Ok(())
}
