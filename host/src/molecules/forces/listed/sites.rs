//! Places virtual sites, and spreads their forces.

use bytemuck::Zeroable;
use kernels_gpu::molecules::listed::{
    OBSERVE_SPREAD, PLACE, SITE_VELOCITIES, SPREAD, SiteArgs, SiteForm, THREADS,
};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::places::Places;
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::simt::WARP;

use crate::device::{Buffer, Shape, Span};
use crate::error::refuse;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::site_definitions::{SiteDefinition, site_definitions};
use crate::{Device, Result};

/// The virtual sites of a system, on a device.
pub struct Sites {
    device: Device,
    /// A launch each. Sites are built from atoms, and from the sites of earlier levels.
    levels: Vec<Level>,
    /// The virial's rows. They are empty if every site is linear.
    tallies: Buffer<f64>,
}

struct Level {
    atoms: Buffer<[u32; 4]>,
    forms: Buffer<[u32; 2]>,
    values: Buffer<[f32; 4]>,
    members: Buffer<[u32; 2]>,
}

impl Sites {
    /// Fails if a site is built twice, or from itself.
    pub fn new(device: &Device, system: &MolecularSystem) -> Result<Self> {
        let topology = system.topology;
        let force_field = &system.topology.force_field;
        if !site_definitions(force_field, &topology.intermolecular_interactions)?.is_empty() {
            refuse(["virtual sites in [ intermolecular_interactions ]".into()])?;
        }
        let mut drafts = Vec::<Draft>::new();
        let mut first_atom = 0;
        let mut linear = true;
        for block in topology.blocks.iter().filter(|block| block.count > 0) {
            let molecule = &topology.molecule_types[block.molecule_type];
            let definitions = site_definitions(force_field, &molecule.interactions)?;
            linear &= definitions.iter().all(|definition| definition.form.is_linear());
            // Like forms stay together, so that a warp's threads take one branch.
            for alike in definitions.chunk_by(|a, b| (a.level, a.form) == (b.level, b.form)) {
                let level = alike[0].level;
                drafts.resize_with(drafts.len().max(level + 1), Draft::default);
                for first in (0..block.count).map(|copy| first_atom + copy * molecule.atoms.len()) {
                    alike.iter().for_each(|definition| drafts[level].add(definition, first as u32));
                }
            }
            first_atom += block.count * molecule.atoms.len();
        }
        let levels: Vec<Level> = drafts.iter().map(|draft| draft.upload(device)).collect::<Result<_>>()?;
        let warps: u32 = if linear { 0 } else { levels.iter().map(Level::warps).sum() };
        Ok(Self { device: device.clone(), levels, tallies: device.buffer(VIRIALS * warps as usize)? })
    }

    /// Whether the system has none.
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    /// Queues the move of each site to its place, in the periodic image nearest to where it was.
    ///
    /// # Safety
    /// The spans must come from live buffers of this device that nothing else is using. `places` must have the
    /// input's atoms, each with a slot of its own.
    pub unsafe fn place(&self, places: Places) -> Result<()> {
        for level in &self.levels {
            // SAFETY: a thread writes only its own site, which no other thread of the level reads.
            unsafe { self.device.launch(&PLACE, level.shape(), self.args(level, places, 0)) }?;
        }
        Ok(())
    }

    /// Queues the calculation of each site's velocity from its atoms'. `velocities` are by atom.
    ///
    /// # Safety
    /// As for [`Self::place`], and `velocities` must have the input's atoms too.
    pub unsafe fn set_velocities(&self, places: Places, velocities: Span<Point>) -> Result<()> {
        for level in &self.levels {
            let args = SiteArgs { velocities, ..self.args(level, places, 0) };
            // SAFETY: a thread writes only its own site, which no other thread of the level reads.
            unsafe { self.device.launch(&SITE_VELOCITIES, level.shape(), args) }?;
        }
        Ok(())
    }

    /// Queues the move of each site's force to its atoms. `virial` is overwritten with the six elements that
    /// this adds to a virial which was summed with the forces at the sites.
    ///
    /// # Safety
    /// As for [`Self::place`].
    pub unsafe fn spread(&mut self, places: Places, virial: Option<Span<f64>>) -> Result<()> {
        let kernel = if virial.is_some() && !self.tallies.is_empty() { &OBSERVE_SPREAD } else { &SPREAD };
        let mut first_warp = 0;
        for level in self.levels.iter().rev() {
            // SAFETY: a thread clears only its own site's sum, to which no thread of the level adds. Other sums
            // are atomic, and each warp has a column of the tallies to itself.
            unsafe { self.device.launch(kernel, level.shape(), self.args(level, places, first_warp)) }?;
            first_warp += level.warps();
        }
        let Some(virial) = virial else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { self.device.sum_rows_to(&self.tallies, VIRIALS, virial) }
    }

    fn args(&self, level: &Level, places: Places, first_warp: u32) -> SiteArgs {
        SiteArgs {
            places,
            atoms: level.atoms.span(),
            forms: level.forms.span(),
            values: level.values.span(),
            members: level.members.span(),
            velocities: Span::zeroed(),
            tallies: self.tallies.span().skip(first_warp),
            row_len: (self.tallies.len() / VIRIALS) as u32,
            count: level.atoms.len() as u32,
        }
    }
}

impl Level {
    fn shape(&self) -> Shape {
        Shape::covering(self.atoms.len() as u32, THREADS)
    }

    fn warps(&self) -> u32 {
        self.shape().blocks[0] * (THREADS / WARP)
    }
}

/// A level on the host.
#[derive(Default)]
struct Draft {
    atoms: Vec<[u32; 4]>,
    forms: Vec<[u32; 2]>,
    values: Vec<[f32; 4]>,
    members: Vec<[u32; 2]>,
}

impl Draft {
    fn add(&mut self, definition: &SiteDefinition, first_atom: u32) {
        let atom = |index: usize| definition.atoms.get(index).map_or(0, |atom| first_atom + atom);
        let value = |index: usize| definition.values.get(index).map_or(0.0, |&value| value as f32);
        let mut atoms = [first_atom + definition.site, atom(0), atom(1), atom(2)];
        if definition.form == SiteForm::WEIGHTED {
            atoms[2] = self.members.len() as u32;
            self.members
                .extend((0..definition.values.len()).map(|arm| [atom(arm + 1), value(arm).to_bits()]));
            atoms[3] = self.members.len() as u32;
        }
        self.atoms.push(atoms);
        self.forms.push([definition.form.0, atom(3)]);
        self.values.push(std::array::from_fn(value));
    }

    fn upload(&self, device: &Device) -> Result<Level> {
        Ok(Level {
            atoms: device.upload(&self.atoms)?,
            forms: device.upload(&self.forms)?,
            values: device.upload(&self.values)?,
            members: device.upload(&self.members)?,
        })
    }
}
