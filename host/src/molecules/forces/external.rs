//! Forces from a program outside the engine, such as PLUMED or a function in Python. Every step waits for it.

use bytemuck::{Zeroable, cast_slice};
use kernels_gpu::molecules::external::{ADD, ExternalArgs, GATHER, THREADS, TOTALS};
use kernels_gpu::molecules::global_state::Matrix;
use kernels_gpu::molecules::nonbonded::term::tally::VIRIAL_AXES;
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::simt::Kernel;

use super::term::{Energies, EnergyKind, ForceStep, ForceTerm, Launches, VirialShare};
use crate::device::{Buffer, Shape, Span, Strided};
use crate::molecules::system::MolecularSystem;
use crate::{Device, Result};

/// What goes with some forces.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// In kJ/mol.
    pub energy: f64,
    /// Minus half the sum of position times force. Its upper triangle counts.
    pub virial: Matrix,
}

/// Such a program.
pub trait Provider: Send {
    /// Its column among the energies, if its energy is a part of the potential.
    fn energy_name(&self) -> Option<&'static str>;

    /// Takes a step's positions, and adds its forces. A step may come more than once.
    fn add_forces(&mut self, transfer: &mut Transfer) -> Result<()>;

    /// A checkpoint is being written.
    fn note_checkpoint(&self) {}
}

/// The force term of a provider.
pub fn term(
    device: &Device,
    system: &MolecularSystem,
    provider: impl Provider + 'static,
) -> Result<Box<dyn ForceTerm>> {
    let count = system.positions.len();
    let buffers = Buffers {
        device: device.clone(),
        chosen: Vec::new(),
        atoms: device.buffer(count)?,
        vectors: device.buffer(3 * (3 + count))?,
        slab: system
            .slab
            .as_ref()
            .map_or([1.0, f32::INFINITY], |slab| [slab.height_factor as f32, slab.ceiling()]),
    };
    Ok(Box::new(External { provider, buffers }))
}

struct Buffers {
    device: Device,
    /// The host's copy of the first `atoms`.
    chosen: Vec<u32>,
    atoms: Buffer<u32>,
    vectors: Buffer<f64>,
    /// The height factor, and the ceiling.
    slab: [f32; 2],
}

/// One step's way to the atoms and back.
pub struct Transfer<'a> {
    buffers: &'a mut Buffers,
    step: &'a ForceStep<'a>,
}

impl Transfer<'_> {
    /// The step's number.
    pub fn step(&self) -> i64 {
        self.step.number
    }

    /// Chooses the atoms of this step, and of later ones.
    ///
    /// # Panics
    /// If the system lacks any.
    pub fn choose(&mut self, atoms: &[u32]) -> Result<()> {
        let Buffers { chosen, atoms: buffer, .. } = self.buffers;
        if chosen != atoms {
            assert!(atoms.iter().all(|&atom| (atom as usize) < buffer.len()));
            buffer.write(0, atoms)?;
            atoms.clone_into(chosen);
        }
        Ok(())
    }

    /// Waits for the box and the positions of the chosen atoms.
    pub fn fetch(&mut self) -> Result<(Matrix, Vec<[f64; 3]>)> {
        self.launch(&GATHER, Totals::default())?;
        self.read(self.buffers.chosen.len())
    }

    /// As [`Self::fetch`], but the positions go to a table on the device.
    ///
    /// # Safety
    /// The table must be lent.
    pub unsafe fn fetch_into(&mut self, positions: Strided) -> Result<Matrix> {
        self.launch(&GATHER, Totals::default())?;
        // SAFETY: the caller's promise.
        unsafe { self.buffers.device.copy(self.table(3), positions) }?;
        Ok(self.read(0)?.0)
    }

    /// Adds a force to each chosen atom.
    pub fn add(&mut self, forces: &[[f64; 3]], totals: Totals) -> Result<()> {
        assert_eq!(forces.len(), self.buffers.chosen.len());
        self.buffers.vectors.write(0, forces.as_flattened())?;
        self.launch(&ADD, totals)
    }

    /// As [`Self::add`], from a table on the device.
    ///
    /// # Safety
    /// The table must be lent until the next wait for the device.
    pub unsafe fn add_from(&mut self, forces: Strided, totals: Totals) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.buffers.device.copy(forces, self.table(0)) }?;
        self.launch(&ADD, totals)
    }

    /// A vector for each chosen atom, after so many others.
    fn table(&self, skipped: u64) -> Strided {
        Strided::within(
            self.buffers.vectors.span(),
            3 * skipped,
            [self.buffers.chosen.len() as u64, 3],
            [3, 1],
        )
    }

    fn read(&self, atoms: usize) -> Result<(Matrix, Vec<[f64; 3]>)> {
        let numbers = self.buffers.vectors.read(3 * (3 + atoms))?;
        let (box_vectors, positions) = cast_slice(&numbers).split_first_chunk().expect("the box comes first");
        Ok((*box_vectors, positions.to_vec()))
    }

    fn launch(&self, kernel: &Kernel<ExternalArgs>, Totals { energy, virial }: Totals) -> Result<()> {
        let Buffers { device, chosen, atoms, vectors, slab: [height_factor, ceiling] } = &*self.buffers;
        let mut values = [energy; TOTALS];
        values[..VIRIALS].copy_from_slice(&VIRIAL_AXES.map(|[row, column]| virial[row][column]));
        let args = ExternalArgs {
            context: self.step.context,
            places: self.step.places(),
            atoms: atoms.span().first(chosen.len() as u32),
            vectors: vectors.span(),
            totals: self.step.totals.unwrap_or(Span::zeroed()),
            values,
            height_factor: *height_factor,
            ceiling: *ceiling,
        };
        // SAFETY: the chosen atoms are the system's, and whoever made the step vouches for their slots.
        unsafe { device.launch(kernel, Shape::covering(chosen.len().max(1) as u32, THREADS), args) }
    }
}

struct External<P> {
    provider: P,
    buffers: Buffers,
}

impl<P: Provider> ForceTerm for External<P> {
    fn name(&self) -> &'static str {
        "external"
    }

    fn launches(&self) -> Launches {
        Launches::InOrder
    }

    fn needs_host(&self) -> bool {
        true
    }

    fn total_count(&self) -> usize {
        TOTALS
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        self.provider.add_forces(&mut Transfer { buffers: &mut self.buffers, step })
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        if let Some(name) = self.provider.energy_name() {
            energies.add(EnergyKind::External, name, totals[VIRIALS]);
        }
    }

    fn save(&self) -> Result<Option<Vec<u8>>> {
        self.provider.note_checkpoint();
        Ok(None)
    }
}
