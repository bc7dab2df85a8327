//! What a run does around the listed forces, for one step.

use std::array;

use super::system;
use kernels_gpu::molecules::nonbonded::layout::{Cell, Point};
use kernels_gpu::molecules::nonbonded::sums::Sums;
use kernels_gpu::molecules::nonbonded::term::tally::VIRIAL_AXES;
use kernels_gpu::molecules::places::Places;
use mote::Device;
use mote::formats::tpr::RunInput;
use mote::listed::{Listed, Sites};
use mote::md::DispersionCorrection;
use mote::nonbonded::COULOMB_CONSTANT;

const SCALE: f32 = (1 << 20) as f32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Vectors,
    Rows,
    Fixed,
}

pub const LAYOUTS: [Layout; 3] = [Layout::Vectors, Layout::Rows, Layout::Fixed];

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub input: &'a RunInput,
    /// Any box with the lattice of the input's.
    pub cell: [[f64; 3]; 3],
    pub positions: &'a [[f64; 3]],
    /// What the sums hold at the start.
    pub other_forces: &'a [[f64; 3]],
}

pub struct Outcome {
    /// By atom.
    pub points: Vec<Point>,
    pub forces: Vec<[f64; 3]>,
    /// With the dispersion correction, like the virial. Empty without totals.
    pub energies: Vec<(&'static str, f64)>,
    pub virial: [[f64; 3]; 3],
}

impl Step<'_> {
    /// Places the sites, adds the listed forces, and spreads. Slots run backwards.
    pub fn run(&self, device: &Device, layout: Layout, with_totals: bool) -> Outcome {
        let input = self.input;
        let count = self.positions.len();
        let root = (COULOMB_CONSTANT / input.parameters.nonbonded.epsilon_r).sqrt();
        let atoms = self.positions.iter().zip(input.topology.atoms());
        let points: Vec<Point> =
            atoms.map(|(&[x, y, z], atom)| [x, y, z, root * atom.charge].map(|v| v as f32)).collect();
        let points = device.upload(&points.into_iter().rev().collect::<Vec<_>>()).unwrap();
        let slot_of = device.upload(&(0..count as u32).rev().collect::<Vec<_>>()).unwrap();
        let vectors = self.cell.map(|row| row.map(|value| value as f32));
        let inverse_lengths = array::from_fn(|axis| vectors[axis][axis].recip());
        let cell = device.upload(&Cell { vectors, inverse_lengths }.rows()).unwrap();

        let index = |atom: usize, axis: usize| match layout {
            Layout::Vectors => 4 * (count - 1 - atom) + axis,
            _ => axis * count + (count - 1 - atom),
        };
        let mut start = vec![0.0; 4 * count];
        for (atom, force) in self.other_forces.iter().enumerate() {
            (0..3).for_each(|axis| start[index(atom, axis)] = force[axis] as f32);
        }
        let floating = device.upload::<[f32; 4]>(start.as_chunks().0).unwrap();
        let fixed =
            device.upload(&start.iter().map(|force| (force * SCALE) as i64).collect::<Vec<_>>()).unwrap();
        let if_in = |wanted: Layout| if layout == wanted { count } else { 0 };
        let sums = Sums {
            vectors: floating.first(if_in(Layout::Vectors)),
            floating: floating.first(if_in(Layout::Rows)).cast(),
            fixed: fixed.first(4 * if_in(Layout::Fixed)),
            slots: count as u64,
            scale: SCALE,
            inverse_scale: SCALE.recip(),
        };
        let cell = cell.span();
        let slot_of = slot_of.span();
        let places = Places { cell, points: points.span(), slot_of, sums };

        let mut listed = Listed::new(device, &system(input)).unwrap();
        let mut sites = Sites::new(device, &system(input)).unwrap();
        let [totals, correction] =
            [6 + listed.terms().len(), 6].map(|len| device.buffer::<f64>(len).unwrap());
        // SAFETY: the buffers outlive the reads below, and have a slot for each of the input's atoms.
        unsafe {
            sites.place(places).unwrap();
            listed.add_forces(places, with_totals.then(|| totals.span())).unwrap();
            sites.spread(places, with_totals.then(|| correction.span())).unwrap();
        }

        let sums: Vec<f64> = if layout == Layout::Fixed {
            fixed.read(4 * count).unwrap().iter().map(|&sum| sum as f64 / f64::from(SCALE)).collect()
        } else {
            floating.read(count).unwrap().as_flattened().iter().map(|&sum| sum.into()).collect()
        };
        let mut outcome = Outcome {
            points: points.read(count).unwrap().into_iter().rev().collect(),
            forces: (0..count).map(|atom| array::from_fn(|axis| sums[index(atom, axis)])).collect(),
            energies: Vec::new(),
            virial: [[0.0; 3]; 3],
        };
        if with_totals {
            let totals = totals.read(totals.len()).unwrap();
            let correction = correction.read(6).unwrap();
            outcome.energies = listed.terms().iter().copied().zip(totals[6..].iter().copied()).collect();
            for (element, [row, column]) in VIRIAL_AXES.into_iter().enumerate() {
                outcome.virial[row][column] = totals[element] + correction[element];
                outcome.virial[column][row] = outcome.virial[row][column];
            }
            outcome.add_dispersion(input);
        }
        outcome
    }
}

impl Outcome {
    fn add_dispersion(&mut self, input: &RunInput) {
        let Some(correction) = DispersionCorrection::of(&system(input)) else { return };
        let volume: f64 = (0..3).map(|axis| input.box_vectors[axis][axis]).product();
        self.energies.push(("Disper. corr.", correction.energy + correction.energy_times_volume / volume));
        (0..3).for_each(|axis| self.virial[axis][axis] += correction.virial_times_volume / volume);
    }

    /// The greatest error of the virial and `other` together, over the greatest element of the truth.
    pub fn virial_error(&self, other: [[f64; 3]; 3], truth: [[f64; 3]; 3]) -> f64 {
        let [found, other, truth] = [&self.virial, &other, &truth].map(|matrix| matrix.as_flattened());
        let errors = (0..9).map(|index| (found[index] + other[index] - truth[index]).abs());
        errors.max_by(f64::total_cmp).unwrap() / truth.iter().fold(0.0, |most, value| value.abs().max(most))
    }
}

/// Whether GROMACS's energy of this name is one that a [`Step`] gives.
pub fn is_ours(name: &str) -> bool {
    !["LJ (SR)", "Coulomb (SR)", "Coul. recip.", "Connect Bonds", "Potential"].contains(&name)
}
