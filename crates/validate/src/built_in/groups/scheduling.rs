//! Validation of the `scheduling.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::Declared;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::SchedulingV1PriorityClass, &[("preemptionPolicy", Declared)]),
];
