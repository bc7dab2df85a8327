//! The loop of the `cpu` device. The potential is scalar code, so it takes one pair at a time.

use fearless_simd::{Level, dispatch};
use kernels_gpu::molecules::nonbonded::layout::{Entry, Mask, position_of};
use kernels_gpu::molecules::nonbonded::own::interact;
use kernels_gpu::molecules::nonbonded::term::tally;
use kernels_gpu::pair::PairPotential;
use kernels_gpu::vector::{difference, dot, scale_add, vector};

use super::table::Table;
use crate::molecules::forces::nonbonded::atoms::Atoms;
use crate::molecules::forces::nonbonded::cpu::{MEMBERS, PrivateSums, Scene, Tallies, add_chunks};
use crate::molecules::forces::nonbonded::forces::Forces;
use crate::molecules::forces::nonbonded::lists::PairLists;

pub fn add_forces<P: PairPotential>(
    forces: &mut Forces,
    atoms: &Atoms,
    lists: &PairLists,
    table: &Table<P>,
    chunk: usize,
) {
    add_chunks(forces, atoms, lists, chunk, &|scene, clusters, sums| {
        // Dispatch makes each `mul_add` an instruction.
        clusters
            .map(|cluster| dispatch!(Level::new(), _ => add_cluster(scene, table, cluster, sums)))
            .collect()
    });
}

#[inline(always)]
fn add_cluster<P: PairPotential>(
    scene: &Scene,
    table: &Table<P>,
    cluster: usize,
    sums: &mut PrivateSums,
) -> Tallies<f64> {
    let constants = &scene.potential.constants;
    let first = cluster * MEMBERS;
    let (entries, masks) = scene.list(cluster);
    let mut exerted = [[0.0; 3]; MEMBERS];
    let mut totals = [0.0; tally::COUNT];
    for (place, &entry) in entries.iter().enumerate() {
        let slot = Entry(entry).slot() as usize;
        let offset = scene.offsets[Entry(entry).image() as usize];
        let position = vector(|axis| scene.points[slot][axis] + offset[axis]);
        let mask = masks.get(place).map_or(Mask::PLAIN, |&mask| Mask(mask));
        let mut total = [0.0; 3];
        let mut tallies = [0.0; tally::COUNT];
        for member in 0..MEMBERS {
            let separation = difference(position, position_of(scene.points[first + member]));
            let squared = dot(separation, separation);
            if mask.includes(member) && squared < constants.cutoff_squared {
                let potential = table.get(scene.types[first + member], scene.types[slot]);
                let force = interact(potential, constants, separation, squared, &mut tallies);
                total = scale_add(force, separation, total);
                exerted[member] = scale_add(force, separation, exerted[member]);
            }
        }
        sums.add(slot, total);
        for (total, tally) in totals.iter_mut().zip(tallies) {
            *total += f64::from(tally);
        }
    }
    for member in 0..MEMBERS {
        sums.add(first + member, vector(|axis| -exerted[member][axis]));
    }
    totals
}
