//! How often pair lists are renewed, and how far they reach. Every choice meets the input's tolerance.

use std::fmt;

use kernels_gpu::md::BOLTZMANN;
use kernels_gpu::md::books::MAX_LIFETIME;

use crate::formats::tpr::{Integrator, RunInput, TemperatureCoupling};
use crate::nonbonded::DriftModel;
use crate::tune::{Autotuner, Cache, size_bucket};
use crate::{Device, Result};

const LIFETIMES: [u32; 8] = [200, 100, 50, 25, 10, 5, 2, 1];
const PRUNE_INTERVALS: [u32; 4] = [25, 20, 10, 5];

/// Of the cutoff: the longest buffer that is worth its memory, and those that are about best.
const LONGEST_BUFFER: f64 = 0.35;
const GOOD_SEARCH_BUFFER: f64 = 0.16;
const GOOD_PRUNE_BUFFER: f64 = 0.035;

/// The part of its length that the box is taken never to shrink below, when a list is chosen that must fit in it.
const SHRUNK: f64 = 0.85;

/// The steps that a list serves, and its buffer in nm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lease {
    pub steps: u32,
    pub buffer: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Renewal {
    pub search: Lease,
    pub prune: Lease,
}

impl fmt::Display for Renewal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { search, prune } = self;
        write!(f, "search every {} steps, prune every {}", search.steps, prune.steps)
    }
}

/// In deterministic mode there is one candidate, since the choice changes the bits.
pub fn tuner(device: &Device, input: &RunInput, deterministic: bool) -> Result<Autotuner<Renewal>> {
    let mut renewals = candidates(input);
    renewals.truncate(if deterministic { 1 } else { renewals.len() });
    let (best_guess, options) = (renewals[0], &input.parameters.nonbonded);
    let tuner = Autotuner::new("md/lists", renewals, device.stopwatch())?.with_samples(3);
    let Some(cache) = Cache::of_user().filter(|_| !deterministic) else { return Ok(tuner) };
    let (atoms, buffer) = (size_bucket(input.positions.len() as u64), best_guess.search.buffer);
    let size = format!("{atoms} atoms, {} to {:.2} + {buffer:.2}", options.coulombtype, options.rcoulomb);
    Ok(tuner.with_cache(cache, device.info().tuning_key([], &size)))
}

/// The first is the best guess.
fn candidates(input: &RunInput) -> Vec<Renewal> {
    let (options, temperature) = (&input.parameters.nonbonded, temperature(input));
    let cutoff = options.rcoulomb;
    if options.verlet_buffer_tolerance <= 0.0 || temperature <= 0.0 {
        // With no estimate to go by, the file's own list stands.
        let steps = (options.nstlist.max(1) as u32).min(MAX_LIFETIME);
        let lease = Lease { steps, buffer: (options.rlist - cutoff).max(0.0) };
        return vec![Renewal { search: lease, prune: lease }];
    }

    let model = DriftModel::new(input, temperature);
    let lease = |steps| Lease { steps, buffer: model.buffer(steps) };
    let thinnest = (0..3).map(|axis| input.box_vectors[axis][axis]).fold(f64::INFINITY, f64::min);
    let room = (LONGEST_BUFFER * cutoff).min(SHRUNK * thinnest - cutoff);
    let searches =
        LIFETIMES.into_iter().map(lease).filter(|search| search.buffer <= room || search.steps == 1);
    let prunes = PRUNE_INTERVALS.map(lease);

    let mut renewals = Vec::new();
    for search in searches.take(3) {
        let mut shorter: Vec<Lease> = prunes.into_iter().filter(|prune| prune.steps < search.steps).collect();
        shorter.extend((shorter.len() < 3).then_some(search));
        shorter.sort_by(|a, b| {
            miss(a, GOOD_PRUNE_BUFFER * cutoff).total_cmp(&miss(b, GOOD_PRUNE_BUFFER * cutoff))
        });
        renewals.extend(shorter.into_iter().take(3).map(|prune| Renewal { search, prune }));
    }
    let miss = |renewal: &Renewal| miss(&renewal.search, GOOD_SEARCH_BUFFER * cutoff);
    renewals.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
    renewals
}

fn miss(lease: &Lease, good_buffer: f64) -> f64 {
    (lease.buffer - good_buffer).abs()
}

/// The highest that a thermostat holds. Without one, that of the velocities at the start.
fn temperature(input: &RunInput) -> f64 {
    let (parameters, groups) = (&input.parameters, &input.parameters.thermostat.groups);
    let is_coupled =
        parameters.integrator == Integrator::Sd || parameters.thermostat.tcoupl != TemperatureCoupling::No;
    let held = groups.iter().filter(|group| is_coupled && group.tau_t >= 0.0).map(|group| group.ref_t);
    held.reduce(f64::max).unwrap_or_else(|| {
        let atoms = input.topology.atoms().zip(input.velocities.iter().flatten());
        let twice_kinetic: f64 = atoms
            .map(|(atom, velocity)| atom.mass * velocity.iter().map(|part| part * part).sum::<f64>())
            .sum();
        let freedom: f64 = groups.iter().map(|group| group.degrees_of_freedom).sum();
        if freedom > 0.0 { twice_kinetic / (BOLTZMANN * freedom) } else { 0.0 }
    })
}
