//! Pairs whose orbits are so short that following them would take for ever.

use std::f64::consts::TAU;

use super::diagnostics::Moment;
use super::neighbours::surroundings;
use super::pairs::{Pair, bound_pairs};
use super::regularisation::obstacle;
use crate::stars::hermite::Settings;

/// The most steps that a pair may take, unless the user says otherwise.
pub const MOST_PAIR_STEPS: f64 = 1e8;

/// Pairs are looked at again after this share of the steps that one may take. A tight pair makes that soon.
pub const STEPS_BETWEEN_LOOKS: f64 = 1e-3;

/// A pair that needs this share of the limit is tight: the remedy merges it.
const TIGHT: f64 = 1e-3;

/// One that needs this share earns a warning.
const SLOW: f64 = 1e-2;

/// How many steps a pair may take until when.
pub struct PairLimit {
    pub settings: Settings,
    pub until: f64,
    pub most_steps: f64,
    /// Ids are rows after merging.
    pub is_merged: bool,
}

pub struct TightPairs {
    /// Names the worst pair.
    pub description: String,
    /// The worst is past the limit.
    pub hopeless: bool,
    /// The option that merges every tight pair.
    pub remedy: String,
    /// The options that keep the run from being regularised.
    pub obstacle: &'static str,
}

pub fn look_at_pairs(moment: &Moment, limit: &PairLimit) -> Option<TightPairs> {
    let particles = &moment.stars.particles;
    let pairs = bound_pairs(particles, &surroundings(particles), limit.settings.gravity.g);
    tight_pairs(&pairs, &moment.stars.ids, limit, moment.time)
}

/// The pairs that will need very many steps between `now` and the end, if there are any.
pub fn tight_pairs(pairs: &[Pair], ids: &[u64], limit: &PairLimit, now: f64) -> Option<TightPairs> {
    let settings = &limit.settings;
    let softening = settings.gravity.softening;
    let obstacle = obstacle(settings)?;
    if settings.fixed_step.is_some() {
        return None;
    }
    // A circular orbit turns by eta radians a step. An eccentric one takes more steps.
    let steps = |pair: &Pair| (limit.until - now).abs() / pair.period(softening) * TAU / settings.eta;
    let is_tight = |pair: &&Pair| pair.is_bound(softening) && steps(pair) > TIGHT * limit.most_steps;
    let tight: Vec<&Pair> = pairs.iter().filter(is_tight).collect();
    let worst = tight.iter().max_by(|a, b| steps(a).total_cmp(&steps(b)));
    let worst = worst.filter(|worst| steps(worst) > SLOW * limit.most_steps)?;

    let [first, second] = worst.rows.map(|row| ids[row]);
    let numbering = if limit.is_merged { "counted from 0, after merging" } else { "counted from 0" };
    let mut description = format!(
        "bodies {first} and {second} ({numbering}) are {:.1e} apart and orbit each other every {:.1e}, which takes \
         about {:.0e} steps until t = {:?}",
        worst.separation,
        worst.period(softening),
        steps(worst),
        limit.until
    );
    if tight.len() > 1 {
        description += &format!(" (the worst of {} tight pairs)", tight.len());
    }
    // Under softening a pair may have no separation at all.
    let widest = tight.iter().map(|pair| pair.separation).fold(1e-3 * softening, f64::max);
    Some(TightPairs {
        description,
        hopeless: steps(worst) > limit.most_steps,
        // Rounding to one digit takes off less than a third.
        remedy: format!("--merge-binaries {:.0e}", 1.5 * widest),
        obstacle,
    })
}

impl TightPairs {
    /// What to tell someone whose run has not yet taken a step.
    pub fn advice(&self) -> String {
        let Self { description, remedy, hopeless, obstacle } = self;
        let other_way = if *hopeless { ". To follow them all the same, raise --max-pair-steps" } else { "" };
        format!(
            "{description}. A new run without {obstacle} regularises tight pairs, and {remedy} replaces them by \
             their centres of mass{other_way}"
        )
    }
}
