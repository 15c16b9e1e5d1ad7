//! The recipes of docs/appliers.md with real kubectl, Helm 3 and Helm 4, held to what the deployment then does.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use e2e_tests::cluster::{Cluster, JSON};
use e2e_tests::process::output_of;
use e2e_tests::site::Site;
use e2e_tests::{documented, in_project, read_value};
use serde_json::{Value, json};

const TWO_REVISIONS: &str = "Helm, from two revisions";
const HELM_AND_CLUSTER: &str = "Helm, against the cluster";
const KUBECTL_AND_CLUSTER: &str = "kubectl, Argo CD and Flux, against the cluster";
const REVISION: &str = "example.com/revision";
const REFUSALS: [&str; 4] = ["apply-conflict", "clashing-fields", "immutable-field", "invalid-value"];

/// The JSON report of a recipe.
fn recipe(site: &Site<'_>, heading: &str, flags: &str) -> Result<Value> {
    let script = documented::blocks("docs/appliers.md", heading, "sh")?.remove(0);
    let applier = format!("--applier {}", site.applier);
    let script = script.replace("--applier helm4", &applier).replace("--applier server-side", &applier);
    let script = script.replace("--namespace shop", &format!("--namespace {}", site.namespace));
    site.report(&format!("{} {flags}", script.trim_end()))
}

/// The stored selves of the objects in a file, by name.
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

/// One option of test_data/deploys.yaml after another.
struct Case {
    id: String,
    name: String,
    old: Value,
    /// A JSON patch.
    edit: Option<Value>,
    new: Value,
}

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

fn cases(fixture: &Value, applier: &str) -> Vec<Case> {
    let is_chosen = |name: &str| {
        std::env::var_os("WRITE_GUARD_ALL_DEPLOYS").is_some() || items(&fixture["sample"]).any(|listed| listed == name)
    };
    let mut cases = Vec::new();
    for (feature_name, feature) in members(&fixture["features"]).filter(|feature| is_chosen(feature.0)) {
        let edits = || [None].into_iter().chain(members(&feature["edits"]).map(Some));
        let pairs =
            || members(&feature["options"]).flat_map(|old| members(&feature["options"]).map(move |new| (old, new)));
        for base in items(&feature["bases"]).map(|name| &fixture["bases"][text(name)]) {
            let pointer = pointer_of(text(&feature["at"]), base);
            for (edit, (old, new)) in edits().flat_map(|edit| pairs().map(move |pair| (edit, pair))) {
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
                        "{applier} {} {feature_name}: {} {} {}",
                        base["kind"],
                        old.0,
                        edit.map_or("to", |edit| edit.0),
                        new.0
                    ),
                    old: manifest(old.1, "1"),
                    edit: edit.map(|edit| members(edit.1).map(add).collect()),
                    new: manifest(new.1, "2"),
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

/// What a person would compare of an object: not what the server allocates, nor what is empty or idle.
fn essence(value: &Value) -> Value {
    const IGNORED: &str = "annotations batch.kubernetes.io/controller-uid clusterIPs controller-uid creationTimestamp \
        externalTrafficPolicy generation healthCheckNodePort internalTrafficPolicy ipFamilies ipFamilyPolicy \
        app.kubernetes.io/managed-by managedFields nodePort resourceVersion rollingUpdate status uid batch.kubernetes.io/job-name job-name";
    match value {
        Value::Object(all) => {
            let counts = |(key, value): &(&String, &Value)| {
                !IGNORED.split(' ').any(|ignored| ignored == *key) && (*key != "clusterIP" || *value == "None")
            };
            let kept = all.iter().filter(counts).map(|(key, value)| (key.clone(), essence(value)));
            kept.filter(|(_, value)| !value.is_null() && *value != json!({}) && *value != json!([])).collect()
        }
        Value::Array(all) => all.iter().map(essence).collect(),
        _ => value.clone(),
    }
}

fn write_manifests<'v>(site: &Site<'_>, file: &str, manifests: impl Iterator<Item = &'v Value>) -> Result<()> {
    // Helm reads YAML, and kubectl takes a file that begins with a brace for JSON.
    site.write(file, &manifests.map(|manifest| format!("---\n{manifest}\n")).collect::<String>())
}

fn entries<'r>(report: &'r Value, list: &str, name: &'r str) -> impl Iterator<Item = &'r Value> {
    items(&report[list]).filter(move |entry| entry["name"] == name)
}

/// Installs every case, lets somebody edit some, and gives those that could be set up with their fresh installs.
fn set_up(site: &Site<'_>, fixture: &Value) -> Result<Vec<(Case, Value)>> {
    let admin = &site.cluster.admin;
    let mut all = Vec::new();
    for case in cases(fixture, site.applier) {
        let url = collection(&case.new, &site.namespace);
        let mut manifest = case.new.clone();
        if site.is_helm() {
            manifest["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
        }
        let fresh = admin.create(&format!("{url}?dryRun=All"), &manifest)?;
        let probe = format!("{url}/{}?dryRun=All&fieldManager=probe", case.name);
        let is_server_side = matches!(site.applier, "server-side" | "helm4");
        if !is_server_side || admin.send("PATCH", &probe, e2e_tests::cluster::APPLY, &case.old)?.code == 201 {
            all.push((case, fresh));
        }
    }
    write_manifests(site, "base/chart/templates/all.yaml", all.iter().map(|case| &case.0.old))?;
    for file in ["head/chart/templates/all.yaml", "new.yaml"] {
        write_manifests(site, file, all.iter().map(|case| &case.0.new))?;
    }
    let (is_installed, said) = site.deploy("base")?;
    ensure!(is_installed, "{said}");
    for (case, _) in &mut all {
        let Some(edit) = &case.edit else { continue };
        let url = format!("{}/{}?fieldManager=kubectl-edit", collection(&case.old, &site.namespace), case.name);
        if admin.send("PATCH", &url, "application/json-patch+json", edit)?.code != 200 {
            case.edit = None;
        }
    }
    Ok(all)
}

/// Gives a line for each wrong verdict, and for each printed patch that does not help.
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
                entries(report, "findings", &case.name).any(|entry| REFUSALS.contains(&text(&entry["rule"])));
            let remarks =
                || ["findings", "notes", "notChecked"].into_iter().flat_map(|list| entries(report, list, &case.name));
            let says_kept = remarks().any(|entry| entry["rule"] == "kept-value");
            let is_unchecked = entries(report, "notChecked", &case.name).next().is_some();
            let is_kept_wrong = !is_refused && case.edit.is_none() && says_kept == (essence(after) == essence(fresh));
            if foretold != is_refused || is_kept_wrong || is_unchecked {
                wrong.push(format!(
                    "{}: refused: {is_refused}, reported: {}",
                    case.id,
                    remarks().cloned().collect::<Value>()
                ));
            }
        }
        let patches = entries(&from_cluster, "findings", &case.name).filter_map(|entry| {
            text(&entry["message"]).split_once("kubectl patch ").map(|(_, rest)| format!("kubectl patch {rest}"))
        });
        let patches: Vec<_> = patches.collect();
        let is_all_that_is_wrong = patches.len() == entries(&from_cluster, "findings", &case.name).count();
        if !patches.is_empty() && is_all_that_is_wrong {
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
        if after["metadata"]["annotations"][REVISION] == "1" || case.edit.is_none() && essence(after) != essence(fresh)
        {
            wrong.push(format!("{}: the printed patch did not help: {}", case.id, essence(after)));
        }
    }
    Ok(wrong)
}

#[test]
#[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
fn each_recipe_foretells_its_tool_and_each_printed_patch_helps() -> Result<()> {
    let (cluster, fixture) = (Cluster::start()?, read_value(&in_project("test_data/deploys.yaml"))?);
    cluster.install_crd(&fixture["crds"]["Route"])?;
    let mut wrong = Vec::new();
    for applier in ["server-side", "client-side", "replace", "helm3", "helm4"] {
        wrong.extend(wrong_verdicts(&Site::new(&cluster, applier, "merge")?, &fixture)?);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

/// Deploys one row of test_data/releases.yaml, and holds both of Helm's recipes to what happens.
fn try_release(cluster: &Cluster, applier: &'static str, row: &Value, parts: &Value) -> Result<()> {
    let site = Site::new(cluster, applier, text(&row["name"]))?;
    let expected = row.get(applier).unwrap_or(row);
    for tree in ["base", "head"] {
        site.write(
            &format!("{tree}/chart/templates/always.yaml"),
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: always}}",
        )?;
        for (file, part) in members(&row[tree]) {
            let manifest = parts[text(part)].to_string().replace("GROUP", &format!("{}.example.com", site.namespace));
            site.write(&format!("{tree}/chart/{file}.yaml"), &format!("---\n{manifest}\n"))?;
        }
    }
    let (is_installed, said) = site.deploy("base")?;
    ensure!(is_installed, "{said}");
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
        let (status, said) = site.shell(&test)?;
        assert_eq!(status, Some(0), "{test}: {said}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
fn helms_recipes_foretell_what_it_deletes_adopts_and_leaves() -> Result<()> {
    let (cluster, fixture) = (Cluster::start()?, read_value(&in_project("test_data/releases.yaml"))?);
    for row in items(&fixture["upgrades"]) {
        for applier in ["helm3", "helm4"] {
            try_release(&cluster, applier, row, &fixture["parts"])?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
fn a_helm_3_release_is_clean_unchanged_and_stays_client_side_under_helm_4() -> Result<()> {
    let (cluster, fixture) = (Cluster::start()?, read_value(&in_project("test_data/deploys.yaml"))?);
    cluster.install_crd(&fixture["crds"]["Route"])?;
    let site = Site::new(&cluster, "helm3", "unchanged")?;
    let named = |(name, base): (&String, &Value)| {
        let mut manifest = base.clone();
        manifest["metadata"]["name"] = name.as_str().into();
        manifest
    };
    let mut manifests: Vec<_> = members(&fixture["bases"]).map(named).collect();
    write_manifests(&site, "base/chart/templates/all.yaml", manifests.iter())?;
    site.write("crds.json", &fixture["crds"]["Route"].to_string())?;
    ensure!(site.deploy("base")?.0);
    for flag in ["--show-managed-fields", ""] {
        let (status, said) = site.shell(&format!(
            "kubectl get -f base/chart/templates -n helm3-unchanged -o yaml {flag} \
             | write-guard diff - base/chart/templates -n helm3-unchanged --crds crds.json --strict"
        ))?;
        assert!(status == Some(0) && said.contains("--applier helm3"), "{flag}: {said}");
    }

    // Applied server-side, this would be refused.
    manifests.iter_mut().filter(|manifest| manifest["kind"] == "Deployment").for_each(|manifest| {
        manifest["spec"]["strategy"] = json!({"type": "Recreate"});
    });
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
    let cluster = Cluster::start()?;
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
    ensure!(site.deploy("base")?.0);
    for (name, mut claim) in stored_in(&site, "new.yaml")?.into_iter().filter(|stored| stored.0.starts_with("of-")) {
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
