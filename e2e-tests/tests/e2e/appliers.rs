//! Runs the recipes of docs/appliers.md, then deploys with real kubectl, Helm 3 or Helm 4, and checks that the recipe
//! foretold what happened.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{APPLY, JSON};
use e2e_tests::process::output_of;
use e2e_tests::site::Site;
use e2e_tests::{documented, in_project, read_value};
use serde_json::{Value, json};

use crate::support::{PLAIN_CLUSTER, cases, helm_cases};

const TWO_REVISIONS: &str = "Helm, from two revisions";
const HELM_AND_CLUSTER: &str = "Helm, against the cluster";
const KUBECTL_AND_CLUSTER: &str = "kubectl, Argo CD and Flux, against the cluster";
/// This annotation is 1 in the old manifest and 2 in the new, so a stored object shows whether its update was refused.
const REVISION: &str = "example.com/revision";
const REFUSALS: [&str; 4] = ["apply-conflict", "clashing-fields", "immutable-field", "invalid-value"];

/// Runs the recipe under a heading with extra flags, and returns its JSON report.
fn recipe(site: &Site<'_>, heading: &str, flags: &str) -> Result<Value> {
    let script = documented::blocks("docs/appliers.md", heading, "sh")?.remove(0);
    let applier = format!("--applier {}", site.applier);
    let script = script.replace("--applier helm4", &applier).replace("--applier server-side", &applier);
    let script = script.replace("--namespace shop", &format!("--namespace {}", site.namespace));
    site.report(&format!("{} {flags}", script.trim_end()))
}

/// Fetches the stored version of each object in a file, and returns them by name.
fn stored_in(site: &Site<'_>, file: &str) -> Result<BTreeMap<String, Value>> {
    let mut get = site.cluster.kubectl()?;
    get.args(["get", "-o", "json", "-n", &site.namespace, "-f"]).arg(site.folder.join(file));
    let list: Value = serde_json::from_str(&output_of(&mut get)?)?;
    Ok(items(&list["items"]).map(|object| (text(&object["metadata"]["name"]).into(), object.clone())).collect())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn members(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// An upgrade of one object from one option of a feature in test_data/deploys.yaml to another.
struct Case {
    id: String,
    name: String,
    old: Value,
    /// A JSON patch that somebody else applies between the two deployments.
    edit: Option<Value>,
    new: Value,
}

/// Turns the place where a feature belongs, such as `pod` or `spec.strategy`, into a JSON Pointer for this kind.
fn pointer_of(at: &str, base: &Value) -> String {
    let pod = match text(&base["kind"]) {
        "CronJob" => "/spec/jobTemplate/spec/template/spec",
        "Pod" => "/spec",
        _ => "/spec/template/spec",
    };
    match at {
        "" => String::new(),
        "pod" => pod.into(),
        "container" => format!("{pod}/containers/0"),
        _ => format!("/{}", at.replace('.', "/")),
    }
}

/// Builds the cases of the sampled features, or of all features if WRITE_GUARD_ALL_DEPLOYS is set.
fn merge_cases(fixture: &Value, applier: &str) -> Vec<Case> {
    let is_chosen = |name: &str| {
        std::env::var_os("WRITE_GUARD_ALL_DEPLOYS").is_some() || items(&fixture["sample"]).any(|listed| listed == name)
    };
    let mut cases = Vec::new();
    for (feature_name, feature) in members(&fixture["features"]).filter(|(name, _)| is_chosen(name)) {
        let edits = || [None].into_iter().chain(members(&feature["edits"]).map(Some));
        let pairs =
            || members(&feature["options"]).flat_map(|old| members(&feature["options"]).map(move |new| (old, new)));
        for base in items(&feature["bases"]).map(|name| &fixture["bases"][text(name)]) {
            let pointer = pointer_of(text(&feature["at"]), base);
            for (edit, ((old_name, old), (new_name, new))) in
                edits().flat_map(|edit| pairs().map(move |pair| (edit, pair)))
            {
                let name = format!("{applier}-{}", cases.len());
                let manifest = |option: &Value, revision: &str| {
                    let mut manifest = base.clone();
                    manifest["metadata"] = json!({"name": name, "annotations": {REVISION: revision}});
                    members(option)
                        .for_each(|(key, value)| manifest.pointer_mut(&pointer).unwrap()[key] = value.clone());
                    manifest
                };
                let add = |(key, value)| json!({"op": "add", "path": format!("{pointer}/{key}"), "value": value});
                cases.push(Case {
                    id: format!(
                        "{applier} {} {feature_name}: {old_name} {} {new_name}",
                        base["kind"],
                        edit.map_or("to", |(name, _)| name)
                    ),
                    old: manifest(old, "1"),
                    edit: edit.map(|(_, fields)| members(fields).map(add).collect()),
                    new: manifest(new, "2"),
                    name,
                });
            }
        }
    }
    cases
}

fn collection(manifest: &Value, namespace: &str) -> String {
    let (version, kind) = (text(&manifest["apiVersion"]), text(&manifest["kind"]));
    let plural = format!("{}s", kind.to_lowercase()).replace("ys", "ies").replace("sss", "sses");
    let scope = if kind.ends_with("Class") { String::new() } else { format!("/namespaces/{namespace}") };
    format!("/{}/{version}{scope}/{plural}", if version.contains('/') { "apis" } else { "api" })
}

/// Keeps the fields that a person would compare. It drops what the server allocates, and what is empty or has no
/// effect.
fn comparable_fields(value: &Value) -> Value {
    const IGNORED: &str = "annotations batch.kubernetes.io/controller-uid clusterIPs controller-uid creationTimestamp \
        externalTrafficPolicy generation healthCheckNodePort internalTrafficPolicy ipFamilies ipFamilyPolicy \
        app.kubernetes.io/managed-by managedFields nodePort resourceVersion rollingUpdate status uid batch.kubernetes.io/job-name job-name";
    match value {
        Value::Object(all) => {
            let is_compared = |(key, value): &(&String, &Value)| {
                !IGNORED.split(' ').any(|ignored| ignored == *key) && (*key != "clusterIP" || *value == "None")
            };
            let kept = all.iter().filter(is_compared).map(|(key, value)| (key.clone(), comparable_fields(value)));
            kept.filter(|(_, value)| !value.is_null() && *value != json!({}) && *value != json!([])).collect()
        }
        Value::Array(all) => all.iter().map(comparable_fields).collect(),
        _ => value.clone(),
    }
}

fn write_manifests<'v>(site: &Site<'_>, file: &str, manifests: impl Iterator<Item = &'v Value>) -> Result<()> {
    // Helm reads YAML, and kubectl takes a file that begins with a brace for JSON.
    site.write(file, &manifests.map(|manifest| format!("---\n{manifest}\n")).collect::<String>())
}

fn entries_for<'r>(report: &'r Value, list: &str, name: &'r str) -> impl Iterator<Item = &'r Value> {
    items(&report[list]).filter(move |entry| entry["name"] == name)
}

/// Installs the old manifest of each case, and applies its edit. Returns the cases that this tool can install, each
/// with the object that a fresh install of the new manifest would store.
fn set_up(site: &Site<'_>, fixture: &Value) -> Result<Vec<(Case, Value)>> {
    let admin = &site.cluster.admin;
    let mut all = Vec::new();
    for case in merge_cases(fixture, site.applier) {
        let url = collection(&case.new, &site.namespace);
        let mut manifest = case.new.clone();
        if site.is_helm() {
            manifest["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
        }
        let fresh = admin.create(&format!("{url}?dryRun=All"), &manifest)?;
        let probe = format!("{url}/{}?dryRun=All&fieldManager=probe", case.name);
        let is_server_side = matches!(site.applier, "server-side" | "helm4");
        if !is_server_side || admin.send("PATCH", &probe, APPLY, &case.old)?.code == 201 {
            all.push((case, fresh));
        }
    }
    write_manifests(site, "base/chart/templates/all.yaml", all.iter().map(|(case, _)| &case.old))?;
    for file in ["head/chart/templates/all.yaml", "new.yaml"] {
        write_manifests(site, file, all.iter().map(|(case, _)| &case.new))?;
    }
    site.install_base()?;
    for (case, _) in &mut all {
        let Some(edit) = &case.edit else { continue };
        let url = format!("{}/{}?fieldManager=kubectl-edit", collection(&case.old, &site.namespace), case.name);
        if admin.send("PATCH", &url, "application/json-patch+json", edit)?.code != 200 {
            case.edit = None;
        }
    }
    Ok(all)
}

/// Returns the `kubectl patch` command that a finding suggests, if it has one.
fn printed_patch(finding: &Value) -> Option<String> {
    let (_, arguments) = text(&finding["message"]).split_once("kubectl patch ")?;
    Some(format!("kubectl patch {arguments}"))
}

/// Returns a line for each wrong verdict, and for each printed patch that does not help.
fn wrong_verdicts(site: &Site<'_>, fixture: &Value) -> Result<Vec<String>> {
    site.write("crds.json", &fixture["crds"]["Route"].to_string())?;
    let all = set_up(site, fixture)?;
    let flags = "--crds crds.json --kubernetes-version 1.34";
    let from_revisions = site.is_helm().then(|| recipe(site, TWO_REVISIONS, flags)).transpose()?;
    let from_cluster = recipe(site, if site.is_helm() { HELM_AND_CLUSTER } else { KUBECTL_AND_CLUSTER }, flags)?;
    site.deploy("head")?;
    let stored = stored_in(site, "head/chart/templates/all.yaml")?;

    let (mut wrong, mut patched) = (Vec::new(), Vec::new());
    for (case, fresh) in &all {
        let after = &stored[&case.name];
        let is_refused = after["metadata"]["annotations"][REVISION] == "1";
        for report in [&from_cluster].into_iter().chain(from_revisions.iter().filter(|_| case.edit.is_none())) {
            let foretold =
                entries_for(report, "findings", &case.name).any(|entry| REFUSALS.contains(&text(&entry["rule"])));
            let remarks = || {
                ["findings", "notes", "notChecked"].into_iter().flat_map(|list| entries_for(report, list, &case.name))
            };
            let says_kept = remarks().any(|entry| entry["rule"] == "kept-value");
            let is_unchecked = entries_for(report, "notChecked", &case.name).next().is_some();
            let is_kept_wrong = !is_refused
                && case.edit.is_none()
                && says_kept == (comparable_fields(after) == comparable_fields(fresh));
            if foretold != is_refused || is_kept_wrong || is_unchecked {
                wrong.push(format!(
                    "{}: refused: {is_refused}, reported: {}",
                    case.id,
                    remarks().cloned().collect::<Value>()
                ));
            }
        }
        let patches: Vec<_> = entries_for(&from_cluster, "findings", &case.name).filter_map(printed_patch).collect();
        let has_a_patch_for_each_finding = patches.len() == entries_for(&from_cluster, "findings", &case.name).count();
        if !patches.is_empty() && has_a_patch_for_each_finding {
            let (status, said) = site.shell(&patches.join("\n"))?;
            if status != Some(0) {
                wrong.push(format!("{}: {patches:?} failed: {said}", case.id));
            }
            patched.push((case, fresh));
        }
    }
    ensure!(site.applier == "replace" || patched.len() >= 5, "only {} patches were printed", patched.len());
    site.deploy("head")?;
    let stored = stored_in(site, "head/chart/templates/all.yaml")?;
    for (case, fresh) in patched {
        let after = &stored[&case.name];
        if after["metadata"]["annotations"][REVISION] == "1"
            || case.edit.is_none() && comparable_fields(after) != comparable_fields(fresh)
        {
            wrong.push(format!("{}: the printed patch did not help: {}", case.id, comparable_fields(after)));
        }
    }
    Ok(wrong)
}

fn check_merges(applier: &'static str) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let fixture = read_value(&in_project("test_data/deploys.yaml"))?;
    let wrong = wrong_verdicts(&Site::new(&cluster, applier, "merge")?, &fixture)?;
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

cases! {
    #[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
    the_recipe_foretells_server_side_apply_and_its_patches_help: check_merges("server-side");
    the_recipe_foretells_client_side_apply_and_its_patches_help: check_merges("client-side");
    the_recipe_foretells_kubectl_replace: check_merges("replace");
    the_recipes_foretell_helm_3_and_their_patches_help: check_merges("helm3");
    the_recipes_foretell_helm_4_and_their_patches_help: check_merges("helm4");
}

/// Deploys one row of test_data/releases.yaml, and checks that both of Helm's recipes foretell what happens.
fn check_release(applier: &'static str, name: &str) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let fixture = read_value(&in_project("test_data/releases.yaml"))?;
    let row = items(&fixture["upgrades"]).find(|row| row["name"] == name).context("there is no such row")?;
    let site = Site::new(&cluster, applier, name)?;
    let expected = row.get(applier).unwrap_or(row);
    for tree in ["base", "head"] {
        site.write(
            &format!("{tree}/chart/templates/always.yaml"),
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: always}}",
        )?;
        for (file, part) in members(&row[tree]) {
            let manifest =
                fixture["parts"][text(part)].to_string().replace("GROUP", &format!("{}.example.com", site.namespace));
            site.write(&format!("{tree}/chart/{file}.yaml"), &format!("---\n{manifest}\n"))?;
        }
    }
    site.install_base()?;
    for heading in [TWO_REVISIONS, HELM_AND_CLUSTER] {
        let report = recipe(&site, heading, "")?;
        let rules: Value = items(&report["findings"]).map(|entry| entry["rule"].clone()).collect();
        assert!(
            rules == expected["finds"] && report["notChecked"] == json!([]),
            "{}, {heading}: {report:#}",
            site.namespace
        );
    }
    let (has_succeeded, said) = site.deploy("head")?;
    assert_eq!(has_succeeded, expected["fails"].is_null(), "{}: {said}", site.namespace);
    assert!(said.contains(text(&expected["fails"])), "{}: {said}", site.namespace);
    if let Some(test) = row["then"].as_str() {
        let test =
            test.replace("GROUP", &format!("{}.example.com", site.namespace)).replace("NAMESPACE", &site.namespace);
        site.must_run(&test)?;
    }
    Ok(())
}

helm_cases! {
    check = check_release;
    a_crd_that_moves_into_crds_is_deleted: "into-crds";
    a_kept_crd_that_moves_into_crds_stays: "kept-into-crds";
    a_crd_that_moves_out_of_crds_is_not_adopted: "out-of-crds";
    a_crd_in_crds_is_not_upgraded: "stale-crd";
    a_renamed_claim_is_deleted: "renamed-claim";
    an_unchanged_hook_is_clean: "hook";
    a_hook_that_is_never_deleted_conflicts_only_in_helm_3: "lasting-hook";
    a_former_hook_is_not_adopted: "former-hook";
}

#[test]
fn every_row_of_the_releases_has_a_test() -> Result<()> {
    let fixture = read_value(&in_project("test_data/releases.yaml"))?;
    let rows: BTreeSet<_> = items(&fixture["upgrades"]).map(|row| text(&row["name"])).collect();
    assert_eq!(rows, TESTED_ROWS.iter().copied().collect());
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
fn a_helm_3_release_is_clean_unchanged_and_stays_client_side_under_helm_4() -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let fixture = read_value(&in_project("test_data/deploys.yaml"))?;
    let site = Site::new(&cluster, "helm3", "unchanged")?;
    let named = |(name, base): (&String, &Value)| {
        let mut manifest = base.clone();
        manifest["metadata"]["name"] = name.as_str().into();
        manifest
    };
    let mut manifests: Vec<_> = members(&fixture["bases"]).map(named).collect();
    write_manifests(&site, "base/chart/templates/all.yaml", manifests.iter())?;
    site.write("crds.json", &fixture["crds"]["Route"].to_string())?;
    site.install_base()?;
    for flag in ["--show-managed-fields", ""] {
        let (status, said) = site.shell(&format!(
            "kubectl get -f base/chart/templates -n helm3-unchanged -o yaml {flag} \
             | write-guard diff - base/chart/templates -n helm3-unchanged --crds crds.json --strict"
        ))?;
        assert!(status == Some(0) && said.contains("--applier helm3"), "{flag}: {said}");
    }

    // The server would refuse this change if it were applied server-side.
    for manifest in manifests.iter_mut().filter(|manifest| manifest["kind"] == "Deployment") {
        manifest["spec"]["strategy"] = json!({"type": "Recreate"});
    }
    write_manifests(&site, "head/chart/templates/all.yaml", manifests.iter())?;
    let site = Site { applier: "helm4", ..site };
    assert_eq!(recipe(&site, HELM_AND_CLUSTER, "--crds crds.json")?["findings"], json!([]));
    let (has_succeeded, said) = site.deploy("head")?;
    assert!(has_succeeded, "{said}");
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_claim_grows_only_where_its_class_allows_it() -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let site = Site::new(&cluster, "server-side", "claims")?;
    let classes = [("fixed", false), ("elastic", true)].map(|(name, allows)| {
        json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name},
            "provisioner": "example.com/disks", "allowVolumeExpansion": allows})
    });
    for (file, size) in
        [("base/chart/templates/all.yaml", "1Gi"), ("head/chart/templates/all.yaml", "2Gi"), ("new.yaml", "2Gi")]
    {
        let claims = ["fixed", "elastic", ""].map(|class| {
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": format!("of-{class}-class")},
                "spec": {"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}})
        });
        write_manifests(&site, file, classes.iter().chain(&claims))?;
    }
    site.install_base()?;
    for (name, mut claim) in stored_in(&site, "new.yaml")?.into_iter().filter(|(name, _)| name.starts_with("of-")) {
        claim["status"] = json!({"phase": "Bound", "capacity": {"storage": "1Gi"}});
        cluster.admin.must("PUT", &format!("{}/{name}/status", collection(&claim, &site.namespace)), JSON, &claim)?;
    }
    let report = recipe(&site, KUBECTL_AND_CLUSTER, "")?;
    site.deploy("head")?;
    let stored = stored_in(&site, "new.yaml")?;
    let mut foretold: Vec<_> = items(&report["findings"]).map(|entry| text(&entry["name"])).collect();
    foretold.sort_unstable();
    let refused = stored.iter().filter(|(_, claim)| claim["spec"]["resources"]["requests"]["storage"] == "1Gi");
    assert_eq!(refused.map(|(name, _)| name).collect::<Vec<_>>(), foretold);
    assert_eq!(foretold, ["of--class", "of-fixed-class"]);
    Ok(())
}
