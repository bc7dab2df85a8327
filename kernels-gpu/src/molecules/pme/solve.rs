//! A block takes some pairs of lines along x through the transform, the influence function and the way back.

use bytemuck::{Pod, Zeroable, cast};

use super::influence::{Ewald, Influence, Pair, TOTALS, Wave, opposite};
use super::spline::Grid;
use crate::fft::complex::Complex;
use crate::fft::lines::{Axis, BATCH, Fetch, Lines};
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::simt::{self, Shared, Span, WARP};
use crate::unroll;

/// The arguments of [`SOLVE`](super::SOLVE) and [`OBSERVE`](super::OBSERVE).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SolveArgs {
    /// The rows of the box.
    pub cell: Span<Point>,
    /// The complex grid, transformed over y and z.
    pub values: Span<Complex>,
    /// The roots of unity along x, and then its [`Wave`]s.
    pub along_x: Span<Complex>,
    /// The waves along y.
    pub along_y: Span<Wave>,
    /// Those along z, up to and including the complex grid's count.
    pub along_z: Span<Wave>,
    /// The phase of a step along z, for each of those.
    pub turns: Span<Complex>,
    /// A row for each total, with a number for each warp.
    pub tallies: Span<f64>,
    /// The transform along x.
    pub axis: Axis,
    /// The shape of the grid.
    pub grid: Grid,
    /// The splitting.
    pub ewald: Ewald,
    /// A block has two to this power of pairs. Their lines and `along_x` fit in shared memory.
    pub pair_bits: u32,
    /// Zero.
    pub padding: u32,
}

/// The threads are a multiple of the block's lines, and each stays with one pair.
#[inline(always)]
pub fn solve<const OBSERVE: bool>(args: SolveArgs) {
    let args = &args;
    let shared = Shared::<Complex>::of_launch();
    let thread = simt::thread_index();
    let block = simt::block_index()[0];
    let pairs = 1 << args.pair_bits;
    let [len, rows, columns] = args.grid.complex_counts();
    let count = 2 * pairs;
    let number = thread & (pairs - 1);
    let line = thread & (count - 1);
    let lines = Lines { shared, roots: 0, start: 2 * len, count, spacing: 1, len, stride: count };

    let tables = Fetch::start(args.along_x);
    // Threads without a pair work on zeros.
    let own = Pair::new(&args.grid, block * pairs + number);
    let pair = own.unwrap_or(Pair { y: [0; 2], z: 0, lines: [0; 2] });
    let values = args.values.at(if line < pairs { pair.lines[0] } else { pair.lines[1] });
    let first = thread >> (args.pair_bits + 1);
    let step = simt::block_size() >> (args.pair_bits + 1);

    let mut next = first;
    while next < len {
        let mut batch = [(Complex::ZERO, 0); BATCH];
        unroll!(for item in 0..BATCH {
            let x = next + item as u32 * step;
            if x < len {
                batch[item].1 = args.axis.places.get(x);
                if own.is_some() {
                    batch[item].0 = values.skip_rows(x, rows * columns).get(0);
                }
            }
        });
        unroll!(for item in 0..BATCH {
            if next + item as u32 * step < len {
                shared.set(lines.start + batch[item].1 * count + line, batch[item].0);
            }
        });
        next += BATCH as u32 * step;
    }
    tables.finish(shared);
    lines.transform::<true>(&args.axis);

    let waves =
        pair.waves(&args.grid, |y| args.along_y.get(y), |z| args.along_z.get(z), |z| args.turns.get(z));
    let influence = Influence::new(Cell::load(args.cell), args.ewald);
    let mut totals =
        if OBSERVE && simt::global_index() == 0 { influence.background() } else { [0.0; TOTALS] };
    let mut x = thread >> args.pair_bits;
    while x < len {
        let back = opposite(x, len);
        let places = [lines.start + x * count + number, lines.start + back * count + pairs + number];
        let along_x = [cast(shared.get(len + x)), cast(shared.get(len + back))];
        let charges = [shared.get(places[0]), shared.get(places[1])];
        let potentials = influence.convolve::<OBSERVE>(&waves, along_x, charges, &mut totals);
        shared.set(places[0], potentials[0]);
        shared.set(places[1], potentials[1]);
        x += 2 * step;
    }
    if OBSERVE {
        write_warp_sums(args.tallies, totals);
    }
    simt::barrier();

    lines.transform::<false>(&args.axis);
    let mut x = if own.is_some() && (line < pairs || !pair.is_single()) { first } else { len };
    while x < len {
        let value = shared.get(lines.start + args.axis.places.get(x) * count + line);
        values.skip_rows(x, rows * columns).set(0, value);
        x += step;
    }
}

/// The arguments of [`CONVOLVE`](super::CONVOLVE).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ConvolveArgs {
    /// Its values have been transformed along x too, and its axis does not count.
    pub solve: SolveArgs,
    /// Takes what must be transformed back.
    pub potentials: Span<Complex>,
}

/// The influence function alone, with the totals: a thread for each x of each line that may start a pair.
#[inline(always)]
pub fn convolve(ConvolveArgs { solve: args, potentials }: ConvolveArgs) {
    let [len, rows, columns] = args.grid.complex_counts();
    let candidates = Pair::candidates(&args.grid).max(1);
    let x = simt::global_index() / candidates;
    let influence = Influence::new(Cell::load(args.cell), args.ewald);
    let mut totals = if simt::global_index() == 0 { influence.background() } else { [0.0; TOTALS] };
    if let Some(pair) = Pair::new(&args.grid, simt::global_index() % candidates).filter(|_| x < len) {
        let back = opposite(x, len);
        let places = [x * rows * columns + pair.lines[0], back * rows * columns + pair.lines[1]];
        let waves =
            pair.waves(&args.grid, |y| args.along_y.get(y), |z| args.along_z.get(z), |z| args.turns.get(z));
        let along_x = [cast(args.along_x.get(len + x)), cast(args.along_x.get(len + back))];
        let charges = [args.values.get(places[0]), args.values.get(places[1])];
        let found = influence.convolve::<true>(&waves, along_x, charges, &mut totals);
        potentials.set(places[0], found[0]);
        if !pair.is_single() {
            potentials.set(places[1], found[1]);
        }
    }
    write_warp_sums(args.tallies, totals);
}

#[inline(always)]
fn write_warp_sums(tallies: Span<f64>, mut totals: [f64; TOTALS]) {
    let warps = simt::grid_size()[0] * simt::block_size() / WARP;
    unroll!(for which in 0..TOTALS {
        totals[which] = simt::sum_over_warp(totals[which]);
        if simt::lane() == 0 {
            tallies.set(which as u32 * warps + simt::global_index() / WARP, totals[which]);
        }
    });
}
