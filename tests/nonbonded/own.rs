//! Potentials of other crates. These have no PTX: the example in `examples/own-potential` has the tests for a GPU.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::nonbonded::FORCE_THREADS;
use kernels_gpu::nonbonded::own::{REVISION, pair_loop};
use kernels_gpu::pair::{Interaction, PairKernel, PairPotential};
use kernels_gpu::simt::Kernel;
use kernels_gpu::simt::float::{exp_f32, ln_f32, mul_add_f32, sqrt_f32};
use mote::nonbonded::{Configuration, PairForces};
use mote::{Device, DeviceChoice, Result};

/// An energy that is the sum of `N` bytes, whatever the distance.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Bytes<const N: usize>([u8; N]);

// SAFETY: only arithmetic.
unsafe impl<const N: usize> PairPotential for Bytes<N> {
    fn at(self, _: f32) -> Interaction {
        Interaction { energy: self.0.into_iter().map(f32::from).sum(), force: 0.0 }
    }
}

/// The energy of three types that all meet, by a kernel whose PTX claims this revision and size.
fn energy<const N: usize>(choice: DeviceChoice, revision: u32, size: usize) -> Result<f64> {
    let ptx = format!("// pair loop {revision}, parameters of {size} bytes").leak();
    // SAFETY: it is the loop for this potential, and its PTX is never run.
    let kernel = unsafe { PairKernel::new(Kernel::new("bytes", ptx, FORCE_THREADS, pair_loop::<Bytes<N>>)) };
    let atoms = Configuration {
        cell: [[9.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0, 0.0, 9.0]],
        positions: vec![[1.0, 1.0, 1.0], [2.0, 1.0, 1.0], [1.0, 2.0, 1.0]],
        types: vec![2, 0, 1],
        exclusions: Vec::new(),
    };
    let parameters = |a, b| Bytes([(10 * a + b) as u8; N]);
    let mut forces =
        PairForces::new(&Device::open(choice)?, Box::leak(Box::new(kernel)), 2.0, &atoms, parameters)?;
    forces.set_cache(None);
    Ok(forces.evaluate()?.energy)
}

#[test]
fn parameters_of_any_size_reach_their_pair_of_types() {
    let each = f64::from(1 + 2 + 12);
    for choice in [DeviceChoice::Cpu, DeviceChoice::Emulator] {
        assert_eq!(energy::<0>(choice, REVISION, 0).unwrap(), 0.0);
        assert_eq!(energy::<9>(choice, REVISION, 9).unwrap(), 9.0 * each);
        assert_eq!(energy::<64>(choice, REVISION, 64).unwrap(), 64.0 * each);
    }
}

#[test]
fn ptx_of_another_loop_or_potential_is_refused() {
    for (revision, size) in [(REVISION ^ 1, 9), (REVISION, 8)] {
        let message = energy::<9>(DeviceChoice::Cpu, revision, size).unwrap_err().to_string();
        assert!(message.contains("bytes.ptx is from another version"), "{message}");
    }
}

#[test]
fn the_float_functions_are_as_accurate_as_they_say() {
    for x in (-800..800).map(|tenths| tenths as f32 / 10.0) {
        let (power, wide) = (exp_f32(x), f64::from(x));
        assert!((f64::from(power) / wide.exp() - 1.0).abs() <= 1e-7 * (2.0 + wide.abs()), "{x}");
        assert!(
            (f64::from(ln_f32(power)) - f64::from(power).ln()).abs() <= 2e-7 * wide.abs().max(1.0),
            "{x}"
        );
    }
    assert_eq!((sqrt_f32(6.25), mul_add_f32(2.0, 3.0, 4.0), exp_f32(-90.0)), (2.5, 10.0, 0.0));
}
