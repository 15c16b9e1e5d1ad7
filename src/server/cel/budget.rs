//! The cap on CEL work. A unit is about one value built, compared or passed over, or one step of a loop's body.

use std::cell::Cell;

use super::error::{Result, over_budget};
use crate::value::budget as request;

/// Setting up an evaluation, and wording its result.
pub(super) const UNITS_PER_RUN: usize = 30;
pub(super) const BYTES_PER_UNIT: usize = 64;
/// What a unit counts for against the cap on the whole request.
const INSTRUCTIONS_PER_UNIT: usize = 6_000;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    per_object: usize,
    per_run: usize,
    /// The interpreter recurses.
    pub depth: u16,
    /// The parser builds a chain such as `a.b.c` of any length, and freeing it recurses too.
    pub source_bytes: usize,
}

/// Far below the engine's deadline, and within the module's small stack.
const IN_ADMISSION: Limits = Limits { per_object: 100_000, per_run: 100_000, depth: 48, source_bytes: 4 << 10 };
/// The server allows a cost of one million for a run, and ten million for an object. A unit here can be a tenth of its.
const OFFLINE: Limits = Limits { per_object: 100_000_000, per_run: 10_000_000, depth: 100, source_bytes: 32 << 10 };

thread_local! {
    // The crate's functions are plain pointers, and can carry no state of their own.
    static FOR_OBJECT: Cell<Option<usize>> = const { Cell::new(None) };
    static FOR_RUN: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Whether an engine's deadline is running.
pub(super) fn is_tight() -> bool {
    request::is_limited()
}

pub(super) fn limits() -> Limits {
    if is_tight() { IN_ADMISSION } else { OFFLINE }
}

pub(super) fn start_object() {
    FOR_OBJECT.set(Some(limits().per_object));
    start_run();
}

pub(super) fn start_run() {
    FOR_RUN.set(Some(limits().per_run));
}

pub(super) fn is_spent() -> bool {
    FOR_OBJECT.get().and(FOR_RUN.get()).is_none()
}

pub(super) fn charge(units: usize) -> Result<()> {
    let less = |left: Option<usize>| left?.checked_sub(units);
    FOR_RUN.set(less(FOR_RUN.get()));
    FOR_OBJECT.set(less(FOR_OBJECT.get()));
    // Work that this cap turns away is not done, and leaves the other rules their share.
    if is_spent() || !request::charge(units.saturating_mul(INSTRUCTIONS_PER_UNIT)) {
        Err(over_budget())
    } else {
        Ok(())
    }
}
