//! Validation of the types that all API groups share, such as label selectors.

use write_guard_server::formats::LABEL_VALUE;
use write_guard_server::shape::GoStruct as Go;
use write_guard_value::json::Json;

use crate::built_in::need::Need::{All, Among, In, Labels, Set};
use crate::built_in::need::{FieldTable, QUALIFIED, SET_QUALIFIED};
use crate::built_in::selector;
use crate::built_in::site::Site;
use crate::built_in::syntax::names::API_VERSION;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::MetaV1LabelSelector, &[("matchLabels", Labels)]),
    (Go::MetaV1LabelSelectorRequirement, &[
        ("key", SET_QUALIFIED),
        ("operator", All(&[Set, Among(&["DoesNotExist", "Exists", "In", "NotIn"])])),
        ("values", In(&LABEL_VALUE)),
    ]),
    (Go::MetaV1ObjectMeta, &[("finalizers", QUALIFIED)]),
    (Go::MetaV1OwnerReference, &[("apiVersion", All(&[Set, In(&API_VERSION)])), ("kind", Set), ("name", Set), ("uid", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::MetaV1LabelSelectorRequirement => selector::check_requirement(site),
        Go::MetaV1ObjectMeta => {
            let finalizers = site.get("finalizers").items();
            if ["foregroundDeletion", "orphan"].iter().all(|name| finalizers.contains(&Json::Text(name))) {
                site.refuse("finalizers", "it must not have both orphan and foregroundDeletion")
                    .advising("Remove one of the two.");
            }
            // The server merges references that are the same in all.
            let mut first = None;
            site.each("ownerReferences", |owner| {
                if owner.is_true("controller") && *first.get_or_insert(owner.value) != owner.value {
                    owner
                        .refuse("controller", "only one owner may be the controller")
                        .advising("Remove it from one of the two.");
                }
            });
        }
        Go::MetaV1OwnerReference if (site.text("apiVersion"), site.text("kind")) == ("v1", "Event") => {
            site.refuse("kind", "an Event cannot own anything").advising("Remove this reference.");
        }
        _ => {}
    }
}
