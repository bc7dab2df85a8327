//! The velocities, and the launches that move the atoms.

use bytemuck::Zeroable;
use kernels_gpu::md::books::{Bath, Books, Page};
use kernels_gpu::md::{ADOPT, AdoptArgs, Atoms, Stride, THREADS, UPDATE, UpdateArgs};
use kernels_gpu::nonbonded::layout::Point;
use kernels_gpu::simt::WARP;

use super::constraints::{Constraints, Effort};
use super::force_field::{ForceField, with_fourths};
use crate::device::{Buffer, Shape, Span};
use crate::formats::tpr::RunInput;
use crate::{Device, Result};

/// One launch of the update.
#[derive(Clone, Copy)]
pub struct Move {
    pub stride: Stride,
    /// The step's age.
    pub age: u32,
    /// By atom its class, and by class its friction, for Langevin's equation.
    pub frictions: Option<(Span<u32>, Span<[f32; 2]>)>,
    /// Whether to sum the constraints' virial.
    pub measures: bool,
    /// Takes the forces.
    pub forces: Option<Span<Point>>,
    /// Whether constraints only take away what lies along them.
    pub projects: bool,
}

impl Move {
    /// Forces act for `kick`, and velocities for `drift`. No atom may go further than `limit`.
    pub fn new(kick: f64, drift: f64, limit: f64) -> Self {
        let [kick, inverse_drift, drift, limit_squared] =
            [kick, drift.recip(), drift, limit * limit].map(|value| value as f32);
        let stride = Stride { kick, drift, inverse_drift, limit_squared, moves: 1, padding: 0 };
        Self { stride, age: 0, frictions: None, measures: false, forces: None, projects: false }
    }

    /// The same, but only velocities change.
    pub fn in_place(self) -> Self {
        Self { stride: Stride { moves: 0, ..self.stride }, ..self }
    }
}

pub struct Mover {
    device: Device,
    pub inverse_masses: Vec<f32>,
    /// By atom: the velocity, and one over the mass.
    pub velocities: Buffer<Point>,
    /// The constraints' virial, from the last move that measured it.
    pub virial: Buffer<f64>,
    constraints: Constraints,
    tallies: Buffer<f64>,
    books: Buffer<u64>,
    seed: u64,
}

impl Mover {
    /// With all atoms at rest.
    pub fn new(device: &Device, input: &RunInput, inverse_masses: Vec<f32>, effort: Effort) -> Result<Self> {
        let mut mover = Self {
            device: device.clone(),
            velocities: device.buffer(inverse_masses.len())?,
            virial: device.upload(&[0.0; 6])?,
            constraints: Constraints::new(device, input, &inverse_masses, effort)?,
            tallies: device.buffer(0)?,
            books: device.upload(&[0; size_of::<Books>() / size_of::<u64>()])?,
            seed: input.parameters.ld_seed as u64,
            inverse_masses,
        };
        let warps = mover.blocks() * (THREADS / WARP);
        mover.tallies = device.buffer(6 * warps as usize)?;
        mover.stop()?;
        Ok(mover)
    }

    pub fn is_constrained(&self) -> bool {
        !self.constraints.is_empty()
    }

    pub fn set_velocities(&mut self, velocities: &[[f32; 3]]) -> Result<()> {
        self.velocities.write(0, &with_fourths(velocities, &self.inverse_masses))
    }

    pub fn stop(&mut self) -> Result<()> {
        self.set_velocities(&vec![[0.0; 3]; self.velocities.len()])
    }

    /// Waits for the device.
    pub fn books(&self) -> Result<Books> {
        Ok(bytemuck::cast_slice(&self.books.read(self.books.len())?)[0])
    }

    /// Starts the ages of steps again, with no alarms.
    pub fn open_books(&mut self, searched_at: i64, bath: Bath) -> Result<()> {
        self.books.write(0, bytemuck::cast_slice(&[Books { alarms: [0; 4], searched_at, bath }]))
    }

    pub fn page(&self, age: u32) -> Page {
        Page { words: self.books.span(), seed: self.seed, age, padding: 0 }
    }

    /// Must follow each search. `copies` takes the positions as they were, and the velocities.
    pub fn adopt(&self, field: &ForceField, copies: Option<&mut Buffer<Point>>) -> Result<()> {
        let (velocities, count) = (self.velocities.span(), self.velocities.len());
        let copies = copies.map_or(Span::zeroed(), |copies| copies.first(2 * count));
        let args = AdoptArgs { places: field.places(), velocities, copies };
        // SAFETY: a thread an atom, and the search has given each a slot.
        unsafe { self.device.launch(&ADOPT, Shape::covering(count as u32, THREADS), args) }
    }

    /// Queues a move, which uses up the forces. The spans in `how` must be for this system's atoms and classes.
    pub fn queue(&mut self, field: &ForceField, how: Move) -> Result<()> {
        let (classes, frictions) = how.frictions.unwrap_or(Zeroable::zeroed());
        let atoms = Atoms {
            places: field.places(),
            velocities: self.velocities.span(),
            forces: how.forces.unwrap_or(Span::zeroed()),
            classes,
            frictions,
            page: self.page(how.age),
            stride: how.stride,
        };
        let measures = how.measures && self.is_constrained();
        let kernel = &UPDATE[usize::from(how.frictions.is_some())][usize::from(measures)];
        // SAFETY: each atom with a mass is in one set, once, and has a slot of its own. A batch has all of its
        // members' constraints, and a block to itself.
        unsafe {
            self.device.launch(kernel, Shape::row(self.blocks(), THREADS), self.args(atoms, how.projects))
        }?;
        if measures {
            self.device.sum_rows(&self.tallies, &mut self.virial, 0..6)?;
        }
        Ok(())
    }

    fn blocks(&self) -> u32 {
        self.args(Atoms::zeroed(), false).blocks().iter().sum()
    }

    fn args(&self, atoms: Atoms, projects: bool) -> UpdateArgs {
        let Constraints { waters, triangles, loners, .. } = &self.constraints;
        let (lincs, tallies) = (self.constraints.lincs(projects), self.tallies.span());
        UpdateArgs {
            atoms,
            lincs,
            waters: waters.span(),
            triangles: triangles.span(),
            loners: loners.span(),
            tallies,
        }
    }
}
