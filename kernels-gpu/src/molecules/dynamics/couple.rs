//! At the end of some steps: how the velocities and the box are to change.

use bytemuck::{Pod, Zeroable};

use super::BAR;
use super::barostat::Barostat;
use super::books::{Alarm, Page};
use super::motion::{DIAGONAL, MOMENTUM, SUMS};
use super::thermostat::Thermostat;
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::molecules::periodic::{is_too_large, is_too_small};
use crate::random::{NamedStream, Purpose};
use crate::simt::Span;
use crate::unroll;
use crate::vector::{Vector, vector};

/// What a step is due for, as bits.
pub mod duty {
    /// Removing the motion of centres of mass.
    pub const CENTRE: u32 = 1;
    /// The thermostat.
    pub const THERMOSTAT: u32 = 2;
    /// The barostat.
    pub const BAROSTAT: u32 = 4;
}

/// In place of a group.
pub const NO_GROUP: u32 = u32::MAX;

/// The most that one coupling may stretch or shrink the box.
const MAX_STRETCH: f64 = 1.25;

/// The atoms that share their groups.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Class {
    /// Their mass.
    pub mass: f64,
    /// Their temperature group.
    pub thermal_group: u32,
    /// The group whose centre of mass is held, or [`NO_GROUP`].
    pub centre_group: u32,
}

/// The virial of all that acts on the atoms, in parts. Each part is a tensor's six elements.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Virials {
    /// The pair kernel's sums, which lack the factor of -1/2.
    pub pairs: Span<f64>,
    /// The mesh, listed interactions, virtual sites and constraints.
    pub others: [Span<f64>; 4],
    /// The dispersion correction to each diagonal element, times the volume.
    pub dispersion: f64,
}

/// The arguments of [`couple`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CoupleArgs {
    /// The run's books, with the box.
    pub page: Page,
    /// Takes the box in `f32`.
    pub cell: Span<Point>,
    /// The classes.
    pub classes: Span<Class>,
    /// By temperature group: the three fields of a [`Thermostat`].
    pub thermostats: Span<f64>,
    /// By class: the sums of `motion` before the step. Only the barostat reads them.
    pub before: Span<f64>,
    /// The same after it.
    pub after: Span<f64>,
    /// For the barostat.
    pub virials: Virials,
    /// Takes each axis's stretch less one. Then for each class, the velocity to take off and the factors to apply.
    pub changes: Span<Point>,
    /// The barostat.
    pub barostat: Barostat,
    /// The cutoff, which the box must go on suiting.
    pub cutoff: f64,
    /// Bits of [`duty`].
    pub duties: u64,
}

/// One thread.
#[inline(always)]
pub fn couple(args: CoupleArgs) {
    let stretches = if args.is_due(duty::BAROSTAT) { args.stretch_box() } else { [1.0; 3] };
    let put = |index, [x, y, z]: Vector<f64>| args.changes.set(index, [x as f32, y as f32, z as f32, 0.0]);
    put(0, stretches.map(|stretch| stretch - 1.0));
    for class in 0..args.class_count() {
        let drift = args.drift(class);
        let factor = args.thermal_factor(class);
        let factors = stretches.map(|stretch| factor / stretch);
        put(1 + 2 * class, drift);
        put(2 + 2 * class, factors);

        let now = diagonal(args.after, class);
        let left = args.kinetic_without(class, drift);
        args.page.note_gain(sum(vector(|axis| factors[axis] * factors[axis] * left[axis] - now[axis])));
    }
}

#[inline(always)]
fn sum([x, y, z]: Vector<f64>) -> f64 {
    x + y + z
}

/// The diagonal of the tensor that starts the sums of a class.
#[inline(always)]
fn diagonal(sums: Span<f64>, class: u32) -> Vector<f64> {
    vector(|axis| sums.get(class * SUMS as u32 + DIAGONAL[axis] as u32))
}

impl CoupleArgs {
    #[inline(always)]
    fn is_due(&self, duty: u32) -> bool {
        self.duties as u32 & duty != 0 && !self.page.is_frozen()
    }

    #[inline(always)]
    fn class_count(&self) -> u32 {
        self.classes.len() as u32
    }

    #[inline(always)]
    fn momentum(&self, class: u32) -> Vector<f64> {
        vector(|axis| self.after.get(class * SUMS as u32 + (MOMENTUM + axis) as u32))
    }

    /// The velocity that is taken off a class: that of its group's centre of mass.
    #[inline(always)]
    fn drift(&self, class: u32) -> Vector<f64> {
        let group = self.classes.get(class).centre_group;
        let mut mass = 0.0;
        let mut total = [0.0; 3];
        for other in 0..self.class_count() {
            let record = self.classes.get(other);
            let momentum = self.momentum(other);
            if record.centre_group == group {
                mass += record.mass;
                total = vector(|axis| total[axis] + momentum[axis]);
            }
        }
        let is_held = self.is_due(duty::CENTRE) && group != NO_GROUP && mass > 0.0;
        total.map(|part| if is_held { part / mass } else { 0.0 })
    }

    #[inline(always)]
    fn kinetic_without(&self, class: u32, drift: Vector<f64>) -> Vector<f64> {
        let kinetic = diagonal(self.after, class);
        let momentum = self.momentum(class);
        let mass = self.classes.get(class).mass;
        vector(|axis| kinetic[axis] - drift[axis] * (momentum[axis] - 0.5 * mass * drift[axis]))
    }

    /// Every class of a group draws the same noise, and so finds the same factor.
    #[inline(always)]
    fn thermal_factor(&self, class: u32) -> f64 {
        if !self.is_due(duty::THERMOSTAT) {
            return 1.0;
        }
        let group = self.classes.get(class).thermal_group;
        let mut kinetic = 0.0;
        for other in 0..self.class_count() {
            if self.classes.get(other).thermal_group == group {
                kinetic += sum(self.kinetic_without(other, self.drift(other)));
            }
        }
        let [freedom, share, memory] = vector(|field| self.thermostats.get(3 * group + field as u32));
        let noise = NamedStream::new(self.page.seed, Purpose::Thermostat, self.page.step(), group);
        Thermostat { freedom, share, memory }.factor(kinetic, noise)
    }

    /// Changes the box, and returns by what factors.
    #[inline(always)]
    fn stretch_box(&self) -> Vector<f64> {
        let page = &self.page;
        let numbers = self.page.vectors();
        let vectors = vector(|row| vector(|axis| numbers.get((3 * row + axis) as u32)));
        let lengths = vector(|axis| vectors[axis][axis]);
        let volume = lengths[0] * lengths[1] * lengths[2];

        let mut virial =
            diagonal(self.virials.pairs, 0).map(|sum| self.virials.dispersion / volume - 0.5 * sum);
        unroll!(for part in 0..4 {
            let other = diagonal(self.virials.others[part], 0);
            virial = vector(|axis| virial[axis] + other[axis]);
        });
        let mut pressure = virial.map(|part| -2.0 * BAR * part / volume);
        for class in 0..self.class_count() {
            let before = diagonal(self.before, class);
            let after = diagonal(self.after, class);
            pressure = vector(|axis| pressure[axis] + BAR * (before[axis] + after[axis]) / volume);
        }

        let mut growth = vector(|axis| page.growth().get(axis as u32));
        let noise = NamedStream::new(page.seed, Purpose::Barostat, page.step(), 0);
        let stretches = self.barostat.stretches(pressure, lengths, &mut growth, noise);
        let is_plausible = |stretch: f64| stretch < MAX_STRETCH && stretch > 1.0 / MAX_STRETCH;
        if !(is_plausible(stretches[0]) && is_plausible(stretches[2])) {
            page.raise(Alarm::Burst, 0);
            return [1.0; 3];
        }

        let vectors = vectors.map(|old| vector(|axis| old[axis] * stretches[axis]));
        if is_too_small(&vectors, self.cutoff) || is_too_large(&vectors, self.cutoff) {
            page.raise(Alarm::BoxOutOfRange, 0);
        }
        let rows = Cell::rounded(vectors).rows();
        unroll!(for row in 0..3 {
            self.cell.set(row as u32, rows[row]);
            page.growth().set(row as u32, growth[row]);
            unroll!(for axis in 0..3 {
                numbers.set((3 * row + axis) as u32, vectors[row][axis]);
            });
        });
        page.note_gain(sum(vector(|axis| 2.0 * (stretches[axis] - 1.0) * virial[axis])));
        stretches
    }
}
