//! Looks after a run that has no rows of diagnostics, at a small share of its cost.

use std::time::Duration;

use super::cluster::Cluster;
use super::diagnostics::Row;
use super::hopeless::{MOST_PAIR_STEPS, PairLimit, tight_pairs};
use super::pairs::Pair;
use super::stars::Stars;
use super::structure::Structure;
use super::warnings::warn_of_energy_error;

/// The steps get this many times as long as the checks.
const STEPPING_OVER_CHECKING: u32 = 20;

/// Checks may take this long besides, so that a short run is checked throughout.
const ALLOWANCE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Watch {
    stepping: Duration,
    checking: Duration,
    has_ended_a_call: bool,
    /// The bound pairs at the last check, and the ids of their rows.
    pairs: Option<(Vec<Pair>, Vec<u64>)>,
    warned_of_energy: bool,
    warned_of_pairs: bool,
}

impl Watch {
    /// The end of the first call is always checked, since that may be the whole run.
    pub fn is_due(&mut self, ends_a_call: bool) -> bool {
        let is_first_end = ends_a_call && !std::mem::replace(&mut self.has_ended_a_call, true);
        is_first_end || self.checking <= ALLOWANCE + self.stepping / STEPPING_OVER_CHECKING
    }

    pub fn count_stepping(&mut self, time: Duration) {
        self.stepping += time;
    }

    pub fn count_check(&mut self, time: Duration) {
        self.checking += time;
    }

    pub fn remember_pairs(&mut self, structure: Structure, stars: &Stars) {
        self.pairs = Some((structure.pairs, stars.ids.clone()));
    }

    pub fn warn_of_energy(&mut self, row: &Row, cluster: &Cluster) {
        if !self.warned_of_energy {
            self.warned_of_energy = warn_of_energy_error(row, cluster.account(), &cluster.physics().settings);
        }
    }

    pub fn warn_of_pairs(&mut self, cluster: &Cluster, until: f64) {
        let Some((pairs, ids)) = self.pairs.take().filter(|_| !self.warned_of_pairs) else { return };
        let settings = cluster.physics().settings;
        let limit = PairLimit { settings, until, most_steps: MOST_PAIR_STEPS, is_merged: false };
        if let Some(tight) = tight_pairs(&pairs, &ids, &limit, cluster.time()) {
            self.warned_of_pairs = true;
            log::warn!("{}. A run without {} regularises tight pairs", tight.description, tight.obstacle);
        }
    }
}
