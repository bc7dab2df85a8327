//! The strength of Langevin's noise, where annealing changes the temperature from step to step.

use bytemuck::{Pod, Zeroable};

use super::TemperatureGroup;
use super::annealing::Schedules;
use crate::kernel;
use crate::molecules::dynamics::BOLTZMANN;
use crate::molecules::dynamics::classes::Class;
use crate::molecules::global_state::StepContext;
use crate::records::Records;
use crate::simt::{self, Kernel, Span, sqrt_f64};

/// Sets the noise for a step, with exactly a thread a class.
pub static ANNEAL: Kernel<AnnealArgs> = kernel!(md_langevin_anneal, max_threads = 64, anneal => AnnealArgs);

/// The arguments of [`ANNEAL`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AnnealArgs {
    /// The run's global state.
    pub context: StepContext,
    /// The classes.
    pub classes: Span<Class>,
    /// The temperature groups.
    pub groups: Records<TemperatureGroup>,
    /// Their set points.
    pub schedules: Schedules,
    /// By class: the part of a velocity that friction leaves, and the noise's spread at unit mass, which it sets.
    pub frictions: Span<[f32; 2]>,
}

/// The spread of the noise at unit mass that keeps a temperature against a friction that leaves the part `kept`.
#[inline(always)]
pub fn spread(temperature: f64, kept: f64) -> f32 {
    sqrt_f64(BOLTZMANN * temperature * (1.0 - kept * kept)) as f32
}

#[inline(always)]
fn anneal(AnnealArgs { context, classes, groups, schedules, frictions }: AnnealArgs) {
    let class = simt::global_index();
    let group = classes.get(class).temperature_group;
    let temperature = schedules.target(group, context.time(), groups.get(group).reference_temperature);
    let [kept, _] = frictions.get(class);
    frictions.set(class, [kept, spread(temperature, kept.into())]);
}
