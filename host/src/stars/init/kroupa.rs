//! Kroupa's (2001) initial mass function, in solar masses.

use libm::pow;

use crate::Result;
use crate::error::require;

/// From each mass to the next, the number of stars goes as the mass to this power.
const SLOPES: [(f64, f64, f64); 3] = [(0.01, 0.08, -0.3), (0.08, 0.5, -1.3), (0.5, 1000.0, -2.3)];

/// A stretch of one power law.
struct Segment {
    /// The exponent of the cumulative number.
    power: f64,
    /// The lightest and the heaviest mass, to that power.
    ends: [f64; 2],
    stars: f64,
}

/// The function between two masses.
pub struct Kroupa(Vec<Segment>);

impl Kroupa {
    /// Both must be within 0.01 to 1000 solar masses.
    pub fn new(lightest: f64, heaviest: f64) -> Result<Self> {
        let floor = SLOPES[0].0;
        let ceiling = SLOPES[SLOPES.len() - 1].1;
        require!(
            floor <= lightest && lightest < heaviest && heaviest <= ceiling,
            "the masses run from {lightest:?} to {heaviest:?}, and must rise within {floor} to {ceiling} solar masses"
        );
        // The height of the function at the start of each stretch, which keeps it continuous.
        let mut height = 1.0;
        let mut segments = Vec::new();
        for (from, to, slope) in SLOPES {
            let power = slope + 1.0;
            let [low, high] = [from.max(lightest), to.min(heaviest)];
            if low < high {
                let ends = [low, high].map(|mass| pow(mass, power));
                segments.push(Segment {
                    power,
                    ends,
                    stars: height / pow(from, slope) * (ends[1] - ends[0]) / power,
                });
            }
            height *= pow(to / from, slope);
        }
        Ok(Self(segments))
    }

    /// The mass that a share of the stars lie below.
    pub(super) fn quantile(&self, share: f64) -> f64 {
        let mut stars = share * self.0.iter().map(|segment| segment.stars).sum::<f64>();
        let mut segments = &self.0[..];
        while segments.len() > 1 && stars >= segments[0].stars {
            stars -= segments[0].stars;
            segments = &segments[1..];
        }
        let Segment { power, ends: [low, high], stars: all } = segments[0];
        pow(low + (high - low) * stars / all.max(f64::MIN_POSITIVE), power.recip())
    }
}
