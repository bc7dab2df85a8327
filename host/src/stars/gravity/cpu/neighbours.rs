//! The neighbour search on the CPU, by the same distance and tie rule as the kernel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};
use kernels_gpu::stars::gravity::{Double, Nearest, distance_squared};
use rayon::prelude::*;

use super::unpack;
use crate::Result;
use crate::stars::gravity::neighbours::{Found, check_total};
use crate::stars::gravity::scene::Scene;
use crate::stars::gravity::set::BodySet;

/// Sources that are ruled out together, in SIMD lanes.
const GROUP: usize = 32;

/// The x, y and z of some sources. Spare places are NaN.
type Group = [[f64; GROUP]; 3];

fn position(set: &BodySet, index: usize) -> [f64; 3] {
    unpack::<Double, 0>(set.exact_quads.on_host(), set.count, index).position
}

pub fn neighbours(scene: &Scene, radii_squared: &[f64]) -> Result<Found> {
    let sinks = scene.sinks();
    let sources = &scene.sources;
    let mut groups = vec![[[f64::NAN; GROUP]; 3]; sources.len().div_ceil(GROUP)];
    for index in 0..sources.len() {
        for (axis, value) in position(&sources.set, index).into_iter().enumerate() {
            groups[index / GROUP][axis][index % GROUP] = value;
        }
    }

    let total = AtomicUsize::new(0);
    let search = |(sink, &radius_squared): (usize, &f64)| {
        let scan =
            NeighbourScan { position: position(sinks, sink), id: sinks.ids.on_host()[sink], radius_squared };
        let ids = sources.set.ids.on_host();
        let addresses = &sources.roster;
        let (nearest, list) = dispatch!(Level::new(), _simd => scan.scan(&groups, ids, addresses));
        check_total(total.fetch_add(list.len(), Relaxed) + list.len())?;
        Ok((nearest, list))
    };
    let (nearest, lists): (_, Vec<Vec<u32>>) =
        radii_squared.par_iter().enumerate().map(search).collect::<Result<_>>()?;
    let pairs =
        (0..).zip(lists).flat_map(|(sink, list)| list.into_iter().map(move |address| [sink, address]));
    Ok((nearest, pairs.collect()))
}

struct NeighbourScan {
    position: [f64; 3],
    id: u32,
    radius_squared: f64,
}

impl NeighbourScan {
    #[inline(always)]
    fn scan(&self, groups: &[Group], ids: &[u32], addresses: &[u32]) -> (Nearest, Vec<u32>) {
        let mut nearest = Nearest::NONE;
        let mut list = Vec::new();
        for (number, [x, y, z]) in groups.iter().enumerate() {
            let reach = nearest.distance_squared.max(self.radius_squared);
            let mut distances = [0.0; GROUP];
            let mut any_in_reach = false;
            for place in 0..GROUP {
                distances[place] = distance_squared(self.position, [x[place], y[place], z[place]]);
                any_in_reach |= distances[place] <= reach;
            }
            if !any_in_reach {
                continue;
            }
            for (index, distance_squared) in (number * GROUP..).zip(distances) {
                if distance_squared <= reach && ids[index] != self.id {
                    nearest = nearest.or(Nearest { distance_squared, address: addresses[index].into() });
                    if distance_squared < self.radius_squared {
                        list.push(addresses[index]);
                    }
                }
            }
        }
        (nearest, list)
    }
}
