//! A system so small that it is one group. It needs no block steps, and no device.

use bytemuck::{Pod, Zeroable};

use super::events::Event;
use super::perturbers::Perturbers;
use super::stars::{Snapshot, Stars};
use super::stepper::{Accuracy, Stepper};
use super::subsystem::{Member, Subsystem};
use crate::device::Interrupt;
use crate::error::require;
use crate::formats::Sections;
use crate::stars::external::ExternalField;
use crate::{Particles, Result};

/// The most stars of such a system.
const MOST_STARS: usize = 16;

/// A smaller slow-down would save too little to give up the phase for: in a run's first steps, and after them.
const LEAST_SLOW_DOWN: [f64; 2] = [1000.0, 16.0];

/// They take under a second, and are enough for most scattering experiments, which depend on the phase.
const FIRST_STEPS: u64 = 1 << 16;

/// It is past any time that can be asked for.
const FOR_EVER: f64 = 1e61;

const PROGRESS: &str = "groups/few-body";
const MEMBERS: &str = "groups/members";

/// Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Saved {
    time: f64,
    last_step: f64,
    step: f64,
    first_size: f64,
}

/// A step that has been worked out, but may end after the time that was asked for.
struct Trial {
    subsystem: Subsystem,
    elapsed: f64,
    events: Vec<Event>,
}

pub struct FewBody {
    pub stars: Stars,
    pub field: ExternalField,
    pub time: f64,
    /// The steps so far, and the sum of the stars in each.
    pub counts: [u64; 2],
    /// Infinite before the first.
    pub last_step: f64,
    subsystem: Subsystem,
    eta: f64,
    slows_down: bool,
    trial: Option<Trial>,
    warned_of_phase: bool,
}

impl FewBody {
    pub fn suits(particles: &Particles) -> bool {
        particles.len() <= MOST_STARS && particles.total_mass() > 0.0
    }

    pub fn new(
        stars: Stars,
        field: ExternalField,
        particles: &Particles,
        eta: f64,
        slows_down: bool,
    ) -> Self {
        let member = |row: usize| stars.member(row as u32, particles.position[row], particles.velocity[row]);
        let subsystem = Subsystem::gather((0..particles.len()).map(member).collect());
        Self::of(stars, field, subsystem, eta, slows_down)
    }

    fn of(stars: Stars, field: ExternalField, subsystem: Subsystem, eta: f64, slows_down: bool) -> Self {
        let last_step = f64::INFINITY;
        Self {
            stars,
            field,
            time: 0.0,
            counts: [0; 2],
            last_step,
            subsystem,
            eta,
            slows_down,
            trial: None,
            warned_of_phase: false,
        }
    }

    fn accuracy(&self) -> Accuracy {
        let least = LEAST_SLOW_DOWN[usize::from(self.counts[0] >= FIRST_STEPS)];
        Accuracy {
            tolerance: (1e-11 * self.eta * self.eta).max(1e-14),
            least_slow_down: if self.slows_down { least } else { f64::INFINITY },
            energy_error: f64::INFINITY,
        }
    }

    fn perturbers(&self) -> Perturbers<'_> {
        Perturbers::new(Vec::new(), Some(&self.field).filter(|field| !field.is_empty()), None)
    }

    /// Works out the next step. Its end is infinite if the motion is known in closed form.
    pub fn end_of_next_step(&mut self) -> Result<f64> {
        if self.trial.is_none() {
            let perturbers = self.perturbers();
            let mut stepper = Stepper::new(&perturbers, self.accuracy(), self.time);
            if stepper.needs_no_steps(&self.subsystem) {
                return Ok(f64::INFINITY);
            }
            let mut subsystem = self.subsystem.clone();
            let elapsed = stepper.step(&mut subsystem, 0.0, FOR_EVER)?;
            self.trial = Some(Trial { subsystem, elapsed, events: stepper.events });
        }
        Ok(self.trial.as_ref().map_or(f64::INFINITY, |trial| self.time + trial.elapsed))
    }

    /// Takes the step that has been worked out.
    pub fn take_next_step(&mut self) {
        let Some(trial) = self.trial.take() else { return };
        self.time += trial.elapsed;
        self.last_step = trial.elapsed;
        self.subsystem = trial.subsystem;
        self.stars.record(trial.events);
        self.counts[0] += 1;
        self.counts[1] += self.subsystem.members.len() as u64;
        self.warn_of_phase();
    }

    fn warn_of_phase(&mut self) {
        let members = &self.subsystem.members;
        let Some(slowed) = members.iter().find(|member| member.slow_down > 1.0) else { return };
        if !std::mem::replace(&mut self.warned_of_phase, true) {
            log::warn!(
                "bodies {} and {} (counted from 0) are slowed down, which keeps their orbit's elements but not their \
                 places along it: turn slow-down off to follow every orbit",
                members[slowed.parent()].row,
                slowed.row
            );
        }
    }

    /// The stars at a `time` before the end of the next step.
    pub fn snapshot_at(&self, time: f64) -> Result<Snapshot> {
        let perturbers = self.perturbers();
        let mut stepper = Stepper::new(&perturbers, self.accuracy(), self.time);
        let mut subsystem = self.subsystem.clone();
        stepper.advance(&mut subsystem, time - self.time, &Interrupt::current().unwrap_or_default())?;
        Ok(self.stars.snapshot(subsystem.scatter().into_iter(), stepper.events))
    }

    pub fn save(&self, sections: &mut Sections) {
        let Subsystem { members, step, first_size } = &self.subsystem;
        sections.put(
            PROGRESS,
            &[Saved { time: self.time, last_step: self.last_step, step: *step, first_size: *first_size }],
        );
        sections.put(MEMBERS, members);
        self.stars.save(sections);
    }

    /// Whether a saved run is of this kind.
    pub fn is_in(sections: &Sections) -> bool {
        sections.entries().iter().any(|&(name, _)| name == PROGRESS)
    }

    pub fn load(
        stars: Stars,
        field: ExternalField,
        sections: &Sections,
        eta: f64,
        slows_down: bool,
    ) -> Result<Self> {
        let Saved { time, last_step, step, first_size } = sections.value(PROGRESS)?;
        let subsystem = Subsystem { members: sections.array::<Member>(MEMBERS)?, step, first_size };
        require!(stars.can_be(&subsystem.members) && time >= 0.0, "the saved run's group is damaged");
        Ok(Self { time, last_step, ..Self::of(stars, field, subsystem, eta, slows_down) })
    }
}
