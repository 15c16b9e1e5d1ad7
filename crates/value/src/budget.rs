//! One cap on all the work for a request, which keeps the module far below Kubewarden's deadline.
//!
//! The operations on values and paths charge for themselves, so a rule does not have to. Once the budget is spent they
//! give up: every value looks empty, and any two values look equal. That ends every loop, but it makes each answer
//! from then on meaningless. So the only way to work under a cap is [`Budget::spend`], which returns [`Exhausted`] in
//! place of the result.

use std::cell::Cell;

thread_local! {
    // Comparisons, hashing and CEL's functions have no way to take this as a parameter.
    static LEFT: Cell<i64> = const { Cell::new(Budget::UNLIMITED.0) };
}

/// How much work may still be done. A unit is one wasm instruction, by an estimate that errs upwards.
#[derive(Debug)]
pub struct Budget(i64);

/// The budget ran out, so the work has no result.
#[derive(Debug, PartialEq, Eq)]
pub struct Exhausted;

impl Budget {
    /// No cap. All work outside [`Self::spend`] is uncapped too.
    pub const UNLIMITED: Self = Self(i64::MAX);

    /// A cap of this many units.
    pub const fn new(units: i64) -> Self {
        Self(units)
    }

    /// Runs `work`, and takes its cost out of the budget.
    #[inline]
    pub fn spend<T>(&mut self, work: impl FnOnce() -> T) -> Result<T, Exhausted> {
        let outer = LEFT.replace(self.0);
        let result = work();
        self.0 = LEFT.replace(outer);
        if self.0 < 0 { Err(Exhausted) } else { Ok(result) }
    }
}

/// Pays for some work, and tells whether that work may be done.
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

/// Whether the budget has run out, so that a walk can stop early.
#[inline]
pub fn is_spent() -> bool {
    LEFT.get() < 0
}
