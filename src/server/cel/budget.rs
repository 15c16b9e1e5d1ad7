//! The cap on CEL work. A unit is about one value built, compared or passed over, or one step of a loop's body.

use std::cell::Cell;

use cel::ExecutionError;
use cel::common::types::{CelBytes, CelMap, CelOptional, CelString};
use cel::common::value::Val;

use super::values::{Scalar, items};

const UNITS_PER_REQUEST: usize = 100_000;
/// Setting up an evaluation, and wording its result.
pub(super) const UNITS_PER_RUN: usize = 30;
pub(super) const BYTES_PER_UNIT: usize = 64;

thread_local! {
    // The crate's functions are plain pointers, and can carry no state of their own.
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn refill() {
    LEFT.set(Some(UNITS_PER_REQUEST));
}

pub(super) fn is_spent() -> bool {
    LEFT.get().is_none()
}

pub(super) fn charge(units: usize) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().and_then(|left| left.checked_sub(units)));
    if is_spent() { Err(super::failure()) } else { Ok(()) }
}

pub(super) fn byte_length(value: &dyn Val) -> usize {
    match value.downcast_ref() {
        Some(Scalar::Bytes(encoded)) => encoded.len(),
        _ => (value.downcast_ref::<CelString>().map(|text| text.len()))
            .or_else(|| value.downcast_ref::<CelBytes>().map(|bytes| bytes.len()))
            .unwrap_or(0),
    }
}

/// Charges for all that is in a value, and gives the sum.
pub(super) fn charge_for(value: &dyn Val, bytes_per_unit: usize) -> Result<usize, ExecutionError> {
    let own = 1 + byte_length(value) / bytes_per_unit;
    charge(own)?;
    let members = value
        .downcast_ref::<CelMap>()
        .into_iter()
        .flat_map(|map| map.iter())
        .flat_map(|(key, value)| [key.inner(), value.as_ref()]);
    let content = value.downcast_ref::<CelOptional>().and_then(CelOptional::option);
    let mut parts = items(value).unwrap_or_default().iter().map(Box::as_ref).chain(members).chain(content);
    parts.try_fold(own, |sum, part| Ok(sum + charge_for(part, bytes_per_unit)?))
}
