//! Potentials of other crates. These have no PTX: the example in `examples/own-potential` has the tests for a GPU.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::molecules::nonbonded::FORCE_THREADS;
use kernels_gpu::molecules::nonbonded::own::{REVISION, pair_loop};
use kernels_gpu::pair::{Interaction, PairKernel, PairPotential};
use kernels_gpu::simt::Kernel;
use kernels_gpu::simt::float::{exp_f32, ln_f32, mul_add_f32, sqrt_f32};
use mote::nonbonded::{Configuration, PairForces};
use mote::{Device, DeviceChoice, Result};

use crate::common::{assert_mentions, message};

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

/// A Lennard-Jones well, with its energy raised by `SHIFT` hundredths and its force by `GAIN` percent.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Well<const SHIFT: u8, const GAIN: u8>(f32);

// SAFETY: only arithmetic.
unsafe impl<const SHIFT: u8, const GAIN: u8> PairPotential for Well<SHIFT, GAIN> {
    fn at(self, r: f32) -> Interaction {
        let x = r.powi(-6);
        let force = 24.0 * self.0 * x * (2.0 * x - 1.0) / r;
        Interaction {
            energy: 4.0 * self.0 * x * (x - 1.0) + 0.01 * f32::from(SHIFT),
            force: force * (1.0 + 0.01 * f32::from(GAIN)),
        }
    }
}

/// Starts the plain well with a kernel that was built from `Built`, as PTX is that predates a change.
fn start_with_kernel_of<Built: PairPotential>(type_count: u32) -> Result<PairForces<Well<0, 0>>> {
    let ptx = format!("// pair loop {REVISION}, parameters of 4 bytes").leak();
    // SAFETY: it is the loop for parameters of this size, and its PTX is never run.
    let kernel = unsafe { PairKernel::new(Kernel::new("well", ptx, FORCE_THREADS, pair_loop::<Built>)) };
    let atoms = Configuration {
        cell: [[30.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0, 0.0, 9.0]],
        positions: (0..type_count).map(|atom| [1.5 * f64::from(atom), 1.0, 1.0]).collect(),
        types: (0..type_count).collect(),
        exclusions: Vec::new(),
    };
    let device = Device::open(DeviceChoice::Emulator)?;
    PairForces::new(&device, Box::leak(Box::new(kernel)), 2.5, &atoms, |a, b| {
        Well(1.0 + 0.1 * (a + b) as f32)
    })
}

#[test]
fn a_kernel_from_before_a_change_to_its_potential_is_refused() {
    for type_count in [1, 13] {
        start_with_kernel_of::<Well<0, 0>>(type_count).unwrap();
        for stale in
            [start_with_kernel_of::<Well<2, 0>>(type_count), start_with_kernel_of::<Well<0, 5>>(type_count)]
        {
            assert_mentions(&message(stale), &["well.ptx disagrees", "build-ptx"]);
        }
    }
}

#[test]
fn the_float_functions_are_as_accurate_as_they_say() {
    for x in (-800..800).map(|tenths| tenths as f32 / 10.0) {
        let power = exp_f32(x);
        let wide = f64::from(x);
        assert!((f64::from(power) / wide.exp() - 1.0).abs() <= 1e-7 * (2.0 + wide.abs()), "{x}");
        assert!(
            (f64::from(ln_f32(power)) - f64::from(power).ln()).abs() <= 2e-7 * wide.abs().max(1.0),
            "{x}"
        );
    }
    assert_eq!((sqrt_f32(6.25), mul_add_f32(2.0, 3.0, 4.0), exp_f32(-90.0)), (2.5, 10.0, 0.0));
}
