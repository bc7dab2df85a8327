//! A potential's parameters for each pair of types.

use kernels_gpu::molecules::nonbonded::own::width;
use kernels_gpu::pair::PairPotential;

pub struct Table<P> {
    types: usize,
    potentials: Vec<P>,
}

impl<P: PairPotential> Table<P> {
    /// Symmetric by construction, because a pair's force is worked out from only one of its ends.
    pub fn new(types: usize, mut parameters: impl FnMut(usize, usize) -> P) -> Self {
        let mut potentials = Vec::with_capacity(types * types);
        for a in 0..types {
            for b in 0..types {
                potentials.push(if b < a { potentials[b * types + a] } else { parameters(a, b) });
            }
        }
        Self { types, potentials }
    }

    #[inline(always)]
    pub fn get(&self, a: u32, b: u32) -> P {
        self.potentials[a as usize * self.types + b as usize]
    }

    /// As the kernel reads it: each potential's bytes, filled up to whole elements.
    pub fn packed(&self) -> Vec<[f32; 2]> {
        let mut elements = vec![[0.0; 2]; self.potentials.len() * width::<P>()];
        for (place, potential) in self.potentials.iter().enumerate() {
            let row: &mut [u8] = bytemuck::cast_slice_mut(&mut elements[place * width::<P>()..]);
            row[..size_of::<P>()].copy_from_slice(bytemuck::bytes_of(potential));
        }
        elements
    }
}
