//! Validation of the `policy` API group.

use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::{CountOrPercent, Declared};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::PolicyV1PodDisruptionBudgetSpec, &[
        ("maxUnavailable", CountOrPercent(100)),
        ("minAvailable", CountOrPercent(100)),
        ("unhealthyPodEvictionPolicy", Declared),
    ]),
];
