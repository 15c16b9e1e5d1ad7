//! PersistentVolumes and their claims.

use write_guard_server::shape::{GoStruct as Go, Type};
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use super::plugins;
use crate::built_in::need::Need::{Among, Amount, Declared, EmptyOr, Set};
use crate::built_in::need::{CHOSEN, FieldTable, LABEL, SUBDOMAIN};
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1PersistentVolumeClaimSpec, &[
        ("accessModes", CHOSEN),
        ("storageClassName", EmptyOr(&SUBDOMAIN)),
        ("volumeAttributesClassName", EmptyOr(&SUBDOMAIN)),
        ("volumeMode", Declared),
    ]),
    (Go::CoreV1PersistentVolumeSpec, &[
        ("accessModes", CHOSEN),
        ("persistentVolumeReclaimPolicy", Declared),
        ("storageClassName", SUBDOMAIN),
        ("volumeAttributesClassName", SUBDOMAIN),
        ("volumeMode", Declared),
    ]),
    (Go::CoreV1VolumeNodeAffinity, &[("required", Set)]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1PersistentVolumeClaimSpec => claim(site),
        Go::CoreV1PersistentVolumeSpec => volume(site),
        _ => {}
    }
}

fn access_modes(site: &mut Site<'_, '_>) {
    let modes = site.get("accessModes").items();
    let for_one_pod = modes.iter().filter(|mode| mode.text() == "ReadWriteOncePod").count();
    if (1..modes.len()).contains(&for_one_pod) {
        site.refuse("accessModes", "ReadWriteOncePod must be the only one").advising("Remove it, or the others.");
    }
}

/// Checks the size in the map `key`.
fn storage(site: &mut Site<'_, '_>, key: &'static str) {
    if site.get(key).member("storage").is_none() {
        let path = site.path_to(key).join(&[Step::Key("storage")]);
        site.report(Violation::missing(&path)).advising("Set it to a size such as 1Gi.");
    }
    site.each_member(key, |name, size| size.must_meet(if name == "storage" { Amount(1) } else { Set }));
}

fn claim(site: &mut Site<'_, '_>) {
    access_modes(site);
    storage(site, "resources.requests");
    let (source, reference) = (site.get("dataSource"), site.get("dataSourceRef"));
    let is_object = site.root.go_struct == Go::CoreV1PersistentVolumeClaim;
    // In a claim of its own, the server drops a reference to another namespace, and then a lone `dataSource` of a kind
    // that it does not know. In a template it drops nothing.
    let has_reference = reference.is_set() && (!is_object || reference.get("namespace").text().is_empty());
    let is_known = matches!(
        (source.get("apiGroup").text(), source.get("kind").text()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if !is_object || has_reference || is_known {
        site.within("dataSource", &mut data_source);
    }
    if !has_reference {
        return;
    }
    site.within("dataSourceRef", &mut |reference| {
        data_source(reference);
        reference.need("namespace", EmptyOr(&LABEL));
    });
    if !site.lacks("dataSourceRef.namespace") {
        site.forbid("dataSource", "beside a dataSourceRef with a namespace", &[]);
    } else if source.is_set() && ["apiGroup", "kind", "name"].iter().any(|key| source.get(key) != reference.get(key)) {
        site.must_be("dataSource", "the same as dataSourceRef", &["dataSource", "dataSourceRef"])
            .advising("Remove it.");
    }
}

fn data_source(site: &mut Site<'_, '_>) {
    site.need("apiGroup", EmptyOr(&SUBDOMAIN));
    site.need("kind", Set);
    site.need("name", Set);
    if !matches!(site.text("kind"), "" | "PersistentVolumeClaim") {
        site.require("apiGroup", "for any kind but PersistentVolumeClaim", &["kind"])
            .advising("Set it. That of a VolumeSnapshot is snapshot.storage.k8s.io.");
    }
}

fn volume(site: &mut Site<'_, '_>) {
    access_modes(site);
    if site.root.go_struct == Go::StorageV1VolumeAttachment {
        return inline_volume(site);
    }
    storage(site, "capacity");
    site.each_member("capacity", |name, size| {
        if name != "storage" {
            size.refuse("", "a volume's capacity has only storage").advising("Remove it.");
        }
    });
    let is_source = |(key, value): &(&str, Json<'_>)| {
        value.is_set()
            && !matches!(*key, "claimRef" | "nodeAffinity")
            && site.shape.member(key).is_some_and(|field| field.value_type() == Type::Struct)
    };
    if !site.value.members().iter().any(is_source) {
        let demand = "it must have a source, such as csi, nfs, local or hostPath";
        site.report(Violation::new(Cause::Missing, site.path, site.value, demand)).advising("Add one.");
    }
    if site.has("local") {
        site.require("nodeAffinity", "for a local volume", &[]).advising("Name the node that has the disk there.");
    }
    if !site.has("csi") {
        site.forbid("volumeAttributesClassName", "without csi", &[]);
    }
    let path = site.text("hostPath.path");
    if site.text("persistentVolumeReclaimPolicy") == "Recycle"
        && path.starts_with('/')
        && path.split('/').all(|part| matches!(part, "" | "."))
    {
        site.refuse("persistentVolumeReclaimPolicy", "the root of a host must not be recycled")
            .near(Json::Text("Retain"));
    }
    plugins::check_session_name(site, site.root.object.at("metadata.name").text());
}

fn inline_volume(site: &mut Site<'_, '_>) {
    for key in ["capacity", "claimRef", "nodeAffinity", "storageClassName"] {
        site.forbid(key, "in an inline volume", &[]);
    }
    site.need("csi", Set);
    site.need("persistentVolumeReclaimPolicy", Among(&["Retain"]));
    site.need("volumeMode", Among(&["Filesystem"]));
}
