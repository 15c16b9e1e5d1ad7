//! Settings, and the actions that they give.

use serde_json::json;
use write_guard_policy::validate_settings;

use crate::support::{Case, edited, widget_crd, yaml};

fn doomed(settings: &str) -> Vec<String> {
    Case::update("apps/Deployment", "spec: {selector: {a: b}}", "/spec/selector/a: c").settings(settings).findings()
}

#[test]
fn actions_follow_preset_then_rules_then_the_last_override() {
    let cases = [
        ("", "warn"),
        ("preset: enforce", "deny"),
        ("preset: none", "off"),
        ("preset: none, rules: {immutable-field: warn}", "warn"),
        ("rules: {immutable-field: off}", "off"),
        (
            "overrides: [{rules: {immutable-field: 'off'}}, {match: {users: ['d*'], kinds: []}, rules: {immutable-field: deny}}]",
            "deny",
        ),
        ("overrides: [{match: {groups: [developers], namespaces: [other]}, rules: {immutable-field: deny}}]", "warn"),
        ("overrides: [{match: {apiGroups: ['']}, rules: {immutable-field: deny}}]", "warn"),
        ("preset: none, overrides: [{match: {paths: [spec.selector]}, rules: {immutable-field: deny}}]", "deny"),
        ("overrides: [{match: {paths: [spec.template]}, rules: {immutable-field: 'off'}}]", "warn"),
    ];
    for (settings, action) in cases {
        let expected = Vec::from_iter((action != "off").then(|| format!("immutable-field /spec/selector/a {action}")));
        assert_eq!(doomed(settings), expected, "{settings}");
    }
}

#[test]
fn good_settings_are_valid() {
    let full = json!({"kubernetesVersion": 1.34, "stalledAfter": "1h30m", "minPodAge": "500ms", "crds": [widget_crd()], "locks": null});
    for settings in [json!({}), json!(null), full] {
        assert_eq!(validate_settings(settings.to_string().as_bytes()), Ok(()));
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let written = [
        "[]",
        "presets: enforce",
        "preset: enforcing",
        "rules: {droped-write: deny}",
        "rules: {dropped-write: denied}",
        "rules: {dropped-write: on}",
        "rules: {dropped-write: repair}",
        "overrides: [{match: {kind: [Pod]}}]",
        "overrides: [{match: {users: admin}}]",
        "locks: [{mode: fixed}]",
        "locks: [{paths: [a], mode: grow}]",
        "locks: [{paths: [/spec/replicas]}]",
        "locks: [{paths: [metadata.labels.example.com/tenant]}]",
        "locks: [{paths: ['spec.a[x]']}]",
        "kubernetesVersion: '1.31'",
        "stalledAfter: 300",
        "crds: [{kind: Pod}]",
    ];
    let crd = edited(widget_crd(), "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties: [size]");
    let all = written.map(yaml).into_iter().chain([json!({"crds": [crd]})]);
    insta::assert_snapshot!(
        all.map(|settings| validate_settings(settings.to_string().as_bytes()).unwrap_err() + "\n").collect::<String>()
    );
}
