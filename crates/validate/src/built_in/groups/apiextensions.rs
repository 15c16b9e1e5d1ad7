//! Validation of the `apiextensions.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::site::Site;

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() == GoStruct::ApiextensionsV1CustomResourceDefinition {
        name(site);
    }
}

fn name(site: &mut Site<'_, '_>) {
    let expected = format!("{}.{}", site.text("spec.names.plural"), site.text("spec.group"));
    if site.text("metadata.name") != expected {
        site.must_be("metadata.name", "the plural, a dot and the group", &["spec.names.plural", "spec.group"]);
    }
}
