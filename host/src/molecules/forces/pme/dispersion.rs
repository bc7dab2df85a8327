//! The meshes of LJ-PME as a force term.
//!
//! A mesh can sum only products of two atoms' weights. So the table of the meshes' `c6` is taken apart into such products:
//! one under the geometric rule, and up to seven under Lorentz and Berthelot's, but fewer where sigmas are alike.

use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::pme::influence::TOTALS;
use kernels_gpu::molecules::pme::{THREADS, WEIGH, WeighArgs};

use super::Mesh;
use super::tables::Interaction;
use crate::device::{Buffer, Shape};
use crate::molecules::forces::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::{Device, Result};

/// What may be left of the table, as a part of its largest entry.
const RESIDUE: f64 = 1e-7;

const POWER_ITERATIONS: usize = 50;

pub(crate) const TERM: Registration = Registration { feature: None, new };

struct DispersionMeshes {
    device: Device,
    /// Each with its weights, by atom.
    meshes: Vec<(Mesh, Buffer<f32>)>,
    weighted: Buffer<Point>,
}

fn new(&Setup { device, system, deterministic, nonbonded, .. }: &Setup) -> Result<OptionalTerm> {
    let Some(settings) = system.pairs.dispersion_mesh else { return Ok(None) };
    let force_field = &system.topology.force_field;
    let mut meshes = Vec::new();
    for (sign, by_type) in products(settings.table(force_field), force_field.atom_type_count) {
        let weights =
            Vec::from_iter(system.topology.atoms().map(|atom| by_type[atom.type_index as usize] as f32));
        let interaction = Interaction::Dispersion(sign);
        let mesh = Mesh::of(
            device,
            interaction,
            system.pme_grid,
            system.pme_order,
            settings.beta,
            &weights,
            deterministic,
        )?;
        meshes.push((mesh, device.upload(&weights)?));
    }
    let weighted = device.buffer(nonbonded.atom_of().len() as usize)?;
    Ok(Some(Box::new(DispersionMeshes { device: device.clone(), meshes, weighted })))
}

/// Signs and vectors `w` such that a symmetric table is the sum of `sign w w`. Each is found by Wedderburn's reduction
/// of the rank, along what is nearly the leading eigenvector.
fn products(mut table: Vec<f64>, types: usize) -> Vec<(f64, Vec<f64>)> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let largest = |table: &[f64]| {
        table.iter().map(|entry| entry.abs()).zip(0..).fold((0.0, 0), |a, b| if b.0 > a.0 { b } else { a })
    };
    let negligible = RESIDUE * largest(&table).0;
    let mut products = Vec::new();
    while let (entry, place) = largest(&table)
        && entry > negligible
    {
        let times = |vector: &[f64]| Vec::from_iter(table.chunks(types).map(|row| dot(row, vector)));
        let mut image = table[place / types * types..][..types].to_vec();
        let mut curvature = 0.0;
        for _ in 0..POWER_ITERATIONS {
            let length = dot(&image, &image).sqrt();
            let direction = Vec::from_iter(image.iter().map(|part| part / length));
            image = times(&direction);
            curvature = dot(&direction, &image);
        }
        let weights = Vec::from_iter(image.iter().map(|part| part / curvature.abs().sqrt()));
        for (place, entry) in table.iter_mut().enumerate() {
            *entry -= curvature.signum() * weights[place / types] * weights[place % types];
        }
        products.push((curvature.signum(), weights));
    }
    products
}

impl ForceTerm for DispersionMeshes {
    fn name(&self) -> &'static str {
        "lj-pme"
    }

    fn total_count(&self) -> usize {
        TOTALS * self.meshes.len()
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Repeated { start: 1, stride: TOTALS }
    }

    unsafe fn follow_search(&mut self, step: &ForceStep) -> Result<bool> {
        let mut is_outdated = false;
        for (mesh, _) in &mut self.meshes {
            // SAFETY: the weighted points are by slot.
            is_outdated |= unsafe { mesh.follow_slots(step) }?;
        }
        Ok(is_outdated)
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let places = step.places();
        let weighted = self.weighted.span();
        for (first, (mesh, weights)) in (0..).step_by(TOTALS).zip(&mut self.meshes) {
            let args = WeighArgs {
                points: places.points,
                atom_of: step.nonbonded.atom_of(),
                weights: weights.span(),
                weighted,
            };
            // SAFETY: a thread a slot, and then the caller's promise. The other terms only add to the sums, atomically.
            unsafe {
                self.device.launch(&WEIGH, Shape::covering(weighted.len() as u32, THREADS), args)?;
                mesh.add_forces(
                    places.cell,
                    weighted,
                    places.sums,
                    step.totals.map(|totals| totals.skip(first)),
                )?;
            }
        }
        Ok(())
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::MeshDispersion, "LJ recip.", totals.iter().step_by(TOTALS).sum());
    }
}
