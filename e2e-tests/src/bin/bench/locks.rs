//! What locks cost a write that does not break them.

use std::time::Instant;

use anyhow::{Result, ensure};
use e2e_tests::cluster::{Cluster, MERGE};
use e2e_tests::process::wait_until;
use e2e_tests::workloads::work;
use e2e_tests::{recorded, scaffold};
use serde_json::{Value, json};

use crate::measure::{Bench, has_servers, median};

/// Counts the instructions under 100 locks with `when`, none of which bears on the write.
pub fn idle_conditions(bench: &mut Bench) -> Result<()> {
    let request = recorded("ordinary/deployment-image");
    let cost = |name: &str, kind: &str, operation: &str, count: usize| {
        let lock = |index| {
            json!({"match": {"kinds": [kind]}, "operations": [operation], "paths": [format!("metadata.labels.key-{index}")],
                "when": format!("oldObject.spec.replicas > {index}")})
        };
        let settings = json!({"locks": (0..count).map(lock).collect::<Value>()});
        bench.compare(name, &[work(&request, &settings, None)], 9).map(|[own, _]| own.instructions as f64)
    };
    let none = cost("no lock", "", "", 0)?;
    // A lock for another operation is read, and then passed over at once.
    let reading = cost("100 locks, only read", "Deployment", "DELETE", 100)? - none;
    let of_other_kinds = cost("100 locks on another kind", "StatefulSet", "UPDATE", 100)?;
    let on_other_paths = cost("100 locks on other paths", "Deployment", "UPDATE", 100)?;
    bench.target("another kind, less reading them, over no lock", (of_other_kinds - reading) / none, 2.0);
    bench.target("other paths, less reading them, over no lock", (on_other_paths - reading) / none, 2.0);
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
