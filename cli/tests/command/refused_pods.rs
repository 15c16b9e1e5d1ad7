//! `refused-pods` for names and templates.

use serde_json::{Value, json};

use crate::support::Folder;

/// A workload of the group `apps`. `spec` and `pod` are further members, each with a comma after it.
pub fn workload(kind: &str, metadata: &str, spec: &str, pod: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{{metadata}}}, spec: {{{spec} selector: {{matchLabels: {{app: a}}}}, \
         template: {{metadata: {{labels: {{app: a}}}}, spec: {{{pod} containers: [{{name: a, image: a}}]}}}}}}}}\n"
    )
}

/// Each entry of a report as its list, its rule and the last step of its path.
pub fn graded(folder: &Folder, args: &str) -> String {
    let report = folder.report(args.trim_end());
    assert_eq!(report["errors"], json!([]), "{args}");
    let line = |list: &str, entry: &Value| {
        let step = entry["path"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{list} {} {step}", entry["rule"].as_str().unwrap())
    };
    let lines = |list| report[list].as_array().unwrap().iter().map(move |entry| line(list, entry));
    ["findings", "notChecked", "notes"].into_iter().flat_map(lines).collect::<Vec<_>>().join(", ")
}

pub fn check(text: &str, flags: &str) -> String {
    graded(&Folder::with(&[("new.yaml", text)]), &format!("check new.yaml {flags}"))
}

pub fn diff(old: &str, new: &str, flags: &str) -> String {
    graded(&Folder::with(&[("old.yaml", old), ("new.yaml", new)]), &format!("diff old.yaml new.yaml {flags}"))
}

fn named(kind: &str, length: usize, spec: &str) -> String {
    workload(kind, &format!("name: {}", "a".repeat(length)), spec, "")
}

const FINDING: &str = "findings refused-pods name";
const NOTE: &str = "notes refused-pods name";

#[test]
fn a_name_is_a_note_while_a_short_hash_would_fit() {
    let grades = [52, 53, 54, 55, 63].map(|length| check(&named("StatefulSet", length, ""), ""));
    assert_eq!(grades, ["", NOTE, NOTE, FINDING, FINDING]);
    assert_eq!(check(&named("StatefulSet", 53, "ordinals: {start: 1000000000},"), ""), FINDING);
}

#[test]
fn a_deployments_name_depends_on_the_release() {
    let flags = ["--kubernetes-version 1.33", "", "--kubernetes-version 1.34"];
    assert_eq!(flags.map(|flags| check(&named("Deployment", 250, ""), flags)), [FINDING, NOTE, ""]);
}

#[test]
fn a_name_is_a_note_if_the_deployment_asks_for_no_pod() {
    let [idle, running] = ["replicas: 0,", "replicas: 1,"].map(|spec| named("StatefulSet", 60, spec));
    assert_eq!(check(&idle, ""), NOTE);
    assert_eq!(diff(&running, &running, ""), NOTE);
    assert_eq!(diff(&idle, &running, ""), FINDING);
}

#[test]
fn a_name_with_a_placeholder_is_not_checked() {
    let name = format!("name: '${{{}}}'", "A".repeat(55));
    assert_eq!(check(&workload("StatefulSet", &name, "", ""), ""), "notChecked not-checked name");
}

#[test]
fn an_image_with_a_line_break_passes_only_in_a_template() {
    let padded = workload("Deployment", "name: a", "", r#"initContainers: [{name: b, image: "a\n"}],"#);
    assert_eq!(check(&padded, ""), "findings refused-pods image");
}

#[test]
fn an_invalid_stateful_set_gets_no_pod_in_the_releases_that_store_it() {
    let container = "initContainers: [{name: b, image: a, volumeMounts: [{name: absent, mountPath: /a}]}],";
    let set = workload("StatefulSet", "name: a", "", container);
    let flags = ["--kubernetes-version 1.33", "", "--kubernetes-version 1.34"];
    assert_eq!(flags.map(|flags| check(&set, flags)), [FINDING, FINDING, "findings invalid-value name"]);
    assert_eq!(diff(&named("StatefulSet", 1, ""), &set, ""), FINDING);
}

#[test]
fn the_words_say_what_is_allowed() {
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}}\n";
    let web = workload("Deployment", "name: web, namespace: shop", "", "volumes: [{name: a, hostPath: {path: /a}}],");
    let report =
        Folder::with(&[("a.yaml", &[namespace, &named("StatefulSet", 56, ""), &web].concat())]).report("check a.yaml");
    let messages = report["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap());
    insta::assert_snapshot!(messages.collect::<Vec<_>>().join("\n"));
}
