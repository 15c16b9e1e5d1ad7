//! Plays controllers that never settle on a real API server, under `write-guard run` and into its audit log.

use anyhow::Result;
use e2e_tests::cluster::{Client, Cluster, JSON, MERGE};
use e2e_tests::command::{OpenRun, entries, program, with_kubeconfig};
use e2e_tests::documented::shell;
use e2e_tests::process::wait_until;
use serde_json::{Value, json};

use crate::support::{deployment, fight_over_replicas};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";

/// Plays a fight, an idle loop, a refusal and a loop of recreations, and then a deletion that ends well.
fn play(client: &Client) -> Result<()> {
    let operator = client.with_user_agent("operator");
    fight_over_replicas(client, &deployment(client, "fought")?)?;
    let path = deployment(client, "idle")?;
    for _ in 0..150 {
        operator.must("PATCH", &path, MERGE, &json!({"spec": {"replicas": 1}}))?;
    }
    for _ in 0..12 {
        let reply = operator.send("PATCH", &format!("{path}/status"), MERGE, &json!({"status": {"replicas": -1}}))?;
        assert_eq!(reply.code, 422);
    }
    let pod = json!({"metadata": {"generateName": "a-"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    for _ in 0..80 {
        operator.create(PODS, &pod)?;
        operator.must("DELETE", PODS, JSON, &Value::Null)?;
    }
    operator.create(CONFIG_MAPS, &json!({"metadata": {"name": "held", "finalizers": ["example.com/a"]}}))?;
    client.must("DELETE", CONFIG_MAPS, JSON, &Value::Null)?;
    operator.must("PATCH", &format!("{CONFIG_MAPS}/held"), MERGE, &json!({"metadata": {"finalizers": null}}))?;
    Ok(())
}

fn open(cluster: &Cluster) -> Result<(OpenRun, Client)> {
    let run = OpenRun::start(with_kubeconfig(&program(), &cluster.kubeconfig("admin")?), &[], "")?;
    let client = Client::from_kubeconfig(&run.file("kubeconfig"))?;
    Ok((run, client))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_suite_shows_each_fault_as_it_happens_in_either_encoding() -> Result<()> {
    for is_protobuf in [false, true] {
        let cluster = Cluster::start()?;
        let (mut run, client) = open(&cluster)?;
        play(&if is_protobuf { client.with_protobuf() } else { client })?;
        let live =
            "PATCH /apis/apps/v1/namespaces/default/deployments/idle/status: refused-write: Deployment default/idle";
        wait_until(|| std::fs::read_to_string(run.file("stderr")).is_ok_and(|printed| printed.contains(live)))?;
        let (status, report) = run.finish()?;

        let expected = [
            "fought-field /spec/replicas autoscaler (user admin) and gitops (user admin)",
            "recreate-loop  operator (user admin)",
            "refused-write /status/replicas operator (user admin)",
            "write-loop  operator (user admin)",
        ];
        assert_eq!(entries(&report["findings"], &["rule", "path", "writer"]), expected, "{report}");
        assert_eq!((status, &report["notChecked"], &report["notes"]), (Some(1), &json!([]), &json!([])));
        let refusal = &report["findings"][2];
        assert_eq!(
            json!([refusal["count"], refusal["verb"], refusal["objects"]]),
            json!([12, "PATCH", ["default/idle"]])
        );
        assert!(refusal["first"].as_str() < refusal["last"].as_str() && refusal["perMinute"].as_f64() > Some(0.0));
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_lost_update_is_found_and_its_remedy_prevents_it() -> Result<()> {
    let cluster = Cluster::start()?;
    let (mut run, client) = open(&cluster)?;
    let operator = client.with_user_agent("operator");
    for (name, sends_version, code) in [("careless", false, 200), ("careful", true, 409), ("reckless", false, 200)] {
        let path = format!("{CONFIG_MAPS}/{name}");
        client.create(CONFIG_MAPS, &json!({"metadata": {"name": name}, "data": {"plan": "small"}}))?;
        let mut copy = operator.get(&path)?;
        client.must("PATCH", &path, MERGE, &json!({"data": {"plan": "large"}}))?;
        copy["data"]["phase"] = "ready".into();
        if !sends_version {
            copy["metadata"]["resourceVersion"] = Value::Null;
        }
        assert_eq!(operator.send("PUT", &path, JSON, &copy)?.code, code);
    }
    let (_, report) = run.finish()?;
    let found = entries(&report["findings"], &["rule", "path", "count", "objects"]);
    assert_eq!(found, [r#"erased-value /data/plan 2 ["default/careless","default/reckless"]"#]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn an_audit_log_shows_the_faults_whether_it_is_whole_split_or_shuffled() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [policy, log] = ["policy.json", "audit.log"].map(|name| folder.path().join(name));
    let rules = json!([{"level": "RequestResponse"}]);
    std::fs::write(&policy, json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}).to_string())?;
    let flags = [format!("--audit-policy-file={}", policy.display()), format!("--audit-log-path={}", log.display())];
    let cluster = Cluster::start_with(&flags.each_ref().map(String::as_str))?;
    play(&cluster.admin)?;
    cluster.create_namespace("last")?;
    let is_last = |line: &&str| line.contains("\"name\":\"last\"") && line.contains("ResponseComplete");
    wait_until(|| std::fs::read_to_string(&log).is_ok_and(|text| text.lines().any(|line| is_last(&line))))?;
    drop(cluster);
    // A last write in the far future would show any deletion that is wrongly taken to be open.
    let text = std::fs::read_to_string(&log)?;
    let late = text.lines().find(is_last).unwrap().replace("Timestamp\":\"20", "Timestamp\":\"21");
    std::fs::write(&log, format!("{}\n{late}\n", text.rsplit_once('\n').unwrap().0))?;

    let split = "grep -e '\"autoscaler\"' audit.log >one; grep -v -e '\"autoscaler\"' audit.log >other";
    for input in ["audit.log", "one other", "audit.log audit.log", "<(cat other one)", "<(tac audit.log)"] {
        let (status, printed) = shell(&format!("{split}; write-guard summary --output json {input}"), folder.path())?;
        let report: Value = serde_json::from_str(&printed)?;
        let mut found = entries(&report["findings"], &["rule", "kind", "path"]);
        found.sort();
        let expected = [
            "fought-field Deployment spec.replicas",
            "recreate-loop Pod ",
            "refused-write Deployment status.replicas",
            "write-loop Deployment ",
        ];
        assert_eq!((status, found), (Some(1), expected.map(String::from).into()), "{input}: {printed}");

        let overrides: Value =
            report["findings"].as_array().unwrap().iter().map(|row| row["override"].clone()).collect();
        std::fs::write(folder.path().join("settings.json"), json!({"overrides": overrides}).to_string())?;
        let (status, printed) = shell(&format!("write-guard summary --settings settings.json {input}"), folder.path())?;
        assert_eq!(status, Some(0), "{printed}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_fight_over_a_webhook_configuration_is_found_in_json_and_not_checked_in_protobuf() -> Result<()> {
    let cluster = Cluster::start()?;
    let configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    for (name, array) in [("json", "findings"), ("protobuf", "notChecked")] {
        let (mut run, client) = open(&cluster)?;
        let client = if name == "protobuf" { client.with_protobuf() } else { client };
        client.create(configurations, &json!({"metadata": {"name": name}}))?;
        for writer in ["one", "other"].repeat(10) {
            let patch = json!({"metadata": {"labels": {"by": writer}}});
            client.with_user_agent(writer).must("PATCH", &format!("{configurations}/{name}"), MERGE, &patch)?;
        }
        let (_, report) = run.finish()?;
        assert_eq!(entries(&report[array], &["name"]), [name], "{report}");
    }
    Ok(())
}
