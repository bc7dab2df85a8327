//! The numbers of a run that belong to no atom. They are in device memory, since a graph freezes its arguments.

use core::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use crate::records::Records;
use crate::simt::Span;
use crate::vector::Vector;

/// The most steps that a pair list serves. A step's *age* is how many have passed since the last search.
pub const MAX_LIFETIME: u32 = 250;

/// A box, whose rows are its vectors.
pub type Matrix = [Vector<f64>; 3];

/// Those numbers as they lie in memory. The host reads them at each search.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GlobalState {
    /// For each [`Alarm`], zero or the earliest [`AlarmReport`].
    pub alarms: [u32; 6],
    /// The step of the last search. Launches say only their age, so that they can be replayed.
    pub searched_at: i64,
    /// The box.
    pub box_vectors: Matrix,
    /// The energy that thermostats and barostats have taken out of the system.
    pub coupling_energy: f64,
    /// The time at each step.
    pub clock: Clock,
    /// The coupling parameter of a free-energy calculation.
    pub lambda: f64,
}

impl GlobalState {
    /// The earliest report of an alarm since the last search, if it has been raised.
    pub fn report(&self, alarm: Alarm) -> Option<AlarmReport> {
        Some(AlarmReport(self.alarms[alarm as usize])).filter(|report| report.0 != 0)
    }

    /// The step at which a report was made.
    pub fn step_of(&self, report: AlarmReport) -> i64 {
        self.searched_at + i64::from(report.age())
    }
}

/// How time goes with the steps, in ps.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    /// The time at step 0.
    pub start: f64,
    /// The time step. In a minimisation time stands still.
    pub time_step: f64,
}

impl Clock {
    /// The time at a step.
    #[inline(always)]
    pub fn time_at(&self, step: i64) -> f64 {
        self.start + step as f64 * self.time_step
    }
}

/// What a kernel can tell the host. All but the last stop the run.
#[derive(Clone, Copy, PartialEq)]
pub enum Alarm {
    /// An atom would move absurdly far.
    AtomTooFast,
    /// A constraint could not be met.
    ConstraintFailure,
    /// The barostat would change the box absurdly.
    ExcessiveScaling,
    /// The barostat has left the box too small or too large for the cutoff, so that no further step can be taken.
    BoxOutOfRange,
    /// A constraint has turned further in one step than `lincs-warnangle`.
    ConstraintRotation,
}

/// When an alarm was raised, and for which atom. Earlier reports are greater, so an atomic maximum keeps the first.
#[derive(Clone, Copy)]
pub struct AlarmReport(u32);

impl AlarmReport {
    const ATOM_BITS: u32 = 24;

    #[inline(always)]
    fn new(age: u32, atom: u32) -> Self {
        Self((u32::from(u8::MAX) - age) << Self::ATOM_BITS | atom)
    }

    /// The step's age. A report of zero has an age past every step's.
    #[inline(always)]
    pub fn age(self) -> u32 {
        u32::from(u8::MAX) - (self.0 >> Self::ATOM_BITS)
    }

    /// The atom.
    pub fn atom(self) -> usize {
        (self.0 % (1 << Self::ATOM_BITS)) as usize
    }
}

/// The [`GlobalState`] as the kernels of one step see it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StepContext {
    /// The state's words.
    pub words: Span<f64>,
    /// The seed of all noise.
    pub seed: u64,
    /// The step's age.
    pub age: u32,
    /// Zero.
    pub padding: u32,
}

impl StepContext {
    /// The field that starts `offset` bytes into the state.
    #[inline(always)]
    fn field<T: Pod>(&self, offset: usize) -> Records<T> {
        Records::new(self.words.skip((offset / size_of::<f64>()) as u32))
    }

    /// The number of the step.
    #[inline(always)]
    pub fn step(&self) -> u64 {
        self.field::<u64>(offset_of!(GlobalState, searched_at)).get(0).wrapping_add(self.age.into())
    }

    /// The time of the step, in ps.
    #[inline(always)]
    pub fn time(&self) -> f64 {
        self.clock().time_at(self.step() as i64)
    }

    /// The time at each step.
    #[inline(always)]
    pub fn clock(&self) -> Clock {
        self.field::<Clock>(offset_of!(GlobalState, clock)).get(0)
    }

    /// The coupling parameter of a free-energy calculation.
    #[inline(always)]
    pub fn lambda(&self) -> f64 {
        self.field(offset_of!(GlobalState, lambda)).get(0)
    }

    /// Raises an alarm.
    #[inline(always)]
    pub fn raise(&self, alarm: Alarm, atom: u32) {
        self.words.cast::<u32>().raise(alarm as u32, AlarmReport::new(self.age, atom).0);
    }

    /// Whether an earlier step has failed. Then nothing moves, so that the host finds the system as it failed.
    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        let alarms = self.words.cast::<[u32; 2]>();
        let [too_fast, constraint] = alarms.get(0);
        let [scaling, out_of_range] = alarms.get(1);
        AlarmReport(too_fast.max(constraint).max(scaling).max(out_of_range)).age() < self.age
    }

    /// The box, as a single record.
    #[inline(always)]
    pub fn box_vectors(&self) -> Records<Matrix> {
        self.field(offset_of!(GlobalState, box_vectors))
    }

    /// Notes that a coupling has put energy into the system.
    #[inline(always)]
    pub fn note_gain(&self, energy: f64) {
        let taken = self.field::<f64>(offset_of!(GlobalState, coupling_energy));
        taken.set(0, taken.get(0) - energy);
    }
}
