//! Where the path of an output leads.

use std::path::{Path, PathBuf};
use std::{fs, io, iter};

/// Linux gives up on a chain of more links than this.
const MOST_LINKS: usize = 40;

pub enum Target {
    /// A plain file, or the place for one. The path is not a link.
    File(PathBuf),
    StandardOutput,
    StandardError,
    /// A pipe, a device, or a file that a process has open.
    Stream,
}

impl Target {
    pub fn of(path: &Path) -> io::Result<Self> {
        let is_plain = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
            Ok(found) => found.is_file(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => true,
            Err(error) => return Err(error),
        };
        let end = follow_links(path);
        if !end.is_symlink() {
            return Ok(if is_plain { Self::File(end) } else { Self::Stream });
        }
        let is_own = folder_of(&end).canonicalize()? == fs::canonicalize("/proc/self/fd")?;
        Ok(match end.file_name().and_then(|name| name.to_str()) {
            Some("1") if is_own => Self::StandardOutput,
            Some("2") if is_own => Self::StandardError,
            _ => Self::Stream,
        })
    }
}

/// Whether an output there is written as it comes, as to a pipe or a device. Its name then tells no format.
pub fn is_stream(path: &Path) -> bool {
    Target::of(path).is_ok_and(|target| !matches!(target, Target::File(_)))
}

/// The end of a chain of symbolic links, which need not exist.
///
/// It stops at a link in `/proc`, as `/dev/stdout` leads to: that stands for an open file, not for a name.
pub fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| {
        let target = fs::read_link(link).ok()?;
        let is_descriptor = folder_of(link).canonicalize().ok()?.starts_with("/proc");
        (!is_descriptor).then(|| link.with_file_name(target))
    };
    iter::successors(Some(path.into()), next).take(MOST_LINKS + 1).last().expect("it starts with the path")
}

/// The folder that holds the path's last name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
