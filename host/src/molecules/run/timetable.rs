//! Which outputs are due at which step. As in GROMACS, intervals count from step 0, wherever the run starts.

use super::dhdl;
use crate::formats::tpr::RunParameters;
use crate::molecules::dynamics::Wanted;

/// A run without end or output still has somewhere to go next.
const LONGEST_STRETCH: i64 = 1 << 30;

/// The outputs of one step.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Outputs {
    pub energies: bool,
    pub compressed: bool,
    pub positions: bool,
    pub velocities: bool,
    pub forces: bool,
    /// The derivatives by lambda.
    pub dhdl: bool,
}

impl Outputs {
    pub fn wanted(self) -> Wanted {
        let Self { energies, compressed, positions, velocities, forces, dhdl } = self;
        Wanted { energies: energies || dhdl, positions: positions || compressed, velocities, forces }
    }

    pub fn has_trr(self) -> bool {
        self.positions || self.velocities || self.forces
    }
}

pub struct Timetable {
    /// `None` if only a signal or the clock ends the run.
    pub last: Option<i64>,
    /// In the order of [`Outputs`]. `None` means never.
    intervals: [Option<i64>; 6],
}

impl Timetable {
    pub fn of(parameters: &RunParameters) -> Self {
        let RunParameters { integrator, init_step, nsteps, output, .. } = parameters;
        // A minimisation is short, and its whole course is of interest.
        let (energies, velocities) =
            if integrator.is_minimiser() { (1, 0) } else { (output.nstenergy, output.nstvout) };
        let intervals = [
            energies,
            output.nstxout_compressed,
            output.nstxout,
            velocities,
            output.nstfout,
            dhdl::interval_of(parameters),
        ];
        Self {
            last: (*nsteps >= 0).then(|| init_step.saturating_add(*nsteps)),
            intervals: intervals.map(|steps| (steps > 0).then_some(steps.into())),
        }
    }

    pub fn at(&self, step: i64) -> Outputs {
        let [energies, compressed, positions, velocities, forces, dhdl] =
            self.intervals.map(|interval| interval.is_some_and(|interval| step % interval == 0));
        Outputs { energies, compressed, positions, velocities, forces, dhdl }
    }

    /// The outputs that the run has at all.
    pub fn ever(&self) -> Outputs {
        self.at(0)
    }

    /// The first step from `step` on that has an output, or is the last.
    pub fn next(&self, step: i64) -> i64 {
        let waits = self.intervals.iter().flatten().map(|&interval| (interval - step % interval) % interval);
        step.saturating_add(waits.fold(LONGEST_STRETCH, i64::min)).min(self.last.unwrap_or(i64::MAX))
    }
}
