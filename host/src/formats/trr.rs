//! GROMACS's uncompressed trajectories, in single precision. A file is its frames, one after another.

use super::Frame;
use super::xdr::Xdr;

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
