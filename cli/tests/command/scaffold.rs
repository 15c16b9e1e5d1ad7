//! What `scaffold` prints, and what it refuses. The end-to-end tests put its match conditions to a real API server.

use serde_json::{Value, json};

use crate::support::{CRD, Folder};

fn folder(settings: &str, crd: &str) -> Folder {
    Folder::with(&[("s", settings), ("crd", crd)])
}

const SCAFFOLD: &str = "scaffold --settings s --module example.com/m:1 --crds crd";

fn objects(settings: &str, crd: &str) -> Vec<Value> {
    let run = folder(settings, crd).run(SCAFFOLD);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    serde_saphyr::from_multiple(&run.stdout).unwrap()
}

/// Each rule as `group version resources operations`.
fn rules(lock: &str, crd: &str) -> Vec<String> {
    let words =
        |list: &Value| list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(",");
    let line =
        |rule: &Value| ["apiGroups", "apiVersions", "resources", "operations"].map(|key| words(&rule[key])).join(" ");
    objects(&format!("locks: [{{{lock}}}]"), crd)[0]["spec"]["rules"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_rules_are_the_endpoints_that_can_store_a_locked_path() {
    for (lock, expected) in [
        ("match: {kinds: [Deployment]}, paths: [spec.replicas]", &["apps * deployments,deployments/scale UPDATE"][..]),
        ("match: {kinds: [Deployment]}, paths: [metadata.labels]", &["apps * deployments UPDATE"]),
        (
            "match: {kinds: [Deployment]}, paths: [metadata.annotations]",
            &["apps * deployments,deployments/status UPDATE"],
        ),
        ("match: {kinds: [Pod]}, paths: [spec.nodeName]", &[" * bindings,pods/binding CREATE", " * pods UPDATE"]),
        ("match: {kinds: [Namespace]}, paths: [spec]", &[" * namespaces,namespaces/finalize UPDATE"]),
        ("match: {kinds: [Widget]}, paths: [status.phase]", &["example.com * widgets/status UPDATE"]),
        ("match: {kinds: [Widget]}, paths: [spec.size]", &["example.com * widgets,widgets/scale UPDATE"]),
        (
            "match: {kinds: [Widget]}, paths: [spec.colour], operations: [CREATE, DELETE]",
            &["example.com * widgets CREATE,DELETE"],
        ),
        (
            "match: {apiGroups: [example.org]}, paths: [spec], operations: [UPDATE, DELETE]",
            &["example.org * * DELETE", "example.org * */* UPDATE"],
        ),
    ] {
        assert_eq!(rules(lock, CRD), expected, "{lock}");
    }
}

#[test]
fn a_kind_behind_a_conversion_webhook_is_registered_in_the_version_that_has_the_path() {
    let second = "    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {shade: {type: string}}}}}}}";
    let crd = format!("{CRD}{second}\n  conversion: {{strategy: Webhook}}\n");
    let on = |paths: &str| format!("match: {{kinds: [Widget]}}, paths: [{paths}]");
    assert_eq!(rules(&on("spec.shade"), &crd), ["example.com v2 widgets UPDATE"]);
    assert_eq!(rules(&on("spec.colour"), &crd), ["example.com v1 widgets UPDATE"]);
    assert_eq!(rules(&on("metadata.labels"), &crd), ["example.com * widgets UPDATE"]);
    folder(&format!("locks: [{{{}}}]", on("spec.shade, spec.colour")), &crd)
        .fails(SCAFFOLD, "no version of Widget has all");
    folder(&format!("locks: [{{{}}}, {{paths: [metadata]}}]", on("spec.shade")), &crd)
        .fails(SCAFFOLD, "Give each its own file");
}

#[test]
fn the_role_allows_only_the_look_ups_that_the_locks_need() {
    let role = |lock: &str| {
        objects(&format!("locks: [{{{lock}}}]"), CRD).get(1).map_or(json!([]), |role| role["rules"].clone())
    };
    let get = |group, resource| json!({"apiGroups": [group], "resources": [resource], "verbs": ["get"]});
    let crds = get("apiextensions.k8s.io", "customresourcedefinitions");
    assert_eq!(role("match: {kinds: [Deployment]}, paths: [spec]"), json!([]));
    assert_eq!(role("match: {kinds: [Deployment, Secret], labels: {a: b}}, paths: [metadata]"), json!([]));
    assert_eq!(
        role("match: {kinds: [Deployment], labels: {a: b}}, paths: [spec]"),
        json!([get("apps", "deployments")])
    );
    assert_eq!(
        role("match: {kinds: [Widget]}, paths: [spec], when: 'true'"),
        json!([crds, get("example.com", "widgets")])
    );
}

#[test]
fn only_what_is_about_locks_is_kept_of_the_settings() {
    let settings = "preset: enforce\nrules: {dropped-write: deny, locked-field: warn}\nkubernetesVersion: '1.34'
locks: [{match: {kinds: [Node]}, paths: [spec], transitions: {'on': ['off', 'yes', '1.0', null]}, message: \"a\\n---\\nb: 'c'\"}]
overrides: [{rules: {pruned-field: deny}}, {match: {users: [a]}, rules: {locked-field: 'off', kept-value: deny}}]";
    let lock = json!({"match": {"kinds": ["Node"]}, "paths": ["spec"], "transitions": {"on": ["off", "yes", "1.0", null]}, "message": "a\n---\nb: 'c'"});
    let expected = json!({"preset": "none", "rules": {"locked-field": "warn"}, "kubernetesVersion": "1.34", "locks": [lock],
        "overrides": [{"match": {"users": ["a"]}, "rules": {"locked-field": "off"}}]});
    assert_eq!(objects(settings, CRD)[0]["spec"]["settings"], expected);
    // kubectl reads YAML 1.1, in which these words are booleans unless they have quotes.
    let printed = folder(settings, CRD).run(SCAFFOLD).stdout;
    assert!(["\"on\":", "- \"off\"", "- \"yes\""].iter().all(|quoted| printed.contains(quoted)), "{printed}");
}

#[test]
fn a_lock_that_would_not_be_registered_whole_is_an_error() {
    let many = (0..2_000).map(|key| format!("{{paths: [metadata.labels.k{key}]}}")).collect::<Vec<_>>().join(",");
    for (locks, expected) in [
        ("", "nothing to register"),
        (
            "{name: a, match: {kinds: [Order]}, paths: [spec]}",
            "locks[0] (the lock a): the kind \"Order\" is not known. For a custom",
        ),
        ("{match: {kinds: [Pod, widgets]}, paths: [spec]}", "Did you mean Widget in the group \"example.com\"?"),
        ("{match: {apiGroups: [apps, batch/v1]}, paths: [spec]}", "Did you mean \"batch\"?"),
        ("{match: {kinds: [Widget]}, paths: [spec.size, spec.color]}", "Did you mean spec.colour?"),
        ("{paths: [spec], when: 'a +'}", "cannot be parsed"),
        (&many, "Split them into several files"),
    ] {
        let run = folder(&format!("locks: [{locks}]"), CRD).run(SCAFFOLD);
        run.fails(expected);
        assert_eq!(run.stdout, "");
    }
    let locks = "locks: [{paths: [spec]}]";
    folder(locks, &CRD.replace("plural: widgets", "plural: ''")).fails(SCAFFOLD, "spec.names.plural must be a name");
    folder(locks, &CRD.replace("Namespaced", "{{ .Values.scope }}")).fails(SCAFFOLD, "crd");
    folder(locks, CRD).fails(&format!("{SCAFFOLD} --service-account policy-server"), "two parts with : between them");
}
