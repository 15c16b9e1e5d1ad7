//! What stops a tool although each manifest is sound, and what is too large. The e2e tests try these for real.

use crate::support::{CLEAN, CRD, Folder, OTHER, job, object};

fn found(old: &str, new: &str, flags: &str) -> Vec<String> {
    let [old, new] = [old, new]
        .map(|text| format!("# Source: shop/crds/other.yaml\n{OTHER}---\n# Source: shop/templates/a.yaml\n{text}"));
    Folder::with(&[("old.yaml", &old), ("new.yaml", &new)])
        .found(format!("diff old.yaml new.yaml -n shop {flags}").trim())
}

#[test]
fn helm_finds_no_kind_that_comes_with_the_upgrade() {
    let widget = object("example.com/v1", "Widget", "");
    let both = format!("{widget}---\n{CRD}");
    assert_eq!(found("", &both, "--applier helm3"), ["unserved-api /kind"]);
    assert_eq!(found(CRD, &both, "--applier helm3"), CLEAN);
    assert_eq!(found(&widget, &both, "--applier helm3"), CLEAN);
    assert_eq!(found("", &both, "--applier server-side"), CLEAN);
    let first_version = format!("{}---\n{}", widget.replace("/v1", "/v0"), CRD.replace("name: v1", "name: v0"));
    assert!(found(&first_version, &both, "--applier helm4").contains(&"unserved-api /kind".into()));

    let in_crds = format!("# Source: shop/templates/a.yaml\n{widget}---\n# Source: shop/crds/a.yaml\n{CRD}");
    let first_install = Folder::with(&[("old.yaml", ""), ("new.yaml", &in_crds)]);
    assert_eq!(first_install.found("diff old.yaml new.yaml --allow-empty --applier helm4"), CLEAN);
}

#[test]
fn only_argo_cds_hooks_may_have_a_generated_name() {
    let generated = job("").replace("{name: a}", "{generateName: a-}");
    for applier in ["server-side", "client-side", "replace", "helm3", "helm4"] {
        assert_eq!(found("", &generated, &format!("--applier {applier}")), ["invalid-value /metadata/generateName"]);
    }
    assert_eq!(found("", &generated, ""), ["not-checked /metadata/generateName"]);
    let hook = |event: &str| generated.replace("a-}", &format!("a-, annotations: {{helm.sh/hook: {event}}}}}"));
    assert_eq!(found("", &hook("pre-upgrade"), "--applier client-side"), CLEAN);
    assert_eq!(found("", &hook("test"), "--applier helm4"), CLEAN);
    assert_eq!(found("", &hook("pre-upgrade"), "--applier helm4"), ["invalid-value /metadata/generateName"]);
}

#[test]
fn a_namespace_must_be_there_in_time() {
    let inside = |metadata: &str| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: b, namespace: a, {metadata}}}}}\n---\n")
    };
    let namespace = object("v1", "Namespace", "");
    assert_eq!(found("", &inside(""), "--applier helm4"), ["not-checked /metadata/namespace"]);
    assert_eq!(found(&inside(""), &inside(""), "--applier helm4"), CLEAN);
    assert_eq!(found("", &(inside("") + &namespace), "--applier helm4"), CLEAN);
    let early = inside("annotations: {helm.sh/hook: pre-upgrade}") + &namespace;
    assert_eq!(found("", &early, "--applier helm4"), ["invalid-value /metadata/namespace"]);
}

#[test]
fn the_last_applied_annotation_counts() {
    let map = |text: &str, annotations: &str| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, annotations: {{{annotations}}}}}, data: {{a: '{text}'}}}}"
        )
    };
    // Go writes each < in six bytes.
    let (plain, escaped) = (map(&"x".repeat(50_000), ""), map(&"<".repeat(50_000), ""));
    for old in ["", &map("", "")] {
        assert_eq!(found(old, &escaped, "--applier client-side"), ["invalid-value /metadata/annotations"]);
        assert_eq!(found(old, &plain, "--applier client-side"), CLEAN);
        assert_eq!(found(old, &escaped, "--applier helm3"), CLEAN);
        let exempt = map(&"<".repeat(50_000), "argocd.argoproj.io/sync-options: ServerSideApply=true");
        assert_eq!(found(old, &exempt, "--applier client-side"), CLEAN);
    }
}

#[test]
fn a_config_map_or_a_secret_holds_one_mebibyte() {
    let check =
        |kind: &str, rest: String| Folder::with(&[("a.yaml", &object("v1", kind, &rest))]).found("check a.yaml");
    let (half, encoded_half) = ("x".repeat(1 << 19), "eHh4".repeat((1 << 19) / 3) + "eHg=");
    for (extra, expected) in [("", &[][..]), ("x", &["invalid-value /data"])] {
        assert_eq!(
            check("ConfigMap", format!("data: {{a: {half}{extra}}}\nbinaryData: {{b: {encoded_half}}}")),
            expected
        );
        assert_eq!(
            check(
                "Secret",
                format!("data: {{a: {encoded_half}, b: {encoded_half}}}\nstringData: {{b: {half}{extra}}}")
            ),
            expected
        );
    }
}
