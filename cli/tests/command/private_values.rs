//! Private values stay out of paths, patches, keys and URLs. Helm's and kubectl's errors are in the e2e tests.

use serde_json::json;

use crate::support::{CRD, Folder, job, object};

/// The run must report something, and show the password in no form of report.
#[track_caller]
fn assert_hidden(folder: &Folder, args: &str) {
    for format in ["text", "json", "github", "sarif"] {
        let run = folder.run(&format!("{args} --output {format}"));
        let printed = run.stdout + &run.stderr;
        assert!((printed.contains("hidden") || run.status == 1) && !printed.contains("hunter"), "{printed}");
    }
}

#[test]
fn a_value_that_slipped_into_a_key_is_not_shown() {
    let slips = ["{password:hunter2}", "{password: ab,hunter2!}", "{PASSWORD=hunter2}", "\n  password:hunter2: b"];
    for slip in slips {
        assert_hidden(
            &Folder::with(&[("a.yaml", &object("v1", "Secret", &format!("stringData: {slip}")))]),
            "check a.yaml",
        );
    }
    assert_hidden(&Folder::with(&[("a.yaml", &job("env: [{name: A, value: ab,hunter2}]"))]), "check a.yaml");
    let fixed = |data: &str| object("v1", "ConfigMap", &format!("immutable: true\ndata: {data}"));
    assert_hidden(
        &Folder::with(&[("old.yaml", &fixed("{a: b}")), ("new.yaml", &fixed("{a: b,hunter2}"))]),
        "diff old.yaml new.yaml",
    );
    let odd_key = Folder::with(&[("a.yaml", &object("v1", "ConfigMap", "data: {a/b: c}"))]);
    assert_eq!(odd_key.found("check a.yaml"), ["invalid-value /data/a~1b"]);
}

#[test]
fn a_password_in_a_url_is_not_shown() {
    let long = format!("https://user:hunter2{}@example.com", "x".repeat(200));
    for url in [
        "postgres://user:hunter2@db/a",
        "redis://:p@ss/hunter2@db",
        "https://hunter2@example.com/a.git",
        "jdbc:mysql://db/a?password=hunter2",
        &long,
    ] {
        let folder =
            Folder::with(&[("old.yaml", &job("args: [a]")), ("new.yaml", &job(&format!("args: ['--url={url}']")))]);
        assert_hidden(&folder, "diff old.yaml new.yaml");
    }
    let keyed =
        object("v1", "ConfigMap", "").replace("{name: a}", "{name: a, labels: {'amqp://user:hunter2@queue': a}}");
    assert_hidden(&Folder::with(&[("a.yaml", &keyed)]), "check a.yaml");
    let crd = CRD.replace(
        "colour: {type: string}",
        "hosts: {type: object, additionalProperties: {properties: {port: {type: integer}}, type: object}}",
    );
    let widget = object("example.com/v1", "Widget", "spec: {hosts: {'amqp://user:hunter2@queue': {port: a}}}");
    assert_hidden(&Folder::with(&[("a.yaml", &widget), ("crd.yaml", &crd)]), "check a.yaml --crds crd.yaml");
    assert_hidden(&Folder::with(&[]), "check https://user:hunter2@example.com/a.yaml");
    let image =
        Folder::with(&[("old.yaml", &job("args: [a]")), ("new.yaml", &job("args: ['oci://hub:5000/a@sha256:1']"))]);
    assert!(image.run("diff old.yaml new.yaml").stdout.contains("hub:5000/a@sha256"));
}

#[test]
fn an_item_of_a_private_list_is_in_no_patch_and_no_path() {
    let crd =
        CRD.replace("colour: {type: string}", "env: {type: array, items: {type: string}, x-kubernetes-list-type: set}");
    let entry = |manager: &str, operation: &str| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": {"f:env": {r#"v:"A=hunter2""#: {}, r#"v:"B=1""#: {}}}}});
    let metadata = json!({"name": "a", "managedFields": [entry("flux", "Apply"), entry("helm", "Update")]});
    let old = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {"env": ["A=hunter2", "B=1"]}});
    let folder = Folder::with(&[
        ("crd.yaml", &crd),
        ("old.json", &old.to_string()),
        ("new.yaml", &object("example.com/v1", "Widget", "spec: {env: [B=1]}")),
        ("lock.yaml", r#"{preset: none, locks: [{paths: ['spec.env["A=*"]']}]}"#),
    ]);
    assert_hidden(&folder, "diff old.json new.yaml --crds crd.yaml --field-manager flux");
    assert_hidden(&folder, "diff old.json new.yaml --crds crd.yaml --applier replace --settings lock.yaml");
}
