//! Sums and products of arrays with a vector for each atom, on the device.

use kernels_gpu::molecules::dynamics::THREADS;
use kernels_gpu::molecules::dynamics::minimiser::{COMBINE, CombineArgs, MEASURE, MeasureArgs, Measures};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::records::Records;

use crate::device::{Buffer, Shape, Tallies};
use crate::formats::Sections;
use crate::{Device, Result};

pub type Vectors = Buffer<Point>;

/// It takes only arrays that it has made.
pub struct Algebra {
    device: Device,
    atoms: usize,
    shares: Tallies,
}

impl Algebra {
    pub fn new(device: &Device, atoms: usize) -> Result<Self> {
        let words = size_of::<Measures>() / size_of::<f64>();
        Ok(Self { device: device.clone(), atoms, shares: Tallies::new(device, atoms, THREADS, words, 1)? })
    }

    pub fn zeros(&self) -> Result<Vectors> {
        let mut vectors = self.device.buffer(self.atoms)?;
        vectors.zero().map(|()| vectors)
    }

    /// The array that is saved under a name.
    pub fn restored(&self, sections: &Sections, name: &str) -> Result<Vectors> {
        self.device.upload(&sections.array_of_len(name, self.atoms)?)
    }

    /// Makes `sum` into `kept` times itself, plus `factor` times `term`.
    pub fn add(&self, sum: &mut Vectors, kept: f64, factor: f64, term: &Vectors) -> Result<()> {
        self.combine(sum, [kept, factor], term)
    }

    /// Multiplies an array by a factor.
    pub fn scale(&self, vectors: &mut Vectors, factor: f64) -> Result<()> {
        self.combine(vectors, [factor, 0.0], vectors)
    }

    fn combine(&self, sum: &Vectors, factors: [f64; 2], term: &Vectors) -> Result<()> {
        assert!(sum.len() == self.atoms && term.len() == self.atoms);
        let args = CombineArgs { terms: [sum.span(), term.span()], factors, sum: sum.span() };
        // SAFETY: a thread an atom, and the caller has borrowed the sum for this.
        unsafe { self.device.launch(&COMBINE, Shape::covering(self.atoms as u32, THREADS), args) }
    }

    /// Waits for the product of two arrays, and the extremes of the first.
    pub fn measure(&self, first: &Vectors, second: &Vectors) -> Result<Measures> {
        assert!(first.len() == self.atoms && second.len() == self.atoms);
        let Tallies { shape, rows } = &self.shares;
        let args = MeasureArgs { arrays: [first.span(), second.span()], shares: Records::new(rows.span()) };
        // SAFETY: each warp has a share of its own.
        unsafe { self.device.launch(&MEASURE, *shape, args) }?;
        let words = rows.read(rows.len())?;
        Ok(bytemuck::cast_slice(&words).iter().copied().fold(Measures::default(), Measures::joined))
    }

    /// Waits for the product of two arrays.
    pub fn dot(&self, first: &Vectors, second: &Vectors) -> Result<f64> {
        Ok(self.measure(first, second)?.product)
    }
}
