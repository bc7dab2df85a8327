//! The relative orbit of two bodies that are alone.

use std::f64::consts::TAU;

use kernels_gpu::vector::{Vector, inner, length, scaled, squared_length, sum};

/// The second body as seen from the first.
#[derive(Clone, Copy)]
pub struct Orbit {
    pub position: Vector<f64>,
    pub velocity: Vector<f64>,
    /// The sum of the masses, times G.
    pub mass: f64,
}

impl Orbit {
    pub fn distance(&self) -> f64 {
        length(self.position)
    }

    /// For a unit of reduced mass.
    pub fn energy(&self) -> f64 {
        0.5 * squared_length(self.velocity) - self.mass / self.distance()
    }

    pub fn is_bound(&self) -> bool {
        self.energy() < 0.0
    }

    pub fn is_approaching(&self) -> bool {
        inner(self.position, self.velocity) < 0.0
    }

    /// The semi-major axis, which is infinite for an open orbit.
    pub fn axis(&self) -> f64 {
        let energy = self.energy();
        if energy < 0.0 { -0.5 * self.mass / energy } else { f64::INFINITY }
    }

    pub fn pericentre(&self) -> f64 {
        let [x, y, z] = self.position;
        let [vx, vy, vz] = self.velocity;
        let semi_latus = squared_length([y * vz - z * vy, z * vx - x * vz, x * vy - y * vx]) / self.mass;
        let eccentricity = (1.0 + 2.0 * self.energy() * semi_latus / self.mass).max(0.0).sqrt();
        semi_latus / (1.0 + eccentricity)
    }

    /// Infinite for an open orbit.
    pub fn apocentre(&self) -> f64 {
        2.0 * self.axis() - self.pericentre()
    }

    /// Infinite for an open orbit.
    pub fn period(&self) -> f64 {
        TAU * dynamical_time(self.axis(), self.mass)
    }

    /// How long the distance takes to change by about itself.
    pub fn timescale(&self) -> f64 {
        let distance = self.distance();
        dynamical_time(distance, self.mass).min(distance / length(self.velocity))
    }

    /// A bound orbit after `time`, by Gauss's f and g functions.
    pub fn after(&self, time: f64) -> Self {
        let axis = self.axis();
        let motion = dynamical_time(axis, self.mass).recip();
        let ratio = self.distance() / axis;
        let e_sin = inner(self.position, self.velocity) / (motion * axis * axis);
        let mean = motion * time % TAU;
        let anomaly = change_of_anomaly(mean, ratio, e_sin);

        let sin = anomaly.sin();
        let versine = versine(anomaly);
        let f = 1.0 - versine / ratio;
        let g = (ratio * sin + e_sin * versine) / motion;
        let position = sum(scaled(f, self.position), scaled(g, self.velocity));
        let new_ratio = length(position) / axis;
        let f_rate = -motion * sin / (ratio * new_ratio);
        let g_rate = 1.0 - versine / new_ratio;
        let mut velocity = sum(scaled(f_rate, self.position), scaled(g_rate, self.velocity));
        // Near pericentre the position is a small difference, whose rounding would show in the energy.
        if new_ratio < 0.5 {
            let speed_squared = self.mass / axis * (2.0 / new_ratio - 1.0);
            velocity = scaled((speed_squared / squared_length(velocity)).sqrt(), velocity);
        }
        Self { position, velocity, mass: self.mass }
    }
}

/// `sqrt(d³ / GM)`: a radian of a circular orbit.
pub fn dynamical_time(distance: f64, mass: f64) -> f64 {
    distance * (distance / mass).sqrt()
}

/// Solves Kepler's equation for the change of eccentric anomaly, from a start at `ratio` times the semi-major axis.
fn change_of_anomaly(mean: f64, ratio: f64, e_sin: f64) -> f64 {
    let mut low = mean - 2.0;
    let mut high = mean + 2.0;
    let mut anomaly = mean;
    loop {
        let (sin, cos) = anomaly.sin_cos();
        let miss = ratio * sin + arc_less_sine(anomaly) + e_sin * versine(anomaly) - mean;
        let slope = ratio * cos + versine(anomaly) + e_sin * sin;
        let newton = anomaly - miss / slope;
        if miss == 0.0 || newton == anomaly {
            return anomaly;
        }
        *(if miss > 0.0 { &mut high } else { &mut low }) = anomaly;
        anomaly = if low < newton && newton < high { newton } else { low.midpoint(high) };
        if !(low < anomaly && anomaly < high) {
            return anomaly;
        }
    }
}

/// `1 - cos x`, without cancellation.
fn versine(x: f64) -> f64 {
    2.0 * (0.5 * x).sin().powi(2)
}

/// `x - sin x`, without cancellation.
fn arc_less_sine(x: f64) -> f64 {
    if x.abs() > 0.5 {
        return x - x.sin();
    }
    let series = (2..9).rev().fold(1.0, |rest, k| 1.0 - x * x / f64::from(2 * k * (2 * k + 1)) * rest);
    x * x * x / 6.0 * series
}
