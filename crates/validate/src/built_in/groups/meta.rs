//! Validation of the types that all API groups share, such as label selectors.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Among, Labels, Set};
use crate::built_in::need::{FieldTable, QUALIFIED};
use crate::built_in::selector;
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::MetaV1LabelSelector, &[("matchLabels", Labels)]),
    (GoStruct::MetaV1LabelSelectorRequirement, &[
        ("key", Set), ("key", QUALIFIED),
        ("operator", Set), ("operator", Among(&["DoesNotExist", "Exists", "In", "NotIn"])),
    ]),
    (GoStruct::MetaV1ObjectMeta, &[("finalizers", QUALIFIED)]),
    (GoStruct::MetaV1OwnerReference, &[("apiVersion", Set), ("kind", Set), ("name", Set), ("uid", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() == GoStruct::MetaV1LabelSelectorRequirement {
        selector::check_requirement(site);
    }
}
