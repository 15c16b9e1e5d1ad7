//! Scaffolds each recipe of docs/recipes.md, and tries it with kubectl on a real API server.

use anyhow::Result;
use e2e_tests::cluster::Cluster;
use e2e_tests::documented::blocks;
use e2e_tests::process::{status_and_output, wait_until};
use e2e_tests::shared::Shared;
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{scaffold, widget_crd};
use serde_json::{Value, json};

use crate::support::cases;

const PAGE: &str = "docs/recipes.md";
const COMPARISON: &str = "Beside a ValidatingAdmissionPolicy";

static GUARDED: Shared<(Cluster, Webhooks)> = Shared::new(start_with_every_recipe);

fn start_with_every_recipe() -> Result<(Cluster, Webhooks)> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&widget_crd())?;
    let storage = json!({"type": "object", "properties": {"size": {"type": "string"}}});
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": {"storage": storage}}}});
    cluster.install_crd(&json!({"metadata": {"name": "databases.example.com"}, "spec": {
        "group": "example.com", "scope": "Namespaced", "names": {"kind": "Database", "plural": "databases"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]}}))?;
    let page = std::fs::read_to_string(e2e_tests::in_project(PAGE))?;
    let headings = page.lines().filter_map(|line| line.strip_prefix("## ")).enumerate();
    let policy =
        |(index, heading)| scaffold::policy(&cluster, &format!("recipe-{index}"), &blocks(PAGE, heading, "yaml")?[0]);
    let webhooks = Webhooks::for_policies(&cluster, &headings.map(policy).collect::<Result<Vec<_>>>()?)?;
    // The server takes up the policies in their order, so the last one shows that all are in force.
    cluster.apply(&[stateful_set("probe")])?;
    wait_until(|| outcome(&cluster, "scale statefulset probe --replicas=0 --dry-run=server").contains("locked-field"))?;
    Ok((cluster, webhooks))
}

fn stateful_set(name: &str) -> Value {
    let labels = json!({"app": name});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": name, "labels": {"tier": "db"}},
        "spec": {"replicas": 3, "selector": {"matchLabels": labels}, "template": template}})
}

/// Runs kubectl with the words of `line`. Returns `ok`, or else what it has printed.
fn outcome(cluster: &Cluster, line: &str) -> String {
    let (status, printed) = status_and_output(cluster.kubectl().unwrap().args(line.split(' '))).unwrap();
    if status == Some(0) && !printed.contains("not-checked") { "ok".into() } else { printed }
}

/// Each step is a command line for kubectl, and what its outcome must contain.
fn play(objects: &[Value], steps: &[(&str, &str)]) -> Result<()> {
    let (cluster, _) = &*GUARDED.get()?;
    if !objects.is_empty() {
        cluster.apply(objects)?;
    }
    for (line, expected) in steps {
        let printed = outcome(cluster, line);
        assert!(if *expected == "ok" { printed == "ok" } else { printed.contains(expected) }, "{line}: {printed}");
    }
    Ok(())
}

fn custom(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

cases! {
    #[ignore = "needs a control plane and kubectl: make e2e-tests"]
    a_tenant_label: play(&[stateful_set("t")], &[
        ("run t --image=a", "ok"),
        ("label pod t example.com/tenant=a", "ok"),
        ("label pod t example.com/tenant=b --overwrite", "the lock tenant"),
        (r#"patch pod t --subresource=status -p {"metadata":{"labels":null}}"#, "the lock tenant"),
        (r#"patch statefulset t -p {"spec":{"template":{"metadata":{"labels":{"example.com/tenant":"a"}}}}}"#, "ok"),
        (r#"patch statefulset t -p {"spec":{"template":{"metadata":{"labels":{"example.com/tenant":"b"}}}}}"#, "the lock tenant"),
    ]);
    deletion_protection: play(&[], &[
        ("create configmap p", "ok"),
        ("label configmap p example.com/protected=true", "ok"),
        ("annotate configmap p a=b", "ok"),
        ("delete configmap p", "the lock protected forbids deleting it. Ask the platform team."),
        ("label configmap p example.com/protected-", "the lock protected"),
        ("delete configmap p --as=pat --as-group=system:masters --as-group=platform", "ok"),
    ]);
    a_state_machine: play(&[custom("Widget", json!({}))], &[
        (r#"patch widget a --subresource=status --type=merge -p {"status":{"phase":"Pending"}}"#, "ok"),
        (r#"patch widget a --subresource=status --type=merge -p {"status":{"phase":"Shipped"}}"#, r#"only become "Approved" or "Rejected""#),
        (r#"patch widget a --subresource=status --type=merge -p {"status":{"phase":"Rejected"}}"#, "ok"),
        (r#"patch widget a --subresource=status --type=merge -p {"status":{"phase":"Approved"}}"#, "is final"),
    ]);
    may_only_restart: play(&[], &[
        ("create deployment r --image=a", "ok"),
        ("rollout restart deployment r --as=sam --as-group=system:masters --as-group=on-call", "ok"),
        ("set image deployment r a=b --as=sam --as-group=system:masters --as-group=on-call", "the lock restart-only"),
        ("scale deployment r --replicas=0 --as=sam --as-group=system:masters --as-group=on-call", "the lock restart-only"),
        ("set image deployment r a=b", "ok"),
    ]);
    a_volume_that_only_grows: play(&[custom("Database", json!({"storage": {"size": "10Gi"}}))], &[
        (r#"patch database a --type=merge -p {"spec":{"storage":{"size":"10240Mi"}}}"#, "ok"),
        (r#"patch database a --type=merge -p {"spec":{"storage":{"size":"10G"}}}"#, "the lock volume-grows"),
        (r#"patch database a --type=merge -p {"spec":{"storage":null}}"#, "the lock volume-grows"),
        (r#"patch database a --type=merge -p {"spec":{"storage":{"size":"1Ti"}}}"#, "ok"),
    ]);
    a_lock_by_label_holds_through_scale: play(&[stateful_set("s")], &[
        (r#"patch statefulset s -p {"spec":{"replicas":2},"metadata":{"labels":null}}"#, "a lock forbids"),
        ("scale statefulset s --replicas=2", "a lock forbids"),
        ("scale statefulset s --replicas=4", "ok"),
        // The look-up is not cached, so the next write sees this at once.
        ("label statefulset s tier-", "ok"),
        ("scale statefulset s --replicas=2", "ok"),
    ]);
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn the_same_rule_as_a_validating_admission_policy_misses_a_scale() -> Result<()> {
    let cluster = Cluster::start()?;
    cluster.apply(&serde_saphyr::from_multiple(&blocks(PAGE, COMPARISON, "yaml")?[1])?)?;
    cluster.apply(&[stateful_set("s")])?;
    let shrink = r#"patch statefulset s --dry-run=server -p {"spec":{"replicas":2}}"#;
    wait_until(|| outcome(&cluster, shrink).contains("ValidatingAdmissionPolicy 'no-scale-down'"))?;
    assert_eq!(outcome(&cluster, "scale statefulset s --replicas=2"), "ok");
    Ok(())
}
