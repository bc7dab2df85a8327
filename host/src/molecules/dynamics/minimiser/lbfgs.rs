//! BFGS with a limited memory (Nocedal 1980), with GROMACS's rule for the first trial. A step is one line search.

use std::collections::VecDeque;

use super::landscape::Landscape;
use super::line_search::search_line;
use super::vectors::{Algebra, Vectors};
use super::{Descent, LEAST_MOVE};
use crate::Result;
use crate::formats::Sections;

/// The names of its sections, which are part of the checkpoint's format.
const CURVATURES: &str = "l-bfgs/curvatures";
const STALLED: &str = "l-bfgs/stalled";

fn sections_of(correction: usize) -> [String; 2] {
    ["move", "gradient"].map(|part| format!("l-bfgs/{part}-{correction}"))
}

/// What one step has shown of the curvature.
struct Correction {
    /// How the positions changed.
    moved: Vectors,
    /// How the gradient changed.
    gradient: Vectors,
    /// Their product.
    curvature: f64,
}

pub struct Lbfgs {
    /// `emstep`: no trial raises a coordinate by more.
    step_size: f64,
    most_corrections: usize,
    /// The latest comes first.
    corrections: VecDeque<Correction>,
    direction: Vectors,
    has_stalled: bool,
}

impl Lbfgs {
    pub fn new(landscape: &Landscape, step_size: f64, most_corrections: usize) -> Result<Self> {
        let direction = landscape.algebra.zeros()?;
        Ok(Self { step_size, most_corrections, corrections: VecDeque::new(), direction, has_stalled: false })
    }

    /// Makes the direction the estimate of the Hessian's inverse, times the forces.
    fn aim(&mut self, algebra: &Algebra, forces: &Vectors) -> Result<()> {
        let direction = &mut self.direction;
        algebra.add(direction, 0.0, 1.0, forces)?;
        let Some(latest) = self.corrections.front() else { return Ok(()) };
        let mut shares = Vec::new();
        for Correction { moved, gradient, curvature } in &self.corrections {
            let share = algebra.dot(moved, direction)? / curvature;
            algebra.add(direction, 1.0, -share, gradient)?;
            shares.push(share);
        }
        algebra.scale(direction, latest.curvature / algebra.dot(&latest.gradient, &latest.gradient)?)?;
        for (Correction { moved, gradient, curvature }, share) in self.corrections.iter().zip(shares).rev() {
            let taken_back = algebra.dot(gradient, direction)? / curvature;
            algebra.add(direction, 1.0, share - taken_back, moved)?;
        }
        Ok(())
    }

    /// Remembers the move of `length` times the direction, from the present positions to the trial.
    fn remember(&mut self, Landscape { algebra, present, trial, .. }: &Landscape, length: f64) -> Result<()> {
        let is_full = self.corrections.len() >= self.most_corrections;
        let (mut moved, mut gradient) = match self.corrections.pop_back_if(|_| is_full) {
            Some(oldest) => (oldest.moved, oldest.gradient),
            None => (algebra.zeros()?, algebra.zeros()?),
        };
        algebra.add(&mut moved, 0.0, length, &self.direction)?;
        algebra.add(&mut gradient, 0.0, 1.0, &present.forces)?;
        algebra.add(&mut gradient, 1.0, -1.0, &trial.forces)?;
        self.corrections.push_front(Correction {
            curvature: algebra.dot(&moved, &gradient)?,
            moved,
            gradient,
        });
        Ok(())
    }
}

impl Descent for Lbfgs {
    fn step(&mut self, landscape: &mut Landscape, _: i64) -> Result<()> {
        let Landscape { algebra, present, .. } = &*landscape;
        self.aim(algebra, &present.forces)?;
        let along = algebra.measure(&self.direction, &present.forces)?;
        let mut length =
            if self.corrections.is_empty() { present.measures.product.sqrt().recip() } else { 1.0 };
        let goes_down = along.product > 0.0 && along.product.is_finite();
        while goes_down && length * along.greatest_part > self.step_size {
            length *= 0.1;
        }
        let is_worth_trying = goes_down && length * along.longest_squared.sqrt() >= LEAST_MOVE;
        let found = if is_worth_trying {
            search_line(landscape, &self.direction, -along.product, length)?
        } else {
            None
        };
        match found {
            Some(found) => {
                self.remember(landscape, found.length)?;
                landscape.accept();
            }
            None => {
                self.has_stalled = self.corrections.is_empty();
                self.corrections.clear();
            }
        }
        Ok(())
    }

    fn has_stalled(&self) -> bool {
        self.has_stalled
    }

    fn save(&self, sections: &mut Sections) -> Result<()> {
        sections.put(STALLED, &[u8::from(self.has_stalled)]);
        sections
            .put(CURVATURES, &Vec::from_iter(self.corrections.iter().map(|correction| correction.curvature)));
        for (index, Correction { moved, gradient, .. }) in self.corrections.iter().enumerate() {
            for (name, vectors) in sections_of(index).iter().zip([moved, gradient]) {
                sections.put(name, &vectors.read(vectors.len())?);
            }
        }
        Ok(())
    }

    fn restore(&mut self, landscape: &Landscape, sections: &Sections) -> Result<()> {
        self.has_stalled = sections.value::<u8>(STALLED)? != 0;
        for (index, curvature) in sections.array(CURVATURES)?.into_iter().enumerate() {
            let [moved, gradient] =
                sections_of(index).map(|name| landscape.algebra.restored(sections, &name));
            self.corrections.push_back(Correction { moved: moved?, gradient: gradient?, curvature });
        }
        Ok(())
    }
}
