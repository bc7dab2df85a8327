//! `simt` on the GPU.
//!
//! Barriers, shuffles and votes are LLVM intrinsics, never `asm!`: only then does LLVM know that it must
//! not copy them into divergent branches. Memory goes through `asm!`, which names the address space.

use core::arch::asm;

use bytemuck::{Pod, cast};
use cuda_std::thread;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_butterfly(members: u32, value: u32, mask: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(members: u32, value: u32, source: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn synchronize_lanes(members: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote_ballot(members: u32, vote: bool) -> u32;
    #[link_name = "llvm.fma.f32"]
    pub safe fn fma_f32(a: f32, b: f32, c: f32) -> f32;
    #[link_name = "llvm.fma.f64"]
    pub safe fn fma_f64(a: f64, b: f64, c: f64) -> f64;
    #[link_name = "llvm.minnum.f32"]
    pub safe fn min_f32(a: f32, b: f32) -> f32;
    #[link_name = "llvm.maxnum.f32"]
    pub safe fn max_f32(a: f32, b: f32) -> f32;
    #[link_name = "llvm.floor.f32"]
    pub safe fn floor_f32(x: f32) -> f32;
    #[link_name = "llvm.nvvm.rcp.approx.ftz.f"]
    pub safe fn reciprocal_f32(x: f32) -> f32;
    #[link_name = "llvm.nvvm.f2ll.rn"]
    pub safe fn nearest_i64(x: f32) -> i64;
    #[link_name = "llvm.sqrt.f64"]
    pub safe fn sqrt_f64(x: f64) -> f64;
    #[link_name = "llvm.nvvm.rsqrt.approx.ftz.f"]
    pub safe fn rsqrt_f32(x: f32) -> f32;
    #[link_name = "llvm.nvvm.rsqrt.approx.ftz.d"]
    safe fn rsqrt_estimate_f64(x: f64) -> f64;
}

const WHOLE_WARP: u32 = !0;

/// This thread's place in its block.
#[inline(always)]
pub fn thread_index() -> u32 {
    thread::thread_idx_x()
}

/// Threads in a block.
#[inline(always)]
pub fn block_size() -> u32 {
    thread::block_dim_x()
}

/// This block's place in the grid.
#[inline(always)]
pub fn block_index() -> [u32; 2] {
    [thread::block_idx_x(), thread::block_idx_y()]
}

/// Blocks along each axis of the grid.
#[inline(always)]
pub fn grid_size() -> [u32; 2] {
    [thread::grid_dim_x(), thread::grid_dim_y()]
}

/// Waits for every thread of the block, and makes their writes visible.
#[inline(always)]
pub fn barrier() {
    thread::sync_threads();
}

/// Waits for every lane of the warp, and makes their writes visible.
#[inline(always)]
pub fn warp_barrier() {
    synchronize_lanes(WHOLE_WARP);
}

/// The `value` of lane `source`. The whole warp must call it.
#[inline(always)]
pub fn shuffle(value: u32, source: u32) -> u32 {
    shuffle_index(WHOLE_WARP, value, source, super::WARP - 1)
}

/// One bit for each lane in which `vote` holds. The whole warp must call it.
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    vote_ballot(WHOLE_WARP, vote)
}

#[inline(always)]
pub fn shuffle_xor_32(value: u32, mask: u32) -> u32 {
    shuffle_butterfly(WHOLE_WARP, value, mask, super::WARP - 1)
}

#[inline(always)]
pub fn shuffle_xor_64(value: u64, mask: u32) -> u64 {
    let (low, high): (u32, u32);
    let joined;
    // SAFETY: register moves. Written as shifts, the halves would cost real instructions.
    unsafe {
        asm!("mov.b64 {{{}, {}}}, {};", out(reg32) low, out(reg32) high, in(reg64) value,
            options(pure, nomem, nostack));
        asm!("mov.b64 {}, {{{}, {}}};", out(reg64) joined, in(reg32) shuffle_xor_32(low, mask),
            in(reg32) shuffle_xor_32(high, mask), options(pure, nomem, nostack));
    }
    joined
}

/// The hardware's 20-bit estimate and one third-order step, which leaves only rounding error.
#[inline(always)]
pub fn rsqrt_f64(x: f64) -> f64 {
    let estimate = rsqrt_estimate_f64(x);
    let residual = fma_f64(-x, estimate * estimate, 1.0);
    fma_f64(fma_f64(residual, 0.375, 0.5), residual * estimate, estimate)
}

pub use fma_f32 as multiply_and_add_f32;

/// One predicated instruction. Left to itself the compiler would branch, or select.
#[inline(always)]
pub fn fma_if_below(a: f32, b: f32, mut sum: f32, value: f32, limit: f32) -> f32 {
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("{{ .reg .pred p; setp.lt.f32 p, {3}, {4}; @p fma.rn.f32 {0}, {1}, {2}, {0}; }}",
            inout(reg32) sum, in(reg32) a, in(reg32) b, in(reg32) value, in(reg32) limit,
            options(pure, nomem, nostack));
    }
    sum
}

/// Leaves a comment that `build-ptx` moves to the head of the entry, as a directive.
#[inline(always)]
pub fn declare_max_threads<const THREADS: u32>() {
    // SAFETY: a comment.
    unsafe { asm!("// directive .maxntid {}, 1, 1", const THREADS, options(nomem, nostack)) };
}

/// Leaves a comment that `build-ptx` turns into the kernel's limit on registers.
#[inline(always)]
pub fn declare_max_registers<const REGISTERS: u32>() {
    // SAFETY: a comment.
    unsafe { asm!("// directive .maxnreg {}", const REGISTERS, options(nomem, nostack)) };
}

/// Leaves a comment with what the host must find in the PTX of a pair kernel.
#[inline(always)]
pub fn declare_pair_loop<P, const REVISION: u32>() {
    // SAFETY: a comment.
    unsafe {
        asm!("// directive // pair loop {}, parameters of {} bytes", const REVISION, const size_of::<P>(),
            options(nomem, nostack));
    }
}

#[inline(always)]
pub fn check_index(_space: &str, _index: u32, _len: u64) {}

pub type SharedAddress = u32;

#[inline(always)]
pub fn declare_shared<T, const LEN: u32>() -> SharedAddress {
    let address;
    // SAFETY: declares a variable and takes its address.
    unsafe {
        asm!("{{ .shared .align 16 .b8 array[{}]; mov.u32 {}, array; }}",
            const LEN as usize * size_of::<T>(), out(reg32) address, options(nomem, nostack));
    }
    address
}

/// Its address and its bytes. `build-ptx` turns the comment into a variable of the module.
#[inline(always)]
pub fn declare_shared_of_launch() -> (SharedAddress, u32) {
    let address;
    let bytes;
    // SAFETY: declares a variable, and takes its address and its size.
    unsafe {
        asm!("// variable .extern .shared .align 16 .b8 array_of_launch[];", options(nomem, nostack));
        asm!("mov.u32 {}, array_of_launch;", out(reg32) address, options(pure, nomem, nostack));
        asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(pure, nomem, nostack));
    }
    (address, bytes)
}

/// Defines the load and the store of one address space. The register width follows the type's alignment.
macro_rules! accessors {
    ($load:ident, $store:ident, $space:literal, $address:ty, $register:ident) => {
        #[inline(always)]
        pub fn $load<T: Pod>(address: $address) -> T {
            // SAFETY: the launch vouches for the address, and any bits are a valid `T`.
            unsafe {
                match (size_of::<T>(), align_of::<T>()) {
                    (4, _) => {
                        let word: u32;
                        asm!(concat!("ld.", $space, ".b32 {}, [{}];"), out(reg32) word,
                            in($register) address, options(pure, readonly, nostack));
                        cast(word)
                    }
                    (8, _) => {
                        let word: u64;
                        asm!(concat!("ld.", $space, ".b64 {}, [{}];"), out(reg64) word,
                            in($register) address, options(pure, readonly, nostack));
                        cast(word)
                    }
                    (_, 8) => {
                        let (a, b): (u64, u64);
                        asm!(concat!("ld.", $space, ".v2.b64 {{{}, {}}}, [{}];"), out(reg64) a, out(reg64) b,
                            in($register) address, options(pure, readonly, nostack));
                        cast([a, b])
                    }
                    _ => {
                        let (a, b, c, d): (u32, u32, u32, u32);
                        asm!(concat!("ld.", $space, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"),
                            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                            in($register) address, options(pure, readonly, nostack));
                        cast([a, b, c, d])
                    }
                }
            }
        }

        #[inline(always)]
        pub fn $store<T: Pod>(address: $address, value: T) {
            // SAFETY: the launch vouches for the address.
            unsafe {
                match (size_of::<T>(), align_of::<T>()) {
                    (4, _) => asm!(concat!("st.", $space, ".b32 [{}], {};"), in($register) address,
                        in(reg32) cast::<T, u32>(value), options(nostack)),
                    (8, _) => asm!(concat!("st.", $space, ".b64 [{}], {};"), in($register) address,
                        in(reg64) cast::<T, u64>(value), options(nostack)),
                    (_, 8) => {
                        let [a, b]: [u64; 2] = cast(value);
                        asm!(concat!("st.", $space, ".v2.b64 [{}], {{{}, {}}};"), in($register) address,
                            in(reg64) a, in(reg64) b, options(nostack));
                    }
                    _ => {
                        let [a, b, c, d]: [u32; 4] = cast(value);
                        asm!(concat!("st.", $space, ".v4.b32 [{}], {{{}, {}, {}, {}}};"), in($register) address,
                            in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
                    }
                }
            }
        }
    };
}

accessors!(load_global, store_global, "global", u64, reg64);
accessors!(load_shared, store_shared, "shared", SharedAddress, reg32);

#[inline(always)]
pub fn atomic_add_f64(address: u64, value: f64) {
    // SAFETY: the launch vouches for the address.
    unsafe { asm!("red.global.add.f64 [{}], {};", in(reg64) address, in(reg64) value, options(nostack)) };
}

#[inline(always)]
pub fn atomic_add_u64(address: u64, value: u64) -> u64 {
    let before;
    // SAFETY: the launch vouches for the address.
    unsafe {
        asm!("atom.global.add.u64 {}, [{}], {};", out(reg64) before, in(reg64) address, in(reg64) value,
            options(nostack));
    }
    before
}

#[inline(always)]
pub fn load_once_u32<const AHEAD: bool>(address: u64) -> u32 {
    let word;
    // SAFETY: the launch vouches for the address.
    unsafe {
        if AHEAD {
            asm!("ld.global.cs.L2::256B.b32 {}, [{}]; // needs sm_90", out(reg32) word, in(reg64) address,
                options(pure, readonly, nostack));
        } else {
            asm!("ld.global.cs.b32 {}, [{}];", out(reg32) word, in(reg64) address,
                options(pure, readonly, nostack));
        }
    }
    word
}

#[inline(always)]
pub fn load_from_host_u64(address: u64) -> u64 {
    let word;
    // SAFETY: the launch vouches for the address.
    unsafe {
        asm!("ld.acquire.sys.global.b64 {}, [{}];", out(reg64) word, in(reg64) address, options(nostack))
    };
    word
}

#[inline(always)]
pub fn store_for_host_u64(address: u64, value: u64) {
    // SAFETY: the launch vouches for the address.
    unsafe {
        asm!("st.relaxed.sys.global.b64 [{}], {}; fence.sc.sys;", in(reg64) address, in(reg64) value, options(nostack));
    }
}

#[inline(always)]
pub fn atomic_add_u32(address: u64, value: u32) -> u32 {
    let before;
    // SAFETY: the launch vouches for the address.
    unsafe {
        asm!("atom.global.add.u32 {}, [{}], {};", out(reg32) before, in(reg64) address, in(reg32) value,
            options(nostack));
    }
    before
}

#[inline(always)]
pub fn atomic_max_u32(address: u64, value: u32) {
    // SAFETY: the launch vouches for the address.
    unsafe { asm!("red.global.max.u32 [{}], {};", in(reg64) address, in(reg32) value, options(nostack)) };
}

#[inline(always)]
pub fn atomic_min_u32(address: u64, value: u32) -> u32 {
    let before;
    // SAFETY: the launch vouches for the address.
    unsafe {
        asm!("atom.global.min.u32 {}, [{}], {};", out(reg32) before, in(reg64) address, in(reg32) value,
            options(nostack));
    }
    before
}

#[inline(always)]
pub fn atomic_or_shared_u32(address: SharedAddress, bits: u32) {
    // SAFETY: the launch vouches for the address.
    unsafe { asm!("red.shared.or.b32 [{}], {};", in(reg32) address, in(reg32) bits, options(nostack)) };
}

#[inline(always)]
pub fn atomic_add_i64(address: u64, value: i64) {
    // SAFETY: the launch vouches for the address.
    unsafe { asm!("red.global.add.u64 [{}], {};", in(reg64) address, in(reg64) value, options(nostack)) };
}

#[inline(always)]
pub fn atomic_add_f32(address: u64, value: f32) {
    // SAFETY: the launch vouches for the address.
    unsafe { asm!("red.global.add.f32 [{}], {};", in(reg64) address, in(reg32) value, options(nostack)) };
}

/// The comment makes `build-ptx` mark the module as one for sm_90.
#[inline(always)]
pub fn atomic_add_vector(address: u64, [x, y, z]: [f32; 3]) {
    // SAFETY: the launch vouches for the address.
    unsafe {
        asm!("red.global.add.v4.f32 [{}], {{{}, {}, {}, {}}}; // needs sm_90", in(reg64) address,
            in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) 0_u32, options(nostack));
    }
}

#[inline(always)]
pub fn offset_address(address: u64, count: u32, bytes: u32) -> u64 {
    let sum;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("mad.wide.u32 {}, {}, {}, {};", out(reg64) sum, in(reg32) count, in(reg32) bytes, in(reg64) address,
            options(pure, nomem, nostack));
    }
    sum
}

#[inline(always)]
pub fn atomic_add_shared_i32(address: SharedAddress, value: i32) {
    // SAFETY: the launch vouches for the address.
    unsafe { asm!("red.shared.add.s32 [{}], {};", in(reg32) address, in(reg32) value, options(nostack)) };
}

/// Two to a power, within two units in the last place.
#[inline(always)]
pub fn exp2_f32(x: f32) -> f32 {
    let power;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("ex2.approx.ftz.f32 {}, {};", out(reg32) power, in(reg32) x, options(pure, nomem, nostack));
    }
    power
}
