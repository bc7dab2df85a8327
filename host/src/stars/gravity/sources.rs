//! The sources on the device: their stored records, and the order in which the pair loops meet them.

use std::cmp::Reverse;

use kernels_gpu::stars::gravity::{CHUNK, ChunkSummary, Frame, STORE, Scheme, StoreArgs, record_len};

use super::set::{BodySet, ITEM_THREADS, records};
use super::{Body, Order};
use crate::Result;
use crate::device::{Buffer, Device, Shape};

/// Records go to the device this many at a time, so that staging them takes little memory.
const BATCH: usize = 1 << 14;

/// Masses in one class differ by less than a factor of four. A chunk of mixed masses would keep raising the
/// force kernels' suspicion of close pairs, since a heavy body nearby looks like a light one very close.
fn mass_class(mass: f64) -> Option<u32> {
    (mass > 0.0).then_some(kernels_gpu::borrowed::mass_class(mass))
}

pub struct Sources {
    device: Device,
    order: Order,
    /// By address.
    pub records: Buffer<f64>,
    pub ids: Vec<u32>,
    masses: Vec<f64>,

    /// Addresses by falling class of mass. Force loops never reach the massless ones at the end.
    pub roster: Vec<u32>,
    pub massive: u32,
    /// The smallest mass that is not zero.
    pub lightest: f64,
    /// In the roster's order.
    pub set: BodySet,
    pub summaries: Buffer<ChunkSummary>,
    /// An id or a mass has changed since the roster was drawn up.
    roster_is_stale: bool,

    staged_records: Buffer<f64>,
    staged_addresses: Buffer<u32>,
}

impl Sources {
    pub fn new(device: &Device, order: Order, scheme: &'static Scheme, bodies: &[Body]) -> Result<Self> {
        let record_len = record_len(order.number()) as usize;
        let mut stored = device.buffer(bodies.len() * record_len)?;
        for (number, batch) in bodies.chunks(BATCH).enumerate() {
            stored.write(number * BATCH * record_len, &records(batch.iter().copied(), order))?;
        }
        Ok(Self {
            device: device.clone(),
            order,
            records: stored,
            ids: bodies.iter().map(|body| body.id).collect(),
            masses: bodies.iter().map(|body| body.mass).collect(),
            roster: Vec::new(),
            massive: 0,
            lightest: f64::INFINITY,
            set: BodySet::new(device, scheme)?,
            summaries: device.buffer(0)?,
            roster_is_stale: true,
            staged_records: device.buffer(0)?,
            staged_addresses: device.buffer(0)?,
        })
    }

    /// Takes records that the host has not seen. Kernels must then fill `set` and `summaries`.
    pub fn adopt(&mut self, records: Buffer<f64>, massive: u32, lightest: f64) {
        self.records = records;
        self.massive = massive;
        self.lightest = lightest;
        self.roster_is_stale = false;
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Overwrites sources. The last change to an address wins. Returns whether any id changed.
    pub fn update(&mut self, changes: &[(u32, Body)]) -> Result<bool> {
        let mut latest: Vec<&(u32, Body)> = changes.iter().rev().collect();
        latest.sort_by_key(|(address, _)| *address);
        latest.dedup_by_key(|(address, _)| *address);
        self.set.invalidate();

        let mut renamed = false;
        for batch in latest.chunks(BATCH) {
            let addresses: Vec<u32> = batch.iter().map(|(address, _)| *address).collect();
            assert!(addresses.iter().all(|&address| (address as usize) < self.len()));
            self.staged_addresses.assign(&addresses)?;
            self.staged_records.assign(&records(batch.iter().map(|(_, body)| *body), self.order))?;
            let count = batch.len() as u32;
            let record_len = record_len(self.order.number());
            let fresh = self.staged_records.span();
            let addresses = self.staged_addresses.span();
            let args = StoreArgs { fresh, addresses, records: self.records.span(), record_len, count };
            // SAFETY: the addresses are distinct and in range, and each has a staged record.
            unsafe { self.device.launch(&STORE, Shape::covering(count * record_len, ITEM_THREADS), args) }?;

            for (address, body) in batch {
                let id = &mut self.ids[*address as usize];
                let mass = &mut self.masses[*address as usize];
                renamed |= *id != body.id;
                self.roster_is_stale |= (*id, *mass) != (body.id, body.mass);
                *id = body.id;
                *mass = body.mass;
            }
        }
        Ok(renamed)
    }

    /// Brings `set` and `summaries` up to date.
    pub fn predict(&mut self, time: f64, frame: Frame) -> Result<()> {
        if self.roster_is_stale {
            self.draw_up_roster()?;
        }
        // SAFETY: the roster holds each address once.
        unsafe { self.set.predict(self.records.span(), time, frame) }
    }

    /// The ids at some addresses.
    pub fn ids_at(&self, addresses: &[u32]) -> Vec<u32> {
        addresses.iter().map(|&address| self.ids[address as usize]).collect()
    }

    fn draw_up_roster(&mut self) -> Result<()> {
        let mass = |address: &u32| self.masses[*address as usize];
        self.roster = (0..self.len() as u32).collect();
        self.roster.sort_by_key(|address| Reverse(mass_class(mass(address))));
        self.massive = self.roster.partition_point(|address| mass(address) > 0.0) as u32;

        let ids = self.ids_at(&self.roster);
        let chunks = self.roster.chunks(CHUNK as usize).zip(ids.chunks(CHUNK as usize));
        let summaries = chunks.map(|(addresses, ids)| ChunkSummary {
            lowest_id: ids.iter().copied().fold(u32::MAX, u32::min),
            highest_id: ids.iter().copied().fold(0, u32::max),
            lightest: addresses.iter().map(mass).filter(|&mass| mass > 0.0).fold(f64::INFINITY, f64::min),
        });
        let summaries: Vec<ChunkSummary> = summaries.collect();
        self.lightest = summaries.iter().map(|summary| summary.lightest).fold(f64::INFINITY, f64::min);
        self.summaries.assign(&summaries)?;
        self.set.enrol(&self.roster, &ids)?;
        self.roster_is_stale = false;
        Ok(())
    }
}
