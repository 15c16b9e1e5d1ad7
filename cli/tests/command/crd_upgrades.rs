//! `lossy-crd` and `breaking-crd`: from two CRDs, and with stored objects.

use serde_json::{Value, json};

use crate::schemas::entries;
use crate::support::Folder;

const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn version(name: &str, is_storage: bool, spec: &str) -> Value {
    let mut spec = yaml(&format!("{{{spec}}}"));
    spec["type"] = "object".into();
    spec["properties"]["note"] = json!({"type": "string"});
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    json!({"name": name, "served": true, "storage": is_storage, "schema": {"openAPIV3Schema": schema}})
}

fn crd_of(versions: &[Value]) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "caches.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Cache", "plural": "caches"}, "versions": versions},
    })
}

/// With one version, whose spec has the field `a` of this schema.
fn crd(a: &str) -> Value {
    crd_of(&[version("v1", true, &format!("properties: {{a: {a}}}"))])
}

fn manifest(name: &str, spec: &str) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": name, "namespace": "shop"}, "spec": yaml(spec)})
}

fn stored(name: &str, spec: &str) -> Value {
    let mut object = manifest(name, spec);
    object["metadata"]["uid"] = name.into();
    object["metadata"]["resourceVersion"] = "7".into();
    object
}

fn folder(old: &[Value], new: &[Value]) -> Folder {
    let documents = |objects: &[Value]| objects.iter().map(|object| format!("--- {object}\n")).collect::<String>();
    Folder::with(&[("old.yaml", &documents(old)), ("new.yaml", &documents(new))])
}

fn diff(old: &[Value], new: &[Value]) -> String {
    entries(&folder(old, new).report("diff old.yaml new.yaml")).join("\n").replace(SPEC, "@")
}

fn transcript(cases: &[(&str, String)]) -> String {
    cases.iter().map(|(name, entries)| format!("# {name}\n{entries}\n")).collect()
}

const TEXT: &str = "{type: string}";
const NAMED: &str = "{type: object, properties: {name: {type: string}}}";

#[test]
fn two_crds_are_graded_by_consequence() {
    let change = |old: &str, new: &str| diff(&[crd(old)], &[crd(new)]);
    let list = format!("{{type: array, items: {NAMED}}}");
    let keyed =
        format!("{{type: array, items: {NAMED}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}}");
    let [v1, v2] = [("v1", true), ("v2", false)].map(|(name, is_storage)| version(name, is_storage, ""));
    insta::assert_snapshot!(transcript(&[
        ("widened", change("{type: integer, maximum: 1}", "{type: number, maximum: 2}")),
        ("a field removed", change(NAMED, "{type: object, properties: {other: {type: string}}}")),
        ("a list retyped", change(&list, TEXT)),
        ("a scalar retyped", change(TEXT, "{type: integer}")),
        ("nullable withdrawn", change("{type: string, nullable: true}", TEXT)),
        ("stricter", change(TEXT, "{type: string, maxLength: 3, enum: [a]}")),
        (
            "a default that is now invalid",
            change("{type: string, default: a}", "{type: string, default: a, enum: [b]}")
        ),
        ("an optional key", change(&list, &keyed)),
        ("a version withdrawn", diff(&[crd_of(&[v1.clone(), v2])], &[crd_of(&[v1])])),
    ]));
}

#[test]
fn a_move_of_storage_depends_on_the_conversion() {
    let v1 = |is_storage| version("v1", is_storage, &format!("properties: {{a: {TEXT}}}"));
    let plain = crd_of(&[v1(false), version("v2", true, "")]);
    let (mut generated, mut converted) = (plain.clone(), plain.clone());
    generated["metadata"]["annotations"] = json!({"controller-gen.kubebuilder.io/version": "v0.19.0"});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://convert.example.com"}});
    converted["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    let outcome = |new: Value| diff(&[crd_of(&[v1(true)])], &[new, manifest("new", "{a: x}")]);
    insta::assert_snapshot!(transcript(&[
        ("none", outcome(plain)),
        ("as controller-gen writes it", outcome(generated)),
        ("a webhook", outcome(converted)),
    ]));
}

#[test]
fn stored_objects_decide() {
    let without = crd_of(&[version("v1", true, "")]);
    let of_spec = |keyword: &str| crd_of(&[version("v1", true, &format!("properties: {{a: {TEXT}}}, {keyword}"))]);
    let many: Vec<_> = (0..600).map(|index| stored(&format!("c{index}"), "{a: x}")).chain([crd(TEXT)]).collect();
    let (user, bystander) = (stored("user", "{a: x}"), stored("bystander", "{note: x}"));
    let both = [crd(TEXT), user.clone(), bystander.clone()];
    let only = std::slice::from_ref;
    insta::assert_snapshot!(transcript(&[
        ("a removed field in use", diff(&both, only(&without))),
        ("in use by many", diff(&many, only(&without))),
        ("not in use", diff(&[crd(TEXT), bystander], only(&without))),
        ("a manifest does not show that", diff(&[crd(TEXT), manifest("sample", "{note: x}")], only(&without))),
        ("retyped", diff(&both, &[crd("{type: integer}")])),
        ("ratcheted", diff(&both, &[crd("{type: string, enum: [b]}")])),
        ("required on spec", diff(&both, &[of_spec("required: [a]")])),
        ("a rule in error", diff(&both, &[of_spec("x-kubernetes-validations: [{rule: self.a != ''}]")])),
    ]));
}

#[test]
fn a_bare_object_is_a_finding_only_where_it_cannot_be_a_marker() {
    let check = |a: &str| entries(&folder(&[], &[crd(a)]).report("check new.yaml")).join("\n").replace(SPEC, "@");
    insta::assert_snapshot!(transcript(&[
        ("perhaps a marker", check("{type: object}")),
        ("a marker", check("{type: object, maxProperties: 0}")),
        ("embedded metadata", check("{type: object, properties: {metadata: {type: object}}}")),
        ("no type, which the server refuses", check("{}")),
    ]));
}

#[test]
fn the_printed_path_works_in_an_override() {
    let nested = |name: &str| {
        format!(
            "{{type: array, items: {{type: object, additionalProperties: {{type: object, properties: {{'{name}': {TEXT}}}}}}}}}"
        )
    };
    let folder = folder(&[crd(&nested("b.c"))], &[crd(&nested("d"))]);
    let report = folder.report("diff old.yaml new.yaml");
    let printed =
        report["findings"][0]["message"].as_str().unwrap().split("in v1, ").nth(1).unwrap().split(' ').next().unwrap();
    assert_eq!(printed, r#"spec.a[*][*]["b.c"]"#);
    let mut folder = folder;
    for (path, findings) in [(printed, 0), ("spec.a", 0), ("spec.versions[*].schema", 0), ("spec.note", 1)] {
        let settings = json!({"overrides": [{"match": {"paths": [path]}, "rules": {"lossy-crd": "off"}}]});
        folder = folder.and("settings.json", settings.to_string().as_bytes());
        assert_eq!(folder.found("diff old.yaml new.yaml --settings settings.json").len(), findings, "{path}");
    }
}

#[test]
fn the_deployments_own_objects_do_not_show_that_a_loss_is_harmless() {
    let without = crd_of(&[version("v1", true, "")]);
    let own = folder(&[crd(TEXT), stored("own", "{note: x}")], &[without.clone(), manifest("own", "{note: x}")]);
    assert_eq!(own.found("diff old.yaml new.yaml")[0], format!("lossy-crd {SPEC}/properties/a"));
    let removed = folder(&[crd(TEXT), stored("own", "{note: x}")], &[without]);
    let removed = removed.and("previous.yaml", manifest("own", "{note: x}").to_string().as_bytes());
    assert_eq!(removed.run("diff old.yaml new.yaml --previous previous.yaml").status, 1);
    assert_eq!(removed.run("diff old.yaml new.yaml").status, 0);
}

#[test]
fn only_what_can_hold_fields_loses_them_with_preserve_unknown_fields() {
    let withdrawn = |schema: &str| {
        let old = crd(&format!("{{{schema}, x-kubernetes-preserve-unknown-fields: true}}"));
        folder(&[old], &[crd(&format!("{{{schema}}}"))]).found("diff old.yaml new.yaml").len()
    };
    let scalars = ["type: boolean", "x-kubernetes-int-or-string: true", &format!("type: array, items: {TEXT}")];
    assert_eq!(scalars.map(withdrawn), [0; 3]);
    assert_eq!([&format!("type: array, items: {NAMED}"), &NAMED[1..NAMED.len() - 1]].map(withdrawn), [1; 2]);
}

#[test]
fn each_change_of_the_table_is_graded_by_its_harm() {
    let gravest = |old: &[Value], new: Value| {
        let report = folder(old, &[new]).report("diff old.yaml new.yaml");
        ["finding", "note"].into_iter().find(|grade| report[format!("{grade}s")] != json!([]))
    };
    for change in yaml(include_str!("../../../test_data/crd-changes.yaml")).as_array().unwrap() {
        let [old, new] = ["old", "new"].map(|side| crd(&change[side].to_string()));
        assert_eq!(gravest(std::slice::from_ref(&old), new.clone()), change["alone"].as_str(), "{change}");
        let object = stored("a", &json!({"a": change["value"]}).to_string());
        let expected = if change["harm"] == "none" { "note" } else { "finding" };
        assert_eq!(gravest(&[old, object], new), Some(expected), "{change}");
    }
}
