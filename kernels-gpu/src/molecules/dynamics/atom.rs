//! One atom's part in a step.
//!
//! A step is worked out as a *displacement*, which the constraints correct, and which only then is added to the
//! position. So a velocity never carries the rounding of a coordinate.

use bytemuck::{Pod, Zeroable};

use crate::molecules::global_state::{Alarm, StepContext};
use crate::molecules::nonbonded::layout::{Point, position_of};
use crate::molecules::places::Places;
use crate::random::{NamedStream, Purpose};
use crate::simt::Span;
use crate::simt::maths::ordinary_sqrt_f32;
use crate::unroll;
use crate::vector::{Vector, difference, dot, scale_add, sum, vector};

/// What a launch of the update does.
pub trait Mode {
    /// Whether there are friction and noise.
    const LANGEVIN: bool = false;

    /// Whether the velocities only lose their parts along the constraints, however long those are. The atoms then
    /// stay where they are, and keep their forces.
    const PROJECTS: bool = false;
}

/// Newton's equations.
pub struct Leapfrog;

impl Mode for Leapfrog {}

/// With friction and noise.
pub struct Langevin;

impl Mode for Langevin {
    const LANGEVIN: bool = true;
}

/// A kick under the constraints, without a drift.
pub struct Projection;

impl Mode for Projection {
    const PROJECTS: bool = true;
}

/// How far a launch takes the atoms. Under leapfrog `kick` and `drift` are both the time step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StepSize {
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
    /// Turns an arm times a mass times a displacement into a virial.
    pub virial_factor: f32,
}

/// How an atom is moved.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Role {
    /// For a rigid water's oxygen, which shape it has. Otherwise [`Self::UNCONSTRAINED`] or [`Self::IDLE`].
    pub shape: u32,
    /// That water's hydrogens.
    pub hydrogens: [u32; 2],
    /// The atom's class, which is its pair of groups for temperature and for the centre of mass.
    pub class: u32,
}

impl Role {
    /// The atom has no constraints.
    pub const UNCONSTRAINED: u32 = u32::MAX - 1;
    /// Another thread moves the atom, or it is a virtual site, or there is none.
    pub const IDLE: u32 = u32::MAX;

    /// Without hydrogens, and in the first class.
    #[inline(always)]
    pub fn new(shape: u32) -> Self {
        Self { shape, hydrogens: [0; 2], class: 0 }
    }
}

/// What a thread of the update moves.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Mover {
    /// As [`Role::shape`].
    pub shape: u32,
    /// The slot of the atom, and those of a water's hydrogens.
    pub slots: [u32; 3],
}

impl Mover {
    /// Nothing.
    pub const IDLE: Self = Self { shape: Role::IDLE, slots: [0; 3] };
}

/// All atoms. Between two searches they live in their slots, where neighbours in space are neighbours in memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Atoms {
    /// Their positions, and the forces, which a step uses up.
    pub places: Places,
    /// By slot: its atom, if it has one.
    pub atom_of: Span<u32>,
    /// By slot: the velocity, and one over the mass, which is zero for a virtual site or an empty slot.
    pub velocities: Span<Point>,
    /// By slot.
    pub roles: Span<Role>,
}

/// One step of all atoms.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    /// The atoms.
    pub atoms: Atoms,
    /// By atom: takes a copy of the force, unless it is empty.
    pub forces: Span<Point>,
    /// By class: the part of a velocity that friction leaves, and the noise's spread at unit mass.
    pub frictions: Span<[f32; 2]>,
    /// The run's global state.
    pub context: StepContext,
    /// How far it goes.
    pub size: StepSize,
}

/// For an atom whose remainder is not kept. Adding minus zero is no instruction.
pub const NO_REMAINDER: Vector<f32> = [-0.0; 3];

/// An atom in the middle of a step.
#[derive(Clone, Copy, Zeroable)]
pub struct Atom {
    slot: u32,
    pub point: Point,
    pub inverse_mass: f32,
    /// As it is without the constraints. From [`Self::add_friction_and_noise`] on, with them but before friction and noise.
    velocity: Vector<f32>,
    pub displacement: Vector<f32>,
}

impl Atom {
    #[inline(always)]
    pub fn load(step: &Step, slot: u32, displacement: Vector<f32>) -> Self {
        let point = step.atoms.places.points.get(slot);
        let velocity = step.atoms.velocities.get(slot);
        Self { slot, point, inverse_mass: velocity[3], velocity: position_of(velocity), displacement }
    }

    /// The atoms in some slots, with the displacements that their forces and velocities would give them.
    #[inline(always)]
    pub fn kicked<M: Mode, const N: usize>(step: &Step, slots: [u32; N]) -> [Self; N] {
        let sums = &step.atoms.places.sums;
        let size = &step.size;
        // All loads come first, so that they are in flight together.
        let mut atoms = [Self::load(step, slots[0], [0.0; 3]); N];
        let mut forces = [[0.0; 3]; N];
        unroll!(for which in 0..N {
            atoms[which] = Self::load(step, slots[which], [0.0; 3]);
            forces[which] = sums.get(slots[which]);
        });
        unroll!(for which in 0..N {
            let atom = &mut atoms[which];
            let force = forces[which];
            if !M::PROJECTS {
                sums.clear(atom.slot);
            }
            if !step.forces.is_empty() {
                step.forces.set(atom.index(step), [force[0], force[1], force[2], 0.0]);
            }
            atom.velocity = scale_add(atom.inverse_mass * size.kick, force, atom.velocity);
            atom.displacement = atom.velocity.map(|part| part * size.drift);
            // Before the constraints pass the fault on to its neighbours.
            atom.check(step, Alarm::AtomTooFast);
        });
        atoms
    }

    #[inline(always)]
    fn index(&self, step: &Step) -> u32 {
        step.atoms.atom_of.get(self.slot)
    }

    /// Only the correction is divided by the step: `drift` times its rounded inverse is not one, and would scale
    /// every velocity in every step.
    #[inline(always)]
    fn constrained_velocity(&self, size: &StepSize) -> Vector<f32> {
        let correction = vector(|axis| self.displacement[axis] - self.velocity[axis] * size.drift);
        scale_add(size.inverse_drift, correction, self.velocity)
    }

    /// Applies friction and noise half way through the displacement (Goga et al. 2012).
    #[inline(always)]
    pub fn add_friction_and_noise(&mut self, step: &Step) {
        let context = &step.context;
        let size = &step.size;
        let [kept, spread] = step.frictions.get(step.atoms.roles.get(self.slot).class);
        let noise = NamedStream::new(context.seed, Purpose::Thermostat, context.step(), self.index(step))
            .normal_f32(0);
        let reach = 0.5 * size.drift * spread * ordinary_sqrt_f32(self.inverse_mass);
        self.velocity = self.constrained_velocity(size);
        self.displacement = vector(|axis| 0.5 * (1.0 + kept) * self.displacement[axis] + reach * noise[axis]);
    }

    /// Keeps the velocity for a later [`Self::load`].
    #[inline(always)]
    pub fn store_velocity(&self, step: &Step) {
        let [x, y, z] = self.velocity;
        step.atoms.velocities.set(self.slot, [x, y, z, self.inverse_mass]);
    }

    /// Ends the step. An atom that has failed stays where it was, so that positions are always finite.
    ///
    /// `remainder` is what the position has lost by rounding so far. It returns what that has lost now.
    #[inline(always)]
    pub fn finish<M: Mode>(mut self, step: &Step, remainder: Vector<f32>) -> Vector<f32> {
        if !self.check(step, Alarm::ConstraintFailure) {
            return remainder;
        }
        // Friction and noise have changed the velocity for only half of the step.
        let mean = self.constrained_velocity(&step.size);
        self.velocity =
            if M::LANGEVIN { vector(|axis| 2.0 * mean[axis] - self.velocity[axis]) } else { mean };
        self.store_velocity(step);
        if M::PROJECTS || step.size.moves == 0 {
            return remainder;
        }
        let whole = sum(self.displacement, remainder);
        let position @ [x, y, z] = sum(position_of(self.point), whole);
        step.atoms.places.points.set(self.slot, [x, y, z, self.point[3]]);
        difference(whole, difference(position, position_of(self.point)))
    }

    #[inline(always)]
    fn check(&self, step: &Step, alarm: Alarm) -> bool {
        let is_plausible = dot(self.displacement, self.displacement) < step.size.limit_squared;
        if !is_plausible {
            step.context.raise(alarm, self.index(step));
        }
        is_plausible
    }
}
