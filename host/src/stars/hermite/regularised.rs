//! Block steps whose bodies may be groups.

use std::time::Duration;

use super::blocks::Blocks;
use super::rows::Rows;
use super::sources::Sources;
use super::state::State;
use crate::stars::groups::{Groups, Snapshot};
use crate::{Error, Result};

/// After a sighting, so many steps are taken one by one. Another is likely, and would end a batch.
const STEPS_AFTER_A_SIGHTING: u32 = 16;

/// Fewer steps before a group is due are not worth bringing the host's rows up to date afterwards.
const LEAST_BATCH: f64 = 4.0;

pub struct Regularised {
    /// Its masses include G, and its rows are its bodies.
    pub blocks: Blocks,
    pub groups: Groups,
    single_steps: u32,
    /// The message of an error that left the groups and the bodies at odds.
    torn: Option<String>,
}

impl Regularised {
    pub fn begin(mut blocks: Blocks, mut groups: Groups, safe_steps: &[f64]) -> Result<Self> {
        blocks.edit(|rows| groups.set_limits(rows))?;
        blocks.survey(safe_steps).map_err(|error| by_row(error, &groups))?;
        let sightings = blocks.engine.take_sightings()?;
        blocks.edit(|rows| groups.begin(rows, &sightings))?;
        let mut run = Self::resume(blocks, groups)?;
        // Stars that will touch within their first step must be a group before it.
        let mut has_changed = run.review(&[], &sightings)?;
        // A review joins each body once, and groups that overlap pull each other wrongly until they are one.
        while has_changed {
            has_changed = run.review(&[], &run.groups.sightings())?;
        }
        Ok(run)
    }

    pub fn resume(mut blocks: Blocks, mut groups: Groups) -> Result<Self> {
        groups.schedule_all(&blocks.engine.rows()?);
        Ok(Self { blocks, groups, single_steps: 0, torn: None })
    }

    pub fn check_fault(&self) -> Result<()> {
        self.blocks.check_fault().map_err(|error| by_row(error, &self.groups))?;
        self.torn.clone().map_or(Ok(()), |message| Err(Error::Invalid(message)))
    }

    /// Takes from one to `most` block steps. The first must end by `limit`.
    pub fn take_steps(&mut self, limit: f64, most: u64, patience: Duration) -> Result<()> {
        let mut advanced = Vec::new();
        let clock = &self.blocks.clock;
        let due = if self.single_steps == 0 { self.groups.earliest_due() } else { clock.now };
        if due - clock.now > LEAST_BATCH * clock.finest_step() {
            self.blocks.take_batch(limit.min(due.next_down()), most, patience)?;
        } else {
            let Blocks { engine, clock, .. } = &mut self.blocks;
            // The device must have brought the rows up to date before it starts on the next forces.
            engine.rows()?;
            engine.anticipate()?;
            let plan = self.groups.plan_step(&engine.rows()?, clock.now + clock.finest_step())?;
            *clock = engine.step(&plan.corrections)?;
            advanced = self.groups.commit(plan);
            self.single_steps = self.single_steps.saturating_sub(1);
        }
        self.check_fault()?;
        let sightings = self.blocks.engine.take_sightings()?;
        if !sightings.is_empty() {
            self.single_steps = STEPS_AFTER_A_SIGHTING;
        } else if advanced.is_empty() {
            return Ok(());
        }
        self.review(&advanced, &sightings).map(drop).inspect_err(|error| self.torn = Some(error.to_string()))
    }

    /// Returns whether any group has formed or parted.
    fn review(&mut self, advanced: &[u32], sightings: &[[u32; 2]]) -> Result<bool> {
        let now = self.blocks.clock.now;
        let changes = self.groups.review(&self.blocks.engine.rows()?, now, advanced, sightings);
        if changes.is_empty() {
            return Ok(false);
        }
        let encounters = self.blocks.encounters;
        let regroup = |rows: &mut Rows, sources: Sources| {
            self.groups.regroup(rows, sources, &encounters, now, &changes)
        };
        self.blocks.regroup(&changes.leaving(), regroup)?;
        Ok(true)
    }

    /// At a time that the steps have just reached.
    pub fn snapshot_at(&mut self, time: f64) -> Result<Snapshot> {
        self.check_fault()?;
        let limit = self.blocks.reached(time)?;
        let plan = self.groups.plan_all(&self.blocks.engine.rows()?, limit)?;
        let planes =
            self.blocks.side_step(limit, &plan.corrections).map_err(|error| by_row(error, &self.groups))?;
        Ok(self.groups.snapshot(plan, &planes))
    }

    pub fn state(&self) -> Result<State> {
        self.check_fault()?;
        let mut state = self.blocks.state()?;
        self.groups.save(&mut state.groups);
        Ok(state)
    }
}

/// An error of the block steps, with stars in place of their bodies.
fn by_row(error: Error, groups: &Groups) -> Error {
    match error {
        Error::Collision { time, body, neighbour, distance } => {
            Error::Collision { time, body: groups.row(body), neighbour: groups.row(neighbour), distance }
        }
        Error::FallIntoCentre { time, body } => Error::FallIntoCentre { time, body: groups.row(body) },
        other => other,
    }
}
