//! `simt` on the CPU: each operation as one emulated thread sees it. `block` schedules the threads.

mod block;

use core::panic::Location;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

pub use block::{ThreadBody, emulate_block};
use block::{Wait, with_thread};

/// The byte that fills fresh memory: NaN as a float, and far out of bounds as an index.
pub const POISON: u8 = 0xff;

/// This thread's place in its block.
#[inline]
pub fn thread_index() -> u32 {
    with_thread(|thread| thread.index)
}

/// Threads in a block.
#[inline]
pub fn block_size() -> u32 {
    with_thread(|thread| thread.block.shape.threads)
}

/// This block's place in the grid.
#[inline]
pub fn block_index() -> [u32; 2] {
    with_thread(|thread| thread.block.index)
}

/// Blocks along each axis of the grid.
#[inline]
pub fn grid_size() -> [u32; 2] {
    with_thread(|thread| thread.block.shape.blocks)
}

/// Waits for every thread of the block, and makes their writes visible.
#[track_caller]
pub fn barrier() {
    let site = Location::caller();
    with_thread(|thread| thread.wait(Wait::Barrier(site)));
}

/// Waits for every lane of the warp, and makes their writes visible.
#[track_caller]
pub fn warp_barrier() {
    ballot(false);
}

/// The `value` of lane `source`. The whole warp must call it.
#[track_caller]
pub fn shuffle(value: u32, source: u32) -> u32 {
    shuffle_xor_32(value, thread_index() ^ source)
}

/// One bit for each lane in which `vote` holds. The whole warp must call it.
#[track_caller]
pub fn ballot(vote: bool) -> u32 {
    let site = Location::caller();
    with_thread(|thread| {
        let votes = thread.exchange(u64::from(vote), site);
        votes.iter().rev().fold(0, |bits, vote| bits << 1 | vote.get() as u32)
    })
}

#[track_caller]
pub fn shuffle_xor_32(value: u32, mask: u32) -> u32 {
    shuffle_xor_64(u64::from(value), mask) as u32
}

#[track_caller]
pub fn shuffle_xor_64(value: u64, mask: u32) -> u64 {
    let site = Location::caller();
    with_thread(|thread| thread.exchange(value, site)[((thread.index ^ mask) % super::WARP) as usize].get())
}

#[inline(always)]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

#[inline(always)]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

/// Outside SIMD dispatch, fusing would be a call into the maths library.
#[inline(always)]
pub fn multiply_and_add_f32(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

#[inline(always)]
pub fn fma_if_below(a: f32, b: f32, sum: f32, value: f32, limit: f32) -> f32 {
    if value < limit { a.mul_add(b, sum) } else { sum }
}

#[inline(always)]
pub fn floor_f32(x: f32) -> f32 {
    x.floor()
}

#[inline(always)]
pub fn reciprocal_f32(x: f32) -> f32 {
    x.recip()
}

#[inline(always)]
pub fn nearest_i64(x: f32) -> i64 {
    x.round_ties_even() as i64
}

#[inline(always)]
pub fn min_f32(a: f32, b: f32) -> f32 {
    a.min(b)
}

#[inline(always)]
pub fn max_f32(a: f32, b: f32) -> f32 {
    a.max(b)
}

#[inline(always)]
pub fn sqrt_f64(x: f64) -> f64 {
    x.sqrt()
}

/// Like the GPU's, this takes a subnormal for zero.
#[inline(always)]
pub fn rsqrt_f32(x: f32) -> f32 {
    if x.is_subnormal() { f32::INFINITY } else { x.sqrt().recip() }
}

#[inline(always)]
pub fn rsqrt_f64(x: f64) -> f64 {
    x.sqrt().recip()
}

/// Guards every access below: it must be in bounds, and inside a launch.
///
/// Inlined, its message would be most of every kernel's code.
#[inline(never)]
#[track_caller]
pub fn check_index(space: &str, index: u32, len: u64) {
    let (thread, block) = with_thread(|thread| (thread.index, thread.block.index));
    assert!(
        u64::from(index) < len,
        "thread {thread} of block {block:?} is out of bounds in {space} memory: index {index}, length {len}"
    );
}

pub type SharedAddress = u64;

pub fn declare_shared<T, const LEN: u32>() -> SharedAddress {
    with_thread(|thread| thread.next_shared_array(LEN as usize * size_of::<T>()))
}

pub fn declare_shared_of_launch() -> (SharedAddress, u32) {
    with_thread(|thread| {
        let bytes = thread.block.shape.shared_bytes;
        (thread.next_shared_array(bytes as usize), bytes)
    })
}

#[inline]
pub fn load_global<T: Pod>(address: u64) -> T {
    // SAFETY: `check_index` passed, and the launch vouches that the array is alive and free of races.
    unsafe { (address as *const T).read() }
}

#[inline]
pub fn store_global<T: Pod>(address: u64, value: T) {
    // SAFETY: as for a load.
    unsafe { (address as *mut T).write(value) }
}

// The host does nothing while the emulator runs.
pub use {load_global as load_from_host_u64, store_global as store_for_host_u64};
pub use {load_global as load_shared, store_global as store_shared};

pub fn atomic_add_f64(address: u64, value: f64) {
    // SAFETY: as for a load.
    let bits = unsafe { AtomicU64::from_ptr(address as *mut u64) };
    bits.update(Relaxed, Relaxed, |bits| (f64::from_bits(bits) + value).to_bits());
}

pub fn atomic_add_u64(address: u64, value: u64) -> u64 {
    // SAFETY: as for a load.
    unsafe { AtomicU64::from_ptr(address as *mut u64) }.fetch_add(value, Relaxed)
}

pub fn atomic_add_i64(address: u64, value: i64) {
    atomic_add_u64(address, value as u64);
}

#[inline]
pub fn load_once_u32<const AHEAD: bool>(address: u64) -> u32 {
    load_global(address)
}

fn atomic_word<'a>(address: u64) -> &'a AtomicU32 {
    // SAFETY: as for a load.
    unsafe { AtomicU32::from_ptr(address as *mut u32) }
}

pub fn atomic_add_u32(address: u64, value: u32) -> u32 {
    atomic_word(address).fetch_add(value, Relaxed)
}

pub fn atomic_max_u32(address: u64, value: u32) {
    atomic_word(address).fetch_max(value, Relaxed);
}

pub fn atomic_min_u32(address: u64, value: u32) -> u32 {
    atomic_word(address).fetch_min(value, Relaxed)
}

pub fn atomic_or_shared_u32(address: SharedAddress, bits: u32) {
    atomic_word(address).fetch_or(bits, Relaxed);
}

pub fn atomic_add_f32(address: u64, value: f32) {
    atomic_word(address).update(Relaxed, Relaxed, |bits| (f32::from_bits(bits) + value).to_bits());
}

pub fn atomic_add_vector(address: u64, vector: [f32; 3]) {
    for (address, value) in (address..).step_by(size_of::<f32>()).zip(vector) {
        atomic_add_f32(address, value);
    }
}

#[inline]
pub fn offset_address(address: u64, count: u32, bytes: u32) -> u64 {
    address + u64::from(count) * u64::from(bytes)
}

pub fn atomic_add_shared_i32(address: SharedAddress, value: i32) {
    atomic_add_u32(address, value as u32);
}

/// Like the GPU's, this gives zero for a subnormal.
#[inline(always)]
pub fn exp2_f32(x: f32) -> f32 {
    if x < -126.0 { 0.0 } else { x.exp2() }
}
