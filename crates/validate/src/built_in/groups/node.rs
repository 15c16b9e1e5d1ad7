//! Validation of the `node.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Labels, Set};
use crate::built_in::need::{FieldTable, LABEL};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::NodeV1RuntimeClass, &[("handler", Set), ("handler", LABEL)]),
    (GoStruct::NodeV1Scheduling, &[("nodeSelector", Labels)]),
];
