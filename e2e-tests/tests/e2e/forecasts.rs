//! Compares `diff` with real deployments whose outcome depends on more than how the objects are merged. It depends on
//! what Helm knows as it renders, on what the server derives, or on sizes.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use e2e_tests::cluster::Cluster;
use e2e_tests::command::entries;
use e2e_tests::shared::Shared;
use e2e_tests::site::Site;
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

use crate::support::{PLAIN_CLUSTER, cases, helm_cases};

const TWO_FOLDERS: &str = "base/chart/templates head/chart/templates";

fn report(site: &Site<'_>, arguments: &str) -> Result<Value> {
    site.report(&format!("write-guard diff {arguments} --namespace {}", site.namespace))
}

/// Runs `diff`, and lists its findings and then what it did not check, each as `rule name`.
fn verdict(site: &Site<'_>, arguments: &str) -> Result<Vec<String>> {
    let report = report(site, arguments)?;
    Ok(["findings", "notChecked"].iter().flat_map(|list| entries(&report[list], &["rule", "name"])).collect())
}

/// No controller runs that would take the finalizer off a deleted claim, so this server does not add one.
static CLUSTER_WITHOUT_FINALIZERS: Shared<Cluster> =
    Shared::new(|| Cluster::start_with(&["--disable-admission-plugins=StorageObjectInUseProtection"]));

/// Deploys one row of test_data/rendered-upgrades.yaml, and checks that `diff --render` foretells what happens.
fn check_upgrade(applier: &'static str, name: &str) -> Result<()> {
    let cluster = CLUSTER_WITHOUT_FINALIZERS.get()?;
    let fixture = read_value(&in_project("test_data/rendered-upgrades.yaml"))?;
    let row = &fixture["upgrades"][name];
    let site = Site::new(&cluster, applier, name)?;
    let filled = |text: &Value| {
        let text = text.as_str().unwrap_or_default();
        text.replace("GROUP", &format!("{}.example.com", site.namespace)).replace("NAMESPACE", &site.namespace)
    };
    for tree in ["base", "head"] {
        site.write(
            &format!("{tree}/chart/templates/always.yaml"),
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: always}",
        )?;
        for (file, text) in ["both", tree].iter().filter_map(|key| row[key].as_object()).flatten() {
            site.write(&format!("{tree}/chart/{file}"), &filled(text))?;
        }
    }
    site.must_run(&filled(&row["prepare"]))?;
    site.install_base()?;
    for (old, expected) in [("base/chart", &row["finds"]), ("--cluster", row.get("inCluster").unwrap_or(&row["finds"]))]
    {
        let found = verdict(&site, &format!("--render {old} head/chart"))?;
        ensure!(json!(found) == *expected, "from {old}: {found:?}");
    }
    let (has_succeeded, said) = site.deploy("head")?;
    ensure!(has_succeeded == row["fails"].is_null() && said.contains(&filled(&row["fails"])), "{said}");
    site.must_run(&filled(&row["then"]))
}

helm_cases! {
    check = check_upgrade;
    a_claim_for_the_install_alone_is_deleted: "a-claim-for-the-install-alone";
    a_job_named_by_the_revision_is_clean: "a-job-named-by-the-revision";
    a_job_that_holds_the_revision_is_refused: "a-job-that-holds-the-revision";
    a_template_behind_capabilities_is_compared: "a-template-behind-capabilities";
    a_value_that_lookup_keeps_is_no_finding: "a-value-that-lookup-keeps";
    a_lookup_in_a_packed_subchart_is_no_finding: "a-lookup-in-a-packed-subchart";
    a_random_value_without_lookup_is_refused: "a-random-value-without-lookup";
    an_object_that_comes_with_its_crd_is_not_served_yet: "a-crd-and-its-object";
    a_generated_name_is_refused: "a-generated-name";
    an_object_in_a_missing_namespace_is_refused: "a-missing-namespace";
    a_claim_that_becomes_a_hook_is_deleted: "a-claim-that-becomes-a-hook";
}

#[test]
fn every_row_of_the_rendered_upgrades_has_a_test() -> Result<()> {
    let fixture = read_value(&in_project("test_data/rendered-upgrades.yaml"))?;
    let rows: BTreeSet<_> = fixture["upgrades"].as_object().expect("the upgrades").keys().map(String::as_str).collect();
    assert_eq!(rows, TESTED_ROWS.iter().copied().collect());
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn the_last_applied_annotation_is_counted_to_the_byte() -> Result<()> {
    const LIMIT: usize = 256 << 10;
    let cluster = PLAIN_CLUSTER.get()?;
    let site = Site::new(&cluster, "client-side", "sizes")?;
    // Go escapes some of these characters, and the annotation holds the result.
    let write = |tree: &str, padding: usize| {
        let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "annotations": {"a": "b"}},
            "data": {"text": "<é&\u{2028}\n\">", "padding": "x".repeat(padding)}});
        site.write(&format!("{tree}/chart/templates/a.json"), &manifest.to_string())
    };
    let arguments = format!("{TWO_FOLDERS} --applier client-side");
    write("base", 1)?;
    write("head", LIMIT)?;
    let message = entries(&report(&site, &arguments)?["findings"], &["message"]).concat();
    let counted: usize = message.split(' ').find_map(|word| word.parse().ok()).expect("a number of bytes");
    let most_padding = LIMIT - (counted - LIMIT);
    for (padding, fits) in [(most_padding + 1, false), (most_padding, true)] {
        write("head", padding)?;
        assert_eq!((verdict(&site, &arguments)?.is_empty(), site.deploy("head")?.0), (fits, fits));
    }
    Ok(())
}

/// Describes pods from which the server derives further fields. Each name maps to the annotations and the spec.
fn deriving_pods() -> Value {
    let term =
        json!({"topologyKey": "zone", "labelSelector": {"matchLabels": {"a": "b"}}, "matchLabelKeys": ["track"]});
    let mut spread = term.clone();
    spread["maxSkew"] = 1.into();
    spread["whenUnsatisfiable"] = "DoNotSchedule".into();
    json!({
        "apparmor": [{"container.apparmor.security.beta.kubernetes.io/a": "localhost/strict"}, {}],
        "affinity": [{}, {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}],
        "spread": [{}, {"topologySpreadConstraints": [spread]}],
        "requests": [{}, {"containers": [{"name": "a", "image": "a", "resources": {"limits": {"cpu": "1"}}}]}],
        "host-ports": [{}, {"hostNetwork": true, "containers": [{"name": "a", "image": "a", "ports": [{"containerPort": 80}]}]}],
        "gated": [{}, {"hostnameOverride": "a"}],
    })
}

/// Applies each pod again, first unchanged and then with the derived fields spelt out, and compares `diff` with the
/// server.
fn check_derived_fields(applier: &'static str) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let site = Site::new(&cluster, applier, "pods")?;
    let mut wrong = Vec::new();
    for (name, parts) in deriving_pods().as_object().expect("the pods") {
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": parts[1],
            "metadata": {"name": name, "labels": {"track": "a"}, "annotations": parts[0]}});
        if pod["spec"]["containers"].is_null() {
            pod["spec"]["containers"] = json!([{"name": "a", "image": "a"}]);
        }
        site.write("base/chart/templates/a.json", &pod.to_string())?;
        site.install_base()?;
        let mut spelt_out = pod.clone();
        spelt_out["spec"] =
            cluster.admin.get(&format!("/api/v1/namespaces/{}/pods/{name}", site.namespace))?["spec"].take();
        for (new, case) in [(pod, "unchanged"), (spelt_out, "spelt out")] {
            site.write("head/chart/templates/a.json", &new.to_string())?;
            let found = verdict(&site, &format!("{TWO_FOLDERS} --applier {applier} --kubernetes-version 1.34"))?;
            let (has_succeeded, said) = site.deploy("head")?;
            if found.contains(&format!("immutable-field {name}")) == has_succeeded {
                wrong.push(format!("{applier}, {name}, {case}: {found:?}, but {said}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

cases! {
    #[ignore = "needs a control plane and kubectl: make e2e-tests"]
    a_pod_applied_server_side_may_spell_out_what_the_server_derived: check_derived_fields("server-side");
    a_pod_applied_client_side_may_spell_out_what_the_server_derived: check_derived_fields("client-side");
}
