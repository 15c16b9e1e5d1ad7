//! Nodes and Namespaces.

use write_guard_server::formats::LABEL_VALUE;
use write_guard_server::shape::GoStruct as Go;

use super::resources;
use super::services::one_of_each_family;
use crate::built_in::need::Need::{All, In};
use crate::built_in::need::{CHOSEN, FieldTable, QUALIFIED, RANGE, SET_QUALIFIED};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::FINALIZER;

pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1NamespaceSpec, &[("finalizers", All(&[QUALIFIED, In(&FINALIZER)]))]),
    (Go::CoreV1NodeSpec, &[("podCIDR", RANGE)]),
    (Go::CoreV1Taint, &[("effect", CHOSEN), ("key", SET_QUALIFIED), ("value", In(&LABEL_VALUE))]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        // A Node is the one kind whose status is stored on a create.
        Go::CoreV1Node if site.is_create() => {
            for list in ["status.allocatable", "status.capacity"] {
                site.each_member(list, |name, amount| resources::check_amount(amount, name));
            }
        }
        // Where the two disagree, the server replaces the list with `podCIDR`.
        Go::CoreV1NodeSpec if site.lacks("podCIDR") || site.get("podCIDR") == site.get("podCIDRs").item(0) => {
            site.need("podCIDRs", RANGE);
            one_of_each_family(site, "podCIDRs");
        }
        _ => {}
    }
}
