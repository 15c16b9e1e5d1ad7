//! What the server derives from a pod's own fields as it creates the pod. It does not do so again on an update.

use write_guard_server::metadata::APP_ARMOR_PREFIX;
use write_guard_value::json::{Arena, Json};

/// Copies each AppArmor annotation into its container's profile, unless the pod's profile is the same.
pub(super) fn with_apparmor_profiles<'a>(arena: &'a Arena, pod: Json<'a>) -> Json<'a> {
    let with_profile = |container: Json<'a>| {
        let annotation =
            pod.at("metadata.annotations").get(&format!("{APP_ARMOR_PREFIX}{}", container.get("name").text()));
        let members = match (annotation.text(), annotation.text().strip_prefix("localhost/")) {
            ("runtime/default", _) => vec![("type", "RuntimeDefault")],
            ("unconfined", _) => vec![("type", "Unconfined")],
            (_, Some(name)) => vec![("type", "Localhost"), ("localhostProfile", name)],
            _ => return container,
        };
        let profile = arena.map(members.into_iter().map(|(key, text)| (key, Json::Text(text))));
        if profile == pod.at("spec.securityContext.appArmorProfile") {
            return container;
        }
        arena.fill(container, "securityContext.appArmorProfile", profile)
    };
    ["spec.initContainers", "spec.containers"]
        .into_iter()
        .fold(pod, |pod, list| arena.change_items(pod, list, with_profile))
}

/// Whether the server may add to a selector of this pod, so that even applying the same manifest again is a change.
pub(crate) fn may_gain_selectors(pod: Json<'_>) -> bool {
    pod.get("kind").text() == "Pod" && ["matchLabelKeys", "mismatchLabelKeys"].iter().any(|key| pod.may_mention(key))
}

/// Merges the `matchLabelKeys` and `mismatchLabelKeys` of each affinity term into its selector.
pub(super) fn with_affinity_selectors<'a>(arena: &'a Arena, pod: Json<'a>) -> Json<'a> {
    let in_term = |term| with_label_keys(arena, pod, term);
    let in_affinity = |affinity| {
        let affinity = arena.change_items(affinity, "requiredDuringSchedulingIgnoredDuringExecution", in_term);
        arena.change_items(affinity, "preferredDuringSchedulingIgnoredDuringExecution", |weighted| {
            arena.change_at(weighted, "podAffinityTerm", in_term)
        })
    };
    let affinities = ["spec.affinity.podAffinity", "spec.affinity.podAntiAffinity"];
    affinities.into_iter().fold(pod, |pod, affinity| arena.change_at(pod, affinity, in_affinity))
}

/// Merges those keys into the selector of each topology spread constraint, as Kubernetes 1.34 and later do.
pub(super) fn with_spread_selectors<'a>(arena: &'a Arena, pod: Json<'a>) -> Json<'a> {
    arena.change_items(pod, "spec.topologySpreadConstraints", |constraint| with_label_keys(arena, pod, constraint))
}

fn with_label_keys<'a>(arena: &'a Arena, pod: Json<'a>, term: Json<'a>) -> Json<'a> {
    let stated = term.at("labelSelector.matchExpressions").items();
    let mut expressions = stated.to_vec();
    for (keys, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        for key in term.get(keys).items() {
            let Some(label) = pod.at("metadata.labels").member(key.text()) else { continue };
            expressions.push(arena.map([
                ("key", *key),
                ("operator", Json::Text(operator)),
                ("values", arena.list([label])),
            ]));
        }
    }
    if expressions.len() == stated.len() || !term.get("labelSelector").is_set() {
        return term;
    }
    arena.with_at(term, "labelSelector.matchExpressions", arena.list(expressions))
}
