//! Small structs in device memory, for the few numbers of a run that can change between replays of a graph.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::simt::Span;
use crate::unroll;

/// Values of `T`, which is up to sixteen words of 8 bytes, one after another.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Records<T>(Span<f64>, PhantomData<T>);

// SAFETY: it is a span and nothing else.
unsafe impl<T: Pod> Zeroable for Records<T> {}
// SAFETY: it is a span and nothing else.
unsafe impl<T: Pod> Pod for Records<T> {}

impl<T: Pod> Records<T> {
    const WORDS: usize = size_of::<T>() / size_of::<f64>();

    /// The records in these words.
    #[inline(always)]
    pub fn new(words: Span<f64>) -> Self {
        const { assert!(align_of::<T>() == align_of::<f64>()) };
        Self(words, PhantomData)
    }

    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> u32 {
        (self.0.len() / Self::WORDS as u64) as u32
    }

    /// Reads one.
    #[inline(always)]
    pub fn get(self, index: u32) -> T {
        let mut value = T::zeroed();
        let words: &mut [f64] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut value));
        unroll!(for word in 0..(Self::WORDS) {
            words[word] = self.0.get(index * Self::WORDS as u32 + word as u32);
        });
        value
    }

    /// Writes one.
    #[inline(always)]
    pub fn set(self, index: u32, value: T) {
        let words: &[f64] = bytemuck::cast_slice(core::slice::from_ref(&value));
        unroll!(for word in 0..(Self::WORDS) {
            self.0.set(index * Self::WORDS as u32 + word as u32, words[word]);
        });
    }
}
