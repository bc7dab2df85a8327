//! The ways to launch the force kernels, and the autotuners that choose among them.

use std::fmt;

use kernels_gpu::molecules::nonbonded::layout::{CLUSTER, MAX_LANES};
use kernels_gpu::molecules::nonbonded::{
    BASELINES, FORCES, FORCES_BESIDE_MESHES, FORCES_WITH_ONE_CUTOFF, ForceArgs, OBSERVERS,
};
use kernels_gpu::simt::WARP;

use super::atoms::Atoms;
use super::potential::{CoulombForm, LennardJonesForm, Potential};
use crate::device::{DeviceKind, Kernel};
use crate::tune::{Autotuner, Cache, size_bucket};
use crate::{Device, Result};

/// What an evaluation gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Forces,
    /// With energies, virial and counts.
    Everything,
}

#[derive(Clone, Copy)]
pub enum Plan {
    Kernel {
        kernel: &'static Kernel<ForceArgs>,
        /// Threads that share a cluster. Few waste less at the ends of a list, and many fill a card sooner.
        lanes: u32,
        threads: u32,
    },
    Cpu {
        /// Clusters that a thread takes at a time.
        chunk: u32,
    },
}

impl Plan {
    /// Whether its kernel has vector atomics.
    pub fn needs_sm_90(&self) -> bool {
        matches!(self, Self::Kernel { kernel, .. } if kernel.name.ends_with("_sm90"))
    }

    /// This launch with each of the kernels that lack one of its optimisations.
    pub fn baselines(self) -> Vec<(&'static str, Self)> {
        match self {
            Self::Kernel { kernel, lanes, threads } if kernel.name == FORCES[1][0].hopper.name => BASELINES
                .iter()
                .map(|(name, kernel)| (*name, kernel))
                .chain([("sm70", &FORCES[1][0].baseline)])
                .map(|(name, kernel)| (name, Self::Kernel { kernel, lanes, threads }))
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Kernel { lanes, threads, .. } => {
                let build = if self.needs_sm_90() { ", sm_90" } else { "" };
                write!(f, "{lanes} lanes a cluster, {threads} threads{build}")
            }
            Self::Cpu { chunk } => write!(f, "chunks of {chunk} clusters"),
        }
    }
}

/// Threads that keep a large card busy for several rounds.
const THREADS_TO_FILL: u32 = 1 << 18;

/// With more clusters, a second warp for each does not repay loading the members again.
const FEW_CLUSTERS: u32 = 2048;

/// Whether forces alone come from the kernels for sm_90, which need lists that are split for any tail.
pub fn takes_hopper_kernels(device: &Device, deterministic: bool) -> bool {
    device.info().runs_sm_90 && !deterministic
}

/// The first is the best guess. In deterministic mode all add up each atom's terms in the same groups.
fn candidates(atoms: &Atoms, potential: &Potential, output: Output, deterministic: bool) -> Vec<Plan> {
    let info = atoms.device.info();
    if info.kind == DeviceKind::Cpu {
        let chunks: &[u32] = if deterministic { &[64] } else { &[64, 16, 256] };
        return chunks.iter().map(|&chunk| Plan::Cpu { chunk }).collect();
    }
    let (kernel, mut all_lanes) = match output {
        Output::Everything => (observer(potential), vec![WARP]),
        Output::Forces => {
            let constants = &potential.constants;
            let has_one_cutoff = constants.lennard_jones.cutoff_squared == constants.cutoff_squared;
            let kernels = match (potential.coulomb, potential.lennard_jones) {
                (_, LennardJonesForm::BesideMesh) => &FORCES_BESIDE_MESHES,
                (CoulombForm::Ewald, LennardJonesForm::ForceSwitch) if has_one_cutoff => {
                    &FORCES_WITH_ONE_CUTOFF
                }
                (coulomb, form) => &FORCES[coulomb as usize][form as usize],
            };
            let kernel = if takes_hopper_kernels(&atoms.device, deterministic) {
                &kernels.hopper
            } else {
                &kernels.baseline
            };
            (kernel, (CLUSTER.ilog2()..=MAX_LANES.ilog2()).map(|bits| 1 << bits).collect())
        }
    };
    let most = if atoms.clusters() < FEW_CLUSTERS { 2 * WARP } else { WARP };
    let guess = (THREADS_TO_FILL / atoms.clusters()).clamp(CLUSTER, most);
    all_lanes.sort_by_key(|lanes: &u32| lanes.ilog2().abs_diff(guess.ilog2()));
    if deterministic {
        all_lanes.truncate(1);
    }
    all_lanes
        .into_iter()
        .flat_map(|lanes| [32, 64, 128].map(|threads| Plan::Kernel { kernel, lanes, threads }))
        .collect()
}

fn observer(potential: &Potential) -> &'static Kernel<ForceArgs> {
    let [coulomb, lennard_jones] = potential.observed_forms();
    &OBSERVERS[coulomb as usize][lennard_jones as usize]
}

pub fn tuner(
    atoms: &Atoms,
    potential: &Potential,
    output: Output,
    deterministic: bool,
    cache: Option<Cache>,
) -> Result<Autotuner<Plan>> {
    let what = if output == Output::Forces { "force" } else { "energy" };
    let name =
        format!("nonbonded/{what}/{}{}", potential.name(), if deterministic { "/deterministic" } else { "" });
    tuner_of(&name, candidates(atoms, potential, output, deterministic), atoms, potential, cache)
}

/// For the loop of another crate's potential, which like `observe` has a warp a cluster.
pub fn own_tuner(
    atoms: &Atoms,
    potential: &Potential,
    kernel: &'static Kernel<ForceArgs>,
    cache: Option<Cache>,
) -> Result<Autotuner<Plan>> {
    let plans = candidates(atoms, potential, Output::Everything, false).into_iter().map(|plan| match plan {
        Plan::Kernel { lanes, threads, .. } => Plan::Kernel { kernel, lanes, threads },
        Plan::Cpu { .. } => plan,
    });
    tuner_of(&format!("nonbonded/own/{}", kernel.name), plans.collect(), atoms, potential, cache)
}

fn tuner_of(
    name: &str,
    plans: Vec<Plan>,
    atoms: &Atoms,
    potential: &Potential,
    cache: Option<Cache>,
) -> Result<Autotuner<Plan>> {
    let code = if let Plan::Kernel { kernel, .. } = plans[0] { kernel.ptx } else { "" };
    let tuner = Autotuner::new(name, plans, atoms.device.stopwatch())?;
    let info = atoms.device.info();
    let Some(cache) = cache.filter(|_| !info.is_shared) else {
        return Ok(tuner.unless_shared(info.is_shared));
    };

    let cutoff = f64::from(potential.constants.cutoff_squared).sqrt();
    // Half an octave, since the best number of lanes changes with the rounds that it takes to fill a card.
    let count = size_bucket((atoms.points.len() as u64).pow(2)).isqrt();
    let entries = size_bucket(atoms.shape.longest_list(cutoff).into());

    Ok(tuner.with_cache(cache, info.tuning_key([code], &format!("{count} x {entries}"))))
}
