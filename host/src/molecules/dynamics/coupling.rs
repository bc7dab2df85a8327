//! Thermostats, the barostat and the removal of drift: their groups, their turns and their launches.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dynamics::barostat::Barostat;
use kernels_gpu::molecules::dynamics::couple::{Class, CoupleArgs, NO_GROUP, duty};
use kernels_gpu::molecules::dynamics::motion::{DIAGONAL, MotionArgs, SUMS};
use kernels_gpu::molecules::dynamics::{BOLTZMANN, COUPLE, MOTION, RESCALE, RescaleArgs, THREADS};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::simt::WARP;

use super::force_field::ForceField;
use super::mover::Mover;
use crate::device::{Buffer, DeviceKind, Shape, Span};
use crate::error::require;
use crate::formats::tpr::{
    CommMode, Integrator, PressureCoupling, PressureCouplingType, RunInput, RunParameters,
    TemperatureCoupling,
};
use crate::{Device, Result};

/// The work of a coupling grows with the cube of this, in one thread.
const MAX_CLASSES: usize = 64;

/// Atoms that a thread of `motion` sums, unless that would take more blocks than this.
const ATOMS_A_THREAD: u32 = 4;
const MOST_BLOCKS: u32 = 512;

/// Which of a step's two velocities.
#[derive(Clone, Copy)]
pub enum Half {
    Before,
    After,
}

pub struct Coupling {
    device: Device,
    pub classes: Vec<Class>,
    pub class_by_atom: Vec<u32>,
    /// Each duty's bit, and the steps between its turns.
    turns: Vec<(u32, i64)>,
    barostat: Barostat,
    records: Buffer<Class>,
    thermostats: Buffer<f64>,
    frictions: Option<Buffer<[f32; 2]>>,
    tallies: Buffer<f64>,
    /// By [`Half`] and class: the sums of `motion`.
    sums: Buffer<f64>,
    changes: Buffer<Point>,
    /// Of `motion`.
    shape: Shape,
}

impl Coupling {
    pub fn new(device: &Device, input: &RunInput, inverse_masses: &[f32]) -> Result<Self> {
        let parameters = &input.parameters;
        let groups = &input.parameters.thermostat.groups;
        let (classes, class_by_atom) = classes_of(input, inverse_masses)?;
        let interval = parameters.dt * f64::from(parameters.thermostat.nsttcouple.max(1));
        let thermostats = groups.iter().flat_map(|group| {
            let is_coupled = group.tau_t >= 0.0 && group.degrees_of_freedom > 0.0;
            let memory = if is_coupled { (-interval / group.tau_t.abs()).exp() } else { 1.0 };
            [group.degrees_of_freedom, 0.5 * BOLTZMANN * group.ref_t, memory]
        });
        let frictions = classes.iter().map(|class| {
            let group = &groups[class.thermal_group as usize];
            let kept = if group.tau_t > 0.0 { (-parameters.dt / group.tau_t).exp() } else { 1.0 };
            [kept as f32, (BOLTZMANN * group.ref_t * (1.0 - kept * kept)).sqrt() as f32]
        });
        let frictions = (parameters.integrator == Integrator::Sd).then(|| frictions.collect::<Vec<_>>());
        let blocks = (inverse_masses.len() as u32).div_ceil(ATOMS_A_THREAD * THREADS).clamp(1, MOST_BLOCKS);
        let row = if device.info().kind == DeviceKind::Cpu {
            Shape::row(1, 1)
        } else {
            Shape::row(blocks, THREADS)
        };
        let warps = row.blocks[0] * row.threads.div_ceil(WARP);
        Ok(Self {
            device: device.clone(),
            turns: turns(parameters),
            barostat: barostat(parameters),
            records: device.upload(&classes)?,
            thermostats: device.upload(&thermostats.collect::<Vec<_>>())?,
            frictions: frictions.map(|frictions| device.upload(&frictions)).transpose()?,
            tallies: device.buffer(classes.len() * SUMS * warps as usize)?,
            sums: device.upload(&vec![0.0; 2 * classes.len() * SUMS])?,
            changes: device.buffer(1 + 2 * classes.len())?,
            shape: row.with_rows(classes.len() as u32),
            classes,
            class_by_atom,
        })
    }

    /// The bits of [`duty`] at the end of a step.
    pub fn duties_at(&self, step: i64) -> u32 {
        self.turns.iter().filter(|(_, steps)| step % steps == 0).map(|(duty, _)| duty).sum()
    }

    pub fn has(&self, duty: u32) -> bool {
        self.turns.iter().any(|turn| turn.0 == duty)
    }

    /// For Langevin's equation, if the run follows that.
    pub fn frictions(&self) -> Option<Span<[f32; 2]>> {
        self.frictions.as_ref().map(Buffer::span)
    }

    /// Takes each group's drift out of the velocities that a run starts with.
    pub fn hold_centres(&self, velocities: &mut [[f64; 3]], inverse_masses: &[f32]) {
        let groups = self.classes.iter().filter(|class| class.centre_group != NO_GROUP);
        let mut sums = vec![[0.0; 4]; groups.map(|class| class.centre_group as usize + 1).max().unwrap_or(0)];
        let group_of = |atom: usize| self.classes[self.class_by_atom[atom] as usize].centre_group as usize;
        let held: Vec<usize> = (0..velocities.len())
            .filter(|&atom| inverse_masses[atom] > 0.0 && group_of(atom) < sums.len())
            .collect();
        for &atom in &held {
            let mass = f64::from(inverse_masses[atom]).recip();
            let [x, y, z] = velocities[atom];
            sums[group_of(atom)].iter_mut().zip([x, y, z, 1.0]).for_each(|(sum, part)| *sum += mass * part);
        }
        for &atom in &held {
            let sum = sums[group_of(atom)];
            (0..3).for_each(|axis| velocities[atom][axis] -= sum[axis] / sum[3]);
        }
    }

    /// Queues the sums of the velocities as they are.
    pub fn measure(&mut self, field: &ForceField, mover: &Mover, half: Half) -> Result<()> {
        let args = MotionArgs { atoms: mover.atoms(field), tallies: self.tallies.span() };
        // SAFETY: each warp has a place of its own in each of its class's rows.
        unsafe { self.device.launch(&MOTION, self.shape, args) }?;
        let len = self.classes.len() * SUMS;
        self.device.sum_rows(&self.tallies, &mut self.sums, half as usize * len..(half as usize + 1) * len)
    }

    /// Waits for the device, and returns the sums by [`Half`] and class.
    pub fn sums(&self) -> Result<Vec<f64>> {
        self.sums.read(self.sums.len())
    }

    /// Waits for the device, and returns the kinetic energy of each temperature group as it is now.
    pub fn kinetic_energies(&mut self, field: &ForceField, mover: &Mover) -> Result<Vec<f64>> {
        self.measure(field, mover, Half::Before)?;
        let mut energies = vec![0.0; self.thermostats.len() / 3];
        for (sums, class) in self.sums()?.chunks(SUMS).zip(&self.classes) {
            energies[class.thermal_group as usize] +=
                DIAGONAL.iter().map(|&element| sums[element]).sum::<f64>();
        }
        Ok(energies)
    }

    /// Queues the duties of a step, after all that they need has been measured.
    pub fn couple(&mut self, field: &ForceField, mover: &Mover, age: u32, duties: u32) -> Result<()> {
        let atoms = mover.atoms(field);
        let changes = self.changes.span();
        let decision = CoupleArgs {
            page: mover.page(age),
            cell: atoms.places.cell,
            classes: self.records.span(),
            thermostats: self.thermostats.span(),
            before: self.sums.span(),
            after: self.sums.span().skip((self.classes.len() * SUMS) as u32),
            virials: field.virials(mover.virial.span()),
            changes,
            barostat: self.barostat,
            cutoff: field.cutoff,
            duties: duties.into(),
        };
        let offsets = if duties & duty::BAROSTAT != 0 { field.nonbonded.offsets() } else { Span::zeroed() };
        // SAFETY: classes and groups are in range. A thread writes its own slot and image.
        unsafe {
            self.device.launch(&COUPLE, Shape::row(1, 1), decision)?;
            self.device.launch(&RESCALE, mover.every_slot(), RescaleArgs { atoms, changes, offsets })
        }
    }
}

/// The classes, and that of each atom.
fn classes_of(input: &RunInput, inverse_masses: &[f32]) -> Result<(Vec<Class>, Vec<u32>)> {
    let groups = &input.topology.groups;
    let mut classes = Vec::<Class>::new();
    let mut by_atom = Vec::new();
    let holds_centres = input.parameters.comm_mode == CommMode::Linear && input.parameters.nstcomm > 0;
    for (atom, &inverse_mass) in inverse_masses.iter().enumerate() {
        let thermal_group = groups.temperature.group_of(atom).unwrap_or(0) as u32;
        let centre_group = groups.centre_of_mass.group_of(atom).filter(|_| holds_centres);
        let centre_group = centre_group.map_or(NO_GROUP, |group| group as u32);
        let is_its =
            |class: &Class| (class.thermal_group, class.centre_group) == (thermal_group, centre_group);
        let class = classes.iter().position(is_its).unwrap_or(classes.len());
        if class == classes.len() {
            require!(
                class < MAX_CLASSES,
                "tc-grps and comm-grps cut the atoms into more than {MAX_CLASSES} parts"
            );
            classes.push(Class { mass: 0.0, thermal_group, centre_group });
        }
        classes[class].mass += if inverse_mass > 0.0 { f64::from(inverse_mass).recip() } else { 0.0 };
        by_atom.push(class as u32);
    }
    Ok((classes, by_atom))
}

fn turns(parameters: &RunParameters) -> Vec<(u32, i64)> {
    let thermostat = &parameters.thermostat;
    let barostat = &parameters.barostat;
    let is_rescaled =
        thermostat.tcoupl == TemperatureCoupling::VRescale && parameters.integrator == Integrator::Md;
    let turns = [
        (
            parameters.comm_mode == CommMode::Linear && parameters.nstcomm > 0,
            duty::CENTRE,
            parameters.nstcomm,
        ),
        (is_rescaled, duty::THERMOSTAT, thermostat.nsttcouple),
        (barostat.pcoupl != PressureCoupling::No, duty::BAROSTAT, barostat.nstpcouple),
    ];
    turns.into_iter().filter(|turn| turn.0).map(|(_, duty, steps)| (duty, steps.max(1).into())).collect()
}

fn barostat(parameters: &RunParameters) -> Barostat {
    let options = &parameters.barostat;
    let is_isotropic = options.pcoupltype == PressureCouplingType::Isotropic;
    let along_axes =
        |matrix: [[f64; 3]; 3]| [0, 0, if is_isotropic { 0 } else { 2 }].map(|axis| matrix[axis][axis]);
    Barostat {
        pressure: along_axes(options.ref_p),
        compressibility: along_axes(options.compressibility),
        time_constant: options.tau_p,
        interval: parameters.dt * f64::from(options.nstpcouple.max(1)),
        thermal_energy: BOLTZMANN * parameters.thermostat.ensemble_temperature.unwrap_or(0.0),
        is_isotropic: is_isotropic.into(),
        is_stochastic: (options.pcoupl == PressureCoupling::CRescale).into(),
    }
}
