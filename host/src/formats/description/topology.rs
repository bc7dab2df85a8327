//! The molecules that a description can name.

use kernels_gpu::molecules::periodic::shortest_image;

use super::schema::{Description, Particle};
use crate::formats::gro::Coordinates;
use crate::formats::tpr::{
    Atom, Cmap, ForceField, Grouping, Groups, InteractionKind, InteractionList, InteractionType,
    MoleculeBlock, MoleculeType, PairTable, ParticleKind, Residue, Topology,
};
use crate::formats::{Parsed, excerpt, fault};
use crate::molecules::system::topology::AtomState;

// SPC/E (Berendsen, Grigera & Straatsma 1987).
const OXYGEN: Particle = Particle { mass: 15.9994, sigma: 0.316_557, epsilon: 0.650_194 };
const HYDROGEN_MASS: f64 = 1.008;
const HYDROGEN_CHARGE: f64 = 0.4238;
const BOND: f64 = 0.1;
const HYDROGENS_APART: f64 = 0.1633;

/// The other rigid models of three sites are this close to SPC/E, and are brought to its shape.
const SHAPE_TOLERANCE: f64 = 0.2;

/// The topology of so many atoms, and their degrees of freedom without those of the centre of mass.
pub fn build(description: &Description, atoms: usize) -> (Topology, f64) {
    let Particle { mass, sigma, epsilon } = *description.particle.as_ref().unwrap_or(&OXYGEN);
    let (name, molecule, types, freedom) = match description.particle {
        Some(_) => ("Lennard-Jones fluid", molecule("LJ", vec![atom("LJ", 0, mass, 0.0)]), Vec::new(), 3),
        None => {
            let settle =
                InteractionType { kind: InteractionKind::Settle, values: vec![BOND, HYDROGENS_APART] };
            ("SPC/E water", water(), vec![settle], 6)
        }
    };
    // Only the first type of atom has a Lennard-Jones term.
    let atom_type_count = molecule.atoms.len().min(2);
    let [c6, c12] = [6, 12].map(|power| {
        let mut table = vec![0.0; atom_type_count.pow(2)];
        table[0] = 4.0 * epsilon * sigma.powi(power);
        table
    });
    let count = atoms / molecule.atoms.len();
    let all = || Grouping::of_all("System");
    let topology = Topology {
        name: name.into(),
        force_field: ForceField {
            atom_type_count,
            pair_table: PairTable::LennardJones { c6, c12 },
            repulsion_power: 12.0,
            fudge_qq: 1.0,
            types,
            cmap: Cmap { side: 0, grids: Vec::new() },
        },
        molecule_types: vec![molecule],
        blocks: vec![MoleculeBlock {
            molecule_type: 0,
            count,
            restraint_positions: Vec::new(),
            restraint_positions_b: Vec::new(),
        }],
        intermolecular_interactions: Vec::new(),
        exclusion_group: Vec::new(),
        groups: Groups {
            temperature: all(),
            energy: all(),
            centre_of_mass: all(),
            compressed_output: all(),
            acceleration: all(),
            freeze: all(),
        },
    };
    (topology, (freedom * count) as f64 - 3.0)
}

fn water() -> MoleculeType {
    let oxygen = atom("OW", 0, OXYGEN.mass, -2.0 * HYDROGEN_CHARGE);
    let [first, second] = ["HW1", "HW2"].map(|name| atom(name, 1, HYDROGEN_MASS, HYDROGEN_CHARGE));
    MoleculeType {
        interactions: vec![InteractionList::of_one(InteractionKind::Settle, 0, &[0, 1, 2])],
        exclusions: vec![[0, 1], [0, 2], [1, 2]],
        ..molecule("SOL", vec![oxygen, first, second])
    }
}

fn molecule(name: &str, atoms: Vec<Atom>) -> MoleculeType {
    let residues = vec![Residue { name: name.into(), number: 1, insertion_code: ' ' }];
    MoleculeType { name: name.into(), atoms, residues, interactions: Vec::new(), exclusions: Vec::new() }
}

fn atom(name: &str, type_index: u32, mass: f64, charge: f64) -> Atom {
    Atom {
        name: name.into(),
        type_name: name.trim_end_matches(char::is_numeric).into(),
        type_index,
        mass,
        charge,
        perturbed: false,
        state_b: AtomState { mass, charge, type_index },
        kind: ParticleKind::Atom,
        residue: 0,
        atomic_number: None,
    }
}

/// Refuses coordinates of other molecules than the description names.
pub fn check(description: &Description, coordinates: &Coordinates) -> Parsed<()> {
    let Coordinates { box_vectors, names, .. } = coordinates;
    if names.len() < 2 {
        fault!("a run needs 2 atoms or more, and it has {}", names.len());
    }
    if (0..3).any(|axis| box_vectors[axis][axis] <= 0.0) {
        fault!("its box has no volume: give the box's three lengths on the last line");
    }
    if description.particle.is_none() {
        return check_water(coordinates);
    }
    match names.iter().position(|name| *name != names[0]) {
        None => Ok(()),
        Some(other) => fault!(
            "atom 1 is {} and atom {} is {}, but molecules = \"lennard-jones\" has one kind of atom",
            excerpt(&names[0]),
            other + 1,
            excerpt(&names[other])
        ),
    }
}

fn check_water(Coordinates { box_vectors, names, positions, .. }: &Coordinates) -> Parsed<()> {
    const RULE: &str = "molecules = \"spce-water\" takes nothing but water, as O H H";
    for (index, (name, element)) in names.iter().zip(['O', 'H', 'H'].into_iter().cycle()).enumerate() {
        if name.chars().find(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_uppercase())
            != Some(element)
        {
            fault!("atom {} is {}, and should be an {element}: {RULE}", index + 1, excerpt(name));
        }
    }
    if !names.len().is_multiple_of(3) {
        fault!("its last molecule lacks a hydrogen: {RULE}");
    }
    for first in (0..positions.len()).step_by(3) {
        for (a, b, length) in [(0, 1, BOND), (0, 2, BOND), (1, 2, HYDROGENS_APART)] {
            let a = first + a;
            let b = first + b;
            let [x, y, z] =
                shortest_image(box_vectors, [0, 1, 2].map(|axis| positions[b][axis] - positions[a][axis]));
            let distance = x.hypot(y).hypot(z);
            if !(1.0 - SHAPE_TOLERANCE..1.0 + SHAPE_TOLERANCE).contains(&(distance / length)) {
                fault!(
                    "atoms {} and {} are {distance:.3} nm apart, and in water would be {length} nm",
                    a + 1,
                    b + 1
                );
            }
        }
    }
    Ok(())
}
