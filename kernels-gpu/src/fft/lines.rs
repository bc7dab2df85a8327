//! A block transforms lines in its shared memory, in place, with one stage for each factor of their length.
//!
//! In place, either the input or the output is *scrambled*: element `j` is at [`Axis::places`]`[j]`.

use bytemuck::{Pod, Zeroable};

use super::butterfly;
use super::complex::Complex;
use super::divisor::Divisor;
use crate::simt::{self, Shared, Span};
use crate::unroll;

/// The factors that a stage can take. Grids of 44 and 52 points are among grompp's favourites.
pub const RADICES: [u32; 8] = [13, 11, 8, 7, 5, 4, 3, 2];

/// The bits of one radix in a list of them.
pub const RADIX_BITS: u32 = 4;

/// Global loads that a thread has under way at once.
pub const BATCH: usize = 8;

/// How lines of one length are transformed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// Where each element is when scrambled. Empty for an axis that is left alone.
    pub places: Span<u32>,
    /// The radix of each stage from scrambled input on, starting in the lowest bits.
    pub radices: u32,
    /// The radices backwards, for scrambled output.
    pub reversed_radices: u32,
}

impl Axis {
    /// Where an element is when scrambled.
    #[inline(always)]
    pub(crate) fn place(&self, index: u32) -> u32 {
        if self.radices == 0 { index } else { self.places.get(index) }
    }
}

/// A table on its way to the start of shared memory, so that the wait for it overlaps that for the data.
pub struct Fetch {
    table: Span<Complex>,
    first: Complex,
}

impl Fetch {
    #[inline(always)]
    pub fn start(table: Span<Complex>) -> Self {
        Self { table, first: table.get(simt::thread_index().min(table.len() as u32 - 1)) }
    }

    /// Ends with a barrier.
    #[inline(always)]
    pub fn finish(self, shared: Shared<Complex>) {
        let mut index = simt::thread_index();
        let len = self.table.len() as u32;
        if index < len {
            shared.set(index, self.first);
        }
        while index + simt::block_size() < len {
            index += simt::block_size();
            shared.set(index, self.table.get(index));
        }
        simt::barrier();
    }
}

/// Lines in shared memory. Neighbouring threads take neighbouring lines, so an odd `spacing` spares the banks.
#[derive(Clone, Copy)]
pub struct Lines {
    pub shared: Shared<Complex>,
    /// Where `exp(-2 pi i j / len)` is, for each `j` below `len`.
    pub roots: u32,
    /// Where the first line starts.
    pub start: u32,
    pub count: u32,
    /// From a line to the next.
    pub spacing: u32,
    pub len: u32,
    /// From an element to the next.
    pub stride: u32,
}

impl Lines {
    /// Takes scrambled input to ordered output, or else the other way. Each stage ends with a barrier.
    #[inline(always)]
    pub fn transform<const FROM_SCRAMBLED: bool>(&self, axis: &Axis) {
        let mut radices = if FROM_SCRAMBLED { axis.radices } else { axis.reversed_radices };
        let lines = Divisor::new(self.count);
        let mut done = 1;
        let mut left = self.len;
        while radices != 0 {
            macro_rules! stage {
                ($radix:literal, $butterfly:ident) => {{
                    left /= $radix;
                    let (span, groups) = if FROM_SCRAMBLED { (done, left) } else { (left, done) };
                    self.stage::<$radix, FROM_SCRAMBLED>(
                        lines,
                        span,
                        groups,
                        #[inline(always)]
                        |values| butterfly::$butterfly(values),
                    );
                    done *= $radix;
                }};
            }
            match radices % (1 << RADIX_BITS) {
                2 => stage!(2, two),
                3 => stage!(3, odd),
                4 => stage!(4, four),
                5 => stage!(5, odd),
                7 => stage!(7, odd),
                8 => stage!(8, eight),
                11 => stage!(11, odd),
                _ => stage!(13, odd),
            }
            radices >>= RADIX_BITS;
            simt::barrier();
        }
    }

    /// Each of a line's `groups` is `RADIX` runs of `span` elements, and a butterfly takes one of each run.
    #[inline(always)]
    fn stage<const RADIX: usize, const FROM_SCRAMBLED: bool>(
        &self,
        lines: Divisor,
        span: u32,
        groups: u32,
        butterfly: impl Fn([Complex; RADIX]) -> [Complex; RADIX],
    ) {
        let spans = Divisor::new(span);
        let step = span * self.stride;
        let mut task = simt::thread_index();
        while task < self.count * span * groups {
            let [number, line] = lines.split(task);
            let [group, offset] = spans.split(number);
            let first = self.start + line * self.spacing + group * RADIX as u32 * step + offset * self.stride;
            let mut values = [Complex::ZERO; RADIX];
            unroll!(for run in 0..RADIX {
                values[run] = self.shared.get(first + run as u32 * step);
            });
            if !FROM_SCRAMBLED {
                values = butterfly(values);
            }
            if span > 1 {
                unroll!(for before in 0..(RADIX - 1) {
                    let run = before + 1;
                    values[run] = values[run] * self.shared.get(self.roots + run as u32 * offset * groups);
                });
            }
            if FROM_SCRAMBLED {
                values = butterfly(values);
            }
            unroll!(for run in 0..RADIX {
                self.shared.set(first + run as u32 * step, values[run]);
            });
            task += simt::block_size();
        }
    }
}
