//! `[ distance_restraints ]`, without averages over time or over copies.

use kernels_gpu::molecules::distance_restraints::{FORCES, Restraint, RestraintArgs, THREADS, TOTALS};
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::records::Records;

use super::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::device::{Buffer, Shape};
use crate::molecules::system::topology::InteractionKind;
use crate::{Device, Result};

const ENERGY: &str = "Dis. Rest.";

/// The type of restraint that is always conservative.
const INSTANTANEOUS: f64 = 2.0;

pub const TERM: Registration = Registration { feature: None, new };

struct DistanceRestraints {
    device: Device,
    restraints: Buffer<f64>,
    pairs: Buffer<[u32; 2]>,
    tallies: Buffer<f64>,
    shape: Shape,
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let topology = system.topology;
    if !topology.has(InteractionKind::DistanceRestraint) {
        return Ok(None);
    }
    let options = system.distance_restraints;
    let mut restraints = Vec::new();
    let mut pairs = Vec::new();
    for (first_atom, list) in
        topology.all_lists().filter(|(_, list)| list.kind() == InteractionKind::DistanceRestraint)
    {
        // The pairs of a restraint follow each other, and share their parameters.
        for lines in Vec::from_iter(list.iter()).chunk_by(|a, b| a.0 == b.0) {
            let [_, kind, low, high, linear, weight] = topology.force_field.types[lines[0].0].values[..]
            else {
                unreachable!("a distance restraint has six values");
            };
            let first = pairs.len() as u64;
            pairs.extend(lines.iter().map(|(_, atoms)| [first_atom + atoms[0], first_atom + atoms[1]]));
            restraints.push(Restraint {
                bounds: [low, high, linear],
                k: options.force_constant * weight,
                first,
                end: pairs.len() as u64,
                is_conservative: (options.is_conservative || kind == INSTANTANEOUS).into(),
            });
        }
    }
    let shape = Shape::covering(restraints.len() as u32, THREADS);
    Ok(Some(Box::new(DistanceRestraints {
        device: device.clone(),
        restraints: device.upload(bytemuck::cast_slice(&restraints))?,
        pairs: device.upload(&pairs)?,
        tallies: device.buffer(TOTALS * shape.blocks[0] as usize)?,
        shape,
    })))
}

impl ForceTerm for DistanceRestraints {
    fn name(&self) -> &'static str {
        "distance-restraints"
    }

    fn total_count(&self) -> usize {
        TOTALS
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = RestraintArgs {
            places: step.places(),
            restraints: Records::new(self.restraints.span()),
            pairs: self.pairs.span(),
            tallies: self.tallies.first(step.totals.map_or(0, |_| self.tallies.len())),
        };
        // SAFETY: the caller vouches that each atom has a slot. A block is one warp with its own tallies.
        unsafe {
            self.device.launch(&FORCES, self.shape, args)?;
            step.totals.map_or(Ok(()), |totals| self.device.sum_rows_to(&self.tallies, TOTALS, totals))
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::DistanceRestraint, ENERGY, totals[VIRIALS]);
        energies.observe("D.R.Viol. (nm)".into(), "nm", totals[VIRIALS + 1], Some(ENERGY));
    }
}
