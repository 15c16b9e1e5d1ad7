//! `pruned-field` for built-in kinds, `invalid-value` and `unserved-api`. The e2e tests hold these to a real server.

use serde_json::Value;

use crate::support::{Folder, Output, object};

const GADGET_CRD: &str = include_str!("../../../test_data/schemas/gadget-crd.yaml");

/// Each entry of a report, as `list rule path: message`.
pub fn entries(report: &Value) -> Vec<String> {
    assert_eq!(report["errors"], serde_json::json!([]));
    let of_list = |list: &'static str| {
        report[list].as_array().unwrap().iter().map(move |entry| {
            let [rule, path, message] = ["rule", "path", "message"].map(|key| entry[key].as_str().unwrap());
            format!("{list} {rule} {path}: {message}")
        })
    };
    ["findings", "notes", "notChecked"].into_iter().flat_map(of_list).collect()
}

fn check(manifest: &str, flags: &str) -> Vec<String> {
    let folder = Folder::with(&[("a.yaml", manifest), ("crd.yaml", GADGET_CRD)]);
    entries(&folder.report(format!("check a.yaml --crds crd.yaml {flags}").trim()))
}

fn pod(spec: &str, container: &str) -> String {
    object("v1", "Pod", &format!("spec: {{containers: [{{name: a, image: a, {container}}}], {spec}}}"))
}

fn stateful_set(container: &str) -> String {
    let template = format!("{{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{{container}}}]}}}}");
    object("apps/v1", "StatefulSet", &format!("spec: {{selector: {{matchLabels: {{a: b}}}}, template: {template}}}"))
}

fn gadget(spec: &str) -> String {
    object("example.com/v1", "Gadget", &format!("spec: {{tier: gold, {spec}}}"))
}

/// Each case under a heading, with its entries.
fn transcript(cases: &[(&str, String, &str)]) -> String {
    cases.iter().map(|(name, manifest, flags)| format!("# {name}\n{}\n", check(manifest, flags).join("\n"))).collect()
}

#[test]
fn valid_manifests_pass_in_silence() {
    for list in [
        include_str!("../../../test_data/schemas/built-in.yaml"),
        include_str!("../../../test_data/schemas/gadgets.yaml"),
    ] {
        let items: Vec<Value> = serde_saphyr::from_str(list).unwrap();
        let without_status = items.into_iter().map(|mut item| {
            item.as_object_mut().unwrap().remove("status");
            format!("--- {item}\n")
        });
        assert_eq!(check(&without_status.collect::<String>(), ""), [""; 0]);
    }
}

#[test]
fn undeclared_fields_of_built_in_kinds() {
    insta::assert_snapshot!(transcript(&[
        ("misspelt", pod("", "livenesProbe: {exec: {command: [a]}}"), ""),
        ("in the wrong case", pod("serviceaccountname: a", ""), ""),
        ("too high", pod("securityContext: {readOnlyRootFilesystem: true}", ""), ""),
        ("too low", pod("", "nodeSelector: {a: b}"), ""),
        ("nowhere", pod("colour: red", ""), ""),
        ("empty", pod("colour: null", ""), ""),
        ("of a later release", pod("hostnameOverride: a", ""), "--kubernetes-version 1.32"),
        ("of some release", pod("hostnameOverride: a", ""), ""),
    ]));
}

#[test]
fn invalid_values_of_built_in_kinds() {
    let deployment = "spec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: a, image: a}]}}}";
    insta::assert_snapshot!(transcript(&[
        ("a number for a string", object("v1", "ConfigMap", "data: {port: 8080}"), ""),
        ("no base64", object("v1", "Secret", "data: {password: hunter!}"), ""),
        ("no quantity", pod("", "resources: {limits: {memory: 1GB}}"), ""),
        ("a request over its limit", pod("", "resources: {limits: {cpu: 1}, requests: {cpu: 1001m}}"), ""),
        ("not in the enumeration", pod("", "imagePullPolicy: always"), ""),
        ("a mount without a volume", pod("", "volumeMounts: [{name: a, mountPath: /a}]"), ""),
        ("a port's number as a name", object("v1", "Service", "spec: {ports: [{port: 80, targetPort: '80'}]}"), ""),
        ("labels that miss the selector", object("apps/v1", "Deployment", deployment), ""),
        ("a name", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a.b, labels: {a: b c}}".into(), ""),
        ("refused by some releases", stateful_set("name: a"), ""),
        ("refused by this release", stateful_set("name: a"), "--kubernetes-version 1.34"),
        ("stored by this release", stateful_set("name: a"), "--kubernetes-version 1.33"),
    ]));
}

#[test]
fn invalid_values_of_custom_resources() {
    insta::assert_snapshot!(transcript(&[
        ("required", object("example.com/v1", "Gadget", "spec: {}"), ""),
        ("keywords", gadget("size: 3, word: A, zones: [a, a], formats: {date: [2030-02-30]}"), ""),
        ("alternatives", gadget("source: {git: ab, url: a}"), ""),
        ("rules", gadget("size: 50, replicas: 1, steps: [{wait: 0}, {}], stage: old"), ""),
        ("the scale subresource", gadget("replicas: 50%"), ""),
        ("an embedded resource", gadget("template: {kind: A, metadata: {labels: {a: 1}}}"), ""),
    ]));
}

#[test]
fn an_unchanged_invalid_value_fails_only_a_fresh_install() {
    let graded = |new: &str| {
        let folder =
            Folder::with(&[("old.yaml", &gadget("size: 3")), ("new.yaml", &gadget(new)), ("crd.yaml", GADGET_CRD)]);
        let entries = entries(&folder.report("diff old.yaml new.yaml --crds crd.yaml"));
        entries.iter().map(|entry| entry.split(':').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(graded("size: 3, note: a"), ["notes invalid-value /spec/size"]);
    assert_eq!(graded("size: 5"), ["findings invalid-value /spec/size"]);
}

#[test]
fn a_rule_gets_the_servers_budget_and_a_rule_on_the_root_sees_labels() {
    let with_rule = |rule: &str| GADGET_CRD.replace("!self.metadata.name.endsWith('-system')", rule);
    let long = with_rule("lists.range(300).all(a, lists.range(300).all(b, a + b < 598))");
    let folder = Folder::with(&[
        ("old.yaml", &gadget("")),
        ("long.yaml", &long),
        ("frozen.yaml", &with_rule("self == oldSelf")),
    ])
    .and("new.yaml", gadget("").replace("{name: a}", "{name: a, labels: {a: b}}").as_bytes());
    assert_eq!(folder.found("check old.yaml --crds long.yaml"), ["invalid-value "]);
    assert_eq!(folder.found("diff old.yaml new.yaml --crds frozen.yaml"), ["immutable-field /metadata/labels/a"]);
    assert_eq!(folder.found("diff old.yaml old.yaml --crds frozen.yaml"), [""; 0]);
}

#[test]
fn unserved_versions() {
    let bare = |version, kind| object(version, kind, "");
    insta::assert_snapshot!(transcript(&[
        ("removed", bare("policy/v1beta1", "PodDisruptionBudget"), ""),
        ("moved to another group", bare("extensions/v1beta1", "Ingress"), ""),
        ("in no group at all", bare("app/v1", "Deployment"), ""),
        ("retired", bare("policy/v1beta1", "PodSecurityPolicy"), ""),
        ("misspelt", bare("v1", "Configmap"), ""),
        ("unknown", bare("v1", "Novelty"), ""),
        ("too new", bare("resource.k8s.io/v1", "DeviceClass"), "--kubernetes-version 1.32"),
        ("in some release", bare("resource.k8s.io/v1", "DeviceClass"), ""),
        ("off by default", bare("resource.k8s.io/v1beta1", "DeviceClass"), "--kubernetes-version 1.34"),
        ("not in the CRD", bare("example.com/v2", "Gadget"), ""),
    ]));
}

#[test]
fn the_docs_show_what_the_command_prints() {
    for page in [include_str!("../../../docs/schemas.md"), include_str!("../../../docs/crd-upgrades.md")] {
        let block = page.split_once("```console\n$ write-guard ").unwrap().1.split_once("```").unwrap().0;
        let (args, shown) = block.split_once('\n').unwrap();
        let mut command = Folder::with(&[]).command(args);
        let run = Output::of(command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")));
        assert_eq!(run.stdout, shown, "{args}");
    }
}
