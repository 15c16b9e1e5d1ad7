//! Follows the remedies in the policy's warnings, and checks that each gives what the user asked for. These are the
//! remedies whose outcome depends on controllers, so the control plane runs some.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{Cluster, JSON, MERGE};
use e2e_tests::process::{Server, output_of, wait_until};
use e2e_tests::shared::Shared;
use e2e_tests::webhooks::{Webhooks, announce_fallback};
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

use crate::support::cases;

const CONTROLLERS: &str = "statefulset,daemonset,replicaset,deployment,job,garbagecollector,persistentvolume-binder,\
    pv-protection,pvc-protection";

static CONTROL_PLANE: Shared<ControlPlane> = Shared::new(start_control_plane);

/// A cluster with controllers, one node, and the policy of deploy/advise.yaml.
struct ControlPlane {
    _controllers: Server,
    _webhooks: Webhooks,
    cluster: Cluster,
}

fn start_control_plane() -> Result<ControlPlane> {
    let cluster = Cluster::start()?;
    let controllers = cluster.start_controllers(CONTROLLERS)?;
    let webhooks = Webhooks::for_policies(&cluster, &[read_value(&in_project("deploy/advise.yaml"))?])?;
    let probe = json!({"metadata": {"name": "probe"}, "status": {"phase": "Terminating"}});
    let send_probe = || cluster.admin.send("POST", "/api/v1/namespaces?dryRun=All", JSON, &probe);
    wait_until(|| send_probe().is_ok_and(|reply| !reply.warnings.is_empty()))?;
    cluster.admin.create("/api/v1/nodes", &json!({"metadata": {"name": "worker"}}))?;
    cluster.admin.must("PATCH", "/api/v1/nodes/worker", MERGE, &json!({"spec": {"taints": null}}))?;
    Ok(ControlPlane { _controllers: controllers, _webhooks: webhooks, cluster })
}

fn change_selector(kind: &str) -> Result<()> {
    let user = User::in_namespace(&kind.to_lowercase())?;
    user.apply(&workload(kind, "old"))?;
    user.wait_for_one_pod(|pod| pod["metadata"]["ownerReferences"][0]["kind"] == kind)?;
    user.expect_remedy(&workload(kind, "new"), "delete the set with its pods and create it again")?;
    user.kubectl(&format!("delete {kind} db"))?;
    user.apply(&workload(kind, "new"))?;
    user.wait_for_one_pod(|pod| pod["metadata"]["labels"]["app"] == "new").map(drop)
}

cases! {
    #[ignore = "needs a control plane and kubectl: make e2e-tests"]
    a_stateful_set_with_a_new_selector_leaves_no_pod_behind: change_selector("StatefulSet");
    a_daemon_set_with_a_new_selector_leaves_no_pod_behind: change_selector("DaemonSet");
    a_replica_set_with_a_new_selector_leaves_no_pod_behind: change_selector("ReplicaSet");
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_deployment_moves_to_a_new_name() -> Result<()> {
    let user = User::in_namespace("deployment")?;
    user.apply(&workload("Deployment", "old"))?;
    user.expect_remedy(
        &workload("Deployment", "new"),
        "create a Deployment under a new name and then delete this one",
    )?;
    user.apply(&patched(workload("Deployment", "new"), json!({"metadata": {"name": "db2"}})))?;
    user.kubectl("delete deployment db")?;
    user.wait_for_one_pod(|pod| pod["metadata"]["labels"]["app"] == "new").map(drop)
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn orphaning_keeps_pods_and_claims() -> Result<()> {
    let user = User::in_namespace("orphaning")?;
    let retention = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}});
    let old = patched(stateful_set(&["data"]), retention);
    let mut new = old.clone();
    new["spec"]["volumeClaimTemplates"][0]["metadata"]["labels"] = json!({"team": "db"});
    user.apply(&old)?;
    let before = user.wait_for_one_pod(|_| true)?;
    let claims = user.claims()?;

    user.expect_remedy(&new, "delete with --cascade=orphan and create again")?;
    user.kubectl("delete statefulset db --cascade=orphan")?;
    user.apply(&new)?;
    let after = user.wait_for_one_pod(|pod| pod["metadata"]["ownerReferences"].is_array())?;
    ensure!(after["metadata"]["uid"] == before["metadata"]["uid"] && user.claims()? == claims);
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn pods_are_replaced_for_a_new_volume_or_service() -> Result<()> {
    let user = User::in_namespace("replaced-pods")?;
    user.apply(&stateful_set(&["data"]))?;
    user.wait_for_one_pod(|_| true)?;
    let claims = user.claims()?;
    let more_volumes = stateful_set(&["data", "logs"]);
    let other_service = patched(more_volumes.clone(), json!({"spec": {"serviceName": "other"}}));
    for new in [more_volumes, other_service] {
        user.expect_remedy(&new, "delete with --cascade=orphan, create again, then delete each pod")?;
        user.kubectl("delete statefulset db --cascade=orphan")?;
        user.apply(&new)?;
        user.kubectl("delete pod db-0")?;
        user.wait_for_one_pod(|pod| {
            pod["spec"]["volumes"][1].is_object() && pod["spec"]["subdomain"] == new["spec"]["serviceName"]
        })?;
    }
    ensure!(user.claims()?.contains(&claims));
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn claims_outlive_a_set_that_would_delete_them() -> Result<()> {
    let user = User::in_namespace("kept-claims")?;
    let retention = |policy: &str| json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": policy}}});
    let old = patched(stateful_set(&["data"]), retention("Delete"));
    let new = patched(old.clone(), workload("StatefulSet", "new"));
    let owners = || user.kubectl("get pvc -o jsonpath={.items[*].metadata.ownerReferences}").unwrap();
    user.apply(&old)?;
    wait_until(|| !owners().is_empty())?;
    let claims = user.claims()?;

    user.expect_remedy(&new, "set whenDeleted to Retain")?;
    user.apply(&patched(old, retention("Retain")))?;
    wait_until(|| owners().is_empty())?;
    user.kubectl("delete statefulset db")?;
    user.apply(&new)?;
    user.wait_for_one_pod(|pod| pod["metadata"]["labels"]["app"] == "new")?;
    ensure!(user.claims()? == claims);
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_bound_volume_comes_back_with_its_claim() -> Result<()> {
    let user = User::in_namespace("volume")?;
    let volume = |path: &str| {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "storageClassName": "manual",
            "hostPath": {"path": path}, "persistentVolumeReclaimPolicy": "Retain"});
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec})
    };
    let claim = patched(claim("data"), json!({"spec": {"storageClassName": "manual"}}));
    let bind = |path: &str| {
        user.apply(&volume(path))?;
        user.apply(&claim)?;
        user.kubectl("wait pvc data --for=jsonpath={.status.phase}=Bound --timeout=3m").map(drop)
    };
    bind("/old")?;
    user.expect_remedy(&volume("/new"), "delete the claim and the volume, and create both again")?;
    user.kubectl("delete pvc/data pv/disk")?;
    bind("/new")
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_job_runs_again() -> Result<()> {
    let user = User::in_namespace("job")?;
    let job = |image: &str| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": image}]});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "db"}, "spec": {"template": {"spec": pod}}})
    };
    user.apply(&job("old"))?;
    user.wait_for_one_pod(|_| true)?;
    user.expect_remedy(&job("new"), "delete this one first")?;
    user.kubectl("delete job db")?;
    user.apply(&job("new"))?;
    user.wait_for_one_pod(|pod| pod["spec"]["containers"][0]["image"] == "new").map(drop)
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_binding_is_reconciled() -> Result<()> {
    let user = User::in_namespace("binding")?;
    let binding = |role: &str| {
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "db", "namespace": user.namespace},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role}})
    };
    user.apply(&binding("view"))?;
    user.expect_remedy(&binding("edit"), "kubectl auth reconcile")?;
    user.kubectl_with_file("auth reconcile", &binding("edit"))?;
    ensure!(user.kubectl("get rolebinding db -o jsonpath={.roleRef.name}")? == "edit");
    Ok(())
}

fn workload(kind: &str, app: &str) -> Value {
    let template = json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let spec = json!({"selector": {"matchLabels": {"app": app}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "db"}, "spec": spec})
}

fn stateful_set(claims: &[&str]) -> Value {
    let claims: Vec<_> = claims.iter().map(|name| claim(name)).collect();
    patched(workload("StatefulSet", "old"), json!({"spec": {"serviceName": "db", "volumeClaimTemplates": claims}}))
}

fn claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
}

fn patched(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

/// A person who works with kubectl in a namespace that no other test uses.
struct User {
    control_plane: Arc<ControlPlane>,
    namespace: String,
}

impl User {
    fn in_namespace(namespace: &str) -> Result<Self> {
        announce_fallback();
        let control_plane = CONTROL_PLANE.get()?;
        control_plane.cluster.create_namespace(namespace)?;
        Ok(Self { control_plane, namespace: namespace.into() })
    }

    fn cluster(&self) -> &Cluster {
        &self.control_plane.cluster
    }

    fn kubectl(&self, words: &str) -> Result<String> {
        output_of(self.cluster().kubectl()?.args(["--namespace", &self.namespace]).args(words.split(' ')))
    }

    fn kubectl_with_file(&self, verb: &str, object: &Value) -> Result<()> {
        let file = self.cluster().workspace.write(&format!("{}.json", self.namespace), object.to_string())?;
        output_of(
            self.cluster().kubectl()?.args(verb.split(' ')).args(["--namespace", &self.namespace, "-f"]).arg(file),
        )
        .map(drop)
    }

    fn apply(&self, object: &Value) -> Result<()> {
        self.kubectl_with_file("apply", object)
    }

    /// Applies the object. The server must refuse it, and the policy's warning must give this remedy.
    fn expect_remedy(&self, object: &Value, remedy: &str) -> Result<()> {
        let printed = self.apply(object).err().context("the server accepts it")?.to_string();
        ensure!(printed.contains(remedy), "{printed}");
        Ok(())
    }

    /// Waits until the namespace has one pod, and `is_right` holds for it.
    fn wait_for_one_pod(&self, is_right: impl Fn(&Value) -> bool) -> Result<Value> {
        let mut pods = Value::Null;
        let waited = wait_until(|| {
            pods = self.cluster().admin.get(&format!("/api/v1/namespaces/{}/pods", self.namespace)).unwrap()["items"]
                .take();
            pods[1].is_null() && pods[0].is_object() && is_right(&pods[0])
        });
        waited.with_context(|| format!("the pods are {pods}"))?;
        Ok(pods[0].take())
    }

    /// Returns the uids of the claims, and the deletion time of any that is being deleted.
    fn claims(&self) -> Result<String> {
        self.kubectl("get pvc -o jsonpath={.items[*].metadata.uid}{.items[*].metadata.deletionTimestamp}")
    }
}
