//! Point masses as plain arrays.

use std::f64::consts::{PI, TAU};

/// The most bodies that mote reads from a file or keeps on a device.
pub const MAX_BODIES: usize = 1 << 24;

/// Masses, positions and velocities, in arrays of one length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Particles {
    /// Zero makes a body a test particle.
    pub mass: Vec<f64>,
    /// x, y and z.
    pub position: Vec<[f64; 3]>,
    /// vx, vy and vz.
    pub velocity: Vec<[f64; 3]>,
}

impl Particles {
    /// The number of bodies.
    pub fn len(&self) -> usize {
        self.mass.len()
    }

    /// Whether there are no bodies.
    pub fn is_empty(&self) -> bool {
        self.mass.is_empty()
    }

    /// Appends a body.
    pub fn push(&mut self, mass: f64, position: [f64; 3], velocity: [f64; 3]) {
        self.mass.push(mass);
        self.position.push(position);
        self.velocity.push(velocity);
    }

    /// The sum of the masses.
    pub fn total_mass(&self) -> f64 {
        pairwise_sum(0..self.len(), &|body| self.mass[body])
    }

    /// The kinetic energy, in the frame of the velocities as given.
    pub fn kinetic_energy(&self) -> f64 {
        let speed_squared = |body: usize| self.velocity[body].iter().map(|v| v * v).sum::<f64>();
        0.5 * pairwise_sum(0..self.len(), &|body| self.mass[body] * speed_squared(body))
    }

    /// The potential energy, from the potential at each body.
    ///
    /// # Panics
    /// If there is not one potential a body.
    pub fn potential_energy(&self, potential: &[f64]) -> f64 {
        assert_eq!(potential.len(), self.len(), "one potential a body");
        0.5 * pairwise_sum(0..self.len(), &|body| self.mass[body] * potential[body])
    }

    /// A Plummer sphere of equal masses, drawn in Henon units (G = M = 1, E = -1/4 on average) by the method
    /// of Aarseth, Henon & Wielen (1974). Which sample a seed gives may change between releases.
    pub fn plummer(count: usize, seed: u64) -> Self {
        const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;
        const MASS_KEPT: f64 = 0.999;
        let mut random = SplitMix(seed);
        let mut sphere = Self::default();
        for _ in 0..count {
            let radius = SCALE_RADIUS / ((MASS_KEPT * random.uniform()).powf(-2.0 / 3.0) - 1.0).sqrt();
            let escape_speed = (2.0 / radius.hypot(SCALE_RADIUS)).sqrt();
            let fraction = loop {
                let q = random.uniform();
                if 0.1 * random.uniform() < q * q * (1.0 - q * q).powf(3.5) {
                    break q;
                }
            };
            sphere.push(
                1.0 / count as f64,
                random.on_sphere(radius),
                random.on_sphere(fraction * escape_speed),
            );
        }
        sphere
    }
}

/// Its error grows with the logarithm of the number of terms, not with the number.
fn pairwise_sum(range: std::ops::Range<usize>, term: &impl Fn(usize) -> f64) -> f64 {
    if range.len() <= 8 {
        return range.fold(0.0, |sum, index| sum + term(index));
    }
    let middle = range.start.midpoint(range.end);
    pairwise_sum(range.start..middle, term) + pairwise_sum(middle..range.end, term)
}

/// SplitMix64 (Steele, Lea & Flood 2014).
pub(crate) struct SplitMix(pub u64);

impl SplitMix {
    /// In (0, 1].
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ bits >> 31) >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    pub fn on_sphere(&mut self, radius: f64) -> [f64; 3] {
        let z = 2.0 * self.uniform() - 1.0;
        let (sin, cos) = (TAU * self.uniform()).sin_cos();
        let ring = radius * (1.0 - z * z).sqrt();
        [ring * cos, ring * sin, radius * z]
    }
}
