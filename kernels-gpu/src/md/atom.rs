//! One atom's part in a step.
//!
//! A step is worked out as a *displacement*, which the constraints correct, and which only then is added to the
//! position. So a velocity never carries the rounding of a coordinate.

use bytemuck::{Pod, Zeroable};

use super::books::{Alarm, Page};
use crate::listed::Places;
use crate::nonbonded::layout::{Point, position_of};
use crate::random::{NamedStream, Purpose};
use crate::real::{Vector, dot, scale_add, vector};
use crate::simt::Span;
use crate::simt::maths::ordinary_sqrt_f32;

/// How far a launch takes the atoms. In a run `kick` and `drift` are both the time step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stride {
    /// For how long forces change the velocities.
    pub kick: f32,
    /// For how long velocities change the positions.
    pub drift: f32,
    /// One over that.
    pub inverse_drift: f32,
    /// The square of the longest displacement that makes sense.
    pub limit_squared: f32,
    /// Zero if only the velocities are wanted.
    pub moves: u32,
    /// Zero.
    pub padding: u32,
}

impl Stride {
    /// Turns an arm times a mass times a displacement into a virial.
    #[inline(always)]
    pub(super) fn virial_factor(&self) -> f32 {
        -0.5 * self.inverse_drift * self.inverse_drift
    }
}

/// All atoms, and how they are to move.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Atoms {
    /// Their positions, and the forces, which a step uses up.
    pub places: Places,
    /// By atom: the velocity, and one over the mass.
    pub velocities: Span<Point>,
    /// By atom: takes a copy of the force, unless it is empty.
    pub forces: Span<Point>,
    /// By atom: its class, which is its pair of groups for temperature and for the centre of mass.
    pub classes: Span<u32>,
    /// By class: the part of a velocity that friction leaves, and the noise's spread at unit mass.
    pub frictions: Span<[f32; 2]>,
    /// The run's books.
    pub page: Page,
    /// The step.
    pub stride: Stride,
}

/// An atom in the middle of a step.
#[derive(Clone, Copy)]
pub struct Atom {
    index: u32,
    slot: u32,
    pub point: Point,
    pub inverse_mass: f32,
    /// At the start, and from [`Self::stir`] on the velocity before friction and noise.
    velocity: Vector<f32>,
    pub displacement: Vector<f32>,
}

impl Atom {
    #[inline(always)]
    pub fn load(atoms: &Atoms, index: u32, displacement: Vector<f32>) -> Self {
        let (places, velocity) = (&atoms.places, atoms.velocities.get(index));
        let (slot, point) = (places.slot_of.get(index), places.points.get(index));
        Self { index, slot, point, inverse_mass: velocity[3], velocity: position_of(velocity), displacement }
    }

    /// An atom, with the displacement that its force and its velocity would give it.
    #[inline(always)]
    pub fn kicked(atoms: &Atoms, index: u32) -> Self {
        let atom = Self::load(atoms, index, [0.0; 3]);
        let force = atoms.places.sums.take(atom.slot);
        if !atoms.forces.is_empty() {
            atoms.forces.set(index, [force[0], force[1], force[2], 0.0]);
        }
        let velocity = scale_add(atom.inverse_mass * atoms.stride.kick, force, atom.velocity);
        let atom = Self { displacement: velocity.map(|part| part * atoms.stride.drift), ..atom };
        // Before the constraints pass the fault on to its neighbours.
        atom.check(atoms, Alarm::Flung);
        atom
    }

    /// Applies friction and noise half way through the displacement (Goga et al. 2012).
    #[inline(always)]
    pub fn stir(&mut self, atoms: &Atoms) {
        let (page, stride) = (&atoms.page, &atoms.stride);
        let [kept, spread] = atoms.frictions.get(atoms.classes.get(self.index));
        let noise = NamedStream::new(page.seed, Purpose::Thermostat, page.step(), self.index).normal_f32(0);
        let reach = 0.5 * stride.drift * spread * ordinary_sqrt_f32(self.inverse_mass);
        self.velocity = self.displacement.map(|part| part * stride.inverse_drift);
        self.displacement = vector(|axis| 0.5 * (1.0 + kept) * self.displacement[axis] + reach * noise[axis]);
    }

    /// Keeps the velocity for a later [`Self::load`].
    #[inline(always)]
    pub fn store_velocity(&self, atoms: &Atoms) {
        let [x, y, z] = self.velocity;
        atoms.velocities.set(self.index, [x, y, z, self.inverse_mass]);
    }

    /// Ends the step. An atom that has failed stays as it was, so that positions are always finite.
    #[inline(always)]
    pub fn finish<const STIRRED: bool>(mut self, atoms: &Atoms) {
        if !self.check(atoms, Alarm::Torn) {
            return;
        }
        let mean = self.displacement.map(|part| part * atoms.stride.inverse_drift);
        self.velocity = if STIRRED { vector(|axis| 2.0 * mean[axis] - self.velocity[axis]) } else { mean };
        self.store_velocity(atoms);
        if atoms.stride.moves != 0 {
            let [x, y, z] = vector(|axis| self.point[axis] + self.displacement[axis]);
            atoms.places.points.set(self.index, [x, y, z, self.point[3]]);
            atoms.places.slot_points.set(self.slot, [x, y, z, self.point[3]]);
        }
    }

    #[inline(always)]
    fn check(&self, atoms: &Atoms, alarm: Alarm) -> bool {
        let is_plausible = dot(self.displacement, self.displacement) < atoms.stride.limit_squared;
        if !is_plausible {
            atoms.page.raise(alarm, self.index);
        }
        is_plausible
    }
}
