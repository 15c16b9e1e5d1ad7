//! The checks of the level `baseline`. Where `restricted` has a stricter form of one, only that is reported.

use write_guard_server::metadata::{APP_ARMOR_PREFIX, SECCOMP_OF_POD, SECCOMP_PREFIX};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;

use super::inspection::{ALWAYS, Inspection, RESTRICTED_CAPABILITIES, SECCOMP_FIELD, since};
use super::policy::Level;
use super::template::Place;

#[rustfmt::skip]
const CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP", "SETGID",
    "SETPCAP", "SETUID", "SYS_CHROOT",
];

/// The allowed sysctls, each with the first version that allows it.
const SYSCTLS: [(&str, u64); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.tcp_wmem", 32),
];

/// The allowed SELinux types, each with the first version that allows it.
const SELINUX_TYPES: [(&str, u64); 4] =
    [("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];

/// An older release drops `procMount`.
const KEEPING_PROC_MOUNT: Versions = Versions::since(33);

const REMOVE: &str = "Remove it, or run the pod in a namespace whose level is privileged.";

pub(super) fn check(pod: &mut Inspection<'_, '_>) {
    host_access(pod);
    host_ports(pod);
    probe_hosts(pod);
    capabilities(pod);
    profiles(pod);
    profile_annotations(pod);
    selinux(pod);
    proc_mount(pod);
    for name in pod.spec.items("securityContext.sysctls").iter().map(|sysctl| sysctl.at("name")) {
        unless_listed(pod, &name, &SYSCTLS);
    }
}

fn host_access(pod: &mut Inspection<'_, '_>) {
    let namespaces = ["hostNetwork", "hostPID", "hostIPC"].map(|key| pod.spec.at(key)).to_vec();
    let switches =
        [namespaces, pod.in_containers("privileged"), pod.in_pod_and_containers("windowsOptions.hostProcess")];
    for switch in switches.iter().flatten().filter(|switch| switch.value.is_true()) {
        pod.forbid(ALWAYS, switch, "it must be false or unset", REMOVE);
    }
    if pod.policy.level == Level::Baseline {
        for source in pod.template.volumes().iter().map(|volume| volume.at("hostPath")) {
            if source.value.is_set() {
                let remedy = "Use an emptyDir or a claim, or run the pod in a namespace whose level is privileged.";
                pod.forbid(ALWAYS, &source, "a volume may be of any type but hostPath", remedy);
            }
        }
    }
}

fn host_ports(pod: &mut Inspection<'_, '_>) {
    let is_on_host = pod.spec.value.get("hostNetwork").is_true();
    for port in pod.containers.iter().flat_map(|container| container.items("ports")).collect::<Vec<_>>() {
        let [stated, own] = ["hostPort", "containerPort"].map(|key| port.at(key));
        if stated.value.int().is_some_and(|number| number != 0) {
            pod.forbid(ALWAYS, &stated, "it must be 0 or unset", "Remove it, and reach the pod through a Service.");
        } else if is_on_host && !own.value.is_zero() {
            let demand = "hostNetwork makes it a host port, and none is allowed";
            pod.forbid(ALWAYS, &own, demand, "Remove hostNetwork, and reach the pod through a Service.");
        }
    }
}

fn probe_hosts(pod: &mut Inspection<'_, '_>) {
    const HANDLERS: [&str; 5] =
        ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
    let handlers: Vec<_> =
        pod.containers.iter().flat_map(|container| HANDLERS.map(|keys| container.at(keys))).collect();
    for host in handlers.iter().flat_map(|handler| ["httpGet.host", "tcpSocket.host"].map(|keys| handler.at(keys))) {
        if !host.value.text().is_empty() {
            let remedy = "Remove it, so that the pod's own address is used. A Host header belongs in httpHeaders.";
            pod.forbid(since(34), &host, "it must be unset", remedy);
        }
    }
}

fn capabilities(pod: &mut Inspection<'_, '_>) {
    let end = if pod.policy.level == Level::Baseline { u64::MAX } else { RESTRICTED_CAPABILITIES };
    for added in pod.in_containers("capabilities").iter().flat_map(|capabilities| capabilities.items("add")) {
        if !CAPABILITIES.contains(&added.value.text()) {
            pod.forbid(0..end, &added, format!("it must be one of {}", CAPABILITIES.join(", ")), REMOVE);
        }
    }
}

fn profiles(pod: &mut Inspection<'_, '_>) {
    for (keys, span) in [("appArmorProfile.type", ALWAYS), ("seccompProfile.type", since(SECCOMP_FIELD))] {
        for kind in pod.in_pod_and_containers(keys).iter().filter(|kind| kind.value.is_set()) {
            if !matches!(kind.value.text(), "RuntimeDefault" | "Localhost") {
                pod.forbid(span.clone(), kind, "it must be RuntimeDefault or Localhost", "Set it to RuntimeDefault.");
            }
        }
    }
}

fn profile_annotations(pod: &mut Inspection<'_, '_>) {
    let annotations = pod.template.at("metadata.annotations");
    for &(key, value) in annotations.value.members() {
        let is_of_container = |name| pod.containers.iter().any(|container| container.value.get("name").text() == name);
        let is_seccomp = key == SECCOMP_OF_POD || key.strip_prefix(SECCOMP_PREFIX).is_some_and(is_of_container);
        let (span, also_allowed) = match is_seccomp {
            true => (0..SECCOMP_FIELD, "docker/default"),
            false if key.starts_with(APP_ARMOR_PREFIX) => (ALWAYS, ""),
            false => continue,
        };
        let profile = value.text();
        if profile != "runtime/default" && profile != also_allowed && !profile.starts_with("localhost/") {
            let demand = "it must be runtime/default, or begin with localhost/";
            pod.forbid(span, &annotations.member(key), demand, "Set it to runtime/default.");
        }
    }
}

fn selinux(pod: &mut Inspection<'_, '_>) {
    for options in pod.in_pod_and_containers("seLinuxOptions") {
        unless_listed(pod, &options.at("type"), &SELINUX_TYPES);
        for part in ["user", "role"].map(|key| options.at(key)).iter().filter(|part| !part.value.text().is_empty()) {
            pod.forbid(ALWAYS, part, "it must be unset", REMOVE);
        }
    }
}

fn proc_mount(pod: &mut Inspection<'_, '_>) {
    let span = if pod.policy.level == Level::Baseline { pod.unless_in_user_namespace(ALWAYS) } else { ALWAYS };
    for mount in pod.in_containers("procMount") {
        if mount.value.is_set() && mount.value != Json::Text("Default") {
            pod.forbid_in(KEEPING_PROC_MOUNT, span.clone(), &mount, "it must be Default or unset", REMOVE);
        }
    }
}

/// Forbids a text until the version that first allows it.
fn unless_listed<'a>(pod: &mut Inspection<'_, 'a>, place: &Place<'a>, allowed: &[(&str, u64)]) {
    match allowed.iter().find(|(name, _)| *name == place.value.text()) {
        _ if place.value.text().is_empty() => {}
        Some(&(_, first)) => {
            let remedy = "Remove it, or raise the Namespace's enforce-version on a server that is new enough.";
            pod.forbid(0..first, place, format!("it is allowed only from version v1.{first} of the policy"), remedy);
        }
        None => {
            let known = pod.policy.version.min(Versions::OLDEST.into());
            let names: Vec<_> = allowed.iter().filter(|(_, first)| *first <= known).map(|(name, _)| *name).collect();
            pod.forbid(ALWAYS, place, format!("it must be one of {}", names.join(", ")), REMOVE);
        }
    }
}
