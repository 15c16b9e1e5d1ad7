//! Where a pod may run: affinities, node selectors, tolerations and spread.

use std::collections::HashMap;

use write_guard_server::formats::LABEL_VALUE;
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use crate::built_in::need::Need::{All, Among, Declared, Distinct, DistinctBy, In, Only, Set, Within};
use crate::built_in::need::{CHOSEN, FieldTable, LABEL, POSITIVE, QUALIFIED, SET_QUALIFIED, SUBDOMAIN};
use crate::built_in::selector;
use crate::built_in::site::{Names, Site};

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1NodeSelector, &[("nodeSelectorTerms", Set)]),
    (Go::CoreV1PodAffinityTerm, &[
        ("matchLabelKeys", QUALIFIED),
        ("mismatchLabelKeys", QUALIFIED),
        ("namespaces", LABEL),
        ("topologyKey", SET_QUALIFIED),
    ]),
    (Go::CoreV1PreferredSchedulingTerm, &[("weight", All(&[Set, Within(1, 100)]))]),
    // `Gt` and `Lt` are behind a feature gate that no supported release turns on.
    (Go::CoreV1Toleration, &[("effect", Declared), ("key", QUALIFIED), ("operator", Among(&["Equal", "Exists"]))]),
    (Go::CoreV1TopologySelectorLabelRequirement, &[("key", SET_QUALIFIED), ("values", All(&[Set, Distinct]))]),
    (Go::CoreV1TopologySelectorTerm, &[("matchLabelExpressions", All(&[Set, DistinctBy("key")]))]),
    (Go::CoreV1TopologySpreadConstraint, &[
        ("matchLabelKeys", QUALIFIED),
        ("maxSkew", All(&[Set, POSITIVE])),
        ("minDomains", POSITIVE),
        ("nodeAffinityPolicy", Declared),
        ("nodeTaintsPolicy", Declared),
        ("topologyKey", Set),
        ("whenUnsatisfiable", CHOSEN),
    ]),
    (Go::CoreV1WeightedPodAffinityTerm, &[("weight", All(&[Set, Within(1, 100)]))]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1NodeSelectorTerm => node_term(site),
        Go::CoreV1PodAffinityTerm => {
            label_keys(site, Versions::ALL);
            site.forbid_without_selector("mismatchLabelKeys");
            let matched: Names<'_> = site.get("matchLabelKeys").items().iter().map(|key| key.text()).collect();
            site.each("mismatchLabelKeys", |key| {
                if matched.contains(key.text("")) {
                    key.refuse("", "it must not be in matchLabelKeys too").advising("Remove one of the two.");
                }
            });
        }
        Go::CoreV1Toleration => toleration(site),
        Go::CoreV1TopologySpreadConstraint => label_keys(site, Versions::since(34)),
        _ => {}
    }
}

impl Site<'_, '_> {
    fn forbid_without_selector(&mut self, key: &'static str) {
        if !self.has("labelSelector") {
            self.forbid(key, "without a labelSelector", &[]).advising("Add a labelSelector, which may be {}.");
        }
    }
}

fn node_term(site: &mut Site<'_, '_>) {
    let is_required = site.path.0.last() != Some(&Step::Key("preference"));
    site.each("matchExpressions", |requirement| {
        requirement.need("key", SET_QUALIFIED);
        requirement.need("operator", CHOSEN);
        selector::check_requirement(requirement);
        if matches!(requirement.text("operator"), "Gt" | "Lt") {
            one_value(requirement);
        }
        if is_required {
            requirement.need("values", Only(Versions::since(33), &const { In(&LABEL_VALUE) }));
        }
    });
    site.each("matchFields", |requirement| {
        requirement.need("key", All(&[Set, Among(&["metadata.name"])]));
        requirement.need("operator", All(&[Set, Among(&["In", "NotIn"])]));
        requirement.need("values", SUBDOMAIN);
        one_value(requirement);
    });
}

fn one_value(requirement: &mut Site<'_, '_>) {
    if requirement.get("values").items().len() != 1 {
        requirement.refuse("values", "it must have exactly one item here").advising("Write one term for each value.");
    }
}

/// The `merging` releases add an expression for each of `matchLabelKeys` to a new pod's selector, and then refuse a key
/// that is there twice. The others refuse a key that is there at all.
fn label_keys(site: &mut Site<'_, '_>, merging: Versions) {
    site.forbid_without_selector("matchLabelKeys");
    if site.lacks("matchLabelKeys") {
        return;
    }
    let mut uses = HashMap::<_, usize>::new();
    let pairs = site.get("labelSelector.matchLabels").members().iter().map(|(key, _)| *key);
    for key in pairs.chain(site.get("labelSelector.matchExpressions").items().iter().map(|one| one.get("key").text())) {
        *uses.entry(key).or_default() += 1;
    }
    let is_pod = site.root.go_struct == Go::CoreV1Pod;
    if is_pod && !site.is_create() {
        return;
    }
    let labels = if is_pod { site.root.object.at("metadata.labels") } else { Json::Null };
    let mut added = Names::new();
    site.each("matchLabelKeys", |key| {
        let name = key.text("");
        let stated = uses.get(name).copied().unwrap_or_default();
        let merged = if labels.member(name).is_none() { stated } else { stated + 1 + usize::from(!added.insert(name)) };
        let releases = match (stated, merged) {
            (1.., 2..) => Versions::ALL,
            (1.., _) => Versions::ALL.without(merging),
            (_, 2..) => merging,
            _ => return,
        };
        key.refuse("", "it must not be in the labelSelector too, nor twice here")
            .advising("Remove one of the two.")
            .only_in(releases);
    });
}

fn toleration(site: &mut Site<'_, '_>) {
    if site.text("operator") != "Exists" {
        site.need("value", In(&LABEL_VALUE));
        if site.lacks("key") {
            site.must_be("operator", "Exists where there is no key", &["key"]).near(Json::Text("Exists"));
        }
    } else if !site.lacks("value") {
        site.must_be("value", "empty with the operator Exists", &["operator"])
            .advising("Remove it, or use the operator Equal.");
    }
    if site.has("tolerationSeconds") && site.text("effect") != "NoExecute" {
        site.must_be("effect", "NoExecute where tolerationSeconds is set", &[])
            .advising("Use NoExecute, or remove tolerationSeconds.");
    }
}
