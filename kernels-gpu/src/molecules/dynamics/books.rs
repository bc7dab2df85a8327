//! The numbers of a run that belong to no atom. They stay on the device, and the host reads them at each search.

use core::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use crate::simt::Span;
use crate::vector::Vector;

/// The most steps that a pair list serves. A step's *age* is how many have passed since the last search.
pub const MAX_LIFETIME: u32 = 250;

/// As they lie in memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Books {
    /// For each [`Alarm`], zero or the earliest [`Report`].
    pub alarms: [u32; 6],
    /// The step of the last search. Launches say only their age, so that they can be replayed.
    pub searched_at: i64,
    /// What the couplings change.
    pub bath: Bath,
}

/// The box, and what has been exchanged with the surroundings. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bath {
    /// The box.
    pub vectors: [Vector<f64>; 3],
    /// How fast its diagonal grows, under Parrinello-Rahman.
    pub growth: Vector<f64>,
    /// The energy that the couplings have taken out of the system.
    pub energy: f64,
}

/// What a kernel can tell the host. All but the last stop the run.
#[derive(Clone, Copy, PartialEq)]
pub enum Alarm {
    /// An atom would move absurdly far.
    Flung,
    /// A constraint could not be met.
    Torn,
    /// The barostat would change the box absurdly.
    Burst,
    /// The barostat has left the box too small or too large for the cutoff, so that no further step can be taken.
    BoxOutOfRange,
    /// A constraint has turned further in one step than `lincs-warnangle`.
    Turned,
}

/// When an alarm was raised, and for which atom. Earlier reports are greater, so an atomic maximum keeps the first.
#[derive(Clone, Copy)]
pub struct Report(pub u32);

impl Report {
    const ATOM_BITS: u32 = 24;

    #[inline(always)]
    fn new(age: u32, atom: u32) -> Self {
        Self((u32::from(u8::MAX) - age) << Self::ATOM_BITS | atom)
    }

    /// The step's age. That of no report is past every step's.
    #[inline(always)]
    pub fn age(self) -> u32 {
        u32::from(u8::MAX) - (self.0 >> Self::ATOM_BITS)
    }

    /// The atom.
    pub fn atom(self) -> u32 {
        self.0 % (1 << Self::ATOM_BITS)
    }
}

/// The [`Books`] as one step sees them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Page {
    /// Their words.
    pub words: Span<u64>,
    /// The seed of all noise.
    pub seed: u64,
    /// The step's age.
    pub age: u32,
    /// Zero.
    pub padding: u32,
}

impl Page {
    const BATH: u32 = (offset_of!(Books, bath) / 8) as u32;
    const GROWTH: u32 = Self::BATH + (offset_of!(Bath, growth) / 8) as u32;
    const ENERGY: u32 = Self::BATH + (offset_of!(Bath, energy) / 8) as u32;

    /// The number of the step.
    #[inline(always)]
    pub fn step(&self) -> u64 {
        self.words.get((offset_of!(Books, searched_at) / 8) as u32).wrapping_add(self.age.into())
    }

    /// Raises an alarm.
    #[inline(always)]
    pub fn raise(&self, alarm: Alarm, atom: u32) {
        self.words.cast::<u32>().raise(alarm as u32, Report::new(self.age, atom).0);
    }

    /// Whether an earlier step has failed. Then nothing moves, so that the host finds the system as it failed.
    #[inline(always)]
    pub fn is_frozen(&self) -> bool {
        let alarms = self.words.cast::<[u32; 2]>();
        let [[flung, torn], [burst, out_of_range]] = [alarms.get(0), alarms.get(1)];
        Report(flung.max(torn).max(burst).max(out_of_range)).age() < self.age
    }

    /// The box's vectors, as nine numbers.
    #[inline(always)]
    pub fn vectors(&self) -> Span<f64> {
        self.words.cast().skip(Self::BATH)
    }

    /// [`Bath::growth`].
    #[inline(always)]
    pub fn growth(&self) -> Span<f64> {
        self.words.cast().skip(Self::GROWTH)
    }

    /// Notes that the couplings have put energy into the system.
    #[inline(always)]
    pub fn note_gain(&self, energy: f64) {
        let numbers = self.words.cast::<f64>();
        numbers.set(Self::ENERGY, numbers.get(Self::ENERGY) - energy);
    }
}
