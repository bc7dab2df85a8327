//! GROMACS's energy files, in single precision: the names of the terms, and then frames.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::cpt::Sums;
use super::xdr::{Xdr, XdrReader};
use super::{Parsed, fault};
use crate::Result;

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

/// The names of a file's terms.
pub(crate) fn read_names(path: &Path) -> Result<Vec<String>> {
    let read = || -> Parsed<Vec<String>> {
        let input = &mut XdrReader(BufReader::new(File::open(path)?));
        if input.ints()? != [HEADER_MAGIC, VERSION] {
            fault!("this is not an energy file of version {VERSION}");
        }
        let count = input.count()?;
        (0..count)
            .map(|_| Ok([input.string()?, input.string()?]))
            .map(|pair| pair.map(|[name, _unit]| name))
            .collect()
    };
    read().map_err(|fault| fault.in_file(path))
}

/// The terms at one step.
pub struct Frame<'a> {
    pub step: i64,
    pub time: f64,
    /// How many steps it is after the frame before, or 1 for the first.
    pub interval: i64,
    pub dt: f64,
    pub values: &'a [f64],
}

/// Some numbers of a [`Block`].
pub(crate) enum Part {
    Ints(Vec<i32>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
}

/// What a frame holds besides its terms.
pub(crate) struct Block {
    /// Says what it is.
    pub number: i32,
    pub parts: Vec<Part>,
}

/// Without sums over the steps before, so that readers average over frames.
pub fn encode(frame: &Frame) -> Vec<u8> {
    encode_whole(frame, &Sums::default(), &[])
}

/// With blocks, and with the sums since the frame before, unless they hold less than two steps.
pub(crate) fn encode_whole(frame: &Frame, sums: &Sums, blocks: &[Block]) -> Vec<u8> {
    let samples = if sums.samples > 1 { sums.samples as i32 } else { 0 };
    let terms = frame.values.len() as i32;
    // Readers tell the precision from this size, which counts four numbers for each term.
    let size = 4 * size_of::<f32>() as i32 * terms;
    let mut xdr = Xdr::default();
    xdr.floats(&[NOT_A_TIME]).ints(&[FRAME_MAGIC, VERSION]).double(frame.time).long(frame.step);
    xdr.ints(&[samples]).long(frame.interval).double(frame.dt);
    xdr.ints(&[terms, 0, blocks.len() as i32]);
    for block in blocks {
        xdr.ints(&[block.number, block.parts.len() as i32]);
        for part in &block.parts {
            let [kind, length] = match part {
                Part::Ints(numbers) => [0, numbers.len()],
                Part::Floats(numbers) => [1, numbers.len()],
                Part::Doubles(numbers) => [2, numbers.len()],
            };
            xdr.ints(&[kind as i32, length as i32]);
        }
    }
    xdr.ints(&[size, 0, 0]);
    for (term, &value) in frame.values.iter().enumerate() {
        xdr.floats(&[value as f32]);
        if samples > 0 {
            xdr.floats(&[sums.squared_deviations[term] as f32, sums.totals[term] as f32]);
        }
    }
    for part in blocks.iter().flat_map(|block| &block.parts) {
        match part {
            Part::Ints(numbers) => xdr.ints(numbers),
            Part::Floats(numbers) => xdr.floats(numbers),
            Part::Doubles(numbers) => numbers.iter().fold(&mut xdr, |xdr, &number| xdr.double(number)),
        };
    }
    xdr.0
}
