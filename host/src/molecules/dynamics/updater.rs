//! The atoms' velocities, their two orders, and the launches that move them.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dynamics::{
    Atoms, CONSTRAINT_TOTALS, MOVE_IN, MoveInArgs, Mover, PROJECT, Role, Step, StepSize, THREADS, UPDATE,
    UpdateArgs,
};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::simt::WARP;

use super::acceleration::Acceleration;
use super::classes::HalfStep;
use super::constraints::Constraints;
use super::description::{ConstraintOptions, Method, RunDescription};
use super::frozen::{Frozen, shake};
use super::perturbed::Perturbed;
use crate::device::{Buffer, DeviceKind, Shape, Span};
use crate::molecules::forces::ForceField;
use crate::molecules::forces::nonbonded::ListBuffers;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::topology::Atom;
use crate::{Device, Result};

/// One launch of the update.
#[derive(Clone, Copy)]
pub struct UpdateOptions {
    pub size: StepSize,
    /// The step's age.
    pub age: u32,
    /// By class, for Langevin's equation.
    pub frictions: Option<Span<[f32; 2]>>,
    /// Whether to sum the constraints' virial.
    pub measures: bool,
    /// Takes the forces.
    pub forces: Option<Span<Point>>,
    /// Whether the atoms are only kicked, and lose their velocities along the constraints. They then keep their forces.
    pub projects: bool,
}

impl UpdateOptions {
    /// Forces act for `kick`, and velocities for `drift`. No atom may go further than `limit`.
    pub fn new(kick: f64, drift: f64, limit: f64) -> Self {
        // The constraints' forces act for as long as the others.
        let virial_factor = (-0.5 / (drift * if kick == 0.0 { drift } else { kick })) as f32;
        let [kick, inverse_drift, drift, limit_squared] =
            [kick, drift.recip(), drift, limit * limit].map(|value| value as f32);
        let size = StepSize { kick, drift, inverse_drift, limit_squared, moves: 1, virial_factor };
        Self { size, age: 0, frictions: None, measures: false, forces: None, projects: false }
    }

    /// Leaves the positions where they are.
    pub fn in_place(self) -> Self {
        Self { size: StepSize { moves: 0, ..self.size }, ..self }
    }
}

pub struct Updater {
    device: Device,
    inverse_masses: Vec<f32>,
    /// By atom: the velocity, and one over the mass.
    velocities: Buffer<Point>,
    slot_velocities: Buffer<Point>,
    slot_roles: Buffer<Role>,
    movers: Buffer<Mover>,
    /// For packing those, which in water leaves a third of the threads. It is empty if they stay in their slots.
    packed: Buffer<u32>,
    /// Whether the atoms live in the slots. Otherwise those are stale, and a search must come before an update.
    in_slots: bool,
    /// The constraints' virial and their derivative by lambda, from the last update that measured those.
    pub virial: Buffer<f64>,
    pub constraints: Constraints,
    pub frozen: Frozen,
    pub perturbed: Option<Perturbed>,
    acceleration: Acceleration,
    tallies: Buffer<f64>,
}

impl Updater {
    /// With all atoms at rest. An atom whose inverse mass is zero is a virtual site.
    pub fn new(
        field: &ForceField,
        run: &RunDescription,
        constraints: ConstraintOptions,
        mut inverse_masses: Vec<f32>,
        classes: &[u32],
    ) -> Result<Self> {
        let device = &field.device;
        let slots = field.nonbonded.atom_of().len() as usize;
        let frozen = Frozen::new(device, &run.frozen)?;
        frozen.weigh_down(&mut inverse_masses);
        let accelerations = match &run.method {
            Method::Dynamics(options) => &options.accelerations[..],
            Method::Minimisation(_) => &[],
        };
        let constraints =
            Constraints::new(device, run.system.topology, &inverse_masses, classes, constraints)?;
        // Packing leaves them in no fixed order, and no longer in that of memory.
        let are_sparse = 2 * constraints.movers < slots;
        let packs = are_sparse && !field.is_deterministic() && device.info().kind != DeviceKind::Cpu;
        let movers = if packs { constraints.movers.max(1).next_multiple_of(THREADS as usize) } else { slots };
        let mut updater = Self {
            device: device.clone(),
            velocities: device
                .upload(&with_fourths(&vec![[0.0; 3]; inverse_masses.len()], &inverse_masses))?,
            slot_velocities: device.buffer(slots)?,
            slot_roles: device.buffer(slots)?,
            movers: device.upload(&vec![Mover::IDLE; movers])?,
            packed: device.buffer(packs.into())?,
            in_slots: false,
            virial: device.upload(&[0.0; CONSTRAINT_TOTALS])?,
            constraints,
            frozen,
            perturbed: None,
            acceleration: Acceleration::new(device, accelerations)?,
            tallies: device.buffer(0)?,
            inverse_masses,
        };
        updater.tallies =
            device.upload(&vec![0.0; CONSTRAINT_TOTALS * (updater.blocks() * (THREADS / WARP)) as usize])?;
        updater.perturbed = Perturbed::new(field, run, &updater.inverse_masses, &mut updater.constraints)?;
        Ok(updater)
    }

    pub fn atom_count(&self) -> usize {
        self.inverse_masses.len()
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

    /// The first part of a search, which needs no box.
    pub fn move_out(&mut self, field: &ForceField) -> Result<()> {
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

    /// Copies the velocities, by atom, after a search.
    pub fn copy_velocities(&self, field: &ForceField, to: &Buffer<Point>) -> Result<()> {
        field.nonbonded.unsort(&self.slot_velocities, to)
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
        self.constraints.remainders.zero()?;
        let points = with_fourths(positions, field.nonbonded.charges());
        field.nonbonded.points().write(0, &points)
    }

    pub fn set_velocities(&mut self, field: &mut ForceField, velocities: &[[f32; 3]]) -> Result<()> {
        let mut velocities = with_fourths(velocities, &self.inverse_masses);
        self.frozen.stop(&mut velocities);
        self.velocities.write(0, &velocities)?;
        if self.in_slots { self.move_in(field, None) } else { Ok(()) }
    }

    /// Sorts the atoms and builds lists with these buffers. Returns whether the lists have
    /// moved in memory. `copies` takes each atom's position and velocity, as they were.
    pub fn search(
        &mut self,
        field: &mut ForceField,
        buffers: ListBuffers,
        copies: Option<&mut Buffer<Point>>,
    ) -> Result<bool> {
        self.move_out(field)?;
        let have_moved = field.search(buffers)?;
        self.in_slots = true;
        self.move_in(field, copies)?;
        Ok(have_moved)
    }

    fn move_in(&mut self, field: &mut ForceField, copies: Option<&mut Buffer<Point>>) -> Result<()> {
        self.packed.zero()?;
        let args = MoveInArgs {
            atoms: self.atoms(field),
            points: field.nonbonded.points().span(),
            velocities: self.velocities.span(),
            roles: self.constraints.roles.span(),
            movers: self.movers.span(),
            packed: self.packed.span(),
            copies: copies.map_or(Span::zeroed(), |copies| copies.first(2 * self.velocities.len())),
        };
        // SAFETY: a thread a slot, and the search has given each atom one of its own. All movers have room.
        unsafe { self.device.launch(&MOVE_IN, self.every_slot(), args) }?;
        self.follow_lambda(field, 0, 0)
    }

    /// Queues the change of masses to those of the step of that age, and of constraints to those of so many steps later.
    pub fn follow_lambda(&self, field: &ForceField, age: u32, steps_ahead: i32) -> Result<()> {
        self.perturbed.as_ref().map_or(Ok(()), |perturbed| {
            perturbed.follow(field, self.atoms(field), &self.constraints, age, steps_ahead)
        })
    }

    /// Queues the derivative of the kinetic energy by lambda.
    pub fn measure_masses(&mut self, field: &ForceField, half: HalfStep) -> Result<()> {
        let atoms = self.atoms(field);
        self.perturbed.as_mut().map_or(Ok(()), |perturbed| perturbed.measure(field, atoms, half))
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

    /// Moves the atoms that a run starts with to meet the constraints. As in GROMACS, frozen atoms move for that too.
    pub fn constrain_start(
        &mut self,
        field: &mut ForceField,
        system: &MolecularSystem,
        mass_of: fn(&Atom) -> f64,
    ) -> Result<()> {
        if !self.constraints.among_immobile.is_empty() {
            let mut positions = self.positions(field)?;
            let masses = Vec::from_iter(system.topology.atoms().map(mass_of));
            shake(&mut positions, &masses, &self.constraints.among_immobile, &field.nonbonded.box_vectors());
            self.set_positions(field, &positions)?;
        } else if !self.is_constrained() && !field.has_constraints() {
            return Ok(());
        }
        self.search(field, ListBuffers::default(), None)?;
        self.launch(field, UpdateOptions::new(0.0, 1.0, 0.5 * field.cutoff))?;
        field.place_sites()
    }

    /// Queues an update, which uses up the forces unless it projects. The spans in `options` must be for this system's atoms and classes.
    pub fn queue(&mut self, field: &ForceField, options: UpdateOptions) -> Result<()> {
        let atoms = self.atoms(field);
        let kick = options.size.kick;
        if kick != 0.0 {
            self.acceleration.queue(atoms, kick)?;
        }
        self.frozen.hold(atoms, kick)?;
        self.launch(field, options)?;
        self.frozen.reset(atoms)
    }

    fn launch(&mut self, field: &ForceField, options: UpdateOptions) -> Result<()> {
        let step = Step {
            atoms: self.atoms(field),
            forces: options.forces.unwrap_or(Span::zeroed()),
            frictions: options.frictions.unwrap_or(Span::zeroed()),
            context: field.globals.context(options.age),
            size: options.size,
        };
        let lincs = self.constraints.lincs(options.size.kick != 0.0);
        let triangles = self.constraints.triangles.span();
        let args =
            UpdateArgs { step, lincs, movers: self.movers.span(), triangles, tallies: self.tallies.span() };
        let measures = options.measures && self.is_constrained();
        let update = if options.projects {
            &PROJECT
        } else {
            &UPDATE[usize::from(options.frictions.is_some())][usize::from(measures)]
        };
        let kernel = if self.device.info().kind == DeviceKind::Cpu { &update.serial } else { &update.shared };
        // SAFETY: one thread moves each atom with a mass: its own, its oxygen's, or one of the block that has all
        // the constraints that it is coupled to.
        unsafe { self.device.launch(kernel, Shape::row(self.blocks(), THREADS), args) }?;
        if measures {
            self.device.sum_rows(&self.tallies, &mut self.virial, 0..CONSTRAINT_TOTALS)?;
        }
        // SAFETY: these are the field's atoms.
        unsafe { field.constrain(step, options.measures) }
    }

    fn blocks(&self) -> u32 {
        self.constraints.blocks() + self.movers.len() as u32 / THREADS
    }
}

pub fn read_vectors(points: &Buffer<Point>) -> Result<Vec<[f32; 3]>> {
    Ok(points.read(points.len())?.into_iter().map(|[x, y, z, _]| [x, y, z]).collect())
}

fn with_fourths(vectors: &[[f32; 3]], fourths: &[f32]) -> Vec<Point> {
    vectors.iter().zip(fourths).map(|(&[x, y, z], &fourth)| [x, y, z, fourth]).collect()
}
