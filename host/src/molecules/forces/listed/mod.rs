//! Bonds, angles, dihedrals, pairs, restraints and virtual sites. `docs/molecules/force-field.md` describes them.

mod batches;
mod exclusions;
mod kinds;
mod references;
mod refusals;
mod sites;
mod term;

pub(crate) use exclusions::FlexibleExclusions;
use kernels_gpu::molecules::listed::{
    FORCES, Form, HOPPER_FORCES, ListedArgs, NO_ROW, OBSERVE, RARE_FORCES, THREADS,
};
use kernels_gpu::molecules::places::Places;
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::simt::WARP;
pub(crate) use kinds::{SUPPORTED, energy_kind, multiplicity_of, place_of, rows_of};
pub(crate) use references::{reference_of, tilts_of};
pub(crate) use refusals::missing_tables;
pub use refusals::refusals;
pub use sites::Sites;
pub(crate) use term::TERM;

use crate::device::{Buffer, Shape, Span};
use crate::error::refuse;
use crate::molecules::system::MolecularSystem;
use crate::{Device, Result};
use batches::Batches;

/// The listed interactions of a system, on a device.
pub struct Listed {
    device: Device,
    terms: Vec<&'static str>,
    batches: Buffer<[u32; 2]>,
    atoms: Buffer<[u32; 4]>,
    /// The threads of rare forms have no row here.
    rows: Buffer<[u32; 2]>,
    /// With their rows too. Empty if there are no rare forms.
    rare_rows: Buffer<[u32; 2]>,
    table: Buffer<[f32; 4]>,
    tallies: Buffer<f64>,
    tilts: [f32; 4],
    beta: f32,
    exclusion_row: Option<u32>,
}

impl Listed {
    /// Fails if there are any [`refusals`].
    pub fn new(device: &Device, system: &MolecularSystem) -> Result<Self> {
        Self::with_exclusions(device, system, None)
    }

    /// Also takes some excluded pairs out of PME's sum. Their energy is the last term, a part of `Coulomb (SR)`.
    pub(crate) fn with_exclusions(
        device: &Device,
        system: &MolecularSystem,
        exclusions: Option<&FlexibleExclusions>,
    ) -> Result<Self> {
        refuse([refusals(system.topology), missing_tables(system.topology, system.tables)].concat())?;
        let Batches { terms, batches, atoms, mut rows, table, exclusion_row } =
            Batches::new(system, exclusions)?;
        let is_rare = |&[form, _]: &[u32; 2]| Form(form).is_rare();
        let rare_rows = device.upload(if batches.iter().any(is_rare) { &rows[..] } else { &[] })?;
        for (warp, _) in rows.chunks_mut(WARP as usize).zip(&batches).filter(|(_, batch)| is_rare(batch)) {
            warp.fill([NO_ROW, 0]);
        }
        let mut tallies = device.buffer((VIRIALS + terms.len()) * batches.len())?;
        tallies.zero()?;
        Ok(Self {
            device: device.clone(),
            terms,
            batches: device.upload(&batches)?,
            atoms: device.upload(&atoms)?,
            rows: device.upload(&rows)?,
            rare_rows,
            table: device.upload(&table)?,
            tallies,
            tilts: tilts_of(&system.box_vectors),
            beta: exclusions.map_or(0.0, |exclusions| exclusions.beta as f32),
            exclusion_row,
        })
    }

    /// GROMACS's names of the energies that the system has, in its order.
    pub fn terms(&self) -> &[&'static str] {
        &self.terms
    }

    /// Queues the addition of all forces to the sums. `totals` is overwritten with the six elements of the
    /// virial, and then an energy for each of [`Self::terms`].
    ///
    /// # Safety
    /// The spans must come from live buffers of this device that nothing else is using. `places` must have the
    /// input's atoms, each with a slot of its own in the sums.
    pub unsafe fn add_forces(&mut self, places: Places, totals: Option<Span<f64>>) -> Result<()> {
        let kernel = match totals {
            Some(_) => &OBSERVE,
            None if self.device.info().runs_sm_90 && !places.sums.vectors.is_empty() => &HOPPER_FORCES,
            None => &FORCES,
        };
        let args = ListedArgs {
            places,
            batches: self.batches.span(),
            atoms: self.atoms.span(),
            rows: self.rows.span(),
            table: self.table.span(),
            tallies: self.tallies.span(),
            tilts: self.tilts,
            beta: self.beta,
            exclusion_row: self.exclusion_row.unwrap_or(NO_ROW),
        };
        let shape = Shape::covering(self.atoms.len() as u32, THREADS);
        // SAFETY: the entries fill whole blocks, and name only the input's atoms and rows of the table. Sums are
        // atomic, and each warp has a column of the tallies to itself.
        unsafe { self.device.launch(kernel, shape, args) }?;
        if !self.rare_rows.is_empty() {
            // SAFETY: as for the common forms.
            unsafe {
                self.device.launch(&RARE_FORCES, shape, ListedArgs { rows: self.rare_rows.span(), ..args })
            }?;
        }
        let Some(totals) = totals else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { self.device.sum_rows_to(&self.tallies, VIRIALS + self.terms.len(), totals) }
    }
}
