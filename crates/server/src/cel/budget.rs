//! Limits the work that CEL rules may do. One unit is roughly one value that is built, compared or visited, or one step
//! of a loop's body.

use std::cell::Cell;

use write_guard_value::budget as request;

use super::error::{Result, over_budget};
use crate::origin::Origin;

/// The fixed cost of setting up an evaluation and wording its result.
pub(super) const UNITS_PER_EVALUATION: usize = 30;
pub(super) const BYTES_PER_UNIT: usize = 64;
/// What one unit costs in the budget of the whole request.
const INSTRUCTIONS_PER_UNIT: usize = 6_000;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    per_object: usize,
    per_evaluation: usize,
    /// The deepest nesting of an expression. The interpreter recurses, so this protects the stack.
    pub depth: u16,
    /// The longest rule. The parser accepts a chain such as `a.b.c` of any length, and dropping one recurses too.
    pub source_bytes: usize,
}

/// These limits keep a request far below Kubewarden's deadline, and within the module's small stack.
const IN_ADMISSION: Limits = Limits { per_object: 100_000, per_evaluation: 100_000, depth: 48, source_bytes: 4 << 10 };
/// The server allows a cost of one million for an evaluation, and ten million for an object. These limits are ten times
/// as high, because a unit here can be a tenth of one of the server's.
const OFFLINE: Limits =
    Limits { per_object: 100_000_000, per_evaluation: 10_000_000, depth: 100, source_bytes: 32 << 10 };

thread_local! {
    // The `cel` crate calls plain function pointers, which can carry no state, so the evaluator leaves it here.
    static ORIGIN: Cell<Origin> = const { Cell::new(Origin::Admission) };
    static LEFT_FOR_OBJECT: Cell<Option<usize>> = const { Cell::new(None) };
    static LEFT_FOR_EVALUATION: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The origin that the current evaluator was given.
pub(super) fn origin() -> Origin {
    ORIGIN.get()
}

pub(super) fn limits() -> Limits {
    if origin().has_deadline() { IN_ADMISSION } else { OFFLINE }
}

pub(super) fn start_object(origin: Origin) {
    ORIGIN.set(origin);
    LEFT_FOR_OBJECT.set(Some(limits().per_object));
    start_evaluation();
}

pub(super) fn start_evaluation() {
    LEFT_FOR_EVALUATION.set(Some(limits().per_evaluation));
}

pub(super) fn is_spent() -> bool {
    LEFT_FOR_OBJECT.get().and(LEFT_FOR_EVALUATION.get()).is_none()
}

pub(super) fn charge(units: usize) -> Result<()> {
    let less = |left: Option<usize>| left?.checked_sub(units);
    LEFT_FOR_EVALUATION.set(less(LEFT_FOR_EVALUATION.get()));
    LEFT_FOR_OBJECT.set(less(LEFT_FOR_OBJECT.get()));
    // Work that the CEL limits refuse is never done, so the request is not charged, and other rules keep their share.
    if is_spent() || !request::charge(units.saturating_mul(INSTRUCTIONS_PER_UNIT)) {
        Err(over_budget())
    } else {
        Ok(())
    }
}
