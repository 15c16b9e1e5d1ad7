//! Checks two promises behind a real API server: a repair never makes a write fail, and no write gets past a lock.

use anyhow::Result;
use e2e_tests::cluster::{Cluster, JSON, MERGE};
use e2e_tests::process::wait_until;
use e2e_tests::webhooks::Webhooks;
use e2e_tests::widget_crd;
use serde_json::{Value, json};

use crate::support::cases;

/// The phase of admission in which the policy runs.
#[derive(PartialEq)]
enum Phase {
    Mutating,
    Validating,
}

/// Starts a cluster with one policy, which applies only to the namespace `guarded`.
fn start_guarded_cluster(phase: Phase, settings: Value) -> Result<(Cluster, Webhooks)> {
    let cluster = Cluster::start()?;
    cluster.create_namespace("guarded")?;
    let spec = json!({
        "mode": "protect", "mutating": phase == Phase::Mutating, "settings": settings,
        "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"], "operations": ["CREATE", "UPDATE"], "scope": "Namespaced"}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "guarded"}},
    });
    let webhooks = Webhooks::for_policies(&cluster, &[json!({"metadata": {"name": "policy"}, "spec": spec})])?;
    Ok((cluster, webhooks))
}

fn pod(name: &str, mut metadata: Value) -> Value {
    metadata["name"] = name.into();
    json!({"metadata": metadata, "spec": {"containers": [{"name": "a", "image": "a"}]}})
}

/// Generates random numbers from a fixed seed, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn some_of<'n>(&mut self, names: &[&'n str]) -> Vec<&'n str> {
        names.iter().copied().filter(|_| self.below(2) == 0).collect()
    }

    /// Generates metadata that is valid on its own, but so close to the server's limits that a merge of two may not be.
    fn metadata(&mut self) -> Value {
        let controller = ["a", "b", "c"][self.below(3)];
        let owner =
            |uid| json!({"apiVersion": "v1", "kind": "Node", "name": uid, "uid": uid, "controller": uid == controller});
        let mut finalizers = self.some_of(&["example.com/a", "example.com/b"]);
        finalizers.extend(["orphan", "foregroundDeletion"].get(self.below(3)));
        let keys = self.some_of(&["a", "b", "c"]);
        let large = self.below(3);
        let annotation = |(at, key)| (key, "x".repeat(if at == large { 135 << 10 } else { 1 + large }));
        json!({
            "labels": self.some_of(&["a", "b", "c"]).into_iter().map(|key| (key, self.below(2).to_string())).collect::<Value>(),
            "annotations": keys.into_iter().enumerate().map(annotation).collect::<Value>(),
            "ownerReferences": self.some_of(&["a", "b", "c"]).into_iter().map(owner).collect::<Value>(),
            "finalizers": finalizers,
        })
    }
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_repair_never_makes_a_write_fail() -> Result<()> {
    const SERVICES: &str = "/api/v1/namespaces/guarded/services";
    let (cluster, _webhooks) = start_guarded_cluster(Phase::Mutating, json!({}))?;
    let agent = cluster.admin.as_user("node-agent");
    let mut dice = Dice(1);
    let mut rounds_at_a_limit = 0;
    let service = |name: &str, mut metadata: Value| {
        metadata["name"] = name.into();
        json!({"metadata": metadata, "spec": {"type": "ExternalName", "externalName": "example.com"}})
    };
    cluster.admin.create(SERVICES, &service("probe", json!({"labels": {"a": "b"}})))?;
    let probe =
        || agent.send("PUT", &format!("{SERVICES}/probe/status?dryRun=All"), JSON, &service("probe", json!({})));
    wait_until(|| probe().is_ok_and(|reply| !reply.warnings.is_empty()))?;
    for round in 0..150 {
        let name = format!("s{round}");
        let stored = cluster.admin.create(SERVICES, &service(&name, dice.metadata()))?["metadata"].take();
        let mut sent = service(&name, dice.metadata());
        sent["metadata"]["resourceVersion"] = ["", "0", "00"][dice.below(3)].into();
        let reply = agent.send("PUT", &format!("{SERVICES}/{name}/status"), JSON, &sent)?;
        assert_eq!(reply.code, 200, "round {round}: {}", reply.body["message"]);
        let after = &reply.body["metadata"];
        for section in ["labels", "annotations"] {
            assert!(
                stored[section].as_object().into_iter().flatten().all(|(key, value)| after[section][key] == *value)
            );
        }
        for section in ["finalizers", "ownerReferences"] {
            assert!(
                stored[section]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .all(|item| after[section].as_array().unwrap().contains(item))
            );
        }
        rounds_at_a_limit += usize::from(reply.warnings.iter().any(|warning| warning.contains("would refuse")));
    }
    assert!(rounds_at_a_limit > 20, "only {rounds_at_a_limit} rounds met a limit");
    Ok(())
}

/// Tries each indirect way to change a locked field: an odd resourceVersion, a binding, an older API version and
/// /scale.
fn try_to_bypass_locks(phase: Phase) -> Result<()> {
    const PODS: &str = "/api/v1/namespaces/guarded/pods";
    let mut crd = widget_crd();
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["size"] =
        json!({"type": "integer"});
    let locks = json!([{"paths": ["metadata.annotations.locked", r#"metadata.finalizers["example.com/keep"]"#, "spec.metrics", "spec.size"]}]);
    let (cluster, _webhooks) = start_guarded_cluster(phase, json!({"preset": "none", "locks": locks, "crds": [crd]}))?;
    let admin = &cluster.admin;
    let code = |method, path: &str, body: Value| {
        admin.send(method, path, if method == "PATCH" { MERGE } else { JSON }, &body).unwrap().code
    };
    let mut stored =
        admin.create(PODS, &pod("a", json!({"annotations": {"locked": "a"}, "finalizers": ["example.com/keep"]})))?;
    wait_until(|| code("PATCH", &format!("{PODS}/a?dryRun=All"), json!({"metadata": {"finalizers": null}})) == 403)?;

    let version = stored["metadata"]["resourceVersion"].take();
    stored["metadata"]["annotations"]["locked"] = "b".into();
    for (spelling, expected) in
        [(format!("0{}", version.as_str().unwrap()), 403), ("00".into(), 403), ("01".into(), 409)]
    {
        stored["metadata"]["resourceVersion"] = spelling.into();
        assert_eq!(["a", "a/status"].map(|path| code("PUT", &format!("{PODS}/{path}"), stored.clone())), [expected; 2]);
    }

    let binding = |key: &str| json!({"metadata": {"name": "a", "annotations": {key: "b"}}, "target": {"name": "node"}});
    assert_eq!(code("POST", &format!("{PODS}/a/binding"), binding("locked")), 403);
    assert_eq!(code("POST", "/api/v1/namespaces/guarded/bindings", binding("locked")), 403);
    assert_eq!(code("POST", &format!("{PODS}/a/binding"), binding("free")), 201);

    let autoscalers = "/apis/autoscaling/v1/namespaces/guarded/horizontalpodautoscalers";
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"});
    admin.create(
        autoscalers,
        &json!({"metadata": {"name": "a"}, "spec": {"scaleTargetRef": target, "maxReplicas": 2}}),
    )?;
    assert_eq!(code("PATCH", &format!("{autoscalers}/a"), json!({"spec": {"targetCPUUtilizationPercentage": 9}})), 403);
    assert_eq!(code("PATCH", &format!("{autoscalers}/a"), json!({"spec": {"maxReplicas": 3}})), 200);

    cluster.install_crd(&crd)?;
    let widgets = "/apis/example.com/v1/namespaces/guarded/widgets";
    admin.create(
        widgets,
        &json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {}}),
    )?;
    assert_eq!(code("PATCH", &format!("{widgets}/a/scale"), json!({"spec": {"replicas": 0}})), 403);
    Ok(())
}

cases! {
    #[ignore = "needs a control plane: make e2e-tests"]
    no_write_gets_past_a_lock_in_a_validating_policy: try_to_bypass_locks(Phase::Validating);
    no_write_gets_past_a_lock_in_a_mutating_policy: try_to_bypass_locks(Phase::Mutating);
}
