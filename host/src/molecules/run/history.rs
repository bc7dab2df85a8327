//! The course of a few terms, in memory that does not grow with the run.

use crate::molecules::dynamics::Term;

/// Even, and about one for each pixel of a plot.
const MOST_BINS: usize = 800;

/// Each curve follows the first of its names that the run has.
const OF_DYNAMICS: [&[&str]; 4] =
    [&["Temperature"], &["Pressure"], &["Potential"], &["Conserved En.", "Total Energy"]];
const OF_A_MINIMISATION: [&[&str]; 1] = [&["Potential"]];

/// Frames that follow each other.
#[derive(Clone, Copy)]
pub struct Bin {
    frames: u64,
    /// Their mean time.
    pub time: f64,
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Bin {
    fn join(self, later: Self) -> Self {
        let frames = self.frames + later.frames;
        let mean =
            |earlier: f64, value: f64| earlier + (value - earlier) * later.frames as f64 / frames as f64;
        let low = self.low.min(later.low);
        let high = self.high.max(later.high);
        Self { frames, time: mean(self.time, later.time), mean: mean(self.mean, later.mean), low, high }
    }
}

pub struct Curve {
    pub name: &'static str,
    pub unit: &'static str,
    pub bins: Vec<Bin>,
    pub latest: Option<f64>,
    term: usize,
    frames_in_a_bin: u64,
}

impl Curve {
    /// The curves that are worth a plot.
    pub(super) fn all(terms: &[Term], is_minimisation: bool) -> Vec<Self> {
        let of = |&name: &&'static str| {
            let term = terms.iter().position(|term| term.name == name)?;
            Some(Self {
                name,
                unit: terms[term].unit,
                bins: Vec::new(),
                latest: None,
                term,
                frames_in_a_bin: 1,
            })
        };
        let choices = if is_minimisation { &OF_A_MINIMISATION[..] } else { &OF_DYNAMICS };
        choices.iter().filter_map(|names| names.iter().find_map(of)).collect()
    }

    pub(super) fn add(&mut self, time: f64, energies: &[f64]) {
        let Some(&value) = energies.get(self.term).filter(|value| value.is_finite()) else { return };
        self.latest = Some(value);
        let frame = Bin { frames: 1, time, mean: value, low: value, high: value };
        if let Some(open) = self.bins.last_mut().filter(|bin| bin.frames < self.frames_in_a_bin) {
            *open = open.join(frame);
            return;
        }
        if self.bins.len() == MOST_BINS {
            self.bins = self.bins.chunks(2).map(|pair| pair[0].join(pair[1])).collect();
            self.frames_in_a_bin *= 2;
        }
        self.bins.push(frame);
    }
}
