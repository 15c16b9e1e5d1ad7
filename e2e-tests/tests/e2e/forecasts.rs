//! `diff` held to real deployments where the outcome depends on more than the merge: on what Helm knows as it renders,
//! on what the server derives, and on sizes.

use anyhow::{Result, ensure};
use e2e_tests::cluster::Cluster;
use e2e_tests::command::entries;
use e2e_tests::site::Site;
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

const TWO_FOLDERS: &str = "base/chart/templates head/chart/templates";

fn report(site: &Site<'_>, arguments: &str) -> Result<Value> {
    site.report(&format!("write-guard diff {arguments} --namespace {}", site.namespace))
}

/// The findings, then what was not checked, each as `rule name`.
fn verdict(site: &Site<'_>, arguments: &str) -> Result<Vec<String>> {
    let report = report(site, arguments)?;
    Ok(["findings", "notChecked"].iter().flat_map(|list| entries(&report[list], &["rule", "name"])).collect())
}

fn must(site: &Site<'_>, script: &str) -> Result<()> {
    let (status, said) = site.shell(script)?;
    ensure!(status == Some(0), "{script}: {said}");
    Ok(())
}

/// One row of test_data/rendered-upgrades.yaml.
fn try_upgrade(site: &Site<'_>, row: &Value) -> Result<()> {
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
    must(site, &filled(&row["prepare"]))?;
    let (is_installed, said) = site.deploy("base")?;
    ensure!(is_installed, "{said}");
    for (old, expected) in [("base/chart", &row["finds"]), ("--cluster", row.get("inCluster").unwrap_or(&row["finds"]))]
    {
        let found = verdict(site, &format!("--render {old} head/chart"))?;
        ensure!(json!(found) == *expected, "from {old}: {found:?}");
    }
    let (has_succeeded, said) = site.deploy("head")?;
    ensure!(has_succeeded == row["fails"].is_null() && said.contains(&filled(&row["fails"])), "{said}");
    must(site, &filled(&row["then"]))
}

#[test]
#[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
fn a_rendered_chart_foretells_helms_upgrade() -> Result<()> {
    // No controller runs that would take the finalizer off a deleted claim.
    let cluster = Cluster::start_with(&["--disable-admission-plugins=StorageObjectInUseProtection"])?;
    let (fixture, mut wrong) = (read_value(&in_project("test_data/rendered-upgrades.yaml"))?, Vec::new());
    for (name, row) in fixture["upgrades"].as_object().expect("the upgrades") {
        for applier in ["helm3", "helm4"] {
            let outcome = try_upgrade(&Site::new(&cluster, applier, name)?, row);
            wrong.extend(outcome.err().map(|error| format!("{applier}, {name}: {error}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn the_last_applied_annotation_is_counted_to_the_byte() -> Result<()> {
    const LIMIT: usize = 256 << 10;
    let cluster = Cluster::start()?;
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

/// Pods by name, each with its annotations and the members of its spec from which the server derives something.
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

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_pod_may_spell_out_what_the_server_derived() -> Result<()> {
    let (cluster, mut wrong) = (Cluster::start()?, Vec::new());
    for applier in ["server-side", "client-side"] {
        let site = Site::new(&cluster, applier, "pods")?;
        for (name, parts) in deriving_pods().as_object().expect("the pods") {
            let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": parts[1],
                "metadata": {"name": name, "labels": {"track": "a"}, "annotations": parts[0]}});
            if pod["spec"]["containers"].is_null() {
                pod["spec"]["containers"] = json!([{"name": "a", "image": "a"}]);
            }
            site.write("base/chart/templates/a.json", &pod.to_string())?;
            ensure!(site.deploy("base")?.0);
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
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
