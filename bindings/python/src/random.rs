//! Random fills.

use bytemuck::Pod;
use mote::device::DeviceKind;
use mote::random::{self, Bits, Distribution, Generator, Normal, RandomBuffer, Uniform};
use numpy::{Element, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::device::Device;
use crate::tensor::Tensor;
use crate::work::{exception, run};

/// Values between two looks for an interrupt. A host array needs no more than this of a card's memory.
const PIECE: usize = 1 << 24;

#[pyclass(frozen, module = "mote._native")]
pub struct Stream(random::Stream, Generator);

/// A flat array on the host, or a borrowed one.
type Out<'a, 'py> = &'a Bound<'py, PyAny>;

#[pymethods]
impl Stream {
    #[new]
    fn new(generator: &str, seed: u64, key: Option<Vec<u64>>, counter: Option<Vec<u64>>) -> PyResult<Self> {
        let generator: Generator = generator.parse().map_err(exception)?;
        random::Stream::seeded(generator, seed).map_err(exception)?;
        let bits = generator.word_bits();
        let mask = u64::MAX >> (64 - generator.word_bits());
        let seed_words = (0..generator.key_words() as u32).map(|word| seed.unbounded_shr(word * bits) & mask);
        let key = key.unwrap_or_else(|| seed_words.collect());
        let counter = counter.unwrap_or_else(|| vec![0; generator.words()]);
        Ok(Self(random::Stream::new(generator, &key, &counter).map_err(exception)?, generator))
    }

    #[staticmethod]
    fn like_numpy(seed: u128) -> Self {
        Self(random::Stream::numpy_seeded(seed), Generator::PHILOX4X64)
    }

    #[getter]
    fn word_bits(&self) -> u32 {
        self.1.word_bits()
    }

    fn fill(&self, device: &Device, distribution: &str, first: u64, out: Out) -> PyResult<()> {
        match distribution {
            "u32" => self.fill_with::<u32, _>(device, Bits, first, out),
            "u64" => self.fill_with::<u64, _>(device, Bits, first, out),
            "uniform-f32" => self.fill_with::<f32, _>(device, Uniform, first, out),
            "uniform-f64" => self.fill_with::<f64, _>(device, Uniform, first, out),
            "normal-f32" => self.fill_with::<f32, _>(device, Normal, first, out),
            "normal-f64" => self.fill_with::<f64, _>(device, Normal, first, out),
            _ => unreachable!("the package knows the names"),
        }
    }
}

impl Stream {
    fn fill_with<T: Pod + Element, D: Distribution<T> + Sync>(
        &self,
        Device { open: device, .. }: &Device,
        distribution: D,
        first: u64,
        out: Out,
    ) -> PyResult<()> {
        if let Ok(tensor) = out.cast::<Tensor>() {
            let table = tensor.get().table()?;
            // SAFETY: the loan lasts. The package has checked its device, that it is writeable and that its elements
            // are distinct, and has ordered the device's stream behind the owner's.
            return run(out.py(), |_| unsafe {
                self.0.fill_borrowed::<T, D>(device, distribution, first, table)
            });
        }
        let mut array: PyReadwriteArray1<T> = out.extract()?;
        let values = array.as_slice_mut()?;
        run(out.py(), |interrupt| {
            for (number, piece) in values.chunks_mut(PIECE).enumerate() {
                interrupt.poll();
                let first = first + (number * PIECE) as u64;
                if device.info().kind == DeviceKind::Cpu {
                    self.0.fill(distribution, first, piece)?;
                } else {
                    let mut buffer = RandomBuffer::new(device, piece.len())?;
                    buffer.fill(&self.0, distribution, first)?;
                    piece.copy_from_slice(&buffer.read(piece.len())?);
                }
            }
            Ok(())
        })
    }
}
