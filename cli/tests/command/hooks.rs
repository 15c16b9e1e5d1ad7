//! What Helm, Argo CD and Flux delete in order to create it again.

use crate::support::{CRD, Folder, job, object};

const ARGO_HOOK: &str = "argocd.argoproj.io/hook: PreSync";
const LOSS: &str = "destructive-removal ";

fn marked(manifest: &str, annotations: &str) -> String {
    let annotations = format!("annotations: {{{annotations}}}");
    let in_flow = manifest.replacen("{name: a}", &format!("{{name: a, {annotations}}}"), 1);
    in_flow.replacen("  name: widgets.example.com\n", &format!("  name: widgets.example.com\n  {annotations}\n"), 1)
}

fn claim() -> String {
    object("v1", "PersistentVolumeClaim", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
}

fn found(old: &str, new: &str, applier: &str) -> String {
    let flag = if applier.is_empty() { String::new() } else { format!(" --applier {applier}") };
    Folder::with(&[("old.yaml", old), ("new.yaml", new)]).found(&format!("diff old.yaml new.yaml{flag}")).join(", ")
}

#[test]
fn a_claim_that_becomes_a_hook_is_deleted() {
    for (annotations, expected) in [
        (ARGO_HOOK, LOSS),
        ("helm.sh/hook: pre-install", LOSS),
        (&format!("{ARGO_HOOK}, argocd.argoproj.io/hook-delete-policy: HookSucceeded"), LOSS),
        (&format!("{ARGO_HOOK}, argocd.argoproj.io/hook-delete-policy: HookFailed"), ""),
        ("argocd.argoproj.io/hook: Skip", ""),
        ("helm.sh/hook: test", ""),
    ] {
        assert_eq!(found(&claim(), &marked(&claim(), annotations), "client-side"), expected, "{annotations}");
    }
    let kept = marked(&claim(), "helm.sh/resource-policy: keep");
    let succeeds = marked(&claim(), "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded");
    assert_eq!(found(&kept, &succeeds, "helm4"), LOSS);
}

#[test]
fn a_hook_that_stays_is_updated_once_it_is_an_ordinary_object() {
    let gone = format!("{ARGO_HOOK}, argocd.argoproj.io/hook-delete-policy: HookSucceeded");
    assert_eq!(found(&marked(&job(""), &gone), &job("tty: true"), "client-side"), "");
    let refusal = found(&marked(&job(""), ARGO_HOOK), &job("tty: true"), "client-side");
    assert_eq!(refusal, "immutable-field /spec/template/spec/containers/0/tty");
}

#[test]
fn helm_deletes_no_hook_that_is_a_crd() {
    let hook = marked(CRD, "helm.sh/hook: 'pre-install,pre-upgrade'");
    let verdicts = ["helm4", "helm3", "client-side", ""].map(|applier| found(&hook, &hook, applier));
    assert_eq!(verdicts, ["", "apply-conflict /metadata/annotations", LOSS, "not-checked "]);
}

#[test]
fn the_order_to_force_is_read_from_the_live_object_too() {
    let other_mode = claim().replace("ReadWriteOnce", "ReadWriteMany");
    for (annotation, new, applier) in [
        ("argocd.argoproj.io/sync-options: 'Force=true,Replace=true'", claim(), "server-side"),
        ("argocd.argoproj.io/sync-options: Force=true", other_mode.clone(), "client-side"),
        ("kustomize.toolkit.fluxcd.io/force: enabled", other_mode, "server-side"),
    ] {
        assert_eq!(found(&marked(&claim(), annotation), &new, applier), LOSS, "{annotation}");
    }
    let forced = marked(CRD, "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'");
    assert_eq!(found(&forced, &forced, "client-side"), "");
}

fn web(pod: &str) -> String {
    let template =
        format!("{{metadata: {{labels: {{app: a}}}}, spec: {{containers: [{{name: a, image: 'a:1'}}], {pod}}}}}");
    object("apps/v1", "Deployment", &format!("spec: {{selector: {{matchLabels: {{app: a}}}}, template: {template}}}"))
}

#[test]
fn helm_leaves_nothing_of_an_object_that_becomes_an_early_hook() {
    let config = object("v1", "ConfigMap", "");
    let succeeds = "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded";
    for (annotations, pod, expected) in [
        ("helm.sh/hook: 'pre-install,pre-upgrade'", "", LOSS),
        ("helm.sh/hook: pre-install", "", LOSS),
        ("helm.sh/hook: post-upgrade", "", ""),
        ("helm.sh/hook: pre-upgrade, helm.sh/resource-policy: keep", "", ""),
        (succeeds, "", ""),
        (succeeds, "volumes: [{name: a, configMap: {name: a}}]", LOSS),
        (succeeds, "volumes: [{name: a, configMap: {name: a, optional: true}}]", ""),
    ] {
        let [old, new] =
            [config.clone(), marked(&config, annotations)].map(|config| format!("{config}---\n{}", web(pod)));
        assert_eq!(found(&old, &new, "helm4"), expected, "{annotations} {pod}");
    }
    assert_eq!(found(&job(""), &marked(&job(""), "helm.sh/hook: pre-upgrade"), "helm4"), "");
}

#[test]
fn running_pods_lose_their_tokens_with_an_account_that_is_a_hook() {
    let account = marked(&object("v1", "ServiceAccount", ""), "helm.sh/hook: 'pre-install,pre-upgrade'");
    let with = |pod| format!("{account}---\n{}", web(pod));
    let used = with("serviceAccountName: a");
    assert_eq!(
        ["helm3", "helm4", "argocd", "flux"].map(|applier| found(&used, &used, applier)),
        [LOSS, LOSS, LOSS, ""]
    );
    for pod in ["", "serviceAccountName: a, automountServiceAccountToken: false"] {
        assert_eq!(found(&with(pod), &with(pod), "helm4"), "", "{pod}");
    }
    assert_eq!(found(&used, &used.replace("a:1", "a:2"), "helm4"), "");
}
