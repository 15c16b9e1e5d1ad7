//! What a lock on deletion does to each way in which Kubernetes deletes, as docs/locks.md tells it.

use anyhow::Result;
use e2e_tests::cluster::{CRDS, Cluster, JSON, MERGE};
use e2e_tests::process::{Server, status_and_output, wait_until};
use e2e_tests::shared::Shared;
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{scaffold, widget_crd};
use serde_json::{Value, json};

const LOCKS: &str = "locks:
  - {name: kept, match: {kinds: [ConfigMap, Pod, Widget], labels: {kept: 'yes'}}, operations: [DELETE]}
  - {name: by-name, match: {kinds: [ConfigMap], names: [named]}, operations: [DELETE], except: [{users: [node-agent]}]}
  - {name: image, match: {kinds: [Job]}, paths: ['spec.template.spec.containers[*].image']}
  - {name: job, match: {kinds: [Job], labels: {kept: 'yes'}}, operations: [DELETE]}
  - {name: data, match: {kinds: [ConfigMap], names: [forced]}, paths: [data]}
  - {name: pod, match: {kinds: [Pod], names: [graceful]}, operations: [DELETE], except: [{users: [node-agent]}]}";

static GUARDED: Shared<(Server, Webhooks, Cluster)> = Shared::new(start);

fn start() -> Result<(Server, Webhooks, Cluster)> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&widget_crd())?;
    let webhooks = scaffold::install(&cluster, LOCKS)?;
    let probe = create(&cluster, "probe", "configmaps", kept("a"))?;
    wait_until(|| delete(&cluster, &format!("{probe}?dryRun=All")).is_ok_and(|code| code == 403))?;
    Ok((cluster.start_controllers("garbage-collector-controller,namespace-controller")?, webhooks, cluster))
}

fn kept(name: &str) -> Value {
    json!({"metadata": {"name": name, "labels": {"kept": "yes"}}})
}

fn named(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

fn as_pod(mut object: Value) -> Value {
    object["spec"] = json!({"nodeName": "node", "containers": [{"name": "a", "image": "a"}]});
    object
}

/// Creates an object of the core group, and its namespace if that is new. Returns its path.
fn create(cluster: &Cluster, namespace: &str, resource: &str, object: Value) -> Result<String> {
    cluster.admin.send("POST", "/api/v1/namespaces", JSON, &named(namespace))?;
    let collection = format!("/api/v1/namespaces/{namespace}/{resource}");
    cluster.admin.create(&collection, &object)?;
    Ok(format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap()))
}

fn delete(cluster: &Cluster, path: &str) -> Result<u16> {
    Ok(cluster.admin.send("DELETE", path, JSON, &Value::Null)?.code)
}

fn exists(cluster: &Cluster, path: &str) -> bool {
    cluster.admin.send("GET", path, JSON, &Value::Null).unwrap().code != 404
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn deleting_a_collection_stops_at_a_locked_object() -> Result<()> {
    let (_, _, cluster) = &*GUARDED.get()?;
    let paths = ["before", "named"].map(|name| create(cluster, "collection", "configmaps", named(name)).unwrap());
    assert_eq!(delete(cluster, "/api/v1/namespaces/collection/configmaps")?, 403);
    assert_eq!(paths.map(|path| exists(cluster, &path)), [false, true]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_garbage_collector_is_refused_until_the_lock_lets_go() -> Result<()> {
    let (controllers, _, cluster) = &*GUARDED.get()?;
    let owner = create(cluster, "garbage", "configmaps", named("owner"))?;
    let mut dependent = kept("dependent");
    let uid = &cluster.admin.get(&owner)?["metadata"]["uid"];
    dependent["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid, "blockOwnerDeletion": true}]);
    let dependent = create(cluster, "garbage", "configmaps", dependent)?;
    assert_eq!(delete(cluster, &format!("{owner}?propagationPolicy=Foreground"))?, 200);
    wait_until(|| controllers.log().contains("ConfigMap dependent: the lock kept forbids deleting it"))?;
    assert!(exists(cluster, &owner) && exists(cluster, &dependent));

    cluster.admin.must("PATCH", &dependent, MERGE, &json!({"metadata": {"labels": null}}))?;
    wait_until(|| !exists(cluster, &owner) && !exists(cluster, &dependent))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn an_eviction_is_not_stopped() -> Result<()> {
    let (_, _, cluster) = &*GUARDED.get()?;
    let pod = create(cluster, "eviction", "pods", as_pod(kept("a")))?;
    assert_eq!(delete(cluster, &pod)?, 403);
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "a"}});
    cluster.admin.create(&format!("{pod}/eviction"), &eviction)?;
    assert!(!exists(cluster, &pod) || cluster.admin.get(&pod)?["metadata"]["deletionTimestamp"].is_string());
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_kubelet_finishes_a_deletion_that_the_lock_has_allowed() -> Result<()> {
    let (_, _, cluster) = &*GUARDED.get()?;
    let pod = create(cluster, "graceful", "pods", as_pod(named("graceful")))?;
    let as_kubelet = || {
        let words = "delete pod graceful -n graceful --force --as=system:node:node --as-group=system:masters";
        Ok::<_, anyhow::Error>(status_and_output(cluster.kubectl()?.args(words.split(' ')))?.0)
    };
    assert_eq!(as_kubelet()?, Some(1));
    cluster.admin.as_user("node-agent").must("DELETE", &pod, JSON, &Value::Null)?;
    assert_eq!(delete(cluster, &format!("{pod}?gracePeriodSeconds=0"))?, 403);
    assert_eq!((as_kubelet()?, exists(cluster, &pod)), (Some(0), false));
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_namespace_loses_all_else_and_stays_terminating() -> Result<()> {
    let (_, _, cluster) = &*GUARDED.get()?;
    let locked = create(cluster, "doomed", "configmaps", kept("a"))?;
    let other = create(cluster, "doomed", "secrets", named("a"))?;
    let namespace = "/api/v1/namespaces/doomed";
    assert_eq!(delete(cluster, namespace)?, 200);
    wait_until(|| {
        cluster.admin.get(namespace).unwrap()["status"].to_string().contains("the lock kept forbids deleting it")
    })?;
    assert!(exists(cluster, &locked) && !exists(cluster, &other));

    cluster.admin.must("PATCH", &locked, MERGE, &json!({"metadata": {"labels": null}}))?;
    wait_until(|| !exists(cluster, namespace))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn deleting_a_crd_takes_its_locked_objects_along() -> Result<()> {
    let (_, _, cluster) = &*GUARDED.get()?;
    let (widgets, crd) = ("/apis/example.com/v1/namespaces/default/widgets", format!("{CRDS}/widgets.example.com"));
    cluster.admin.create(
        widgets,
        &json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": kept("a")["metadata"]}),
    )?;
    assert_eq!(delete(cluster, &format!("{widgets}/a"))?, 403);
    assert_eq!(delete(cluster, &crd)?, 200);
    wait_until(|| !exists(cluster, &crd))?;
    cluster.install_crd(&widget_crd())?;
    assert!(!exists(cluster, &format!("{widgets}/a")));
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_forced_apply_gets_past_a_lock_only_by_a_deletion() -> Result<()> {
    let (_, _, cluster) = &*GUARDED.get()?;
    let force = |object: &Value| {
        let file = cluster.workspace.write("forced.json", object.to_string())?;
        status_and_output(cluster.kubectl()?.args(["apply", "--force", "-f"]).arg(file))
    };
    // The lock's own denial is no cue to delete.
    let config_map =
        |value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "forced"}, "data": {"a": value}});
    force(&config_map("1"))?;
    assert!(force(&config_map("2"))?.1.contains("the lock data forbids changing"));
    assert_eq!(cluster.admin.get("/api/v1/namespaces/default/configmaps/forced")?["data"]["a"], "1");

    // The server's refusal of an immutable field is one, and it comes before any validating policy.
    let job = |object: Value, image| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": image}]});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": object["metadata"], "spec": {"template": {"spec": pod}}})
    };
    cluster.apply(&[job(named("free"), "a"), job(kept("kept"), "a")])?;
    assert_eq!(force(&job(named("free"), "b"))?.0, Some(0));
    assert!(force(&job(kept("kept"), "b"))?.1.contains("the lock job forbids deleting it"));
    Ok(())
}
