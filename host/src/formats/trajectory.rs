//! The frames of an xtc, trr or gro file, one at a time.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::xdr::XdrReader;
use super::{Fault, Lines, Parsed, fault, gro, single, trr, xtc};
use crate::Result;

/// One frame, in GROMACS's units.
#[derive(Default)]
pub struct Snapshot {
    /// A `.gro` file need not state this, or the time.
    pub step: Option<i64>,
    pub time: Option<f64>,
    pub box_vectors: [[f64; 3]; 3],
    /// Empty in a trr frame that has only velocities or forces.
    pub positions: Vec<[f32; 3]>,
}

enum Source {
    Xtc(BufReader<File>),
    Trr(BufReader<File>),
    Gro(Box<Lines<File>>),
}

pub struct Trajectory {
    path: PathBuf,
    atoms: usize,
    source: Source,
}

impl Trajectory {
    /// The path's extension gives the format. Every frame must have so many `atoms`.
    pub fn open(path: &Path, atoms: usize) -> Result<Self> {
        let open = || -> Parsed<Source> {
            let file = File::open(path)?;
            Ok(match path.extension().and_then(|extension| extension.to_str()) {
                Some("xtc") => Source::Xtc(BufReader::new(file)),
                Some("trr") => Source::Trr(BufReader::new(file)),
                Some("gro") => Source::Gro(Lines::new(file).into()),
                _ => fault!("a trajectory's name must end in .xtc, .trr or .gro"),
            })
        };
        Ok(Self { path: path.into(), atoms, source: open().map_err(|fault| fault.in_file(path))? })
    }

    /// The next frame that has positions, or `None` at the end.
    pub fn next(&mut self) -> Result<Option<Snapshot>> {
        loop {
            match self.read().map_err(|fault| fault.in_file(&self.path))? {
                Some(frame) if frame.positions.is_empty() => {}
                frame => return Ok(frame),
            }
        }
    }

    fn read(&mut self) -> Parsed<Option<Snapshot>> {
        let has_ended = match &mut self.source {
            Source::Xtc(file) | Source::Trr(file) => file.fill_buf()?.is_empty(),
            Source::Gro(lines) => lines.peek()?.is_empty(),
        };
        if has_ended {
            return Ok(None);
        }
        let frame = match &mut self.source {
            Source::Xtc(file) => xtc::read(file, self.atoms)?,
            Source::Trr(file) => trr::read(&mut XdrReader(file), self.atoms)?,
            Source::Gro(lines) => read_gro(lines, self.atoms)?,
        };
        let mut numbers = frame.positions.as_flattened().iter().map(|&number| f64::from(number));
        if !(numbers.all(f64::is_finite)
            && frame.box_vectors.as_flattened().iter().all(|side| side.is_finite()))
        {
            fault!("a frame has a position or a box that is not finite");
        }
        Ok(Some(frame))
    }
}

pub(super) fn check_atoms(found: usize, expected: usize) -> std::result::Result<(), Fault> {
    if found != expected {
        fault!("a frame has {found} atoms, and the run input file has {expected}");
    }
    Ok(())
}

fn read_gro(lines: &mut Lines<File>, atoms: usize) -> Parsed<Snapshot> {
    let title = lines.peek()?.to_owned();
    let word_after = |key: &str| title.rsplit_once(key).and_then(|(_, rest)| rest.split_whitespace().next());
    let coordinates = gro::read_frame(lines)?;
    check_atoms(coordinates.positions.len(), atoms)?;
    Ok(Snapshot {
        step: word_after(" step=").and_then(|word| word.parse().ok()),
        time: word_after(" t=").and_then(|word| word.parse().ok()),
        box_vectors: coordinates.box_vectors,
        positions: single(&coordinates.positions),
    })
}
