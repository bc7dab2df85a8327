//! Plans the FFT kernels: the tables of an axis, and the passes over a stack of planes.

use std::f64::consts::TAU;

use bytemuck::Zeroable;
use kernels_gpu::fft::complex::Complex;
use kernels_gpu::fft::{
    Axis, FIXED_PLANES, FixedGrid, FixedPlaneArgs, MAX_THREADS, PLANES, PlaneArgs, RADICES, RADIX_BITS,
};

use super::chain::Chain;
use crate::Result;
use crate::device::{Buffer, Device, PLAIN_SHARED_BYTES, Shape, Span};
use crate::error::require;

/// The numbers that a block can hold on any card, tables included.
pub(super) const SHARED_LEN: u32 = PLAIN_SHARED_BYTES / size_of::<Complex>() as u32;

/// The longest axis. Two lines along x and their two tables fill a block's shared memory.
pub const MAX_LEN: u32 = SHARED_LEN / 4;

/// The numbers in a window that is only part of a plane. The other half is room for padding and the roots.
const WINDOW_LEN: u32 = SHARED_LEN / 2;

/// The block for up to [`SHARED_LEN`] numbers. A larger one waits longer for the pairs' blocks to make room.
const THREADS: u32 = 256;

/// With fewer, large planes would leave most of a card idle, and are cut into windows even if they fit.
const MANY_PLANES: u32 = 64;

/// The numbers in a sector of memory.
const SECTOR: u32 = 4;

/// The stages of a length, or none if it has a factor that no stage takes.
fn radices(mut len: u32) -> Option<Vec<u32>> {
    let mut radices = Vec::new();
    while len > 1 {
        // Sixteen is better as two fours.
        let suits = |&radix: &u32| len.is_multiple_of(radix) && (radix != 8 || len.trailing_zeros() != 4);
        radices.push(RADICES.into_iter().find(suits)?);
        len /= radices.last()?;
    }
    Some(radices)
}

/// Whether a length can be transformed in stages.
pub(super) fn has_stages(len: u32) -> bool {
    len <= MAX_LEN && radices(len).is_some()
}

/// `exp(-2 pi i index / len)`.
pub(super) fn root(index: u32, len: u32) -> Complex {
    let (sine, cosine) = (TAU * f64::from(index) / f64::from(len)).sin_cos();
    Complex { re: cosine as f32, im: -sine as f32 }
}

pub(super) fn roots(len: u32) -> impl Iterator<Item = Complex> {
    (0..len).map(move |index| root(index, len))
}

/// The stages of one length, and the order that they need.
pub(super) struct Stages {
    radices: Vec<u32>,
    places: Buffer<u32>,
}

impl Stages {
    pub fn new(device: &Device, len: u32) -> Result<Self> {
        let radices = radices(len).unwrap_or_default();
        require!(!radices.is_empty() && len <= MAX_LEN, "there is no FFT of length {len}");
        // The index's digits, backwards.
        let place = |index| {
            let digits = radices.iter().rev();
            digits.fold((0, index), |(place, rest), radix| (place * radix + rest % radix, rest / radix)).0
        };
        let places = device.upload(&(0..len).map(place).collect::<Vec<_>>())?;
        Ok(Self { radices, places })
    }

    pub fn axis(&self) -> Axis {
        let push = |list, radix| list << RADIX_BITS | radix;
        Axis {
            places: self.places.span(),
            radices: self.radices.iter().rev().fold(0, push),
            reversed_radices: self.radices.iter().fold(0, push),
        }
    }
}

/// A grid that a transform reads, and leaves as zeros.
#[derive(Clone, Copy)]
pub enum Source {
    /// In floating point.
    Floating(Span<Complex>),
    /// In fixed point.
    Fixed(FixedGrid),
}

/// The forward transform of each plane of a complex grid.
pub struct Planes {
    chain: Chain,
    counts: [u32; 3],
    stages: [Stages; 2],
    /// The roots of unity of both axes.
    roots: Buffer<Complex>,
    /// One for each launch.
    windows: Vec<Window>,
}

struct Window {
    size: [u32; 2],
    /// Whether each axis is transformed. The window spans those that are.
    transforms: [bool; 2],
}

impl Window {
    /// Its rows, padded to an odd length, and the roots.
    fn shared_len(&self) -> u32 {
        let [height, width] = self.size;
        let roots = self.size.into_iter().zip(self.transforms).filter(|&(_, transforms)| transforms);
        height * (width | 1) + roots.map(|(len, _)| len).sum::<u32>()
    }
}

impl Planes {
    /// For `counts[0]` planes of `counts[1]` rows.
    pub fn new(device: &Device, counts: [u32; 3]) -> Result<Self> {
        let [planes, rows, columns] = counts;
        let stages = [Stages::new(device, rows)?, Stages::new(device, columns)?];
        let whole = Window { size: [rows, columns], transforms: [true; 2] };
        let most = device.info().max_shared_bytes / size_of::<Complex>() as u32;
        let room = if planes >= MANY_PLANES { most } else { SHARED_LEN };
        let windows = if whole.shared_len() <= room {
            vec![whole]
        } else {
            let evenly = |count: u32, most: u32| count.div_ceil(count.div_ceil(most));
            let height = evenly(rows, WINDOW_LEN / columns);
            let width = evenly(columns, WINDOW_LEN / rows);
            let width = if width > SECTOR { width.next_multiple_of(SECTOR) } else { width };
            vec![
                Window { size: [height, columns], transforms: [false, true] },
                Window { size: [rows, width], transforms: [true, false] },
            ]
        };
        let roots = device.upload(&roots(rows).chain(roots(columns)).collect::<Vec<_>>())?;
        Ok(Self { chain: Chain::new(device, counts), counts, stages, roots, windows })
    }

    /// Queues the transform of `values`. With a `source` that is transformed into them instead.
    ///
    /// # Safety
    /// The spans must be whole grids in this device's memory, which nothing else is using.
    pub unsafe fn transform(&self, mut source: Option<Source>, values: Span<Complex>) -> Result<()> {
        let [planes, rows, columns] = self.counts;
        for window @ &Window { size, transforms } in &self.windows {
            let first = if transforms[0] { 0 } else { rows };
            let last = if transforms[1] { columns } else { 0 };
            let args = PlaneArgs {
                clears: source.is_some().into(),
                source: values,
                target: values,
                roots: self.roots.first((rows + last) as usize).skip(first),
                axes: [0, 1]
                    .map(|index| if transforms[index] { self.stages[index].axis() } else { Axis::zeroed() }),
                plane: [rows, columns],
                window: size,
                step: [0, 1].map(|index| if transforms[index] { 0 } else { size[index] }),
            };
            let windows = rows.div_ceil(size[0]) * columns.div_ceil(size[1]);
            let len = window.shared_len();
            let threads = if len <= SHARED_LEN { THREADS } else { MAX_THREADS };
            let shape = Shape::row(windows, threads).with_rows(planes).with_shared::<Complex>(len);
            // SAFETY: the windows tile the grids, and each fits in shared memory with its roots.
            unsafe {
                match source.take() {
                    None => self.chain.launch(&PLANES, shape, args),
                    Some(Source::Floating(source)) => {
                        self.chain.launch(&PLANES, shape, PlaneArgs { source, ..args })
                    }
                    Some(Source::Fixed(source)) => {
                        self.chain.launch(&FIXED_PLANES, shape, FixedPlaneArgs { planes: args, source })
                    }
                }
            }?;
        }
        Ok(())
    }
}
