//! GROMACS's energy files, in single precision: the names of the terms, and then frames.

use super::xdr::Xdr;

const HEADER_MAGIC: i32 = -55_555;
const FRAME_MAGIC: i32 = -7_777_777;
const VERSION: i32 = 5;

/// It stands where the first version had the time, and is one that no run has.
const NOT_A_TIME: f32 = -2e10;

/// Takes each term's name and unit.
pub fn header<'a>(terms: impl ExactSizeIterator<Item = [&'a str; 2]>) -> Vec<u8> {
    let mut xdr = Xdr::default();
    xdr.ints(&[HEADER_MAGIC, VERSION, terms.len() as i32]);
    for text in terms.flatten() {
        xdr.string(text);
    }
    xdr.0
}

/// The terms at one step. It has no sums over the steps before, so readers average over frames.
pub struct Frame<'a> {
    pub step: i64,
    pub time: f64,
    /// How many steps it is after the frame before, or 1 for the first.
    pub interval: i64,
    pub dt: f64,
    pub values: &'a [f64],
}

pub fn encode(frame: &Frame) -> Vec<u8> {
    let values: Vec<f32> = frame.values.iter().map(|&value| value as f32).collect();
    let summed_steps = 0;
    let blocks = 0;
    // Readers tell the precision from this size, which counts four numbers for each term.
    let size = 4 * size_of_val(values.as_slice()) as i32;
    let mut xdr = Xdr::default();
    xdr.floats(&[NOT_A_TIME]).ints(&[FRAME_MAGIC, VERSION]).double(frame.time).long(frame.step);
    xdr.ints(&[summed_steps]).long(frame.interval).double(frame.dt);
    xdr.ints(&[values.len() as i32, 0, blocks, size, 0, 0]).floats(&values);
    xdr.0
}
