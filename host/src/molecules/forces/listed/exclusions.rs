//! Which excluded pairs need PME's correction as a listed term.
//!
//! The pair kernel corrects an excluded pair only inside the cutoff. It is left those that constraints hold there.

use std::collections::BTreeSet;

use kernels_gpu::molecules::listed::SiteForm;
use kernels_gpu::molecules::periodic::shortest_image;
use kernels_gpu::vector::{difference, dot};

use crate::Result;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::site_definitions::{SiteDefinition, site_definitions};
use crate::molecules::system::topology::{MoleculeType, Topology};

/// A run stops if a constraint is left longer than this many times its length.
const LONGEST_CONSTRAINT: f64 = 1.25;

/// A barostat may then stretch it by as much again.
const LONGEST_LINK: f64 = LONGEST_CONSTRAINT * 1.25;

/// Longer chains of constraints are not followed. The usual exclusions span three bonds.
const MOST_LINKS: u32 = 3;

/// The excluded pairs of charged atoms that may get beyond the cutoff.
pub struct FlexibleExclusions {
    /// Ewald's splitting parameter.
    pub beta: f64,
    /// By molecule type, with the lower atom first.
    pub pairs: Vec<BTreeSet<[u32; 2]>>,
}

impl FlexibleExclusions {
    /// Finds them for a system under PME.
    pub fn new(system: &MolecularSystem, beta: f64, cutoff: f64) -> Result<Self> {
        let topology = system.topology;
        let mut first_atoms = vec![Vec::new(); topology.molecule_types.len()];
        let mut first_atom = 0;
        for block in &topology.blocks {
            let size = topology.molecule_types[block.molecule_type].atoms.len();
            first_atoms[block.molecule_type].extend((0..block.count).map(|copy| first_atom + copy * size));
            first_atom += size * block.count;
        }
        let of_type = |(molecule, first_atoms): (&MoleculeType, &Vec<usize>)| {
            if first_atoms.is_empty() {
                return Ok(BTreeSet::new());
            }
            let links = RigidLinks::new(system, molecule, first_atoms)?;
            let is_charged =
                |pair: &[u32; 2]| pair.iter().all(|&atom| molecule.atoms[atom as usize].charge != 0.0);
            let charged = molecule.exclusions.iter().copied().filter(is_charged);
            Ok(charged.filter(|&[a, b]| links.furthest_apart(a, b, MOST_LINKS) >= cutoff).collect())
        };
        let pairs = topology.molecule_types.iter().zip(&first_atoms).map(of_type).collect::<Result<_>>()?;
        Ok(Self { beta, pairs })
    }

    /// All of them, over the system's atoms.
    pub fn all<'a>(&'a self, topology: &'a Topology) -> impl Iterator<Item = [u32; 2]> + 'a {
        let sets = topology
            .blocks
            .iter()
            .flat_map(|block| std::iter::repeat_n(&self.pairs[block.molecule_type], block.count));
        let molecules = topology.molecules().zip(sets);
        molecules.flat_map(|((first, _), pairs)| pairs.iter().map(move |pair| pair.map(|atom| first + atom)))
    }

    /// For each of the exclusions within the topology's molecules, in its order, whether it is one of these.
    pub fn flags(&self, topology: &Topology) -> Vec<bool> {
        let mut flags = Vec::new();
        for block in &topology.blocks {
            let exclusions = &topology.molecule_types[block.molecule_type].exclusions;
            let flexible = &self.pairs[block.molecule_type];
            let of_one: Vec<bool> = exclusions.iter().map(|pair| flexible.contains(pair)).collect();
            flags.extend(of_one.repeat(block.count));
        }
        flags
    }
}

/// By atom of a molecule: the atoms that it is held to, and how far away each can be.
struct RigidLinks(Vec<Vec<(u32, f64)>>);

impl RigidLinks {
    fn new(system: &MolecularSystem, molecule: &MoleculeType, first_atoms: &[usize]) -> Result<Self> {
        let force_field = &system.topology.force_field;
        let mut links = Self(vec![Vec::new(); molecule.atoms.len()]);
        for (atoms, length) in molecule.constraints(force_field) {
            // The input itself need not meet its constraints.
            let is_met = |&first: &usize| {
                let [a, b] = atoms.map(|atom| system.positions[first + atom as usize]);
                let link = shortest_image(&system.box_vectors, difference(a, b));
                dot(link, link) <= (LONGEST_CONSTRAINT * length).powi(2)
            };
            if first_atoms.iter().all(is_met) {
                links.add(atoms, LONGEST_LINK * length);
            }
        }
        for definition in site_definitions(force_field, &molecule.interactions)? {
            let distance = links.longest_offset(&definition);
            if distance.is_finite() {
                links.add([definition.site, definition.atoms[0]], distance);
            }
        }
        Ok(links)
    }

    fn add(&mut self, [a, b]: [u32; 2], length: f64) {
        self.0[a as usize].push((b, length));
        self.0[b as usize].push((a, length));
    }

    /// The length of the shortest chain of at most so many links between two atoms, or infinity.
    fn furthest_apart(&self, from: u32, to: u32, links: u32) -> f64 {
        if from == to {
            return 0.0;
        }
        let next = self.0[from as usize].iter().filter(|_| links > 0);
        next.map(|&(atom, length)| length + self.furthest_apart(atom, to, links - 1))
            .fold(f64::INFINITY, f64::min)
    }

    /// How far a virtual site can be from the first atom that it is built from.
    fn longest_offset(&self, SiteDefinition { form, atoms, values, .. }: &SiteDefinition) -> f64 {
        let arms: Vec<f64> =
            atoms[1..].iter().map(|&end| self.furthest_apart(atoms[0], end, MOST_LINKS)).collect();
        let weighted = || arms.iter().zip(values).map(|(arm, weight)| arm * weight.abs()).sum::<f64>();
        match *form {
            SiteForm::WEIGHTED | SiteForm::IN_PLANE => weighted(),
            SiteForm::OUT_OF_PLANE => weighted() + values[2].abs() * arms[0] * arms[1],
            SiteForm::TOWARDS_ONE | SiteForm::TOWARDS_TWO | SiteForm::TOWARDS_THREE => values[3].abs(),
            SiteForm::FIXED_ANGLE => values[0].hypot(values[1]),
            SiteForm::NORMAL => values[2].abs(),
            _ => f64::INFINITY,
        }
    }
}
