//! Runs that exchange their configurations. They meet after each step of an exchange, and at each checkpoint.
//!
//! A checkpoint of one is of no use without those of all at the same step. So each is written beside its place, and only when
//! all are whole are they renamed. A start finishes a renaming that a kill has cut short.

use std::time::Duration;

use super::driver::Run;
use super::names::{Options, staged};
use super::restart;
use crate::device::Interrupt;
use crate::error::require;
use crate::formats::Sections;
use crate::formats::tpr::RunInput;
use crate::intervals::next_multiple;
use crate::molecules::ensemble::{Candidate, Exchange, ExchangeOptions, Ladder, fit_together, side_by_side};
use crate::parallel::{Ranks, Reduction};
use crate::run::{Due, LongRun, Stop};
use crate::{Device, Error, Result};

/// One of this rank's runs.
pub struct Replica {
    pub number: usize,
    /// For messages.
    pub name: String,
    pub run: Run,
    /// Its energies and its state, once it has come to an exchange.
    offer: Option<(Candidate, Sections)>,
    /// What the last exchange has left it to do. It does that in its own thread, while the others go on.
    outcome: Option<Outcome>,
}

struct Outcome {
    /// For the log.
    lines: String,
    /// Another replica's state, and the factor on its velocities.
    arrival: Option<(Sections, f64)>,
}

impl Replica {
    fn catch_up(&mut self) -> Result<()> {
        let Some(Outcome { lines, arrival }) = self.outcome.take() else { return Ok(()) };
        self.run.say(lines)?;
        arrival.map_or(Ok(()), |(state, factor)| self.run.dynamics().take_over_from(&state, factor))
    }

    fn advance_to(&mut self, limit: i64, patience: Duration) -> Result<()> {
        self.run.advance_to(limit, patience)?;
        if let Some(candidate) = self.run.take_candidate() {
            self.offer = Some((candidate, self.run.dynamics().present_state()?));
        }
        Ok(())
    }
}

/// This rank's share of the replicas.
pub struct Replicas {
    pub own: Vec<Replica>,
    exchange: Exchange,
    ranks: Ranks,
    /// The next step after which they are exchanged.
    exchanged_after: i64,
}

fn in_replica(name: &str) -> impl Fn(Error) -> Error {
    move |error| Error::Invalid(format!("{name}: {error}"))
}

/// The least and the greatest of all ranks' numbers.
fn range_of(numbers: impl IntoIterator<Item = i64>, ranks: &Ranks) -> Result<[i64; 2]> {
    let widened =
        |[least, greatest]: [f64; 2], number| [least.max(-(number as f64)), greatest.max(number as f64)];
    let mut extremes = numbers.into_iter().fold([f64::MIN; 2], widened);
    ranks.reduce(&mut extremes, Reduction::Max, ())?;
    Ok([-extremes[0] as i64, extremes[1] as i64])
}

/// The step that each job starts at. On the way it brings up the checkpoints that a kill has left waiting, while others had
/// taken their places.
fn starting_steps(jobs: &[(RunInput, Options)], ranks: &Ranks) -> Result<Vec<i64>> {
    let paths = || jobs.iter().map(|(_, options)| options.earlier_checkpoint.as_deref());
    let mut steps =
        paths().map(|path| path.map_or(Ok(None), restart::step_of)).collect::<Result<Vec<_>>>()?;
    let [_, latest] = range_of(steps.iter().flatten().copied(), ranks)?;
    for (path, step) in paths().zip(&mut steps) {
        if let Some(path) = path
            && *step != Some(latest)
            && restart::step_of(&staged(path))? == Some(latest)
        {
            restart::commit(path)?;
            *step = Some(latest);
        }
    }
    Ok(jobs.iter().zip(steps).map(|((input, _), step)| step.unwrap_or(input.parameters.init_step)).collect())
}

impl Replicas {
    /// There are `count` in all, of which this rank has the `jobs`. Replica n belongs to rank n modulo their number.
    pub fn new(
        device: &Device,
        ranks: &Ranks,
        count: usize,
        jobs: Vec<(RunInput, Options)>,
        options: ExchangeOptions,
    ) -> Result<Self> {
        let share = ranks.share();
        let numbers = || (share.rank as usize..).step_by(share.count as usize);
        let inputs = || jobs.iter().map(|(input, _)| input);
        let exchange =
            Exchange::new(Ladder::new(count, &Vec::from_iter(numbers().zip(inputs())), ranks)?, options);
        fit_together(device, inputs())?;
        let [first, last] = range_of(starting_steps(&jobs, ranks)?, ranks)?;
        require!(
            first == last,
            "the replicas would start at steps from {first} to {last}, and must start at one and the same: see that each has \
             its checkpoint, and that their init-step agrees"
        );
        let is_alone = jobs.len() == 1;
        let own = side_by_side(numbers().zip(jobs), |(number, (input, options))| {
            let name = options.names.folder.display().to_string();
            let own = if is_alone { device.clone() } else { device.shared()? };
            let mut run = Run::new(&own, input, options).map_err(in_replica(&name))?;
            run.say(exchange.opening())?;
            Ok(Replica { number, name, run, offer: None, outcome: None })
        });
        Ok(Self {
            own: own.into_iter().collect::<Result<_>>()?,
            exchange,
            ranks: ranks.clone(),
            exchanged_after: next_multiple(first.max(1), options.interval),
        })
    }

    /// Does `work` on all of this rank's at once.
    fn each<T: Send>(&mut self, work: impl Fn(&mut Replica) -> Result<T> + Sync) -> Result<Vec<T>> {
        let results = side_by_side(&mut self.own, |replica| {
            replica.catch_up().and_then(|()| work(replica)).map_err(in_replica(&replica.name))
        });
        results.into_iter().collect()
    }

    fn steps(&self) -> Result<[i64; 2]> {
        range_of(self.own.iter().map(|replica| replica.run.step()), &self.ranks)
    }

    /// Takes the steps before `limit` for about `patience`, and makes the exchange if all have then come to it.
    fn advance_to(&mut self, limit: i64, patience: Duration) -> Result<()> {
        self.each(|replica| replica.advance_to(limit, patience))?;
        let [slowest, _] = self.steps()?;
        if slowest > self.exchanged_after { self.exchange() } else { Ok(()) }
    }

    fn exchange(&mut self) -> Result<()> {
        let ladder = &self.exchange.ladder;
        let count = ladder.rungs.len();
        let mut energies = vec![[0.0; 2]; count * count];
        let mut states = vec![None; count];
        let mut time = 0.0;
        for Replica { number, offer, .. } in &mut self.own {
            let (candidate, state) = offer.take().expect("it has just taken the step of an exchange");
            let row = energies[*number * count..].iter_mut();
            row.zip(candidate.reduced_energies(ladder)).for_each(|(place, own)| *place = own);
            states[*number] = Some(state);
            time = candidate.time;
        }
        self.ranks.reduce(energies.as_flattened_mut(), Reduction::Sum, self.exchanged_after)?;
        let (sources, mut lines) = self.exchange.decide(self.exchanged_after, time, &energies);
        self.exchanged_after = self.exchanged_after.saturating_add(self.exchange.options.interval);

        let rank_of = |number: usize| number as u32 % self.ranks.share().count;
        for (_, &source) in
            sources.iter().enumerate().filter(|&(number, &source)| rank_of(number) != rank_of(source))
        {
            states[source] = Some(self.send(states[source].take(), rank_of(source))?);
        }
        let rungs = &self.exchange.ladder.rungs;
        for &mut Replica { number, ref mut outcome, .. } in &mut self.own {
            let source = sources[number];
            let factor = (rungs[number].temperature / rungs[source].temperature).sqrt();
            let arrival = states[source].take().filter(|_| source != number).map(|state| (state, factor));
            *outcome = Some(Outcome { lines: std::mem::take(&mut lines[number]), arrival });
        }
        Ok(())
    }

    /// Gives all ranks the `state` that rank `from` has.
    fn send(&self, state: Option<Sections>, from: u32) -> Result<Sections> {
        let state = state.unwrap_or_default();
        let entries = state.entries();
        let names = self
            .ranks
            .broadcast(Vec::from_iter(entries.iter().map(|(name, _)| *name)).join("\n").as_bytes(), from)?;
        let mut sections = Sections::default();
        for (place, name) in String::from_utf8_lossy(&names).lines().enumerate() {
            sections.put(
                name,
                &self.ranks.broadcast(entries.get(place).map_or(&[][..], |(_, bytes)| bytes), from)?,
            );
        }
        Ok(sections)
    }

    fn commit_checkpoints(&mut self) -> Result<()> {
        self.each(|replica| replica.run.wait_for_files())?;
        // No rank gets past this before all have written theirs.
        self.steps()?;
        self.own.iter().try_for_each(|replica| replica.run.commit_checkpoint())
    }

    /// Ends each log with the statistics, and returns the lines that sum up the first.
    pub fn conclude(&mut self) -> Result<String> {
        let closing = self.exchange.closing();
        Ok(self
            .each(|Replica { run, .. }| run.say(closing.clone()).and_then(|()| run.conclude()))?
            .swap_remove(0))
    }
}

impl LongRun for Replicas {
    fn advance(&mut self, patience: Duration, _: &Interrupt) -> Result<bool> {
        self.advance_to(self.exchanged_after.saturating_add(1), patience)?;
        let [all_have_ended, _] =
            range_of(self.own.iter().map(|replica| replica.run.is_at_end().into()), &self.ranks)?;
        Ok(all_have_ended == 1)
    }

    fn agree(&self, due: Due) -> Result<Due> {
        const BY_URGENCY: [Due; 4] =
            [Due::Nothing, Due::Checkpoint, Due::Stop(Stop::OutOfTime), Due::Stop(Stop::Signal)];
        let urgency = BY_URGENCY.iter().position(|&other| other == due).expect("they are all there");
        Ok(BY_URGENCY[range_of([urgency as i64], &self.ranks)?[1] as usize])
    }

    fn save(&mut self) -> Result<()> {
        let [_, fastest] = self.steps()?;
        self.advance_to(fastest, Duration::MAX)?;
        self.each(|replica| replica.run.save())?;
        self.commit_checkpoints()
    }

    fn finish(&mut self, interrupt: &Interrupt) -> Result<bool> {
        self.each(|replica| replica.run.finish(interrupt))?;
        self.commit_checkpoints().map(|()| true)
    }
}
