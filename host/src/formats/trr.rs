//! GROMACS's uncompressed trajectories, written in single precision. A file is its frames, one after another.

use std::io::Read;

use super::trajectory::{Snapshot, check_atoms};
use super::xdr::{Xdr, XdrReader};
use super::{Frame, Parsed, fault, single};

const MAGIC: i32 = 1993;
const LABEL: &str = "GMX_trn_file";

/// The frame's step is stored modulo 2^32, as GROMACS stores it.
pub fn encode(frame: &Frame) -> Vec<u8> {
    let arrays = [frame.positions, frame.velocities, frame.forces];
    let cell = frame.single_box();
    let atoms = arrays.iter().fold(0, |most, array| array.len().max(most));
    let mut xdr = Xdr::default();
    xdr.ints(&[MAGIC, LABEL.len() as i32 + 1]).string(LABEL);
    // The sizes of the parts. Those around the box's have long been unused.
    xdr.ints(&[0, 0, size_of_val(&cell) as i32, 0, 0, 0, 0]);
    xdr.ints(&arrays.map(|array| size_of_val(array) as i32));
    let energies = 0;
    let lambda = 0.0;
    xdr.ints(&[atoms as i32, frame.step as i32, energies]).floats(&[frame.time as f32, lambda]).floats(&cell);
    for array in arrays {
        xdr.floats(array.as_flattened());
    }
    xdr.0
}

/// Reads one frame of so many `atoms`, in either precision.
pub(super) fn read(input: &mut XdrReader<impl Read>, atoms: usize) -> Parsed<Snapshot> {
    if input.int()? != MAGIC {
        fault!("this is not a trr file, or it is damaged");
    }
    input.int()?;
    input.string()?;
    let [_, _, cell, virial, pressure, _, _, positions, velocities, forces] = input.ints()?;
    check_atoms(input.count()?, atoms)?;
    let [step, _energies] = input.ints()?;
    let is_double = match cell {
        36 => false,
        72 => true,
        _ => fault!("a frame has no box"),
    };
    let mut part = |bytes: i32, count: usize| input.reals(if bytes != 0 { count } else { 0 }, is_double);
    let time = part(1, 2)?[0];
    let cell = part(cell, 9)?;
    part(virial, 9)?;
    part(pressure, 9)?;
    let positions = single(part(positions, 3 * atoms)?.as_chunks().0);
    part(velocities, 3 * atoms)?;
    part(forces, 3 * atoms)?;
    let box_vectors = std::array::from_fn(|row| cell.as_chunks().0[row]);
    Ok(Snapshot { step: Some(step.into()), time: Some(time), box_vectors, positions })
}
