//! Decides whether a document is a Kubernetes object, or something else that is to be skipped.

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
pub enum DocumentClass {
    /// A Kubernetes object, or an attempt at one.
    Object,
    /// A file that configures some tool, and is not meant for an API server.
    Configuration,
    /// It has an `apiVersion` and a `kind` that are not known here, and no other part of an object.
    UnknownType,
    /// Anything else, such as a chart's values.
    Other,
}

/// Classifies a document by its top-level members. `text` is its source text, or empty for an item of a nested list.
pub fn document(members: &Members<'_>, text: &str) -> DocumentClass {
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| members.text(key).unwrap_or_default());
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let local = members.members("metadata").members("annotations").text("config.kubernetes.io/local-config");
    if group == "kustomize.config.k8s.io" || api_version == "builtin" || local.is_some_and(|value| value != "false") {
        return DocumentClass::Configuration;
    }
    let has_like = |key| members.has(key) || members.keys().any(|own| own != key && is_like(own, key));
    let has_metadata = members.raw("metadata").is_some() || has_like("metadata");
    if api_version.is_empty() || kind.is_empty() {
        // A typo, such as a missing space after the colon, can keep these two from being parsed as keys.
        let begins_a_line =
            |key| text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with([':', '：'])));
        let has_type = ["apiVersion", "kind"].into_iter().all(|key| has_like(key) || begins_a_line(key));
        let has_part_of_type = !api_version.is_empty() || !kind.is_empty();
        let is_attempt = has_type
            || has_part_of_type && has_like("metadata")
            || members.members("metadata").has("name") && members.has("spec");
        return if is_attempt { DocumentClass::Object } else { DocumentClass::Other };
    }
    let is_built_in = || shape::resources().any(|resource| resource.kind == kind) || kind == "List";
    let is_within = |known: &&str| group.strip_suffix(known).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if members.has("metadata") {
        return DocumentClass::Object;
    }
    if CONFIGURATION_GROUPS.iter().any(is_within) || (&*api_version, &*kind) == ("v1", "Config") {
        return DocumentClass::Configuration;
    }
    if has_metadata || is_built_in() {
        return DocumentClass::Object;
    }
    // No CRD can have a group without a dot.
    if !group.contains('.') && (group.is_empty() || !kinds::is_builtin_group(group)) && api_version != "v1" {
        return DocumentClass::Configuration;
    }
    if members.has("spec") || kinds::is_builtin_group(group) {
        return DocumentClass::Object;
    }
    // By convention, the group of an operator's own configuration file begins with `config.`.
    if group.starts_with("config.") { DocumentClass::Configuration } else { DocumentClass::UnknownType }
}

/// Whether a key is a misspelling of a known one. Short keys get no tolerance, because too many short words differ by
/// one letter.
fn is_like(key: &str, known: &'static str) -> bool {
    nearest(key.trim(), [known], if known.len() > 4 { 2 } else { 0 }).is_some()
}

/// Whether a document looks like the rest of an object that a stray `---` has cut off.
pub fn may_be_fragment(json: &str, members: &Members<'_>) -> bool {
    let is_top_level = |key: &str| shape::resources().any(|resource| resource.shape().member(key).is_some());
    !json.starts_with('{') || members.keys().any(is_top_level)
}

/// Whether a bare array has an object among its items.
pub fn holds_objects(array: &str) -> bool {
    let is_object = |item: &str| {
        let members = Members::of(item);
        ["apiVersion", "kind", "metadata"].into_iter().all(|key| members.has(key))
    };
    json::items(array).is_some_and(|items| items.into_iter().any(is_object))
}
