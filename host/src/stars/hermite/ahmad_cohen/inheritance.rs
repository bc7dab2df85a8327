//! Keeps the lists right while groups form and part between two regular steps.
//!
//! No list changes. An entry stands for the same stars, wherever those now are: in a part of a group, or in several
//! pieces. So no mass is missed or counted twice. A new body takes the list and the regular field of its heaviest star.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use kernels_gpu::stars::ahmad_cohen::layout::{Heir, Links};

use crate::Result;
use crate::error::require;
use crate::formats::Sections;
use crate::stars::hermite::rows::{Move, StarMove};

const HOMES: &str = "neighbours/homes";
const STARS: &str = "neighbours/stars";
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

/// A star as it was when its body first joined or parted. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Origin {
    star: u32,
    entry: u32,
    mass: f64,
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
    /// By star.
    origins: BTreeMap<u32, Origin>,
    /// The entries whose links the device lacks, and the number of heirs that it lacks.
    changed: (Vec<u32>, usize),
}

impl Inheritance {
    pub fn links(&self, row: u32) -> Links {
        Links { home: *self.homes.get(&row).unwrap_or(&row), heir: *self.firsts.get(&row).unwrap_or(&0) }
    }

    /// Follows the `moves` of bodies and of the new bodies' `stars`, if the lists are of so many bodies.
    pub fn follow(&mut self, moves: &[Move], stars: &[StarMove], listed: u32) {
        let mut masses: BTreeMap<u32, f64> = BTreeMap::new();
        let mut stars_of: BTreeMap<u32, Vec<StarMove>> = BTreeMap::new();
        for &StarMove { star, mass, moved } in stars {
            let entry = self.links(moved.origin).home;
            self.origins.entry(star).or_insert(Origin { star, entry, mass });
            *masses.entry(moved.body).or_default() += mass;
            stars_of.entry(moved.origin).or_default().push(StarMove { star, mass, moved });
        }
        self.follow_homes(moves, stars);

        let by_origin = Move::by_origin(moves);
        let has_moved = |entry: &u32| self.shares(*entry).any(|share| by_origin.contains_key(&share.body));
        let own = by_origin.keys().filter(|&origin| *origin < listed && !self.firsts.contains_key(origin));
        let entries: Vec<u32> = self.firsts.keys().copied().filter(has_moved).chain(own.copied()).collect();
        let known = self.heirs.len();
        for &entry in &entries {
            let mut totals: BTreeMap<u32, f64> = BTreeMap::new();
            for held in self.shares(entry) {
                let Some(stars) = stars_of.get(&held.body) else {
                    let body = by_origin.get(&held.body).map_or(held.body, |moves| moves[0].body);
                    totals.insert(body, held.share);
                    continue;
                };
                for (body, mass) in self.portions(held, stars) {
                    *totals.entry(body).or_default() +=
                        if masses[&body] > 0.0 { mass / masses[&body] } else { 1.0 };
                }
            }
            self.append(&Vec::from_iter(totals.into_iter().map(|(body, share)| Share {
                entry,
                body,
                share,
            })));
        }
        self.changed.0.extend(entries);
        self.changed.1 += self.heirs.len() - known;
    }

    /// The entries that have new heirs since the last call, and how many heirs there were then.
    pub fn take_changes(&mut self) -> (Vec<u32>, usize) {
        let (entries, new_heirs) = std::mem::take(&mut self.changed);
        (entries, self.heirs.len() - new_heirs)
    }

    fn follow_homes(&mut self, moves: &[Move], stars: &[StarMove]) {
        let kept: Vec<_> = moves.iter().map(|moved| (moved.body, self.links(moved.origin).home)).collect();
        self.homes.extend(kept);
        for members in stars.chunk_by(|a, b| a.moved.body == b.moved.body) {
            let heaviest =
                members.iter().max_by(|a, b| a.mass.total_cmp(&b.mass)).expect("a chunk has stars");
            self.homes.insert(heaviest.moved.body, self.origins[&heaviest.star].entry);
        }
    }

    /// The new bodies and masses that an entry has come to, from what it `held` of a former body with these `stars`.
    fn portions(&self, held: Share, stars: &[StarMove]) -> Vec<(u32, f64)> {
        let origin = |star: &StarMove| self.origins[&star.star];
        let own = stars.iter().filter(|star| origin(star).entry == held.entry);
        let mut portions: Vec<(u32, f64)> = own.map(|star| (star.moved.body, origin(star).mass)).collect();
        // What collisions have taken from the entry is in the stars that have grown.
        let growth = |star: &StarMove| star.mass - origin(star).mass;
        let all_growth: f64 = stars.iter().map(growth).sum();
        let mass = held.share * stars.iter().map(|star| star.mass).sum::<f64>();
        let absorbed = mass - portions.iter().map(|portion| portion.1).sum::<f64>();
        let grown = stars.iter().filter(|star| growth(star) > 0.0);
        portions.extend(grown.map(|star| (star.moved.body, absorbed * growth(star) / all_growth)));
        if portions.is_empty() {
            // A star without mass has been absorbed.
            portions.push((stars[0].moved.body, 0.0));
        }
        portions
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
        sections.put(STARS, &Vec::from_iter(self.origins.values().copied()));
        sections.put(SHARES, &Vec::from_iter(self.firsts.keys().flat_map(|&entry| self.shares(entry))));
    }

    /// For lists of so many bodies, in a run that now has `count`. Refuses what the kernels could not safely follow.
    pub fn load(sections: &Sections, listed: u32, count: u32) -> Result<Self> {
        let homes = sections.array::<[u32; 2]>(HOMES)?.into_iter().map(|[body, home]| (body, home)).collect();
        let origins =
            sections.array::<Origin>(STARS)?.into_iter().map(|origin| (origin.star, origin)).collect();
        let mut loaded = Self { homes, origins, ..Self::default() };
        let shares: Vec<Share> = sections.array(SHARES)?;
        shares.chunk_by(|a, b| a.entry == b.entry).for_each(|shares| loaded.append(shares));
        let have_homes = (0..count).all(|body| loaded.links(body).home < listed)
            && loaded.origins.values().all(|origin| origin.entry < listed);
        let have_heirs = (count..listed).all(|entry| loaded.links(entry).heir != 0);
        require!(
            have_homes && have_heirs && shares.iter().all(|share| share.body < count),
            "the saved run's lists of neighbours do not fit its bodies"
        );
        Ok(loaded)
    }
}
