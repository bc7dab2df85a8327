//! A figure with its spread.

/// A measured figure, and the range that the measurements leave for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The best value.
    pub value: f64,
    /// The low end of the spread.
    pub low: f64,
    /// The high end of the spread.
    pub high: f64,
}

impl Estimate {
    /// The median and the extremes of some samples, of which there is at least one.
    pub(crate) fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut samples: Vec<f64> = samples.into_iter().collect();
        samples.sort_by(f64::total_cmp);
        Self { value: samples[samples.len() / 2], low: samples[0], high: samples[samples.len() - 1] }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, low: self.low * factor, high: self.high * factor }
    }

    /// The quotient, with the spread of both.
    pub(super) fn over(self, divisor: Self) -> Self {
        Self {
            value: self.value / divisor.value,
            low: self.low / divisor.high,
            high: self.high / divisor.low,
        }
    }
}

/// The mean of 16 laps or more, without the sixteenth at either end, which may have been interrupted. A median
/// would not do: some laps of a chain may all hit, and the others all miss.
pub fn trimmed_mean(mut laps: Vec<f64>) -> f64 {
    laps.sort_by(f64::total_cmp);
    let kept = &laps[laps.len() / 16..laps.len() - laps.len() / 16];
    kept.iter().sum::<f64>() / kept.len() as f64
}
