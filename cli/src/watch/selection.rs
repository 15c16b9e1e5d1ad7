//! Which resources the flags ask for.

use anyhow::{Result, bail};
use hyper::StatusCode;
use kube::discovery::Scope;
use write_guard_history::Target;
use write_guard_value::json::Arena;
use write_guard_value::text::nearest;

use crate::args::WatchArgs;
use crate::cluster::connect::Api;
use crate::cluster::resource::{Resource, escaped};

/// The object of a resource, as a history names it.
pub fn target<'a>(resource: &'a Resource, namespace: &'a str, name: &'a str) -> Target<'a> {
    Target { group: &resource.group, resource: &resource.plural, kind: &resource.kind, namespace, name }
}

pub fn is_wanted(args: &WatchArgs, resource: &Resource) -> bool {
    let is_among = |names: &[String]| names.iter().any(|name| is_called(resource, name));
    (resource.is_namespaced || args.namespace.is_none())
        && (args.kinds.is_empty() || is_among(&args.kinds))
        && !is_among(&args.exclude_kinds)
        && !target(resource, "", "").never_counts()
}

/// Whether a name is the kind or the plural, with or without the group.
fn is_called(resource: &Resource, name: &str) -> bool {
    let (name, group) = name.trim().split_once('.').unwrap_or((name.trim(), &resource.group));
    [&resource.kind, &resource.plural].iter().any(|own| own.eq_ignore_ascii_case(name)) && group == resource.group
}

/// Refuses a name in `--kinds` that would watch nothing, since that would look like a quiet cluster.
pub fn check_kinds(args: &WatchArgs, served: &[Resource]) -> Result<()> {
    for name in &args.kinds {
        let mut called = served.iter().filter(|resource| is_called(resource, name));
        let Some(first) = called.clone().next() else {
            let names = served.iter().flat_map(|resource| [resource.kind.as_str(), resource.plural.as_str()]);
            let hint = nearest(name, names, 4).map(|(_, near)| format!(". Did you mean {near}?")).unwrap_or_default();
            bail!("--kinds: the cluster has no kind {name:?} that can be watched{hint}");
        };
        if called.any(|resource| is_wanted(args, resource)) {
            continue;
        } else if target(first, "", "").never_counts() {
            bail!("--kinds: no rule counts the writes to {name}, which repeat by design");
        } else if !first.is_namespaced && args.namespace.is_some() {
            bail!("--kinds: {name} is cluster-scoped, so --namespace leaves it out");
        }
        bail!("--kinds: --exclude-kinds leaves {name} out");
    }
    if !served.iter().any(|resource| is_wanted(args, resource)) {
        bail!("there is no kind to watch");
    }
    Ok(())
}

/// Refuses a namespace that does not exist, whose lists would be empty. A user who may not look it up is believed.
pub async fn check_namespace(api: &Api, namespace: &str) -> Result<()> {
    match api.get(&format!("/api/v1/namespaces/{}", escaped(namespace))).await {
        Err(failure) if failure.is(StatusCode::NOT_FOUND) => {
            bail!("--namespace: the cluster has no namespace {namespace:?}")
        }
        _ => Ok(()),
    }
}

/// The resource that a CRD defines, once it is served. Discovery would learn of it only later.
pub fn defined_by(crd: &str) -> Option<Resource> {
    let arena = Arena::default();
    let crd = arena.skim(crd).ok()?.root;
    let is_established = crd.at("status.conditions").item_with("type", "Established").get("status").text() == "True";
    let served = crd.at("spec.versions").items().iter().filter(|version| version.get("served").is_true());
    // The stored version needs no conversion.
    let version = served.max_by_key(|version| version.get("storage").is_true()).filter(|_| is_established)?;
    let [group, kind, plural] = ["spec.group", "spec.names.kind", "spec.names.plural"].map(|keys| crd.at(keys).text());
    let scope = if crd.at("spec.scope").text() == "Namespaced" { Scope::Namespaced } else { Scope::Cluster };
    Some(Resource::new([group, version.get("name").text(), kind, plural], scope))
}
