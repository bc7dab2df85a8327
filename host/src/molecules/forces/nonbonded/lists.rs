//! The pair lists: building them, growing them, and knowing when they are stale.

use kernels_gpu::molecules::nonbonded::layout::{Header, Lists, Point, READ_AHEAD, status};
use kernels_gpu::molecules::nonbonded::{
    GATHER, GatherArgs, PRUNE, PRUNE_AND_SPLIT, PruneArgs, SEARCH, SERIAL_PRUNE, SERIAL_SEARCH, SearchArgs,
    TEAMS,
};
use kernels_gpu::simt::WARP;

use super::Settings;
use super::atoms::Atoms;
use super::lattice::Lattice;
use super::status::Status;
use crate::Result;
use crate::device::{Buffer, DeviceKind, Kernel, Shape};
use crate::error::require;

/// The longest list. Only atoms that have all been put in one place come near it.
const MAX_ENTRIES: u32 = 1 << 20;

/// What lists must allow for while atoms move, in nm.
#[derive(Clone, Copy, Default)]
pub struct ListBuffers {
    /// How far past the cutoff a search looks.
    pub search: f64,
    /// How far past it pruned lists reach.
    pub prune: f64,
    /// How much closer any pair may come before the next pruning. The buffer of that may be less, since it need only
    /// hold enough of the weak pairs at the cutoff.
    pub approach: f64,
}

impl ListBuffers {
    /// For lists that are renewed before any pair can cross a buffer.
    pub fn of(settings: &Settings) -> Self {
        Self { search: settings.search_buffer, prune: settings.prune_buffer, approach: settings.prune_buffer }
    }
}

/// How far lists reach, and how far an atom may move before they miss a pair.
struct Margin {
    radius: f32,
    slack_squared: f32,
}

impl Margin {
    /// The margins of the search and of pruning.
    fn both(cutoff: f64, buffers: ListBuffers, lattice: &Lattice) -> [Self; 2] {
        // Past the box's length a list would need more images than entries can name.
        let search_buffer = buffers.search.min(lattice.thinnest() - cutoff).max(0.0);
        [search_buffer, buffers.prune.min(search_buffer)].map(|buffer| Self {
            radius: (cutoff + buffer + lattice.rounding()) as f32,
            slack_squared: (0.5 * buffer).powi(2) as f32,
        })
    }
}

pub struct PairLists {
    searched: Rows,
    pub pruned: Rows,
    pub masks: Buffer<u32>,
    pub offsets: Buffer<Point>,
    pruned_at: Buffer<Point>,
    /// The entries that a row has room for: masked, and others.
    room: [u32; 2],
    search: Margin,
    prune: Margin,
    sets_inert_apart: bool,
    /// Where the tail of the electrostatics starts, if the force loop takes that for far entries.
    tail_start: Option<f64>,
    approach: f64,
    /// Whether the lists belong to the slots as they are.
    whole: bool,
    /// Whether they have moved in memory since this was last cleared.
    pub have_moved: bool,
    /// How many searches and prunings there have been.
    pub builds: [u64; 2],
}

pub struct Rows {
    pub headers: Buffer<Header>,
    pub entries: Buffer<u32>,
}

impl PairLists {
    pub fn new(
        atoms: &Atoms,
        settings: &Settings,
        lattice: &Lattice,
        sets_inert_apart: bool,
        tail_start: Option<f64>,
    ) -> Result<Self> {
        let device = &atoms.device;
        let rows =
            || Ok(Rows { headers: device.buffer(atoms.clusters() as usize)?, entries: device.buffer(0)? });
        let buffers = ListBuffers::of(settings);
        let [search, prune] = Margin::both(settings.cutoff, buffers, lattice);
        let guess = atoms.shape.longest_list(search.radius.into()).min(atoms.points.len() as u32);
        Ok(Self {
            searched: rows()?,
            pruned: rows()?,
            masks: device.buffer(0)?,
            offsets: device.upload(&lattice.offsets())?,
            pruned_at: device.buffer(atoms.atom_of.len())?,
            room: [WARP, guess.max(1).next_multiple_of(WARP)],
            search,
            prune,
            sets_inert_apart,
            tail_start,
            approach: buffers.approach,
            whole: false,
            have_moved: false,
            builds: [0; 2],
        })
    }

    /// Takes other buffers, from the next search on.
    pub fn set_margins(&mut self, cutoff: f64, buffers: ListBuffers, lattice: &Lattice) {
        [self.search, self.prune] = Margin::both(cutoff, buffers, lattice);
        self.approach = buffers.approach;
        self.whole = false;
    }

    /// How far the last search has looked.
    pub fn radius(&self) -> f32 {
        self.search.radius
    }

    /// What the force loops read.
    pub fn for_forces(&self) -> Lists {
        self.view(&self.pruned)
    }

    fn view(&self, rows: &Rows) -> Lists {
        let [masked_room, plain_room] = self.room;
        let headers = rows.headers.span();
        let entries = rows.entries.span();
        let masks = self.masks.span();
        Lists { headers, entries, masks, room: masked_room + plain_room, masked_room }
    }

    /// Brings the slots and the lists up to the atoms' positions, with as little work as is safe.
    pub fn follow(&mut self, atoms: &mut Atoms, status: &mut Status) -> Result<()> {
        if !self.whole {
            return self.rebuild(atoms, status);
        }
        self.gather(atoms, status)?;
        // Until the verdict has been acted on, a failure must leave the lists to be rebuilt.
        self.whole = false;
        let words = status.take()?;
        if words[status::SEARCH_DUE as usize] != 0 {
            return self.rebuild(atoms, status);
        }
        if words[status::PRUNE_DUE as usize] != 0 {
            self.prune(atoms)?;
        }
        self.whole = true;
        Ok(())
    }

    /// Copies the positions into the slots, and notes in `status` if the lists have grown stale.
    pub fn gather(&mut self, atoms: &mut Atoms, status: &Status) -> Result<()> {
        assert!(self.whole);
        let args = GatherArgs {
            points: atoms.points.span(),
            atom_of: atoms.atom_of.span(),
            anchors: atoms.anchors.span(),
            pruned_at: self.pruned_at.span(),
            slots: atoms.slot_points.span(),
            status: status.span(),
            cell: atoms.cell,
            search_slack_squared: self.search.slack_squared,
            prune_slack_squared: self.prune.slack_squared,
        };
        // SAFETY: a thread a slot, and the sort has left an atom or none in each.
        unsafe { atoms.device.launch(&GATHER, atoms.every_slot(), args) }
    }

    /// Sorts, searches and prunes.
    pub fn rebuild(&mut self, atoms: &mut Atoms, status: &mut Status) -> Result<()> {
        self.begin_rebuild(atoms, status)?;
        self.end_rebuild(atoms, status)
    }

    /// Queues all that. Work that needs only the slots may follow at once.
    pub fn begin_rebuild(&mut self, atoms: &mut Atoms, status: &mut Status) -> Result<()> {
        self.whole = false;
        self.builds[0] += 1;
        atoms.sort()?;
        self.search_and_prune(atoms, status)
    }

    /// Waits for the search alone. If a list was full, the rows grow and the search is done again.
    pub fn end_rebuild(&mut self, atoms: &Atoms, status: &mut Status) -> Result<()> {
        loop {
            let words = status.receive()?;
            let needed = [status::MASKED_NEEDED, status::PLAIN_NEEDED].map(|word| words[word as usize]);
            if needed == [0; 2] {
                self.whole = true;
                return Ok(());
            }
            let longest = needed[0].max(needed[1]);
            require!(
                longest <= MAX_ENTRIES,
                "an atom has some {longest} neighbours, and the limit is {MAX_ENTRIES}: do they overlap?"
            );
            log::debug!("pair lists need room for {needed:?} entries, and had {:?}", self.room);
            for (room, needed) in self.room.iter_mut().zip(needed).filter(|(room, needed)| needed > room) {
                *room = (needed + needed / 8).next_multiple_of(WARP);
            }
            self.search_and_prune(atoms, status)?;
        }
    }

    fn search_and_prune(&mut self, atoms: &Atoms, status: &mut Status) -> Result<()> {
        self.search(atoms, status)?;
        status.request()?;
        self.prune(atoms)
    }

    fn search(&mut self, atoms: &Atoms, status: &Status) -> Result<()> {
        let clusters = atoms.clusters() as usize;
        let [masked_room, plain_room] = self.room.map(|room| room as usize);
        let room = masked_room + plain_room;
        self.have_moved |= self.searched.entries.reserve(clusters * room)?;
        self.pruned.entries.reserve(clusters * room + READ_AHEAD as usize)?;
        // Masks are read, and not used, as far along a row as entries are.
        self.masks.reserve(clusters * masked_room + room + READ_AHEAD as usize)?;
        let args = SearchArgs {
            grid: atoms.grid(),
            anchors: atoms.anchors.span(),
            atom_of: atoms.atom_of.span(),
            slot_of: atoms.slot_of.span(),
            exclusion_starts: atoms.exclusion_starts.span(),
            exclusions: atoms.exclusions.span(),
            lists: self.view(&self.searched),
            status: status.span(),
            radius: self.search.radius,
            inert_below: f32::from(u8::from(self.sets_inert_apart)),
        };
        let (kernel, shape) = for_teams(atoms, &SEARCH, &SERIAL_SEARCH);
        // SAFETY: a team a cluster, just after the sort. Each writes its own rows, and only inside them.
        unsafe { atoms.device.launch(kernel, shape, args) }
    }

    pub fn prune(&mut self, atoms: &Atoms) -> Result<()> {
        self.builds[1] += 1;
        let args = PruneArgs {
            searched: self.view(&self.searched),
            pruned: self.view(&self.pruned),
            points: atoms.slot_points.span(),
            pruned_at: self.pruned_at.span(),
            offsets: self.offsets.span(),
            radius: self.prune.radius,
            near_radius: self
                .tail_start
                .map_or(0.0, |start| (start + self.approach) as f32)
                .min(self.prune.radius),
        };
        let by_warps = if self.tail_start.is_some() { &PRUNE_AND_SPLIT } else { &PRUNE };
        let (kernel, shape) = for_teams(atoms, by_warps, &SERIAL_PRUNE);
        // SAFETY: a team a cluster, after a search. A list is whole or empty, and fits a row of the same length.
        unsafe { atoms.device.launch(kernel, shape, args) }
    }
}

/// The kernel that suits the device, and its launch.
fn for_teams<'a, A>(
    atoms: &Atoms,
    by_warps: &'a Kernel<A>,
    by_threads: &'a Kernel<A>,
) -> (&'a Kernel<A>, Shape) {
    let kernel = if atoms.device.info().kind == DeviceKind::Cpu { by_threads } else { by_warps };
    (kernel, Shape::row(atoms.clusters() / TEAMS, kernel.max_threads))
}
