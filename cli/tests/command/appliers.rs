//! What `diff` says for each applier. The e2e tests hold the same model to the real tools.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{CRD, Folder};

const WEB: &str = "selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: 'a:1', @}]}}";
const CLAIM: &str = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";
const RELEASED: &str = "uid: u, labels: {app.kubernetes.io/managed-by: Helm}, \
    annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: shop}";
const OTHER: &str = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}";

fn object(kind: &str, metadata: &str, spec: &str) -> String {
    let version = match kind {
        "Deployment" | "StatefulSet" => "apps/v1",
        "Job" => "batch/v1",
        _ => "v1",
    };
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: a, {metadata}}}\nspec: {{{spec}}}\n")
}

fn deployment(container: &str) -> String {
    object("Deployment", "", &WEB.replace('@', container))
}

fn job(annotations: &str, image: &str) -> String {
    let spec = format!("template: {{spec: {{restartPolicy: Never, containers: [{{name: a, image: '{image}'}}]}}}}");
    object("Job", &format!("annotations: {{{annotations}}}"), &spec)
}

fn run(files: &[&str], flags: &str) -> (i32, String) {
    let named: Vec<_> = ["old.yaml", "new.yaml", "previous.yaml"].into_iter().zip(files.iter().copied()).collect();
    let run = Folder::with(&named).run(format!("diff old.yaml new.yaml {}", flags.trim()).trim());
    (run.status, run.stdout + &run.stderr)
}

/// Each finding and each `not-checked` as `rule path`, and then each note as `note rule path`.
fn diff(files: &[&str], flags: &str) -> Vec<String> {
    let (status, printed) = run(files, &format!("{flags} --output json"));
    assert_ne!(status, 2, "{printed}");
    let report: Value = serde_json::from_str(&printed).unwrap();
    let lines = |list: &str, lead: &str| {
        let line =
            |entry: &Value| format!("{lead}{} {}", entry["rule"].as_str().unwrap(), entry["path"].as_str().unwrap());
        report[list].as_array().unwrap().iter().map(|entry| line(entry).trim_end().to_owned()).collect::<Vec<_>>()
    };
    [lines("findings", ""), lines("notChecked", ""), lines("notes", "note ")].concat()
}

/// The appliers under which a deployment gets exactly this one finding. Under the others it must be clean.
fn appliers_with(finding: &str, files: &[&str]) -> String {
    let finds = |applier: &&str| match diff(files, &format!("--applier {applier}")).as_slice() {
        [] => false,
        [found] if found == finding => true,
        found => panic!("{applier}: {found:?}"),
    };
    ["server-side", "client-side", "replace", "helm3", "helm4"].into_iter().filter(finds).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tools_disagree() {
    let recreate = deployment("").replace("selector:", "strategy: {type: Recreate}, selector:");
    assert_eq!(
        appliers_with("clashing-fields /spec/strategy/rollingUpdate", &[&deployment(""), &recreate]),
        "server-side helm4"
    );

    let twin = deployment("ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]");
    let lost_port = "kept-value /spec/template/spec/containers/0/ports";
    assert_eq!(appliers_with(lost_port, &[&deployment("ports: [{containerPort: 53}]"), &twin]), "client-side helm3");

    let account = deployment("").replace("containers:", "serviceAccountName: admin, containers:");
    let kept_account = "kept-value /spec/template/spec/serviceAccountName";
    assert_eq!(appliers_with(kept_account, &[&account, &deployment("")]), "server-side client-side helm3 helm4");
}

#[test]
fn the_example_on_the_page_is_real_output() {
    let old = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: till\nspec:\n  selector: {matchLabels: {app: a}}\n  \
        template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: 'a:1'}]}}\n";
    let new = old.replace("spec:\n", "spec:\n  strategy:\n    type: Recreate\n");
    let (status, printed) = run(&[old, &new], "--namespace shop --applier helm4");
    assert!(status == 1 && include_str!("../../../docs/appliers.md").contains(&printed), "{printed}");
}

#[test]
fn a_printed_patch_survives_the_shell_and_holds_no_private_value() {
    let stored = |container| deployment(container).replace("{name: a, }", "{name: a, uid: u}");
    let new = deployment(
        r#"livenessProbe: {exec: {command: ["it's $(true) `x`"]}}, env: [{name: A, valueFrom: {secretKeyRef: {name: hunter2, key: a}}}]"#,
    );
    let old = stored("livenessProbe: {tcpSocket: {port: 80}}, env: [{name: A, value: hunter1}]");
    let (_, printed) = run(&[&old, &new, &deployment("")], "--applier helm3 --previous previous.yaml --output json");
    assert!(!printed.contains("hunter"), "{printed}");
    let report: Value = serde_json::from_str(&printed).unwrap();
    let patches = report["findings"].as_array().unwrap().iter().map(|finding| {
        let arguments = finding["message"]
            .as_str()
            .unwrap()
            .split_once("kubectl patch deployment.apps/a --type json -p ")
            .unwrap()
            .1;
        let echoed = Command::new("sh").args(["-c", &format!("printf %s {arguments}")]).output().unwrap().stdout;
        serde_json::from_slice::<Value>(&echoed).unwrap().as_array().unwrap().last().unwrap().clone()
    });
    let container = "/spec/template/spec/containers/0";
    assert_eq!(
        patches.collect::<Value>(),
        json!([
            {"op": "add", "path": format!("{container}/livenessProbe/exec"), "value": {"command": ["it's $(true) `x`"]}},
            {"op": "remove", "path": format!("{container}/env/0/value")},
        ])
    );
}

#[test]
fn an_unknown_applier_names_the_valid_ones() {
    let (status, printed) = run(&[OTHER, OTHER], "--applier helm");
    assert!(status == 2 && printed.contains("server-side, client-side, replace, helm3, helm4"), "{printed}");
}

#[test]
fn a_stored_helm_3_object_is_clean_only_if_it_can_be_decided() {
    let service = |metadata, rest| object("Service", metadata, &format!("ports: [{{port: 80}}], {rest}"));
    let stored = service(RELEASED, "clusterIP: 10.0.0.1, type: ClusterIP, selector: {app: a}");
    let (unchanged, changed) = (service("", "selector: {app: a}"), service("", ""));
    assert_eq!(diff(&[&stored, &unchanged], ""), [""; 0]);
    assert!(run(&[&stored, &unchanged], "").1.contains("1 stored object shows Helm 3"));
    assert_eq!(diff(&[&stored, &changed], ""), ["not-checked"]);
    assert!(run(&[&stored, &changed], "").1.contains("--previous"));
    assert_eq!(diff(&[&stored, &changed, &unchanged], "--previous previous.yaml"), [""; 0]);
}

#[test]
fn helm_adopts_only_its_own_release() {
    let claim = |metadata| object("PersistentVolumeClaim", metadata, CLAIM);
    assert_eq!(diff(&[&claim("uid: u"), &claim("")], "--applier helm3"), ["apply-conflict"]);
    assert_eq!(diff(&[&claim(RELEASED), &claim("")], "--applier helm3 --release shop -n shop"), [""; 0]);
    assert_eq!(diff(&[&claim(RELEASED), &claim("")], "--applier helm3 --release till -n shop"), ["apply-conflict"]);
}

#[test]
fn what_holds_data_is_not_removed_in_silence() {
    let claim = |annotations| object("PersistentVolumeClaim", &format!("annotations: {{{annotations}}}"), CLAIM);
    assert_eq!(appliers_with("destructive-removal", &[&claim(""), OTHER]), "helm3 helm4");
    assert_eq!(appliers_with("destructive-removal", &[&claim("helm.sh/resource-policy: keep"), OTHER]), "");
    assert_eq!(diff(&[&claim("helm.sh/resource-policy: keep"), OTHER], "--prune"), ["destructive-removal"]);
    for exemption in [
        "argocd.argoproj.io/sync-options: 'Validate=false, Prune=false'",
        "kustomize.toolkit.fluxcd.io/prune: disabled",
    ] {
        assert_eq!(diff(&[&claim(exemption), OTHER], "--prune"), [""; 0]);
    }
    let rendered = claim("").replace("---\n", "# Source: shop/templates/claim.yaml\n");
    assert_eq!(diff(&[&rendered, OTHER], ""), ["not-checked"]);
    // A claim that a StatefulSet made was never deployed.
    assert_eq!(diff(&[&object("PersistentVolumeClaim", "uid: u", CLAIM), OTHER], "--prune"), [""; 0]);

    let set = |rest| object("StatefulSet", "", &format!("{}, {rest}", WEB.replace('@', "")));
    assert_eq!(diff(&[&set(""), OTHER], "--prune"), [""; 0]);
    assert_eq!(
        diff(
            &[&set("volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]"), OTHER],
            "--prune"
        ),
        ["destructive-removal"]
    );
}

#[test]
fn an_object_that_its_tool_recreates_is_no_refusal() {
    let refusal = ["immutable-field /spec/template/spec/containers/0/image"];
    let upgrade = |annotations, flags| diff(&[&job(annotations, "a:1"), &job(annotations, "a:2")], flags);
    for annotation in [
        "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'",
        "argocd.argoproj.io/hook: PreSync",
        "kustomize.toolkit.fluxcd.io/force: Enabled",
        "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent",
    ] {
        assert_eq!(upgrade(annotation, ""), [""; 0], "{annotation}");
        assert_eq!(upgrade(annotation, "--applier helm3"), refusal, "{annotation}");
    }
    assert_eq!(
        upgrade("argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookFailed", ""),
        refusal
    );

    let claim = object("PersistentVolumeClaim", "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}", CLAIM);
    assert_eq!(diff(&[&claim, &claim.replace("Once", "Many")], ""), ["destructive-removal"]);
}

#[test]
fn a_claim_grows_as_its_class_allows() {
    let grows = |class_name: &str, class: &str| {
        let claim = object("PersistentVolumeClaim", "", &format!("{CLAIM}, {class_name}"));
        let class = format!("---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a, {class}}}");
        diff(&[&format!("{claim}{class}"), &claim.replace("1Gi", "2Gi")], "")
            .join(" ")
            .replace(" /spec/resources/requests/storage", "")
    };
    let default = "metadata: {name: b, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}";
    assert_eq!(grows("storageClassName: a", "metadata: {name: a}, allowVolumeExpansion: true"), "");
    assert_eq!(grows("storageClassName: a", "metadata: {name: a}"), "immutable-field");
    assert_eq!(grows("storageClassName: a", default), "not-checked");
    assert_eq!(grows("storageClassName: ''", default), "immutable-field");
    assert_eq!(grows("", default), "immutable-field");
}

#[test]
fn a_repeated_key_that_was_deployed_before_asks_for_the_applier() {
    let twice = deployment("env: [{name: A}, {name: A}]");
    let path = "/spec/template/spec/containers/0/env/1";
    assert_eq!(diff(&[&deployment(""), &twice], ""), [format!("clashing-fields {path}")]);
    assert_eq!(diff(&[&twice, &twice], ""), [format!("not-checked {path}")]);
    assert_eq!(appliers_with(&format!("clashing-fields {path}"), &[&twice, &twice]), "server-side helm4");
}

#[test]
fn a_server_side_apply_leaves_nulls_in_a_custom_resource() {
    let widget =
        |spec| format!("{CRD}---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: a}}\nspec: {{{spec}}}\n");
    assert_eq!(
        appliers_with("clashing-fields /spec/colour", &[&widget("size: 1"), &widget("size: 1, colour: null")]),
        "server-side helm4"
    );
    assert_eq!(diff(&[CRD, &widget("colour: null")], ""), ["not-checked /spec/colour"]);
}

#[test]
fn what_is_invalid_only_once_merged_is_a_clash() {
    let stored = deployment("resources: {requests: {cpu: 1}}").replace("{name: a, }", "{name: a, uid: u}");
    let files = [&*stored, &deployment("resources: {limits: {cpu: 100m}}"), &deployment("")];
    let found = diff(&files, "--applier client-side --previous previous.yaml");
    assert_eq!(found, ["clashing-fields /spec/template/spec/containers/0/resources/requests/cpu"]);
}

#[test]
fn a_custom_resource_is_judged_by_the_nearest_crd() {
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {colour: red}\n";
    let narrowed = CRD.replace("                colour: {type: string}\n", "");
    let folder =
        Folder::with(&[("a/crd.yaml", CRD), ("a/w.yaml", widget), ("b/crd.yaml", &narrowed), ("b/w.yaml", widget)]);
    let report = folder.report("check a b");
    assert_eq!(
        report["findings"].as_array().unwrap().iter().map(|finding| &finding["file"]).collect::<Vec<_>>(),
        ["b/w.yaml"]
    );
}

#[test]
fn a_stored_object_may_be_listed_twice_and_its_annotations_count() {
    let kept = object(
        "PersistentVolumeClaim",
        &RELEASED.replace("annotations: {", "annotations: {helm.sh/resource-policy: keep, "),
        CLAIM,
    );
    let previous = object("PersistentVolumeClaim", "", CLAIM);
    assert_eq!(diff(&[&kept.repeat(2), OTHER, &previous], "--applier helm3 --previous previous.yaml"), [""; 0]);
    assert_eq!(diff(&[OTHER, OTHER, &previous], "--applier helm3 --previous previous.yaml"), ["destructive-removal"]);
}

#[test]
fn a_clash_that_older_servers_store_is_a_note() {
    let set = |container| object("StatefulSet", "", &WEB.replace('@', container));
    let files = [&*set(""), &set("env: [{name: A, value: a, valueFrom: {secretKeyRef: {name: s, key: a}}}]")];
    let clash = "clashing-fields /spec/template/spec/containers/0/env/0/value";
    assert_eq!(diff(&files, ""), [clash]);
    assert_eq!(diff(&files, "--kubernetes-version 1.33"), [format!("note {clash}")]);
}

#[test]
fn what_the_server_keeps_itself_is_no_leftover() {
    let manifest = deployment("").replace("Deployment", "DaemonSet");
    let stored = manifest
        .replace("{name: a, }", "{name: a, uid: u, annotations: {deprecated.daemonset.template.generation: '1'}}");
    assert_eq!(diff(&[&stored, &manifest], "--applier replace"), [""; 0]);
}

#[test]
fn a_server_side_apply_takes_over_from_any_client_side_one() {
    let fields = json!({"f:data": {"f:a": {}, "f:b": {}}, "f:metadata": {"f:annotations": {"f:kubectl.kubernetes.io/last-applied-configuration": {}}}});
    let manifest =
        |data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data});
    let earlier_apply =
        json!({"manager": "mine", "operation": "Apply", "fieldsV1": {"f:data": {"f:a": {}, "f:b": {}}}});
    for (client, others) in [
        ("kubectl-client-side-apply", None),
        ("argocd-controller", None),
        ("kubectl-client-side-apply", Some(earlier_apply)),
    ] {
        let mut stored = manifest(json!({"a": "1", "b": "2"}));
        stored["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": stored.to_string()});
        stored["metadata"]["managedFields"] =
            [json!({"manager": client, "operation": "Update", "fieldsV1": fields})].into_iter().chain(others).collect();
        let files = [&*stored.to_string(), &manifest(json!({"a": "1"})).to_string()];
        assert_eq!(diff(&files, "--applier server-side --field-manager mine"), [""; 0], "{client}");
    }
}

#[test]
fn a_long_list_is_not_checked_where_its_order_decides() {
    let with = |namesakes: [&str; 2], others: usize| {
        let others: String = (0..others).map(|index| format!("{{name: B{index}, value: b}}, ")).collect();
        deployment(&format!(
            "env: [{others}{}]",
            namesakes.map(|value| format!("{{name: A, value: {value}}}")).join(", ")
        ))
    };
    let found = |new: &str| diff(&[&with(["a", "b"], 12), new], "--applier client-side");
    assert_eq!(found(&with(["a", "b"], 13)), ["not-checked /spec/template/spec/containers/0/env"]);
    assert_eq!(found(&with(["a", "b"], 12).replace("B3, value: b", "B3, value: c")), [""; 0]);
    assert_eq!(found(&with(["a", "c"], 12)), ["kept-value /spec/template/spec/containers/0/env"]);
}
