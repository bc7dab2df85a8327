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
use crate::molecules::ensemble::{Exchange, ExchangeOptions, Ladder, fit_together, side_by_side};
use crate::parallel::{Ranks, Reduction};
use crate::run::{Due, LongRun, Stop};
use crate::{Device, Error, Result};

/// One of this rank's runs.
pub struct Replica {
    pub number: usize,
    /// For messages.
    pub name: String,
    pub run: Run,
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

/// Brings up the checkpoints that a kill has left waiting, while others had taken their places.
fn finish_renaming<'a>(all: impl Iterator<Item = &'a Options>, ranks: &Ranks) -> Result<()> {
    let paths = Vec::from_iter(all.filter_map(|options| options.earlier_checkpoint.as_ref()));
    let steps = paths.iter().map(|path| restart::step_of(path)).collect::<Result<Vec<_>>>()?;
    let [_, latest] = range_of(steps.iter().flatten().copied(), ranks)?;
    for (path, step) in paths.into_iter().zip(steps) {
        if step != Some(latest) && restart::step_of(&staged(path))? == Some(latest) {
            restart::commit(path)?;
        }
    }
    Ok(())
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
        finish_renaming(jobs.iter().map(|(_, options)| options), ranks)?;
        let steps = jobs.iter().map(|(input, options)| {
            let saved =
                options.earlier_checkpoint.as_ref().map_or(Ok(None), |path| restart::step_of(path))?;
            Ok(saved.unwrap_or(input.parameters.init_step))
        });
        let [first, last] = range_of(steps.collect::<Result<Vec<_>>>()?, ranks)?;
        require!(
            first == last,
            "the replicas would start at steps from {first} to {last}, and must start at one"
        );
        let is_alone = jobs.len() == 1;
        let own = side_by_side(numbers().zip(jobs), |(number, (input, options))| {
            let name = options.names.folder.display().to_string();
            let own = if is_alone { device.clone() } else { device.shared()? };
            let mut run = Run::new(&own, input, options).map_err(in_replica(&name))?;
            run.say(exchange.opening())?;
            Ok(Replica { number, name, run })
        });
        let from = first.max(1);
        Ok(Self {
            own: own.into_iter().collect::<Result<_>>()?,
            exchange,
            ranks: ranks.clone(),
            exchanged_after: from.saturating_add((-from).rem_euclid(options.interval)),
        })
    }

    /// Does `work` on all of this rank's at once.
    fn each<T: Send>(&mut self, work: impl Fn(usize, &mut Run) -> Result<T> + Sync) -> Result<Vec<T>> {
        let results = side_by_side(&mut self.own, |Replica { number, name, run }| {
            work(*number, run).map_err(in_replica(name))
        });
        results.into_iter().collect()
    }

    fn steps(&self) -> Result<[i64; 2]> {
        range_of(self.own.iter().map(|replica| replica.run.step()), &self.ranks)
    }

    /// Takes the steps before `limit` for about `patience`, and makes the exchange if all have then come to it.
    fn advance_to(&mut self, limit: i64, patience: Duration) -> Result<()> {
        self.each(|_, run| run.advance_to(limit, patience))?;
        let [slowest, _] = self.steps()?;
        if slowest > self.exchanged_after { self.exchange() } else { Ok(()) }
    }

    fn exchange(&mut self) -> Result<()> {
        let ladder = &self.exchange.ladder;
        let count = ladder.rungs.len();
        let mut energies = vec![[0.0; 2]; count * count];
        let mut time = 0.0;
        for Replica { number, run, .. } in &mut self.own {
            let candidate = run.take_candidate().expect("it has just taken the step of an exchange");
            energies[*number * count..]
                .iter_mut()
                .zip(candidate.reduced_energies(ladder))
                .for_each(|(place, own)| *place = own);
            time = candidate.time;
        }
        self.ranks.reduce(energies.as_flattened_mut(), Reduction::Sum, self.exchanged_after)?;
        let (sources, lines) = self.exchange.decide(self.exchanged_after, time, &energies);
        self.exchanged_after = self.exchanged_after.saturating_add(self.exchange.options.interval);

        let moves = |number: usize| sources[number] != number;
        let mut states = vec![None; count];
        for (number, state) in self.each(|number, run| {
            Ok((number, moves(number).then(|| run.dynamics().present_state()).transpose()?))
        })? {
            states[number] = state;
        }
        let rank_of = |number: usize| number as u32 % self.ranks.share().count;
        for (number, &source) in
            sources.iter().enumerate().filter(|&(number, &source)| rank_of(number) != rank_of(source))
        {
            let sent = self.send(states[source].take(), rank_of(source))?;
            states[source] = Some(sent).filter(|_| rank_of(number) == self.ranks.share().rank);
        }
        let temperatures = Vec::from_iter(self.exchange.ladder.rungs.iter().map(|rung| rung.temperature));
        self.each(|number, run| {
            run.say(lines[number].clone())?;
            let source = sources[number];
            let Some(state) = &states[source] else { return Ok(()) };
            run.dynamics().take_over_from(state, (temperatures[number] / temperatures[source]).sqrt())
        })
        .map(drop)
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
        self.each(|_, run| run.wait_for_files())?;
        // No rank gets past this before all have written theirs.
        self.steps()?;
        self.own.iter().try_for_each(|replica| replica.run.commit_checkpoint())
    }

    /// Ends each log with the statistics, and returns the lines that sum up the first.
    pub fn conclude(&mut self) -> Result<String> {
        let closing = self.exchange.closing();
        Ok(self.each(|_, run| run.say(closing.clone()).and_then(|()| run.conclude()))?.swap_remove(0))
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
        self.each(|_, run| run.save())?;
        self.commit_checkpoints()
    }

    fn finish(&mut self, interrupt: &Interrupt) -> Result<bool> {
        self.each(|_, run| run.finish(interrupt))?;
        self.commit_checkpoints().map(|()| true)
    }
}
