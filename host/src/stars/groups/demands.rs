//! How closely a group is followed: who its neighbours are, how long its steps, and how large its errors.

use std::f64::consts::TAU;

use kernels_gpu::stars::hermite::encounters::Reach;

use super::kepler::dynamical_time;
use super::membership::{HYSTERESIS, Scales, largest_radius};
use super::stepper::Accuracy;
use super::subsystem::Subsystem;

/// At the default `eta`, the neighbours of a binary with a hundredth of the cluster's energy are within this many times
/// its size. Beyond, a star of its own mass perturbs it by less than 2e-6.
const SIZES: f64 = 100.0;

/// Below this, a pair stops slowing down and catches up with its phase.
const LEAST_SLOW_DOWN: f64 = 2.0;

/// The share of the cluster's energy that slow-down may get wrong in a step.
const SLOW_DOWN_ERROR: f64 = 1e-9;

const DEFAULT_ETA: f64 = 0.14;

/// What a group asks of the block steps.
#[derive(Clone, Copy)]
pub struct Demands {
    /// How far apart its members get within `longest`.
    pub size: f64,
    /// The longest step of its centre of mass.
    pub longest: f64,
    pub reach: Reach,
    /// The external tide from which it counts as perturbed.
    pub least_tide: f64,
}

impl Scales {
    pub fn demands(&self, subsystem: &Subsystem) -> Demands {
        let mass = subsystem.mass();
        let clump = self.clump(subsystem);
        let (size, longest) = match clump.members {
            1 => (0.0, f64::INFINITY),
            _ if self.is_lasting(subsystem) => (clump.size, f64::INFINITY),
            _ => self.growth(subsystem, clump.size),
        };
        let sizes = SIZES * (DEFAULT_ETA / self.eta) * self.range(subsystem);
        let radius = sizes * size;
        let reach = Reach {
            radius: radius.max(4.0 * (largest_radius(subsystem) + size)),
            tidal: radius.powi(3) / mass,
        };
        Demands { size, longest, reach, least_tide: 2.0 * mass / radius.powi(3) }
    }

    /// A size that a group which may come apart stays within, and for how long.
    fn growth(&self, subsystem: &Subsystem, extent: f64) -> (f64, f64) {
        let outer = subsystem.outer_orbit();
        if self.is_wide_pair(outer, HYSTERESIS) {
            let size = extent.max(outer.apocentre());
            return (size, TAU * dynamical_time(size, outer.mass));
        }
        let size = (2.0 * extent).max(0.25 * self.close_distance(outer.mass));
        let speed = (2.0 * (outer.energy().max(0.0) + outer.mass / size)).sqrt();
        (size, 0.25 * size / speed)
    }

    /// A factor for a group's errors, which keeps them small beside the cluster's energy. A very hard binary needs
    /// smaller ones, and most binaries of a large cluster can have larger.
    fn care(&self, subsystem: &Subsystem) -> f64 {
        let members = &subsystem.members;
        let binding = |index: usize| {
            0.5 * members[index].mass * members[members[index].parent()].mass / subsystem.link(index).axis()
        };
        let hardest = (1..members.len()).map(binding).fold(f64::MIN_POSITIVE, f64::max);
        (0.01 * self.energy / hardest).min(8.0)
    }

    /// A factor from 1/2 to 10 for the distance within which others matter to a group.
    pub(super) fn range(&self, subsystem: &Subsystem) -> f64 {
        self.care(subsystem).cbrt().recip().min(10.0)
    }

    pub fn accuracy(&self, subsystem: &Subsystem, slows_down: bool) -> Accuracy {
        let tolerance = 1e-9 * (self.eta / DEFAULT_ETA).powi(2) * self.care(subsystem);
        Accuracy {
            tolerance: tolerance.max(1e-14),
            least_slow_down: if slows_down { LEAST_SLOW_DOWN } else { f64::INFINITY },
            energy_error: SLOW_DOWN_ERROR * self.energy,
        }
    }
}
