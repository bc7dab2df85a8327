//! How atoms and pair lists lie in memory.
//!
//! Atoms are sorted into *slots*, and eight slots are a *cluster* of close atoms. A cluster's list names single
//! slots, each with the periodic image that it is seen in. Every pair is in one list only.

use bytemuck::{Pod, Zeroable};

use crate::molecules::periodic::nearest_image;
use crate::simt::{self, Span};
use crate::vector::{Vector, scale_add, vector};

/// Slots in a cluster.
pub const CLUSTER: u32 = 8;

/// The number of clusters is a multiple of this, so that every block is full.
pub const CLUSTER_MULTIPLE: u32 = 32;

/// The most threads that share a cluster's list.
pub const MAX_LANES: u32 = 128;

/// Entries past the last list, which may be read ahead and not used.
pub const READ_AHEAD: u32 = 3 * MAX_LANES;

/// In place of an atom's index, in a slot that is empty.
pub const NO_ATOM: u32 = u32::MAX;

/// Every coordinate of an empty slot. One slot past the clusters, the *sentinel*, is at minus this.
pub const FAR: f32 = 1e15;

/// A position, and a fourth number such as the charge.
pub type Point = [f32; 4];

/// The position alone.
#[inline(always)]
pub fn position_of(point: Point) -> Vector<f32> {
    [point[0], point[1], point[2]]
}

/// A periodic box. Its vectors form a lower triangle, and each tilt is at most about half of the length along it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// The vectors.
    pub vectors: [Vector<f32>; 3],
    /// One over their diagonal.
    pub inverse_lengths: Vector<f32>,
}

impl Cell {
    /// From its vectors in `f64`.
    #[inline(always)]
    pub fn rounded(vectors: [Vector<f64>; 3]) -> Self {
        Self {
            vectors: vectors.map(|row| row.map(|value| value as f32)),
            inverse_lengths: vector(|axis| vectors[axis][axis].recip() as f32),
        }
    }

    /// As it lies in device memory, where a barostat can change it: each vector, and one over its diagonal element.
    #[inline(always)]
    pub fn rows(&self) -> [Point; 3] {
        vector(|row| {
            let [x, y, z] = self.vectors[row];
            [x, y, z, self.inverse_lengths[row]]
        })
    }

    /// From those rows.
    #[inline(always)]
    pub fn load(rows: Span<Point>) -> Self {
        let [a, b, c] = [rows.get(0), rows.get(1), rows.get(2)];
        Self {
            vectors: [position_of(a), position_of(b), position_of(c)],
            inverse_lengths: [a[3], b[3], c[3]],
        }
    }

    /// From `from` to the nearest image of `to`.
    #[inline(always)]
    pub fn separation(&self, from: Point, to: Point) -> Vector<f32> {
        self.nearest_image(vector(|axis| to[axis] - from[axis]))
    }

    /// The shortest periodic image of an offset.
    #[inline(always)]
    pub fn nearest_image(&self, offset: Vector<f32>) -> Vector<f32> {
        nearest_image(&self.vectors, self.inverse_lengths, offset)
    }

    /// The image of `position` in the rectangular brick that starts at the origin, give or take rounding.
    #[inline(always)]
    pub fn wrap(&self, position: Vector<f32>) -> Vector<f32> {
        self.fold(position, [0.0; 3], 0.0)
    }

    /// The image of `position` in the brick around `centre`.
    #[inline(always)]
    pub fn image_near(&self, position: Vector<f32>, centre: Vector<f32>) -> Vector<f32> {
        self.fold(position, centre, 0.5)
    }

    #[inline(always)]
    fn fold(&self, mut position: Vector<f32>, origin: Vector<f32>, below: f32) -> Vector<f32> {
        crate::unroll!(for step in 0..3 {
            let axis = 2 - step;
            let lengths =
                simt::floor_f32((position[axis] - origin[axis]) * self.inverse_lengths[axis] + below);
            if lengths != 0.0 {
                position = scale_add(-lengths, self.vectors[axis], position);
            }
        });
        position
    }
}

/// A periodic image: how many times each of the box's vectors is added.
#[derive(Clone, Copy)]
pub struct Image(pub Vector<i32>);

impl Image {
    /// The furthest image along each vector that a list can need, if its radius is no more than the box's lengths.
    pub const REACH: Vector<i32> = [3, 2, 1];

    /// Every code is below this.
    pub const CODES: u32 = 128;

    /// How many images there are within that reach.
    pub const COUNT: u32 = Self::span(0) * Self::span(1) * Self::span(2);

    #[inline(always)]
    const fn span(axis: usize) -> u32 {
        2 * Self::REACH[axis] as u32 + 1
    }

    /// Each of those, as `number` counts up to [`Self::COUNT`].
    #[inline(always)]
    pub fn numbered(number: u32) -> Self {
        let row = number / Self::span(0);
        let layer = number / (Self::span(0) * Self::span(1));
        let digits = [number % Self::span(0), row % Self::span(1), layer];
        Self(vector(|axis| digits[axis] as i32 - Self::REACH[axis]))
    }

    /// Its number in a list's entries. The box itself is zero.
    #[inline(always)]
    pub fn code(self) -> u32 {
        let [a, b, c] = self.0;
        (a + (2 * Self::REACH[0] + 1) * (b + (2 * Self::REACH[1] + 1) * c)) as u32 % Self::CODES
    }

    /// Its offset. Opposite images have exactly opposite offsets.
    #[inline(always)]
    pub fn offset(self, cell: &Cell) -> Vector<f32> {
        let [a, b, c] = cell.vectors;
        let counts = vector(|axis| self.0[axis] as f32);
        vector(|axis| counts[0] * a[axis] + counts[1] * b[axis] + counts[2] * c[axis])
    }
}

/// An item of a list: a slot and an image's code.
#[derive(Clone, Copy)]
pub struct Entry(pub u32);

impl Entry {
    /// The most slots that entries can name.
    pub const MAX_SLOTS: u32 = u32::MAX / Image::CODES;

    /// Packs them.
    #[inline(always)]
    pub fn new(slot: u32, image: u32) -> Self {
        Self(slot * Image::CODES + image)
    }

    /// The slot.
    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 / Image::CODES
    }

    /// The image's code.
    #[inline(always)]
    pub fn image(self) -> u32 {
        self.0 % Image::CODES
    }
}

/// What an entry is to each member of a cluster. The search works it out, so the force loops only test bits.
#[derive(Clone, Copy)]
pub struct Mask(pub u32);

impl Mask {
    /// A pair with every member, and excluded from none.
    pub const PLAIN: Self = Self::new(0xff, 0);

    /// From a bit a member each. Of two atoms in one cluster only one has the other as a partner.
    #[inline(always)]
    pub const fn new(partners: u32, excluded: u32) -> Self {
        Self(partners | (partners & !excluded) << CLUSTER)
    }

    /// Whether the entry and this member are a pair at all.
    #[inline(always)]
    pub fn pairs(self, member: usize) -> bool {
        self.0 >> member & 1 != 0
    }

    /// Whether they are a pair that is not excluded.
    #[inline(always)]
    pub fn includes(self, member: usize) -> bool {
        self.0 >> (member + CLUSTER as usize) & 1 != 0
    }
}

/// The lengths of a list's three parts, which need ever less work.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// Entries that have a [`Mask`].
    pub masked: u32,
    /// Other entries, whose atoms may have Lennard-Jones terms. In a pruned list the [near](Self::near) ones come first.
    pub dispersive: u32,
    /// The rest.
    pub inert: u32,
    /// [`Self::CROSSES_EDGE`] and [`Self::MOSTLY_DISPERSIVE`], and above those the count of near entries.
    pub flags: u32,
}

impl Header {
    /// Some entry is of another image than the box itself.
    pub const CROSSES_EDGE: u32 = 1;

    /// More than half of the members have Lennard-Jones terms. Those that do come first in a cluster.
    pub const MOSTLY_DISPERSIVE: u32 = 2;

    const FLAG_BITS: u32 = 2;

    /// The entries without a mask that may come too near to a member for the tail of Ewald's force.
    #[inline(always)]
    pub fn near(&self) -> u32 {
        self.flags >> Self::FLAG_BITS
    }

    /// With that count, in place of none.
    #[inline(always)]
    pub fn with_near(self, near: u32) -> Self {
        Self { flags: self.flags | near << Self::FLAG_BITS, ..self }
    }

    /// The length of the whole list.
    #[inline(always)]
    pub fn total(&self) -> u32 {
        self.masked + self.dispersive + self.inert
    }
}

/// A list for each cluster, in rows of equal length.
///
/// In a pruned list the three parts follow each other. The search does not know their lengths ahead, so there
/// the second starts at `masked_room`, and the third runs backwards from the row's end.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lists {
    /// One a cluster.
    pub headers: Span<Header>,
    /// A row of `room` entries a cluster.
    pub entries: Span<u32>,
    /// A row of `masked_room` masks a cluster.
    pub masks: Span<u32>,
    /// The length of a row of entries.
    pub room: u32,
    /// The length of a row of masks.
    pub masked_room: u32,
}

impl Lists {
    /// The entries of a cluster.
    #[inline(always)]
    pub fn entries_of(&self, cluster: u32) -> Span<u32> {
        self.entries.skip_rows(cluster, self.room)
    }

    /// Its masks.
    #[inline(always)]
    pub fn masks_of(&self, cluster: u32) -> Span<u32> {
        self.masks.skip_rows(cluster, self.masked_room)
    }
}

/// What the force loops read of the atoms, by slot.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slots {
    /// Position, and charge times the root of Coulomb's constant.
    pub points: Span<Point>,
    /// The Lennard-Jones type.
    pub types: Span<u32>,
    /// Under the geometric rule, the roots of the strength with itself. Otherwise zero only for a type without terms.
    pub factors: Span<[f32; 2]>,
}

/// Words in which kernels tell the host what needs its attention. They only ever rise from zero.
pub mod status {
    /// The masked entries of the longest list, if they did not fit.
    pub const MASKED_NEEDED: u32 = 0;
    /// The entries without a mask of the longest list, if they did not fit.
    pub const PLAIN_NEEDED: u32 = 1;
    /// An atom has moved too far for the pruned lists.
    pub const PRUNE_DUE: u32 = 2;
    /// An atom has moved too far for the lists that they are pruned from.
    pub const SEARCH_DUE: u32 = 3;
    /// A force is not finite, or so large that atoms may overlap.
    pub const SUSPECT: u32 = 4;
    /// How many there are.
    pub const COUNT: usize = 5;
}
