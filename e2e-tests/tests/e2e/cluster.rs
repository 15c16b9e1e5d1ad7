//! Installs the policies of deploy/ behind a real API server, and checks what they do to writes.

use std::process::Command;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use e2e_tests::cluster::{APPLY, Client, Cluster, JSON, MERGE, Reply};
use e2e_tests::process::{output_of, wait_until};
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{in_project, read_value, widget_crd};
use serde_json::{Value, json};

const PODS: &str = "/api/v1/namespaces/shop/pods";
const SETS: &str = "/apis/apps/v1/namespaces/shop/statefulsets";
const TENANT: &str = "example.com/tenant";

fn shipped_objects() -> Result<Vec<Value>> {
    let text = output_of(Command::new("kubectl").arg("kustomize").arg(in_project("deploy")))?;
    Ok(serde_saphyr::from_multiple(&text)?)
}

/// Starts a cluster with everything in deploy/, and with the namespace `shop`, in which the locks apply.
fn start_guarded_cluster() -> Result<(Cluster, Webhooks)> {
    let cluster = Cluster::start()?;
    let (policies, rbac): (Vec<_>, Vec<_>) =
        shipped_objects()?.into_iter().partition(|object| object["kind"] == "ClusterAdmissionPolicy");
    cluster.apply(&rbac)?;
    cluster.admin.create(
        "/api/v1/namespaces",
        &json!({"metadata": {"name": "shop", "labels": {"write-guard-locks": "enabled"}}}),
    )?;
    cluster.admin.create(PODS, &pod("probe", json!({TENANT: "a", "track": "a"})))?;
    let webhooks = Webhooks::for_policies(&cluster, &policies)?;
    // The server takes up webhooks a moment after they are stored.
    let is_warned = |words: &str, labels| {
        let reply = cluster.admin.as_user("node-agent").send(
            "PUT",
            &format!("{PODS}/probe/status?dryRun=All"),
            JSON,
            &pod("probe", labels),
        );
        reply.is_ok_and(|reply| reply.warnings.iter().any(|warning| warning.contains(words)))
    };
    wait_until(|| {
        is_warned("restored", json!({TENANT: "a"})) && is_warned("send the resourceVersion", json!({TENANT: "a"}))
    })?;
    wait_until(|| {
        cluster
            .admin
            .send("PATCH", &format!("{PODS}/probe?dryRun=All"), MERGE, &labels(json!({TENANT: "b"})))
            .is_ok_and(|reply| reply.code == 403)
    })?;
    Ok((cluster, webhooks))
}

fn labels(labels: Value) -> Value {
    json!({"metadata": {"labels": labels}})
}

fn pod(name: &str, labels: Value) -> Value {
    let container = json!({"name": "web", "image": "example.com/web:1", "resources": {"requests": {"cpu": "1"}, "limits": {"cpu": "2"}}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": {"containers": [container]}})
}

fn stateful_set(version: &str) -> Result<Value> {
    let mut set = read_value(&in_project(&format!("test_data/upgrade/{version}.yaml")))?;
    set["metadata"]["namespace"] = "shop".into();
    set["spec"]["replicas"] = 3.into();
    Ok(set)
}

fn deploy(client: &Client, labels: Value) -> Result<Reply> {
    client.send("PATCH", &format!("{PODS}/web?fieldManager=deployer"), APPLY, &pod("web", labels))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn labels_survive_a_stale_status_write_and_their_owner_meets_no_conflict() -> Result<()> {
    let (cluster, _webhooks) = start_guarded_cluster()?;
    let agent = cluster.admin.as_user("node-agent");
    let mut cached = deploy(&cluster.admin, json!({"track": "canary"}))?.body;
    deploy(&cluster.admin, json!({"track": "stable", "team": "shop"}))?;
    cached["status"]["phase"] = "Running".into();

    let conflict = agent.send("PUT", &format!("{PODS}/web/status"), JSON, &cached)?;
    assert_eq!(
        (conflict.code, conflict.warnings),
        (409, vec![]),
        "a conditional write must get its conflict, in silence"
    );

    cached["metadata"]["resourceVersion"] = "0".into();
    let stored = agent.must("PUT", &format!("{PODS}/web/status"), JSON, &cached)?;
    assert_eq!(stored["metadata"]["labels"], json!({"track": "stable", "team": "shop"}));
    assert_eq!(stored["status"]["phase"], "Running");

    let next = deploy(&cluster.admin, json!({"track": "final"}))?;
    assert_eq!((next.code, &next.body["metadata"]["labels"]), (200, &json!({"track": "final"})));
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn kubectl_prints_the_field_beside_the_servers_refusal() -> Result<()> {
    let (cluster, _webhooks) = start_guarded_cluster()?;
    cluster.apply(&[stateful_set("old")?])?;
    let printed = cluster.apply(&[stateful_set("new")?]).unwrap_err().to_string();
    assert!(printed.contains(r#"Warning: immutable-field: StatefulSet zk: the server will refuse spec.volumeClaimTemplates[0].metadata.labels["chart"]"#), "{printed}");
    assert!(printed.contains("updates to statefulset spec for fields other than"), "{printed}");
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_lock_holds_against_subresources_and_a_later_mutation() -> Result<()> {
    let (cluster, _webhooks) = start_guarded_cluster()?;
    cluster.admin.create(SETS, &stateful_set("old")?)?;
    cluster.admin.create(PODS, &pod("web", json!({TENANT: "a"})))?;
    let is_locked = |path: String, patch: Value| {
        let reply = cluster.admin.send("PATCH", &path, "application/strategic-merge-patch+json", &patch).unwrap();
        assert!(reply.code == 200 || reply.body["message"].as_str().unwrap().contains("locked-field"), "{reply:?}");
        reply.code == 403
    };
    assert!(is_locked(format!("{PODS}/web/status"), labels(json!({TENANT: "b"}))));
    assert!(is_locked(
        format!("{PODS}/web/resize"),
        json!({"spec": {"containers": [{"name": "web", "resources": {"limits": {"cpu": "3"}}}]}})
    ));
    assert!(is_locked(
        format!("{PODS}/web/ephemeralcontainers"),
        json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "a"}]}})
    ));
    assert!(is_locked(format!("{SETS}/zk/scale"), json!({"spec": {"replicas": 0}})));
    assert!(!is_locked(format!("{SETS}/zk/scale"), json!({"spec": {"replicas": 4}})));
    let in_template = |tenant| json!({"spec": {"template": labels(json!({TENANT: tenant}))}});
    assert!(!is_locked(format!("{SETS}/zk"), in_template("a")) && is_locked(format!("{SETS}/zk"), in_template("b")));
    let binding = json!({"metadata": {"name": "web", "labels": {TENANT: "b"}}, "target": {"name": "node"}});
    assert_eq!(cluster.admin.send("POST", &format!("{PODS}/web/binding"), JSON, &binding)?.code, 403);
    assert!(!is_locked(format!("{PODS}/web"), labels(json!({"other": "a"}))));

    let patch = json!([{"op": "replace", "path": "/metadata/labels/example.com~1tenant", "value": "b"}]).to_string();
    let later = Webhooks::embedded(
        &cluster.workspace,
        move |_, _| json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(&patch)}),
    )?;
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["UPDATE"]});
    later.register(&cluster, "zz-later", &json!({"mutating": true, "rules": [rule]}))?;
    wait_until(|| is_locked(format!("{PODS}/web?dryRun=All"), labels(json!({"other": "b"}))))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn retry_on_conflict_works_when_the_stale_copy_would_break_a_rule() -> Result<()> {
    let (cluster, _webhooks) = start_guarded_cluster()?;
    let mut enforcing = read_value(&in_project("deploy/advise.yaml"))?;
    enforcing["metadata"]["name"] = "enforce".into();
    enforcing["spec"]["mode"] = "protect".into();
    let _enforcing = Webhooks::for_policies(&cluster, &[enforcing])?;
    let status_on_main =
        || cluster.admin.send("PATCH", &format!("{PODS}/probe"), MERGE, &json!({"status": {"message": "x"}}));
    wait_until(|| status_on_main().is_ok_and(|reply| reply.code == 403))?;

    let mut copy = cluster.admin.create(PODS, &pod("web", json!({})))?;
    cluster.admin.must("PATCH", &format!("{PODS}/web"), MERGE, &labels(json!({TENANT: "a"})))?;
    cluster.admin.must("PATCH", &format!("{PODS}/web/status"), MERGE, &json!({"status": {"phase": "Running"}}))?;
    for expected in [409, 200] {
        copy["metadata"]["annotations"] = json!({"seen": "yes"});
        let reply = cluster.admin.send("PUT", &format!("{PODS}/web"), JSON, &copy)?;
        assert_eq!((reply.code, reply.warnings), (expected, vec![]));
        copy = cluster.admin.get(&format!("{PODS}/web"))?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn with_the_engine_down_only_the_locks_block() -> Result<()> {
    let (cluster, webhooks) = start_guarded_cluster()?;
    drop(webhooks);
    let pods = "/api/v1/namespaces/default/pods";
    cluster.admin.create(pods, &pod("web", json!({"track": "a"})))?;
    cluster.admin.must("PUT", &format!("{pods}/web/status"), JSON, &pod("web", json!({})))?;
    cluster.admin.create(
        "/apis/apps/v1/namespaces/default/statefulsets",
        &read_value(&in_project("test_data/upgrade/old.yaml"))?,
    )?;

    // Where the locks hold, a kubelet's status and a binding go on too. Only a change to a locked path has to wait.
    let probe = format!("{PODS}/probe");
    cluster.admin.must("PATCH", &probe, MERGE, &labels(json!({"other": "a"})))?;
    cluster.admin.must("PATCH", &format!("{probe}/status"), MERGE, &json!({"status": {"phase": "Running"}}))?;
    cluster
        .admin
        .create(&format!("{probe}/binding"), &json!({"metadata": {"name": "probe"}, "target": {"name": "node"}}))?;
    assert_eq!(cluster.admin.send("PATCH", &probe, MERGE, &labels(json!({TENANT: "b"})))?.code, 500);
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_large_secret_can_be_updated() -> Result<()> {
    let (cluster, _webhooks) = start_guarded_cluster()?;
    let secrets = "/api/v1/namespaces/shop/secrets";
    let secret = |byte: u8| json!({"metadata": {"name": "big"}, "data": {"blob": BASE64_STANDARD.encode(vec![byte; 800 << 10])}});
    cluster.admin.create(secrets, &secret(1))?;
    assert!(cluster.admin.must("PUT", &format!("{secrets}/big"), JSON, &secret(2))?["data"] == secret(2)["data"]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_custom_resources_crd_is_looked_up_with_the_shipped_role() -> Result<()> {
    let (cluster, _webhooks) = start_guarded_cluster()?;
    cluster.install_crd(&widget_crd())?;
    let widgets = "/apis/example.com/v1/namespaces/shop/widgets";
    let create = |name: &str| {
        let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, "status": {"phase": "Up"}});
        cluster.admin.send("POST", &format!("{widgets}?dryRun=All"), JSON, &widget).unwrap().warnings.concat()
    };
    assert!(create("a").contains("dropped-write: Widget a: the server will discard status.phase"), "{}", create("a"));
    cluster.admin.must(
        "DELETE",
        "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/write-guard-get-crds",
        JSON,
        &Value::Null,
    )?;
    wait_until(|| create("b").contains("not-checked: Widget b: the policy server's service account may not read CRDs"))
}

#[test]
#[ignore = "needs kubectl: make e2e-tests"]
fn the_image_is_set_in_one_place() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for file in std::fs::read_dir(in_project("deploy"))? {
        let file = file?;
        let setting = "newName: registry.example.com/write-guard";
        std::fs::write(
            folder.path().join(file.file_name()),
            std::fs::read_to_string(file.path())?.replace(setting, "newName: oci.example.net/guard"),
        )?;
    }
    let text = output_of(Command::new("kubectl").arg("kustomize").arg(folder.path()))?;
    assert_eq!(
        text.matches(concat!("module: oci.example.net/guard:v", env!("CARGO_PKG_VERSION"))).count(),
        4,
        "{text}"
    );
    Ok(())
}
