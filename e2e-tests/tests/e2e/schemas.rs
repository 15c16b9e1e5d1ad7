//! Compares the command's validation of schemas and CEL rules with that of a real API server.

use anyhow::{Context, Result};
use e2e_tests::cluster::{CRDS, Cluster, JSON};
use e2e_tests::differential::{Tally, compare_creates, documents, mutants, verdicts};
use e2e_tests::process::wait_until;
use e2e_tests::{in_project, read_value, widget_crd};
use serde_json::{Value, json};

const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";

fn read_list(file: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(read_value(&in_project(file))?)?)
}

fn gadget_crd() -> Result<Value> {
    read_value(&in_project("test_data/schemas/gadget-crd.yaml"))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_agrees_with_a_dry_run_of_each_built_in_kind() -> Result<()> {
    let mut objects = read_list("test_data/schemas/built-in.yaml")?;
    let mut files: Vec<_> =
        std::fs::read_dir(in_project("test_data/kinds"))?.map(|file| Ok(file?.path())).collect::<Result<_>>()?;
    files.sort();
    for file in files {
        for subject in read_value(&file)?.as_array().context("a list of subjects")? {
            let mut object = subject["object"].clone();
            if object["metadata"]["name"].is_null() {
                object["metadata"]["name"] = "a".into();
            }
            if subject["gated"] != true && subject["version"].is_null() {
                objects.push(object);
            }
        }
    }
    compare_creates(&Cluster::start()?, &objects, &[], 1)?.require(0.99)
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_agrees_with_a_dry_run_of_a_custom_resource() -> Result<()> {
    let cluster = Cluster::start()?;
    let crd = gadget_crd()?;
    cluster.install_crd(&crd)?;
    compare_creates(&cluster, &read_list("test_data/schemas/gadgets.yaml")?, &[crd], 1)?.require(0.98)
}

/// The server lets an invalid value stay as long as an update does not change it, which it calls ratcheting. To store
/// invalid objects, the test first installs a CRD that accepts anything, and then replaces it.
#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn diff_ratchets_as_the_server_does() -> Result<()> {
    const GADGETS: &str = "/apis/example.com/v1/namespaces/default/gadgets";
    let cluster = Cluster::start()?;
    let strict = gadget_crd()?;
    let mut lax = strict.clone();
    *lax.pointer_mut(SCHEMA).unwrap() = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    lax["spec"]["versions"][0]["subresources"] = json!({"status": {}});
    cluster.install_crd(&lax)?;
    let of_spec = mutants(&read_list("test_data/schemas/gadgets.yaml")?[0])
        .into_iter()
        .filter(|mutant| mutant.edit.starts_with("/spec/"));
    let mut edits = Vec::new();
    for (index, mut mutant) in of_spec.enumerate() {
        mutant.object["metadata"]["name"] = format!("g{index}").into();
        cluster.admin.create(GADGETS, &mutant.object)?;
        edits.push(mutant.edit);
    }
    let mut installed = cluster.admin.get(&format!("{CRDS}/gadgets.example.com"))?;
    installed["spec"]["versions"] = strict["spec"]["versions"].clone();
    cluster.admin.must("PUT", &format!("{CRDS}/gadgets.example.com"), JSON, &installed)?;
    let empty = json!({"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "empty"}});
    wait_until(|| cluster.admin.create(&format!("{GADGETS}?dryRun=All"), &empty).is_err())?;

    // The server cannot even read an object whose embedded metadata is malformed.
    let read = |(index, edit)| Some((edit, cluster.admin.get(&format!("{GADGETS}/g{index}")).ok()?));
    let stored: Vec<_> = edits.iter().enumerate().filter_map(read).collect();
    cluster.workspace.write("old.yaml", documents(stored.iter().map(|(_, object)| object)))?;
    cluster.workspace.write("crds.yaml", documents([&strict]))?;
    let mut tally = Tally::default();
    for (section, field, value) in [("metadata", "annotations", json!({"a": "b"})), ("spec", "note", json!("new"))] {
        let mut sent: Vec<_> = stored.iter().map(|(_, object)| object.clone()).collect();
        for object in &mut sent {
            object[section][field] = value.clone();
        }
        cluster.workspace.write("new.yaml", documents(&sent))?;
        let args = "diff old.yaml new.yaml --crds crds.yaml --applier replace";
        for ((object, verdict), (edit, _)) in sent.iter().zip(verdicts(&cluster, args, sent.len())?).zip(&stored) {
            let address = format!("{GADGETS}/{}?dryRun=All", object["metadata"]["name"].as_str().unwrap());
            tally.add(
                &format!("{edit}, then {section}.{field}"),
                &cluster.admin.send("PUT", &address, JSON, object)?,
                &verdict,
            );
        }
    }
    tally.require(1.0)
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_server_agrees_with_each_expression_of_the_cel_library() -> Result<()> {
    const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets?dryRun=All";
    let cluster = Cluster::start()?;
    let mut crd = widget_crd();
    let library = read_value(&in_project("test_data/cel-library.yaml"))?;
    let group = |name: &str| {
        library[name].as_array().unwrap().iter().map(|rule| rule.as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let mut cases: Vec<_> = group("hold").into_iter().map(|rule| (rule, 201)).collect();
    cases.extend(group("fail").into_iter().map(|value| (format!("size([{value}]) == 1"), 422)));
    if cluster.admin.get("/version")?["minor"].as_str() >= Some("35") {
        cases.extend(group("hold since 1.35").into_iter().map(|rule| (rule, 201)));
    }
    let fields = cases.iter().enumerate().map(|(index, (rule, _))| {
        (
            format!("value{index}"),
            json!({"type": "string", "maxLength": 1, "x-kubernetes-validations": [{"rule": rule}]}),
        )
    });
    *crd.pointer_mut(&format!("{SCHEMA}/properties/spec")).unwrap() =
        json!({"type": "object", "properties": fields.collect::<Value>()});
    crd["spec"]["versions"][0]["subresources"] = json!({});
    cluster.install_crd(&crd)?;
    let mut wrong = Vec::new();
    for (index, (rule, code)) in cases.iter().enumerate() {
        let spec = json!({format!("value{index}"): "x"});
        let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": spec});
        let reply = cluster.admin.send("POST", WIDGETS, JSON, &widget)?;
        if reply.code != *code {
            wrong.push(format!("{rule}: {reply:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
