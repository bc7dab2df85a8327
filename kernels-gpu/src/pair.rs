//! A pair potential of your own, in mote's pair loop.
//!
//! Write it as a [`PairPotential`], make a kernel of it with [`pair_kernel!`](crate::pair_kernel), and give that
//! to `mote::nonbonded::PairForces`. The loop sees to periodic images, the cutoff, exclusions and all sums.
//!
//! ```
//! use bytemuck::{Pod, Zeroable};
//! use kernels_gpu::pair::{Interaction, PairPotential};
//! use kernels_gpu::simt::float::exp_f32;
//!
//! #[derive(Clone, Copy, Pod, Zeroable)]
//! #[repr(C)]
//! struct Yukawa {
//!     strength: f32,
//!     kappa: f32,
//! }
//!
//! // SAFETY: only arithmetic.
//! unsafe impl PairPotential for Yukawa {
//!     #[inline(always)]
//!     fn at(self, r: f32) -> Interaction {
//!         let energy = self.strength * exp_f32(-self.kappa * r) / r;
//!         Interaction { energy, force: energy * (self.kappa + 1.0 / r) }
//!     }
//! }
//!
//! let bare = Yukawa { strength: 1.0, kappa: 0.0 };
//! assert_eq!(bare.at(2.0), Interaction { energy: 0.5, force: 0.25 });
//! ```

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::molecules::nonbonded::ForceArgs;
use crate::simt::Kernel;

/// What passes between two atoms at some distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interaction {
    /// Their potential energy.
    pub energy: f32,
    /// Minus its derivative by the distance, so repulsion is positive.
    pub force: f32,
}

/// A potential. A value holds the parameters for one pair of types, in at most 64 bytes.
///
/// # Safety
/// [`at`](Self::at) runs in a launch that mote vouches for. So of [`simt`](crate::simt) it may use only
/// [`float`](crate::simt::float): no memory, barriers or shuffles.
pub unsafe trait PairPotential: Pod + Send + Sync {
    /// The interaction at distance `r`. It must be `#[inline(always)]`, as must all that it calls.
    ///
    /// It is called only for two real atoms that are inside the cutoff and not excluded, and at the start
    /// for trial distances between the atoms' types. `r` may be zero.
    fn at(self, r: f32) -> Interaction;
}

/// mote's pair loop, compiled for potential `P`. Made by [`pair_kernel!`](crate::pair_kernel).
pub struct PairKernel<P> {
    entry: Kernel<ForceArgs>,
    potential: PhantomData<P>,
}

#[doc(hidden)]
impl<P: PairPotential> PairKernel<P> {
    /// # Safety
    /// `entry` must be the pair loop for `P`.
    pub const unsafe fn new(entry: Kernel<ForceArgs>) -> Self {
        Self { entry, potential: PhantomData }
    }

    pub fn entry(&self) -> &Kernel<ForceArgs> {
        &self.entry
    }
}

/// Compiles mote's pair loop for a [`PairPotential`], and evaluates to its [`PairKernel`].
///
/// In `static MORSE: PairKernel<Morse> = pair_kernel!(morse, Morse);` the entry is `morse`. As with
/// [`kernel!`](crate::kernel), its PTX is `ptx/morse.ptx`, which `cargo xtask build-ptx` must have written.
#[macro_export]
macro_rules! pair_kernel {
    ($name:ident, $potential:ty) => {{
        let entry = $crate::kernel!(
            $name,
            max_threads = $crate::molecules::nonbonded::FORCE_THREADS,
            $crate::molecules::nonbonded::own::pair_loop::<$potential> => $crate::molecules::nonbonded::ForceArgs
        );
        // SAFETY: it is the loop for this potential.
        unsafe { $crate::pair::PairKernel::<$potential>::new(entry) }
    }};
}
