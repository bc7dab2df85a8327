//! Copies the entries that are in reach just now from the searched lists to those that the force loops read.

use bytemuck::{Pod, Zeroable};

use super::layout::{CLUSTER, Entry, Header, Lists, Point, position_of};
use super::reach::Reach;
use super::team::{TEAMS, Team};
use crate::simt::{Shared, Span};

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
    /// How far their [near](Header::near) entries reach, which is no further. Only `prune::<_, true>` reads it.
    pub near_radius: f32,
}

/// Entries that a lane has in flight at once.
const DEPTH: usize = 2;

/// The far entries that a list can have. Any more count as near, which only costs time.
const FAR_ROOM: u32 = 768;

/// A team a cluster. Masked entries are few and close by, and all stay.
///
/// If it `SPLITS` off the near entries, the far ones wait in shared memory until it is known where they start.
#[inline(always)]
pub fn prune<const SIZE: u32, const SPLITS: bool>(args: PruneArgs) {
    let cluster = Team::<SIZE>::index();
    let lane = Team::<SIZE>::lane();
    let from = args.searched.entries_of(cluster);
    let to = args.pruned.entries_of(cluster);
    let Header { masked, dispersive, inert, flags } = args.searched.headers.get(cluster);
    let plain = dispersive + inert;
    // Reads past the end repeat the last, since under a condition each load would wait for the one before.
    let read = |index: u32| {
        let index = index.min(plain.saturating_sub(1));
        let last_inert = args.searched.room - 1 + dispersive;
        let place = if index < dispersive { args.searched.masked_room + index } else { last_inert - index };
        Entry(from.at(place).get_once::<false>(0))
    };
    let mut ahead: [Entry; DEPTH] = core::array::from_fn(|turn| read(lane + turn as u32 * SIZE));

    let members = args.points.skip(cluster * CLUSTER);
    let reach = Reach::new(members, args.radius);
    let near_reach = reach.within(args.near_radius);
    let pruned_at = args.pruned_at.skip(cluster * CLUSTER);
    Team::<SIZE>::share_out(CLUSTER, |member| pruned_at.set(member, members.get(member)));
    Team::<SIZE>::share_out(masked, |place| to.set(place, from.get(place)));

    let waiting = SPLITS.then(Shared::<u32>::declare::<{ TEAMS * FAR_ROOM }>);
    let first_waiting = cluster % TEAMS * FAR_ROOM;
    let mut index = lane;
    let mut written = masked;
    let mut far = 0;
    let mut kept_inert = 0;
    while Team::<SIZE>::ballot(index < plain) != 0 {
        let entries = ahead;
        ahead = core::array::from_fn(|turn| read(index + (DEPTH + turn) as u32 * SIZE));
        let points = entries.map(|entry| position_of(args.points.at(entry.slot()).get(0)));
        let mut offsets = [[0.0; 3]; DEPTH];
        if flags & Header::CROSSES_EDGE != 0 {
            offsets = entries.map(|entry| position_of(args.offsets.at(entry.image()).get(0)));
        }
        let has_room = far + DEPTH as u32 * SIZE <= FAR_ROOM;
        crate::unroll!(for turn in 0..DEPTH {
            let distance = reach.squared_distance(points[turn], offsets[turn]);
            let is_kept = reach.includes(distance) & (index < plain);
            let is_far = SPLITS & has_room & is_kept & !near_reach.includes(distance);
            let is_written = is_kept & !is_far;
            let place = Team::<SIZE>::queue(&mut written, is_written);
            if is_written {
                to.at(place).set(0, entries[turn].0);
            }
            if let Some(waiting) = waiting {
                let place = first_waiting + Team::<SIZE>::queue(&mut far, is_far);
                if is_far {
                    waiting.set(place, entries[turn].0);
                }
            }
            let is_last = if SPLITS { is_far } else { is_kept };
            kept_inert += Team::<SIZE>::ballot(is_last & (index >= dispersive)).count_ones();
            index += SIZE;
        });
    }
    if let Some(waiting) = waiting {
        Team::<SIZE>::barrier();
        Team::<SIZE>::share_out(far, |place| to.set(written + place, waiting.get(first_waiting + place)));
    }
    if lane == 0 {
        let dispersive = written + far - masked - kept_inert;
        let header = Header { masked, dispersive, inert: kept_inert, flags };
        args.pruned.headers.set(cluster, if SPLITS { header.with_near(written - masked) } else { header });
    }
}
