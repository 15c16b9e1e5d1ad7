//! Holds `bad-owner` to the real garbage collector: what it says will happen, and that its remedies work.

use anyhow::Result;
use e2e_tests::cluster::{Cluster, JSON};
use e2e_tests::command::{OpenWatch, program, with_kubeconfig};
use e2e_tests::process::wait_until;
use serde_json::{Value, json};

use crate::support::deployment;

const HERE: &str = "/api/v1/namespaces/default/configmaps";
const ELSEWHERE: &str = "/api/v1/namespaces/kube-public/configmaps";
const CLUSTER_ROLES: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    GoesWithOwner,
    GoesAtOnce,
    Stays,
}

#[test]
#[ignore = "needs a control plane and kube-controller-manager: make e2e-tests"]
fn the_collector_does_what_each_finding_says() -> Result<()> {
    let cluster = Cluster::start()?;
    let admin = &cluster.admin;
    let owner = deployment(admin, "owner")?;
    let sound = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "owner", "uid": admin.get(&owner)?["metadata"]["uid"]});
    let cases = [
        ("sound", HERE, json!({}), Fate::GoesWithOwner),
        ("lower-case", HERE, json!({"kind": "deployment"}), Fate::GoesWithOwner),
        ("no-group", HERE, json!({"apiVersion": "v1"}), Fate::Stays),
        ("no-version", HERE, json!({"apiVersion": "apps"}), Fate::Stays),
        ("retired", HERE, json!({"apiVersion": "extensions/v1beta1"}), Fate::Stays),
        ("beta", HERE, json!({"apiVersion": "apps/v1beta2"}), Fate::Stays),
        ("cluster-scoped", CLUSTER_ROLES, json!({}), Fate::Stays),
        ("elsewhere", ELSEWHERE, json!({}), Fate::GoesAtOnce),
        ("other-uid", HERE, json!({"uid": "other"}), Fate::GoesAtOnce),
        ("other-kind", HERE, json!({"kind": "StatefulSet"}), Fate::GoesAtOnce),
        ("other-name", HERE, json!({"name": "other"}), Fate::GoesAtOnce),
    ];
    let mut watch = OpenWatch::start(with_kubeconfig(&program(), &cluster.kubeconfig("admin")?), &["--output=json"])?;
    for (name, collection, patch, _) in &cases {
        let mut reference = sound.clone();
        json_patch::merge(&mut reference, patch);
        // Each has a writer of its own, so that it gets an entry of its own.
        admin
            .with_user_agent(name)
            .create(collection, &json!({"metadata": {"name": name, "ownerReferences": [reference]}}))?;
    }
    watch.wait_for("other-name")?;
    let report: Value = serde_json::from_str(&watch.finish()?.1)?;
    for (name, _, _, fate) in &cases {
        let finding = report["findings"].as_array().unwrap().iter().find(|finding| finding["name"] == *name);
        let foretold = match finding.map(|finding| finding["message"].as_str().unwrap()) {
            None => Fate::GoesWithOwner,
            Some(message) if message.contains("will never be collected") => Fate::Stays,
            Some(message) if message.contains("while the owner lives") => Fate::GoesAtOnce,
            Some(message) => panic!("{message}"),
        };
        assert_eq!(foretold, *fate, "{name}: {finding:?}");
    }

    let _collector = cluster.start_controllers("garbage-collector-controller")?;
    let remaining = |fate| {
        let of_fate = cases.iter().filter(|case| case.3 == fate);
        of_fate.map(|(name, collection, ..)| admin.get(&format!("{collection}/{name}")).is_ok()).collect::<Vec<_>>()
    };
    wait_until(|| remaining(Fate::GoesAtOnce) == [false; 4])?;
    assert_eq!(remaining(Fate::GoesWithOwner), [true; 2]);
    admin.must("DELETE", &owner, JSON, &Value::Null)?;
    wait_until(|| remaining(Fate::GoesWithOwner) == [false; 2])?;
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(remaining(Fate::Stays), [true; 5]);
    Ok(())
}
