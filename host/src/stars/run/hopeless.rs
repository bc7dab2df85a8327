//! Pairs whose orbits are so short that following them would take for ever.

use std::f64::consts::TAU;

use super::options::Options;
use super::pairs::Pair;

/// A pair that needs this share of the limit is tight: the remedy merges it.
const TIGHT: f64 = 1e-3;

/// One that needs this share earns a warning.
const SLOW: f64 = 1e-2;

pub struct TightPairs {
    /// Names the worst pair.
    pub description: String,
    /// The worst is past the limit.
    pub hopeless: bool,
    /// The option that merges every tight pair.
    pub remedy: String,
}

/// The pairs that will need very many steps between `now` and the end, if there are any.
pub fn tight_pairs(pairs: &[Pair], options: &Options, now: f64) -> Option<TightPairs> {
    let settings = &options.settings;
    let softening = options.settings.gravity.softening;
    if settings.fixed_step.is_some() {
        return None;
    }
    // A circular orbit turns by eta radians a step. An eccentric one takes more steps.
    let steps = |pair: &Pair| (options.until - now) / pair.period(softening) * TAU / settings.eta;
    let is_tight = |pair: &&Pair| pair.is_bound(softening) && steps(pair) > TIGHT * options.max_pair_steps;
    let tight: Vec<&Pair> = pairs.iter().filter(is_tight).collect();
    let worst = tight.iter().max_by(|a, b| steps(a).total_cmp(&steps(b)));
    let worst = worst.filter(|worst| steps(worst) > SLOW * options.max_pair_steps)?;

    let [first, second] = worst.rows;
    let numbering =
        if options.merge_radius.is_some() { "counted from 0, after merging" } else { "counted from 0" };
    let mut description = format!(
        "bodies {first} and {second} ({numbering}) are {:.1e} apart and orbit each other every {:.1e}, which takes \
         about {:.0e} steps until t = {:?}",
        worst.separation,
        worst.period(softening),
        steps(worst),
        options.until
    );
    if tight.len() > 1 {
        description += &format!(" (the worst of {} tight pairs)", tight.len());
    }
    // Under softening a pair may have no separation at all.
    let widest = tight.iter().map(|pair| pair.separation).fold(1e-3 * softening, f64::max);
    Some(TightPairs {
        description,
        hopeless: steps(worst) > options.max_pair_steps,
        // Rounding to one digit takes off less than a third.
        remedy: format!("--merge-binaries {:.0e}", 1.5 * widest),
    })
}

impl TightPairs {
    /// What to tell someone whose run has not yet taken a step.
    pub fn advice(&self) -> String {
        let Self { description, remedy, hopeless } = self;
        let other_way = if *hopeless { ". To follow them all the same, raise --max-pair-steps" } else { "" };
        format!("{description}. {remedy} replaces tight pairs by their centres of mass{other_way}")
    }
}
