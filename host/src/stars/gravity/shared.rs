//! Gravity across ranks. Each holds all bodies and takes a share of the pairs, and their sums are added up.

use std::iter::once;

use super::neighbours::check_total;
use super::{Body, Gravity, Nearest, Neighbours, Order, Precision, Settings, Sinks};
use crate::parallel::{Ranks, Reduction, Task};
use crate::tune::Search;
use crate::{Device, Particles, Result};

impl Settings {
    pub(crate) fn to_numbers(self) -> [f64; 5] {
        let Self { order, precision, softening, g, deterministic } = self;
        [(order as u8).into(), (precision as u8).into(), softening, g, deterministic.into()]
    }

    pub(crate) fn from_numbers(numbers: &[f64]) -> Self {
        Self {
            order: Order::ALL[numbers[0] as usize],
            precision: Precision::ALL[numbers[1] as usize],
            softening: numbers[2],
            g: numbers[3],
            deterministic: numbers[4] != 0.0,
        }
    }

    /// How many vectors of a body at time zero go into its pairs or into the frame.
    fn vectors_sent(&self) -> usize {
        1 + self.order.rates().max(1)
    }
}

impl Gravity {
    /// Like [`of_particles`](Self::of_particles), with the followers of `ranks` sharing the work.
    ///
    /// They hold the bodies that were loaded last, which cannot be changed or chosen from.
    #[doc(hidden)]
    pub fn shared(device: &Device, ranks: &Ranks, settings: Settings, particles: &Particles) -> Result<Self> {
        Self::lead(device, ranks, settings, &super::shared_bodies_of(device, ranks, settings, particles)?)
    }

    /// `bodies` are as `bodies_of` gives them.
    pub(crate) fn lead(device: &Device, ranks: &Ranks, settings: Settings, bodies: &[Body]) -> Result<Self> {
        if ranks.is_alone() {
            return Self::new(device, settings, bodies);
        }
        let rows = bodies.iter().flat_map(|body| {
            once(&body.mass).chain(body.motion().take(settings.vectors_sent()).flatten()).copied()
        });
        let numbers: Vec<f64> = settings.to_numbers().into_iter().chain(rows).collect();
        ranks.order(Task::LoadGravity, &numbers)?;
        Self::load(device, ranks, &numbers)
    }

    /// All ranks start from the same numbers, so they round them in the same frame.
    pub(crate) fn load(device: &Device, ranks: &Ranks, numbers: &[f64]) -> Result<Self> {
        let settings = Settings::from_numbers(numbers);
        let rows = numbers[settings.to_numbers().len()..].chunks(1 + 3 * settings.vectors_sent());
        let bodies = rows.zip(0..).map(|(row, id)| {
            let mut body = Body { id, mass: row[0], ..Body::default() };
            let motion = [&mut body.position, &mut body.velocity].into_iter().chain(&mut body.derivatives);
            motion.zip(row[1..].chunks(3)).for_each(|(vector, sent)| vector.copy_from_slice(sent));
            body
        });
        let mut gravity = Self::new(device, settings, &bodies.collect::<Vec<_>>())?;
        gravity.scene.ranks = ranks.clone();
        gravity.scene.loaded_at = ranks.traffic()[0];
        Ok(gravity)
    }

    pub(super) fn order_evaluation(&self) -> Result<()> {
        let is_exhaustive = self.tuning.search == Search::Exhaustive;
        self.scene.ranks.order(Task::Evaluate, &[self.scene.time, is_exhaustive.into()])
    }

    /// A follower's part of the evaluation that was ordered with these numbers.
    pub(crate) fn join_evaluation(&mut self, numbers: &[f64]) -> Result<()> {
        self.tuning.search = if numbers[1] == 0.0 { Search::Race } else { Search::Exhaustive };
        self.predict(numbers[0])?;
        self.start()
    }

    /// Like [`neighbours`](Self::neighbours) with one radius, but each rank searches for a share of the sinks.
    #[doc(hidden)]
    pub fn shared_neighbours(&mut self, radius_squared: f64) -> Result<Neighbours> {
        let ranks = self.scene.ranks.clone();
        if ranks.is_alone() {
            return self.neighbours(|_| radius_squared);
        }
        ranks.order(Task::FindNeighbours, &[self.scene.time, radius_squared])?;
        self.started = false;
        self.scene
            .select(Sinks::Among(&ranks.share().of(self.scene.sources.len() as u32).collect::<Vec<_>>()))?;
        let found = self.neighbours(|_| radius_squared);
        self.scene.select(Sinks::Sources)?;
        let Neighbours { nearest, offsets, addresses } = found?;

        let mut total = [addresses.len() as f64];
        ranks.reduce(&mut total, Reduction::Sum, self.scene.loaded_at)?;
        check_total(total[0] as usize)?;
        let rows = nearest.iter().zip(offsets.windows(2)).map(|(near, ends)| {
            let (address, squared) =
                near.map_or((-1.0, 0.0), |near| (near.address.into(), near.distance_squared));
            [address, squared, (ends[1] - ends[0]) as f64]
        });
        let rows = ranks.gather(&rows.collect::<Vec<_>>())?;
        let addresses = ranks.gather(&addresses)?;

        let near = |&[address, distance_squared, _]: &[f64; 3]| {
            (address >= 0.0).then_some(Nearest { address: address as u32, distance_squared })
        };
        let ends = rows.iter().scan(0, |end, row| {
            *end += row[2] as usize;
            Some(*end)
        });
        Ok(Neighbours {
            nearest: rows.iter().map(near).collect(),
            offsets: once(0).chain(ends).collect(),
            addresses,
        })
    }

    /// A follower's part of the search that was ordered with these numbers.
    pub(crate) fn join_search(&mut self, numbers: &[f64]) -> Result<()> {
        self.predict(numbers[0])?;
        self.shared_neighbours(numbers[1]).map(drop)
    }
}
