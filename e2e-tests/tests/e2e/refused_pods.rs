//! Gives workloads to the real controllers, and compares which of them get a pod with what `refused-pods` says.

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{Cluster, JSON, MERGE};
use e2e_tests::command::{entries, program, with_kubeconfig};
use serde_json::{Value, json};

const CONTROLLERS: &str = "cronjob,daemonset,deployment,job,replicaset,replicationcontroller,statefulset";

/// A workload whose pods have a container that `baseline` allows. `patch` is merged into its spec.
fn workload(kind: &str, name: &str, patch: Value) -> Value {
    let mut template =
        json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let (api_version, mut spec) = match kind {
        "ReplicationController" => ("v1", json!({"template": template})),
        "Job" | "CronJob" => {
            template["spec"]["restartPolicy"] = "Never".into();
            ("batch/v1", json!({"template": template}))
        }
        _ => ("apps/v1", json!({"selector": {"matchLabels": {"app": "a"}}, "template": template})),
    };
    json_patch::merge(&mut spec, &patch);
    if kind == "CronJob" {
        spec = json!({"schedule": "@daily", "jobTemplate": {"spec": spec}});
    }
    let key = if name.ends_with('-') { "generateName" } else { "name" };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {key: name}, "spec": spec})
}

fn in_pod(spec: Value) -> Value {
    json!({"template": {"spec": spec}})
}

/// Each fault, and what its remedy makes of it. Names whose fate depends on the hash are left out.
fn workloads() -> Vec<Value> {
    let named = |kind, length, patch| workload(kind, &"a".repeat(length), patch);
    let indexed = |count| json!({"completionMode": "Indexed", "completions": count});
    let claim = |metadata| {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        json!({"volumeClaimTemplates": [{"metadata": metadata, "spec": spec}]})
    };
    let mut shadowed = claim(json!({"name": "data"}));
    shadowed["template"] = json!({"spec": {"volumes": [{"name": "data", "hostPath": {"path": "/a"}}]}});
    let mut all = vec![
        named("StatefulSet", 52, json!({"ordinals": {"start": 2_000_000_000}})),
        named("StatefulSet", 53, json!({"ordinals": {"start": 2_000_000_000}})),
        named("StatefulSet", 57, json!({})),
        named("StatefulSet", 63, json!({})),
        workload("StatefulSet", &format!("{}-", "a".repeat(46)), json!({})),
        workload("StatefulSet", &format!("{}-", "a".repeat(52)), json!({})),
        named("StatefulSet", 52, claim(json!({"name": "b".repeat(63), "labels": {"a": "b"}}))),
        named("StatefulSet", 1, claim(json!({"name": "data", "labels": {"a": "b c"}}))),
        named("StatefulSet", 1, shadowed),
        named("DaemonSet", 242, json!({})),
        named("DaemonSet", 247, json!({})),
        named("Deployment", 242, json!({})),
        named("ReplicaSet", 253, json!({})),
        named("ReplicationController", 253, json!({})),
        named("Job", 63, json!({})),
        named("Job", 61, indexed(10)),
        named("CronJob", 52, indexed(10)),
        named("CronJob", 52, indexed(11)),
        named("CronJob", 51, indexed(11)),
        named("CronJob", 51, indexed(101)),
        workload("CronJob", "a.b", json!({})),
        workload("CronJob", "a.b", indexed(1)),
    ];
    for kind in ["CronJob", "DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"] {
        all.push(named(kind, 1, in_pod(json!({"hostPID": true}))));
        all.push(named(kind, 1, in_pod(json!({"containers": [{"name": "a", "image": "a\n"}]}))));
        all.push(named(kind, 1, in_pod(json!({"nodeName": "a", "schedulingGates": [{"name": "a"}]}))));
    }
    all
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn exactly_the_reported_workloads_get_no_pod() -> Result<()> {
    let cluster = Cluster::start()?;
    let admin = &cluster.admin;
    admin.create("/api/v1/nodes", &json!({"metadata": {"name": "a"}}))?;
    admin.must("PATCH", "/api/v1/nodes/a", MERGE, &json!({"spec": {"taints": null}}))?;
    let mut all = workloads();
    for (index, workload) in all.iter_mut().enumerate() {
        let (name, labels) = (format!("case-{index}"), json!({"pod-security.kubernetes.io/enforce": "baseline"}));
        admin.create("/api/v1/namespaces", &json!({"metadata": {"name": name, "labels": labels}}))?;
        workload["metadata"]["namespace"] = name.into();
    }
    let file =
        cluster.workspace.write("all.yaml", all.iter().map(|object| format!("--- {object}\n")).collect::<String>())?;
    let mut check = with_kubeconfig(&program(), &cluster.kubeconfig("admin")?);
    let report: Value =
        serde_json::from_slice(&check.args(["check", "--cluster", "--output=json"]).arg(file).output()?.stdout)?;
    let reported = entries(&report["findings"], &["rule", "namespace"]);

    for workload in &all {
        let text = |pointer| workload.pointer(pointer).and_then(Value::as_str).context("a text");
        let api = if text("/apiVersion")? == "v1" { "api" } else { "apis" };
        let (namespace, plural) = (text("/metadata/namespace")?, text("/kind")?.to_lowercase() + "s");
        let collection = format!("/{api}/{}/namespaces/{namespace}/{plural}", text("/apiVersion")?);
        admin.must("POST", &collection, JSON, workload)?;
        if plural == "cronjobs" {
            // A run is then overdue, so the test need not wait for one.
            let status = json!({"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}});
            admin.must("PATCH", &format!("{collection}/{}/status", text("/metadata/name")?), MERGE, &status)?;
        }
    }
    let mut controllers = cluster.start_controllers(CONTROLLERS)?;
    let namespaces_of = |collection| namespaces_in(&admin.get(collection).unwrap_or_default());
    let is_reported = |namespace: &str| reported.contains(&format!("refused-pods {namespace}"));
    // A controller tells of a failure in an event, except of a DaemonSet's revision, which it only logs.
    let fails_silently =
        |workload: &Value| workload["kind"] == "DaemonSet" && workload["metadata"]["name"] == "a".repeat(247);
    controllers.wait_until(|| {
        let decided =
            [namespaces_of("/api/v1/pods"), namespaces_of("/api/v1/events?fieldSelector=type%3DWarning")].concat();
        all.iter().all(|workload| {
            fails_silently(workload) || decided.iter().any(|name| workload["metadata"]["namespace"] == **name)
        })
    })?;
    ensure!(controllers.log().contains("failed to construct revisions"), "{}", controllers.log());
    let with_pods = namespaces_of("/api/v1/pods");
    for workload in &all {
        let namespace = workload["metadata"]["namespace"].as_str().unwrap_or_default();
        assert_ne!(is_reported(namespace), with_pods.iter().any(|name| name == namespace), "{workload}");
    }
    Ok(())
}

/// The namespace of each object in a list.
fn namespaces_in(list: &Value) -> Vec<String> {
    let items = list["items"].as_array().into_iter().flatten();
    items.filter_map(|item| item["metadata"]["namespace"].as_str().map(String::from)).collect()
}
