//! Steepest descent, with GROMACS's rule for the length of a move. A step is one trial.

use super::landscape::Landscape;
use super::{Descent, LEAST_MOVE};
use crate::Result;
use crate::formats::Sections;
use crate::molecules::dynamics::state::STEP_SIZE;

/// What the step size is multiplied by after a move that lowered the energy, and after one that did not.
const GROWTH: f64 = 1.2;
const SHRINKAGE: f64 = 0.5;

pub struct SteepestDescent {
    /// How far the atom with the greatest force moves next.
    step_size: f64,
}

impl SteepestDescent {
    pub fn new(step_size: f64) -> Self {
        Self { step_size }
    }
}

impl Descent for SteepestDescent {
    fn step(&mut self, landscape: &mut Landscape, _: i64) -> Result<()> {
        let is_sound = landscape.try_move(None, self.step_size / landscape.present.largest_force())?;
        if is_sound && landscape.trial.potential() < landscape.present.potential() {
            landscape.accept();
            self.step_size *= GROWTH;
        } else {
            self.step_size *= SHRINKAGE;
        }
        Ok(())
    }

    fn has_stalled(&self) -> bool {
        self.step_size < LEAST_MOVE
    }

    fn save(&self, sections: &mut Sections) -> Result<()> {
        sections.put(STEP_SIZE, &[self.step_size]);
        Ok(())
    }

    fn restore(&mut self, _: &Landscape, sections: &Sections) -> Result<()> {
        self.step_size = sections.value(STEP_SIZE)?;
        Ok(())
    }
}
