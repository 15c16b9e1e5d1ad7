//! The checks that the level `restricted` adds.

use write_guard_server::metadata::SECCOMP_OF_POD;
use write_guard_server::shape::Shape;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use super::inspection::{ALWAYS, Inspection, RESTRICTED_CAPABILITIES, SECCOMP_FIELD, Span, since};
use super::template::Place;

#[rustfmt::skip]
const VOLUME_TYPES: [&str; 9] = [
    "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret",
];

/// From this version on, a Windows pod need not have the settings that only Linux knows.
const WINDOWS_EXEMPT: u64 = 25;

pub(super) fn check(pod: &mut Inspection<'_, '_>) {
    volumes(pod);
    users(pod);
    let is_windows = pod.spec.value.at("os.name").text() == "windows";
    let on_linux = |first| if is_windows { first..WINDOWS_EXEMPT } else { since(first) };
    for switch in pod.in_containers("allowPrivilegeEscalation") {
        if switch.value != Json::Bool(false) {
            let remedy = "Set allowPrivilegeEscalation: false in the container's securityContext.";
            pod.forbid(on_linux(8), &switch, "it must be false", remedy);
        }
    }
    capabilities(pod, &on_linux(RESTRICTED_CAPABILITIES));
    if let Some(unset) = unless_stated(pod, "seccompProfile") {
        // The server refuses a pod whose field and annotation differ.
        let remedy = match pod.template.pod.at("metadata.annotations").member(SECCOMP_OF_POD) {
            Some(_) => {
                "Set seccompProfile: {type: RuntimeDefault} in the pod's securityContext, in place of the annotation."
            }
            None => "Set seccompProfile: {type: RuntimeDefault} in the pod's securityContext.",
        };
        let demand = "the pod or each container must have one of type RuntimeDefault or Localhost";
        pod.forbid(on_linux(SECCOMP_FIELD), &unset, demand, remedy);
    }
}

fn volumes(pod: &mut Inspection<'_, '_>) {
    let declared = Shape::of_kind("", "v1", "Pod").unwrap_or_default().at(&Path::of("spec.volumes")).items();
    for volume in pod.template.volumes() {
        // The server prunes a misspelt type, and makes an emptyDir of a volume that has none.
        let is_type =
            |&&(key, value): &&(&str, Json<'_>)| key != "name" && value.is_set() && declared.member(key).is_some();
        let types: Vec<_> = volume.value.members().iter().filter(is_type).map(|(key, _)| *key).collect();
        if let Some(first) = types.first().filter(|_| !types.iter().any(|key| VOLUME_TYPES.contains(key))) {
            let demand = format!("a volume's type must be one of {}", VOLUME_TYPES.join(", "));
            pod.forbid(ALWAYS, &volume.member(first), demand, "Use an emptyDir, or mount the storage through a claim.");
        }
    }
}

fn users(pod: &mut Inspection<'_, '_>) {
    const NON_ROOT: &str =
        "Set runAsNonRoot: true in the pod's securityContext, and run the image as a user other than 0.";
    let span = pod.unless_in_user_namespace(ALWAYS);
    for switch in pod.in_pod_and_containers("runAsNonRoot") {
        if switch.value.is_set() && !switch.value.is_true() {
            pod.forbid(
                span.clone(),
                &switch,
                "it must be true",
                "Set it to true, and run the image as a user other than 0.",
            );
        }
    }
    if let Some(unset) = unless_stated(pod, "runAsNonRoot") {
        pod.forbid(span, &unset, "it must be true for the pod, or for each container", NON_ROOT);
    }
    for user in pod.in_pod_and_containers("runAsUser").iter().filter(|user| user.value.int() == Some(0)) {
        let span = pod.unless_in_user_namespace(since(23));
        pod.forbid(span, user, "it must not be 0", "Use another user, such as 65532.");
    }
}

fn capabilities(pod: &mut Inspection<'_, '_>, span: &Span) {
    for capabilities in pod.in_containers("capabilities") {
        let dropped = capabilities.at("drop");
        if !dropped.value.items().contains(&Json::Text("ALL")) {
            let remedy = "Set capabilities: {drop: [ALL]} in the container's securityContext.";
            pod.forbid(span.clone(), &dropped, "it must include ALL, in capitals", remedy);
        }
        for added in capabilities.items("add").iter().filter(|added| added.value.text() != "NET_BIND_SERVICE") {
            let remedy = "Remove it, or run the pod in a namespace with a lower level.";
            pod.forbid(span.clone(), added, "only NET_BIND_SERVICE may be added", remedy);
        }
    }
}

/// Returns the place of a setting in the pod, if neither the pod nor all of its containers have it.
fn unless_stated<'a>(pod: &Inspection<'_, 'a>, key: &'a str) -> Option<Place<'a>> {
    let in_pod = pod.spec.at("securityContext").at(key);
    (!in_pod.value.is_set() && pod.in_containers(key).iter().any(|own| !own.value.is_set())).then_some(in_pod)
}
