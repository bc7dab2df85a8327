//! What the kernels of the neighbour scheme share.

use bytemuck::{Pod, Zeroable};

use crate::quads;
use crate::records::Records;
use crate::simt::Span;
use crate::stars::gravity::{Body, Field};
use crate::stars::hermite::encounters::Encounters;
use crate::stars::hermite::layout::word;
use crate::stars::hermite::schedule::{Rule, level_of};
use crate::stars::symmetric::Symmetric;
use crate::stars::taylor::{self, Motion};
use crate::vector::{Vector, difference, scale_add, sum, vector};

/// A body. Neighbours are read from all over, so its numbers fill one line of the cache. They start as its planes do.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// Times G.
    pub mass: f64,
    /// The time that it has reached, in the longest step.
    pub time: f64,
    /// Its step, in the longest step.
    pub step: f64,
    /// Position, velocity, acceleration and jerk.
    pub motion: [Vector<f64>; 4],
    /// What has become of the lists since groups have formed or parted.
    pub links: Links,
}

/// Lists know the bodies by their numbers at the last regular step, and stay as they are until the next.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Links {
    /// The number under which this body's list and regular field are kept.
    pub home: u32,
    /// Zero if an entry with this row's number still means this row. Otherwise one more than its first [`Heir`].
    pub heir: u32,
}

/// A body that holds mass which was another's at the last regular step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Heir {
    /// That mass, over the body's own.
    pub share: f64,
    /// Its present number.
    pub body: u32,
    /// One more than the next heir, or zero.
    pub next: u32,
}

impl Row {
    /// The numbers of a row.
    pub const LEN: u32 = (size_of::<Self>() / size_of::<f64>()) as u32;

    pub(super) const PAIRS: usize = Self::LEN as usize / 2;

    #[inline(always)]
    pub(super) fn motion(&self) -> Motion {
        let [position, velocity, acceleration, jerk] = self.motion;
        [position, velocity, acceleration, jerk, [0.0; 3], [0.0; 3], [0.0; 3], [0.0; 3]]
    }

    /// The body at a `time` in the longest step, which lasts `unit`.
    #[inline(always)]
    pub(crate) fn predicted<const R: usize>(&self, time: f64, unit: f64) -> Body<f64, R> {
        taylor::predict(self.mass, &self.motion(), 3, (time - self.time) * unit)
    }
}

/// A table of [`Row`]s.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Rows(pub Span<[f64; 2]>);

impl Rows {
    #[inline(always)]
    pub(super) fn pairs(self, body: u32) -> Span<[f64; 2]> {
        self.0.skip_rows(body, Row::PAIRS as u32)
    }

    #[inline(always)]
    pub(crate) fn get(self, body: u32) -> Row {
        quads::read::<_, _, { Row::PAIRS }>(self.pairs(body))
    }

    #[inline(always)]
    pub(super) fn set(self, body: u32, value: Row) {
        quads::write::<_, _, { Row::PAIRS }>(self.pairs(body), value);
    }
}

/// What a regular step leaves for each body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lists {
    /// Where its neighbours start among the entries, and how many they are.
    pub extents: Span<[u32; 2]>,
    /// All lists, in no order.
    pub entries: Span<u32>,
    /// [`FIELD_QUADS`] each: its regular field, and then the position and the velocity for which that was summed.
    pub fields: Span<[f32; 4]>,
}

/// Quads of a body in [`Lists::fields`]. Checkpoints store them, so their layout must last.
pub const FIELD_QUADS: u32 = 7;

const ANCHOR_QUADS: usize = 3;
const REGULAR_QUADS: usize = FIELD_QUADS as usize - ANCHOR_QUADS;

/// In the tree's frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RegularField {
    pub acceleration: Vector<f32>,
    pub depth: f32,
    pub jerk: Vector<f32>,
    /// The derivatives of the acceleration by the position.
    pub gradient: Symmetric<f32>,
    /// The acceleration by an external field that the body shares with the distant ones.
    pub fall: Vector<f32>,
}

impl Lists {
    #[inline(always)]
    pub(crate) fn regular(&self, home: u32) -> RegularField {
        quads::read::<_, _, REGULAR_QUADS>(self.fields.skip_rows(home, FIELD_QUADS))
    }

    #[inline(always)]
    pub(crate) fn set_regular(&self, home: u32, field: RegularField) {
        quads::write::<_, _, REGULAR_QUADS>(self.fields.skip_rows(home, FIELD_QUADS), field);
    }

    #[inline(always)]
    fn anchor(&self, home: u32) -> Span<[f64; 2]> {
        self.fields.skip_rows(home, FIELD_QUADS).skip(REGULAR_QUADS as u32).cast()
    }

    #[inline(always)]
    pub(crate) fn set_anchor(&self, home: u32, motion: [Vector<f64>; 2]) {
        quads::write::<_, _, ANCHOR_QUADS>(self.anchor(home), motion);
    }

    #[inline(always)]
    pub(super) fn distant(&self, home: u32) -> Distant {
        Distant { field: self.regular(home), anchor: quads::read::<_, _, ANCHOR_QUADS>(self.anchor(home)) }
    }
}

/// A body's part of [`Lists::fields`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Distant {
    field: RegularField,
    anchor: [Vector<f64>; 2],
}

impl Distant {
    /// The regular field at a `body`, when `elapsed` of the `interval` has passed in the bodies' own unit of time.
    ///
    /// The jerk takes it along a straight path, and the gradient from there to the body. So a quick orbit about a
    /// neighbour needs no shorter interval. `IN_FIELD`, that path falls with the distant bodies.
    #[inline(always)]
    pub fn extrapolated<const R: usize, const IN_FIELD: bool>(
        &self,
        interval: &Interval,
        elapsed: f64,
        body: &Body<f64, R>,
    ) -> Field<f64, 1> {
        let RegularField { acceleration, depth, jerk, gradient: Symmetric([diagonal, others]), fall } =
            self.field;
        let [position, velocity] = self.anchor;
        let widened =
            |level: usize, of: Vector<f32>| vector(|axis| interval.scales[level] * f64::from(of[axis]));
        let gradient = Symmetric([widened(3, diagonal), widened(3, others)]);
        let jerk = widened(2, jerk);
        let mut off_path = scale_add(-elapsed, velocity, difference(body.position, position));
        let mut leaving = difference(body.rates[0], velocity);
        if IN_FIELD {
            off_path = scale_add(-0.5 * elapsed * elapsed, widened(1, fall), off_path);
            leaving = scale_add(-elapsed, widened(1, fall), leaving);
        }
        Field {
            depth: interval.scales[0] * f64::from(depth),
            acceleration: sum(scale_add(elapsed, jerk, widened(1, acceleration)), gradient.times(off_path)),
            derivatives: [sum(jerk, gradient.times(leaving))],
            gross: [0.0],
        }
    }
}

/// The time from one regular step to the next. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Interval {
    /// In the longest step.
    pub start: f64,
    /// In the longest step. No body's step is longer.
    pub length: f64,
    /// What takes a depth, an acceleration, a jerk and a gradient from the tree's frame.
    pub scales: [f64; 4],
}

/// What holds for a batch of block steps.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Batch {
    /// No step ends after this.
    pub limit: f64,
    /// The interval in which the steps lie.
    pub interval: Interval,
}

/// The arguments of a block step. Its kernels read the neighbours while they advance the active bodies, so those go to
/// `stepped`, and the next launch stores them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StepArgs {
    /// The bodies.
    pub rows: Rows,
    /// The active bodies after their steps.
    pub stepped: Rows,
    /// Each body's [`level_word`], and zeros after them.
    pub levels: Span<[u32; 4]>,
    /// A [`Clock`](crate::stars::hermite::layout::Clock).
    pub clock: Span<u64>,
    /// One.
    pub batch: Records<Batch>,
    /// The bodies of this block step.
    pub active: Active,
    /// The bodies of the block step before, whose memory those of the next one take.
    pub previous: Active,
    /// Of the last regular step.
    pub lists: Lists,
    /// What [`Links::heir`] counts.
    pub heirs: Span<Heir>,
    /// Empty, or for each body what to add to its field, as in a direct block step.
    pub extra: Span<f64>,
    /// Empty, or the two numbers of each body's reach.
    pub reaches: Span<f64>,
    /// Bodies, each with one that the host must learn of, in no order and not always once.
    pub sightings: Span<[u32; 2]>,
    /// How steps are chosen.
    pub rule: Rule,
    /// What is looked for among the neighbours.
    pub encounters: Encounters,
    /// The square of the softening length.
    pub softening_squared: f64,
}

/// A list of bodies in no order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Active {
    /// With room for all.
    pub bodies: Span<u32>,
    /// One word.
    pub count: Span<u32>,
}

/// One more than the level of a step, so that zero can mean no body.
#[inline(always)]
pub fn level_word(step: f64) -> u32 {
    level_of(step) + 1
}

impl StepArgs {
    /// The arguments of the block step after this one.
    pub fn following(self) -> Self {
        Self { active: self.previous, previous: self.active, ..self }
    }

    /// The time at which the block step under way ends.
    #[inline(always)]
    pub(super) fn next(&self) -> f64 {
        self.clock.cast::<f64>().get(word::NEXT)
    }
}
