//! Minimisation. The atoms stay on the device, and the host sees only the numbers that it decides by.

mod conjugate_gradients;
mod landscape;
mod lbfgs;
mod line_search;
mod steepest_descent;
mod vectors;

use std::time::{Duration, Instant};

use super::description::{MinimisationMethod, MinimisationOptions, RunDescription};
use super::state::{POSITIONS, STEPS, Steps};
use super::updater::read_vectors;
use super::{Minimum, Observation, Start, Term, Wanted};
use crate::formats::Sections;
use crate::{Device, Result};
use conjugate_gradients::ConjugateGradients;
use landscape::Landscape;
use lbfgs::Lbfgs;
use steepest_descent::SteepestDescent;

/// A shorter move than this, in nm, is lost in the rounding of the positions.
const LEAST_MOVE: f64 = 1e-6;

/// A way down.
trait Descent: Send {
    /// Takes the step of that number, which need not move the atoms.
    fn step(&mut self, landscape: &mut Landscape, step: i64) -> Result<()>;

    /// Whether it can get no lower in single precision.
    fn has_stalled(&self) -> bool;

    fn save(&self, sections: &mut Sections) -> Result<()>;

    fn restore(&mut self, landscape: &Landscape, sections: &Sections) -> Result<()>;
}

pub struct Minimiser {
    landscape: Landscape,
    descent: Box<dyn Descent>,
    tolerance: f64,
    pub step: i64,
    pub terms: Vec<Term>,
}

impl Minimiser {
    pub fn new(
        device: &Device,
        run: &RunDescription,
        options: MinimisationOptions,
        start: Start,
    ) -> Result<Self> {
        let saved = start.saved;
        let step = saved
            .map_or(Ok(run.system.first_step), |sections| Steps::of(sections).map(|steps| steps.next))?;
        let landscape = Landscape::new(device, run, start, step)?;
        let mut descent: Box<dyn Descent> = match options.method {
            MinimisationMethod::SteepestDescent => Box::new(SteepestDescent::new(options.step_size)),
            MinimisationMethod::ConjugateGradients { restart_interval } => {
                Box::new(ConjugateGradients::new(&landscape, options.step_size, restart_interval)?)
            }
            MinimisationMethod::Lbfgs { corrections } => {
                Box::new(Lbfgs::new(&landscape, options.step_size, corrections)?)
            }
        };
        if let Some(sections) = saved {
            descent.restore(&landscape, sections)?;
        }
        let mut terms = Vec::new();
        landscape.present.list(&mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
        Ok(Self { landscape, descent, tolerance: options.tolerance, step, terms })
    }

    pub fn minimum(&self) -> Minimum {
        let present = &self.landscape.present;
        let largest_force = present.largest_force();
        let converged = largest_force < self.tolerance || largest_force == 0.0;
        Minimum {
            has_ended: converged || self.descent.has_stalled(),
            converged,
            potential: present.potential(),
            largest_force,
            atom: present.measures.atom as usize,
            rms_force: (present.measures.product / present.forces.len() as f64).sqrt(),
        }
    }

    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        let started = Instant::now();
        while self.step < until && !self.minimum().has_ended {
            self.take_step()?;
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(self.step >= until || self.minimum().has_ended)
    }

    fn take_step(&mut self) -> Result<()> {
        if !self.minimum().has_ended {
            self.landscape.step = self.step;
            self.descent.step(&mut self.landscape, self.step)?;
        }
        self.step += 1;
        Ok(())
    }

    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        let Landscape { field, present, globals, .. } = &self.landscape;
        let mut energies = Vec::new();
        if wanted.energies {
            present.list(&mut |_, _, value| energies.push(value));
        }
        let positions = if wanted.positions { read_vectors(&present.positions)? } else { Vec::new() };
        let observation = Observation {
            step: self.step,
            time: self.step as f64,
            box_vectors: globals.box_vectors,
            energies,
            free_energy: present.potentials.free_energy.clone().filter(|_| wanted.energies),
            positions: field.unwrapped(&globals.box_vectors, positions),
            forces: if wanted.forces { read_vectors(&present.forces)? } else { Vec::new() },
            ..Observation::default()
        };
        self.take_step().map(|()| observation)
    }

    pub fn state(&self) -> Result<Sections> {
        let mut sections = Sections::default();
        sections.put(STEPS, &[Steps { next: self.step, saved: self.step }]);
        sections.put(POSITIONS, &read_vectors(&self.landscape.present.positions)?);
        self.descent.save(&mut sections)?;
        self.landscape.field.save(&mut sections)?;
        Ok(sections)
    }
}
