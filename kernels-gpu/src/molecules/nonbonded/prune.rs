//! Copies the entries that are near just now from the searched lists to those that the force loops read.

use bytemuck::{Pod, Zeroable};

use super::layout::{CLUSTER, Entry, Header, Lists, Point, position_of};
use super::reach::Reach;
use super::team::Team;
use crate::simt::Span;

/// The arguments of `prune`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PruneArgs {
    /// What the search found.
    pub searched: Lists,
    /// The result, with rows of the same length and the same masks.
    pub pruned: Lists,
    /// By slot: the present position.
    pub points: Span<Point>,
    /// Takes a copy of those.
    pub pruned_at: Span<Point>,
    /// By an image's code: its offset.
    pub offsets: Span<Point>,
    /// How far the pruned lists reach.
    pub radius: f32,
    /// Zero.
    pub padding: u32,
}

/// Entries that a lane has in flight at once.
const DEPTH: usize = 2;

/// A team a cluster. Masked entries are few and near, and all stay.
#[inline(always)]
pub fn prune<const SIZE: u32>(args: PruneArgs) {
    let cluster = Team::<SIZE>::index();
    let lane = Team::<SIZE>::lane();
    let from = args.searched.entries_of(cluster);
    let to = args.pruned.entries_of(cluster);
    let Header { masked, dispersive, inert, flags } = args.searched.headers.get(cluster);
    let reach = Reach::new(args.points.skip(cluster * CLUSTER), args.radius);
    for slot in (cluster * CLUSTER + lane..(cluster + 1) * CLUSTER).step_by(SIZE as usize) {
        args.pruned_at.set(slot, args.points.get(slot));
    }
    for place in (lane..masked).step_by(SIZE as usize) {
        to.set(place, from.get(place));
    }

    let plain = dispersive + inert;
    let mut index = lane;
    let mut kept = masked;
    let mut kept_dispersive = 0;
    let read = |index: u32| {
        let last_inert = args.searched.room - 1 + dispersive;
        let place = if index < dispersive {
            args.searched.masked_room + index
        } else {
            last_inert.wrapping_sub(index)
        };
        Entry(if index < plain { from.at(place).get_once::<false>(0) } else { 0 })
    };
    let mut ahead: [Entry; DEPTH] = core::array::from_fn(|turn| read(lane + turn as u32 * SIZE));
    while Team::<SIZE>::ballot(index < plain) != 0 {
        let entries = ahead;
        ahead = core::array::from_fn(|turn| read(index + (DEPTH + turn) as u32 * SIZE));
        let near = entries.map(|entry| {
            let offset = if flags & Header::CROSSES_EDGE != 0 {
                args.offsets.at(entry.image()).get(0)
            } else {
                [0.0; 4]
            };
            reach.covers(position_of(args.points.at(entry.slot()).get(0)), position_of(offset))
        });
        crate::unroll!(for turn in 0..DEPTH {
            let wanted = near[turn] & (index < plain);
            let place = Team::<SIZE>::queue(&mut kept, wanted);
            if wanted {
                to.at(place).set(0, entries[turn].0);
            }
            kept_dispersive += Team::<SIZE>::ballot(wanted & (index < dispersive)).count_ones();
            index += SIZE;
        });
    }
    if lane == 0 {
        let inert = kept - masked - kept_dispersive;
        args.pruned.headers.set(cluster, Header { masked, dispersive: kept_dispersive, inert, flags });
    }
}
