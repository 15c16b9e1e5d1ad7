//! Tests `write-guard summary` on the audit log of a real API server.

use anyhow::Result;
use e2e_tests::cluster::{Cluster, MERGE};
use e2e_tests::documented::shell;
use e2e_tests::engine::{Engine, no_lookups};
use e2e_tests::process::wait_until;
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{findings, in_project, read_value, recorded};
use serde_json::{Value, json};

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn an_audit_log_is_summed_up_and_its_override_exempts_the_writer() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let policy = folder.path().join("policy.json");
    let log = folder.path().join("audit.log");
    std::fs::write(
        &policy,
        json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata"}]}).to_string(),
    )?;
    let flags = [format!("--audit-policy-file={}", policy.display()), format!("--audit-log-path={}", log.display())];
    let cluster = Cluster::start_with(&flags.each_ref().map(String::as_str))?;
    let _webhooks = Webhooks::for_policies(&cluster, &[read_value(&in_project("deploy/advise.yaml"))?])?;

    cluster.admin.create("/api/v1/nodes", &json!({"metadata": {"name": "worker"}}))?;
    let agent = cluster.admin.as_user("node-agent");
    let status = json!({"status": {"capacity": {"cpu": "8"}}});
    let is_warned =
        || agent.send("PATCH", "/api/v1/nodes/worker", MERGE, &status).is_ok_and(|reply| !reply.warnings.is_empty());
    wait_until(is_warned)?;
    assert!(is_warned() && is_warned());
    wait_until(|| std::fs::read_to_string(&log).is_ok_and(|text| text.matches("/findings\"").count() == 3))?;
    drop(cluster);

    let (status, printed) = shell("write-guard summary audit.log --output json", folder.path())?;
    let report: Value = serde_json::from_str(&printed)?;
    let row = &report["findings"][0];
    assert_eq!((status, &report["findings"][1]), (Some(1), &Value::Null), "{printed}");
    let seen = json!([row["count"], row["rule"], row["writer"], row["kind"], row["path"], row["actions"]]);
    assert_eq!(seen, json!([3, "dropped-write", "node-agent", "Node", "status.capacity.cpu", ["deny"]]));

    let engine = Engine::load(&e2e_tests::module())?;
    let settings = json!({"overrides": [row["override"]]});
    for (user, expected) in [("node-agent", 0), ("another", 1)] {
        let mut request = recorded("node-status-on-main");
        request["userInfo"]["username"] = user.into();
        assert_eq!(findings(&engine.validate(&request, &settings, no_lookups())?.response).len(), expected, "{user}");
    }
    Ok(())
}
