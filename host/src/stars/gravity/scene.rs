//! The bodies of an evaluation: sources, the choice of sinks, the time and the frame.

use kernels_gpu::stars::gravity::{Frame, SCHEMES, Scheme};
use rayon::prelude::*;

use super::cancellation::{may_cancel_jerk, warn_of_cancellation};
use super::frame::Bounds;
use super::sample::Sample;
use super::set::{BodySet, bodies_in, records};
use super::sources::Sources;
use super::{BODIES_A_TASK, Body, Order, Settings, Sinks};
use crate::device::{Buffer, Device};
use crate::error::require;
use crate::parallel::Ranks;
use crate::{MAX_BODIES, Result};

enum Selection {
    Sources,
    Among(Vec<u32>),
    /// Records at time zero.
    Given,
}

pub struct Scene {
    pub device: Device,
    pub settings: Settings,
    pub scheme: &'static Scheme,
    pub sources: Sources,
    selection: Selection,
    /// The sinks, unless they are the sources.
    other_sinks: BodySet,
    given_records: Buffer<f64>,
    /// About the centre that the sources were loaded with.
    pub bounds: Bounds,
    pub sample: Sample,
    /// Jerk is checked for cancellation once a body is faster than this.
    checked_speed: f64,
    pub time: f64,
    pub ranks: Ranks,
    /// Tells these bodies from any that the ranks loaded before.
    pub loaded_at: u64,
}

fn check_count(count: usize) -> Result<()> {
    require!(count <= MAX_BODIES, "{count} bodies are more than the limit of {MAX_BODIES}");
    Ok(())
}

pub(crate) fn check_bodies(bodies: &[Body]) -> Result<()> {
    check_count(bodies.len())?;
    let checks = bodies.par_iter().enumerate().with_min_len(BODIES_A_TASK);
    checks.find_map_first(|(index, body)| body.check(index).err()).map_or(Ok(()), Err)
}

impl Scene {
    pub fn new(device: &Device, settings: Settings, sources: &[Body]) -> Result<Self> {
        settings.check()?;
        check_bodies(sources)?;
        let scheme = &SCHEMES[settings.order as usize][settings.precision as usize];
        Ok(Self {
            device: device.clone(),
            settings,
            scheme,
            sources: Sources::new(device, settings.order, scheme, sources)?,
            selection: Selection::Sources,
            other_sinks: BodySet::new(device, scheme)?,
            given_records: device.buffer(0)?,
            bounds: Bounds::around(sources),
            sample: Sample::of(sources),
            checked_speed: 0.0,
            time: 0.0,
            ranks: Ranks::default(),
            loaded_at: 0,
        })
    }

    pub fn update(&mut self, changes: &[(u32, Body)]) -> Result<()> {
        for (address, body) in changes {
            self.check_address(*address)?;
            body.check(*address as usize)?;
        }
        for (address, body) in changes {
            self.bounds.include_source(body);
            self.sample.update(*address, body);
        }
        let renamed = self.sources.update(changes)?;
        if let Selection::Among(addresses) = &self.selection {
            self.other_sinks.invalidate();
            if renamed {
                self.other_sinks.ids.write(0, &self.sources.ids_at(addresses))?;
            }
        }
        Ok(())
    }

    pub fn set_time(&mut self, time: f64) -> Result<()> {
        require!(time.is_finite(), "the time is {time}");
        self.time = time;
        self.sources.set.invalidate();
        self.other_sinks.invalidate();
        Ok(())
    }

    pub fn select(&mut self, sinks: Sinks) -> Result<()> {
        match sinks {
            Sinks::Sources => self.selection = Selection::Sources,
            Sinks::Among(addresses) => {
                check_count(addresses.len())?;
                addresses.iter().try_for_each(|&address| self.check_address(address))?;
                // If the device has no room, what is left is the sources.
                self.selection = Selection::Sources;
                self.other_sinks.enrol(addresses, &self.sources.ids_at(addresses))?;
                self.selection = Selection::Among(addresses.to_vec());
            }
            Sinks::Given(bodies) => {
                check_bodies(bodies)?;
                bodies.iter().for_each(|body| self.bounds.include_sink(body));
                self.selection = Selection::Sources;
                let now = bodies.iter().map(|body| Body { time: 0.0, mass: 0.0, ..*body });
                self.given_records.assign(&records(now, self.settings.order))?;
                let (rows, ids): (Vec<u32>, Vec<u32>) = (0..).zip(bodies.iter().map(|body| body.id)).unzip();
                self.other_sinks.enrol(&rows, &ids)?;
                self.selection = Selection::Given;
            }
        }
        Ok(())
    }

    fn check_address(&self, address: u32) -> Result<()> {
        let count = self.sources.len();
        require!((address as usize) < count, "there is no source at address {address}: there are {count}");
        Ok(())
    }

    /// Predicts whatever is out of date, and returns the frame that it is rounded in.
    pub fn prepare(&mut self) -> Result<Frame> {
        let Settings { order, softening, .. } = self.settings;
        let may_have_strayed = self.scheme.rounded_quads > 0 && self.sample.may_have_moved(self.time);
        let bounds = if may_have_strayed {
            self.bounds.following(self.sample.at(self.time, order))
        } else {
            self.bounds
        };
        let frame = bounds.frame(order, softening);
        self.sources.predict(self.time, frame)?;
        let (records, time) = match self.selection {
            Selection::Sources => return Ok(frame),
            Selection::Among(_) => (self.sources.records.span(), self.time),
            Selection::Given => (self.given_records.span(), 0.0),
        };
        // SAFETY: `select` enrolled addresses that these records have.
        unsafe { self.other_sinks.predict(records, time, frame) }?;
        Ok(frame)
    }

    /// Whether jerk comes from `f32` terms that no kernel checks. From order 6 on, the check of snap covers it.
    pub fn has_unchecked_jerk(&self) -> bool {
        self.scheme.rounded_quads > 0 && self.settings.order == Order::Four
    }

    /// Warns, once at most, if the sources' jerks cancel too far. It reads them only if some are suspiciously fast.
    pub fn check_jerk(&mut self) -> Result<()> {
        let top_speed = self.bounds.top_speed();
        if !self.has_unchecked_jerk() || top_speed <= self.checked_speed {
            return Ok(());
        }
        let Settings { order, softening, g, .. } = self.settings;
        let count = self.sources.set.count as usize;
        let sample = self.sample.at(self.time, order);
        let mean_mass = sample.iter().map(|body| body.mass).sum::<f64>() / sample.len() as f64;
        let mass = self.bounds.heaviest.max(mean_mass * count as f64);
        if may_cancel_jerk(&sample, count, g * mass, top_speed) {
            let mut bodies = bodies_in(&self.sources.records.read(self.sources.records.len())?, order);
            bodies.iter_mut().for_each(|body| *body = body.predicted(self.time, order));
            bodies.iter_mut().zip(&self.sources.ids).for_each(|(body, &id)| body.id = id);
            let warned = warn_of_cancellation(&bodies, order, softening);
            self.checked_speed = if warned { f64::INFINITY } else { 2.0 * top_speed };
        }
        Ok(())
    }

    pub fn sinks_are_sources(&self) -> bool {
        matches!(self.selection, Selection::Sources)
    }

    pub fn sinks(&self) -> &BodySet {
        if self.sinks_are_sources() { &self.sources.set } else { &self.other_sinks }
    }

    /// Where the sink at `place` on the device stands in the caller's arrays.
    pub fn row_of(&self, place: usize) -> usize {
        if self.sinks_are_sources() { self.sources.roster[place] as usize } else { place }
    }

    /// What the caller calls the sink in `row`: its address if it is a source.
    pub fn name_of(&self, row: usize) -> usize {
        match &self.selection {
            Selection::Among(addresses) => addresses[row] as usize,
            _ => row,
        }
    }

    /// Values for the sinks in the caller's order, from a function of their place on the device.
    pub fn in_rows<T: Clone + Default>(&self, value: impl Fn(usize) -> T) -> Vec<T> {
        let mut rows = vec![T::default(); self.sinks().count as usize];
        for place in 0..rows.len() {
            rows[self.row_of(place)] = value(place);
        }
        rows
    }
}
