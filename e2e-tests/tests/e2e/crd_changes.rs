//! Holds the harms in `test_data/crd-changes.yaml` to what a real server does. The command's tests read that table too.

use anyhow::{Context, Result};
use e2e_tests::cluster::{APPLY, CRDS, MERGE};
use e2e_tests::process::wait_until;
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

use crate::support::PLAIN_CLUSTER;

/// A default that is named after the side shows in every read which schema is in force.
fn crd(group: &str, side: &str, change: &Value) -> Value {
    let spec = json!({"type": "object", "properties": {"a": change[side], side: {"type": "boolean", "default": true}}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "metadata": {"name": format!("caches.{group}")},
        "spec": {
            "group": group, "scope": "Cluster", "names": {"kind": "Cache", "plural": "caches"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn each_change_of_the_table_does_its_harm() -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let table = read_value(&in_project("test_data/crd-changes.yaml"))?;
    let changes = table.as_array().context("no table")?;
    let group = |index| format!("change-{index}.example.com");
    // The server delays writes for a CRD that is only seconds old, so all are installed first.
    for (index, change) in changes.iter().enumerate() {
        cluster.install_crd(&crd(&group(index), "old", change))?;
    }
    for (index, change) in changes.iter().enumerate() {
        let group = group(index);
        let path = format!("/apis/{group}/v1/caches/a?fieldManager=test");
        let object = json!({"apiVersion": format!("{group}/v1"), "kind": "Cache", "metadata": {"name": "a"}, "spec": {"a": change["value"]}});
        cluster.admin.must("PATCH", &path, APPLY, &object)?;
        cluster.admin.must("PATCH", &format!("{CRDS}/caches.{group}"), MERGE, &crd(&group, "new", change))?;
        wait_until(|| cluster.admin.get(&path).is_ok_and(|read| read["spec"]["new"] == true))?;
        let harm = match cluster.admin.get(&path)?["spec"]["a"] == change["value"] {
            false => "loses",
            true if cluster.admin.send("PATCH", &path, APPLY, &object)?.code == 200 => "none",
            true => "apply",
        };
        assert_eq!(change["harm"], harm, "{}", change["name"]);
    }
    Ok(())
}
