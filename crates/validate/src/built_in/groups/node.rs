//! Validation of the `node.k8s.io` API group.

use write_guard_server::shape::GoStruct as Go;

use super::core::resources;
use crate::built_in::need::Need::Labels;
use crate::built_in::need::{FieldTable, SET_LABEL};
use crate::built_in::site::Site;

pub(super) const FIELDS: FieldTable =
    &[(Go::NodeV1RuntimeClass, &[("handler", SET_LABEL)]), (Go::NodeV1Scheduling, &[("nodeSelector", Labels)])];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::NodeV1Overhead => resources::check_overhead(site, "podFixed"),
        Go::NodeV1Scheduling => site.unique("tolerations", "key, operator, value and effect", |toleration| {
            Some(["key", "operator", "value", "effect"].map(|key| toleration.get(key).text()))
        }),
        _ => {}
    }
}
