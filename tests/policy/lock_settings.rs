//! Locks that match nothing: refused where that is certain, and otherwise reported at a write.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use write_guard_policy::validate_settings;

use crate::support::{Case, widget_crd, yaml};

const SETS: &str = "match: {apiGroups: [apps], kinds: [StatefulSet]}";

fn error_in(lock: &str) -> Option<String> {
    validate_settings(json!({"locks": [yaml(&format!("{{{lock}}}"))]}).to_string().as_bytes()).err()
}

#[test]
fn a_lock_that_cannot_work_is_refused_with_the_nearest_valid_form() {
    for (lock, expected) in [
        ("match: {kinds: [statefulsets]}, paths: [spec]", r#"the kind StatefulSet in the group "apps"?"#),
        ("match: {kinds: [Statefulset]}, paths: [spec]", "the kind StatefulSet"),
        ("match: {kinds: [networkpolicies]}, paths: [spec]", "the kind NetworkPolicy"),
        ("match: {kinds: [apps/Deployment]}, paths: [spec]", "the kind Deployment"),
        ("match: {kinds: [widgets.example.com]}, paths: [spec]", "put its group in apiGroups"),
        ("match: {apiGroups: [apps], kinds: [Deploymnet]}, paths: [spec]", "the kind Deployment"),
        ("match: {apiGroups: [''], kinds: [Deployment]}, paths: [spec]", r#"in the group "apps"?"#),
        ("match: {apiGroups: [apps/v1]}, paths: [spec]", r#"Did you mean "apps"?"#),
        ("match: {apiGroups: [example.com/v1]}, paths: [spec]", r#"Did you mean "example.com"?"#),
        ("match: {apiGroups: [v1]}, paths: [spec]", r#"Did you mean ""?"#),
        ("match: {apiGroups: [networking]}, paths: [spec]", r#"Did you mean "networking.k8s.io"?"#),
        ("match: {apiGroups: [''], kinds: [Node], namespaces: [a]}, paths: [spec]", "Leave out namespaces"),
        ("@, paths: [spec.replcas]", "Did you mean spec.replicas?"),
        ("@, paths: [spec.template.spec.containers.image]", "Did you mean spec.template.spec.containers[*].image?"),
        ("@, paths: ['spec.containers[*].image']", "declared at spec.template.spec.containers"),
        ("@, paths: [spec.replicas.count]", "Did you mean spec.replicas?"),
        ("paths: [metadata.label.a]", "Did you mean metadata.labels.a?"),
        ("paths: [metadata.labels.app.kubernetes.io]", r#"Did you mean metadata.labels["app.kubernetes.io"]?"#),
        ("paths: [metadata.deletionTimestamp]", "lock the operation DELETE"),
        ("paths: [spec], except: [{}]", "an empty exception"),
        ("operations: [UPDATE, DELETE]", "at least one path"),
        ("paths: [spec], operations: []", "at least one of"),
        ("paths: [spec], operations: [delete]", r#"did you mean "DELETE"?"#),
        ("paths: [spec], action: repair", "Valid: deny, warn, off"),
        ("paths: [spec], mode: fixed, transitions: {a: [b]}", "no mode, as the lock has transitions"),
        ("paths: [spec], transitions: {a: b}", "transitions.a: expected a list"),
        ("paths: [spec], match: {labels: {protected: true}}", "a string in quotes"),
        ("paths: [spec], match: {labels: {'a/*': b}}", "a label's whole key"),
        (
            "name: a, paths: [spec], when: 'object.spec ==' ",
            "locks[0].when (the lock a): it cannot be parsed at line 1",
        ),
        ("paths: [spec], when: self.spec != oldSelf.spec", "did you mean"),
        ("paths: [spec], when: oldobject.spec == 1", "unknown variable oldobject; did you mean oldObject?"),
        ("paths: [spec], when: 'object.l.all(x, x > 1) && x > 1'", "unknown variable x"),
        ("paths: [spec], when: object.spec.isNice()", "does not have the function isNice"),
    ] {
        let error = error_in(&lock.replace('@', SETS)).unwrap_or_default();
        assert!(error.contains(expected), "{lock}: {error:?}");
    }
}

#[test]
fn a_lock_that_may_work_is_accepted() {
    for lock in [
        // Other groups have kinds of these names.
        "match: {kinds: [StatefulSet]}, paths: [spec.reserveOrdinals]",
        "match: {kinds: [IpAddress, Services]}, paths: [spec]",
        "match: {apiGroups: [example.com], kinds: [Statefulset]}, paths: [spec]",
        "match: {apiGroups: ['*.k8s.io'], kinds: [Gateway]}, paths: [spec]",
        // A part of these works.
        "match: {kinds: [Deployment, statefulsets]}, paths: [spec]",
        "match: {apiGroups: [apps, batch/v1]}, paths: [spec]",
        "@, paths: [spec.replicas, spec.replcas]",
        "@, paths: [spec.replcas], operations: [UPDATE, DELETE]",
        "match: {apiGroups: [apps], kinds: ['*Set']}, paths: [spec.serviceName]",
        "@, paths: ['spec.template.spec.containers[\"image\"]']",
        "@, paths: [spec.template.spec.containers.app.image]",
        "@, paths: ['spec.*.spec.containers[0]']",
        "@, paths: ['status.conditions[\"Approved\"]']",
        "match: {apiGroups: [autoscaling]}, paths: [spec.targetCPUUtilizationPercentage]",
        "match: {apiGroups: [''], kinds: [Namespace], namespaces: [a]}, paths: [metadata]",
        "match: {apiGroups: [apps], kinds: [ControllerRevision]}, paths: [data.any.thing]",
        "paths: [spec], when: \"type(object.spec) == map && object.metadata.namespace in ['a'] && sets.contains([1], [1])\"",
        "paths: [spec], when: \"object.m.all(k, v, k != v) && object.?a.optMap(a, a > 1).orValue(false) && optional.none() != null\"",
    ] {
        assert_eq!(error_in(&lock.replace('@', SETS)), None, "{lock}");
    }
}

#[test]
fn a_crd_in_the_settings_vouches_for_its_kind() {
    let mut crd = widget_crd();
    crd["spec"]["names"]["kind"] = "Statefulset".into();
    let settings = json!({"crds": [crd], "locks": [{"match": {"kinds": ["Statefulset"]}, "paths": ["spec"]}]});
    assert_eq!(validate_settings(settings.to_string().as_bytes()), Ok(()));
}

fn at_a_write(target: &str, lock: &str) -> Case {
    let case = Case::update(target, "spec: {replicas: 3, size: 3}", "/spec/replicas: 1");
    case.settings(&format!("preset: none, locks: [{{{lock}}}]"))
}

#[test]
fn the_other_slips_are_reported_at_a_write_and_refuse_nothing() {
    for (target, lock, expected) in [
        ("apps/StatefulSet", "match: {kinds: [StatefulSet]}, paths: [spec.replcas]", "Did you mean spec.replicas?"),
        (
            "apps/StatefulSet",
            "match: {kinds: [StatefulSet]}, paths: [spec.selector, spec.replcas]",
            "names spec.replcas",
        ),
        ("apps/StatefulSet", "match: {kinds: [Pod, StatefulSet]}, paths: [spec.nodeName]", "names spec.nodeName"),
        ("apps/StatefulSet", "match: {kinds: [Pod, statefulsets]}, paths: [spec]", "Did you mean StatefulSet?"),
        ("example.com/Widget", "match: {kinds: [widgets]}, paths: [spec]", "Did you mean Widget?"),
        ("example.com/Widget", "match: {kinds: [Widget]}, paths: [spec.sise]", "Did you mean spec.size?"),
        (
            "example.com/Widget",
            "match: {kinds: [Widget]}, paths: [spec.ports.number]",
            "Did you mean spec.ports[*].number?",
        ),
    ] {
        let mut case = at_a_write(target, lock);
        case.settings["rules"] = json!({"not-checked": "deny"});
        assert_eq!(case.findings(), ["not-checked  warn"], "{lock}");
        let warnings = at_a_write(target, lock).run().warnings.concat();
        assert!(warnings.contains(expected), "{lock}: {warnings}");
    }
}

#[test]
fn a_lock_for_several_kinds_may_have_paths_for_each() {
    let lock = "match: {kinds: [Pod, StatefulSet]}, paths: [spec.nodeName, spec.serviceName]";
    assert!(at_a_write("apps/StatefulSet", lock).findings().is_empty());
    assert!(at_a_write("apps/StatefulSet", "paths: [spec.nodeName]").findings().is_empty());
}

#[test]
fn a_crd_that_cannot_be_read_is_no_fault_of_a_lock_that_does_not_need_it() {
    let mut case =
        at_a_write("example.com/Widget", "match: {kinds: [Widget]}, paths: [spec.colour]").lookup_fails("forbidden");
    case.settings["rules"] = json!({"not-checked": "deny"});
    assert!(case.findings().is_empty());
}

#[test]
fn the_form_asks_for_every_key_of_a_lock_and_its_defaults_are_valid() {
    let form = yaml(include_str!("../../questions-ui.yml"));
    let locks = form["questions"].as_array().unwrap().iter().find(|question| question["variable"] == "locks").unwrap();
    let questions = locks["sequence_questions"].as_array().unwrap();
    let asked: BTreeSet<_> = questions.iter().map(|question| question["variable"].as_str().unwrap()).collect();
    let error = error_in("unknown: 1").unwrap();
    assert_eq!(asked, error.split_once("Valid: ").unwrap().1.split(", ").collect());

    let defaults =
        questions.iter().map(|question| (question["variable"].as_str().unwrap(), question["default"].clone()));
    let mut lock = Value::from_iter(defaults);
    lock["paths"] = json!(["spec"]);
    assert_eq!(validate_settings(json!({"locks": [lock]}).to_string().as_bytes()), Ok(()));
}

#[test]
fn a_status_write_shows_only_a_slip_in_the_status() {
    let findings = |path: &str| {
        let lock = format!("match: {{kinds: [Widget]}}, paths: [{path}]");
        let case = at_a_write("example.com/Widget/status", &lock).edit("/object/status/size: 1");
        (case.findings(), case.lookups.borrow().len())
    };
    assert_eq!(findings("spec.sise"), (vec![], 0));
    assert_eq!(findings("status.fase"), (vec!["not-checked  warn".into()], 1));
}
