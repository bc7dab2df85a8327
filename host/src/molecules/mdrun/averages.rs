//! Sums of the energies over the steps that calculate them: since the last frame, and over the whole run.

use crate::formats::cpt::{EnergyHistory, Sums};

pub struct Averages {
    pub latest: Sums,
    pub whole_run: Sums,
    /// The first step that the counts of steps do not hold yet.
    counted_to: i64,
}

impl Averages {
    /// At the start of a step. A `history` of other terms is left out.
    pub fn new(terms: usize, step: i64, history: Option<EnergyHistory>) -> Self {
        let EnergyHistory { since_last_frame: mut latest, mut whole_run, .. } =
            history.filter(|history| history.whole_run.totals.len() == terms).unwrap_or_default();
        for sums in [&mut latest.totals, &mut latest.squared_deviations, &mut whole_run.totals] {
            sums.resize(terms, 0.0);
        }
        Self { latest, whole_run, counted_to: step }
    }

    /// Counts the steps before this one.
    pub fn count_to(&mut self, step: i64) {
        let steps = step - std::mem::replace(&mut self.counted_to, step);
        self.latest.steps += steps;
        self.whole_run.steps += steps;
    }

    pub fn add(&mut self, values: &[f64]) {
        let earlier = self.latest.samples as f64;
        for (term, &value) in values.iter().enumerate() {
            if earlier > 0.0 {
                let from_mean = value - self.latest.totals[term] / earlier;
                self.latest.squared_deviations[term] += from_mean * from_mean * earlier / (earlier + 1.0);
            }
            self.latest.totals[term] += value;
            self.whole_run.totals[term] += value;
        }
        self.latest.samples += 1;
        self.whole_run.samples += 1;
    }

    /// Gives the sums for a frame, and starts on those for the next.
    pub fn take_latest(&mut self) -> Sums {
        let zeros = vec![0.0; self.latest.totals.len()];
        std::mem::replace(
            &mut self.latest,
            Sums { totals: zeros.clone(), squared_deviations: zeros, ..Sums::default() },
        )
    }

    pub fn history(&self) -> EnergyHistory {
        EnergyHistory {
            since_last_frame: self.latest.clone(),
            whole_run: self.whole_run.clone(),
            samples: None,
        }
    }
}
