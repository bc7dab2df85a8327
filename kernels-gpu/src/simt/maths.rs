//! Integer and transcendental instructions.

pub use instructions::*;

#[cfg(target_os = "cuda")]
mod instructions {
    use core::arch::asm;

    use crate::simt::{fma_f32, fma_f64, rsqrt_f32, rsqrt_f64};

    /// The low and the high half. Written as shifts, they would cost real instructions.
    #[inline(always)]
    fn halves(value: u64) -> [u32; 2] {
        let (low, high);
        // SAFETY: a register move.
        unsafe {
            asm!("mov.b64 {{{}, {}}}, {};", out(reg32) low, out(reg32) high, in(reg64) value,
                options(pure, nomem, nostack));
        }
        [low, high]
    }

    #[inline(always)]
    fn join([low, high]: [u32; 2]) -> u64 {
        let value;
        // SAFETY: a register move.
        unsafe {
            asm!("mov.b64 {}, {{{}, {}}};", out(reg64) value, in(reg32) low, in(reg32) high,
                options(pure, nomem, nostack));
        }
        value
    }

    /// The low and the high word of a product.
    #[inline(always)]
    pub fn wide_product_u32(a: u32, b: u32) -> [u32; 2] {
        let product;
        // SAFETY: arithmetic on registers.
        unsafe {
            asm!("mul.wide.u32 {}, {}, {};", out(reg64) product, in(reg32) a, in(reg32) b,
                options(pure, nomem, nostack));
        }
        halves(product)
    }

    /// The low and the high word of a product, from four partial products that the two words share.
    #[inline(always)]
    pub fn wide_product_u64(a: u64, b: u64) -> [u64; 2] {
        let [a0, a1] = halves(a);
        let [b0, b1] = halves(b);
        let (p0, p1, p2, p3);
        // SAFETY: arithmetic on registers.
        unsafe {
            asm!(
                "{{ .reg .b32 c0, c1, carry; .reg .b64 wide;",
                "mul.wide.u32 wide, {a0}, {b1};",
                "mov.b64 {{c0, c1}}, wide;",
                "mad.lo.cc.u32 c0, {a1}, {b0}, c0;",
                "madc.hi.cc.u32 c1, {a1}, {b0}, c1;",
                "addc.u32 carry, 0, 0;",
                "mul.wide.u32 wide, {a0}, {b0};",
                "mov.b64 {{{p0}, {p1}}}, wide;",
                "add.cc.u32 {p1}, {p1}, c0;",
                "madc.lo.cc.u32 {p2}, {a1}, {b1}, c1;",
                "madc.hi.u32 {p3}, {a1}, {b1}, carry; }}",
                a0 = in(reg32) a0, a1 = in(reg32) a1, b0 = in(reg32) b0, b1 = in(reg32) b1,
                p0 = out(reg32) p0, p1 = out(reg32) p1, p2 = out(reg32) p2, p3 = out(reg32) p3,
                options(pure, nomem, nostack),
            );
        }
        [join([p0, p1]), join([p2, p3])]
    }

    /// A 1 that the assembler cannot see through, so that a product with it stays a product.
    #[inline(always)]
    fn hidden_one() -> u32 {
        let one;
        // SAFETY: declares a constant and reads it.
        unsafe {
            asm!("{{ .const .u32 one = 1; ld.const.u32 {}, [one]; }}", out(reg32) one,
                options(pure, nomem, nostack));
        }
        one
    }

    /// The wrapping sum, done by the multiplier, which leaves the logic unit to shifts and xors.
    #[inline(always)]
    pub fn sum_by_multiplier_u32(a: u32, b: u32) -> u32 {
        let sum;
        // SAFETY: arithmetic on registers.
        unsafe {
            asm!("mad.lo.u32 {}, {}, {}, {};", out(reg32) sum, in(reg32) a, in(reg32) hidden_one(),
                in(reg32) b, options(pure, nomem, nostack));
        }
        sum
    }

    /// The high word of a pair that is shifted left, by a count that wraps at 32.
    #[inline(always)]
    fn funnel_left([low, high]: [u32; 2], bits: u32) -> u32 {
        let shifted;
        // SAFETY: arithmetic on registers.
        unsafe {
            asm!("shf.l.wrap.b32 {}, {}, {}, {};", out(reg32) shifted, in(reg32) low, in(reg32) high,
                in(reg32) bits, options(pure, nomem, nostack));
        }
        shifted
    }

    /// As `wrapping_shl`, without an instruction to mask the count.
    #[inline(always)]
    pub fn wrapping_shl_u32(value: u32, bits: u32) -> u32 {
        funnel_left([0, value], bits)
    }

    /// A rotation by a constant below 64, in two instructions at most.
    #[inline(always)]
    pub fn rotate_left_u64(value: u64, bits: u32) -> u64 {
        let [low, high] = halves(value);
        let [low, high] = if bits < 32 { [low, high] } else { [high, low] };
        match bits % 32 {
            0 => join([low, high]),
            bits => join([funnel_left([high, low], bits), funnel_left([low, high], bits)]),
        }
    }

    /// The correctly rounded root of a positive number far from underflow and overflow: `sqrt.rn` without
    /// its branch for the others.
    #[inline(always)]
    pub fn ordinary_sqrt_f32(x: f32) -> f32 {
        let reciprocal = rsqrt_f32(x);
        let root = x * reciprocal;
        fma_f32(fma_f32(-root, root, x), 0.5 * reciprocal, root)
    }

    /// The correctly rounded square root of a positive, normal number.
    #[inline(always)]
    pub fn ordinary_sqrt_f64(x: f64) -> f64 {
        let reciprocal = rsqrt_f64(x);
        let root = x * reciprocal;
        fma_f64(fma_f64(-root, root, x), 0.5 * reciprocal, root)
    }

    /// This processor's cycles and the device's nanoseconds, each from some origin.
    #[inline(always)]
    pub fn cycles_and_nanoseconds() -> [u64; 2] {
        let (cycles, nanoseconds);
        // SAFETY: reads two counters.
        unsafe {
            asm!("mov.u64 {}, %clock64;", "mov.u64 {}, %globaltimer;", out(reg64) cycles,
                out(reg64) nanoseconds, options(nostack));
        }
        [cycles, nanoseconds]
    }
}

#[cfg(not(target_os = "cuda"))]
mod instructions {
    use std::sync::LazyLock;
    use std::time::Instant;

    /// The low and the high word of a product.
    #[inline(always)]
    pub fn wide_product_u32(a: u32, b: u32) -> [u32; 2] {
        a.carrying_mul(b, 0).into()
    }

    /// The low and the high word of a product.
    #[inline(always)]
    pub fn wide_product_u64(a: u64, b: u64) -> [u64; 2] {
        a.carrying_mul(b, 0).into()
    }

    /// The wrapping sum.
    #[inline(always)]
    pub fn sum_by_multiplier_u32(a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    /// As `wrapping_shl`.
    #[inline(always)]
    pub fn wrapping_shl_u32(value: u32, bits: u32) -> u32 {
        value.wrapping_shl(bits)
    }

    /// A rotation by a constant below 64.
    #[inline(always)]
    pub fn rotate_left_u64(value: u64, bits: u32) -> u64 {
        value.rotate_left(bits)
    }

    /// The correctly rounded root of a positive number far from underflow and overflow.
    #[inline(always)]
    pub fn ordinary_sqrt_f32(x: f32) -> f32 {
        x.sqrt()
    }

    /// The correctly rounded square root of a positive, normal number.
    #[inline(always)]
    pub fn ordinary_sqrt_f64(x: f64) -> f64 {
        x.sqrt()
    }

    /// Cycles and nanoseconds, each from some origin. Only x86-64 counts cycles, and at its nominal rate.
    pub fn cycles_and_nanoseconds() -> [u64; 2] {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has the instruction.
        let cycles = unsafe { core::arch::x86_64::_rdtsc() };
        #[cfg(not(target_arch = "x86_64"))]
        let cycles = 0;
        [cycles, ORIGIN.elapsed().as_nanos() as u64]
    }
}
