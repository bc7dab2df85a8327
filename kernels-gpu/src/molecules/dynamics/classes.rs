//! The atoms as thermostats and barostats see them: in *classes*, each with one group for its temperature and one
//! for the removal of its centre of mass's motion.

use bytemuck::{Pod, Zeroable};

use super::motion::{DIAGONAL, MOMENTUM, SUMS};
use crate::simt::Span;
use crate::vector::{Vector, sum, vector};

/// In place of a group.
pub const NO_GROUP: u32 = u32::MAX;

/// The atoms that share their groups.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Class {
    /// Their mass.
    pub mass: f64,
    /// Their temperature group.
    pub temperature_group: u32,
    /// The group whose centre of mass is held, or [`NO_GROUP`].
    pub com_group: u32,
}

/// The classes, with the sums of `motion` for one half step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClassSums {
    /// The classes.
    pub classes: Span<Class>,
    /// By class.
    pub sums: Span<f64>,
}

impl ClassSums {
    /// The number of classes.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.classes.len() as u32
    }

    /// The kinetic energy of a class along each axis.
    #[inline(always)]
    pub fn kinetic(&self, class: u32) -> Vector<f64> {
        diagonal(self.tensor(class))
    }

    /// Starts with the six elements of a class's kinetic energy.
    #[inline(always)]
    pub fn tensor(&self, class: u32) -> Span<f64> {
        self.sums.skip(class * SUMS as u32)
    }

    /// The kinetic energy of a class along each axis, once `drift` has been taken off its velocities.
    #[inline(always)]
    pub fn kinetic_without(&self, class: u32, drift: Vector<f64>) -> Vector<f64> {
        let kinetic = self.kinetic(class);
        let momentum = self.momentum(class);
        let mass = self.classes.get(class).mass;
        vector(|axis| kinetic[axis] - drift[axis] * (momentum[axis] - 0.5 * mass * drift[axis]))
    }

    /// The velocity of the centre of mass that is held for a class, or zero if none is.
    #[inline(always)]
    pub fn drift(&self, class: u32) -> Vector<f64> {
        let group = self.classes.get(class).com_group;
        let mut mass = 0.0;
        let mut momentum = [0.0; 3];
        for other in 0..self.count() {
            let record = self.classes.get(other);
            if record.com_group == group {
                mass += record.mass;
                momentum = sum(momentum, self.momentum(other));
            }
        }
        let is_held = group != NO_GROUP && mass > 0.0;
        momentum.map(|part| if is_held { part / mass } else { 0.0 })
    }

    #[inline(always)]
    fn momentum(&self, class: u32) -> Vector<f64> {
        vector(|axis| self.sums.get(class * SUMS as u32 + (MOMENTUM + axis) as u32))
    }
}

/// The diagonal of the tensor whose six elements start a span.
#[inline(always)]
pub fn diagonal(tensor: Span<f64>) -> Vector<f64> {
    vector(|axis| tensor.get(DIAGONAL[axis] as u32))
}

/// The elements xy, xz and yz of the tensor whose six elements start a span.
#[inline(always)]
pub fn off_diagonal(tensor: Span<f64>) -> Vector<f64> {
    [tensor.get(1), tensor.get(2), tensor.get(4)]
}

/// The sum of a tensor's diagonal.
#[inline(always)]
pub fn trace([x, y, z]: Vector<f64>) -> f64 {
    x + y + z
}
