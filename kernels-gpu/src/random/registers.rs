//! A generator at full speed, with no memory in the way.

use bytemuck::{Pod, Zeroable};

use super::convert::Quad;
use super::{Cipher, Long};
use crate::simt::maths::cycles_and_nanoseconds;
use crate::simt::{Span, global_index};
use crate::unroll;

/// What one thread did.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// Its last block.
    pub last: Long,
    /// The xor of all its blocks, so that no word of any can be left out.
    pub checksum: Long,
    /// How long it ran, in cycles.
    pub cycles: u64,
    /// How long it ran, in nanoseconds.
    pub nanoseconds: u64,
}

/// Word 1 of a thread's counter is its index, and word 0 counts its blocks, as in a named stream.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RegistersArgs {
    /// A [`Tally`] for each thread.
    pub tallies: Span<Quad>,
    /// The key.
    pub key: Long,
    /// The first thread's first counter, whose words 0 and 1 are zero.
    pub counter: Long,
    /// The blocks of a thread: a multiple of 4, and not zero.
    pub blocks: u64,
}

#[inline(always)]
pub fn registers<C: Cipher, const ROUNDS: u32>(args: RegistersArgs) {
    let mut last = Long::default();
    let mut checksum = Long::default();
    let mut counter = args.counter;
    let mut index = 0;
    counter.0[C::WORD_BITS as usize / 32] = global_index();
    let [start_cycle, start_time] = cycles_and_nanoseconds();
    while index < args.blocks as u32 {
        // Four blocks a pass, or two of 64-bit words. Of 1, 2, 4 and 8, that was fastest or within about 1%.
        unroll!(for block in 0..(128 / C::WORD_BITS as usize) {
            last = C::block::<ROUNDS>(args.key, counter.plus_without_carry(index + block as u32));
            unroll!(for place in 0..8 {
                checksum.0[place] ^= last.0[place];
            });
        });
        index += 128 / C::WORD_BITS;
    }
    let [cycle, time] = cycles_and_nanoseconds();

    let tally =
        Tally { last, checksum, cycles: cycle.wrapping_sub(start_cycle), nanoseconds: time - start_time };
    let quads: [Quad; 5] = bytemuck::cast(tally);
    unroll!(for quad in 0..5 {
        args.tallies.set(5 * global_index() + quad as u32, quads[quad]);
    });
}
