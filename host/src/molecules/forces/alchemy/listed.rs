//! The listed interactions that depend on lambda, as a term.

use std::array;
use std::collections::HashMap;

use bytemuck::Zeroable;
use kernels_gpu::molecules::alchemy::THREADS;
use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::alchemy::listed::{BY_STATE, FORCES, Interaction, ListedArgs, SLOPES};
use kernels_gpu::molecules::alchemy::soft_core::PerturbedPotential;
use kernels_gpu::molecules::energy_groups::first_total;
use kernels_gpu::molecules::listed::Form;

use crate::device::{Buffer, Shape, Span};
use crate::molecules::forces::energy_groups::{GroupSums, ONE_FOUR};
use crate::molecules::forces::listed::{SUPPORTED, energy_kind, multiplicity_of, reference_of, tilts_of};
use crate::molecules::forces::term::{
    Energies, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::alchemy::Alchemy;
use crate::molecules::system::curve_table::table_of;
use crate::molecules::system::perturbation::Perturbation;
use crate::molecules::system::topology::InteractionKind::{self, *};
use crate::molecules::system::topology::{Atom, InteractionType};
use crate::{Device, Result};

pub const TERM: Registration = Registration { feature: None, new };

struct PerturbedListed {
    device: Device,
    names: Vec<&'static str>,
    interactions: Buffer<Interaction>,
    atoms: Buffer<[u32; 4]>,
    values: Buffer<[f32; 2]>,
    tables: Buffer<[f32; 4]>,
    tallies: Buffer<f64>,
    /// The step's own state, and the foreign ones.
    state_count: usize,
    tilts: [f32; 4],
    potential: PerturbedPotential,
    groups: GroupSums,
}

/// The term on the host.
struct Draft<'a> {
    system: &'a MolecularSystem<'a>,
    alchemy: &'a Alchemy<'a>,
    all_atoms: Vec<&'a Atom>,
    /// By restrained atom: its stored reference in both states.
    references: HashMap<u32, [[f64; 3]; 2]>,
    interactions: Vec<Interaction>,
    atoms: Vec<[u32; 4]>,
    values: Vec<[f32; 2]>,
    tables: Vec<[f32; 4]>,
    table_starts: HashMap<String, u32>,
}

fn component_of(kind: InteractionKind) -> Component {
    match kind {
        PositionRestraint | RestraintPotential | AngleRestraint | AngleRestraintZ | DihedralRestraint => {
            Component::Restraint
        }
        _ => Component::Bonded,
    }
}

fn references_of(system: &MolecularSystem) -> HashMap<u32, [[f64; 3]; 2]> {
    let mut references = HashMap::new();
    let mut first = 0;
    for block in &system.topology.blocks {
        let in_both = |(index, &a)| [a, *block.restraint_positions_b.get(index).unwrap_or(&a)];
        references.extend((first..).zip(block.restraint_positions.iter().enumerate().map(in_both)));
        first += (block.count * system.topology.molecule_types[block.molecule_type].atoms.len()) as u32;
    }
    references
}

impl Draft<'_> {
    /// The values and the detail of an [`Interaction`].
    fn values_of(&mut self, parameters: &InteractionType, atoms: [u32; 4]) -> Result<(Vec<[f64; 2]>, u32)> {
        let system = self.system;
        let mut values = parameters.states();
        let mut detail = 0;
        let radians = |states: [f64; 2]| states.map(f64::to_radians);
        match parameters.kind {
            Angle | UreyBradley => values[0] = radians(values[0]),
            LinearAngle | Bond | G96Bond | MorseBond | HarmonicPotential | RestraintPotential | G96Angle => {}
            RyckaertBellemans | FourierDihedral => {}
            ProperDihedral | PeriodicImproper | AngleRestraint | AngleRestraintZ => {
                let (multiplicity, sign) = multiplicity_of(parameters)?;
                values[0] = radians(values[0].map(|phase| sign * phase));
                detail = multiplicity;
            }
            HarmonicImproper => values = vec![radians(values[0]), [0.0; 2], values[1]],
            DihedralRestraint => values = vec![radians(values[0]), radians(values[1]), values[2]],
            TabulatedBond | TabulatedPotential | TabulatedAngle | TabulatedDihedral => {
                let (name, _) = table_of(parameters).expect("a tabulated kind");
                detail = *self.table_starts.entry(name).or_insert_with_key(|name| {
                    let start = self.tables.len() as u32;
                    self.tables.extend(system.tables[name].rows(1.0));
                    start
                });
                values.push([0.0; 2]);
            }
            Pair => {
                let [first, second] = [0, 1].map(|end| self.all_atoms[atoms[end] as usize].states());
                let factor = system.pairs.coulomb_constant * system.topology.force_field.fudge_qq;
                let charges = [0, 1].map(|state| factor * first[state].charge * second[state].charge);
                values = vec![values[0].map(|c6| -6.0 * c6), values[1].map(|c12| 12.0 * c12), charges];
                let group_of = |end: usize| {
                    system.topology.groups.energy.group_of(atoms[end] as usize).unwrap_or(0) as u32
                };
                detail = first_total(group_of(0), group_of(1)) + ONE_FOUR;
            }
            PositionRestraint => {
                let stored = self.references.get(&atoms[0]);
                let in_state = |state: usize, scaling| {
                    reference_of(system, scaling, atoms[0] as usize, stored.map(|both| &both[state]))
                };
                let a = in_state(0, system.restraint_scaling)?;
                let b = in_state(1, self.alchemy.restraint_scaling_b)?;
                values.drain(..3);
                values.extend(a.as_flattened().iter().zip(b.as_flattened()).map(|(&a, &b)| [a, b]));
            }
            other => unreachable!("a B state of {other} has been refused"),
        }
        Ok((values, detail))
    }

    fn add(
        &mut self,
        form: Form,
        parameters: &InteractionType,
        atoms: [u32; 4],
        energy_row: usize,
    ) -> Result<()> {
        let (values, detail) = self.values_of(parameters, atoms)?;
        self.interactions.push(Interaction {
            form: form.0 as u16,
            component: component_of(parameters.kind) as u16,
            values: self.values.len() as u32,
            energy_row: energy_row as u32,
            detail,
        });
        self.atoms.push(atoms);
        self.values.extend(values.iter().map(|states| states.map(|value| value as f32)));
        Ok(())
    }
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let Some(alchemy) = &system.alchemy else { return Ok(None) };
    let topology = system.topology;
    let perturbation = Perturbation::of(system);
    let state_count = 1 + alchemy.foreign.len();
    let mut draft = Draft {
        system,
        alchemy,
        all_atoms: topology.atoms().collect(),
        references: references_of(system),
        interactions: Vec::new(),
        atoms: Vec::new(),
        values: Vec::new(),
        tables: Vec::new(),
        table_starts: HashMap::new(),
    };
    let mut names = Vec::new();
    for (kind, form, own_names) in SUPPORTED.into_iter().filter(|(kind, ..)| topology.has(*kind)) {
        let earlier = draft.atoms.len();
        for (first, list) in topology.all_lists().filter(|(_, list)| list.kind() == kind) {
            for (set, atoms) in list.iter() {
                let atoms: [u32; 4] = array::from_fn(|place| first + atoms[place.min(atoms.len() - 1)]);
                if perturbation
                    .reaches(kind, set, || atoms.iter().any(|&atom| draft.all_atoms[atom as usize].perturbed))
                {
                    draft.add(
                        form,
                        &topology.force_field.types[set],
                        atoms,
                        BY_STATE + state_count + names.len(),
                    )?;
                }
            }
        }
        if draft.atoms.len() > earlier {
            names.extend(own_names);
        }
    }
    if names.is_empty() {
        return Ok(None);
    }
    // A 1-4 pair has no cutoff, and no modifier.
    let mut potential = PerturbedPotential { soft_core: alchemy.soft_core, ..Zeroable::zeroed() };
    potential.constants.cutoff_squared = f32::INFINITY;
    potential.constants.lennard_jones.cutoff_squared = f32::INFINITY;
    Ok(Some(Box::new(PerturbedListed {
        device: device.clone(),
        tallies: device.upload(&vec![0.0; (BY_STATE + state_count + names.len()) * draft.atoms.len()])?,
        names,
        interactions: device.upload(&draft.interactions)?,
        atoms: device.upload(&draft.atoms)?,
        values: device.upload(&draft.values)?,
        tables: device.upload(&draft.tables)?,
        state_count,
        tilts: tilts_of(&system.box_vectors),
        potential,
        groups: GroupSums::new(device, topology)?,
    })))
}

impl PerturbedListed {
    fn rows(&self) -> usize {
        BY_STATE + self.state_count + self.names.len()
    }
}

impl ForceTerm for PerturbedListed {
    fn name(&self) -> &'static str {
        "alchemy-listed"
    }

    fn total_count(&self) -> usize {
        self.rows() + self.groups.total_count()
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = ListedArgs {
            context: step.context,
            path: step.path,
            places: step.places(),
            interactions: self.interactions.span(),
            atoms: self.atoms.span(),
            values: self.values.span(),
            tables: self.tables.span(),
            tallies: step.totals.map_or(Span::zeroed(), |_| self.tallies.span()),
            bins: if step.is_reported { self.groups.bins() } else { Span::zeroed() },
            tilts: self.tilts,
            potential: self.potential,
        };
        let states = if step.is_reported { self.state_count } else { 1 };
        // SAFETY: the caller's promise. Sums are atomic, and each thread has a column of the tallies to itself.
        unsafe {
            self.device.launch(
                &FORCES,
                Shape::covering(self.atoms.len() as u32, THREADS).with_rows(states as u32),
                args,
            )?;
            let Some(totals) = step.totals else { return Ok(()) };
            self.device.sum_rows_to(&self.tallies, self.rows(), totals)?;
            self.groups.empty_into(totals.skip(self.rows() as u32))
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        let (by_state, by_name) = totals[BY_STATE..self.rows()].split_at(self.state_count);
        self.names
            .iter()
            .zip(by_name)
            .for_each(|(name, &energy)| energies.add(energy_kind(name), name, energy));
        self.groups.add_to_observables(&totals[self.rows()..], energies);
        let report = energies.alchemical();
        totals[SLOPES..BY_STATE]
            .iter()
            .enumerate()
            .for_each(|(component, &slope)| report.add_slope(component, slope));
        report.add_states(by_state);
    }
}
