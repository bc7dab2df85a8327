//! The atoms by class, and the sums of their motion. A class has one temperature group and one centre of mass.

use kernels_gpu::molecules::dynamics::classes::{Class, ClassSums, NO_GROUP};
use kernels_gpu::molecules::dynamics::motion::{MotionArgs, SUMS};
use kernels_gpu::molecules::dynamics::{Atoms, MOTION, THREADS};
use kernels_gpu::molecules::global_state::Matrix;

use crate::device::{Buffer, Span, Tallies};
use crate::error::require;
use crate::molecules::forces::nonbonded::tensor;
use crate::molecules::system::topology::Groups;
use crate::{Device, Result};

/// The work of a coupling grows with the square of this, in one thread.
const MAX_CLASSES: usize = 64;

/// Which of a step's two velocities.
#[derive(Clone, Copy)]
pub enum HalfStep {
    Before,
    After,
}

pub struct Classes {
    device: Device,
    pub list: Vec<Class>,
    pub by_atom: Vec<u32>,
    temperature_groups: usize,
    on_device: Buffer<Class>,
    tallies: Tallies,
    /// By [`HalfStep`] and class: the sums of `motion`.
    sums: Buffer<f64>,
}

impl Classes {
    /// Unless the run `removes_drift`, its groups for that do not count.
    pub fn new(
        device: &Device,
        groups: &Groups,
        inverse_masses: &[f32],
        removes_drift: bool,
    ) -> Result<Self> {
        let (list, by_atom) = divide(groups, inverse_masses, removes_drift)?;
        Ok(Self {
            device: device.clone(),
            temperature_groups: groups.temperature.names.len(),
            on_device: device.upload(&list)?,
            tallies: Tallies::new(device, by_atom.len(), THREADS, SUMS, list.len())?,
            sums: device.upload(&vec![0.0; 2 * list.len() * SUMS])?,
            list,
            by_atom,
        })
    }

    /// One more than the highest number of a group whose centre of mass is held.
    pub fn com_groups(&self) -> usize {
        let groups = self.list.iter().filter(|class| class.com_group != NO_GROUP);
        groups.map(|class| class.com_group as usize + 1).max().unwrap_or(0)
    }

    /// Takes each group's drift along the first `axes` out of the velocities that a run starts with.
    pub fn remove_drift(&self, velocities: &mut [[f64; 3]], inverse_masses: &[f32], axes: usize) {
        let mut sums = vec![[0.0; 4]; self.com_groups()];
        let group_of = |atom: usize| self.list[self.by_atom[atom] as usize].com_group as usize;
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
            (0..axes).for_each(|axis| velocities[atom][axis] -= sum[axis] / sum[3]);
        }
    }

    /// Queues the sums of the velocities as they are. `atoms` must be this system's.
    pub fn measure(&mut self, atoms: Atoms, half: HalfStep) -> Result<()> {
        let args = MotionArgs { atoms, tallies: self.tallies.rows.span() };
        // SAFETY: each warp has a place of its own in each of its class's rows.
        unsafe { self.device.launch(&MOTION, self.tallies.shape, args) }?;
        let start = self.start_of(half);
        self.device.sum_rows(&self.tallies.rows, &mut self.sums, start..start + self.list.len() * SUMS)
    }

    /// For a kernel.
    pub fn span(&self) -> Span<Class> {
        self.on_device.span()
    }

    /// For a kernel: what was last measured of a half step.
    pub fn sums(&self, half: HalfStep) -> ClassSums {
        ClassSums { classes: self.span(), sums: self.sums.span().skip(self.start_of(half) as u32) }
    }

    /// Waits for the device. Returns each temperature group's tensor of kinetic energy, as the mean over `halves`.
    pub fn kinetic_tensors(&self, halves: &[HalfStep]) -> Result<Vec<Matrix>> {
        Ok(self.tensors_of(&self.sums.read(self.sums.len())?, halves))
    }

    /// All sums, for a read that waits less.
    pub fn all_sums(&self) -> Span<f64> {
        self.sums.span()
    }

    /// As [`kinetic_tensors`](Self::kinetic_tensors), from those.
    pub fn tensors_of(&self, sums: &[f64], halves: &[HalfStep]) -> Vec<Matrix> {
        let weight = (halves.len() as f64).recip();
        let mut elements = vec![[0.0; 6]; self.temperature_groups];
        for &half in halves {
            for (row, class) in sums[self.start_of(half)..].chunks(SUMS).zip(&self.list) {
                let of_group = &mut elements[class.temperature_group as usize];
                of_group.iter_mut().zip(row).for_each(|(element, sum)| *element += weight * sum);
            }
        }
        elements.into_iter().map(|elements| tensor(|element| elements[element])).collect()
    }

    fn start_of(&self, half: HalfStep) -> usize {
        half as usize * self.list.len() * SUMS
    }
}

/// The classes, and the class of each atom.
fn divide(groups: &Groups, inverse_masses: &[f32], removes_drift: bool) -> Result<(Vec<Class>, Vec<u32>)> {
    let mut classes = Vec::<Class>::new();
    let mut by_atom = Vec::new();
    for (atom, &inverse_mass) in inverse_masses.iter().enumerate() {
        let temperature_group = groups.temperature.group_of(atom).unwrap_or(0) as u32;
        let com_group = groups.centre_of_mass.group_of(atom).filter(|_| removes_drift);
        let com_group = com_group.map_or(NO_GROUP, |group| group as u32);
        let is_its =
            |class: &Class| class.temperature_group == temperature_group && class.com_group == com_group;
        let class = classes.iter().position(is_its).unwrap_or(classes.len());
        if class == classes.len() {
            require!(
                class < MAX_CLASSES,
                "tc-grps and comm-grps cut the atoms into more than {MAX_CLASSES} parts"
            );
            classes.push(Class { mass: 0.0, temperature_group, com_group });
        }
        classes[class].mass += if inverse_mass > 0.0 { f64::from(inverse_mass).recip() } else { 0.0 };
        by_atom.push(class as u32);
    }
    Ok((classes, by_atom))
}
