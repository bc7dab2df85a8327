//! Direct-summation gravity, with up to three time derivatives, in three precisions.
//!
//! A [`Gravity`] keeps *sources* on its device, each at an *address*: its place in the list that was loaded.
//! It predicts them to a common time there, and sums their fields at any set of *sinks*.
//!
//! ```
//! use mote::gravity::{Body, Gravity, Settings, Sinks};
//! use mote::{Device, DeviceChoice};
//!
//! let sun = Body { id: 0, mass: 1.0, velocity: [1.0, 0.0, 0.0], ..Body::default() };
//! let probe = Body { id: 1, position: [4.0, 0.0, 0.0], ..Body::default() };
//!
//! let mut gravity = Gravity::new(&Device::open(DeviceChoice::Auto)?, Settings::default(), &[sun])?;
//! gravity.predict(2.0)?;
//! gravity.select(Sinks::Given(&[probe]))?;
//! assert!((gravity.fields()?.potential[0] + 0.5).abs() < 1e-15);
//! # Ok::<(), mote::Error>(())
//! ```

mod borrowed;
mod cancellation;
mod cpu;
mod forces;
mod frame;
mod launch;
mod neighbours;
pub mod oracle;
mod plan;
mod redo;
mod sample;
mod scene;
mod set;
mod shared;
mod sources;
mod strips;
mod survey;
mod tuning;
mod types;

#[doc(hidden)]
pub use borrowed::{BorrowedBodies, fill_borrowed};
pub use neighbours::MAX_NEIGHBOURS;
pub use types::{Body, Fields, Nearest, Neighbours, Order, Precision, Settings, Sinks};

use rayon::prelude::*;

use crate::device::DeviceKind;
use crate::error::require;
use crate::parallel::Ranks;
use crate::tune::Cache;
use crate::{Device, Error, Particles, Result};
pub(crate) use cancellation::{Cancellation, may_cancel_jerk, warn_of_cancellation};
use forces::Forces;
pub(crate) use forces::lightest_paired;
pub(crate) use frame::Bounds;
pub(crate) use launch::{add_untuned, has_mutual_plan, pair_cost};
use neighbours::Search;
pub(crate) use plan::Algorithm;
pub(crate) use sample::{Spread, stride_for};
use scene::Scene;
pub(crate) use scene::check_bodies;
pub(crate) use tuning::Tuning;

/// Fewer bodies are not worth waking a thread to copy or check.
pub(crate) const BODIES_A_TASK: usize = 1 << 13;

/// Sources on a device, and the fields that they make.
///
/// Evaluations tune themselves as they go. A call that refuses its arguments changes nothing.
pub struct Gravity {
    scene: Scene,
    forces: Forces,
    search: Search,
    pub(crate) tuning: Tuning,
    /// The results on the device are, or will be, those of the scene as it is.
    started: bool,
}

impl Gravity {
    /// Loads sources. The time starts at zero, and the sinks are the sources.
    pub fn new(device: &Device, settings: Settings, sources: &[Body]) -> Result<Self> {
        Ok(Self {
            scene: Scene::new(device, settings, sources)?,
            forces: Forces::new(device)?,
            search: Search::new(device)?,
            tuning: Tuning::new(Cache::of_user()),
            started: false,
        })
    }

    /// Loads particles as sources, each with its row as its id. See [`bodies_of`].
    pub fn of_particles(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        Self::new(device, settings, &bodies_of(device, settings, particles)?)
    }

    /// Overwrites the sources at some addresses. If an address comes twice, the later body stays.
    pub fn update(&mut self, changes: &[(u32, Body)]) -> Result<()> {
        require!(self.scene.ranks.is_alone(), "sources that ranks share cannot be changed");
        self.started = false;
        self.scene.update(changes)
    }

    /// Sets the time to which sources are predicted, each by its Taylor series.
    pub fn predict(&mut self, time: f64) -> Result<()> {
        self.started = false;
        self.scene.set_time(time)
    }

    /// Chooses the sinks of the evaluations to come.
    pub fn select(&mut self, sinks: Sinks) -> Result<()> {
        require!(self.scene.ranks.is_alone(), "sinks that ranks share cannot be chosen");
        self.started = false;
        self.scene.select(sinks)
    }

    /// Starts an evaluation, and on a GPU returns without waiting for it.
    pub fn start(&mut self) -> Result<()> {
        self.started = false;
        self.order_evaluation()?;
        self.forces.start(&mut self.scene, &mut self.tuning)?;
        self.started = true;
        Ok(())
    }

    /// The fields at the sinks: those of the evaluation that was started, or else of a new one.
    ///
    /// At order 4 in `f32` it logs a warning, once, if it finds that a tight binary spoils the other bodies' jerk.
    pub fn fields(&mut self) -> Result<Fields> {
        let fields = self.finite_fields()?;
        self.scene.check_jerk()?;
        Ok(fields)
    }

    fn finite_fields(&mut self) -> Result<Fields> {
        if !self.started {
            self.start()?;
        }
        self.started = false;
        let fields = self.forces.read(&self.scene)?;
        let is_finite = |row: usize| {
            let mut vectors = fields.vectors().into_iter().filter_map(|vectors| vectors.get(row));
            fields.potential[row].is_finite() && vectors.all(|vector| vector.iter().all(|x| x.is_finite()))
        };
        match (0..fields.potential.len()).find(|&row| !is_finite(row)) {
            Some(row) => Err(self.explain_infinity(row)?),
            None => Ok(fields),
        }
    }

    /// Like [`fields`](Self::fields), but the stored sources first make room for the sums.
    fn into_fields(mut self) -> Result<Fields> {
        self.scene.prepare()?;
        self.scene.device.synchronize()?;
        self.scene.sources.records = self.scene.device.buffer(0)?;
        self.finite_fields()
    }

    /// Each sink's nearest source, and all sources whose squared distance is less than `radius_squared(sink)`.
    ///
    /// Distances are unsoftened and exact in `f64`, whatever the precision. Lists may have any length, up to
    /// [`MAX_NEIGHBOURS`] in all.
    pub fn neighbours(&mut self, radius_squared: impl Fn(usize) -> f64) -> Result<Neighbours> {
        self.search.run(&mut self.scene, radius_squared)
    }

    /// Sets where the autotuner keeps its winners, which by default is [`Cache::of_user`], and starts afresh.
    pub fn set_cache(&mut self, cache: Option<Cache>) {
        self.tuning = Tuning::new(cache);
    }

    /// Whether the autotuner has a winner for problems like the last evaluation.
    pub fn is_tuned(&self) -> bool {
        self.tuning.latest().all(|tuner| tuner.is_complete())
    }

    /// Calls `check` once for each candidate of the autotuner, with its name and the fields that it gives.
    pub fn for_each_candidate(&mut self, mut check: impl FnMut(&str, Fields)) -> Result<()> {
        let mut number = 0;
        loop {
            self.tuning.pinned = Some(number);
            let started = self.start();
            self.tuning.pinned = None;
            let fields = started.and_then(|()| self.fields())?;
            check(&self.tuning.plans(), fields);
            number += 1;
            if number >= self.tuning.candidate_count() {
                return Ok(());
            }
        }
    }

    /// Does the device's part of the last neighbour search again, for timing.
    pub(crate) fn repeat_search(&mut self) -> Result<()> {
        self.search.repeat(&mut self.scene)
    }

    fn explain_infinity(&mut self, row: usize) -> Result<Error> {
        let sink = self.scene.name_of(row);
        let Some(nearest) = self.neighbours(|_| 0.0)?.nearest[row] else {
            return Ok(Error::Invalid(format!(
                "the prediction for body {sink} (counted from 0) is not finite"
            )));
        };
        let source_address = nearest.address as usize;
        let distance = nearest.distance_squared.sqrt();
        Ok(match distance == 0.0 && self.scene.settings.softening == 0.0 {
            true => Error::Coincident { sink, source_address },
            false => Error::Overflow { sink, source_address, distance },
        })
    }
}

/// Particles as bodies at time zero, each with its row as its id.
///
/// Orders 6 and 8 need each body's acceleration and jerk, which this finds by an evaluation of lower order.
/// That is always in double: the rounding error of a binary's accelerations could exceed every other body's.
pub fn bodies_of(device: &Device, settings: Settings, particles: &Particles) -> Result<Vec<Body>> {
    shared_bodies_of(device, &Ranks::default(), settings, particles)
}

pub(crate) fn shared_bodies_of(
    device: &Device,
    ranks: &Ranks,
    settings: Settings,
    particles: &Particles,
) -> Result<Vec<Body>> {
    let mut bodies = plain_bodies_of(particles)?;
    if let Some(&order) = settings.order.rates().checked_sub(2).and_then(|lower| Order::ALL.get(lower)) {
        let exact = Settings { order, precision: Precision::Double, ..settings };
        let fields = fields_once(device, ranks, exact, &bodies)?;
        adopt_rates(&mut bodies, &fields);
    }
    Ok(bodies)
}

/// One evaluation, in as little memory as can be.
pub(crate) fn fields_once(
    device: &Device,
    ranks: &Ranks,
    settings: Settings,
    bodies: &[Body],
) -> Result<Fields> {
    Gravity::lead(device, ranks, settings, bodies)?.into_fields()
}

/// The precision of the evaluations that start and measure a `run` of `bodies`. It is double, unless that would
/// take longer than the run's own `f32` steps.
pub(crate) fn measuring_precision(device: &Device, run: Precision, bodies: usize) -> Precision {
    // Few bodies are quick in double on any card, and their roundings would not average out.
    let few = if device.info().kind == DeviceKind::Gpu { 8192 } else { 256 };
    let is_costly = device.info().has_slow_fp64() && run != Precision::Double && bodies > few;
    if is_costly { Precision::DoubleSingle } else { Precision::Double }
}

/// Without any derivatives.
pub(crate) fn plain_bodies_of(particles: &Particles) -> Result<Vec<Body>> {
    let Particles { mass, position, velocity } = particles;
    let lengths = [mass.len(), position.len(), velocity.len()];
    require!(lengths == [mass.len(); 3], "masses, positions and velocities differ in number: {lengths:?}");
    let body = |row: usize| Body {
        id: row as u32,
        mass: mass[row],
        position: position[row],
        velocity: velocity[row],
        ..Body::default()
    };
    Ok((0..particles.len()).into_par_iter().with_min_len(BODIES_A_TASK).map(body).collect())
}

/// Gives each body the acceleration and derivatives of the field at it.
pub(crate) fn adopt_rates(bodies: &mut [Body], fields: &Fields) {
    bodies.par_iter_mut().enumerate().with_min_len(BODIES_A_TASK).for_each(|(row, body)| {
        let found = fields.vectors().into_iter().filter_map(|vectors| vectors.get(row));
        body.derivatives.iter_mut().zip(found).for_each(|(derivative, vector)| *derivative = *vector);
    });
}
