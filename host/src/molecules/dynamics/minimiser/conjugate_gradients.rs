//! Conjugate gradients (Polak & Ribière 1969), with GROMACS's rule for the first trial. A step is one line search.

use std::f64::consts::GOLDEN_RATIO;

use super::landscape::Landscape;
use super::line_search::search_line;
use super::vectors::Vectors;
use super::{Descent, LEAST_MOVE};
use crate::Result;
use crate::formats::Sections;

/// The names of its sections, which are part of the checkpoint's format.
const DIRECTION: &str = "cg/direction";
const NUMBERS: &str = "cg/numbers";

/// A greater weight on the last direction means that the energy is far from a parabola.
const MOST_BETA: f64 = 5.0;

pub struct ConjugateGradients {
    restart_interval: Option<i64>,
    /// The direction of the last line search.
    direction: Vectors,
    /// Its weight in the next.
    beta: f64,
    /// The next first trial, in units of the direction. Zero once it has stalled.
    length: f64,
}

impl ConjugateGradients {
    /// The first move of all atoms together is `step_size` long.
    pub fn new(landscape: &Landscape, step_size: f64, restart_interval: Option<i64>) -> Result<Self> {
        let length = step_size / landscape.present.measures.product.sqrt();
        Ok(Self { restart_interval, direction: landscape.algebra.zeros()?, beta: 0.0, length })
    }
}

impl Descent for ConjugateGradients {
    fn step(&mut self, landscape: &mut Landscape, step: i64) -> Result<()> {
        let Landscape { algebra, present, .. } = &*landscape;
        algebra.add(&mut self.direction, self.beta, 1.0, &present.forces)?;
        let along = algebra.measure(&self.direction, &present.forces)?;
        let is_along_forces = std::mem::take(&mut self.beta) == 0.0;
        if along.product <= 0.0 && !is_along_forces {
            return self.step(landscape, step);
        }
        let first = self.length;
        let is_lost = first * along.longest_squared.sqrt() < LEAST_MOVE;
        let found =
            if is_lost { None } else { search_line(landscape, &self.direction, -along.product, first)? };
        let goes_on_down = found.is_some_and(|found| found.length == first && found.slope < 0.0);
        self.length *= if goes_on_down { GOLDEN_RATIO } else { GOLDEN_RATIO.recip() };
        if found.is_none() {
            self.length = if is_along_forces { 0.0 } else { self.length };
            return Ok(());
        }
        let Landscape { algebra, present, trial, .. } = &*landscape;
        if self.restart_interval.is_none_or(|interval| step % interval != 0) {
            let beta = (trial.measures.product - algebra.dot(&trial.forces, &present.forces)?)
                / present.measures.product;
            self.beta = if beta.abs() > MOST_BETA { 0.0 } else { beta };
        }
        landscape.accept();
        Ok(())
    }

    fn has_stalled(&self) -> bool {
        self.length == 0.0
    }

    fn save(&self, sections: &mut Sections) -> Result<()> {
        sections.put(NUMBERS, &[self.beta, self.length]);
        sections.put(DIRECTION, &self.direction.read(self.direction.len())?);
        Ok(())
    }

    fn restore(&mut self, landscape: &Landscape, sections: &Sections) -> Result<()> {
        [self.beta, self.length] = sections.value(NUMBERS)?;
        self.direction = landscape.algebra.restored(sections, DIRECTION)?;
        Ok(())
    }
}
