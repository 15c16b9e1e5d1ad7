//! Containers, with their ports, mounts, probes and hooks.

use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;

use super::resources;
use super::surroundings::Surroundings;
use crate::built_in::need::Need::{All, Among, AtMost, Declared, In, Only, Port, Set};
use crate::built_in::need::{COUNT, FieldTable, POSITIVE, SET_LABEL, SET_PORT};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::{HEADER, PORT_NAME};
use crate::built_in::syntax::paths::{RELATIVE, WITHOUT_PARENT};

/// The releases in which only an init container may have a `restartPolicy`, and only `Always`.
const WITHOUT_RESTART_RULES: Versions = Versions::until(33);
const VOLUME_LISTS: &[&str] = &["^^^^volumes.name", "^^^^^^volumeClaimTemplates.metadata.name"];

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1Container, &[
        ("image", Set),
        ("imagePullPolicy", Declared),
        ("name", SET_LABEL),
        ("restartPolicy", Among(&["Always", "Never", "OnFailure"])),
        ("restartPolicyRules", AtMost(20)),
        ("terminationMessagePolicy", Declared),
    ]),
    (Go::CoreV1ContainerPort, &[
        ("containerPort", SET_PORT),
        ("hostPort", Port),
        ("name", In(&PORT_NAME)),
        ("protocol", Declared),
    ]),
    (Go::CoreV1ContainerResizePolicy, &[
        ("resourceName", All(&[Set, Among(&["cpu", "memory"])])),
        ("restartPolicy", All(&[Set, Among(&["NotRequired", "RestartContainer"])])),
    ]),
    (Go::CoreV1ContainerRestartRule, &[
        ("action", All(&[Set, Among(&["Restart", "RestartAllContainers"]), Only(Versions::until(35), &Among(&["Restart"]))])),
        ("exitCodes", Set),
    ]),
    (Go::CoreV1ContainerRestartRuleOnExitCodes, &[
        ("operator", All(&[Set, Among(&["In", "NotIn"])])),
        ("values", AtMost(255)),
    ]),
    (Go::CoreV1ExecAction, &[("command", Set)]),
    (Go::CoreV1GRPCAction, &[("port", SET_PORT)]),
    (Go::CoreV1HTTPGetAction, &[("port", SET_PORT), ("scheme", Declared)]),
    (Go::CoreV1HTTPHeader, &[("name", All(&[Set, In(&HEADER)]))]),
    (Go::CoreV1Probe, &[
        ("failureThreshold", COUNT),
        ("initialDelaySeconds", COUNT),
        ("periodSeconds", COUNT),
        ("successThreshold", COUNT),
        ("terminationGracePeriodSeconds", POSITIVE),
        ("timeoutSeconds", COUNT),
    ]),
    (Go::CoreV1SleepAction, &[("seconds", All(&[COUNT, Only(Versions::until(32), &Set)]))]),
    (Go::CoreV1TCPSocketAction, &[("port", SET_PORT)]),
    (Go::CoreV1VolumeDevice, &[("devicePath", All(&[Set, In(&WITHOUT_PARENT)])), ("name", Set)]),
    (Go::CoreV1VolumeMount, &[
        ("mountPath", Set),
        ("mountPropagation", Declared),
        ("name", Set),
        ("recursiveReadOnly", Among(&["Disabled", "Enabled", "IfPossible"])),
        ("subPath", In(&RELATIVE)),
        ("subPathExpr", In(&RELATIVE)),
    ]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1LifecycleHandler => _ = site.require_one_of(&["exec", "httpGet", "sleep", "tcpSocket"]),
        Go::CoreV1Probe => _ = site.require_one_of(&["exec", "grpc", "httpGet", "tcpSocket"]),
        Go::CoreV1VolumeMount
            if matches!(site.text("recursiveReadOnly"), "Enabled" | "IfPossible") && !site.is_true("readOnly") =>
        {
            site.forbid("recursiveReadOnly", "unless readOnly is true", &["readOnly"])
                .advising("Set readOnly, or remove it.");
        }
        _ => {}
    }
}

/// Checks the container that is the site against its pod.
pub(super) fn in_pod<'a>(site: &mut Site<'_, 'a>, pod: &Surroundings<'a>, is_init: bool) {
    volumes(site, pod);
    restarts(site, pod, is_init);
    resources::of_container(site, pod);
    if is_init && site.text("restartPolicy") != "Always" {
        for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            site.forbid(key, "in an init container that is no sidecar", &["restartPolicy"])
                .advising("Remove it, or make the container a sidecar with restartPolicy: Always.");
        }
    }
    for key in ["livenessProbe.successThreshold", "startupProbe.successThreshold"] {
        if site.int(key) > Some(1) {
            site.must_be(key, "1 in this probe", &[]).near(Json::Int(1));
        }
    }
    site.forbid("readinessProbe.terminationGracePeriodSeconds", "in a readiness probe", &[]);
    let grace = pod.spec.get("terminationGracePeriodSeconds");
    let grace = if grace.is_set() { grace.int() } else { Some(30) };
    for key in ["lifecycle.postStart.sleep.seconds", "lifecycle.preStop.sleep.seconds"] {
        if let Some(grace) = grace.filter(|grace| site.int(key) > Some(*grace)) {
            site.must_be(
                key,
                format_args!("at most the pod's terminationGracePeriodSeconds, {grace}"),
                &["^^terminationGracePeriodSeconds"],
            )
            .advising("Sleep for less, or raise terminationGracePeriodSeconds.");
        }
    }
}

fn volumes<'a>(site: &mut Site<'_, 'a>, pod: &Surroundings<'a>) {
    let is_privileged = site.is_true("securityContext.privileged");
    let is_of_type =
        |name, types: &[&str]| pod.volumes.get(name).map(|volume| types.iter().any(|key| volume.get(key).is_set()));
    site.each("volumeMounts", |mount| {
        mount.require_listed("name", "a volume", &pod.volume_names, VOLUME_LISTS);
        if mount.text("mountPropagation") == "Bidirectional" && !is_privileged {
            mount
                .refuse("mountPropagation", "only a privileged container may have that")
                .reading(&["^^securityContext.privileged"])
                .advising("Use HostToContainer, or set securityContext.privileged.");
        }
    });
    site.each("volumeDevices", |device| {
        device.require_listed("name", "a volume", &pod.volume_names, VOLUME_LISTS);
        if is_of_type(device.text("name"), &["ephemeral", "persistentVolumeClaim"]) == Some(false) {
            device
                .must_be("name", "the name of a persistentVolumeClaim or ephemeral volume", &[])
                .advising("Use volumeMounts for other volumes.");
        }
    });
    if pod.spec.get("hostUsers") == Json::Bool(false) {
        site.forbid("volumeDevices", "where hostUsers is false", &[]).only_in(Versions::since(34));
    }
    site.each("env", |variable| {
        variable.within("valueFrom.fileKeyRef", &mut |file| {
            let is_in_directory = is_of_type(file.text("volumeName"), &["emptyDir"]);
            let has_default_type =
                pod.volumes.get(file.text("volumeName")).is_some_and(|volume| volume.members().len() == 1);
            if is_in_directory != Some(true) && !has_default_type {
                file.must_be("volumeName", "the name of an emptyDir volume", &["^^^^^^volumes.name"]);
            }
        });
    });
}

fn restarts(site: &mut Site<'_, '_>, pod: &Surroundings<'_>, is_init: bool) {
    let is_sidecar = is_init && site.text("restartPolicy") == "Always";
    if !is_init {
        site.forbid("restartPolicy", "outside initContainers", &[]).only_in(WITHOUT_RESTART_RULES);
    } else if site.has("restartPolicy") && !is_sidecar {
        site.must_be_among("restartPolicy", &["Always"], &[]).only_in(WITHOUT_RESTART_RULES);
    }
    if is_sidecar {
        site.forbid("restartPolicyRules", "in a sidecar", &["restartPolicy"]).only_in(Versions::until(35));
    } else if site.has("restartPolicyRules") {
        site.require("restartPolicy", "with restartPolicyRules", &[]).only_in(Versions::since(35));
    }
    let never_restarts = pod.spec.get("restartPolicy").text() == "Never";
    site.each("resizePolicy", |policy| {
        let is_restart = policy.text("restartPolicy") == "RestartContainer";
        if is_restart && never_restarts {
            policy
                .must_be("restartPolicy", "NotRequired in a pod that never restarts", &[])
                .near(Json::Text("NotRequired"));
        } else if is_restart && is_init && !is_sidecar {
            policy
                .must_be("restartPolicy", "NotRequired in an init container that is no sidecar", &["^^restartPolicy"])
                .near(Json::Text("NotRequired"))
                .only_in(Versions::since(36));
        }
    });
}
