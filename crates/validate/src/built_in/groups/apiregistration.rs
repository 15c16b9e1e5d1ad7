//! Validation of the `apiregistration.k8s.io` API group.

use write_guard_server::formats::DNS_1035_LABEL;
use write_guard_server::shape::GoStruct as Go;
use write_guard_value::json::Json;

use crate::built_in::need::Need::{All, In, Port, Set, Within};
use crate::built_in::need::{FieldTable, SUBDOMAIN};
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::ApiregistrationV1APIServiceSpec, &[
        ("group", SUBDOMAIN),
        ("groupPriorityMinimum", All(&[Set, Within(1, 20_000)])),
        ("version", All(&[Set, In(&DNS_1035_LABEL)])),
        ("versionPriority", All(&[Set, Within(1, 1000)])),
    ]),
    (Go::ApiregistrationV1ServiceReference, &[("name", Set), ("namespace", Set), ("port", Port)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() != Go::ApiregistrationV1APIService {
        return;
    }
    let name = format!("{}.{}", site.text("spec.version"), site.text("spec.group"));
    if site.text("metadata.name") != name {
        site.must_be("metadata.name", "the version, a dot and the group", &["spec.group", "spec.version"])
            .near(Json::Text(&name));
    }
    site.forbid("metadata.generateName", "in an APIService", &[]);
    if site.text("spec.version") != "v1" {
        site.require("spec.group", "", &["spec.version"]);
    }
    if !site.has("spec.service") {
        for key in ["spec.caBundle", "spec.insecureSkipTLSVerify"] {
            site.forbid(key, "without a service", &[]);
        }
    }
}
