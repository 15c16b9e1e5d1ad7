//! Validation of the `flowcontrol.apiserver.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Among, Set};
use crate::built_in::need::{FieldTable, SUBDOMAIN};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::FlowcontrolV1PriorityLevelConfigurationReference, &[("name", Set), ("name", SUBDOMAIN)]),
    (GoStruct::FlowcontrolV1PriorityLevelConfigurationSpec, &[("type", Set), ("type", Among(&["Exempt", "Limited"]))]),
];
