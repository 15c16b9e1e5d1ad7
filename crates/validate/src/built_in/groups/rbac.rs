//! Validation of the `rbac.authorization.k8s.io` API group.

use write_guard_server::shape::GoStruct;
use write_guard_server::validation::Violation;

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::{Among, Set};
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::RbacV1PolicyRule, &[("verbs", Set)]),
    (GoStruct::RbacV1RoleRef, &[
        ("apiGroup", Among(&["rbac.authorization.k8s.io"])),
        ("kind", Set), ("kind", Among(&["ClusterRole", "Role"])),
        ("name", Set),
    ]),
    (GoStruct::RbacV1Subject, &[("kind", Set), ("kind", Among(&["Group", "ServiceAccount", "User"])), ("name", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() == GoStruct::RbacV1PolicyRule {
        policy_rule(site);
    }
}

fn policy_rule(site: &mut Site<'_, '_>) {
    if site.lacks("nonResourceURLs") {
        let first_missing = ["apiGroups", "resources"].into_iter().find(|key| site.lacks(key));
        site.found.extend(first_missing.map(|key| Violation::missing(&site.path_to(key))));
    }
}
