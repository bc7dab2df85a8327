//! Makes molecules whole that the periodic box has split.

use std::collections::VecDeque;

use kernels_gpu::molecules::periodic::shortest_image;

use super::{InteractionKind, MoleculeType, Topology};

impl Topology {
    /// Moves each atom to its image nearest to one that it is bonded to. A molecule's first atom stays.
    #[doc(hidden)]
    pub fn make_whole(&self, box_vectors: &[[f64; 3]; 3], positions: &mut [[f32; 3]]) {
        let mut first = 0;
        for block in &self.blocks {
            let molecule = &self.molecule_types[block.molecule_type];
            let tree = spanning_tree(molecule);
            for _ in 0..block.count {
                for &[placed, atom] in &tree {
                    let [from, to] = [placed, atom].map(|atom| positions[first + atom].map(f64::from));
                    let bond = shortest_image(box_vectors, [0, 1, 2].map(|axis| to[axis] - from[axis]));
                    positions[first + atom] = [0, 1, 2].map(|axis| (from[axis] + bond[axis]) as f32);
                }
                first += molecule.atoms.len();
            }
        }
    }
}

/// Pairs of an atom that has its place and one that is to get it, by chemical bonds wherever there are any.
pub fn spanning_tree(molecule: &MoleculeType) -> Vec<[usize; 2]> {
    let mut partners = vec![Vec::new(); molecule.atoms.len()];
    for list in &molecule.interactions {
        for pair in list.iter().flat_map(|(_, atoms)| atoms.windows(2)) {
            let a = pair[0] as usize;
            let b = pair[1] as usize;
            partners[a].push((b, is_chemical(list.kind())));
            partners[b].push((a, is_chemical(list.kind())));
        }
    }
    let mut tree = Vec::new();
    let mut is_placed = vec![false; partners.len()];
    let mut queue = VecDeque::new();
    for root in 0..partners.len() {
        queue.push_back([root, root]);
        while let Some(link @ [_, atom]) = queue.pop_front() {
            if std::mem::replace(&mut is_placed[atom], true) {
                continue;
            }
            tree.extend((atom != root).then_some(link));
            for &(partner, is_bond) in &partners[atom] {
                if is_bond { queue.push_front([atom, partner]) } else { queue.push_back([atom, partner]) }
            }
        }
    }
    tree
}

/// Other terms, such as a restraint between two chains, may reach further than half of the box.
fn is_chemical(kind: InteractionKind) -> bool {
    use InteractionKind::*;
    matches!(
        kind,
        Bond | G96Bond | MorseBond | CubicBond | Connection | FeneBond | TabulatedBond | Constraint | Settle
    )
}
