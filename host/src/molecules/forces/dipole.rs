//! The energy of the box's dipole: `ewald-geometry = 3dc` and `epsilon-surface`. As in GROMACS it is a part of
//! `Coul. recip.`, and has no virial.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dipole::{DipoleArgs, FORCES, Link, MOMENTS, SUMS, THREADS, TOTALS};

use super::term::{Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup};
use crate::device::{Buffer, Shape, Span, Tallies};
use crate::molecules::system::DipoleCorrection;
use crate::molecules::system::topology::{MoleculeType, spanning_tree};
use crate::{Device, Result};

/// An elementary charge times a nm, in debye.
const DEBYE: f64 = 48.032_047_125_702_63;

/// A net charge below this is the rounding of a topology.
const NEUTRAL: f64 = 1e-4;

pub const TERM: Registration = Registration { feature: None, new };

struct Dipole {
    device: Device,
    links: Buffer<Link>,
    tallies: Tallies,
    sums: Buffer<f64>,
    strengths: [f32; 3],
    net_charge: f32,
    ceiling: f32,
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let Some(correction) = system.dipole else { return Ok(None) };
    let topology = system.topology;
    let charge: f64 = topology.atoms().map(|atom| atom.charge).sum();
    let (strengths, net_charge) = match correction {
        DipoleCorrection::Sphere(strength) => ([strength; 3], 0.0),
        DipoleCorrection::Sheet(strength) => {
            ([0.0, 0.0, strength], if charge.abs() > NEUTRAL { charge } else { 0.0 })
        }
    };
    let mut links = Vec::new();
    let mut first = 0;
    for block in &topology.blocks {
        let molecule = &topology.molecule_types[block.molecule_type];
        let of_one = links_of(molecule);
        for _ in 0..block.count {
            links.extend(of_one.iter().map(|link| Link {
                atom: first + link.atom,
                parent: first + link.parent,
                ..*link
            }));
            first += molecule.atoms.len() as u32;
        }
    }
    Ok(Some(Box::new(Dipole {
        device: device.clone(),
        tallies: Tallies::new(device, links.len(), THREADS, SUMS, 1)?,
        links: device.upload(&links)?,
        sums: device.buffer(SUMS)?,
        strengths: strengths.map(|strength| strength as f32),
        net_charge: net_charge as f32,
        ceiling: system.slab.as_ref().map_or(f32::INFINITY, |slab| slab.ceiling()),
    })))
}

fn links_of(molecule: &MoleculeType) -> Vec<Link> {
    let mut parents = Vec::from_iter(0..molecule.atoms.len());
    let mut branch_charges = Vec::from_iter(molecule.atoms.iter().map(|atom| atom.charge));
    for [parent, atom] in spanning_tree(molecule).into_iter().rev() {
        parents[atom] = parent;
        branch_charges[parent] += branch_charges[atom];
    }
    let link = |atom: usize| Link {
        atom: atom as u32,
        parent: parents[atom] as u32,
        charge: molecule.atoms[atom].charge as f32,
        branch_charge: branch_charges[atom] as f32,
    };
    (0..molecule.atoms.len()).map(link).collect()
}

impl ForceTerm for Dipole {
    fn name(&self) -> &'static str {
        "dipole"
    }

    fn total_count(&self) -> usize {
        TOTALS
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = DipoleArgs {
            context: step.context,
            places: step.places(),
            links: self.links.span(),
            tallies: self.tallies.rows.span(),
            sums: self.sums.span(),
            totals: step.totals.unwrap_or(Span::zeroed()),
            strengths: self.strengths,
            net_charge: self.net_charge,
            ceiling: self.ceiling,
            padding: 0,
        };
        // SAFETY: the caller vouches that each atom has a slot. Each warp has its tallies, and the sums are atomic.
        unsafe {
            self.device.launch(&MOMENTS, self.tallies.shape, args)?;
            self.device.sum_rows(&self.tallies.rows, &mut self.sums, 0..SUMS)?;
            self.device.launch(&FORCES, Shape::covering(self.links.len() as u32, THREADS), args)
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::Electrostatic, "Coul. recip.", totals[0]);
        for (name, part) in ["Mu-X", "Mu-Y", "Mu-Z"].into_iter().zip(&totals[1..]) {
            energies.observe(name.into(), "D", DEBYE * part, None);
        }
    }
}
