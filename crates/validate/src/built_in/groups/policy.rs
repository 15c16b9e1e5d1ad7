//! Validation of the `policy` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::Declared;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::PolicyV1PodDisruptionBudgetSpec, &[("unhealthyPodEvictionPolicy", Declared)]),
];
