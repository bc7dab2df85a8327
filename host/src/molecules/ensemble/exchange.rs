//! Metropolis's choice of the replicas that swap their configurations (Sugita and Okamoto 1999; Okabe et al. 2001).

use kernels_gpu::molecules::dynamics::{BAR, BOLTZMANN};
use kernels_gpu::random::{NamedStream, Purpose};

use super::Ladder;
use super::exchange_log::{self, Attempt, Statistics};
use crate::molecules::dynamics::{Observation, Term};
use crate::molecules::system::volume_of;

/// The numbers of an exchange are drawn apart from all others of a seed.
const PURPOSE: Purpose = Purpose::User(u32::from_be_bytes(*b"repl"));

/// What decides whether a replica's configuration is exchanged.
pub struct Candidate {
    pub time: f64,
    potential: f64,
    volume: f64,
    /// By lambda state: the energy there, less that here.
    differences: Vec<f64>,
}

impl Candidate {
    /// From an observation with energies, which are these `terms`.
    pub fn of(terms: &[Term], observation: &Observation) -> Self {
        let potential =
            terms.iter().position(|term| term.name == "Potential").expect("every run has a potential");
        Self {
            time: observation.time,
            potential: observation.energies[potential],
            volume: volume_of(&observation.box_vectors),
            differences: observation
                .free_energy
                .as_ref()
                .map_or(Vec::new(), |report| report.whole_differences.clone()),
        }
    }

    /// For each replica of a ladder: this configuration's energy there, and its pV, each over that replica's kT.
    pub fn reduced_energies(&self, ladder: &Ladder) -> impl Iterator<Item = [f64; 2]> {
        ladder.rungs.iter().map(|rung| {
            let energy =
                self.potential + if ladder.has_states { self.differences[rung.state as usize] } else { 0.0 };
            [energy, rung.pressure * self.volume / BAR].map(|part| part / (BOLTZMANN * rung.temperature))
        })
    }
}

#[derive(Clone, Copy)]
pub struct ExchangeOptions {
    /// The steps between exchanges.
    pub interval: i64,
    /// So many pairs are drawn from all replicas each time. With fewer than two, only neighbours are tried.
    pub random_pairs: u32,
    /// Without one, the first replica's `ld-seed`.
    pub seed: Option<u64>,
}

pub struct Exchange {
    pub ladder: Ladder,
    pub options: ExchangeOptions,
    seed: u64,
    statistics: Statistics,
}

impl Exchange {
    pub fn new(ladder: Ladder, options: ExchangeOptions) -> Self {
        let seed = options.seed.unwrap_or(ladder.rungs[0].seed as u64);
        Self { statistics: Statistics::new(ladder.rungs.len()), ladder, options, seed }
    }

    /// For the start of each log.
    pub fn opening(&self) -> String {
        exchange_log::opening(&self.ladder, self.options.interval, self.seed)
    }

    /// For the end of each log.
    pub fn closing(&self) -> String {
        self.statistics.text(self.options.random_pairs < 2)
    }

    /// Decides on the exchanges after a step, from each configuration's [`Candidate::reduced_energies`] in turn. Returns
    /// the replica that each takes its configuration from, and each one's lines for the log.
    pub fn decide(&mut self, step: i64, time: f64, energies: &[[f64; 2]]) -> (Vec<usize>, Vec<String>) {
        let count = self.ladder.rungs.len();
        let noise = NamedStream::new(self.seed, PURPOSE, step as u64, 0);
        let mut sources = Vec::from_iter(0..count);
        let mut try_pair = |draw: u32, pair @ [a, b]: [usize; 2]| {
            let of = |from: usize, at: usize, part: usize| energies[sources[from] * count + at][part];
            let rises =
                [0, 1].map(|part| (of(a, b, part) - of(a, a, part)) + (of(b, a, part) - of(b, b, part)));
            let rise = rises[0] + rises[1];
            let probability = if rise <= 0.0 { 1.0 } else { libm::exp(-rise) };
            let is_accepted = noise.uniform_f64(2 * draw)[0] < probability;
            if is_accepted {
                sources.swap(a, b);
            }
            Attempt { pair, rises, probability, is_accepted }
        };
        let parity = (step / self.options.interval % 2) as usize;
        let mut neighbours = Vec::new();
        if self.options.random_pairs < 2 {
            neighbours.extend(
                (1..count)
                    .filter(|upper| upper % 2 == parity)
                    .map(|upper| try_pair(upper as u32, [upper - 1, upper])),
            );
        } else {
            for draw in 0..self.options.random_pairs {
                let [first, offset] = noise.uniform_f64(2 * draw + 1);
                let first = (first * count as f64) as usize;
                try_pair(draw, [first, (first + 1 + (offset * (count - 1) as f64) as usize) % count]);
            }
        }
        self.statistics.add(parity, &neighbours, &sources);
        let shared = if self.options.random_pairs < 2 {
            exchange_log::of_neighbours(count, &neighbours)
        } else {
            self.statistics.of_permutation(&sources)
        };
        let lines = (0..count).map(|replica| {
            exchange_log::heading(step, time, replica, &neighbours, self.ladder.has_pressures) + &shared
        });
        let lines = lines.collect();
        (sources, lines)
    }
}
