//! The atoms' velocities, their two orders, and the launches that move them.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dynamics::books::{Bath, Books, Page};
use kernels_gpu::molecules::dynamics::{
    Atoms, MOVE_IN, MoveInArgs, Role, Step, Stride, THREADS, UPDATE, UpdateArgs,
};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::simt::WARP;

use super::constraints::{Constraints, Effort};
use super::force_field::ForceField;
use crate::device::{Buffer, DeviceKind, Shape, Span};
use crate::formats::tpr::RunInput;
use crate::{Device, Result};

/// One launch of the update.
#[derive(Clone, Copy)]
pub struct Move {
    pub stride: Stride,
    /// The step's age.
    pub age: u32,
    /// By class, for Langevin's equation.
    pub frictions: Option<Span<[f32; 2]>>,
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
    velocities: Buffer<Point>,
    slot_velocities: Buffer<Point>,
    slot_roles: Buffer<Role>,
    /// Whether the atoms live in the slots. Otherwise those are stale, and a search must come before a move.
    in_slots: bool,
    /// The constraints' virial, from the last move that measured it.
    pub virial: Buffer<f64>,
    constraints: Constraints,
    tallies: Buffer<f64>,
    books: Buffer<u64>,
    seed: u64,
}

impl Mover {
    /// With all atoms at rest.
    pub fn new(
        field: &ForceField,
        input: &RunInput,
        inverse_masses: Vec<f32>,
        classes: &[u32],
        effort: Effort,
    ) -> Result<Self> {
        let device = &field.device;
        let slots = field.nonbonded.atom_of().len() as usize;
        let mut mover = Self {
            device: device.clone(),
            velocities: device
                .upload(&with_fourths(&vec![[0.0; 3]; inverse_masses.len()], &inverse_masses))?,
            slot_velocities: device.buffer(slots)?,
            slot_roles: device.buffer(slots)?,
            in_slots: false,
            virial: device.upload(&[0.0; 6])?,
            constraints: Constraints::new(device, input, &inverse_masses, classes, effort)?,
            tallies: device.buffer(0)?,
            books: device.upload(&[0; size_of::<Books>() / size_of::<u64>()])?,
            seed: input.parameters.ld_seed as u64,
            inverse_masses,
        };
        if mover.is_constrained() {
            mover.tallies = device.buffer(6 * (mover.blocks() * (THREADS / WARP)) as usize)?;
        }
        Ok(mover)
    }

    pub fn is_constrained(&self) -> bool {
        !self.constraints.is_empty()
    }

    /// Brings the arrays in the order of the input up to date.
    pub fn unsort(&self, field: &ForceField) -> Result<()> {
        if self.in_slots {
            field.nonbonded.unsort_points()?;
            field.nonbonded.unsort(&self.slot_velocities, &self.velocities)?;
        }
        Ok(())
    }

    fn move_out(&mut self, field: &ForceField) -> Result<()> {
        self.unsort(field)?;
        self.in_slots = false;
        Ok(())
    }

    pub fn positions(&self, field: &mut ForceField) -> Result<Vec<[f32; 3]>> {
        self.unsort(field)?;
        read_vectors(field.nonbonded.points())
    }

    pub fn velocities(&self, field: &ForceField) -> Result<Vec<[f32; 3]>> {
        self.unsort(field)?;
        read_vectors(&self.velocities)
    }

    /// The velocities for an output, in which virtual sites have those that their atoms give them.
    pub fn velocities_with_sites(&mut self, field: &ForceField) -> Result<Vec<[f32; 3]>> {
        assert!(self.in_slots);
        self.unsort(field)?;
        field.set_site_velocities(&mut self.velocities)?;
        read_vectors(&self.velocities)
    }

    /// They must be finite. A search must follow.
    pub fn set_positions(&mut self, field: &mut ForceField, positions: &[[f32; 3]]) -> Result<()> {
        self.move_out(field)?;
        let points = with_fourths(positions, field.nonbonded.charges());
        field.nonbonded.points().write(0, &points)
    }

    pub fn set_velocities(&mut self, field: &mut ForceField, velocities: &[[f32; 3]]) -> Result<()> {
        self.velocities.write(0, &with_fourths(velocities, &self.inverse_masses))?;
        if self.in_slots { self.move_in(field, None) } else { Ok(()) }
    }

    /// Waits for the device.
    pub fn books(&self) -> Result<Books> {
        Ok(bytemuck::cast_slice(&self.books.read(self.books.len())?)[0])
    }

    /// Starts the ages of steps again, with no alarms.
    pub fn open_books(&mut self, searched_at: i64, bath: Bath) -> Result<()> {
        self.books.write(0, bytemuck::cast_slice(&[Books { alarms: Default::default(), searched_at, bath }]))
    }

    pub fn page(&self, age: u32) -> Page {
        Page { words: self.books.span(), seed: self.seed, age, padding: 0 }
    }

    /// Sorts the atoms and builds lists with the buffers of a search and of pruning. Returns whether the lists have
    /// moved in memory. `copies` takes each atom's position and velocity, as they were.
    pub fn search(
        &mut self,
        field: &mut ForceField,
        buffers: [f64; 2],
        copies: Option<&mut Buffer<Point>>,
    ) -> Result<bool> {
        self.move_out(field)?;
        let have_moved = field.nonbonded.search(buffers[0], buffers[1])?;
        self.in_slots = true;
        self.move_in(field, copies)?;
        Ok(have_moved)
    }

    fn move_in(&mut self, field: &mut ForceField, copies: Option<&mut Buffer<Point>>) -> Result<()> {
        let args = MoveInArgs {
            atoms: self.atoms(field),
            points: field.nonbonded.points().span(),
            velocities: self.velocities.span(),
            roles: self.constraints.roles.span(),
            copies: copies.map_or(Span::zeroed(), |copies| copies.first(2 * self.velocities.len())),
        };
        // SAFETY: a thread a slot, and the search has given each atom one of its own.
        unsafe { self.device.launch(&MOVE_IN, self.every_slot(), args) }
    }

    /// For a kernel, after a search.
    pub fn atoms(&self, field: &ForceField) -> Atoms {
        assert!(self.in_slots);
        let velocities = self.slot_velocities.span();
        let roles = self.slot_roles.span();
        Atoms { places: field.places(), atom_of: field.nonbonded.atom_of(), velocities, roles }
    }

    pub fn every_slot(&self) -> Shape {
        Shape::covering(self.slot_roles.len() as u32, THREADS)
    }

    /// Queues a move, which uses up the forces. The spans in `how` must be for this system's atoms and classes.
    pub fn queue(&mut self, field: &ForceField, how: Move) -> Result<()> {
        let step = Step {
            atoms: self.atoms(field),
            forces: how.forces.unwrap_or(Span::zeroed()),
            frictions: how.frictions.unwrap_or(Span::zeroed()),
            page: self.page(how.age),
            stride: how.stride,
        };
        let lincs = self.constraints.lincs(how.projects);
        let triangles = self.constraints.triangles.span();
        let args = UpdateArgs { step, lincs, triangles, tallies: self.tallies.span() };
        let measures = how.measures && self.is_constrained();
        let update = &UPDATE[usize::from(how.frictions.is_some())][usize::from(measures)];
        let kernel = if self.device.info().kind == DeviceKind::Cpu { &update.lone } else { &update.shared };
        // SAFETY: one thread moves each atom with a mass: its own, its oxygen's, or one of the block that has all
        // the constraints that it is coupled to.
        unsafe { self.device.launch(kernel, Shape::row(self.blocks(), THREADS), args) }?;
        if measures {
            self.device.sum_rows(&self.tallies, &mut self.virial, 0..6)?;
        }
        Ok(())
    }

    fn blocks(&self) -> u32 {
        self.constraints.batch_count() + self.every_slot().blocks[0]
    }
}

pub fn read_vectors(points: &Buffer<Point>) -> Result<Vec<[f32; 3]>> {
    Ok(points.read(points.len())?.into_iter().map(|[x, y, z, _]| [x, y, z]).collect())
}

fn with_fourths(vectors: &[[f32; 3]], fourths: &[f32]) -> Vec<Point> {
    vectors.iter().zip(fourths).map(|(&[x, y, z], &fourth)| [x, y, z, fourth]).collect()
}
