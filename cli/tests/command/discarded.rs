//! Discarded values that only a manifest shows.

use crate::support::{Folder, diff, object};

fn check(manifest: &str, flags: &str) -> Vec<String> {
    Folder::with(&[("new.yaml", manifest)]).found(format!("check new.yaml {flags}").trim_end())
}

fn pod(spec: &str, container: &str) -> String {
    object("v1", "Pod", &format!("spec: {{{spec} containers: [{{name: a, image: a, {container}}}]}}"))
}

#[test]
fn what_the_server_clears_before_admission() {
    let service = |rest: &str| object("v1", "Service", &format!("spec: {{ports: [{{port: 80}}], {rest}}}"));
    let sticky = "sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}";
    assert_eq!(check(&service(sticky), ""), ["dropped-write /spec/sessionAffinityConfig"]);
    assert_eq!(check(&service(&format!("sessionAffinity: ClientIP, {sticky}")), ""), [""; 0]);
    assert_eq!(
        check(&pod("serviceAccount: a, serviceAccountName: b,", ""), ""),
        ["dropped-write /spec/serviceAccount"]
    );
    assert_eq!(check(&pod("serviceAccount: a,", ""), ""), [""; 0]);
    let namespace = |label: &str| {
        format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: a, labels: {{kubernetes.io/metadata.name: {label}}}}}}}"
        )
    };
    assert_eq!(check(&namespace("b"), ""), ["dropped-write /metadata/labels/kubernetes.io~1metadata.name"]);
    assert_eq!(check(&namespace("a"), ""), [""; 0]);
}

#[test]
fn a_gated_field_is_a_note_until_the_release_is_named() {
    let (manifest, path) =
        (pod("os: {name: linux},", "lifecycle: {stopSignal: SIGHUP}"), "/spec/containers/0/lifecycle/stopSignal");
    assert_eq!(check(&manifest, ""), [""; 0]);
    assert_eq!(Folder::with(&[("new.yaml", &manifest)]).report("check new.yaml")["notes"][0]["path"], path);
    assert_eq!(check(&manifest, "--kubernetes-version 1.37"), [format!("dropped-write {path}")]);
    assert_eq!(check(&manifest, "--kubernetes-version 1.32"), [format!("pruned-field {path}")]);
}

#[test]
fn a_node_port_that_outlives_its_type() {
    let service = |kind: &str, port: &str| {
        object("v1", "Service", &format!("spec: {{type: {kind}, ports: [{{port: 80, {port}}}]}}"))
    };
    let old = service("NodePort", "nodePort: 30080");
    assert_eq!(diff(&old, &service("ClusterIP", "nodePort: 30080")), ["dropped-write /spec/ports/0/nodePort"]);
    assert_eq!(diff(&old, &service("ClusterIP", "")), [""; 0]);
}
