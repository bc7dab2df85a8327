//! `freezegrps`: atoms that are held still along some axes.

use kernels_gpu::molecules::dynamics::frozen::{FrozenArgs, HOLD, IMMOBILE, RESET};
use kernels_gpu::molecules::dynamics::{Atoms, THREADS};
use kernels_gpu::molecules::global_state::Matrix;
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::periodic::shortest_image;
use kernels_gpu::vector::{difference, length, scale_add, sum};

use super::constraints::FixedDistance;
use crate::device::{Buffer, Kernel, Shape};
use crate::{Device, Result};

/// Without members it launches nothing.
pub struct Frozen {
    device: Device,
    members: Vec<(u32, [bool; 3])>,
    on_device: Buffer<[u32; 2]>,
    anchors: Buffer<Point>,
}

impl Frozen {
    pub fn new(device: &Device, members: &[(u32, [bool; 3])]) -> Result<Self> {
        let bits = |axes: [bool; 3]| (0..3).map(|axis| u32::from(axes[axis]) << axis).sum();
        Ok(Self {
            device: device.clone(),
            members: members.to_vec(),
            on_device: device
                .upload(&Vec::from_iter(members.iter().map(|&(atom, axes)| [atom, bits(axes)])))?,
            anchors: device.buffer(members.len())?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Makes the atoms that are frozen along all axes too heavy for constraints to move.
    pub fn weigh_down(&self, inverse_masses: &mut [f32]) {
        for (atom, _) in self.members.iter().filter(|(_, axes)| *axes == [true; 3]) {
            inverse_masses[*atom as usize] = IMMOBILE;
        }
    }

    /// Sets the frozen parts of velocities, which are by atom, to zero.
    pub fn stop<T: Default, const N: usize>(&self, velocities: &mut [[T; N]]) {
        for &(atom, axes) in &self.members {
            (0..3).filter(|&axis| axes[axis]).for_each(|axis| velocities[atom as usize][axis] = T::default());
        }
    }

    /// Queues what must come just before an update whose forces act for `kick`. `atoms` must be this system's.
    pub fn hold(&self, atoms: Atoms, kick: f32) -> Result<()> {
        self.launch(&HOLD, atoms, kick)
    }

    /// Queues the return to the places of the last [`hold`](Self::hold), with no search since.
    pub fn reset(&self, atoms: Atoms) -> Result<()> {
        self.launch(&RESET, atoms, 0.0)
    }

    fn launch(&self, kernel: &Kernel<FrozenArgs>, atoms: Atoms, kick: f32) -> Result<()> {
        let args = FrozenArgs {
            atoms,
            members: self.on_device.span(),
            anchors: self.anchors.span(),
            kick,
            padding: 0,
        };
        // SAFETY: a thread a member, and each has a slot of its own.
        unsafe { self.device.launch(kernel, Shape::covering(self.members.len() as u32, THREADS), args) }
    }
}

/// Meets constraints by SHAKE (Ryckaert, Ciccotti & Berendsen 1977), as far as that converges.
pub fn shake(positions: &mut [[f32; 3]], masses: &[f64], constraints: &[FixedDistance], vectors: &Matrix) {
    const MOST_SWEEPS: usize = 100;
    /// In nm.
    const TOLERANCE: f64 = 1e-8;
    let position = |atom: u32| positions[atom as usize].map(f64::from);
    let links = Vec::from_iter(
        constraints.iter().map(|&([a, b], _)| shortest_image(vectors, difference(position(b), position(a)))),
    );
    let mut moves = vec![[0.0; 3]; positions.len()];
    for _ in 0..MOST_SWEEPS {
        let mut worst = 0.0_f64;
        for (&(ends, wanted), &link) in constraints.iter().zip(&links) {
            let [a, b] = ends.map(|atom| atom as usize);
            let now = length(sum(link, difference(moves[b], moves[a])));
            let shrinkage = (now - wanted) / (length(link) * (masses[a] + masses[b]));
            moves[a] = scale_add(shrinkage * masses[b], link, moves[a]);
            moves[b] = scale_add(-shrinkage * masses[a], link, moves[b]);
            worst = worst.max((now - wanted).abs());
        }
        if worst < TOLERANCE {
            break;
        }
    }
    for (position, shift) in positions.iter_mut().zip(moves).filter(|(_, shift)| length(*shift).is_finite()) {
        *position = sum(position.map(f64::from), shift).map(|part| part as f32);
    }
}
