//! One cap on all the work for a request.
//!
//! The operations on values and paths charge for themselves, so a rule need not. Once the budget is spent they answer
//! as if every value were empty, which ends all loops; what a rule then concludes must be thrown away.

use std::cell::Cell;

thread_local! {
    // Not a parameter: comparisons, hashing and CEL's functions have no way to carry one.
    static LEFT: Cell<i64> = const { Cell::new(i64::MAX) };
}

/// Runs `work` under a cap. A unit is meant to be one wasm instruction, by an estimate that errs upwards.
/// Outside such a call there is no cap.
pub fn capped<T>(units: i64, work: impl FnOnce() -> T) -> T {
    let outer = LEFT.replace(units);
    let result = work();
    LEFT.set(outer);
    result
}

/// Whether the work may go on.
#[inline]
pub fn charge(units: usize) -> bool {
    LEFT.with(|left| {
        left.set(left.get().wrapping_sub(units.min(u32::MAX as usize) as i64));
        left.get() >= 0
    })
}

/// Like [`charge`], for `count` things of `units` each.
#[inline]
pub fn charge_each(count: usize, units: usize) -> bool {
    charge(count.saturating_add(1).saturating_mul(units))
}

/// Whether the cap has been passed.
#[inline]
pub fn is_spent() -> bool {
    LEFT.get() < 0
}

/// Whether there is a cap.
pub fn is_limited() -> bool {
    LEFT.get() < i64::MAX / 2
}
