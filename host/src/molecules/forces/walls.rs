//! The walls of a box that is not periodic along z. As in GROMACS their energy is a part of `LJ (SR)`.

use kernels_gpu::molecules::nonbonded::layout::NO_ATOM;
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::molecules::walls::{FORCES, THREADS, WallArgs};
use kernels_gpu::simt::WARP;

use super::energy_groups::term_name;
use super::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::device::{Buffer, Shape};
use crate::error::require;
use crate::molecules::system::slab::Slab;
use crate::molecules::system::topology::PairTable;
use crate::{Device, Result};

pub const TERM: Registration = Registration { feature: Some("nwall"), new };

struct Walls {
    device: Device,
    slab: Slab,
    cutoff: f64,
    entries: Buffer<[u32; 2]>,
    strengths: Buffer<[f32; 4]>,
    tallies: Buffer<f64>,
    /// For each energy group and each of two walls, the name of their energy.
    names: Vec<String>,
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let Some(slab) = &system.slab else { return Ok(None) };
    let topology = system.topology;
    let PairTable::LennardJones { c6, c12 } = &topology.force_field.pair_table else { return Ok(None) };
    let types = topology.force_field.atom_type_count;
    let groups = &topology.groups.energy;
    require!(
        slab.walls.iter().all(|wall| wall.atom_type < types) && slab.walls.len() < groups.names.len(),
        "a wall has an atom type or an energy group that the topology lacks"
    );

    let mut atoms = Vec::from_iter((0..).zip(topology.atoms()).map(|(index, atom)| {
        (groups.group_of(index as usize).unwrap_or(0) as u32, index, atom.type_index as usize)
    }));
    atoms.sort_unstable();
    let mut entries = Vec::new();
    let mut strengths = Vec::new();
    for of_group in atoms.chunk_by(|a, b| a.0 == b.0) {
        for &(group, atom, atom_type) in of_group {
            let strength = slab.walls.map(|wall| {
                let pair = wall.atom_type * types + atom_type;
                [(wall.factors[0] * c6[pair]) as f32, (wall.factors[1] * c12[pair]) as f32]
            });
            entries.push([atom, group]);
            strengths.push(bytemuck::cast(strength));
        }
        entries.resize(entries.len().next_multiple_of(THREADS as usize), [NO_ATOM, of_group[0].0]);
        strengths.resize(entries.len(), [0.0; 4]);
    }
    let of_walls = &groups.names[groups.names.len() - slab.walls.len()..];
    let names_of = |group: &str| [0, 1].map(|wall| term_name("LJ-SR", group, &of_walls[wall]));
    let names = Vec::from_iter(groups.names.iter().flat_map(|group| names_of(group)));
    Ok(Some(Box::new(Walls {
        device: device.clone(),
        slab: slab.clone(),
        cutoff: system.pairs.cutoff,
        tallies: device.upload(&vec![0.0; (VIRIALS + names.len()) * entries.len() / WARP as usize])?,
        entries: device.upload(&entries)?,
        strengths: device.upload(&strengths)?,
        names,
    })))
}

impl ForceTerm for Walls {
    fn name(&self) -> &'static str {
        "walls"
    }

    fn total_count(&self) -> usize {
        VIRIALS + self.names.len()
    }

    fn limit(&self) -> Option<&'static str> {
        Some("an atom has passed a wall without wall-r-linpot, or is far beyond one")
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = WallArgs {
            context: step.context,
            places: step.places(),
            entries: self.entries.span(),
            strengths: self.strengths.span(),
            tallies: self.tallies.first(step.totals.map_or(0, |_| self.tallies.len())),
            potential: self.slab.potential,
            ceiling: self.slab.ceiling(),
            clearance: 0.5 * self.cutoff as f32,
        };
        // SAFETY: the caller's promise. Entries fill whole blocks, sums are atomic, and each warp has its tallies.
        unsafe {
            self.device.launch(&FORCES, Shape::covering(self.entries.len() as u32, THREADS), args)?;
            step.totals
                .map_or(Ok(()), |totals| self.device.sum_rows_to(&self.tallies, self.total_count(), totals))
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        for (name, &energy) in self.names.iter().zip(&totals[VIRIALS..]) {
            energies.add(EnergyKind::VanDerWaals, "LJ (SR)", energy);
            energies.add_to_observable(name, energy);
        }
    }
}
