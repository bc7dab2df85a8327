//! Sorts atoms into slots: by column of a grid in x and y, and by z within a column.
//!
//! The kernels run in the order `count`, `scan` (of each column, then over the columns), `scatter`, `rank` and
//! `fill`. The order that they reach does not depend on the order of their atomics.

use bytemuck::{Pod, Zeroable};

use super::layout::{CLUSTER, Cell, FAR, NO_ATOM, Point, Slots, position_of};
use super::team::Team;
use crate::simt::{self, Shared, Span, WARP};
use crate::vector::Vector;

/// Bins in a block. Those above each other are a column, whose places follow each other.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bins {
    /// For each column, the atoms below each of its bins, and then all its atoms.
    pub bin_starts: Span<u32>,
    /// The first place of each column, and then the end of the last.
    pub column_starts: Span<u32>,
    /// Bins along each axis.
    pub counts: Vector<u32>,
    /// Zero.
    pub padding: u32,
}

impl Bins {
    /// The number of a column.
    #[inline(always)]
    pub fn column(&self, x: u32, y: u32) -> u32 {
        x * self.counts[1] + y
    }

    /// A column's part of `bin_starts`.
    #[inline(always)]
    pub fn of_column(&self, column: u32) -> Span<u32> {
        self.bin_starts.skip_rows(column, self.counts[2] + 1)
    }

    /// The places from the start of one bin of a column to the end of another.
    #[inline(always)]
    pub fn places(&self, column: u32, [low, high]: [u32; 2]) -> [u32; 2] {
        let first = self.column_starts.get(column);
        let bins = self.of_column(column);
        [first + bins.get(low), first + bins.get(high + 1)]
    }
}

/// Bins over the box's brick, whose places are slots. Each column starts a new cluster.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    /// The bins.
    pub bins: Bins,
    /// The box.
    pub cell: Cell,
    /// The bins' widths.
    pub widths: Vector<f32>,
    /// One over those.
    pub inverse_widths: Vector<f32>,
}

impl Grid {
    /// The bin of a coordinate along an axis, or the nearest one.
    #[inline(always)]
    pub fn bin(&self, axis: usize, coordinate: f32) -> u32 {
        ((coordinate * self.inverse_widths[axis]) as u32).min(self.bins.counts[axis] - 1)
    }
}

/// The arguments of all the kernels but `scan`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SortArgs {
    /// Its `bin_starts` are zero at first.
    pub grid: Grid,
    /// By atom: position and scaled charge.
    pub points: Span<Point>,
    /// By atom: the Lennard-Jones type.
    pub types: Span<u32>,
    /// By type: what [`Slots::factors`] holds.
    pub factors: Span<[f32; 2]>,
    /// By atom: its slot. Until `fill`, its turn among the atoms of its bin.
    pub slot_of: Span<u32>,
    /// By slot: the bits of z and the atom, in no order within a bin.
    pub binned: Span<[u32; 2]>,
    /// By slot: its atom. Zero at first, and from `rank` until `fill` one more than the atom.
    pub atom_of: Span<u32>,
    /// By slot: where the atom was when sorted, and one if it has Lennard-Jones terms.
    pub anchors: Span<Point>,
    /// The result.
    pub slots: Slots,
}

/// Where this thread's atom belongs.
struct Place {
    atom: u32,
    z: f32,
    column: u32,
    bin: u32,
}

impl Place {
    #[inline(always)]
    fn of_thread(SortArgs { grid, points, .. }: &SortArgs) -> Option<Self> {
        let atom = simt::global_index();
        (u64::from(atom) < points.len()).then(|| {
            let [x, y, z] = grid.cell.wrap(position_of(points.get(atom)));
            Self { atom, z, column: grid.bins.column(grid.bin(0, x), grid.bin(1, y)), bin: grid.bin(2, z) }
        })
    }
}

/// A thread an atom: counts the atoms of each bin.
#[inline(always)]
pub fn count(args: SortArgs) {
    let Some(Place { atom, column, bin, .. }) = Place::of_thread(&args) else { return };
    args.slot_of.set(atom, args.grid.bins.of_column(column).fetch_add(bin, 1));
}

/// The arguments of `scan`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScanArgs {
    /// Rows of `len` counts and a place for their sum.
    pub rows: Span<u32>,
    /// Takes each row's sum too, rounded up, unless it is empty.
    pub padded_sums: Span<u32>,
    /// Counts in a row.
    pub len: u32,
    /// What those sums are rounded up to a multiple of.
    pub multiple: u32,
}

/// The largest block of `scan`.
pub const SCAN_THREADS: u32 = 1024;

/// A block a row: replaces each count by the sum of those before it.
#[inline(always)]
pub fn scan(args @ ScanArgs { rows, len, .. }: ScanArgs) {
    let warp_sums = Shared::<u32>::declare::<{ SCAN_THREADS / WARP }>();
    let block = simt::block_index()[0];
    let warp = simt::thread_index() / WARP;
    let row = rows.skip_rows(block, len + 1);
    let mut first = 0;
    let mut total = 0;
    while first < len {
        let index = first + simt::thread_index();
        let (mut before, sum) = Team::<WARP>::sums(if index < len { row.get(index) } else { 0 });
        if simt::lane() == 0 {
            warp_sums.set(warp, sum);
        }
        simt::barrier();
        before += total;
        for other in 0..simt::block_size() / WARP {
            let sum = warp_sums.get(other);
            before += if other < warp { sum } else { 0 };
            total += sum;
        }
        if index < len {
            row.set(index, before);
        }
        simt::barrier();
        first += simt::block_size();
    }
    if simt::thread_index() == 0 {
        end_row(args, row, total);
    }
}

/// A thread a row: replaces each count by the sum of those before it.
pub fn serial_scan(args @ ScanArgs { rows, len, .. }: ScanArgs) {
    let row = rows.skip_rows(simt::block_index()[0], len + 1);
    let mut total = 0;
    for index in 0..len {
        let count = row.get(index);
        row.set(index, total);
        total += count;
    }
    end_row(args, row, total);
}

#[inline(always)]
fn end_row(ScanArgs { padded_sums, len, multiple, .. }: ScanArgs, row: Span<u32>, total: u32) {
    row.set(len, total);
    if !padded_sums.is_empty() {
        padded_sums.set(simt::block_index()[0], total.next_multiple_of(multiple));
    }
}

/// A thread an atom: puts it among the atoms of its bin.
#[inline(always)]
pub fn scatter(args: SortArgs) {
    let Some(Place { atom, z, column, bin }) = Place::of_thread(&args) else { return };
    let [first, _] = args.grid.bins.places(column, [bin; 2]);
    args.binned.set(first + args.slot_of.get(atom), [z.to_bits(), atom]);
}

/// A thread an atom: orders the atoms of its bin by z, and then by index.
#[inline(always)]
pub fn rank(args: SortArgs) {
    let Some(Place { atom, z, column, bin }) = Place::of_thread(&args) else { return };
    let [first, end] = args.grid.bins.places(column, [bin; 2]);
    // As signed integers the bits have an order even if z is NaN, so no two atoms can get one slot.
    let key = |z: u32, atom: u32| i64::from(z as i32) << 32 | i64::from(atom);
    let mut slot = first;
    for other in first..end {
        let [other_z, other_atom] = args.binned.get(other);
        slot += u32::from(key(other_z, other_atom) < key(z.to_bits(), atom));
    }
    args.atom_of.set(slot, atom + 1);
}

/// A thread a slot: moves a cluster's atoms with Lennard-Jones terms to its front, and writes every slot.
#[inline(always)]
pub fn fill(args: SortArgs) {
    let unsorted = simt::global_index();
    let atom = args.atom_of.get(unsorted).wrapping_sub(1);
    let mut point = [FAR, FAR, FAR, 0.0];
    let mut atom_type = 0;
    let mut factors = [0.0; 2];
    if atom != NO_ATOM {
        point = args.points.get(atom);
        atom_type = args.types.get(atom);
        let [x, y, z] = args.grid.cell.wrap(position_of(point));
        point = [x, y, z, point[3]];
        factors = args.factors.get(atom_type);
    }

    let dispersive = factors[0] != 0.0 || factors[1] != 0.0;
    let member = unsorted % CLUSTER;
    let votes = simt::ballot(dispersive) >> (simt::lane() - member) & ((1 << CLUSTER) - 1);
    let ahead = (votes & ((1 << member) - 1)).count_ones();
    let slot = unsorted - member + if dispersive { ahead } else { votes.count_ones() + member - ahead };
    // Other lanes may not have read their atoms yet.
    simt::warp_barrier();

    let write = |slot, point, atom_type, factors| {
        args.slots.points.set(slot, point);
        args.slots.types.set(slot, atom_type);
        args.slots.factors.set(slot, factors);
    };
    write(slot, point, atom_type, factors);
    args.anchors.set(slot, [point[0], point[1], point[2], f32::from(u8::from(dispersive))]);
    args.atom_of.set(slot, atom);
    if atom != NO_ATOM {
        args.slot_of.set(atom, slot);
    }
    if unsorted == 0 {
        write(args.atom_of.len() as u32, [-FAR, -FAR, -FAR, 0.0], 0, [0.0; 2]);
    }
}
