//! A block takes a window of one plane into shared memory, and transforms it along each axis that it spans.

use bytemuck::{Pod, Zeroable};

use super::complex::Complex;
use super::divisor::Divisor;
use super::fixed::FixedGrid;
use super::lines::{Axis, BATCH, Fetch, Lines};
use crate::simt::{self, Shared, Span};
use crate::unroll;

/// The arguments of [`PLANES`](super::PLANES). Pairs are for the rows' index and then for the columns'.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PlaneArgs {
    /// The planes, each row by row.
    pub source: Span<Complex>,
    /// Takes the result. It may be the source.
    pub target: Span<Complex>,
    /// The roots of unity of each axis that is transformed, one after the other.
    pub roots: Span<Complex>,
    /// The transform over each index.
    pub axes: [Axis; 2],
    /// The size of a plane.
    pub plane: [u32; 2],
    /// The size of a window. With its rows padded to an odd length, it and the roots fit in the block's shared memory.
    pub window: [u32; 2],
    /// From a block's window to the next one's.
    pub step: [u32; 2],
    /// Not zero if the source is to be left as zeros.
    pub clears: u64,
}

/// The arguments of [`FIXED_PLANES`](super::FIXED_PLANES).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FixedPlaneArgs {
    /// All but the source.
    pub planes: PlaneArgs,
    /// The planes, each row by row.
    pub source: FixedGrid,
}

/// A row of blocks for each plane.
#[inline(always)]
pub fn planes(args: PlaneArgs) {
    transform(&args, args.source, |value| value);
}

/// As [`planes`], from fixed point.
#[inline(always)]
pub fn fixed_planes(FixedPlaneArgs { planes, source }: FixedPlaneArgs) {
    transform(&planes, source.words, |words| source.value_of(words));
}

#[inline(always)]
fn transform<T: Pod>(args: &PlaneArgs, source: Span<T>, value_of: impl Fn(T) -> Complex) {
    let shared = Shared::<Complex>::of_launch();
    let [window, plane] = simt::block_index();
    let threads = simt::block_size();
    let top = window * args.step[0];
    let left = window * args.step[1];
    let height = args.window[0].min(args.plane[0] - top);
    let width = args.window[1].min(args.plane[1] - left);
    let corner = (plane * args.plane[0] + top) * args.plane[1] + left;
    let pitch = width | 1;
    let roots = Fetch::start(args.roots);
    let start = args.roots.len() as u32;

    // A thread keeps to a column, and steps over as many rows as the block covers at once.
    let across = Divisor::new(width.min(threads));
    let [first_row, first_column] = across.split(simt::thread_index());
    let [step, _] = across.split(threads);
    let first_column = if first_row < step { first_column } else { width };

    let mut column = first_column;
    while column < width {
        let elements = source.at(corner + column);
        let line = start + args.axes[1].place(column);
        let mut next = first_row;
        while next < height {
            // Rows past the end repeat the last, since a branch would make each load wait for the one before.
            let mut batch = [(T::zeroed(), 0); BATCH];
            unroll!(for item in 0..BATCH {
                let row = (next + item as u32 * step).min(height - 1);
                batch[item] = (elements.skip_rows(row, args.plane[1]).get(0), args.axes[0].place(row));
            });
            unroll!(for item in 0..BATCH {
                if next + item as u32 * step < height {
                    shared.set(line + batch[item].1 * pitch, value_of(batch[item].0));
                }
            });
            next += BATCH as u32 * step;
        }
        column += threads;
    }
    roots.finish(shared);

    // A loop that the compiler cannot count, so that there is one copy of the butterflies.
    let mut lines = Lines { shared, roots: 0, start, count: width, spacing: 1, len: height, stride: pitch };
    let mut axis = args.axes[0];
    let mut following = args.axes[1];
    while axis.radices | following.radices != 0 {
        lines.transform::<true>(&axis);
        let roots = axis.places.len() as u32;
        lines = Lines { roots, count: height, spacing: pitch, len: width, stride: 1, ..lines };
        axis = following;
        following.radices = 0;
    }

    let mut column = first_column;
    while column < width {
        let mut row = first_row;
        while row < height {
            let index = corner + row * args.plane[1] + column;
            args.target.set(index, shared.get(start + row * pitch + column));
            if args.clears != 0 {
                source.set(index, T::zeroed());
            }
            row += step;
        }
        column += threads;
    }
}
