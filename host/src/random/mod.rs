//! Counter-based random numbers: Philox and Threefry. A value depends only on its [`Stream`] and its index.
//!
//! ```
//! use mote::random::{Generator, Normal, RandomBuffer, Stream};
//! use mote::{Device, DeviceChoice};
//!
//! let stream = Stream::seeded(Generator::PHILOX4X32, 42)?;
//!
//! // Values 0 to 999 on a device.
//! let mut noise = RandomBuffer::<f32>::new(&Device::open(DeviceChoice::Auto)?, 1000)?;
//! noise.fill(&stream, Normal, 0)?;
//!
//! // The last three of them again, on the host.
//! let mut last = [0.0_f32; 3];
//! stream.fill(Normal, 997, &mut last)?;
//! assert_eq!(noise.read(1000)?[997..], last);
//! # Ok::<(), mote::Error>(())
//! ```

mod borrowed;
mod buffer;
mod cpu;
mod distribution;
mod foreign;
mod generator;
#[doc(hidden)]
pub mod oracle;
mod rng;
mod seed_sequence;
mod stream;
mod tuning;

pub use buffer::RandomBuffer;
pub use distribution::{Bits, Distribution, Normal, Uniform};
pub use foreign::JaxKey;
pub use generator::Generator;
pub use kernels_gpu::random::block::{
    philox2x32, philox2x64, philox4x32, philox4x64, threefry2x32, threefry2x64, threefry4x32, threefry4x64,
};
pub use kernels_gpu::random::{NamedStream, Purpose};
pub use rng::StreamRng;
pub use stream::Stream;

pub(crate) use distribution::name_of;
pub(crate) use foreign::{CPP_DEFAULT_SEED, Library};
pub(crate) use seed_sequence::numpy_key;
