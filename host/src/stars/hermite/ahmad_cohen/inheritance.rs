//! Keeps the lists right while groups form and part between two regular steps.
//!
//! No list changes. An entry comes to stand for the same mass, wherever that now is: in a part of a group, or in several
//! pieces. So no mass is missed or counted twice. A new body takes over the list and the regular field of an origin.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use kernels_gpu::stars::ahmad_cohen::layout::{Heir, Links};

use crate::Result;
use crate::error::require;
use crate::formats::Sections;
use crate::stars::hermite::rows::Move;

const HOMES: &str = "neighbours/homes";
const SHARES: &str = "neighbours/heirs";

/// What an entry stands for. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Share {
    entry: u32,
    body: u32,
    /// Of that body's mass.
    share: f64,
}

/// It holds only what has changed since the last regular step.
#[derive(Default)]
pub struct Inheritance {
    /// By body.
    homes: BTreeMap<u32, u32>,
    /// By entry: the link to its first heir.
    firsts: BTreeMap<u32, u32>,
    /// It only grows, so that links to it stay valid.
    pub heirs: Vec<Heir>,
}

impl Inheritance {
    pub fn links(&self, row: u32) -> Links {
        Links { home: *self.homes.get(&row).unwrap_or(&row), heir: *self.firsts.get(&row).unwrap_or(&0) }
    }

    /// Follows some `moves`, if the lists are of so many bodies. Returns the entries that have new heirs.
    pub fn follow(&mut self, moves: &[Move], listed: u32) -> Vec<u32> {
        let homes: Vec<_> =
            Move::heaviest(moves).map(|moved| (moved.body, self.links(moved.origin).home)).collect();
        self.homes.extend(homes);

        let by_origin = Move::by_origin(moves);
        let has_moved = |entry: &u32| self.shares(*entry).any(|share| by_origin.contains_key(&share.body));
        let own = by_origin.keys().filter(|&origin| *origin < listed && !self.firsts.contains_key(origin));
        let entries: Vec<u32> = self.firsts.keys().copied().filter(has_moved).chain(own.copied()).collect();
        for &entry in &entries {
            let mut totals: BTreeMap<u32, f64> = BTreeMap::new();
            for Share { body, share, .. } in self.shares(entry) {
                let stays = [Move { origin: body, body, share: 1.0 }];
                for moved in by_origin.get(&body).map_or(&stays[..], Vec::as_slice) {
                    *totals.entry(moved.body).or_default() += share * moved.share;
                }
            }
            self.append(&Vec::from_iter(totals.into_iter().map(|(body, share)| Share {
                entry,
                body,
                share,
            })));
        }
        entries
    }

    /// The bodies that an `entry` now stands for, each with the share of its mass.
    pub fn heirs_of(&self, entry: u32) -> impl Iterator<Item = (u32, f64)> {
        self.shares(entry).map(|share| (share.body, share.share))
    }

    fn shares(&self, entry: u32) -> impl Iterator<Item = Share> {
        let linked = |link: u32| link.checked_sub(1).map(|place| self.heirs[place as usize]);
        let first = linked(self.links(entry).heir).unwrap_or(Heir { share: 1.0, body: entry, next: 0 });
        let heirs = std::iter::successors(Some(first), move |heir| linked(heir.next));
        heirs.map(move |Heir { share, body, .. }| Share { entry, body, share })
    }

    /// Makes these the heirs of their one entry.
    fn append(&mut self, shares: &[Share]) {
        let first = self.heirs.len() as u32 + 1;
        self.firsts.insert(shares[0].entry, first);
        let last = first + shares.len() as u32 - 1;
        let heir = |(&Share { body, share, .. }, link)| Heir {
            share,
            body,
            next: if link < last { link + 1 } else { 0 },
        };
        self.heirs.extend(shares.iter().zip(first..).map(heir));
    }

    pub fn save(&self, sections: &mut Sections) {
        sections.put(HOMES, &Vec::from_iter(self.homes.iter().map(|(&body, &home)| [body, home])));
        sections.put(SHARES, &Vec::from_iter(self.firsts.keys().flat_map(|&entry| self.shares(entry))));
    }

    /// For lists of so many bodies, in a run that now has `count`. Refuses what the kernels could not safely follow.
    pub fn load(sections: &Sections, listed: u32, count: u32) -> Result<Self> {
        let homes = sections.array::<[u32; 2]>(HOMES)?.into_iter().map(|[body, home]| (body, home)).collect();
        let mut loaded = Self { homes, ..Self::default() };
        let shares: Vec<Share> = sections.array(SHARES)?;
        shares.chunk_by(|a, b| a.entry == b.entry).for_each(|shares| loaded.append(shares));
        let have_homes = (0..count).all(|body| loaded.links(body).home < listed);
        let have_heirs = (count..listed).all(|entry| loaded.links(entry).heir != 0);
        require!(
            have_homes && have_heirs && shares.iter().all(|share| share.body < count),
            "the saved run's lists of neighbours do not fit its bodies"
        );
        Ok(loaded)
    }
}
