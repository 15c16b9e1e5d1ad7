//! Pruning, transition rules, look-ups and lossy CRDs.

use serde_json::{Value, json};

use crate::support::{Case, SPEC_SCHEMA, cases, edited, set, test_data, widget_crd, yaml};

pub fn with_value(case: Case, schema: Value) -> Case {
    let mut crd = widget_crd();
    set(&mut crd, &format!("{SPEC_SCHEMA}/properties/value"), schema);
    case.crd(crd)
}

fn value(schema: &str, value: &str) -> Case {
    with_value(Case::create("example.com/Widget", &format!("spec: {{value: {value}}}")), yaml(schema))
}

pub fn widget(subresource: &str, edits: &str) -> Case {
    let stored = "spec: {size: 2, tier: gold, ports: [{id: a, number: 1}, {id: b, number: 2}]}, status: {phase: Up}";
    Case::update(&format!("example.com/Widget/{subresource}"), stored, edits)
}

/// An update of the Widget CRD. In the edits, `@` is spec's schema.
pub fn crd_update(before: &str, edits: &str) -> Case {
    let old = edited(widget_crd(), &before.replace('@', SPEC_SCHEMA));
    let mut case = Case::update("apiextensions.k8s.io/CustomResourceDefinition", "", "");
    (case.request["object"], case.request["oldObject"]) = (edited(old.clone(), &edits.replace('@', SPEC_SCHEMA)), old);
    case
}

cases! { "pruned-field":
    inside_a_list: value("{type: array, items: {type: object, properties: {a: {}}}}", "[{a: 1}, {b: 1}]") => ["/spec/value/1/b"];
    preserving_stops_at_a_declared_object: value("{x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object}}}", "{a: {x: 1}, b: {x: 1}}") => ["/spec/value/a/x"];
    a_list_preserves_for_its_items: value("{type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}", "[{x: 1}]") => [];
    additional_properties_true_keeps_only_keys: value("{type: object, additionalProperties: true}", "{a: 1, b: {x: 1}}") => ["/spec/value/b/x"];
    an_embedded_resource_keeps_real_metadata: value("{x-kubernetes-embedded-resource: true, properties: {a: {}}}", "{kind: A, metadata: {name: a, label: b}}") => ["/spec/value/metadata/label"];
    a_null_loses_nothing: value("{type: object}", "{creationTimestamp: null}") => [];
    in_the_applied_manifest: Case::recorded("widget-applied-typo") => ["/spec/color"];
    in_another_kinds_manifest: Case::recorded("widget-applied-typo").edit("/object/kind: Gadget") => [];
    a_field_that_got_past_the_server_means_a_stale_crd: Case::recorded("widget-resize").crd(edited(widget_crd(), &format!("{SPEC_SCHEMA}/properties/size: null"))) => [];
}

cases! { "dropped-write":
    custom_status_through_main: widget("", "/status/phase: Down") => ["/status/phase"];
    a_default_status_is_not_meant: widget("", "/status: {phase: Pending, size: 0}") => [];
    without_the_subresource_it_is_stored: widget("", "/status/phase: Down").crd(edited(widget_crd(), "/spec/versions/0/subresources: null")) => [];
    custom_metadata_through_status: widget("status", "/metadata/labels/a: b, /spec/size: 3") => ["/spec/size", "/metadata/labels/a"];
}

cases! { "immutable-field":
    items_are_correlated_by_key: widget("", "/spec/ports: [{id: b, number: 3}, {id: a, number: 1}]") => ["/spec/ports/0/number"];
    an_omitted_field_gets_its_default: widget("", "/spec/tier: null") => ["/spec/tier"];
    what_the_endpoint_ignores_is_not_validated: widget("status", "/spec/tier: x") => [];
    a_root_rule_sees_spec_and_status: widget("", "/spec/size: 3").crd(edited(widget_crd(),
        "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations: [{rule: \"self.status.phase != 'Up' || self.spec.size == oldSelf.spec.size\"}]")) => ["/spec/size"];
}

#[test]
fn lossy_crds() {
    let cases = [
        ("", "@/properties/a: {type: object}", "/properties/a"),
        ("@/properties/a: {type: object}", "@/description: an old hole is not news", "none"),
        ("", "@/properties/b: {type: object, maxProperties: 0}", "none"),
        ("", "@/properties/colour: null", "/properties/colour"),
        ("", "@/properties/colour: null, @/x-kubernetes-preserve-unknown-fields: true", "none"),
        ("@/x-kubernetes-preserve-unknown-fields: true", "@/x-kubernetes-preserve-unknown-fields: null", ""),
        ("", "@/properties/storage/properties: null", "/properties/storage"),
        ("/spec/versions/0/served: false, /spec/versions/0/storage: false", "@/properties/a: {type: object}", "none"),
    ];
    for (before, edits, expected) in cases {
        let expected = Vec::from_iter((expected != "none").then(|| format!("{SPEC_SCHEMA}{expected}")));
        assert_eq!(crd_update(before, edits).paths("lossy-crd"), expected, "{edits}");
    }
}

#[test]
fn transition_rules_follow_kubernetes() {
    for row in test_data("transition-rules.yaml").as_array().unwrap() {
        let (mut schema, mut case) = (row["schema"].clone(), widget("", ""));
        schema["x-kubernetes-validations"] =
            json!([{"rule": row["rule"], "optionalOldSelf": row["optionalOldSelf"], "fieldPath": row["fieldPath"]}]);
        set(&mut case.request, "/oldObject/spec/value", row["old"].clone());
        set(&mut case.request, "/object/spec/value", row["new"].clone());
        let case = with_value(case, schema).settings("rules: {pruned-field: 'off'}");
        let blamed = row["blames"]
            .as_array()
            .unwrap()
            .iter()
            .map(|path| format!("immutable-field /spec/value{} warn", path.as_str().unwrap()));
        assert_eq!(case.findings(), blamed.collect::<Vec<_>>(), "{}", row["name"]);
    }
}

#[test]
fn a_crd_is_looked_up_once_and_only_as_far_as_needed() {
    let schemas = |case: Case| {
        case.run();
        let parts = |masks: &Vec<String>| {
            masks.iter().filter_map(|mask| mask.split_once(".properties.").map(|split| split.1.to_owned())).collect()
        };
        case.lookups.borrow().iter().map(parts).collect::<Vec<Vec<_>>>()
    };
    let members = |case: Case| {
        let is_member = |mask: &String| mask == "spec" || mask.starts_with("spec.properties.");
        schemas(case)
            .into_iter()
            .map(|masks: Vec<String>| masks.into_iter().filter(is_member).collect())
            .collect::<Vec<Vec<_>>>()
    };
    assert_eq!(members(widget("", "/spec/size: 3")), [["spec.properties.size"]]);
    // A member that is added may clash with any other.
    assert_eq!(members(widget("", "/spec/novel: 3")), [["spec"]]);
    // A rule on the spec may read members that are unchanged.
    let rule =
        format!("{SPEC_SCHEMA}/x-kubernetes-validations: [{{rule: self.size >= oldSelf.size || self.tier == 'a'}}]");
    assert_eq!(
        members(widget("", "/spec/size: 3").crd(edited(widget_crd(), &rule))),
        [["spec.properties.size"], ["spec"]]
    );
    assert_eq!(schemas(widget("status", "/status/phase: Down")), [["status"]]);
    assert_eq!(schemas(widget("status", "/metadata/labels/a: b")), [[""; 0]]);
    let mut given = widget("", "/spec/size: 3");
    given.settings = json!({"crds": [widget_crd()]});
    let needless = [
        widget("", "/metadata/labels/a: b"),
        widget("", "/spec/size: 3").settings("preset: none"),
        Case::recorded("ordinary/deployment-image"),
    ];
    for case in needless.into_iter().chain([given, widget("", "").audited("object")]) {
        assert!(schemas(case).is_empty());
    }
}

#[test]
fn a_kind_without_a_crd_passes_in_silence() {
    assert_eq!(
        widget("", "/status/phase: Down")
            .lookup_fails("Cannot find apiextensions.k8s.io/v1/CustomResourceDefinition")
            .findings(),
        [""; 0]
    );
}

#[test]
fn the_policy_reports_only_what_two_crds_make_certain_and_denies_nothing_new() {
    let enforced = |edits: &str| {
        let findings = crd_update("", edits).settings("preset: enforce").findings();
        findings.join(", ").replace(SPEC_SCHEMA, "@")
    };
    assert_eq!(enforced("@/properties/marker: {type: object}"), "lossy-crd @/properties/marker warn");
    assert_eq!(enforced("@/properties/metadata: {type: object}"), "lossy-crd @/properties/metadata warn");
    assert_eq!(enforced("@/properties/storage: {type: string}"), "breaking-crd @/properties/storage warn");
    assert_eq!(enforced("@/properties/tier/enum: [other]"), "breaking-crd @/properties/tier warn");
    assert_eq!(enforced("/spec/versions/0/served: false"), "breaking-crd /spec/versions/0 warn");
    assert_eq!(enforced("@/properties/colour/maxLength: 1, @/required: [colour]"), "");
}

#[test]
fn a_field_that_the_storage_version_lacks_is_pruned_unless_a_webhook_converts() {
    let mut crd = widget_crd();
    let storage = edited(
        crd["spec"]["versions"][0].clone(),
        "/name: v2, /schema/openAPIV3Schema/properties/spec/properties/colour: null",
    );
    set(&mut crd, "/spec/versions/0/storage", false.into());
    set(&mut crd, "/spec/versions/-", storage);
    let write = |crd| widget("", "/spec/colour: red").crd(crd).findings();
    assert_eq!(write(crd.clone()), ["pruned-field /spec/colour warn"]);
    assert_eq!(write(edited(crd, "/spec/conversion/strategy: Webhook")), [""; 0]);
}

#[test]
fn a_frozen_root_takes_in_labels_where_the_crd_is_given() {
    let crd = edited(
        widget_crd(),
        "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations: [{rule: self == oldSelf}]",
    );
    let given = |edits| Case { settings: json!({"crds": [crd]}), ..widget("", edits) }.findings();
    assert_eq!(given("/metadata/labels/a: b"), ["immutable-field /metadata/labels/a warn"]);
    assert_eq!(given("/metadata/generation: 9"), [""; 0]);
}

#[test]
fn a_scalar_has_no_unknown_fields_to_lose() {
    let withdrawn = |field: &str| {
        let keyword = format!("@/properties/{field}/x-kubernetes-preserve-unknown-fields");
        crd_update(&format!("{keyword}: true"), &format!("{keyword}: null")).paths("lossy-crd").len()
    };
    assert_eq!(["colour", "size", "zones", "storage", "ports"].map(withdrawn), [0, 0, 0, 1, 1]);
}
