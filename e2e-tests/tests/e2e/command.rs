//! The command beside real Helm, Kustomize and kubectl, and its forecasts held to a real API server.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::{APPLY, Cluster, JSON, MERGE};
use e2e_tests::process::output_of;
use e2e_tests::{documented, in_project, read_value, widget_crd};
use serde_json::{Value, json};

fn programs() -> PathBuf {
    std::env::var_os("WRITE_GUARD_BIN").expect("make e2e-tests sets WRITE_GUARD_BIN").into()
}

/// Runs the first block of shell under a heading of docs/command.md, and gives its status and output.
fn recipe(heading: &str, folder: &Path, kubeconfig: &Path) -> Result<(Option<i32>, String)> {
    let page = std::fs::read_to_string(in_project("docs/command.md"))?;
    let script = page
        .split(&format!("### {heading}\n"))
        .nth(1)
        .and_then(|rest| rest.split("```sh\n").nth(1)?.split("```").next())
        .expect(heading);
    let path = format!("{}:{}", programs().display(), std::env::var("PATH")?);
    let output = Command::new("bash")
        .args(["-eo", "pipefail", "-c", script])
        .current_dir(folder)
        .env("PATH", path)
        .env("HOME", folder)
        .env("KUBECONFIG", kubeconfig)
        .output()?;
    Ok((output.status.code(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap())?;
    Ok(std::fs::write(path, text)?)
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
        write(&chart, "Chart.yaml", &format!("{{apiVersion: v2, name: zk, version: {version}}}"))?;
        write(&chart, "templates/set.yaml", &stateful_set()?.replace("zk-1.0.0", "zk-{{ .Chart.Version }}"))?;
        write(&chart, "templates/unused.yaml", "# Only a comment.\n{{ if .Values.unused }}kind: Unused{{ end }}\n")?;
        let hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}\n\
            spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: 'migrate:{{ .Chart.Version }}'}]}}}\n";
        write(&chart, "templates/hook.yaml", hook)?;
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
        write(&overlay, "set.yaml", &stateful_set()?)?;
        write(
            &overlay,
            "kustomization.yaml",
            &format!("{{resources: [set.yaml], labels: [{{pairs: {{release: {version}}}, includeSelectors: true}}]}}"),
        )?;
    }
    let (status, printed) = recipe("Kustomize", folder.path(), Path::new("/dev/null"))?;
    assert!(
        status == Some(1) && printed.contains(r#"will refuse spec.selector.matchLabels["release"] ("one" -> "two")"#),
        "{printed}"
    );
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_recipes_for_stored_objects_and_fixtures_work() -> Result<()> {
    let cluster = Cluster::start()?;
    let (folder, kubeconfig) = (cluster.workspace.path(), cluster.kubeconfig("admin")?);
    cluster.admin.create("/api/v1/namespaces", &json!({"metadata": {"name": "shop"}}))?;
    output_of(cluster.kubectl()?.args(["apply", "-n", "shop", "-f"]).arg(in_project("test_data/upgrade/old.yaml")))?;
    std::fs::copy(in_project("test_data/upgrade/new.yaml"), folder.join("new.yaml"))?;
    let script =
        documented::blocks("docs/appliers.md", "kubectl, Argo CD and Flux, against the cluster", "sh")?.remove(0);
    assert_names_the_chart_label(documented::shell(&format!("KUBECONFIG=admin.kubeconfig\n{script}"), folder)?);

    write(folder, "config/crd/bases/widget.json", &widget_crd().to_string())?;
    write(
        folder,
        "config/samples/a.yaml",
        "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {color: red}}",
    )?;
    let (status, printed) = recipe("An operator's fixtures", folder, &kubeconfig)?;
    assert!(status == Some(1) && printed.contains("Did you mean colour?"), "{printed}");
    Ok(())
}

/// The paths that `diff` says will be refused; `None` if something was not checked.
fn forecast(cluster: &Cluster, crd: &Value, old: &Value, new: &Value) -> Result<Option<Vec<String>>> {
    let [crd, old, new] = [("crd", crd), ("old", old), ("new", new)]
        .map(|(name, value)| cluster.workspace.write(&format!("{name}.json"), value.to_string()));
    let mut command = Command::new(programs().join("write-guard"));
    command
        .args(["diff", "-o", "json", "-n", "default", "--field-manager", "deployer", "--crds"])
        .args([crd?, old?, new?]);
    let report: Value = serde_json::from_slice(&command.output()?.stdout)?;
    let refusals = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "immutable-field");
    Ok((report["notChecked"] == json!([]))
        .then(|| refusals.map(|finding| finding["path"].as_str().unwrap().into()).collect()))
}

fn widget(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, "spec": spec})
}

/// Applies `old`, then lets others write, and gives the stored object and whether the server refuses `new`.
fn on_the_server(cluster: &Cluster, old: &Value, others: &Value, new: &Value) -> Result<(Value, bool)> {
    let url = format!("/apis/example.com/v1/namespaces/default/widgets/{}", old["metadata"]["name"].as_str().unwrap());
    cluster.admin.must("PATCH", &format!("{url}?fieldManager=deployer"), APPLY, old)?;
    let stored = cluster.admin.must("PATCH", &format!("{url}?fieldManager=other"), MERGE, &json!({"spec": others}))?;
    let reply =
        cluster.admin.send("PATCH", &format!("{url}?fieldManager=deployer&force=true&dryRun=All"), APPLY, new)?;
    assert!([200, 422].contains(&reply.code), "{reply:?}");
    Ok((stored, reply.code == 422))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn diff_foretells_the_server_for_custom_resources() -> Result<()> {
    let (cluster, crd) = (Cluster::start()?, widget_crd());
    cluster.install_crd(&crd)?;
    // The old spec, what another manager then sets, the new spec, and whether that is refused.
    let upgrades: Vec<(Value, Value, Value, bool)> = serde_saphyr::from_str(
        "
- [{size: 1}, {}, {size: 2, tier: standard}, false]
- [{size: 1}, {}, {tier: gold}, true]
- [{size: 1, tier: standard}, {}, {size: 1}, false]
- [{size: 1, tier: gold}, {}, {size: 1}, true]
- [{storage: {gigabytes: 2}}, {}, {storage: {gigabytes: 3}}, false]
- [{storage: {gigabytes: 2}}, {}, {storage: {gigabytes: 1}}, true]
- [{size: 1, storage: {gigabytes: 2}}, {}, {size: 1}, true]
- [{size: 1}, {storage: {gigabytes: 2}}, {size: 2}, false]
- [{storage: {gigabytes: 2}}, {storage: {gigabytes: 5}}, {storage: {gigabytes: 2}}, true]
- [{size: 1, storage: {gigabytes: 2}}, {storage: {gigabytes: 5}}, {size: 1}, false]
- [{zones: [a, b]}, {}, {zones: [b, a]}, false]
- [{zones: [a, b]}, {}, {zones: [a]}, true]
- [{size: 1}, {zones: [a, b]}, {size: 1, zones: [b]}, false]
- [{ports: [{id: a, number: 1}]}, {}, {ports: [{id: b, number: 2}, {id: a, number: 1}]}, false]
- [{ports: [{id: a, number: 1}, {id: b, number: 2}]}, {}, {ports: [{id: b, number: 1}]}, true]
- [{ports: [{id: a}]}, {ports: [{id: a, number: 1}, {id: b, number: 2}]}, {ports: [{id: b, number: 3}]}, true]
",
    )?;
    for (index, (old, others, new, expected)) in upgrades.into_iter().enumerate() {
        let [old, new] = [old, new].map(|spec| widget(&format!("w{index}"), spec));
        let (stored, is_refused) = on_the_server(&cluster, &old, &others, &new)?;
        assert_eq!(is_refused, expected, "the server on {new}");
        for side in [&stored].into_iter().chain((others == json!({})).then_some(&old)) {
            assert_eq!(
                forecast(&cluster, &crd, side, &new)?.map(|paths| !paths.is_empty()),
                Some(is_refused),
                "{side} to {new}"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_server_agrees_with_the_cases_of_transition_rules() -> Result<()> {
    let (cluster, mut crd) = (Cluster::start()?, widget_crd());
    let rows = read_value(&in_project("test_data/transition-rules.yaml"))?.as_array().unwrap().clone();
    for (index, row) in rows.iter().enumerate() {
        let mut schema = row["schema"].clone();
        schema["x-kubernetes-validations"] =
            json!([{"rule": row["rule"], "optionalOldSelf": row["optionalOldSelf"], "fieldPath": row["fieldPath"]}]);
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
            [format!("value{index}")] = schema;
    }
    cluster.install_crd(&crd)?;
    for (index, row) in rows.iter().enumerate() {
        let spec = |side: &str| Value::from_iter(row.get(side).map(|value| (format!("value{index}"), value.clone())));
        let collection = "/apis/example.com/v1/namespaces/default/widgets";
        let mut object = cluster.admin.create(collection, &widget(&format!("w{index}"), spec("old")))?;
        object["spec"] = spec("new");
        let reply = cluster.admin.send("PUT", &format!("{collection}/w{index}"), JSON, &object)?;
        assert_eq!(reply.code, if row["blames"] == json!([]) { 200 } else { 422 }, "{}: {reply:?}", row["name"]);
    }
    Ok(())
}
