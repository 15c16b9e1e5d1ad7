//! `refused-pods` for Pod Security: which Namespace counts, and what is only a note.

use serde_json::{Value, json};

use crate::refused_pods::{check, diff, graded, workload};
use crate::support::Folder;

const FINDING: &str = "findings refused-pods hostPID";
const NOTE: &str = "notes refused-pods hostPID";
const AT_NAMESPACE: &str = "refused-pods pod-security.kubernetes.io~1enforce";
const STORED: &str = "uid: u, resourceVersion: '7'";

fn labelled(level: &str, version: &str) -> String {
    let labels = format!(
        "pod-security.kubernetes.io/enforce: '{level}', pod-security.kubernetes.io/enforce-version: '{version}'"
    );
    format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{{labels}}}}}}}\n")
}

fn namespace(level: &str) -> String {
    labelled(level, "latest")
}

fn web(pod: &str) -> String {
    workload("Deployment", "name: web, namespace: shop", "", pod)
}

fn on_host() -> String {
    web("hostPID: true,")
}

#[test]
fn each_change_of_the_table_is_refused_from_its_level_on() {
    let table: Value = serde_saphyr::from_str(include_str!("../../../test_data/pod-security.yaml")).unwrap();
    let changes = table["changes"].as_array().unwrap();
    let job = |(index, change): (usize, &Value)| {
        let mut template = table["hardened"].clone();
        json_patch::merge(&mut template, change);
        let Value::Object(parts) = &mut template else { panic!("no template") };
        let [container, _] = ["container", "level"].map(|key| parts.remove(key));
        json_patch::merge(&mut template["spec"], &json!({"containers": [container], "restartPolicy": "Never"}));
        let spec = json!({"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}});
        let metadata = json!({"name": format!("job-{index}")});
        format!("--- {}\n", json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec}))
    };
    let jobs: String = changes.iter().enumerate().map(job).collect();
    for (level, refused) in
        [("privileged", &[][..]), ("baseline", &["baseline"]), ("restricted", &["baseline", "restricted"])]
    {
        let folder = Folder::with(&[("namespace.yaml", &namespace(level)), ("jobs/all.yaml", &jobs)]);
        let report = folder.report("check . --namespace shop --kubernetes-version 1.34");
        for (index, change) in changes.iter().enumerate() {
            let is_own =
                |finding: &Value| finding["name"] == format!("job-{index}") && finding["rule"] == "refused-pods";
            let is_reported = report["findings"].as_array().unwrap().iter().any(is_own);
            assert_eq!(is_reported, refused.iter().any(|level| change["level"] == *level), "{level}: {change}");
        }
    }
}

#[test]
fn a_check_applies_from_the_older_of_the_label_and_the_release() {
    let probe =
        "initContainers: [{name: b, image: a, restartPolicy: Always, startupProbe: {tcpSocket: {port: 1, host: a}}}],";
    let grade = |version, flags| check(&(labelled("baseline", version) + &web(probe)), flags);
    assert_eq!(grade("latest", "--kubernetes-version 1.34"), "findings refused-pods host");
    assert_eq!(grade("latest", ""), "notes refused-pods host");
    assert_eq!([grade("v1.33", "--kubernetes-version 1.34"), grade("v1.34", "--kubernetes-version 1.33")], ["", ""]);
}

#[test]
fn a_user_namespace_allows_root_from_version_35() {
    let root = web("hostUsers: false, securityContext: {runAsUser: 0},");
    let is_refused =
        |version| check(&(labelled("restricted", version) + &root), "--kubernetes-version 1.36").contains("runAs");
    assert_eq!(["v1.34", "v1.35"].map(is_refused), [true, false]);
}

#[test]
fn a_workload_without_a_namespace_is_in_none_that_is_known() {
    let text = namespace("baseline") + &workload("Deployment", "name: web", "", "hostPID: true,");
    assert_eq!(["", "-n other", "-n shop"].map(|flags| check(&text, flags)), ["", "", FINDING]);
}

#[test]
fn the_labels_after_the_deployment_count() {
    let [loose, tight] = ["privileged", "baseline"].map(namespace);
    let unlabelled = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n".to_owned();
    assert_eq!(diff(&(tight.clone() + &web("")), &on_host(), ""), FINDING);
    assert_eq!(diff(&(tight.clone() + &web("")), &(loose.clone() + &on_host()), ""), "");
    assert_eq!(diff(&(tight.clone() + &web("")), &(unlabelled + &on_host()), ""), "");
    assert_eq!(diff(&(loose + &on_host()), &(tight.clone() + &on_host()), ""), FINDING);
    assert_eq!(diff(&(tight.clone() + &on_host()), &(tight + &on_host()), ""), NOTE);
}

#[test]
fn a_tightened_namespace_is_reported_for_the_workloads_that_stay() {
    let [loose, tight] = ["privileged", "baseline"].map(namespace);
    let stored = workload("Deployment", &format!("name: web, namespace: shop, {STORED}"), "", "hostPID: true,");
    assert_eq!(diff(&(loose.clone() + &stored), &tight, ""), format!("findings {AT_NAMESPACE}"));
    assert_eq!(diff(&(loose.clone() + &on_host()), &tight, ""), format!("notes {AT_NAMESPACE}"));
    assert_eq!(diff(&(loose + &on_host()), &tight, "--prune"), "");
}

#[test]
fn a_pod_that_exists_is_refused_only_with_a_new_image() {
    let pod = |level, image| {
        let spec = format!("{{hostPID: true, containers: [{{name: a, image: {image}}}]}}");
        format!(
            "{}---\n{{apiVersion: v1, kind: Pod, metadata: {{name: a, namespace: shop}}, spec: {spec}}}\n",
            namespace(level)
        )
    };
    assert_eq!(check(&pod("baseline", "'a:1'"), ""), FINDING);
    assert_eq!(diff(&pod("privileged", "'a:1'"), &pod("baseline", "'a:1'"), ""), NOTE);
    assert_eq!(diff(&pod("privileged", "'a:1'"), &pod("baseline", "'a:2'"), ""), FINDING);
}

#[test]
fn invalid_labels_are_the_namespaces_fault_alone() {
    let report = Folder::with(&[("a.yaml", &(labelled("Baseline", "1.30") + &on_host()))]).report("check a.yaml");
    let messages = report["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap());
    let remedies: Vec<_> = messages.map(|message| message.rsplit_once(". ").unwrap().1).collect();
    assert_eq!(remedies, [r#"Use "baseline"."#, r#"Use "v1.30"."#]);
}

#[test]
fn a_placeholder_decides_nothing() {
    assert!(!check(&(namespace("${LEVEL}") + &on_host()), "").contains("findings"));
    assert!(check(&(namespace("${LEVEL}") + &on_host()), "").contains("notChecked not-checked template"));
    let context = "initContainers: [{name: b, image: a, securityContext: {capabilities: {add: ['${EXTRA}']}}}],";
    assert_eq!(check(&(namespace("baseline") + &web(context)), ""), "notChecked not-checked 0");
    let scaled = workload("Deployment", "name: web, namespace: shop", "replicas: '${COUNT}',", "hostPID: true,");
    assert!(check(&(namespace("baseline") + &scaled), "").starts_with(FINDING));
}

#[test]
fn each_environment_has_its_own_namespace() {
    let [loose, tight, workload] = [namespace("privileged"), namespace("baseline"), on_host()];
    let grade = |files: &[(&str, &str)]| graded(&Folder::with(files), "check .");
    assert_eq!(grade(&[("a/ns.yaml", &tight), ("b/ns.yaml", &loose), ("b/web.yaml", &workload)]), "");
    assert_eq!(grade(&[("a/ns.yaml", &tight), ("b/ns.yaml", &loose), ("c/web.yaml", &workload)]), NOTE);
    assert_eq!(grade(&[("a/ns.yaml", &tight), ("a/web.yaml", &web("")), ("b/web.yaml", &workload)]), NOTE);
}

#[test]
fn a_kustomization_may_mend_a_base() {
    let patch = "{target: {kind: Deployment}, patch: '[{op: remove, path: /spec/template/spec/hostPID}]'}";
    let kustomization = format!("resources: [all.yaml]\npatches: [{patch}]\n");
    let folder =
        Folder::with(&[("all.yaml", &(namespace("baseline") + &on_host())), ("kustomization.yaml", &kustomization)]);
    assert_eq!(graded(&folder, "check ."), NOTE);
}

#[test]
fn openshift_fills_in_what_is_missing() {
    let project =
        namespace("restricted").replace("name: shop", "name: shop, annotations: {openshift.io/sa.scc.uid-range: 1/9}");
    let grades = check(&(project + &on_host()), "");
    assert!(grades.starts_with(&format!("{FINDING}, notes")), "{grades}");
}

/// Two trees, in which one Application has the Namespace and another the workload.
fn fleet(policy: &str, [old, new]: [[&str; 2]; 2]) -> Folder {
    let application = |name| {
        let source = format!("{{repoURL: 'https://git.example.com/fleet', path: {name}}}");
        let spec = format!("{{destination: {{namespace: shop}}, source: {source}, syncPolicy: {{{policy}}}}}");
        format!(
            "---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}}}, spec: {spec}}}\n"
        )
    };
    let applications = ["platform", "web"].map(application).concat();
    [("old", old), ("new", new)].into_iter().fold(Folder::with(&[]), |folder, (side, [platform, web])| {
        let files = [("apps.yaml", applications.as_str()), ("platform/a.yaml", platform), ("web/a.yaml", web)];
        files.into_iter().fold(folder, |folder, (name, text)| folder.and(&format!("{side}/{name}"), text.as_bytes()))
    })
}

#[test]
fn units_share_their_namespaces() {
    let [loose, tight] = ["privileged", "baseline"].map(namespace);
    let [plain, on_host] = ["", "hostPID: true,"].map(|pod| workload("Deployment", "name: web", "", pod));
    let grade = |sides, args| graded(&fleet("", sides), args).replace(", notChecked not-checked ", "");
    assert_eq!(grade([[&tight, &plain], [&tight, &on_host]], "diff old new --render"), FINDING);
    assert_eq!(grade([[&tight, &plain], [&tight, &on_host]], "check new --render"), FINDING);
    assert_eq!(grade([[&loose, &plain], [&tight, &on_host]], "diff old new --render"), FINDING);
    assert_eq!(
        grade([[&loose, &on_host], [&tight, &on_host]], "diff old new --render"),
        format!("findings {AT_NAMESPACE}")
    );
    assert_eq!(grade([[&loose, &plain], [&tight, &plain]], "diff old new --render"), "");
}

#[test]
fn argo_cd_labels_the_namespace_that_it_creates() {
    let policy = "syncOptions: [CreateNamespace=true], managedNamespaceMetadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}";
    let other = crate::support::OTHER;
    assert_eq!(graded(&fleet(policy, [[other, &web("")], [other, &on_host()]]), "diff old new --render"), FINDING);
}
