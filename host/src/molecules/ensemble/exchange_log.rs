//! What the logs say of exchanges, in the layout that GROMACS's `demux` and other scripts read.

use super::Ladder;

/// One try at a pair of replicas.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub pair: [usize; 2],
    /// What the swap adds to the energies, and to pV, each over kT.
    pub rises: [f64; 2],
    pub probability: f64,
    pub is_accepted: bool,
}

fn joined<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

pub fn opening(ladder: &Ladder, interval: i64, seed: u64) -> String {
    let rungs = &ladder.rungs;
    let temperatures = joined(rungs, |rung| format!(" {:5.1}", rung.temperature));
    let states = joined(rungs, |rung| format!(" {:3}", rung.state));
    let kind = match (ladder.has_temperatures, ladder.has_states) {
        (true, true) => format!("temperature and lambda state\n{temperatures}\n{states}"),
        (true, false) => format!("temperature\n{temperatures}"),
        (false, _) => format!("lambda\n{states}"),
    };
    format!(
        "Repl  There are {} replicas:\n\nReplica exchange in {kind}\n\nReplica exchange interval: {interval}\n\n\
         Replica random seed: {seed}\n\nReplica exchange information below: ex and x = exchange, pr = probability\n\n",
        rungs.len()
    )
}

/// How the lines of one replica start.
pub fn heading(step: i64, time: f64, replica: usize, attempts: &[Attempt], has_pressures: bool) -> String {
    let mut text = format!("Replica exchange at step {step} time {time:.5}\n");
    for Attempt { pair: [a, b], rises: [energy, work], .. } in
        attempts.iter().filter(|attempt| attempt.pair.contains(&replica))
    {
        text += &format!("Repl {a} <-> {b}  dE_term = {energy:10.3e} (kT)\n");
        if has_pressures {
            text += &format!("  dpV = {work:10.3e}  d = {:10.3e}\n", energy + work);
        }
    }
    text
}

/// The replicas' numbers, with a cross before each that `has_swapped` with the one below.
fn numbers(label: &str, count: usize, has_swapped: impl Fn(usize) -> bool) -> String {
    let uppers =
        joined(1..count, |upper| format!(" {} {upper:2}", if has_swapped(upper) { 'x' } else { ' ' }));
    format!("Repl {label:2}  0{uppers}\n")
}

/// A probability, if there is one, for each replica with the one below.
fn probabilities(label: &str, count: usize, of: impl Fn(usize) -> Option<f64>) -> String {
    let shown = |probability: f64| {
        format!("{probability:.2}").replace("1.00", "1.0").trim_start_matches('0').to_owned()
    };
    format!(
        "Repl {label:2} {}\n",
        joined(1..count, |upper| format!("  {:>3}", of(upper).map(shown).unwrap_or_default()))
    )
}

pub fn of_neighbours(count: usize, attempts: &[Attempt]) -> String {
    let at = |upper: usize| attempts.iter().find(|attempt| attempt.pair[1] == upper);
    numbers("ex", count, |upper| at(upper).is_some_and(|attempt| attempt.is_accepted))
        + &probabilities("pr", count, |upper| at(upper).map(|attempt| attempt.probability))
        + "\n"
}

/// The exchanges of this part of a run.
pub struct Statistics {
    /// With the even upper replicas, and with the odd ones.
    rounds: [u64; 2],
    /// By upper replica.
    probabilities: Vec<f64>,
    swaps: Vec<u64>,
    /// By pair of replicas: the moves between them, either way.
    moves: Vec<Vec<u64>>,
    /// By replica: where its configuration has started.
    origins: Vec<usize>,
}

impl Statistics {
    pub fn new(count: usize) -> Self {
        Self {
            rounds: [0; 2],
            probabilities: vec![0.0; count],
            swaps: vec![0; count],
            moves: vec![vec![0; count]; count],
            origins: (0..count).collect(),
        }
    }

    pub fn add(&mut self, parity: usize, neighbours: &[Attempt], sources: &[usize]) {
        self.rounds[parity] += 1;
        for attempt in neighbours {
            self.probabilities[attempt.pair[1]] += attempt.probability;
            self.swaps[attempt.pair[1]] += u64::from(attempt.is_accepted);
        }
        for (replica, &source) in sources.iter().enumerate() {
            self.moves[replica][source] += 1;
            self.moves[source][replica] += 1;
        }
        self.origins = sources.iter().map(|&source| self.origins[source]).collect();
    }

    /// The lines for exchanges among any replicas, once they have been added.
    pub fn of_permutation(&self, sources: &[usize]) -> String {
        let [accepted, order] =
            [sources, &self.origins].map(|numbers| joined(numbers, |number| format!("{number} ")));
        format!("\nAccepted Exchanges:   {accepted}\nOrder After Exchange: {order}\n\n")
    }

    pub fn text(&self, is_of_neighbours: bool) -> String {
        let count = self.swaps.len();
        let [even, odd] = self.rounds;
        let mut text = String::from("\nReplica exchange statistics\n");
        if is_of_neighbours {
            let heading = numbers("", count, |_| false);
            let mean = |sum: f64, upper: usize| Some(sum / self.rounds[upper % 2].max(1) as f64);
            text += &format!("Repl  {} attempts, {odd} odd, {even} even\n", even + odd);
            text += &format!("Repl  average probabilities:\n{heading}");
            text += &probabilities("", count, |upper| mean(self.probabilities[upper], upper));
            text += &format!(
                "Repl  number of exchanges:\n{heading}Repl    {}\n",
                joined(&self.swaps[1..], |swaps| format!(" {swaps:4}"))
            );
            text += &format!("Repl  average number of exchanges:\n{heading}");
            text += &probabilities("", count, |upper| mean(self.swaps[upper] as f64, upper));
        }
        text += &format!("\nRepl{}Empirical Transition Matrix\n", "    ".repeat(count));
        text += &format!("Repl{}\n", joined(1..=count, |number| format!("{number:8}")));
        for (replica, row) in self.moves.iter().enumerate() {
            let shares =
                joined(row, |&moves| format!("{:8.4}", moves as f64 / (2 * (even + odd)).max(1) as f64));
            text += &format!("Repl{shares}{replica:3}\n");
        }
        text + "\n"
    }
}
