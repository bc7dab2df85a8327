//! Intervals of steps, of which zero means never.

/// The longest interval that has the steps of both.
pub fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The first step from `step` on that is a multiple of an interval, which must be above zero.
pub fn next_multiple(step: i64, interval: i64) -> i64 {
    step.saturating_add((-step).rem_euclid(interval))
}
