//! The exact wording of every message, so that a change shows in review. `INSTA_UPDATE=always make test` accepts one.

use serde_json::json;

use crate::custom_resources::{crd_update, widget, with_value};
use crate::support::{Case, SPEC_SCHEMA, edited, widget_crd};
use crate::time_rules::{lagging, young_pod};

fn warnings(cases: impl IntoIterator<Item = Case>) -> String {
    let of = |case: Case| {
        Some(case.run().warnings).filter(|warnings| !warnings.is_empty()).expect("a warning").join("\n") + "\n"
    };
    cases.into_iter().map(of).collect()
}

fn whole(case: Case) -> String {
    let mut response = case.run();
    response.mutated_object = None;
    format!("{:#}\n", json!({"response": response, "log": response.log}))
}

fn ruled(rule: &str) -> Case {
    with_value(
        widget("", "/spec/value: b").edit("/oldObject/spec/value: a"),
        json!({"type": "string", "x-kubernetes-validations": [{"rule": rule}]}),
    )
}

#[test]
fn immutable_field() {
    insta::assert_snapshot!(warnings([
        Case::recorded("statefulset-claim-label"),
        Case::update("/Secret", "immutable: true, data: {password: YQ==}", "/data/password: Yg==, /data/more: Yg=="),
        Case::update("/Pod", "spec: {containers: [{name: a}, {name: b}]}", "/spec/containers: [{name: b}, {name: a}]"),
        Case::update("/Pod", "spec: {containers: [{name: a}]}", "/spec/containers/-: {name: b}"),
        Case::update("/ConfigMap", "metadata: {deletionTimestamp: x}", "/metadata/finalizers: [a/b]"),
        Case::update("example.com/Widget", "metadata: {deletionTimestamp: x}", "/metadata/finalizers: [a/b]"),
        Case::recorded("widget-tier-change"),
        widget("", "/spec/ports/0/number: 5"),
        ruled("self == oldSelf"),
        ruled("{'a': 1}[self] == size(oldSelf)"),
    ]));
}

#[test]
fn locked_field() {
    let locked = |lock: &str| widget("", "/spec/size: 1").settings(&format!("locks: [{{paths: [spec.size], {lock}}}]"));
    let modes =
        ["mode: fixed", "mode: once-set", "mode: grow-only", "mode: append-only", "message: Ask the storage team."];
    insta::assert_snapshot!(warnings(modes.map(locked).into_iter().chain([locked("").edit("/object: null")])));
}

#[test]
fn status_overwrites_metadata() {
    let stale = || Case::recorded("pod-stale-status");
    let conditional = stale().edit("/object/metadata/resourceVersion: '7', /oldObject/metadata/resourceVersion: '7'");
    insta::assert_snapshot!(warnings([
        stale(),
        stale().settings("rules: {status-overwrites-metadata: warn}"),
        conditional
    ]));
}

#[test]
fn dropped_write() {
    insta::assert_snapshot!(warnings([
        Case::recorded("node-status-on-main"),
        Case::create("example.com/Widget", "status: {phase: Up}"),
        widget("status", "/metadata/labels/a: b"),
        Case::update("certificates.k8s.io/CertificateSigningRequest", "spec: {signerName: a}", "/spec/signerName: b"),
        Case::update("/Node", "", "/spec/configSource/configMap/name: a"),
        Case::create("/Pod", "spec: {containers: [{name: a, lifecycle: {stopSignal: SIGINT}}]}")
            .settings("kubernetesVersion: '1.37'"),
        Case::create("discovery.k8s.io/EndpointSlice", "endpoints: [{deprecatedTopology: {a: b}}]"),
    ]));
}

#[test]
fn pruned_field() {
    let typos = [
        "spec: {gigabytes: 1}",
        "spec: {storage: {tier: a}}",
        "spec: {flavour: a}",
        "metadata: {label: {a: b}}",
        "spec: {Size: 1}",
    ];
    let offline = typos.map(|object| Case::create("example.com/Widget", object));
    insta::assert_snapshot!(warnings([Case::recorded("widget-applied-typo")].into_iter().chain(offline)));
}

#[test]
fn the_other_rules() {
    insta::assert_snapshot!(warnings([
        Case::recorded("crd-bare-status"),
        crd_update("", "@/properties/ports/items/properties/number: null"),
        crd_update("@/x-kubernetes-preserve-unknown-fields: true", "@/x-kubernetes-preserve-unknown-fields: false"),
        lagging("apps/Deployment"),
        young_pod(),
        Case::recorded("widget-pruned-patch").settings("rules: {empty-write: warn}"),
        Case::update("/ConfigMap", "", "").settings("rules: {empty-write: warn}"),
    ]));
}

#[test]
fn not_checked() {
    let change = || widget("", "/spec/size: 3");
    let mut deep = change();
    deep.request["object"]["spec"] = (0..128).fold(json!(1), |inner, _| json!([inner]));
    let mut large = change();
    large.request["object"]["spec"] = "x".repeat(8 << 20).into();
    insta::assert_snapshot!(warnings([
        change().lookup_fails("Policy has not been granted access to Kubernetes resources"),
        change().lookup_fails("ApiError: customresourcedefinitions is forbidden"),
        change().lookup_fails("connection refused"),
        change().crd(json!({"spec": 1})),
        change().crd(json!({"padding": "x".repeat(8 << 20)})),
        change().crd(edited(widget_crd(), "/spec/versions/0/name: v2")),
        change().crd(edited(widget_crd(), &format!("{SPEC_SCHEMA}/properties: []"))),
        ruled("self == oldSelf +"),
        ruled("novel(oldSelf, self)"),
        ruled("size(self) < oldSelf"),
        lagging("apps/Deployment").edit("/oldObject/metadata/managedFields: null").audited("oldObject"),
        change().edit("/kind: null"),
        change().edit("/operation: PATCH"),
        change().settings("preset: strict"),
        deep,
        large,
    ]));
}

#[test]
fn a_denial_of_a_doomed_write_alone() {
    insta::assert_snapshot!(whole(Case::recorded("statefulset-claim-label").settings("preset: enforce")));
}

#[test]
fn any_other_denial_avoids_the_cue_to_recreate() {
    let case = Case::recorded("widget-tier-change")
        .settings("preset: enforce, locks: [{paths: [spec.tier], message: This Is Immutable; an immutable field.}]");
    let text = whole(case);
    assert!(!text.to_lowercase().contains("is immutable") && !text.contains("immutable field"));
    insta::assert_snapshot!(text);
}

#[test]
fn an_audit_has_a_message_even_on_a_pass() {
    insta::assert_snapshot!(whole(Case::recorded("crd-bare-status").audited("object")));
}

#[test]
fn many_findings_are_summed_up() {
    let labels: Vec<_> = (0..150).map(|index| format!("/spec/nodeSelector/key-{index:03}: a")).collect();
    let case = Case::update("/Pod", "spec: {}", &format!("{}, /status/phase: Up", labels.join(", ")));
    assert_eq!(case.findings().len(), 100);
    insta::assert_snapshot!(warnings([case]));
}
