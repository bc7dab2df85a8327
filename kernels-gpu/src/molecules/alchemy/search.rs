//! Lists the atoms near each perturbed one. Those are few as a rule, so each looks at every slot.

use bytemuck::{Pod, Zeroable};

use super::pairs::PerturbedLists;
use crate::kernel;
use crate::molecules::nonbonded::layout::{Cell, NO_ATOM, Point};
use crate::molecules::nonbonded::team::Team;
use crate::molecules::places::Places;
use crate::simt::{self, Kernel, Shared, Span, WARP};
use crate::vector::dot;

const THREADS: u32 = 512;
/// Marks an entry whose atoms are excluded from each other, or are the same.
pub const EXCLUDED: u32 = 1 << 31;

/// Builds the lists, with a whole block for each.
pub static SEARCH: Kernel<SearchArgs> =
    kernel!(alchemy_search, max_threads = THREADS, search::<WARP> => SearchArgs);
/// Builds each list in one thread. It is for the `cpu` device, and has no PTX.
pub static SERIAL_SEARCH: Kernel<SearchArgs> = Kernel::new("alchemy_serial_search", "", 1, search::<1>);

/// The arguments of [`SEARCH`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SearchArgs {
    /// The atoms, just after they have been sorted.
    pub places: Places,
    /// By slot: its atom, if it has one.
    pub atom_of: Span<u32>,
    /// By atom: one if it is perturbed. Of two that are, the lower lists the other.
    pub is_perturbed: Span<u32>,
    /// By list, and one more: where its `exclusions` start.
    pub exclusion_starts: Span<u32>,
    /// Each list's own atom, and those of its partners that are excluded. They are listed at any distance.
    pub exclusions: Span<u32>,
    /// The result. A list that does not fit has its true length.
    pub lists: PerturbedLists,
    /// How far the lists reach, squared.
    pub radius_squared: f64,
}

struct Search<'a> {
    args: &'a SearchArgs,
    cell: Cell,
    atom: u32,
    point: Point,
    exclusions: Span<u32>,
}

impl Search<'_> {
    #[inline(always)]
    fn is_partner(&self, slot: u32) -> bool {
        let other = self.args.atom_of.get(slot);
        if other == NO_ATOM {
            return false;
        }
        let separation = self.cell.separation(self.point, self.args.places.points.get(slot));
        dot(separation, separation) < self.args.radius_squared as f32
            && (other > self.atom || self.args.is_perturbed.get(other) == 0)
            && (0..self.exclusions.len() as u32).all(|index| self.exclusions.get(index) != other)
    }

    /// Counts on from `count` over a team's share of the slots, and tells `found` of each partner's place and slot.
    #[inline(always)]
    fn scan<const SIZE: u32>(&self, mut count: u32, found: impl Fn(u32, u32)) -> u32 {
        let mut slot = simt::thread_index();
        while Team::<SIZE>::ballot(u64::from(slot) < self.args.atom_of.len()) != 0 {
            let is_partner = self.is_partner(slot);
            let place = Team::<SIZE>::queue(&mut count, is_partner);
            if is_partner {
                found(place, slot);
            }
            slot += simt::block_size();
        }
        count
    }
}

/// The teams count first and write afterwards, so that the order of a list does not depend on their pace.
#[inline(always)]
fn search<const SIZE: u32>(args: SearchArgs) {
    let counts = Shared::<u32>::declare::<{ THREADS / WARP }>();
    let list = simt::block_index()[0];
    let first = args.exclusion_starts.get(list);
    let excluded = args.exclusion_starts.get(list + 1) - first;
    let atom = args.lists.atoms.get(list);
    let search = Search {
        args: &args,
        cell: Cell::load(args.places.cell),
        atom,
        point: args.places.points.get(args.places.slot_of.get(atom)),
        exclusions: args.exclusions.skip(first).first(excluded),
    };
    let write = |place: u32, entry: [u32; 2]| {
        if u64::from(place) < args.lists.room {
            args.lists.entries_of(list).set(place, entry);
        }
    };
    let mut place = simt::thread_index();
    while place < excluded {
        let other = search.exclusions.get(place);
        write(place, [args.places.slot_of.get(other), other | EXCLUDED]);
        place += simt::block_size();
    }
    let mut start = excluded;
    if SIZE > 1 {
        let team = simt::thread_index() / SIZE;
        let count = search.scan::<SIZE>(0, |_, _| {});
        if Team::<SIZE>::lane() == 0 {
            counts.set(team, count);
        }
        simt::barrier();
        start += (0..team).map(|earlier| counts.get(earlier)).sum::<u32>();
    }
    let end = search.scan::<SIZE>(start, |place, slot| write(place, [slot, args.atom_of.get(slot)]));
    if simt::thread_index() == simt::block_size() - 1 {
        args.lists.lengths.set(list, end);
    }
}
