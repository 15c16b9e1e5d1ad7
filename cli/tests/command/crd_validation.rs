//! `invalid-value` for CRDs and for CEL. The e2e tests hold these to a real server.

use serde_json::{Value, json};

use crate::schemas::entries;
use crate::support::{CLEAN, Folder, diff};

const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";
const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

fn crd(spec: Value) -> String {
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "pots.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Pot", "plural": "pots"}, "versions": [version]},
    });
    crd.to_string()
}

/// A spec with these rules, and with `extra` as the schema of one more field.
fn spec(rules: &[&str], extra: Value) -> Value {
    let rules: Vec<_> = rules.iter().map(|rule| json!({"rule": rule})).collect();
    let fields = json!({
        "litres": {"type": "number"}, "dry-run": {"type": "boolean"}, "extra": extra,
        "teas": {"type": "array", "items": {"type": "string"}},
    });
    json!({"type": "object", "properties": fields, "x-kubernetes-validations": rules})
}

fn with_rules(rules: &[&str]) -> String {
    crd(spec(rules, json!({"type": "string"})))
}

fn with_field(extra: Value) -> String {
    crd(spec(&[], extra))
}

fn said(manifest: &str, flags: &str) -> Vec<String> {
    let report = Folder::with(&[("a.yaml", manifest)]).report(format!("check a.yaml {flags}").trim());
    let shorter = |entry: &String| {
        let (place, words) = entry.split_once(": CustomResourceDefinition pots.example.com: ").unwrap_or((entry, ""));
        format!("{} {}", place.replace(SCHEMA, ""), words.replace("spec.versions[0].schema.openAPIV3Schema", ""))
    };
    entries(&report).iter().map(shorter).collect()
}

#[test]
fn faults_in_a_schema() {
    let fields = [
        json!({"type": "int"}),
        json!({"description": "No type."}),
        json!({"type": "string", "pattern": "^(?!green).*$"}),
        json!({"type": "array", "uniqueItems": true, "items": {"type": "string", "maxLength": "9"}}),
        json!({"type": "object", "additionalProperties": false, "properties": {"a": {"type": "string"}}}),
        json!({"type": "string", "oneOf": [{"type": "string"}]}),
        json!({"type": "string", "enum": ["green", "black"], "default": "gren"}),
        json!({"type": "integer", "default": 0, "x-kubernetes-validations": [{"rule": "self > 0"}]}),
        json!({"type": "object", "default": {}, "required": ["a"], "properties": {"a": {"type": "string", "default": "a"}}}),
        json!({
            "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name", "prot"],
            "items": {"type": "object", "properties": {"name": {"type": "string"}, "port": {"type": "integer"}}},
        }),
    ];
    insta::assert_snapshot!(fields.map(|field| said(&with_field(field), "").join("\n")).join("\n"));
}

#[test]
fn faults_in_rules() {
    let rules = [
        "self.liters > 0.0",
        "self.litres = 1.0",
        "self.litres == 1",
        "litres > 0",
        "self.dry-run",
        "self.teas.length() > 0",
        "self.teas.size()",
        "self.extra.matches('a**')",
        "self.teas.all(a, self.teas.exists_one(b, a == b))",
        "self.teas.all(a, string(self.litres).contains(a))",
        "self.teas.sort().size() > 0 || true",
    ];
    insta::assert_snapshot!(rules.map(|rule| said(&with_rules(&[rule]), "").join("\n")).join("\n"));
}

#[test]
fn a_function_counts_from_the_release_after_its_library() {
    let manifest = with_rules(&["isSemver(self.extra)"]);
    assert_eq!(said(&manifest, "--kubernetes-version 1.34"), CLEAN);
    assert!(said(&manifest, "--kubernetes-version 1.33")[0].starts_with("findings invalid-value"));
    assert!(said(&manifest, "")[0].contains("Kubernetes 1.32, 1.33 will refuse"));
}

#[test]
fn the_rules_of_a_schema_share_one_limit() {
    let with = |count| {
        let item = json!({"type": "boolean", "x-kubernetes-validations": vec![json!({"rule": "self"}); count]});
        said(&with_field(json!({"type": "array", "maxItems": 10_000_000, "items": item})), "")
    };
    assert_eq!(with(10), CLEAN);
    assert!(
        matches!(&with(11)[..], [only] if only.contains("is 110000000") && only.contains("maxItems: 1000 on spec.extra"))
    );
}

#[test]
fn an_expression_too_deep_to_follow_is_not_checked() {
    let doubling = format!("[1]{}.size() > 0", ".map(x, {x: x})".repeat(40));
    let copying = format!("self.?extra{}.hasValue()", ".optMap(x, x)".repeat(40));
    for rule in
        [format!("{}true{}", "(".repeat(20_000), ")".repeat(20_000)), "1+".repeat(9_000) + "1 > 0", doubling, copying]
    {
        let said = said(&with_rules(&[&rule]), "");
        assert!(matches!(&said[..], [only] if only.starts_with("notChecked")), "{said:?}");
    }
}

#[test]
fn an_update_reports_each_fault_once() {
    let sound = with_field(json!({"type": "string"}));
    let all = |new: &str| {
        let report = Folder::with(&[("old.yaml", &sound), ("new.yaml", new)]).report("diff old.yaml new.yaml");
        entries(&report).iter().map(|entry| entry.split(": ").next().unwrap().replace(SPEC, "")).collect::<Vec<_>>()
    };
    assert_eq!(all(&with_field(json!({"type": "string", "default": 1}))), ["findings breaking-crd /properties/extra"]);
    let misspelt = all(&with_rules(&["self.liters > 0.0"]));
    let refusals: Vec<_> = misspelt.iter().filter(|entry| !entry.starts_with("notes breaking-crd")).collect();
    assert_eq!(refusals, ["findings invalid-value /x-kubernetes-validations/0/rule"]);
}

#[test]
fn an_update_keeps_what_the_server_lets_stand() {
    let costly = spec(&["self.teas.all(a, self.teas.exists_one(b, a == b))"], json!({"type": "string"}));
    let old = crd(costly.clone());
    assert_eq!(diff(&old, &old.replace(r#""plural":"pots""#, r#""plural":"pots","shortNames":["pt"]"#)), CLEAN);
    let described = old.replace(r#""type":"number""#, r#""type":"number","description":"How much.""#);
    assert_eq!(diff(&old, &described), [format!("invalid-value {SPEC}/x-kubernetes-validations/0/rule")]);

    let item = json!({"type": "object", "properties": {"a": {"type": "string"}}});
    let old = with_field(json!({"type": "array", "x-kubernetes-list-type": "set", "items": item}));
    assert_eq!(diff(&old, &old.replace(r#""type":"number""#, r#""type":"number","description":"How much.""#)), CLEAN);
}

#[test]
fn the_cel_of_a_policy_is_compiled() {
    let policy = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "a"},
        "spec": {
            "matchConstraints": {
                "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
            },
            "variables": [{"name": "most", "expression": "5"}],
            "validations": [
                {"expression": "object.spec.priority <= variables.most"},
                {"expression": "object.spec.priority <= variables.mots"},
                {"expression": "object.spec.hostNetwork", "messageExpression": "params.data.message"},
            ],
        },
    });
    insta::assert_snapshot!(said(&policy.to_string(), "").join("\n"));
}

#[test]
fn an_update_is_refused_only_for_a_default_that_the_server_validates() {
    let old = with_field(json!({"type": "string"})).replace("extra", "other");
    let added = |extra: Value| {
        let mut new = spec(&[], extra);
        new["properties"]["other"] = json!({"type": "string"});
        diff(&old, &crd(new))
    };
    assert_eq!(added(json!({"type": "object", "additionalProperties": {"type": "integer", "default": "a"}})), CLEAN);
    assert_eq!(added(json!({"x-kubernetes-int-or-string": true, "default": 0.5})), CLEAN);
    let types = json!([{"type": "integer"}, {"type": "string"}]);
    let typed = json!({"x-kubernetes-int-or-string": true, "anyOf": types, "default": 0.5});
    assert_eq!(said(&with_field(typed.clone()), "").len(), 1);
    assert_eq!(added(typed), [format!("breaking-crd {SPEC}/properties/extra")]);
}
