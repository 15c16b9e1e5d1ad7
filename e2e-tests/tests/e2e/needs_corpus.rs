//! Tests with the published CRDs and objects in the corpus, which is kept outside the repository.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use e2e_tests::cluster::{CRDS, Cluster};
use e2e_tests::differential::{collection, compare_creates};
use e2e_tests::engine::Engine;
use e2e_tests::meter::Meter;
use e2e_tests::process::{output_of, wait_until};
use e2e_tests::workloads::work;
use e2e_tests::{findings, in_project, read_value};
use serde_json::{Value, json};

#[test]
#[ignore = "needs the corpus, which holds Kubewarden's CRD: make e2e-tests"]
fn the_manifests_pass_a_strict_dry_run_against_kubewardens_crd() -> Result<()> {
    let corpus = e2e_tests::corpus().context("there is no corpus")?;
    let cluster = Cluster::start()?;
    cluster.install_crd(&read_value(&corpus.join("crds/kubewarden-clusteradmissionpolicy.json"))?)?;
    let printed = output_of(
        cluster.kubectl()?.args(["apply", "--dry-run=server", "--validate=strict", "-k"]).arg(in_project("deploy")),
    )?;
    assert_eq!(printed.matches("clusteradmissionpolicy.policies.kubewarden.io/").count(), 4, "{printed}");
    Ok(())
}

#[test]
#[ignore = "needs the corpus, which holds published CRDs and objects of theirs: make e2e-tests"]
fn check_agrees_with_a_dry_run_under_published_crds() -> Result<()> {
    let corpus = e2e_tests::corpus().context("there is no corpus")?;
    let cases = output_of(Command::new("gzip").arg("-dc").arg(corpus.join("custom.jsonl.gz")))?;
    // Take, for each CRD, the largest object that the server created without a warning.
    let mut objects: BTreeMap<String, Value> = BTreeMap::new();
    for line in cases.lines() {
        let mut case: Value = serde_json::from_str(line)?;
        let is_clean = case["server"]["code"] == 201 && case["server"]["warnings"] == json!([]);
        let mut object = case["request"]["object"].take();
        if let Some(file) = case["crd"].as_str().filter(|file| is_clean && !file.starts_with("synthetic")) {
            object["metadata"] = json!({"name": object["metadata"]["name"]});
            let largest = objects.entry(file.into()).or_default();
            *largest = std::cmp::max_by_key(largest.take(), object, |object| object.to_string().len());
        }
    }
    // Another file defines the same kind, and a server can hold only one of the two.
    objects.remove("kopf-example-2020.json");
    let crds = objects.keys().map(|file| read_value(&corpus.join("crds").join(file))).collect::<Result<Vec<_>>>()?;
    let cluster = Cluster::start()?;
    for crd in &crds {
        cluster.admin.create(CRDS, crd)?;
    }
    let mut objects: Vec<_> = objects.into_values().collect();
    wait_until(|| objects.iter().all(|object| collection(&cluster, object).is_ok_and(|found| found.is_some())))?;
    // Not every recorded object is valid under the whole of its CRD.
    objects.retain(|object| {
        let collection = collection(&cluster, object).ok().flatten().unwrap_or_default();
        cluster.admin.create(&format!("{collection}?dryRun=All"), object).is_ok()
    });
    assert!(objects.len() >= 20, "only {} objects are valid", objects.len());
    println!("{} CRDs", objects.len());
    compare_creates(&cluster, &objects, &crds, 3)?.require(0.98)
}

#[test]
#[ignore = "needs the corpus, which holds writes under published CRDs: make e2e-tests"]
fn the_masked_part_of_a_crd_gives_the_same_findings_as_all_of_it() -> Result<()> {
    let corpus = e2e_tests::corpus().context("there is no corpus")?;
    let files = ["custom.jsonl.gz", "custom-cel.jsonl.gz"].map(|name| corpus.join(name));
    // The engine applies field masks as Kubewarden does, and the meter ignores them.
    let (masking, whole) = (Engine::load(&e2e_tests::module())?, Meter::load(&e2e_tests::module())?);
    let (mut crds, mut narrow) = (BTreeMap::new(), 0);
    for line in output_of(Command::new("gzip").arg("-dc").args(files))?.lines() {
        let case: Value = serde_json::from_str(line)?;
        let Some(file) = case["crd"].as_str().filter(|_| case["request"]["operation"] == "UPDATE") else { continue };
        let crd: &Arc<Value> =
            crds.entry(file.to_owned()).or_insert_with(|| read_value(&corpus.join("crds").join(file)).unwrap().into());
        let settings = json!({"rules": {"stalled-controller": "off"}});
        let expected = whole.call("validate", &work(&case["request"], &settings, Some(crd)))?.response;
        let crd = Arc::clone(crd);
        let answer = masking.validate(&case["request"], &settings, Arc::new(move |_| Ok(Value::clone(&crd))))?;
        assert_eq!(findings(&answer.response), findings(&expected), "{}", case["id"]);
        narrow +=
            usize::from(answer.lookups.iter().any(|call| call["field_masks"].to_string().contains("spec.properties.")));
    }
    assert!(narrow > 100, "only {narrow} look-ups asked for single members");
    Ok(())
}
