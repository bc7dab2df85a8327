//! Parrinello and Rahman's equation of motion for the box (1981), where that is only scaled along its axes.
//!
//! As in GROMACS, the pressure of one step accelerates the box in the next. That step damps the velocities before the
//! atoms move, and scales the box after.

use core::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::scale_box::{ScaleBoxArgs, scale_box};
use super::{Barostat, DampArgs, Definition, Inertia, PressureCoupling, Reading, geometry};
use crate::kernel;
use crate::molecules::dynamics::{BAR, THREADS};
use crate::simt::global_index;
use crate::vector::{Vector, difference, scaled, vector};

pub(super) static DEFINITION: Definition = Definition {
    scale_box: kernel!(md_parrinello_rahman, max_threads = 1, scale_box::<ParrinelloRahman> => ScaleBoxArgs),
    needs_temperature: false,
    // `grompp -e` takes the box's velocity from these.
    state_terms: &[("Box-Vel-XX", "nm/ps"), ("Box-Vel-YY", "nm/ps"), ("Box-Vel-ZZ", "nm/ps")],
    start: |box_velocity, state| state.copy_from_slice(&vector(|axis| box_velocity[axis][axis])),
    inertia: Some(&INERTIA),
};

pub(super) static INERTIA: Inertia =
    Inertia { damp: kernel!(md_parrinello_rahman_damp, max_threads = THREADS, damp => DampArgs), energy };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ParrinelloRahman {
    /// How fast the box's diagonal grows.
    box_velocity: Vector<f64>,
}

/// One over the mass of elements of the box that have these compressibilities.
#[inline(always)]
pub(super) fn inverse_masses(
    coupling: &PressureCoupling,
    compressibility: Vector<f64>,
    lengths: Vector<f64>,
) -> Vector<f64> {
    let period = coupling.time_constant;
    let longest = lengths[0].max(lengths[1]).max(lengths[2]);
    scaled(4.0 * PI * PI / (3.0 * period * period * longest), compressibility)
}

/// The diagonal of the pressure above the set point.
#[inline(always)]
pub(super) fn excess_pressure(Reading { coupling, lengths, pressure, .. }: &Reading) -> Vector<f64> {
    let mut excess = difference(*pressure, coupling.reference_pressure);
    if coupling.geometry == geometry::SURFACE_TENSION {
        // GROMACS divides the tension by each side's own length here, and by the height in its other barostats.
        let anisotropy = 0.5 * (pressure[0] + pressure[1]) - pressure[2];
        excess[0] = anisotropy + coupling.reference_pressure[0] / lengths[0];
        excess[1] = anisotropy + coupling.reference_pressure[1] / lengths[1];
    }
    excess
}

/// The acceleration of each element of the box's diagonal, over that element.
#[inline(always)]
pub(super) fn strain_accelerations(reading: &Reading) -> Vector<f64> {
    let Reading { coupling, lengths, .. } = reading;
    let excess = excess_pressure(reading);
    let [xy, xz, yz] = difference(reading.shear_pressure, coupling.reference_shear);
    let [_, b, c] = reading.inverse_box();
    let of_shear = [b[0] * xy + c[0] * xz, c[1] * yz, 0.0];
    let stresses =
        coupling.shared(vector(|axis| (excess[axis] / lengths[axis] + of_shear[axis]) / lengths[axis]));
    let inverse_masses = inverse_masses(coupling, coupling.compressibility, *lengths);
    vector(|axis| inverse_masses[axis] * reading.volume() * stresses[axis])
}

impl Barostat for ParrinelloRahman {
    const SCALES_VELOCITIES: bool = false;
    const HAS_INERTIA: bool = true;

    #[inline(always)]
    fn scaling(&mut self, reading: Reading) -> Vector<f64> {
        let Reading { coupling, lengths, .. } = &reading;
        let accelerations = strain_accelerations(&reading);
        let strain_rates = coupling.shared(vector(|axis| {
            self.box_velocity[axis] / lengths[axis] + coupling.interval * accelerations[axis]
        }));
        self.box_velocity = vector(|axis| strain_rates[axis] * lengths[axis]);
        strain_rates.map(|rate| 1.0 + coupling.interval * rate)
    }

    #[inline(always)]
    fn coasting(&self, coupling: &PressureCoupling, lengths: Vector<f64>) -> Vector<f64> {
        coupling.shared(vector(|axis| 1.0 + coupling.interval * self.box_velocity[axis] / lengths[axis]))
    }
}

/// The box's kinetic energy, and the work that it has done against the set point.
fn energy(box_velocity: &[f64], coupling: &PressureCoupling, lengths: Vector<f64>) -> f64 {
    let compressibilities = [coupling.compressibility, coupling.shear_compressibility].into_iter();
    let inverses = compressibilities.flat_map(|three| inverse_masses(coupling, three, lengths));
    let moving = inverses.zip(box_velocity).filter(|&(inverse, _)| inverse > 0.0);
    let kinetic: f64 = moving.map(|(inverse_mass, velocity)| 0.5 * velocity * velocity / inverse_mass).sum();
    let pressure = coupling.reference_pressure.iter().sum::<f64>() / 3.0;
    (kinetic + pressure * lengths.iter().product::<f64>()) / BAR
}

#[inline(always)]
fn damp(DampArgs { context, atoms, strain }: DampArgs) {
    let slot = global_index();
    let velocity = atoms.velocities.get(slot);
    if velocity[3] > 0.0 && !context.has_failed() {
        let [yx, zx, zy, _] = strain.get(1);
        let strain = strain.get(0);
        let of_shear = [0.0, yx * velocity[0], zx * velocity[0] + zy * velocity[1]];
        let [x, y, z] = vector(|axis| velocity[axis] - (strain[axis] * velocity[axis] + of_shear[axis]));
        atoms.velocities.set(slot, [x, y, z, velocity[3]]);
    }
}
