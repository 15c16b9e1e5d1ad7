//! What the tests in several modules share.

use anyhow::Result;
use e2e_tests::cluster::{Client, Cluster, MERGE};
use e2e_tests::shared::Shared;
use e2e_tests::{in_project, read_value, widget_crd};
use serde_json::json;

/// A control plane with default flags and no webhooks, which serves the Widget and Route CRDs.
pub static PLAIN_CLUSTER: Shared<Cluster> = Shared::new(start_plain_cluster);

fn start_plain_cluster() -> Result<Cluster> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&widget_crd())?;
    cluster.install_crd(&read_value(&in_project("test_data/deploys.yaml"))?["crds"]["Route"])?;
    Ok(cluster)
}

/// Defines a test for each line of the form `name: call;`. All of them are ignored for the given reason.
macro_rules! cases {
    (#[ignore = $reason:literal] $($name:ident: $call:expr;)+) => {$(
        #[test]
        #[ignore = $reason]
        fn $name() -> anyhow::Result<()> {
            $call
        }
    )+};
}
pub(crate) use cases;

/// Defines the tests `name::with_helm_3` and `name::with_helm_4` for each line of the form `name: "row";`. Each calls
/// `check(applier, row)`. The constant `TESTED_ROWS` lists the rows, so that a test can tell if one is forgotten.
macro_rules! helm_cases {
    (check = $check:ident; $($name:ident: $row:literal;)+) => {
        const TESTED_ROWS: &[&str] = &[$($row),+];

        $(mod $name {
            crate::support::cases! {
                #[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
                with_helm_3: super::$check("helm3", $row);
                with_helm_4: super::$check("helm4", $row);
            }
        })+
    };
}
pub(crate) use helm_cases;

/// Creates a Deployment in the namespace `default`, and returns its path.
pub fn deployment(client: &Client, name: &str) -> Result<String> {
    let deployments = "/apis/apps/v1/namespaces/default/deployments";
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    client.create(deployments, &json!({"metadata": {"name": name}, "spec": spec}))?;
    Ok(format!("{deployments}/{name}"))
}

/// Plays ten rounds in which an autoscaler scales a Deployment up, and a GitOps tool scales it down again.
pub fn fight_over_replicas(client: &Client, path: &str) -> Result<()> {
    for _ in 0..10 {
        let set = |writer, path: &str, replicas| {
            client.with_user_agent(writer).must("PATCH", path, MERGE, &json!({"spec": {"replicas": replicas}}))
        };
        set("autoscaler", &format!("{path}/scale"), 4)?;
        set("gitops", path, 1)?;
    }
    Ok(())
}
