//! The lists and regular fields of one interval, on the device and in a checkpoint.

use kernels_gpu::stars::ahmad_cohen::layout::{Distant, FIELD_QUADS, Lists};

use crate::device::Buffer;
use crate::error::require;
use crate::formats::Sections;
use crate::{Device, Result};

const LENGTHS: &str = "neighbours/list-lengths";
const ENTRIES: &str = "neighbours/lists";
const FIELDS: &str = "neighbours/regular-fields";

pub struct ListBuffers {
    extents: Buffer<[u32; 2]>,
    entries: Buffer<u32>,
    fields: Buffer<[f32; 4]>,
    /// The bodies that there were when the lists were made.
    count: u32,
    /// The entries of all lists.
    len: usize,
}

impl ListBuffers {
    /// Empty, with room for the `most` bodies.
    pub fn new(device: &Device, most: usize) -> Result<Self> {
        let extents = device.buffer(most)?;
        Ok(Self {
            extents,
            entries: device.buffer(0)?,
            fields: device.buffer(FIELD_QUADS as usize * most)?,
            count: 0,
            len: 0,
        })
    }

    pub fn spans(&self) -> Lists {
        Lists { extents: self.extents.span(), entries: self.entries.span(), fields: self.fields.span() }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// Makes room for the lists of `count` bodies, with so many `entries` in all.
    pub fn reserve(&mut self, count: u32, entries: u64) -> Result<()> {
        require!(
            entries <= u32::MAX.into(),
            "the bodies have {entries} neighbours in all, and the limit is {}: turn the neighbour scheme off",
            u32::MAX
        );
        self.count = count;
        self.len = entries as usize;
        if self.len > self.entries.len() {
            // Some room to spare keeps the recorded launches valid.
            self.entries.reserve(self.len + self.len / 4)?;
        }
        Ok(())
    }

    /// One body's entries and its regular field.
    pub fn read(&self, home: u32) -> Result<(Vec<u32>, Distant)> {
        let [start, len] = self.extents.read_from(home as usize, 1)?[0];
        let quads = self.fields.read_from((FIELD_QUADS * home) as usize, FIELD_QUADS as usize)?;
        let distant = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&quads));
        Ok((self.entries.read_from(start as usize, len as usize)?, distant))
    }

    /// In the order of the bodies, which the device does not keep.
    pub fn save(&self, sections: &mut Sections) -> Result<()> {
        let extents = self.extents.read(self.count as usize)?;
        let entries = self.entries.read(self.len)?;
        let mut ordered = Vec::with_capacity(entries.len());
        for &[start, len] in &extents {
            ordered.extend_from_slice(&entries[start as usize..][..len as usize]);
        }
        sections.put(LENGTHS, &Vec::from_iter(extents.iter().map(|&[_, len]| len)));
        sections.put(ENTRIES, &ordered);
        sections.put(FIELDS, &self.fields.read((FIELD_QUADS * self.count) as usize)?);
        Ok(())
    }

    /// Refuses lists that the kernels could not safely read.
    pub fn load(&mut self, sections: &Sections) -> Result<()> {
        let lengths: Vec<u32> = sections.array(LENGTHS)?;
        let entries: Vec<u32> = sections.array(ENTRIES)?;
        let count = lengths.len();
        let is_whole = lengths.iter().map(|&len| len as usize).sum::<usize>() == entries.len();
        require!(
            is_whole && count <= self.extents.len() && entries.iter().all(|&body| (body as usize) < count),
            "the saved run's lists of neighbours are damaged"
        );
        self.reserve(count as u32, entries.len() as u64)?;
        let mut end = 0;
        let extent = |&len: &u32| {
            end += len;
            [end - len, len]
        };
        self.extents.write(0, &Vec::from_iter(lengths.iter().map(extent)))?;
        self.entries.write(0, &entries)?;
        self.fields.write(0, &sections.array_of_len(FIELDS, FIELD_QUADS as usize * count)?)
    }
}
