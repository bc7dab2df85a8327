//! Builds each cluster's list from the columns around it.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::layout::{CLUSTER, Entry, FAR, Header, Image, Lists, Mask, NO_ATOM, Point, position_of, status};
use super::reach::Reach;
use super::sort::Grid;
use super::team::{TEAMS, Team};
use crate::real::Real;
use crate::simt::{Shared, Span, max_f32};
use crate::vector::Vector;

/// Marks an exclusion whose pair gets nothing at all from the pair loops, not even what an excluded pair gets.
pub const OMITTED: u32 = 1 << 31;

/// The arguments of `search`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SearchArgs {
    /// The grid that the atoms were sorted on.
    pub grid: Grid,
    /// By slot: position, and one if the atom has Lennard-Jones terms.
    pub anchors: Span<Point>,
    /// By slot: the atom.
    pub atom_of: Span<u32>,
    /// By atom: the slot.
    pub slot_of: Span<u32>,
    /// By atom: where its part of `exclusions` starts. One more ends the last.
    pub exclusion_starts: Span<u32>,
    /// The atoms that each atom is excluded from, some of them marked as [`OMITTED`].
    pub exclusions: Span<u32>,
    /// The result. A list that does not fit is left empty.
    pub lists: Lists,
    /// Takes the room that such a list needs.
    pub status: Span<u32>,
    /// How far the lists reach.
    pub radius: f32,
    /// Atoms whose anchor's fourth number is below this go into the last part of a list. At zero none do.
    pub inert_below: f32,
}

impl SearchArgs {
    /// Visits the slots that the atom in `slot` is excluded from, every `step`th from the `first`, and says
    /// whether each is omitted.
    #[inline(always)]
    fn for_excluded(&self, slot: u32, [first, step]: [u32; 2], mut visit: impl FnMut(u32, bool)) {
        let atom = self.atom_of.get(slot);
        if atom != NO_ATOM {
            let mut index = self.exclusion_starts.get(atom) + first;
            let end = self.exclusion_starts.get(atom + 1);
            while index < end {
                let other = self.exclusions.get(index);
                visit(self.slot_of.get(other & !OMITTED), other & OMITTED != 0);
                index += step;
            }
        }
    }
}

const FILTER_WORDS: u32 = 256;

/// The slots that may need a mask, by their low bits. A false alarm only costs an entry its place in a fast loop.
struct Filter {
    words: Shared<u32>,
    first: u32,
}

impl Filter {
    /// Holds the cluster's own slots, and all that they are excluded from.
    #[inline(always)]
    fn new<const SIZE: u32>(args: &SearchArgs, words: Shared<u32>, cluster: u32) -> Self {
        let filter = Self { words, first: cluster % TEAMS * FILTER_WORDS };
        let lane = Team::<SIZE>::lane();
        for turn in 0..FILTER_WORDS / SIZE {
            words.set(filter.first + turn * SIZE + lane, 0);
        }
        Team::<SIZE>::barrier();
        let members_at_once = SIZE.min(CLUSTER);
        for turn in 0..CLUSTER / members_at_once {
            let slot = cluster * CLUSTER + turn + lane % members_at_once;
            filter.insert(slot);
            args.for_excluded(slot, [lane / members_at_once, SIZE / members_at_once], |other, _| {
                filter.insert(other)
            });
        }
        Team::<SIZE>::barrier();
        filter
    }

    #[inline(always)]
    fn word(&self, slot: u32) -> u32 {
        self.first + slot / u32::BITS % FILTER_WORDS
    }

    #[inline(always)]
    fn insert(&self, slot: u32) {
        self.words.set_bits(self.word(slot), 1 << (slot % u32::BITS));
    }

    #[inline(always)]
    fn may_hold(&self, slot: u32) -> bool {
        self.words.get(self.word(slot)) >> (slot % u32::BITS) & 1 != 0
    }
}

/// The clusters that a team can have lined up for their atoms to be tested.
const QUEUE_LEN: u32 = 128;

/// One list in the making.
struct Search<'a, const SIZE: u32> {
    args: &'a SearchArgs,
    cluster: u32,
    /// The cluster's own column.
    home: [u32; 2],
    reach: Reach,
    filter: Filter,
    /// The first slots of the clusters that are lined up, with a row for each team.
    queues: Shared<u32>,
    entries: Span<u32>,
    header: Header,
}

/// A team a cluster, and [`TEAMS`] to a block.
#[inline(always)]
pub fn search<const SIZE: u32>(args: SearchArgs) {
    let words = Shared::<u32>::declare::<{ TEAMS * FILTER_WORDS }>();
    let queues = Shared::<u32>::declare::<{ TEAMS * QUEUE_LEN }>();
    let cluster = Team::<SIZE>::index();
    let members = args.anchors.skip(cluster * CLUSTER);
    let first = members.get(0);
    let mut header = Header::default();
    if Team::<SIZE>::ballot(first[0] < FAR) != 0 {
        let mut search = Search::<SIZE> {
            args: &args,
            cluster,
            home: [args.grid.bin(0, first[0]), args.grid.bin(1, first[1])],
            reach: Reach::new(members, args.radius),
            filter: Filter::new::<SIZE>(&args, words, cluster),
            queues,
            entries: args.lists.entries_of(cluster),
            header,
        };
        if members.get(CLUSTER / 2)[3] != 0.0 {
            search.header.flags = Header::MOSTLY_DISPERSIVE;
        }
        search.visit_images();
        if search.fits() {
            search.write_masks();
            header = search.header;
        }
    }
    if Team::<SIZE>::lane() == 0 {
        args.lists.headers.set(cluster, header);
    }
}

impl<const SIZE: u32> Search<'_, SIZE> {
    #[inline(always)]
    fn visit_images(&mut self) {
        for c in self.in_reach(2, Image([0; 3])) {
            for b in self.in_reach(1, Image([0, 0, c])) {
                for a in self.in_reach(0, Image([0, b, c])) {
                    self.visit_columns(Image([a, b, c]));
                }
            }
        }
    }

    /// The coordinates along an axis that come within `radius` of the cluster when `offset` is added to them.
    #[inline(always)]
    fn interval(&self, axis: usize, offset: Vector<f32>, radius: f32) -> [f32; 2] {
        let [low, high] = self.reach.bounds;
        [low[axis] - offset[axis] - radius, high[axis] - offset[axis] + radius]
    }

    /// The counts of the box's vector `axis` with which the brick of `image` is in reach along that axis.
    #[inline(always)]
    fn in_reach(&self, axis: usize, image: Image) -> Range<i32> {
        let cell = &self.args.grid.cell;
        let furthest = Image::REACH[axis];
        let touching = Team::<SIZE>::select(
            2 * furthest as u32 + 1,
            #[inline(always)]
            |item| {
                let mut image = image;
                image.0[axis] = item as i32 - furthest;
                let [low, high] = self.interval(axis, image.offset(cell), self.args.radius);
                (high >= 0.0) & (low <= cell.vectors[axis][axis])
            },
        );
        let first = touching.trailing_zeros() as i32 - furthest;
        first..first + touching.count_ones() as i32
    }

    /// Each lane finds the slots of one column, and then all go through those of all their columns together.
    #[inline(always)]
    fn visit_columns(&mut self, image: Image) {
        let grid = &self.args.grid;
        let offset = image.offset(&grid.cell);
        let [left, right] = self.interval(0, offset, self.args.radius);
        let [front, back] = self.interval(1, offset, self.args.radius);
        let first_x = grid.bin(0, left);
        let first_y = grid.bin(1, front);
        let rows = (grid.bin(1, back) - first_y + 1).max(1);
        let columns = (grid.bin(0, right) - first_x + 1) * rows;

        let mut index = Team::<SIZE>::lane();
        while Team::<SIZE>::ballot(index < columns) != 0 {
            let column = [first_x + index / rows, first_y + index % rows];
            let slots = if index < columns { self.candidates(column, image, offset) } else { [0; 2] };
            self.visit_clusters(slots, image.code(), offset);
            index += SIZE;
        }
    }

    /// The slots of a column that this cluster has to look at, in whole clusters.
    ///
    /// Of two columns, the one that is behind in x, then y, then z lists the other. That makes lists about equally
    /// long, and both ends compute exactly opposite numbers.
    #[inline(always)]
    fn candidates(&self, column: [u32; 2], image: Image, offset: Vector<f32>) -> [u32; 2] {
        let SearchArgs { grid, radius, .. } = self.args;
        let ahead =
            |axis: usize| (column[axis] as f32 - self.home[axis] as f32) * grid.widths[axis] + offset[axis];
        let gap = |axis: usize| {
            let [low, high] = self.interval(axis, offset, 0.0);
            let start = column[axis] as f32 * grid.widths[axis];
            max_f32(0.0, max_f32(low - (start + grid.widths[axis]), start - high))
        };
        let lead = if ahead(0) != 0.0 {
            ahead(0)
        } else if ahead(1) != 0.0 {
            ahead(1)
        } else {
            offset[2]
        };
        let height_squared = radius * radius - gap(0) * gap(0) - gap(1) * gap(1);
        if lead < 0.0 || height_squared <= 0.0 {
            return [0; 2];
        }

        let [low, high] = self.interval(2, offset, height_squared * height_squared.rsqrt());
        let [start, end] =
            grid.bins.places(grid.bins.column(column[0], column[1]), [grid.bin(2, low), grid.bin(2, high)]);
        let is_home = image.code() == 0 && lead == 0.0;
        [
            if is_home { self.cluster * CLUSTER } else { start - start % CLUSTER },
            end.next_multiple_of(CLUSTER),
        ]
    }

    /// Lines up the clusters of every lane's slots, so that the end of a column leaves no lane idle.
    #[inline(always)]
    fn visit_clusters(&mut self, [mut slot, end]: [u32; 2], image: u32, offset: Vector<f32>) {
        if SIZE == 1 {
            // A lone thread is never idle.
            self.header.flags |= if image != 0 && slot < end { Header::CROSSES_EDGE } else { 0 };
            return (slot..end).for_each(|slot| self.visit_slot(slot, true, image, offset));
        }
        let queue = self.queue();
        let (mut place, mut left) = Team::<SIZE>::sums(end.saturating_sub(slot) / CLUSTER);
        while Team::<SIZE>::ballot(left != 0) != 0 {
            while (slot < end) & (place < QUEUE_LEN) {
                self.queues.set(queue + place, slot);
                slot += CLUSTER;
                place += 1;
            }
            Team::<SIZE>::barrier();
            let queued = left.min(QUEUE_LEN);
            self.visit_queue(queued * CLUSTER, image, offset);
            Team::<SIZE>::barrier();
            left -= queued;
            place = place.wrapping_sub(QUEUE_LEN);
        }
    }

    /// Where this team's row of `queues` starts.
    #[inline(always)]
    fn queue(&self) -> u32 {
        self.cluster % TEAMS * QUEUE_LEN
    }

    /// Tests the first `count` slots of the queue's clusters.
    #[inline(always)]
    fn visit_queue(&mut self, count: u32, image: u32, offset: Vector<f32>) {
        self.header.flags |= if image != 0 { Header::CROSSES_EDGE } else { 0 };
        let first = self.queue() * CLUSTER;
        let end = first + count;
        let mut index = first + Team::<SIZE>::lane();
        while Team::<SIZE>::ballot(index < end) != 0 {
            let slot = self.queues.get(index.min(end - 1) / CLUSTER) + index % CLUSTER;
            self.visit_slot(slot, index < end, image, offset);
            index += SIZE;
        }
    }

    /// Lists each lane's slot, if it `counts` and is in reach.
    #[inline(always)]
    fn visit_slot(&mut self, slot: u32, counts: bool, image: u32, offset: Vector<f32>) {
        let anchor = self.args.anchors.at(slot).get(0);
        let near = counts & self.reach.covers(position_of(anchor), offset);
        self.append(near, Entry::new(slot, image), anchor[3] >= self.args.inert_below);
    }

    /// Puts the entries of the lanes that are `near` into their parts of the list.
    #[inline(always)]
    fn append(&mut self, near: bool, entry: Entry, dispersive: bool) {
        let Lists { room, masked_room, .. } = self.args.lists;
        let header = &mut self.header;
        let masked = near & self.filter.may_hold(entry.slot());
        let masked_place = Team::<SIZE>::queue(&mut header.masked, masked);
        let front = Team::<SIZE>::queue(&mut header.dispersive, near & !masked & dispersive);
        let back = Team::<SIZE>::queue(&mut header.inert, near & !masked & !dispersive);
        let plain_place = if dispersive { masked_room + front } else { (room - 1).wrapping_sub(back) };
        let place = if masked { masked_place } else { plain_place };
        // If parts run into each other, the list is thrown away.
        if near & (place < room) {
            self.entries.at(place).set(0, entry.0);
        }
    }

    /// Whether the list is whole. If not, it asks for more room.
    #[inline(always)]
    fn fits(&self) -> bool {
        let Lists { room, masked_room, .. } = self.args.lists;
        let Header { masked, dispersive, inert, .. } = self.header;
        let fits = masked <= masked_room && dispersive + inert <= room - masked_room;
        if !fits && Team::<SIZE>::lane() == 0 {
            self.args.status.raise(status::MASKED_NEEDED, masked);
            self.args.status.raise(status::PLAIN_NEEDED, dispersive + inert);
        }
        Team::<SIZE>::ballot(fits) != 0
    }

    #[inline(always)]
    fn write_masks(&self) {
        Team::<SIZE>::barrier();
        let lists = &self.args.lists;
        let first_slot = self.cluster * CLUSTER;
        let mut place = Team::<SIZE>::lane();
        while place < self.header.masked {
            let entry = Entry(self.entries.get(place));
            let bit_of =
                |slot: u32| if slot / CLUSTER == self.cluster { 1 << (slot - first_slot) } else { 0_u32 };
            let mut excluded = 0;
            let mut omitted = 0;
            self.args.for_excluded(entry.slot(), [0, 1], |other, is_omitted| {
                excluded |= bit_of(other);
                omitted |= if is_omitted { bit_of(other) } else { 0 };
            });
            // The bits below the entry's own, or all of them if it has none.
            let own_bit = if entry.image() == 0 { bit_of(entry.slot()) } else { 0 };
            let partners = own_bit.wrapping_sub(1) % (1 << CLUSTER);
            lists.masks_of(self.cluster).set(place, Mask::new(partners & !omitted, excluded).0);
            place += SIZE;
        }
    }
}
