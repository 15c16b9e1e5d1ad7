//! The ClusterAdmissionPolicy for a set of locks, and the RBAC for its look-ups.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use write_guard_server::kinds::{api_version, is_builtin_group};
use write_guard_value::json::Json;

use super::kinds::{self, KnownKind};
use super::routes::{Resolved, Routes};
use crate::rules::locked_field;
use crate::settings::Settings;
use crate::settings_reader::crds_in;

/// The API server parses no longer expression.
const LONGEST_CONDITION: usize = 100_000;
const RBAC: &str = "rbac.authorization.k8s.io";

/// What a registration needs beside the settings.
pub struct Options<'o> {
    /// The name of the policy, and of its role.
    pub name: &'o str,
    /// The module's image.
    pub module: &'o str,
    /// The namespace and the name of the policy server's service account.
    pub service_account: [&'o str; 2],
    /// The key and the value of a label that a namespace must have for the locks to hold in it.
    pub namespace_label: Option<[&'o str; 2]>,
}

/// Returns the objects to apply. `written` are the same `settings` as the user wrote them, and `crds` define further
/// custom kinds. An error says which lock cannot be registered, and why.
pub fn manifests<'a>(
    settings: &Settings<'a>,
    written: Json<'a>,
    crds: &[Json<'a>],
    options: &Options<'_>,
) -> Result<Vec<Value>, String> {
    let known = kinds::all(settings.versions, &[crds, crds_in(written)].concat());
    let routes = routes(settings, &known)?;
    let condition = routes.tests.join("\n|| ");
    if condition.is_empty() {
        return Err("the settings have no lock that a write could break, so there is nothing to register".into());
    }
    if condition.len() > LONGEST_CONDITION {
        return Err(
            "the locks need a longer match condition than the API server takes. Split them into several files, \
            and give each a --name."
                .into(),
        );
    }
    let lookups = lookups(&routes, &known, crds_in(written));
    let mut spec = Map::from_iter(
        [
            ("module", json!(options.module)),
            ("mode", json!("protect")),
            // Only a validating policy sees what all mutations have made of a write.
            ("mutating", json!(false)),
            ("failurePolicy", json!("Fail")),
            ("backgroundAudit", json!(false)),
            ("settings", lock_settings(written)),
            ("rules", rules(&routes)),
            ("matchConditions", json!([{"name": "may-break-a-lock", "expression": condition}])),
        ]
        .map(|(key, value)| (key.to_owned(), value)),
    );
    if let Some([key, value]) = options.namespace_label {
        // Kubewarden drops `matchLabels` when it adds its own namespace to the selector.
        let selector = json!({"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]});
        spec.insert("namespaceSelector".into(), selector);
    }
    if !lookups.is_empty() {
        spec.insert(
            "contextAwareResources".into(),
            lookups.iter().copied().flat_map(context_aware_resources).collect(),
        );
    }
    let metadata = json!({"name": options.name});
    let policy = json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy", "metadata": metadata, "spec": spec});
    Ok([policy].into_iter().chain(rbac(&lookups, options)).collect())
}

fn routes<'a>(settings: &Settings<'a>, known: &[KnownKind<'a>]) -> Result<Routes<'a>, String> {
    let mut routes = Routes::default();
    for (index, lock) in settings.locks.iter().enumerate() {
        let with_version = |kind| kinds::version_to_register(kind, lock, &settings.locks);
        let kinds = kinds::of_lock(lock, known)
            .and_then(|kinds| kinds.into_iter().map(|kind| Ok((kind, with_version(kind)?))).collect())
            .map_err(|cause| match lock.name {
                "" => format!("locks[{index}]: {cause}"),
                _ => format!("locks[{index}] ({}): {cause}", lock.title()),
            })?;
        let reads_parent = lock.reads_parent() || settings.overrides_locks_by_label();
        routes.add(&Resolved { lock, kinds, releases: settings.versions, reads_parent });
    }
    Ok(routes)
}

/// Gives one rule to all resources that share a group, a version and their operations.
fn rules(routes: &Routes<'_>) -> Value {
    let mut rules = BTreeMap::<_, Vec<&str>>::new();
    for ((group, version, resource), operations) in &routes.endpoints {
        // The server allows nothing beside a wildcard in one rule.
        let wildcard = Some(resource).filter(|resource| resource.starts_with('*'));
        rules.entry((group, version, operations, wildcard)).or_default().push(resource);
    }
    let rule = |((group, version, operations, _), resources)| json!({"apiGroups": [group], "apiVersions": [version], "resources": resources, "operations": operations});
    rules.into_iter().map(rule).collect()
}

/// The settings, without all that is not about locks.
fn lock_settings(written: Json<'_>) -> Value {
    let rule = locked_field::RULE.id;
    let for_locks = |holder: Json<'_>| holder.get("rules").member(rule).map(|action| json!({rule: action.to_value()}));
    let overrides = written.get("overrides").items().iter().filter_map(|entry| {
        let scope = Some(entry.get("match")).filter(|scope| scope.is_set()).map_or(json!({}), Json::to_value);
        Some(json!({"match": scope, "rules": for_locks(*entry)?}))
    });
    let kept = ["locks", "crds", "kubernetesVersion"].map(|key| (key, written.get(key).to_value()));
    let others = [("preset", json!("none")), ("rules", json!(for_locks(written))), ("overrides", overrides.collect())];
    kept.into_iter().chain(others).filter(|(_, value)| !value.is_null() && *value != json!([])).collect()
}

/// The kinds that the module may look up. It needs no look-up for the CRDs that are `given` in its settings.
fn lookups<'k, 'a>(routes: &Routes<'a>, known: &'k [KnownKind<'a>], given: &[Json<'a>]) -> Vec<&'k KnownKind<'a>> {
    let is_given = |group: &str, resource: &str| {
        given.iter().any(|crd| {
            crd.at("spec.group").text() == group && resource.split('/').next() == crd.at("spec.names.plural").as_text()
        })
    };
    let mut endpoints = routes.endpoints.keys();
    let needs_crds = endpoints.any(|(group, _, resource)| !is_builtin_group(group) && !is_given(group, resource));
    let is_needed = |kind: &&KnownKind<'a>| {
        routes.parents.contains(&(kind.group, kind.name)) || needs_crds && kind.name == "CustomResourceDefinition"
    };
    known.iter().filter(is_needed).collect()
}

fn context_aware_resources(kind: &KnownKind<'_>) -> Vec<Value> {
    let api_versions = kind.versions.iter().map(|version| api_version(kind.group, version.name));
    api_versions.map(|api_version| json!({"apiVersion": api_version, "kind": kind.name})).collect()
}

fn rbac(lookups: &[&KnownKind<'_>], options: &Options<'_>) -> Vec<Value> {
    let mut by_group = BTreeMap::<_, BTreeSet<_>>::new();
    for kind in lookups {
        by_group.entry(kind.group).or_default().insert(kind.plural);
    }
    if by_group.is_empty() {
        return Vec::new();
    }
    let rules: Vec<_> = by_group
        .iter()
        .map(|(group, resources)| json!({"apiGroups": [group], "resources": resources, "verbs": ["get"]}))
        .collect();
    let (api_version, metadata) = (format!("{RBAC}/v1"), json!({"name": options.name}));
    let [namespace, account] = options.service_account;
    vec![
        json!({"apiVersion": api_version, "kind": "ClusterRole", "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": api_version, "kind": "ClusterRoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": options.name},
            "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": account}],
        }),
    ]
}
