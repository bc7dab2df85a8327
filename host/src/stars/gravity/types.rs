//! What goes into a gravity evaluation, and what comes out.

use std::fmt;

use kernels_gpu::stars::taylor::{self, Motion};

use crate::Result;
use crate::error::require;

/// The largest mass, coordinate, speed, softening length or G. Below it no `f64` term underflows unnoticed.
pub(super) const LARGEST: f64 = 1e60;

/// The order of the integrator that the forces are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Potential and acceleration.
    Two,
    /// Also jerk.
    #[default]
    Four,
    /// Also snap.
    Six,
    /// Also crackle.
    Eight,
}

impl Order {
    /// Every order, ascending.
    pub const ALL: [Self; 4] = [Self::Two, Self::Four, Self::Six, Self::Eight];

    /// 2, 4, 6 or 8.
    pub fn number(self) -> u32 {
        2 * self as u32 + 2
    }

    /// How many derivatives of acceleration it computes. A pair term reads as many of position.
    pub(crate) fn rates(self) -> usize {
        self as usize
    }

    /// How many numbers a sink receives.
    pub(crate) fn components(self) -> usize {
        4 + 3 * self.rates()
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.number().fmt(f)
    }
}

/// The arithmetic of the pair terms. Long sums are always `f64`.
///
/// In the two `f32` precisions, a body whose terms overflow, or which is too close to another for the
/// precision to tell them apart, is computed again in `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// `f32` throughout.
    Single,
    /// `f32`, with each coordinate held as two.
    DoubleSingle,
    /// `f64` throughout.
    #[default]
    Double,
}

impl Precision {
    /// Every precision, ascending.
    pub const ALL: [Self; 3] = [Self::Single, Self::DoubleSingle, Self::Double];

    /// The median relative error of acceleration that it stays within on a Plummer sphere.
    pub fn tolerance(self) -> f64 {
        [1e-6, 2e-7, 1e-14][self as usize]
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["single", "double-single", "double"][*self as usize])
    }
}

/// What to compute. Start from `Settings::new` or the default, and set fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Order 4 by default.
    pub order: Order,
    /// Double by default.
    pub precision: Precision,
    /// The Plummer softening length. Zero by default.
    pub softening: f64,
    /// The gravitational constant. One by default.
    pub g: f64,
    /// Makes the bits of the results depend on neither the run nor the autotuner, for a given kind of device.
    /// A GPU then evaluates every pair from both ends, which is slower.
    pub deterministic: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Order::default(), Precision::default())
    }
}

impl Settings {
    /// No softening, G = 1, and not deterministic.
    pub fn new(order: Order, precision: Precision) -> Self {
        Self { order, precision, softening: 0.0, g: 1.0, deterministic: false }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { softening, g, .. } = self;
        require!(
            (0.0..=LARGEST).contains(softening),
            "the softening is {softening:?}, not between 0 and {LARGEST:e}"
        );
        require!(
            (1.0 / LARGEST..=LARGEST).contains(g),
            "G is {g:?}, not between {:e} and {LARGEST:e}",
            1e-60
        );
        Ok(())
    }
}

/// A source or a sink.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// Bodies with equal ids do not interact, which is how a sink skips itself.
    pub id: u32,
    /// A source without mass costs nothing. A sink's mass does not matter.
    pub mass: f64,
    /// When a source is in this state. Sinks are taken as they are.
    pub time: f64,
    /// The position.
    pub position: [f64; 3],
    /// The velocity.
    pub velocity: [f64; 3],
    /// Acceleration, jerk, snap and so on, not divided by factorials. Prediction at order `n` uses the first
    /// `n - 2`. The pair term needs acceleration at order 6, and jerk as well at order 8.
    pub derivatives: [[f64; 3]; 6],
}

impl Body {
    /// Position and its derivatives, in order.
    pub(super) fn motion(&self) -> impl Iterator<Item = &[f64; 3]> {
        [&self.position, &self.velocity].into_iter().chain(&self.derivatives)
    }

    /// With its position and velocity at `time`, by their Taylor series at `order`.
    pub(super) fn predicted(&self, time: f64, order: Order) -> Self {
        let mut motion = Motion::default();
        motion.iter_mut().zip(self.motion()).for_each(|(to, from)| *to = *from);
        let series = |level| taylor::series(&motion, level, order.number() as usize - 1, time - self.time);
        Self { time, position: series(0), velocity: series(1), ..*self }
    }

    /// `index` names the body in the message.
    pub(super) fn check(&self, index: usize) -> Result<()> {
        let Self { mass, time, position, velocity, derivatives, .. } = self;
        let body = || format!("body {index} (counted from 0)");
        require!(
            (0.0..=LARGEST).contains(mass),
            "{} has mass {mass:?}, not between 0 and {LARGEST:e}",
            body()
        );
        for (name, vector) in [("position", position), ("velocity", velocity)] {
            let in_range = vector.iter().all(|component| component.abs() <= LARGEST);
            require!(in_range, "{} has {name} {vector:?}, not within {LARGEST:e} of zero", body());
        }
        let finite = time.is_finite() && derivatives.as_flattened().iter().all(|value| value.is_finite());
        require!(finite, "{} has a time or a derivative that is not finite", body());
        Ok(())
    }
}

/// The bodies at which fields are wanted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Sinks<'a> {
    /// Every source, as predicted. Each pair is evaluated once.
    Sources,
    /// The sources at these addresses, as predicted.
    Among(&'a [u32]),
    /// Any other bodies. A probe needs an id that no source has.
    Given(&'a [Body]),
}

/// The field at each sink, all finite. Arrays beyond the order are empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Fields {
    /// The potential, which is negative.
    pub potential: Vec<f64>,
    /// The acceleration.
    pub acceleration: Vec<[f64; 3]>,
    /// From order 4.
    pub jerk: Vec<[f64; 3]>,
    /// From order 6.
    pub snap: Vec<[f64; 3]>,
    /// At order 8.
    pub crackle: Vec<[f64; 3]>,
}

impl Fields {
    /// Acceleration, jerk, snap and crackle.
    pub fn vectors(&self) -> [&[[f64; 3]]; 4] {
        [&self.acceleration, &self.jerk, &self.snap, &self.crackle]
    }

    pub(super) fn vectors_mut(&mut self) -> [&mut Vec<[f64; 3]>; 4] {
        [&mut self.acceleration, &mut self.jerk, &mut self.snap, &mut self.crackle]
    }
}

/// A sink's nearest source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// Its address. Of several at one distance, the lowest.
    pub address: u32,
    /// Without softening.
    pub distance_squared: f64,
}

/// The sources near each sink, massless ones too, but none with the sink's id.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbours {
    /// `None` where there is no other source.
    pub nearest: Vec<Option<Nearest>>,
    /// Sink `i`'s list is `addresses[offsets[i]..offsets[i + 1]]`.
    pub offsets: Vec<usize>,
    /// All lists, one after another.
    pub addresses: Vec<u32>,
}

impl Neighbours {
    /// The addresses of the sources strictly inside a sink's radius, ascending.
    pub fn list(&self, sink: usize) -> &[u32] {
        &self.addresses[self.offsets[sink]..self.offsets[sink + 1]]
    }
}
