//! Hands a few words to the host, through memory that it can read while later work runs.

use bytemuck::{Pod, Zeroable};

use crate::kernel;
use crate::simt::{self, Kernel, Span};

/// Copies them with one block.
pub static SEND: Kernel<SendArgs> = kernel!(readback_send, max_threads = 128, send => SendArgs);

/// The arguments of [`SEND`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SendArgs {
    /// The words.
    pub parts: [Span<u32>; 2],
    /// Takes one part after the other. Widened, no word can look like one that has yet to come.
    pub to: Span<u64>,
}

#[inline(always)]
fn send(SendArgs { parts: [first, second], to }: SendArgs) {
    let split = first.len() as u32;
    let mut index = simt::thread_index();
    while u64::from(index) < to.len() {
        let word = if index < split { first.get(index) } else { second.get(index - split) };
        to.set(index, word.into());
        index += simt::block_size();
    }
}
