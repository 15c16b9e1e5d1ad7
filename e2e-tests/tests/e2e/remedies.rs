//! The remedies whose outcome depends on controllers, followed on a real control plane.

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{Cluster, JSON, MERGE};
use e2e_tests::process::{output_of, wait_until};
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

const CONTROLLERS: &str = "statefulset,daemonset,replicaset,deployment,job,garbagecollector,persistentvolume-binder,\
    pv-protection,pvc-protection";

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn following_the_remedy_gives_what_was_asked_for() -> Result<()> {
    let cluster = Cluster::start()?;
    let _controllers = cluster.controllers(CONTROLLERS)?;
    let _webhooks = Webhooks::for_policies(&cluster, &[read_value(&in_project("deploy/advise.yaml"))?])?;
    let probe = json!({"metadata": {"name": "probe"}, "status": {"phase": "Terminating"}});
    let is_heard = || cluster.admin.send("POST", "/api/v1/namespaces?dryRun=All", JSON, &probe);
    wait_until(|| is_heard().is_ok_and(|reply| !reply.warnings.is_empty()))?;
    cluster.admin.create("/api/v1/nodes", &json!({"metadata": {"name": "worker"}}))?;
    cluster.admin.must("PATCH", "/api/v1/nodes/worker", MERGE, &json!({"spec": {"taints": null}}))?;

    let trials: [fn(&User<'_>) -> Result<()>; _] = [
        a_new_selector_leaves_no_pod_behind,
        a_deployment_moves_to_a_new_name,
        orphaning_keeps_pods_and_claims,
        pods_are_replaced_for_a_new_volume_or_service,
        claims_outlive_a_set_that_would_delete_them,
        a_bound_volume_comes_back_with_its_claim,
        a_job_runs_again,
        a_binding_is_reconciled,
    ];
    for (index, trial) in trials.iter().enumerate() {
        let user = User { cluster: &cluster, namespace: format!("trial-{index}") };
        user.kubectl(&format!("create namespace {}", user.namespace))?;
        trial(&user).context(user.namespace.clone())?;
    }
    Ok(())
}

fn a_new_selector_leaves_no_pod_behind(user: &User<'_>) -> Result<()> {
    for kind in ["StatefulSet", "DaemonSet", "ReplicaSet"] {
        user.apply(&workload(kind, "old"))?;
        user.only_pod(|pod| pod["metadata"]["ownerReferences"][0]["kind"] == kind)?;
        user.is_told(&workload(kind, "new"), "delete the set with its pods and create it again")?;
        user.kubectl(&format!("delete {kind} db"))?;
        user.apply(&workload(kind, "new"))?;
        user.only_pod(|pod| pod["metadata"]["labels"]["app"] == "new")?;
        user.kubectl(&format!("delete {kind} db"))?;
    }
    Ok(())
}

fn a_deployment_moves_to_a_new_name(user: &User<'_>) -> Result<()> {
    user.apply(&workload("Deployment", "old"))?;
    user.is_told(&workload("Deployment", "new"), "create a Deployment under a new name and then delete this one")?;
    user.apply(&with(workload("Deployment", "new"), json!({"metadata": {"name": "db2"}})))?;
    user.kubectl("delete deployment db")?;
    user.only_pod(|pod| pod["metadata"]["labels"]["app"] == "new").map(drop)
}

fn orphaning_keeps_pods_and_claims(user: &User<'_>) -> Result<()> {
    let retention = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}});
    let old = with(stateful_set(&["data"]), retention);
    let mut new = old.clone();
    new["spec"]["volumeClaimTemplates"][0]["metadata"]["labels"] = json!({"team": "db"});
    user.apply(&old)?;
    let (before, claims) = (user.only_pod(|_| true)?, user.claims()?);

    user.is_told(&new, "delete with --cascade=orphan and create again")?;
    user.kubectl("delete statefulset db --cascade=orphan")?;
    user.apply(&new)?;
    let after = user.only_pod(|pod| pod["metadata"]["ownerReferences"].is_array())?;
    ensure!(after["metadata"]["uid"] == before["metadata"]["uid"] && user.claims()? == claims);
    Ok(())
}

fn pods_are_replaced_for_a_new_volume_or_service(user: &User<'_>) -> Result<()> {
    user.apply(&stateful_set(&["data"]))?;
    user.only_pod(|_| true)?;
    let claims = user.claims()?;
    let more_volumes = stateful_set(&["data", "logs"]);
    let other_service = with(more_volumes.clone(), json!({"spec": {"serviceName": "other"}}));
    for new in [more_volumes, other_service] {
        user.is_told(&new, "delete with --cascade=orphan, create again, then delete each pod")?;
        user.kubectl("delete statefulset db --cascade=orphan")?;
        user.apply(&new)?;
        user.kubectl("delete pod db-0")?;
        user.only_pod(|pod| {
            pod["spec"]["volumes"][1].is_object() && pod["spec"]["subdomain"] == new["spec"]["serviceName"]
        })?;
    }
    ensure!(user.claims()?.contains(&claims));
    Ok(())
}

fn claims_outlive_a_set_that_would_delete_them(user: &User<'_>) -> Result<()> {
    let retention = |policy: &str| json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": policy}}});
    let old = with(stateful_set(&["data"]), retention("Delete"));
    let new = with(old.clone(), workload("StatefulSet", "new"));
    let owners = || user.kubectl("get pvc -o jsonpath={.items[*].metadata.ownerReferences}").unwrap();
    user.apply(&old)?;
    wait_until(|| !owners().is_empty())?;
    let claims = user.claims()?;

    user.is_told(&new, "set whenDeleted to Retain")?;
    user.apply(&with(old, retention("Retain")))?;
    wait_until(|| owners().is_empty())?;
    user.kubectl("delete statefulset db")?;
    user.apply(&new)?;
    user.only_pod(|pod| pod["metadata"]["labels"]["app"] == "new")?;
    ensure!(user.claims()? == claims);
    Ok(())
}

fn a_bound_volume_comes_back_with_its_claim(user: &User<'_>) -> Result<()> {
    let volume = |path: &str| {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "storageClassName": "manual",
            "hostPath": {"path": path}, "persistentVolumeReclaimPolicy": "Retain"});
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec})
    };
    let claim = with(claim("data"), json!({"spec": {"storageClassName": "manual"}}));
    let bind = |path: &str| {
        user.apply(&volume(path))?;
        user.apply(&claim)?;
        user.kubectl("wait pvc data --for=jsonpath={.status.phase}=Bound --timeout=3m").map(drop)
    };
    bind("/old")?;
    user.is_told(&volume("/new"), "delete the claim and the volume, and create both again")?;
    user.kubectl("delete pvc/data pv/disk")?;
    bind("/new")
}

fn a_job_runs_again(user: &User<'_>) -> Result<()> {
    let job = |image: &str| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": image}]});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "db"}, "spec": {"template": {"spec": pod}}})
    };
    user.apply(&job("old"))?;
    user.only_pod(|_| true)?;
    user.is_told(&job("new"), "delete this one first")?;
    user.kubectl("delete job db")?;
    user.apply(&job("new"))?;
    user.only_pod(|pod| pod["spec"]["containers"][0]["image"] == "new").map(drop)
}

fn a_binding_is_reconciled(user: &User<'_>) -> Result<()> {
    let binding = |role: &str| {
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "db", "namespace": user.namespace},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role}})
    };
    user.apply(&binding("view"))?;
    user.is_told(&binding("edit"), "kubectl auth reconcile")?;
    user.with_file("auth reconcile", &binding("edit"))?;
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
    with(workload("StatefulSet", "old"), json!({"spec": {"serviceName": "db", "volumeClaimTemplates": claims}}))
}

fn claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
}

fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

/// Somebody with kubectl, in a namespace of their own.
struct User<'c> {
    cluster: &'c Cluster,
    namespace: String,
}

impl User<'_> {
    fn kubectl(&self, words: &str) -> Result<String> {
        output_of(self.cluster.kubectl()?.args(["--namespace", &self.namespace]).args(words.split(' ')))
    }

    fn with_file(&self, verb: &str, object: &Value) -> Result<()> {
        let file = self.cluster.workspace.write("object.json", object.to_string())?;
        output_of(self.cluster.kubectl()?.args(verb.split(' ')).args(["--namespace", &self.namespace, "-f"]).arg(file))
            .map(drop)
    }

    fn apply(&self, object: &Value) -> Result<()> {
        self.with_file("apply", object)
    }

    /// The server must refuse the object, and the policy's warning give this remedy.
    fn is_told(&self, object: &Value, remedy: &str) -> Result<()> {
        let printed = self.apply(object).err().context("the server accepts it")?.to_string();
        ensure!(printed.contains(remedy), "{printed}");
        Ok(())
    }

    /// Waits until the namespace has one pod, and `is_right` holds for it.
    fn only_pod(&self, is_right: impl Fn(&Value) -> bool) -> Result<Value> {
        let mut pods = Value::Null;
        let waited = wait_until(|| {
            pods =
                self.cluster.admin.get(&format!("/api/v1/namespaces/{}/pods", self.namespace)).unwrap()["items"].take();
            pods[1].is_null() && pods[0].is_object() && is_right(&pods[0])
        });
        waited.with_context(|| format!("the pods are {pods}"))?;
        Ok(pods[0].take())
    }

    /// Their uids, and for one that is being deleted the time.
    fn claims(&self) -> Result<String> {
        self.kubectl("get pvc -o jsonpath={.items[*].metadata.uid}{.items[*].metadata.deletionTimestamp}")
    }
}
