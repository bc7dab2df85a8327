//! Primordial binaries: log-uniform semi-major axes, thermal eccentricities, and random phases and orientations.

use std::f64::consts::{PI, TAU};

use kernels_gpu::vector::{Vector, scaled, sum};

use crate::Result;
use crate::error::require;
use crate::random::NamedStream;

const AU_IN_PC: f64 = PI / 648_000.0;

/// In virial radii: 0.1 and 50 au if that is a parsec.
const DEFAULT_AXES: [f64; 2] = [0.1 * AU_IN_PC, 50.0 * AU_IN_PC];

/// In virial radii. The members' positions in `f64` then still hold four digits of their separation.
const LEAST_AXIS: f64 = 1e-12;

/// How many stars are in binaries, and how wide those are. The default is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Binaries {
    /// The share of the stars that are members of one, from 0 to 1.
    pub fraction: f64,
    /// The least semi-major axis, in the cluster's unit of length. By default 0.1 au, were the virial radius 1 pc.
    pub a_min: Option<f64>,
    /// The greatest. By default 50 au, were the virial radius 1 pc.
    pub a_max: Option<f64>,
}

impl Binaries {
    /// The number of binaries among so many stars.
    pub fn count(&self, stars: u32) -> u32 {
        let nearest = (self.fraction * f64::from(stars) / 2.0).round() as u32;
        nearest.min(stars / 2)
    }

    /// The least and the greatest semi-major axis.
    pub fn axes(&self, virial_radius: f64) -> [f64; 2] {
        let [least, greatest] = DEFAULT_AXES.map(|axis| axis * virial_radius);
        [self.a_min.unwrap_or(least), self.a_max.unwrap_or(greatest)]
    }

    pub(super) fn check(&self, virial_radius: f64) -> Result<()> {
        require!(
            (0.0..=1.0).contains(&self.fraction),
            "the fraction of the stars in binaries is {:?}, and must be from 0 to 1",
            self.fraction
        );
        let [least, greatest] = self.axes(virial_radius);
        let floor = LEAST_AXIS * virial_radius;
        require!(
            floor <= least && least <= greatest && greatest <= virial_radius,
            "the semi-major axes run from {least:e} to {greatest:e}, and must rise within {floor:e} to the virial \
             radius, {virial_radius:e}. They are in the cluster's unit of length: 1 au is {AU_IN_PC:.3e} pc"
        );
        Ok(())
    }
}

/// The motion of a binary's second member relative to its first.
pub(super) struct RelativeOrbit {
    pub semi_major_axis: f64,
    pub position: Vector<f64>,
    pub velocity: Vector<f64>,
}

impl RelativeOrbit {
    pub fn draw(stream: NamedStream, [least, greatest]: [f64; 2], g_times_mass: f64) -> Self {
        let [size, eccentricity_squared] = stream.uniform_f64(0);
        let [phase, tilt] = stream.uniform_f64(1);
        let [node, pericentre] = stream.uniform_f64(2);

        let semi_major_axis = least * libm::pow(greatest / least, size);
        let eccentricity = eccentricity_squared.sqrt();
        let axis_ratio = (1.0 - eccentricity_squared).sqrt();
        let (sin, cos) = libm::sincos(eccentric_anomaly(TAU * phase, eccentricity));
        let speed = (g_times_mass / semi_major_axis).sqrt() / (1.0 - eccentricity * cos);

        let [major, minor] = orbital_axes(2.0 * tilt - 1.0, TAU * node, TAU * pericentre);
        let in_space = |x: f64, y: f64| sum(scaled(x, major), scaled(y, minor));
        Self {
            semi_major_axis,
            position: scaled(semi_major_axis, in_space(cos - eccentricity, axis_ratio * sin)),
            velocity: scaled(speed, in_space(-sin, axis_ratio * cos)),
        }
    }
}

/// Solves Kepler's equation by Newton's method, which converges from pi at any eccentricity.
fn eccentric_anomaly(mean_anomaly: f64, eccentricity: f64) -> f64 {
    const MOST_ITERATIONS: u32 = 50;
    let mut anomaly = PI;
    for _ in 0..MOST_ITERATIONS {
        let (sin, cos) = libm::sincos(anomaly);
        let correction = (anomaly - eccentricity * sin - mean_anomaly) / (1.0 - eccentricity * cos);
        anomaly -= correction;
        if correction.abs() < 1e-10 {
            break;
        }
    }
    anomaly
}

/// Unit vectors towards the pericentre, and a quarter of a turn ahead of it.
fn orbital_axes(cos_inclination: f64, node_longitude: f64, pericentre_argument: f64) -> [Vector<f64>; 2] {
    let sin_inclination = (1.0 - cos_inclination * cos_inclination).sqrt();
    let (sin_node, cos_node) = libm::sincos(node_longitude);
    let node = [cos_node, sin_node, 0.0];
    let ahead = [-sin_node * cos_inclination, cos_node * cos_inclination, sin_inclination];
    let (sin, cos) = libm::sincos(pericentre_argument);
    [sum(scaled(cos, node), scaled(sin, ahead)), sum(scaled(-sin, node), scaled(cos, ahead))]
}
