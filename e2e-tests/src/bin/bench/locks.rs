//! What locks cost a write that does not break them.

use std::time::Instant;

use anyhow::{Result, ensure};
use e2e_tests::cluster::{Cluster, MERGE};
use e2e_tests::process::wait_until;
use e2e_tests::workloads::work;
use e2e_tests::{recorded, scaffold};
use serde_json::{Value, json};

use crate::measure::{Bench, has_servers, median};

/// Counts the instructions under 100 locks with `when` that the write does not break. It changes a container's image.
pub fn idle_conditions(bench: &mut Bench) -> Result<()> {
    let request = recorded("ordinary/deployment-image");
    let cost = |bench: &Bench, name: &str, settings: Value| {
        bench.compare(name, &[work(&request, &settings, None)], 9).map(|[own, _]| own.instructions as f64)
    };
    let none = cost(bench, "no lock", json!({}))?;
    // The last locks lie in a part that the write changes, so each must be followed to its end.
    for (name, kind, part, most) in [
        ("on another kind", "StatefulSet", "spec.template.metadata.labels", 2.0),
        ("on its labels", "Deployment", "metadata.labels", 2.0),
        ("in its pod template", "Deployment", "spec.template.metadata.labels", 8.0),
    ] {
        let locks = |operation: &str| {
            let lock = |index| {
                json!({"match": {"kinds": [kind]}, "operations": [operation], "paths": [format!("{part}.key-{index}")],
                    "when": format!("oldObject.spec.replicas > {index}")})
            };
            json!({"locks": (0..100).map(lock).collect::<Value>()})
        };
        // A lock for another operation is read, and then passed over at once.
        let reading = cost(bench, "100 locks, only read", locks("DELETE"))? - none;
        let own = cost(bench, &format!("100 locks {name}"), locks("UPDATE"))?;
        bench.target("less reading them, over no lock", (own - reading) / none, most);
    }
    Ok(())
}

const LOCK: &str = r#"locks: [{match: {kinds: [StatefulSet]}, paths: ['metadata.labels["example.com/tenant"]']}]"#;
const SAME_RULE: &str =
    "object.metadata.?labels[?'example.com/tenant'] == oldObject.metadata.?labels[?'example.com/tenant']";
const SETS: &str = "/apis/apps/v1/namespaces/default/statefulsets";
const PATCHES: usize = 3_000;

/// Times a patch that leaves a locked label alone: under no policy, under the scaffolded lock in policy-server, and under
/// the same rule as a ValidatingAdmissionPolicy. Each has its own API server, so that none pays for another's selector.
pub fn end_to_end() -> Result<()> {
    if !has_servers("end-to-end times for a lock") {
        return Ok(());
    }
    let clusters = [Cluster::start()?, Cluster::start()?, Cluster::start()?];
    let _webhooks = scaffold::install(&clusters[1], LOCK)?;
    clusters[2].apply(&validating_admission_policy())?;
    let mut set = recorded("statefulset-claim-label")["oldObject"].take();
    set["metadata"] = json!({"name": "zk", "labels": {"example.com/tenant": "a"}});
    for (index, cluster) in clusters.iter().enumerate() {
        cluster.admin.create(SETS, &set)?;
        let moved = json!({"metadata": {"labels": {"example.com/tenant": "b"}}});
        let is_refused = || {
            cluster
                .admin
                .send("PATCH", &format!("{SETS}/zk?dryRun=All"), MERGE, &moved)
                .is_ok_and(|reply| reply.code >= 400)
        };
        wait_until(|| index == 0 || is_refused())?;
    }
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for round in 0..PATCHES {
        let patch = json!({"metadata": {"annotations": {"round": round.to_string()}}});
        // The three take turns to go first.
        for which in (round..round + 3).map(|turn| turn % 3) {
            let start = Instant::now();
            let reply = clusters[which].admin.send("PATCH", &format!("{SETS}/zk"), MERGE, &patch)?;
            times[which].push(start.elapsed());
            ensure!(reply.code == 200, "{reply:?}");
        }
    }
    let [none, lock, policy] = times.map(median);
    let [lock, policy] = [lock, policy].map(|time| time.div_duration_f64(none));
    println!(
        "a patch beside a locked label: median {none:.2?} under no policy; {lock:.3} times that under a lock, {policy:.3} under a ValidatingAdmissionPolicy"
    );
    Ok(())
}

fn validating_admission_policy() -> [Value; 2] {
    let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "tenant"}, "spec": spec});
    let rule = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["statefulsets", "statefulsets/status"], "operations": ["UPDATE"]});
    [
        object(
            "ValidatingAdmissionPolicy",
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": SAME_RULE}]}),
        ),
        object("ValidatingAdmissionPolicyBinding", json!({"policyName": "tenant", "validationActions": ["Deny"]})),
    ]
}
