//! The atoms on the device: in the caller's order, and sorted into slots.

use kernels_gpu::molecules::nonbonded::layout::{CLUSTER, Cell, Point, Slots};
use kernels_gpu::molecules::nonbonded::{COUNT, FILL, Grid, OMITTED, RANK, SCATTER, SortArgs, THREADS};

use super::System;
use super::grid::GridShape;
use super::potential::Potential;
use crate::device::{Buffer, Shape};
use crate::molecules::forces::bins::BinStarts;
use crate::{Device, Result};

pub struct Atoms {
    pub device: Device,
    pub cell: Cell,
    pub shape: GridShape,

    // By atom.
    pub points: Buffer<Point>,
    pub types: Buffer<u32>,
    pub slot_of: Buffer<u32>,
    pub exclusion_starts: Buffer<u32>,
    pub exclusions: Buffer<u32>,

    // By slot.
    pub atom_of: Buffer<u32>,
    pub anchors: Buffer<Point>,
    pub slot_points: Buffer<Point>,
    pub slot_types: Buffer<u32>,
    slot_factors: Buffer<[f32; 2]>,
    binned: Buffer<[u32; 2]>,

    type_factors: Buffer<[f32; 2]>,
    bins: BinStarts,
}

impl Atoms {
    pub fn new(
        device: &Device,
        system: &System,
        omitted: &[bool],
        potential: &Potential,
        cell: Cell,
        shape: GridShape,
        points: &[Point],
    ) -> Result<Self> {
        let slots = (shape.clusters * CLUSTER) as usize;
        let (exclusion_starts, exclusions) = system.exclusions_by_atom(omitted);
        Ok(Self {
            points: device.upload(points)?,
            types: device.upload(&system.types)?,
            slot_of: device.buffer(points.len())?,
            exclusion_starts: device.upload(&exclusion_starts)?,
            exclusions: device.upload(&exclusions)?,
            atom_of: device.buffer(slots)?,
            anchors: device.buffer(slots)?,
            // The force loops also read the sentinel.
            slot_points: device.buffer(slots + 1)?,
            slot_types: device.buffer(slots + 1)?,
            slot_factors: device.buffer(slots + 1)?,
            binned: device.buffer(slots)?,
            type_factors: device.upload(&potential.factors)?,
            bins: BinStarts::new(device, shape.counts)?,
            device: device.clone(),
            cell,
            shape,
        })
    }

    pub fn clusters(&self) -> u32 {
        self.shape.clusters
    }

    /// A launch with exactly a thread a slot.
    pub fn every_slot(&self) -> Shape {
        Shape::covering(self.atom_of.len() as u32, THREADS)
    }

    pub fn slots(&self) -> Slots {
        Slots {
            points: self.slot_points.span(),
            types: self.slot_types.span(),
            factors: self.slot_factors.span(),
        }
    }

    pub fn grid(&self) -> Grid {
        let counts = self.shape.counts;
        let widths = [0, 1, 2].map(|axis| self.cell.vectors[axis][axis] / counts[axis] as f32);
        Grid { bins: self.bins.bins(), cell: self.cell, widths, inverse_widths: widths.map(f32::recip) }
    }

    /// For each atom, whether it is another than this one, and not excluded from it.
    pub fn partners_of(&self, atom: usize) -> Result<Vec<bool>> {
        let starts = self.exclusion_starts.read(atom + 2)?;
        let mut is_partner = vec![true; self.points.len()];
        is_partner[atom] = false;
        for &other in &self.exclusions.read(starts[atom + 1] as usize)?[starts[atom] as usize..] {
            is_partner[(other & !OMITTED) as usize] = false;
        }
        Ok(is_partner)
    }

    /// Gives every atom a slot, by where it is now.
    pub fn sort(&mut self) -> Result<()> {
        self.bins.clear()?;
        self.atom_of.zero()?;
        let args = SortArgs {
            grid: self.grid(),
            points: self.points.span(),
            types: self.types.span(),
            factors: self.type_factors.span(),
            slot_of: self.slot_of.span(),
            binned: self.binned.span(),
            atom_of: self.atom_of.span(),
            anchors: self.anchors.span(),
            slots: self.slots(),
        };
        let every_atom = Shape::covering(self.points.len() as u32, THREADS);
        // SAFETY: bins are clamped to the grid, types were checked against the table, and there are slots for
        // every atom and the padding of every column. Each atom has its own turn in its bin, and its own rank.
        unsafe {
            self.device.launch(&COUNT, every_atom, args)?;
            self.bins.scan(CLUSTER)?;
            self.device.launch(&SCATTER, every_atom, args)?;
            self.device.launch(&RANK, every_atom, args)?;
            self.device.launch(&FILL, self.every_slot(), args)
        }
    }
}
