//! Compares `refused-pods` with the real Pod Security admission, and tries the remedies that its findings give.

use anyhow::{Context, Result, bail, ensure};
use e2e_tests::cluster::{Cluster, JSON, MERGE, Reply};
use e2e_tests::command::{entries, program, with_kubeconfig};
use e2e_tests::shared::Shared;
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

use crate::support::cases;

static CLUSTER: Shared<Cluster> = Shared::new(|| Cluster::start_with(&["--allow-privileged=true"]));

const NAMESPACES: &str = "/api/v1/namespaces";
/// Both sides of each version in which a check changes.
#[rustfmt::skip]
const VERSIONS: [&str; 22] = [
    "v1.0", "v1.7", "v1.8", "v1.18", "v1.19", "v1.21", "v1.22", "v1.23", "v1.24", "v1.25", "v1.26", "v1.27", "v1.28",
    "v1.29", "v1.30", "v1.31", "v1.32", "v1.33", "v1.34", "v1.35", "v1.99", "latest",
];

fn namespace(name: &str, labels: &[(&str, &str)]) -> Value {
    let labels: Value =
        labels.iter().map(|(key, value)| (format!("pod-security.kubernetes.io/{key}"), *value)).collect();
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
}

fn pods(namespace: &str) -> Result<Vec<Value>> {
    let table = read_value(&in_project("test_data/pod-security.yaml"))?;
    let pod = |(index, change): (usize, &Value)| {
        let mut parts = table["hardened"].clone();
        json_patch::merge(&mut parts, change);
        parts["spec"]["containers"] = json!([parts["container"]]);
        json_patch::merge(&mut parts["metadata"], &json!({"name": format!("pod-{index}"), "namespace": namespace}));
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": parts["metadata"], "spec": parts["spec"]})
    };
    Ok(table["changes"].as_array().context("no changes")?.iter().enumerate().map(pod).collect())
}

fn deployment(name: &str, pod: &Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": "a"}}, "spec": pod["spec"]});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": pod["metadata"]["namespace"]},
        "spec": {"selector": {"matchLabels": {"app": "a"}}, "template": template},
    })
}

fn try_pod(cluster: &Cluster, pod: &Value) -> Result<Reply> {
    let namespace = pod["metadata"]["namespace"].as_str().unwrap_or_default();
    cluster.admin.send("POST", &format!("{NAMESPACES}/{namespace}/pods?dryRun=All"), JSON, pod)
}

/// The report of a subcommand with `--cluster`, which tells the command the server's release.
fn report(cluster: &Cluster, subcommand: &str, name: &str, objects: &[Value]) -> Result<Value> {
    let stream: String = objects.iter().map(|object| format!("--- {object}\n")).collect();
    let file = cluster.workspace.write(&format!("{name}.yaml"), stream)?;
    let kubeconfig = cluster.kubeconfig("admin")?;
    let output = with_kubeconfig(&program(), &kubeconfig)
        .arg(subcommand)
        .args(["--cluster", "--output=json"])
        .arg(file)
        .output()?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    ensure!(report["errors"] == json!([]) && report["notChecked"] == json!([]), "{report}");
    Ok(report)
}

/// Changes a pod as the first words of a finding's remedy say.
fn follow(pod: &mut Value, finding: &Value) -> Result<()> {
    let [path, message] = ["path", "message"].map(|key| finding[key].as_str().unwrap_or_default());
    let (_, remedy) = message.split_once(". ").context("no remedy")?;
    if remedy.ends_with("in place of the annotation.") {
        pod["metadata"]["annotations"] = Value::Null;
    }
    let (path, value) = match remedy {
        _ if remedy.starts_with("Remove it") => (path, Value::Null),
        _ if remedy.starts_with("Remove hostNetwork") => ("/spec/hostNetwork", Value::Null),
        _ if remedy.starts_with("Use an emptyDir") => {
            (path.rsplit_once('/').context("no volume")?.0, json!({"name": "a", "emptyDir": {}}))
        }
        _ if remedy.starts_with("Set it to true") || remedy.starts_with("Set runAsNonRoot: true") => {
            (path, json!(true))
        }
        _ if remedy.starts_with("Set allowPrivilegeEscalation: false") => (path, json!(false)),
        _ if remedy.starts_with("Set capabilities: {drop: [ALL]}") => (path, json!(["ALL"])),
        _ if remedy.starts_with("Set seccompProfile: {type: RuntimeDefault}") => {
            (path, json!({"type": "RuntimeDefault"}))
        }
        "Set it to RuntimeDefault." => (path, json!("RuntimeDefault")),
        "Set it to runtime/default." => (path, json!("runtime/default")),
        "Use another user, such as 65532." => (path, json!(65532)),
        _ => bail!("no way to follow: {remedy}"),
    };
    let path = path.strip_suffix("/name").unwrap_or(path);
    *path.split('/').skip(1).fold(pod, |outer, step| match step.parse::<usize>() {
        Ok(index) => &mut outer[index],
        Err(_) => &mut outer[step.replace("~1", "/")],
    }) = value;
    Ok(())
}

fn without_null_items(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(without_null_items);
        }
        Value::Object(members) => members.values_mut().for_each(without_null_items),
        _ => {}
    }
}

fn compare(level: &str) -> Result<()> {
    let cluster = CLUSTER.get()?;
    let mut all = Vec::new();
    for version in VERSIONS {
        let name = format!("{level}-{}", version.replace('.', "-"));
        cluster.admin.create(NAMESPACES, &namespace(&name, &[("enforce", level), ("enforce-version", version)]))?;
        all.extend(pods(&name)?);
    }
    let report = report(&cluster, "check", level, &all)?;
    let findings = report["findings"].as_array().context("no findings")?;
    let mut refusals = 0;
    for mut pod in all {
        let is_about_pod = |finding: &&Value| {
            finding["rule"] == "refused-pods"
                && ["name", "namespace"].iter().all(|key| finding[key] == pod["metadata"][key])
        };
        let own: Vec<_> = findings.iter().filter(is_about_pod).collect();
        let reply = try_pod(&cluster, &pod)?;
        ensure!(reply.code == if own.is_empty() { 201 } else { 403 }, "{pod}\n{own:?}\n{}", reply.body["message"]);
        if !own.is_empty() {
            refusals += 1;
            own.iter().try_for_each(|finding| follow(&mut pod, finding))?;
            without_null_items(&mut pod);
            let reply = try_pod(&cluster, &pod)?;
            // Before v1.25, `restricted` wants settings that a Windows pod may not have.
            ensure!(
                reply.code == 201 || pod["spec"]["os"].is_object() && reply.code == 422,
                "{pod}\n{}",
                reply.body["message"]
            );
        }
    }
    ensure!(refusals > 400, "the server refused only {refusals} pods");
    Ok(())
}

fn check_labels() -> Result<()> {
    let cluster = CLUSTER.get()?;
    let levels = ["baseline", "privileged", "Restricted", "restrict", ""];
    let versions =
        ["latest", "v1.0", "v1.300", "1.30", "v1.30.1", "v1.030", "v2.0", "v1", "v1.99999999999999999999", ""];
    let mut all = Vec::new();
    for mode in ["enforce", "audit", "warn", "other"] {
        let pairs = levels.map(|level| (mode.to_owned(), level)).into_iter();
        for (key, value) in pairs.chain(versions.map(|version| (format!("{mode}-version"), version))) {
            all.push(namespace(&format!("labelled-{}", all.len()), &[(&key, value)]));
        }
    }
    let refused = entries(&report(&cluster, "check", "labels", &all)?["findings"], &["name"]);
    for namespace in &all {
        let reply = cluster.admin.send("POST", &format!("{NAMESPACES}?dryRun=All"), JSON, namespace)?;
        let count = refused.iter().filter(|name| namespace["metadata"]["name"] == **name).count();
        assert_eq!(count, usize::from(reply.code != 201), "{namespace}");
    }
    Ok(())
}

fn check_tightening() -> Result<()> {
    let cluster = CLUSTER.get()?;
    let [loose, tight] = ["baseline", "restricted"].map(|level| namespace("tightened", &[("enforce", level)]));
    cluster.apply(std::slice::from_ref(&loose))?;
    let hardened = pods("tightened")?.remove(0);
    let mut plain = hardened.clone();
    plain["spec"]["securityContext"] = Value::Null;
    cluster.apply(&[deployment("hardened", &hardened), deployment("plain", &plain)])?;

    assert_eq!(report(&cluster, "diff", "loose", &[loose])?["findings"], json!([]));
    let found = report(&cluster, "diff", "tight", std::slice::from_ref(&tight))?;
    let messages = entries(&found["findings"], &["rule", "message"]);
    ensure!(messages.len() == 1 && messages[0].contains("the next pods of Deployment plain;"), "{messages:?}");
    cluster.apply(&[tight])?;
    assert_eq!([try_pod(&cluster, &hardened)?.code, try_pod(&cluster, &plain)?.code], [201, 403]);
    Ok(())
}

/// A label that another manager has set outlives an apply of a manifest that lacks it.
fn check_kept_label() -> Result<()> {
    let cluster = CLUSTER.get()?;
    cluster.apply(&[namespace("kept", &[])])?;
    cluster.admin.must(
        "PATCH",
        &format!("{NAMESPACES}/kept"),
        MERGE,
        &namespace("kept", &[("enforce", "baseline")]),
    )?;
    let mut pod = pods("kept")?.remove(0);
    pod["spec"]["hostPID"] = true.into();
    let manifests = [namespace("kept", &[]), deployment("a", &pod)];
    let found = report(&cluster, "diff", "kept", &manifests)?;
    assert_eq!(entries(&found["findings"], &["path"]), ["/spec/template/spec/hostPID"]);
    cluster.apply(&manifests)?;
    assert_eq!(try_pod(&cluster, &pod)?.code, 403);
    Ok(())
}

cases! {
    #[ignore = "needs a control plane and kubectl: make e2e-tests"]
    baseline_is_judged_as_the_server_does: compare("baseline");
    restricted_is_judged_as_the_server_does: compare("restricted");
    labels_are_refused_as_by_the_server: check_labels();
    a_tightened_namespace_names_the_workloads_in_the_cluster: check_tightening();
    a_label_that_the_manifest_lacks_may_stay: check_kept_label();
}
