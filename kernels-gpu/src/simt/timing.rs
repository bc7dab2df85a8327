//! The clock, and loads that choose their cache.
//!
//! The emulator has no caches, and its clock counts the operations of this module: a load takes one cycle, and
//! so does reading the clock. What a kernel measures there is therefore exact.

use super::{Shared, Span};

/// A PTX cache operator: where a load may be served, and what it leaves behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheOperator {
    /// `ca`: cached at all levels.
    #[default]
    All,
    /// `cg`: cached in L2, but not in L1.
    Global,
    /// `cs`: cached, but the first to be evicted.
    Streaming,
    /// `cv`: volatile, so that a copy in L1 is not trusted.
    Volatile,
    /// `nc`: through the non-coherent path for data that no thread writes.
    ReadOnly,
}

impl CacheOperator {
    /// Every operator. Its place here is its value as an integer.
    pub const ALL: &[Self] = &[Self::All, Self::Global, Self::Streaming, Self::Volatile, Self::ReadOnly];

    /// Its name in PTX, such as `ca`.
    pub fn suffix(self) -> &'static str {
        ["ca", "cg", "cs", "cv", "nc"][self as usize]
    }
}

/// The multiprocessor's cycle counter.
#[inline(always)]
pub fn clock() -> u64 {
    machine::clock()
}

/// The size of `constants`, the constant memory of a module that declares any.
#[doc(hidden)]
pub const CONSTANT_BYTES: u32 = 64 << 10;

pub(crate) use machine::{cluster_barrier, declare_cluster_of_two, declare_constants};

impl Span<u32> {
    /// Reads the word at `offset` bytes in constant memory. The emulator has none, and reads this array.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn follow_constant(self, offset: u32) -> u32 {
        machine::follow_constant(self, offset)
    }

    /// Reads an element. Unlike [`get`](Self::get), it is never merged with another load.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn load(self, index: u32, operator: CacheOperator) -> u32 {
        machine::load_word(self.address_of(index), operator)
    }

    /// Reads an element into `record[slot]`, and returns it with the cycles that both took. The store is what
    /// makes the second clock read wait for the load.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn time_load(self, index: u32, operator: CacheOperator, record: Shared<u32>, slot: u32) -> Timed {
        machine::time_load(self.address_of(index), operator, record.address_of(slot))
    }
}

/// What a load read, and how long it took.
#[derive(Clone, Copy)]
pub struct Timed {
    /// The element.
    pub value: u32,
    /// The difference of the clock, its own cost included.
    pub cycles: u32,
}

impl Span<[u32; 4]> {
    /// Reads an element. Unlike [`get`](Self::get), it is never merged with another load.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn load(self, index: u32, operator: CacheOperator) -> [u32; 4] {
        machine::load_vector(self.address_of(index), operator)
    }
}

impl Span<u64> {
    /// A pointer to an element. Following pointers, unlike indices, puts no arithmetic between two loads.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn pointer_to(self, index: u32) -> u64 {
        self.address_of(index)
    }

    /// Reads the element that `pointer` points to.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn follow(self, pointer: u64, operator: CacheOperator) -> u64 {
        machine::follow_global(self, pointer, operator)
    }
}

impl Shared<u32> {
    /// What [`Span::time_load`] measures when its load is left out. It overwrites `self[slot]`.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn time_nothing(self, slot: u32) -> u32 {
        machine::time_nothing(self.address_of(slot))
    }

    /// A pointer to an element.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn pointer_to(self, index: u32) -> u32 {
        machine::shared_pointer(self, index)
    }

    /// Reads the element that `pointer` points to.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn follow(self, pointer: u32) -> u32 {
        machine::follow_shared(self, pointer)
    }

    /// A pointer to an element in the second block of the cluster. The emulator has no clusters, and takes this block.
    #[inline(always)]
    pub(crate) fn pointer_in_second_block(self, index: u32) -> u32 {
        machine::in_second_block(self.pointer_to(index))
    }

    /// Reads the element that `pointer` points to, in any block of the cluster.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn follow_in_cluster(self, pointer: u32) -> u32 {
        machine::follow_in_cluster(self, pointer)
    }
}

impl Shared<[u32; 4]> {
    /// Reads an element from the memory itself, however often it has been read before.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn load(self, index: u32) -> [u32; 4] {
        machine::load_shared_vector(self.address_of(index))
    }
}

#[cfg(target_os = "cuda")]
mod machine {
    use core::arch::asm;

    use super::{CONSTANT_BYTES, CacheOperator, Shared, Span, Timed};

    /// An `asm!` whose text has the operator's suffix between two parts.
    macro_rules! asm_with {
        ($operator:expr, $before:literal, $after:literal, $($operands:tt)*) => {
            match $operator {
                CacheOperator::All => asm!(concat!($before, ".ca", $after), $($operands)*),
                CacheOperator::Global => asm!(concat!($before, ".cg", $after), $($operands)*),
                CacheOperator::Streaming => asm!(concat!($before, ".cs", $after), $($operands)*),
                CacheOperator::Volatile => asm!(concat!($before, ".cv", $after), $($operands)*),
                CacheOperator::ReadOnly => asm!(concat!($before, ".nc", $after), $($operands)*),
            }
        };
    }

    #[inline(always)]
    pub fn clock() -> u64 {
        let cycles;
        // SAFETY: reads a special register.
        unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles, options(nostack)) };
        cycles
    }

    #[inline(always)]
    pub fn load_word(address: u64, operator: CacheOperator) -> u32 {
        let word;
        // SAFETY: the launch vouches for the address.
        unsafe {
            asm_with!(operator, "ld.global", ".b32 {}, [{}];", out(reg32) word, in(reg64) address,
                options(nostack));
        }
        word
    }

    #[inline(always)]
    pub fn load_vector(address: u64, operator: CacheOperator) -> [u32; 4] {
        let (a, b, c, d);
        // SAFETY: the launch vouches for the address.
        unsafe {
            asm_with!(operator, "ld.global", ".v4.b32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b,
                out(reg32) c, out(reg32) d, in(reg64) address, options(nostack));
        }
        [a, b, c, d]
    }

    /// One piece of text, so that the compiler puts nothing else between the clock reads.
    #[inline(always)]
    pub fn time_load(address: u64, operator: CacheOperator, slot: u32) -> Timed {
        let (start, end, value): (u64, u64, u32);
        // SAFETY: the launch vouches for both addresses.
        unsafe {
            asm_with!(operator, "mov.u64 {start}, %clock64; ld.global",
                ".b32 {value}, [{address}]; st.volatile.shared.b32 [{slot}], {value}; mov.u64 {end}, %clock64;",
                start = out(reg64) start, end = out(reg64) end, value = out(reg32) value,
                address = in(reg64) address, slot = in(reg32) slot, options(nostack));
        }
        Timed { value, cycles: elapsed(start, end) }
    }

    #[inline(always)]
    pub fn time_nothing(slot: u32) -> u32 {
        let (start, end): (u64, u64);
        // SAFETY: the launch vouches for the address.
        unsafe {
            asm!("mov.u64 {start}, %clock64; st.volatile.shared.b32 [{slot}], {slot}; mov.u64 {end}, %clock64;",
                start = out(reg64) start, end = out(reg64) end, slot = in(reg32) slot, options(nostack));
        }
        elapsed(start, end)
    }

    /// Uses all 64 bits. Given only the low halves, the assembler reads some clocks with a slower instruction
    /// than others, and the clock's cost is no longer one number.
    #[inline(always)]
    fn elapsed(start: u64, end: u64) -> u32 {
        end.wrapping_sub(start).min(u32::MAX.into()) as u32
    }

    #[inline(always)]
    pub fn follow_global(_array: Span<u64>, pointer: u64, operator: CacheOperator) -> u64 {
        let next;
        // SAFETY: the launch vouches for the pointer.
        unsafe {
            asm_with!(operator, "ld.global", ".b64 {}, [{}];", out(reg64) next, in(reg64) pointer,
                options(nostack));
        }
        next
    }

    #[inline(always)]
    pub fn shared_pointer(array: Shared<u32>, index: u32) -> u32 {
        array.address_of(index)
    }

    #[inline(always)]
    pub fn follow_shared(_array: Shared<u32>, pointer: u32) -> u32 {
        let next;
        // SAFETY: the launch vouches for the pointer.
        unsafe { asm!("ld.shared.b32 {}, [{}];", out(reg32) next, in(reg32) pointer, options(nostack)) };
        next
    }

    /// Leaves a comment that `build-ptx` turns into a variable of the module.
    #[inline(always)]
    pub fn declare_constants() {
        // SAFETY: a comment.
        unsafe {
            asm!("// variable .visible .const .align 4 .b8 constants[{}];", const CONSTANT_BYTES,
                options(nomem, nostack));
        }
    }

    #[inline(always)]
    pub fn follow_constant(_array: Span<u32>, offset: u32) -> u32 {
        let next;
        // SAFETY: the launch vouches for the offset.
        unsafe {
            asm!("{{ .reg .b32 at; mov.u32 at, constants; add.u32 at, at, {offset}; ld.const.b32 {next}, [at]; }}",
                next = out(reg32) next, offset = in(reg32) offset, options(nostack));
        }
        next
    }

    /// Leaves a comment that `build-ptx` turns into the size of the kernel's clusters.
    #[inline(always)]
    pub fn declare_cluster_of_two() {
        // SAFETY: comments.
        unsafe {
            asm!(
                "// directive .explicitcluster",
                "// directive .reqnctapercluster 2, 1, 1",
                options(nomem, nostack)
            );
        }
    }

    #[inline(always)]
    pub fn cluster_barrier() {
        // SAFETY: the launch vouches that all threads of the cluster come here.
        unsafe { asm!("barrier.cluster.arrive; barrier.cluster.wait; // needs sm_90", options(nostack)) };
    }

    #[inline(always)]
    pub fn in_second_block(pointer: u32) -> u32 {
        let mapped;
        // SAFETY: computes an address.
        unsafe {
            asm!("mapa.shared::cluster.u32 {}, {}, 1; // needs sm_90", out(reg32) mapped, in(reg32) pointer,
                options(nomem, nostack));
        }
        mapped
    }

    #[inline(always)]
    pub fn follow_in_cluster(_array: Shared<u32>, pointer: u32) -> u32 {
        let next;
        // SAFETY: the launch vouches for the pointer.
        unsafe {
            asm!("ld.shared::cluster.b32 {}, [{}]; // needs sm_90", out(reg32) next, in(reg32) pointer,
                options(nostack));
        }
        next
    }

    #[inline(always)]
    pub fn load_shared_vector(address: u32) -> [u32; 4] {
        let (a, b, c, d);
        // SAFETY: the launch vouches for the address.
        unsafe {
            asm!("ld.volatile.shared.v4.b32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b,
                out(reg32) c, out(reg32) d, in(reg32) address, options(nostack));
        }
        [a, b, c, d]
    }
}

#[cfg(not(target_os = "cuda"))]
mod machine {
    use core::cell::Cell;

    use bytemuck::Pod;

    use super::{CacheOperator, Shared, Span, Timed};
    use crate::simt::emulator::{load_global, store_shared};

    std::thread_local! {
        static CYCLES: Cell<u64> = const { Cell::new(0) };
    }

    pub fn clock() -> u64 {
        CYCLES.replace(CYCLES.get() + 1)
    }

    fn load<T: Pod>(address: u64) -> T {
        CYCLES.set(CYCLES.get() + 1);
        load_global(address)
    }

    pub fn load_word(address: u64, _operator: CacheOperator) -> u32 {
        load(address)
    }

    pub fn load_vector(address: u64, _operator: CacheOperator) -> [u32; 4] {
        load(address)
    }

    pub fn time_load(address: u64, _operator: CacheOperator, slot: u64) -> Timed {
        let start = clock();
        let value = load(address);
        store_shared(slot, value);
        Timed { value, cycles: (clock() - start) as u32 }
    }

    pub fn time_nothing(slot: u64) -> u32 {
        let start = clock();
        store_shared(slot, 0_u32);
        (clock() - start) as u32
    }

    /// Goes by way of the index, which is checked.
    #[track_caller]
    pub fn follow_global(array: Span<u64>, pointer: u64, _operator: CacheOperator) -> u64 {
        let index = pointer.wrapping_sub(array.address_of(0)) / size_of::<u64>() as u64;
        load(array.address_of(index.try_into().unwrap_or(u32::MAX)))
    }

    /// A host address does not fit, so the index stands in for it.
    pub fn shared_pointer(_array: Shared<u32>, index: u32) -> u32 {
        index
    }

    #[track_caller]
    pub fn follow_shared(array: Shared<u32>, pointer: u32) -> u32 {
        load(array.address_of(pointer))
    }

    pub fn declare_constants() {}

    #[track_caller]
    pub fn follow_constant(array: Span<u32>, offset: u32) -> u32 {
        load(array.address_of(offset / 4))
    }

    // Each block is a cluster of its own.
    pub fn declare_cluster_of_two() {}
    pub use {core::convert::identity as in_second_block, follow_shared as follow_in_cluster};

    pub use crate::simt::barrier as cluster_barrier;

    pub fn load_shared_vector(address: u64) -> [u32; 4] {
        load(address)
    }
}
