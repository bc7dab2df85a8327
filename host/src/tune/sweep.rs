//! One sweep over the candidates: whose turn it is, who stays in after each round, and who wins.

use std::collections::VecDeque;

use super::{Average, Options, Search};

/// Who goes on from a round of a race.
struct Cut {
    /// The round is over when everybody in it has this many samples.
    samples: usize,
    /// A score past this multiple of the best is a clear loss.
    margin: f64,
    /// At most one candidate in this many goes on, though there is always room for `fewest`.
    one_in: usize,
    fewest: usize,
}

/// With five samples, these spend at most 1 + 2/6 + 2/12 = 1.5 launches a candidate, from 24 candidates up.
const CUTS: [Cut; 2] = [
    Cut { samples: 1, margin: 1.2, one_in: 6, fewest: 4 },
    Cut { samples: 3, margin: 1.05, one_in: 12, fewest: 2 },
];

/// How often a round takes its lost samples again before it does without them.
const RETAKES: u32 = 3;

pub struct Sweep {
    options: Options,
    /// The default, or the last winner. One bad sample does not put it out.
    favourite: usize,
    samples: Vec<Vec<f64>>,
    /// As all ranks agreed at the end of the candidate's last round.
    scores: Vec<f64>,
    runners: Vec<usize>,
    turns: VecDeque<usize>,
    /// The samples that each runner needs in this round.
    quota: usize,
    retakes: u32,
}

impl Sweep {
    pub fn new(candidates: usize, favourite: usize, options: Options) -> Self {
        let mut sweep = Self {
            options,
            favourite,
            samples: vec![Vec::new(); candidates],
            scores: vec![f64::INFINITY; candidates],
            runners: (0..candidates).collect(),
            turns: VecDeque::new(),
            quota: 0,
            retakes: 0,
        };
        sweep.start_round();
        sweep
    }

    pub fn next_turn(&mut self) -> Option<usize> {
        self.turns.pop_front()
    }

    pub fn round_is_issued(&self) -> bool {
        self.turns.is_empty()
    }

    /// A sample that is not finite counts as lost.
    pub fn record(&mut self, candidate: usize, sample: f64) {
        if sample.is_finite() {
            self.samples[candidate].push(sample);
        }
    }

    pub fn scores(&self) -> Vec<Option<f64>> {
        self.scores.iter().map(|score| score.is_finite().then_some(*score)).collect()
    }

    /// This rank's view, laid out so that the maximum over ranks is the common view: each runner's score, then
    /// each runner's missing samples, then the laps still pending.
    pub fn standings(&self, rejected: &[bool], pending: usize) -> Vec<f64> {
        let score = |&runner: &usize| if rejected[runner] { f64::INFINITY } else { self.average(runner) };
        let missing = |&runner: &usize| match rejected[runner] {
            true => 0.0,
            false => self.quota.saturating_sub(self.samples[runner].len()) as f64,
        };
        self.runners
            .iter()
            .map(score)
            .chain(self.runners.iter().map(missing))
            .chain([pending as f64])
            .collect()
    }

    /// Ends the round if its samples are in. Returns the winner if that also ends the sweep.
    pub fn judge(&mut self, standings: &[f64]) -> Option<usize> {
        let (scores, rest) = standings.split_at(self.runners.len());
        let (missing, pending) = rest.split_at(self.runners.len());
        if pending[0] > 0.0 {
            return None;
        }
        if missing.iter().any(|&count| count > 0.0) && self.retakes < RETAKES {
            self.retakes += 1;
            for (&runner, &count) in self.runners.iter().zip(missing) {
                self.turns.extend(std::iter::repeat_n(runner, count as usize));
            }
            return None;
        }

        for (&runner, &score) in self.runners.iter().zip(scores) {
            self.scores[runner] = score;
        }
        self.runners.sort_by(|&a, &b| self.scores[a].total_cmp(&self.scores[b]));
        if self.quota < self.options.samples {
            self.cut();
        }
        if self.quota == self.options.samples || self.runners.len() == 1 {
            // If every runner has been rejected, the best of those that were cut earlier steps in.
            let finished = self.runners.iter().copied().find(|&runner| self.scores[runner].is_finite());
            return finished.or_else(|| {
                (0..self.scores.len()).min_by(|&a, &b| self.scores[a].total_cmp(&self.scores[b]))
            });
        }
        self.start_round();
        None
    }

    fn average(&self, candidate: usize) -> f64 {
        let mut samples = self.samples[candidate].clone();
        samples.sort_by(f64::total_cmp);
        match self.options.average {
            _ if samples.is_empty() => f64::INFINITY,
            Average::Median => samples[samples.len() / 2],
            Average::Mean => samples.iter().sum::<f64>() / samples.len() as f64,
        }
    }

    /// Drops the clear losers. The runners are sorted.
    fn cut(&mut self) {
        let Some(cut) = CUTS.iter().find(|cut| cut.samples == self.quota) else { return };
        let room = (self.scores.len() / cut.one_in).max(cut.fewest);
        let limit = self.scores[self.runners[0]] * cut.margin;
        self.runners.retain(|&runner| self.scores[runner] <= limit);
        self.runners.truncate(room);
        if self.quota == 1
            && self.scores[self.favourite].is_finite()
            && !self.runners.contains(&self.favourite)
        {
            self.runners.truncate(room - 1);
            self.runners.push(self.favourite);
        }
    }

    /// Runners take turns, so that a drifting clock slows them all alike.
    fn start_round(&mut self) {
        let next_cut = CUTS.iter().map(|cut| cut.samples).find(|&samples| samples > self.quota);
        let quota = match (self.options.search, next_cut) {
            (Search::Race, Some(samples)) => samples.min(self.options.samples),
            _ => self.options.samples,
        };
        self.turns = (self.quota..quota).flat_map(|_| self.runners.iter().copied()).collect();
        self.quota = quota;
        self.retakes = 0;
    }
}
