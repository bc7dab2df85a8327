//! The lists as the host reads them, for the few bodies that leave the block steps or enter them.

use std::collections::BTreeMap;

use kernels_gpu::stars::ahmad_cohen::layout::{Distant, Interval};

use super::inheritance::Inheritance;
use super::lists::ListBuffers;
use super::tree::LEAST_HORIZON;
use crate::Result;
use crate::stars::hermite::rows::{Move, Point, Rates, StarMove, rates_of};

pub struct Listed<'a> {
    interval: Interval,
    lists: &'a ListBuffers,
    inheritance: &'a mut Inheritance,
    /// The entries and the regular field of each home that has been read.
    read: BTreeMap<u32, (Vec<u32>, Distant)>,
}

impl<'a> Listed<'a> {
    pub(super) fn new(interval: Interval, lists: &'a ListBuffers, inheritance: &'a mut Inheritance) -> Self {
        Self { interval, lists, inheritance, read: BTreeMap::new() }
    }

    /// It must come before anything is asked about these `bodies`.
    pub fn read(&mut self, bodies: &[u32]) -> Result<()> {
        for home in bodies.iter().map(|&body| self.inheritance.links(body).home) {
            if !self.read.contains_key(&home) {
                self.read.insert(home, self.lists.read(home)?);
            }
        }
        Ok(())
    }

    pub fn follow(&mut self, moves: &[Move], stars: &[StarMove]) {
        self.inheritance.follow(moves, stars, self.lists.count());
    }

    /// Bodies, each with the share of its mass that is not in the regular field. One may come more than once.
    pub fn neighbours(&self, body: u32) -> impl Iterator<Item = (u32, f64)> {
        let (entries, _) = &self.read[&self.inheritance.links(body).home];
        entries.iter().flat_map(|&entry| self.inheritance.heirs_of(entry))
    }

    /// The regular field at a `body` that is `sink` at `time`, in longest steps of this `unit`.
    pub fn regular(&self, body: u32, sink: &Point, time: f64, unit: f64) -> Rates {
        let (_, distant) = &self.read[&self.inheritance.links(body).home];
        rates_of(&distant.extrapolated::<_, true>(&self.interval, (time - self.interval.start) * unit, sink))
    }

    /// In longest steps: no body outside a list covers its distance sooner.
    pub fn horizon(&self) -> f64 {
        LEAST_HORIZON * self.interval.length
    }
}
