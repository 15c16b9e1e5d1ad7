//! Runs the command's documented recipes with real Helm, Kustomize and kubectl, and compares its forecasts for custom
//! resources with a real API server.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use e2e_tests::cluster::{APPLY, Cluster, JSON, MERGE};
use e2e_tests::command::program;
use e2e_tests::process::output_of;
use e2e_tests::{documented, in_project, read_value, widget_crd, write_file};
use serde_json::{Value, json};

use crate::support::{PLAIN_CLUSTER, cases};

/// Runs the first shell block under a heading of docs/command.md, and returns its exit status and output.
fn recipe(heading: &str, folder: &Path) -> Result<(Option<i32>, String)> {
    let page = std::fs::read_to_string(in_project("docs/command.md"))?;
    let script = page
        .split(&format!("### {heading}\n"))
        .nth(1)
        .and_then(|rest| rest.split("```sh\n").nth(1)?.split("```").next())
        .expect(heading);
    documented::shell(script, folder)
}

fn stateful_set() -> Result<String> {
    Ok(std::fs::read_to_string(in_project("test_data/upgrade/old.yaml"))?)
}

fn assert_names_the_chart_label((status, printed): (Option<i32>, String)) {
    assert!(
        status == Some(1) && printed.contains(r#"will refuse spec.volumeClaimTemplates[0].metadata.labels["chart"]"#),
        "{printed}"
    );
}

#[test]
#[ignore = "needs helm: make e2e-tests"]
fn the_helm_recipe_catches_a_chart_version_in_a_claim_template() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (tree, version) in [("base", "1.0.0"), ("head", "1.1.0")] {
        let chart = folder.path().join(tree).join("chart");
        write_file(&chart.join("Chart.yaml"), &format!("{{apiVersion: v2, name: zk, version: {version}}}"))?;
        write_file(&chart.join("templates/set.yaml"), &stateful_set()?.replace("zk-1.0.0", "zk-{{ .Chart.Version }}"))?;
        write_file(
            &chart.join("templates/unused.yaml"),
            "# Only a comment.\n{{ if .Values.unused }}kind: Unused{{ end }}\n",
        )?;
        let hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}\n\
            spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: 'migrate:{{ .Chart.Version }}'}]}}}\n";
        write_file(&chart.join("templates/hook.yaml"), hook)?;
    }
    let script = documented::blocks("docs/appliers.md", "Helm, from two revisions", "sh")?.remove(0);
    let outcome = documented::shell(&script, folder.path())?;
    assert!(outcome.1.contains("1 hook not compared): 1 finding"), "{}", outcome.1);
    assert_names_the_chart_label(outcome);
    Ok(())
}

#[test]
#[ignore = "needs kubectl: make e2e-tests"]
fn the_kustomize_recipe_catches_a_label_that_reaches_the_selector() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (tree, version) in [("base", "one"), ("head", "two")] {
        let overlay = folder.path().join(tree).join("overlays/prod");
        write_file(&overlay.join("set.yaml"), &stateful_set()?)?;
        write_file(
            &overlay.join("kustomization.yaml"),
            &format!("{{resources: [set.yaml], labels: [{{pairs: {{release: {version}}}, includeSelectors: true}}]}}"),
        )?;
    }
    let (status, printed) = recipe("Kustomize", folder.path())?;
    assert!(
        status == Some(1) && printed.contains(r#"will refuse spec.selector.matchLabels["release"] ("one" -> "two")"#),
        "{printed}"
    );
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_recipe_for_stored_objects_catches_a_changed_claim_template() -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let folder = tempfile::tempdir()?;
    cluster.create_namespace("shop")?;
    output_of(cluster.kubectl()?.args(["apply", "-n", "shop", "-f"]).arg(in_project("test_data/upgrade/old.yaml")))?;
    std::fs::copy(in_project("test_data/upgrade/new.yaml"), folder.path().join("new.yaml"))?;
    std::fs::copy(cluster.kubeconfig("admin")?, folder.path().join("admin.kubeconfig"))?;
    let script =
        documented::blocks("docs/appliers.md", "kubectl, Argo CD and Flux, against the cluster", "sh")?.remove(0);
    assert_names_the_chart_label(documented::shell(&format!("KUBECONFIG=admin.kubeconfig\n{script}"), folder.path())?);
    Ok(())
}

#[test]
#[ignore = "needs the built command: make e2e-tests"]
fn the_recipe_for_fixtures_catches_a_misspelt_field() -> Result<()> {
    let folder = tempfile::tempdir()?;
    write_file(&folder.path().join("config/crd/bases/widget.json"), &widget_crd().to_string())?;
    write_file(
        &folder.path().join("config/samples/a.yaml"),
        "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {color: red}}",
    )?;
    let (status, printed) = recipe("An operator's fixtures", folder.path())?;
    assert!(status == Some(1) && printed.contains("Did you mean colour?"), "{printed}");
    Ok(())
}

/// Returns the paths that `diff` says will be refused, or `None` if something was not checked.
fn forecast(old: &Value, new: &Value) -> Result<Option<Vec<String>>> {
    let folder = tempfile::tempdir()?;
    for (name, value) in [("crd.json", &widget_crd()), ("old.json", old), ("new.json", new)] {
        std::fs::write(folder.path().join(name), value.to_string())?;
    }
    let arguments = "diff -o json -n default --field-manager deployer --crds crd.json old.json new.json";
    let mut command = Command::new(program());
    command.args(arguments.split(' ')).current_dir(&folder);
    let report: Value = serde_json::from_slice(&command.output()?.stdout)?;
    let refusals = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "immutable-field");
    Ok((report["notChecked"] == json!([]))
        .then(|| refusals.map(|finding| finding["path"].as_str().unwrap().into()).collect()))
}

fn widget(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, "spec": spec})
}

/// Applies `old`, and lets another field manager merge `others` into the spec. Returns the stored object, and whether
/// the server then refuses `new`.
fn on_the_server(cluster: &Cluster, old: &Value, others: &Value, new: &Value) -> Result<(Value, bool)> {
    let url = format!("/apis/example.com/v1/namespaces/default/widgets/{}", old["metadata"]["name"].as_str().unwrap());
    cluster.admin.must("PATCH", &format!("{url}?fieldManager=deployer"), APPLY, old)?;
    let stored = cluster.admin.must("PATCH", &format!("{url}?fieldManager=other"), MERGE, &json!({"spec": others}))?;
    let reply =
        cluster.admin.send("PATCH", &format!("{url}?fieldManager=deployer&force=true&dryRun=All"), APPLY, new)?;
    assert!([200, 422].contains(&reply.code), "{reply:?}");
    Ok((stored, reply.code == 422))
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Accepted,
    Refused,
}
use Outcome::{Accepted, Refused};

/// Checks that the server and `diff` both come to this outcome for a Widget. `specs` is a YAML list of three specs: the
/// old one, what another field manager then sets, and the new one.
fn check_upgrade(specs: &str, expected: Outcome) -> Result<()> {
    static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(0);
    let name = format!("w{}", NEXT_NUMBER.fetch_add(1, Ordering::Relaxed));
    let (old, others, new): (Value, Value, Value) = serde_saphyr::from_str(specs)?;
    let [old, new] = [old, new].map(|spec| widget(&name, spec));
    let cluster = PLAIN_CLUSTER.get()?;
    let (stored, is_refused) = on_the_server(&cluster, &old, &others, &new)?;
    assert_eq!(is_refused, expected == Refused, "the server on {new}");

    let mut old_sides = vec![&stored];
    // The old manifest tells the whole story only if nobody else has written to the object.
    if others == json!({}) {
        old_sides.push(&old);
    }
    for side in old_sides {
        assert_eq!(forecast(side, &new)?.map(|paths| !paths.is_empty()), Some(is_refused), "{side} to {new}");
    }
    Ok(())
}

cases! {
    #[ignore = "needs a control plane: make e2e-tests"]
    spelling_out_a_default_is_accepted:
        check_upgrade("[{size: 1}, {}, {size: 2, tier: standard}]", Accepted);
    changing_a_defaulted_immutable_field_is_refused:
        check_upgrade("[{size: 1}, {}, {tier: gold}]", Refused);
    omitting_a_field_at_its_default_is_accepted:
        check_upgrade("[{size: 1, tier: standard}, {}, {size: 1}]", Accepted);
    omitting_a_field_that_falls_back_to_another_value_is_refused:
        check_upgrade("[{size: 1, tier: gold}, {}, {size: 1}]", Refused);
    growing_storage_is_accepted:
        check_upgrade("[{storage: {gigabytes: 2}}, {}, {storage: {gigabytes: 3}}]", Accepted);
    shrinking_storage_is_refused:
        check_upgrade("[{storage: {gigabytes: 2}}, {}, {storage: {gigabytes: 1}}]", Refused);
    removing_storage_is_refused:
        check_upgrade("[{size: 1, storage: {gigabytes: 2}}, {}, {size: 1}]", Refused);
    omitting_storage_that_another_manager_added_is_accepted:
        check_upgrade("[{size: 1}, {storage: {gigabytes: 2}}, {size: 2}]", Accepted);
    undoing_another_managers_growth_is_refused:
        check_upgrade("[{storage: {gigabytes: 2}}, {storage: {gigabytes: 5}}, {storage: {gigabytes: 2}}]", Refused);
    omitting_storage_that_another_manager_grew_is_accepted:
        check_upgrade("[{size: 1, storage: {gigabytes: 2}}, {storage: {gigabytes: 5}}, {size: 1}]", Accepted);
    reordering_a_set_is_accepted:
        check_upgrade("[{zones: [a, b]}, {}, {zones: [b, a]}]", Accepted);
    removing_an_item_of_an_immutable_set_is_refused:
        check_upgrade("[{zones: [a, b]}, {}, {zones: [a]}]", Refused);
    applying_part_of_another_managers_set_is_accepted:
        check_upgrade("[{size: 1}, {zones: [a, b]}, {size: 1, zones: [b]}]", Accepted);
    adding_an_item_to_a_keyed_list_is_accepted: check_upgrade(
        "[{ports: [{id: a, number: 1}]}, {}, {ports: [{id: b, number: 2}, {id: a, number: 1}]}]",
        Accepted,
    );
    changing_an_item_of_a_keyed_list_is_refused: check_upgrade(
        "[{ports: [{id: a, number: 1}, {id: b, number: 2}]}, {}, {ports: [{id: b, number: 1}]}]",
        Refused,
    );
    changing_another_managers_item_is_refused: check_upgrade(
        "[{ports: [{id: a}]}, {ports: [{id: a, number: 1}, {id: b, number: 2}]}, {ports: [{id: b, number: 3}]}]",
        Refused,
    );
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_server_agrees_with_the_cases_of_transition_rules() -> Result<()> {
    let cluster = Cluster::start()?;
    let mut crd = widget_crd();
    let rows = read_value(&in_project("test_data/transition-rules.yaml"))?.as_array().unwrap().clone();
    for (index, row) in rows.iter().enumerate() {
        let mut schema = row["schema"].clone();
        schema["x-kubernetes-validations"] =
            json!([{"rule": row["rule"], "optionalOldSelf": row["optionalOldSelf"], "fieldPath": row["fieldPath"]}]);
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
            [format!("value{index}")] = schema;
    }
    cluster.install_crd(&crd)?;
    let mut wrong = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let spec = |side: &str| Value::from_iter(row.get(side).map(|value| (format!("value{index}"), value.clone())));
        let collection = "/apis/example.com/v1/namespaces/default/widgets";
        let mut object = cluster.admin.create(collection, &widget(&format!("w{index}"), spec("old")))?;
        object["spec"] = spec("new");
        let reply = cluster.admin.send("PUT", &format!("{collection}/w{index}"), JSON, &object)?;
        let expected = if row["blames"] == json!([]) { 200 } else { 422 };
        if reply.code != expected {
            wrong.push(format!("{}: {reply:?}", row["name"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
