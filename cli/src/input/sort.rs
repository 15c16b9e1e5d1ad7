//! Tells what sort of document one is, before it is taken for an object or skipped.

use write_guard_server::{kinds, shape};
use write_guard_value::text::nearest;

use super::json::{self, Members};

/// The groups of files that configure a program, and have an `apiVersion` and a `kind` but no `metadata`.
const CONFIGURATION_GROUPS: [&str; 16] = [
    "admission.k8s.io",
    "apiserver.k8s.io",
    "audit.k8s.io",
    "client.authentication.k8s.io",
    "clusterctl.cluster.x-k8s.io",
    "config.k8s.io",
    "config.kubernetes.io",
    "controller-runtime.sigs.k8s.io",
    "imgpkg.carvel.dev",
    "install.istio.io",
    "k14s.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kubeadm.k8s.io",
    "kudo.dev",
    "kuttl.dev",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// A Kubernetes object, or an attempt at one.
    Object,
    /// It says of itself that it is for some tool, and not for a server.
    Configuration,
    /// It has a type that is not known here, and nothing else of an object.
    Doubtful,
    /// Anything else, such as a chart's values.
    Other,
}

/// `text` is the document as it is written, if it is a whole one.
pub fn of(members: &Members<'_>, text: &str) -> Sort {
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| members.text(key).unwrap_or_default());
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let local = members.members("metadata").members("annotations").text("config.kubernetes.io/local-config");
    if group == "kustomize.config.k8s.io" || api_version == "builtin" || local.is_some_and(|value| value != "false") {
        return Sort::Configuration;
    }
    let has_like = |key| members.has(key) || members.keys().any(|own| own != key && is_like(own, key));
    let has_metadata = members.raw("metadata").is_some() || has_like("metadata");
    if api_version.is_empty() || kind.is_empty() {
        // A slip, such as a missing space after the colon, can leave these without a key of their own.
        let begins_a_line =
            |key| text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with([':', '：'])));
        let has_type = ["apiVersion", "kind"].map(|key| has_like(key) || begins_a_line(key));
        let has_part_of_type = !api_version.is_empty() || !kind.is_empty();
        let is_attempt = has_type == [true; 2]
            || has_part_of_type && has_like("metadata")
            || members.members("metadata").has("name") && members.has("spec");
        return if is_attempt { Sort::Object } else { Sort::Other };
    }
    let is_built_in = || shape::resources().any(|resource| resource.kind == kind) || kind == "List";
    let is_within = |known: &&str| group.strip_suffix(known).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if members.has("metadata") {
        return Sort::Object;
    }
    if CONFIGURATION_GROUPS.iter().any(is_within) || (&*api_version, &*kind) == ("v1", "Config") {
        return Sort::Configuration;
    }
    if has_metadata || is_built_in() {
        return Sort::Object;
    }
    // No CRD can have a group without a dot.
    if !group.contains('.') && (group.is_empty() || !kinds::is_builtin_group(group)) && api_version != "v1" {
        return Sort::Configuration;
    }
    if members.has("spec") || kinds::is_builtin_group(group) {
        return Sort::Object;
    }
    // Operators name the group of their own configuration file so.
    if group.starts_with("config.") { Sort::Configuration } else { Sort::Doubtful }
}

/// Whether a key is a misspelling of a known one. Of short words, too many are one letter apart.
fn is_like(key: &str, known: &'static str) -> bool {
    nearest(key.trim(), [known], if known.len() > 4 { 2 } else { 0 }).is_some()
}

/// Whether a document looks like the rest of an object that a stray `---` has cut off.
pub fn may_be_fragment(json: &str, members: &Members<'_>, is_indented: bool) -> bool {
    let is_top_level = |key: &str| shape::resources().any(|resource| resource.shape().member(key).is_some());
    is_indented || !json.starts_with('{') || members.keys().any(is_top_level)
}

/// Whether a bare array has an object among its items.
pub fn holds_objects(array: &str) -> bool {
    let is_object = |item: &str| {
        let members = Members::of(item);
        ["apiVersion", "kind", "metadata"].into_iter().all(|key| members.has(key))
    };
    json::items(array).is_some_and(|items| items.into_iter().any(is_object))
}
