//! One inverse power of the Lennard-Jones potential, as its modifier leaves it.

use crate::molecules::system::pair_settings::{Modifier, Settings};

/// `1 / r^n`.
pub struct Power {
    pub n: i32,
    pub cutoff: f64,
    /// Up to here the modifier only subtracts a constant.
    pub start: f64,
    modifier: Modifier,
}

impl Power {
    pub fn new(n: i32, settings: &Settings) -> Self {
        let cutoff = settings.short_cutoff();
        let start = match settings.modifier {
            Modifier::ForceSwitch { from } | Modifier::PotentialSwitch { from } => from,
            Modifier::None | Modifier::PotentialShift => cutoff,
        };
        Self { n, cutoff, start, modifier: settings.modifier }
    }

    /// Whether the potential drops to zero at the cutoff in one jump.
    pub fn jumps(&self) -> bool {
        self.modifier == Modifier::None
    }

    /// What the modifier takes away at `r`, from `start` to the cutoff. One that jumps counts as shifted.
    pub fn removed(&self, r: f64) -> f64 {
        let width = self.cutoff - self.start;
        let past = r - self.start;
        match self.modifier {
            Modifier::PotentialSwitch { .. } => {
                let t = past / width;
                r.powi(-self.n) * t.powi(3) * (10.0 - 15.0 * t + 6.0 * t * t)
            }
            Modifier::ForceSwitch { .. } => {
                let [quadratic, cubic] = self.force_switch();
                let work = |past: f64| quadratic * past.powi(3) / 3.0 + cubic * past.powi(4) / 4.0;
                self.plain(0) + work(past) - work(width)
            }
            _ => self.plain(0),
        }
    }

    /// The first three derivatives of the modified potential at the cutoff, by the distance inwards from there.
    pub fn derivatives(&self) -> [f64; 3] {
        let width = self.cutoff - self.start;
        match self.modifier {
            Modifier::PotentialSwitch { .. } => [0.0, 0.0, 60.0 * self.plain(0) / width.powi(3)],
            Modifier::ForceSwitch { .. } => {
                let [quadratic, cubic] = self.force_switch();
                [0.0, 0.0, self.plain(3) + 2.0 * quadratic + 6.0 * cubic * width]
            }
            _ => [1, 2, 3].map(|order| self.plain(order)),
        }
    }

    /// Such a derivative of the power itself.
    fn plain(&self, order: i32) -> f64 {
        (self.n..self.n + order).map(f64::from).product::<f64>() * self.cutoff.powi(-self.n - order)
    }

    /// What the force gains, over the square and over the cube of the distance past the start.
    fn force_switch(&self) -> [f64; 2] {
        let force = self.plain(1);
        let fall = self.plain(2);
        let width = self.cutoff - self.start;
        [-(3.0 * force + fall * width) / width.powi(2), (2.0 * force + fall * width) / width.powi(3)]
    }
}
