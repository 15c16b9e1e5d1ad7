//! Environment variables, and the references to a pod's own fields that they share with downward API volumes.

use write_guard_server::formats::{Format, completed, format, is_dns_subdomain, is_qualified_name};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;
use write_guard_value::path::Step;

use crate::built_in::amounts::{self, ONE};
use crate::built_in::need::Need::{All, Among, In, Set};
use crate::built_in::need::{FieldTable, SET_LABEL, SET_SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::{CONFIG_KEY, VARIABLE};
use crate::built_in::syntax::paths::WITHOUT_PARENT;

/// The server checks this name as it would a `generateName`, so it may end in a dash.
static SOURCE_NAME: Format = format(
    "",
    |name| is_dns_subdomain(&completed(name)),
    "at most 253 lower-case letters, digits, and inner dashes and dots",
);

#[rustfmt::skip]
const IN_VARIABLE: [&str; 9] = [
    "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
    "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
];
const IN_FILE: [&str; 5] =
    ["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];
#[rustfmt::skip]
const RESOURCES: [&str; 6] = [
    "limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory",
];

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1ConfigMapEnvSource, &[("name", All(&[Set, In(&SOURCE_NAME)]))]),
    (Go::CoreV1ConfigMapKeySelector, &[("key", All(&[Set, In(&CONFIG_KEY)])), ("name", SET_SUBDOMAIN)]),
    (Go::CoreV1EnvFromSource, &[("prefix", In(&VARIABLE))]),
    (Go::CoreV1EnvVar, &[("name", All(&[Set, In(&VARIABLE)]))]),
    (Go::CoreV1FileKeySelector, &[
        ("key", All(&[Set, In(&VARIABLE)])),
        ("path", All(&[Set, In(&WITHOUT_PARENT)])),
        ("volumeName", SET_LABEL),
    ]),
    (Go::CoreV1ObjectFieldSelector, &[("apiVersion", Among(&["v1"])), ("fieldPath", Set)]),
    (Go::CoreV1ResourceFieldSelector, &[("resource", Set)]),
    (Go::CoreV1SecretEnvSource, &[("name", All(&[Set, In(&SOURCE_NAME)]))]),
    (Go::CoreV1SecretKeySelector, &[("key", All(&[Set, In(&CONFIG_KEY)])), ("name", SET_SUBDOMAIN)]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1EnvFromSource => _ = site.require_one_of(&["configMapRef", "secretRef"]),
        Go::CoreV1EnvVarSource => source(site),
        Go::CoreV1ObjectFieldSelector => field_path(site),
        Go::CoreV1ResourceFieldSelector => resource(site),
        _ => {}
    }
}

fn source(site: &mut Site<'_, '_>) {
    const UNGATED: [&str; 4] = ["configMapKeyRef", "fieldRef", "resourceFieldRef", "secretKeyRef"];
    if !site.has("fileKeyRef") {
        site.require_one_of(&UNGATED);
    } else {
        // These releases drop `fileKeyRef`, and then miss a source.
        site.require_one_of(&UNGATED).advising("Use fileKeyRef only from 1.35 on.").only_in(Versions::until(34));
    }
}

fn is_in_variable(site: &Site<'_, '_>) -> bool {
    site.path.0.iter().rev().nth(1) == Some(&Step::Key("valueFrom"))
}

fn field_path(site: &mut Site<'_, '_>) {
    let path = site.text("fieldPath");
    let allowed: &[&str] = if is_in_variable(site) { &IN_VARIABLE } else { &IN_FILE };
    let is_valid = match path.strip_suffix("']").and_then(|path| path.split_once("['")) {
        Some(("metadata.annotations", key)) => is_qualified_name(&key.to_lowercase()),
        Some(("metadata.labels", key)) => is_qualified_name(key),
        // `spec.host` is an old name of `spec.nodeName`.
        _ => path.is_empty() || allowed.contains(&if path == "spec.host" { "spec.nodeName" } else { path }),
    };
    let one_key = ["metadata.annotations", "metadata.labels"].into_iter().find(|map| path.starts_with(map));
    match one_key {
        _ if is_valid => {}
        Some(map) => {
            site.must_be("fieldPath", format_args!("{map}['KEY'], with a valid key"), &[])
                .advising("Put one key in square brackets and single quotes.");
        }
        None => _ = site.must_be_among("fieldPath", allowed, &[]),
    }
}

fn resource(site: &mut Site<'_, '_>) {
    let name = site.text("resource");
    if !is_in_variable(site) {
        site.require("containerName", "in a volume", &[]);
    }
    if !name.is_empty()
        && !RESOURCES.contains(&name)
        && !name.starts_with("limits.hugepages-")
        && !name.starts_with("requests.hugepages-")
    {
        site.must_be_among("resource", &RESOURCES, &[]);
        return;
    }
    let divisor = site.get("divisor");
    let Some(amount) = amounts::of(divisor).filter(|amount| *amount != 0) else { return };
    // The server compares the shortest spelling, which keeps to the binary or the decimal units as written.
    let text = divisor.text().trim();
    let base: i128 = if text.ends_with('i') { 1024 } else { 1000 };
    let has_exponent = text.trim_end_matches(|c: char| c.is_ascii_digit() || "+-".contains(c)).ends_with(['e', 'E'])
        && text.ends_with(|c: char| c.is_ascii_digit());
    let (is_valid, allowed) = if name.ends_with(".cpu") {
        (amount == 1 && !has_exponent, "1m or 1")
    } else {
        (
            (0..=6).any(|power| amount == ONE * base.pow(power)) && !has_exponent,
            "1, or one whole unit such as 1M or 1Mi",
        )
    };
    if !is_valid && amount != ONE {
        site.must_be("divisor", format_args!("{allowed} for this resource"), &["resource"]);
    }
}
