//! Validation of the `scheduling.k8s.io` API group.

use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::{Declared, Within};
use crate::built_in::site::Site;

pub(super) const FIELDS: FieldTable = &[(Go::SchedulingV1PriorityClass, &[("preemptionPolicy", Declared)])];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() != Go::SchedulingV1PriorityClass {
        return;
    }
    let own_value = match site.text("metadata.name") {
        "system-cluster-critical" => 2_000_000_000,
        "system-node-critical" => 2_000_001_000,
        name if name.starts_with("system-") => {
            site.refuse("metadata.name", "it must not start with system-").advising("Leave that prefix out.");
            return;
        }
        _ => return site.need("value", Within(i32::MIN.into(), 1_000_000_000)),
    };
    if site.int("value") != Some(own_value) || site.is_true("globalDefault") {
        site.refuse("metadata.name", "Kubernetes' own class of that name cannot be changed")
            .reading(&["value"])
            .advising("Use another name.");
    }
}
