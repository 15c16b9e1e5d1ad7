//! Security contexts, and what a pod's operating system allows in them.

use write_guard_server::formats::{Format, format, is_dns_label};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;

use super::surroundings::each_container;
use crate::built_in::need::Need::{All, Among, Declared, Filled, In, Longest, Only, Set};
use crate::built_in::need::{CHOSEN, FieldTable, ID, SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::is_label_with_underscores;
use crate::built_in::syntax::paths::RELATIVE;

static SYSCTL: Format = format(
    "",
    |name| name.len() <= 253 && name.split(['.', '/']).all(is_label_with_underscores),
    "a name in lower case such as net.core.somaxconn",
);
static UNPADDED: Format = format("", |name| !name.is_empty() && name == name.trim(), "a name without blanks around it");
static WINDOWS_USER: Format =
    format("", is_windows_user, "a Windows user's name, after an optional domain and backslash");

#[rustfmt::skip]
const LINUX_ONLY_IN_CONTAINER: [&str; 10] = [
    "allowPrivilegeEscalation", "appArmorProfile", "capabilities", "privileged", "procMount", "readOnlyRootFilesystem",
    "runAsGroup", "runAsUser", "seLinuxOptions", "seccompProfile",
];

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1AppArmorProfile, &[("localhostProfile", All(&[In(&UNPADDED), Longest(4095)])), ("type", CHOSEN)]),
    (Go::CoreV1PodOS, &[("name", All(&[Set, Among(&["linux", "windows"])]))]),
    (Go::CoreV1PodSecurityContext, &[
        ("fsGroup", ID),
        ("fsGroupChangePolicy", Declared),
        ("runAsGroup", ID),
        ("runAsUser", ID),
        ("seLinuxChangePolicy", All(&[
            Among(&["MountOption", "Recursive"]),
            Only(Versions::until(36), &Among(&["Recursive"])),
        ])),
        ("supplementalGroups", ID),
        ("supplementalGroupsPolicy", Among(&["Merge", "Strict"])),
    ]),
    (Go::CoreV1SeccompProfile, &[("localhostProfile", In(&RELATIVE)), ("type", CHOSEN)]),
    (Go::CoreV1SecurityContext, &[("procMount", Declared), ("runAsGroup", ID), ("runAsUser", ID)]),
    (Go::CoreV1Sysctl, &[("name", All(&[Set, In(&SYSCTL)]))]),
    (Go::CoreV1WindowsSecurityContextOptions, &[
        ("gmsaCredentialSpec", All(&[Filled, Longest(64 << 10)])),
        ("gmsaCredentialSpecName", SUBDOMAIN),
        ("runAsUserName", In(&WINDOWS_USER)),
    ]),
];

fn is_windows_user(text: &str) -> bool {
    let (domain, user) = text.split_once('\\').map_or((None, text), |(domain, user)| (Some(domain), user));
    let is_short_name = |domain: &str| {
        (1..=15).contains(&domain.chars().count())
            && !domain.starts_with('.')
            && !domain.contains(|c| r#"/:*?"<>|"#.contains(c))
    };
    let is_dns_name = |domain: &str| domain.len() < 256 && domain.to_ascii_lowercase().split('.').all(is_dns_label);
    !text.contains(|c: char| c.is_ascii_control())
        && domain.is_none_or(|domain| is_short_name(domain) || is_dns_name(domain))
        && user.len() <= 104
        && user.contains(|c| c != '.' && c != ' ')
        && !user.contains(|c| r#""/\:;|=,+*?<>@[]"#.contains(c))
}

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1AppArmorProfile | Go::CoreV1SeccompProfile
            if site.text("type") == "Localhost" && !site.has("localhostProfile") =>
        {
            site.require("localhostProfile", "where type is Localhost", &["type"]);
        }
        Go::CoreV1PodSpec => {
            operating_system(site);
            host_namespaces(site);
            host_process(site);
        }
        Go::CoreV1SecurityContext if site.get("allowPrivilegeEscalation") == Json::Bool(false) => {
            // The server looks only for this spelling, which no runtime takes.
            site.each("capabilities.add", |capability| {
                if capability.text("") == "CAP_SYS_ADMIN" {
                    capability
                        .forbid("", "where allowPrivilegeEscalation is false", &[])
                        .advising("Remove it, or allow privilege escalation.");
                }
            });
        }
        _ => {}
    }
}

/// The table of unions has the rest of what an operating system excludes in the pod's own context.
fn operating_system(spec: &mut Site<'_, '_>) {
    let (forbidden, when): (&[&str], _) = match spec.text("os.name") {
        "linux" => (&["windowsOptions"], "in a Linux pod"),
        "windows" => (&LINUX_ONLY_IN_CONTAINER, "in a Windows pod"),
        _ => return,
    };
    each_container(spec, |container| {
        container.within("securityContext", &mut |context| {
            forbidden.iter().for_each(|key| _ = context.forbid(key, when, &[]))
        });
    });
    if spec.text("os.name") == "windows" {
        for key in
            ["hostIPC", "hostPID", "securityContext.seLinuxChangePolicy", "securityContext.supplementalGroupsPolicy"]
        {
            spec.forbid(key, when, &[]);
        }
    }
}

fn host_namespaces(spec: &mut Site<'_, '_>) {
    let (has_network, has_ipc) = (spec.is_true("hostNetwork"), spec.is_true("hostIPC"));
    spec.each("securityContext.sysctls", |sysctl| {
        let name = sysctl.text("name").replace('/', ".");
        let of_kernel = name.strip_prefix("kernel.").unwrap_or_default();
        let is_of_ipc = name.starts_with("fs.mqueue.")
            || matches!(
                of_kernel,
                "sem"
                    | "shm"
                    | "shmall"
                    | "shmmax"
                    | "shmmni"
                    | "shm_rmid_forced"
                    | "msg"
                    | "msgmax"
                    | "msgmnb"
                    | "msgmni"
            );
        let shared = [("hostNetwork", has_network && name.starts_with("net.")), ("hostIPC", has_ipc && is_of_ipc)];
        if let Some((key, _)) = shared.iter().find(|(_, is_shared)| *is_shared) {
            sysctl.forbid("name", format_args!("where {key} is true"), &[]).advising("Set it on the node instead.");
        }
    });
    if spec.get("hostUsers") != Json::Bool(false) {
        each_container(spec, |container| {
            if container.text("securityContext.procMount") == "Unmasked" {
                container
                    .forbid("securityContext.procMount", "unless hostUsers is false", &["^^hostUsers"])
                    .advising("Set hostUsers to false, or remove it.");
            }
        });
    }
}

/// A pod has either only host processes or none.
fn host_process(spec: &mut Site<'_, '_>) {
    const KEY: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = spec.get(KEY);
    let containers = ["initContainers", "containers"].into_iter().flat_map(|list| spec.get(list).items());
    let of_containers = containers.map(|container| container.at(KEY));
    if !of_pod.is_true() && !of_containers.into_iter().any(Json::is_true) {
        return;
    }
    each_container(spec, |container| {
        let own = container.get(KEY);
        if own.is_set() && of_pod.is_set() && own != of_pod
            || !own.is_set() && !of_pod.is_set()
            || own == Json::Bool(false) && !of_pod.is_set()
        {
            container
                .must_be(KEY, "the same in the pod and in all of its containers", &[])
                .advising("Set it only in the pod's securityContext.");
        }
    });
    if !spec.is_true("hostNetwork") {
        spec.must_be("hostNetwork", "true in a pod of host processes", &[]).near(Json::Bool(true));
    }
}
