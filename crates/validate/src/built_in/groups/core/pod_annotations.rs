//! The annotations of pods and pod templates that the server reads.

use std::cell::LazyCell;
use std::collections::HashMap;

use write_guard_server::formats::{Format, format};
use write_guard_server::metadata::{APP_ARMOR_PREFIX, SECCOMP_OF_POD, SECCOMP_PREFIX};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::unions::STATEFUL_SET_TEMPLATES;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;

use crate::built_in::need::Need::In;
use crate::built_in::site::Site;
use crate::built_in::syntax::paths::RELATIVE;

static SECCOMP: Format = format(
    "",
    |profile| {
        matches!(profile, "runtime/default" | "docker/default" | "unconfined")
            || profile.strip_prefix("localhost/").is_some_and(RELATIVE.holds)
    },
    "runtime/default, unconfined, or localhost/ and a relative path",
);
static APP_ARMOR: Format = format(
    "",
    |profile| matches!(profile, "" | "runtime/default" | "unconfined") || profile.starts_with("localhost/"),
    "runtime/default, unconfined, or localhost/ and a name",
);
static COST: Format = format(
    "",
    |cost| cost.parse::<i32>().is_ok() && (cost == "0" || !cost.starts_with(['0', '+'])),
    "a whole number of 32 bits, without a plus or leading zeros",
);
static JSON_LIST: Format = format(
    "",
    |text| text.is_empty() || serde_json::from_str::<Option<Vec<Option<serde_json::Map<_, _>>>>>(text).is_ok(),
    "a JSON list of objects",
);

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    if !matches!(site.shape.go_struct(), Go::CoreV1Pod | Go::CoreV1PodTemplateSpec) {
        return;
    }
    let spec = site.get("spec");
    // Looking a container up for each of very many annotations would take quadratic time.
    let containers = LazyCell::new(|| {
        let all =
            ["initContainers", "containers", "ephemeralContainers"].into_iter().flat_map(|list| spec.get(list).items());
        all.map(|container| (container.get("name").text(), *container)).collect::<HashMap<_, _>>()
    });
    site.each_member("metadata.annotations", |key, annotation| {
        if let Some(name) = key.strip_prefix(APP_ARMOR_PREFIX) {
            annotation.must_meet(In(&APP_ARMOR));
            match containers.get(name) {
                None => {
                    annotation
                        .refuse("", "its key must end in the name of a container")
                        .reading(&["^^^spec.containers.name", "^^^spec.initContainers.name"])
                        .about_key(|_| true)
                        .advising("Name a container there, or remove it.");
                }
                Some(_) if spec.at("os.name").text() == "windows" => {}
                Some(container) => {
                    let profiles = [*container, spec].map(|holder| holder.at("securityContext.appArmorProfile"));
                    agrees_with(annotation, profiles.into_iter().find(|profile| profile.is_set()).unwrap_or_default());
                }
            }
        } else if let Some(name) = key.strip_prefix(SECCOMP_PREFIX) {
            annotation.must_meet(In(&SECCOMP));
            agrees_with(
                annotation,
                containers.get(name).copied().unwrap_or_default().at("securityContext.seccompProfile"),
            );
        }
        match key {
            SECCOMP_OF_POD => {
                annotation.must_meet(In(&SECCOMP));
                agrees_with(annotation, spec.at("securityContext.seccompProfile"));
            }
            "controller.kubernetes.io/pod-deletion-cost" => annotation.must_meet(In(&COST)),
            "scheduler.alpha.kubernetes.io/tolerations" => annotation.must_meet(In(&JSON_LIST)),
            "kubernetes.io/config.mirror" if spec.get("nodeName").text().is_empty() => {
                annotation
                    .refuse("", "a mirror pod must have a nodeName")
                    .advising("Remove it: only a kubelet makes mirror pods.");
            }
            _ => {}
        }
    });
}

/// Checks that the annotation which is the site names the same profile as the field that has replaced it.
fn agrees_with(annotation: &mut Site<'_, '_>, profile: Json<'_>) {
    let value = annotation.text("");
    let agrees = match profile.get("type").text() {
        "Unconfined" => value == "unconfined",
        "RuntimeDefault" => matches!(value, "runtime/default" | "docker/default"),
        "Localhost" => value.strip_prefix("localhost/") == Some(profile.get("localhostProfile").text()),
        _ => true,
    };
    let kind = annotation.root.go_struct;
    if !agrees && (annotation.is_create() || kind != Go::CoreV1Pod) {
        annotation
            .must_be("", "the same profile as in the securityContext", &[])
            .advising("Remove the annotation.")
            .only_in(if kind == Go::AppsV1StatefulSet { STATEFUL_SET_TEMPLATES } else { Versions::ALL });
    }
}
