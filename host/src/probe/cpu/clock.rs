//! A CPU's cycles. Its counters run at a fixed rate whatever the core does, so the core's rate is measured.

use std::arch::asm;
use std::hint::black_box;
use std::time::Instant;

use crate::probe::estimate::trimmed_mean;

/// The core's present rate.
pub fn hertz() -> f64 {
    let epoch = Instant::now();
    cycles_per_unit(|| epoch.elapsed().as_secs_f64())
}

/// The core's cycles in one of [`ticks`], at its present rate.
pub fn cycles_per_tick() -> f64 {
    let epoch = ticks();
    cycles_per_unit(|| ticks().wrapping_sub(epoch) as f64)
}

/// Times a chain of additions that take one cycle each. The quickest of a few tries was not interrupted.
fn cycles_per_unit(now: impl Fn() -> f64) -> f64 {
    const TURNS: usize = 2048;
    const ADDITIONS: usize = 32;
    let sample = |_| {
        // Some cores add a constant in no time at all.
        let mut sum = 0_usize;
        let term = black_box(1);
        let start = now();
        for _ in 0..TURNS {
            for _ in 0..ADDITIONS {
                sum = sum.wrapping_add(term);
                // SAFETY: a comment, which keeps the compiler from merging the additions.
                unsafe { asm!("/* {} */", inout(reg) sum, options(nostack, preserves_flags)) };
            }
        }
        (TURNS * ADDITIONS) as f64 / (now() - start)
    };
    (0..5).map(sample).fold(0.0, f64::max)
}

/// A counter that is read after all earlier loads have finished, and before any later one starts.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn ticks() -> u64 {
    use std::arch::x86_64::{_mm_lfence, _rdtsc};
    // SAFETY: every x86-64 processor has both instructions.
    unsafe {
        _mm_lfence();
        let ticks = _rdtsc();
        _mm_lfence();
        ticks
    }
}

/// The system's clock, which orders itself against loads.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn ticks() -> u64 {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// The usual difference of two readings of [`ticks`] with nothing between them.
pub fn cost() -> f64 {
    let sample = |_| {
        let start = ticks();
        ticks().saturating_sub(start) as f64
    };
    trimmed_mean((0..256).map(sample).collect())
}
