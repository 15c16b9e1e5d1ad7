//! Validation of the `coordination.k8s.io` API group.

use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::{COUNT, FieldTable, POSITIVE};

pub(super) const FIELDS: FieldTable =
    &[(Go::CoordinationV1LeaseSpec, &[("leaseDurationSeconds", POSITIVE), ("leaseTransitions", COUNT)])];
