//! Validation of the `rbac.authorization.k8s.io` API group.

use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::Need::{All, Among, Set};
use crate::built_in::need::{FieldTable, SET_SEGMENT, SUBDOMAIN};
use crate::built_in::site::Site;

const GROUP: &[&str] = &["rbac.authorization.k8s.io"];

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::RbacV1AggregationRule, &[("clusterRoleSelectors", Set)]),
    (Go::RbacV1PolicyRule, &[("verbs", Set)]),
    (Go::RbacV1RoleRef, &[
        ("apiGroup", Among(GROUP)),
        ("kind", All(&[Set, Among(&["ClusterRole", "Role"])])),
        ("name", SET_SEGMENT),
    ]),
    (Go::RbacV1Subject, &[("kind", All(&[Set, Among(&["Group", "ServiceAccount", "User"])])), ("name", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    let is_cluster_binding = site.root.go_struct == Go::RbacV1ClusterRoleBinding;
    match site.shape.go_struct() {
        Go::RbacV1PolicyRule => policy_rule(site),
        Go::RbacV1RoleRef if is_cluster_binding && site.text("kind") == "Role" => {
            site.must_be("kind", "ClusterRole in a ClusterRoleBinding", &[])
                .advising("Bind a ClusterRole, or use a RoleBinding.");
        }
        Go::RbacV1Subject => match site.text("kind") {
            "ServiceAccount" => {
                site.need("name", SUBDOMAIN);
                site.forbid("apiGroup", "for a ServiceAccount", &[]);
                if is_cluster_binding {
                    site.require("namespace", "for a ServiceAccount in a ClusterRoleBinding", &[])
                        .advising("Set it to the ServiceAccount's namespace.");
                }
            }
            "Group" | "User" => site.need("apiGroup", Among(GROUP)),
            _ => {}
        },
        _ => {}
    }
}

fn policy_rule(site: &mut Site<'_, '_>) {
    if site.lacks("nonResourceURLs") {
        site.require("apiGroups", "", &[]).advising("Set it. The core group is [\"\"].");
        site.require("resources", "", &[]);
    } else if site.root.go_struct == Go::RbacV1Role {
        site.forbid("nonResourceURLs", "in a Role", &[]).advising("Move this rule to a ClusterRole.");
    } else if site.lacks("resources") {
        // With `resources` it is a clash, which the table of unions has.
        for key in ["apiGroups", "resourceNames"] {
            site.forbid(key, "beside nonResourceURLs", &[]);
        }
    }
}
