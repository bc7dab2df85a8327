//! GROMACS's compressed trajectories, through molly. A file is its frames, one after another.

use std::io::Read;

use molly::{Header, XTCReader, XTCWriter};

use super::trajectory::{Snapshot, check_atoms};
use super::{Frame, Parsed};
use crate::Result;
use crate::error::require;

/// The format stores this many atoms, or fewer, as they are.
const MOST_UNCOMPRESSED: usize = 9;

/// An atom's three integers are packed into one number, which molly 0.7 gets wrong if it has more than 64 bits.
const MOST_CELLS: f64 = 1.8e19;

/// The offsets between atoms that follow each other are packed likewise, in up to 8 bits more than the least of
/// them needs. This one needs 56.
const LONGEST_LEAST_OFFSET: f32 = 416_000.0;

/// Sums of three differences must fit an `i32`.
const LARGEST_INTEGER: f32 = 3e8;

/// Positions are rounded to 1 nm over `precision`. The step is stored modulo 2^32, as GROMACS stores it.
pub fn encode(frame: &Frame, precision: f32) -> Result<Vec<u8>> {
    check(frame.positions, precision)?;
    let mut bytes = Vec::new();
    XTCWriter::new(&mut bytes)
        .write_frame_parts(
            frame.step as u32,
            frame.time as f32,
            frame.single_box(),
            frame.positions.iter(),
            precision,
        )
        .expect("memory can be written to");
    Ok(bytes)
}

/// Refuses a precision with which these positions would be read back wrongly.
pub fn check(positions: &[[f32; 3]], precision: f32) -> Result<()> {
    if positions.len() <= MOST_UNCOMPRESSED {
        return Ok(());
    }
    require!(precision > 0.0, "compressed-x-precision is {precision}, and must be above 0");
    let cells_along = |axis: usize| {
        let values = positions.iter().map(|position| position[axis]);
        let [low, high] = values.fold([f32::MAX, f32::MIN], |[low, high], x| [low.min(x), high.max(x)]);
        f64::from((high - low) * precision) + 2.0
    };
    let offset = |pair: &[[f32; 3]]| (0..3).map(|axis| (pair[1][axis] - pair[0][axis]).abs()).sum::<f32>();
    require!(
        positions.as_flattened().iter().all(|x| (x * precision).abs() < LARGEST_INTEGER)
            && (0..3).map(cells_along).product::<f64>() < MOST_CELLS
            && positions.windows(2).any(|pair| offset(pair) * precision < LONGEST_LEAST_OFFSET),
        "compressed-x-precision = {precision} is too fine for atoms that are so far apart: lower it, or use nstxout, \
         which keeps every digit"
    );
    Ok(())
}

/// Reads one frame of so many `atoms`.
pub(super) fn read(file: &mut impl Read, atoms: usize) -> Parsed<Snapshot> {
    // The count is checked before molly makes room for it.
    let mut header = [0; Header::SIZE];
    file.read_exact(&mut header)?;
    check_atoms(Header::read(&mut &header[..])?.natoms, atoms)?;
    let mut frame = molly::Frame::default();
    XTCReader::new(header.chain(file)).read_frame(&mut frame)?;
    Ok(Snapshot {
        step: Some((frame.step as i32).into()),
        time: Some(frame.time.into()),
        box_vectors: std::array::from_fn(|row| frame.boxvec.as_chunks::<3>().0[row].map(f64::from)),
        positions: frame.positions.as_chunks().0.to_vec(),
    })
}
