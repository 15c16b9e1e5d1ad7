//! Tests `diff --cluster` and `check --cluster` against a real API server.

use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::{APPLY, Cluster, MERGE};
use e2e_tests::command::{entries, program, with_kubeconfig};
use e2e_tests::documented::blocks;
use e2e_tests::process::{output_of, wait_until};
use e2e_tests::shared::Shared;
use e2e_tests::{in_project, widget_crd, write_file};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// The token of a user who starts without any permission. Only one test may use it, as that test grants it a role.
const READER: &str = "policy-server";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const MANY: usize = 10_000;
const RELEASED_CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {a: b}}\n";

/// The tests only read the objects in this cluster. A test that stores more of them starts a cluster of its own.
static CLUSTER: Shared<Cluster> = Shared::new(start_filled_cluster);

/// Starts a cluster that holds a StatefulSet, a Widget, a Secret, two bound claims and a Helm release.
fn start_filled_cluster() -> Result<Cluster> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&widget_crd())?;
    apply(&cluster, &stored_set_and_widget()?)?;
    apply(&cluster, &secret("b2xkLXNlY3JldA=="))?;
    store_bound_claims(&cluster)?;
    install_release(&cluster)?;
    Ok(cluster)
}

/// Stores the claim `fixed`, whose class does not let it grow, and the claim `elastic`, whose class does.
fn store_bound_claims(cluster: &Cluster) -> Result<()> {
    for (class, grows) in [("fixed", false), ("elastic", true)] {
        let storage_class =
            json!({"metadata": {"name": class}, "provisioner": "example.com/disk", "allowVolumeExpansion": grows});
        cluster.admin.create("/apis/storage.k8s.io/v1/storageclasses", &storage_class)?;
        apply(cluster, &claim(class, "1Gi"))?;
        let path = format!("/api/v1/namespaces/default/persistentvolumeclaims/{class}/status");
        let bound = json!({"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}});
        cluster.admin.must("PATCH", &path, MERGE, &bound)?;
    }
    Ok(())
}

/// Installs two revisions of the release `shop`. Only the second has the claim `orders`.
fn install_release(cluster: &Cluster) -> Result<()> {
    let chart = cluster.workspace.path().join("chart");
    write_file(&chart.join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    for template in [RELEASED_CONFIG_MAP.to_owned(), RELEASED_CONFIG_MAP.to_owned() + &claim("orders", "1Gi")] {
        write_file(&chart.join("templates/all.yaml"), &template)?;
        let mut helm = Command::new("helm");
        helm.env("KUBECONFIG", cluster.kubeconfig("admin")?).env("HOME", cluster.workspace.path());
        output_of(helm.args(["upgrade", "--install", "shop"]).arg(&chart))?;
    }
    Ok(())
}

struct Verdict {
    status: Option<i32>,
    report: Value,
    printed: String,
}

impl Verdict {
    /// Returns the findings. It asserts that everything was checked, and that the exit status fits.
    fn findings(&self) -> Vec<String> {
        let found = entries(&self.report["findings"], &["rule", "name", "path"]);
        let expected = (Some(i32::from(!found.is_empty())), &json!([]));
        assert_eq!((self.status, &self.report["notChecked"]), expected, "{}", self.printed);
        found
    }

    fn not_checked(&self) -> Vec<String> {
        entries(&self.report["notChecked"], &["message"])
    }
}

/// Runs the command with `--cluster` as this user. Unless `manifests` is empty, it is passed as a file.
fn run(cluster: &Cluster, user: &str, arguments: &str, manifests: &str) -> Result<Verdict> {
    let mut command = with_kubeconfig(&program(), &cluster.kubeconfig(user)?);
    command.args(arguments.split(' ')).args(["--cluster", "--output=json"]);
    let file = manifest_file(manifests)?;
    if !manifests.is_empty() {
        command.arg(file.path());
    }
    let output = command.output()?;
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(Verdict {
        status: output.status.code(),
        report,
        printed: String::from_utf8([output.stdout, output.stderr].concat())?,
    })
}

fn manifest_file(manifests: &str) -> Result<NamedTempFile> {
    let file = NamedTempFile::with_suffix(".yaml")?;
    std::fs::write(&file, manifests)?;
    Ok(file)
}

fn diff(cluster: &Cluster, manifests: &str) -> Result<Verdict> {
    run(cluster, "admin", "diff", manifests)
}

fn apply(cluster: &Cluster, manifests: &str) -> Result<String> {
    let file = manifest_file(manifests)?;
    output_of(cluster.kubectl()?.args(["apply", "--server-side", "--filename"]).arg(file.path()))
}

fn widget(name: &str, spec: &str) -> String {
    format!("---\n{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n")
}

fn stateful_set() -> Result<String> {
    Ok(std::fs::read_to_string(in_project("test_data/upgrade/old.yaml"))?)
}

fn stored_set_and_widget() -> Result<String> {
    Ok(stateful_set()? + &widget("stored", "tier: gold, colour: red"))
}

/// Returns manifests that change an immutable field in each of the two stored objects, and add a Widget.
fn changed_set_and_widgets() -> Result<String> {
    Ok(stateful_set()?.replace("zk-1.0.0", "zk-1.1.0")
        + &widget("stored", "tier: iron")
        + &widget("fresh", "tier: iron"))
}

fn secret(value: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, immutable: true, data: {{key: {value}}}}}")
}

fn claim(class: &str, size: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {class}}},\n\
         spec: {{storageClassName: {class}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}\n"
    )
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn diff_compares_with_the_stored_objects() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    assert_eq!(diff(cluster, &stored_set_and_widget()?)?.findings(), [""; 0]);
    assert_eq!(
        diff(cluster, &changed_set_and_widgets()?)?.findings(),
        ["immutable-field zk /spec/volumeClaimTemplates/0/metadata/labels/chart", "immutable-field stored /spec/tier"]
    );
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn a_missing_object_is_a_create() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    for manifests in [stored_set_and_widget()?, changed_set_and_widgets()?] {
        assert_eq!(run(cluster, "admin", "diff --namespace=kube-public", &manifests)?.findings(), [""; 0]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn check_reads_the_crd_from_the_cluster() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let found = run(cluster, "admin", "check", &widget("stored", "color: red"))?.findings();
    assert_eq!(found, ["pruned-field stored /spec/color"]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn a_secret_is_compared_but_not_shown() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let verdict = diff(cluster, &secret("bmV3LXNlY3JldA=="))?;
    assert_eq!(verdict.findings(), ["immutable-field key /data/key"]);
    assert!(!verdict.printed.contains("LXNlY3JldA") && !verdict.printed.contains("-secret"), "{}", verdict.printed);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn a_storage_class_decides_whether_a_claim_grows() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let found = diff(cluster, &(claim("fixed", "2Gi") + &claim("elastic", "2Gi")))?.findings();
    assert_eq!(found, ["immutable-field fixed /spec/resources/requests/storage"]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn a_helm_release_tells_what_is_removed() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    for flags in ["diff --applier=helm4", "diff --applier=helm4 --release=shop"] {
        let found = run(cluster, "admin", flags, RELEASED_CONFIG_MAP)?.findings();
        assert!(found.len() == 1 && found[0].starts_with("destructive-removal orders"), "{found:?}");
    }
    assert_eq!(run(cluster, "admin", "diff --applier=server-side", RELEASED_CONFIG_MAP)?.findings(), [""; 0]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn a_release_without_its_record_is_an_error() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let new = manifest_file("{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}")?;
    let mut command = with_kubeconfig(&program(), &cluster.kubeconfig("admin")?);
    let output = command
        .env("HELM_DRIVER", "configmap")
        .args(["diff", "--cluster", "--applier=helm4"])
        .arg(new.path())
        .output()?;
    let errors = String::from_utf8(output.stderr)?;
    assert!(output.status.code() == Some(2) && errors.contains("has no record of it"), "{errors}");
    Ok(())
}

fn crd_without(field: &str) -> String {
    let mut crd = widget_crd();
    let fields = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
    fields.as_object_mut().unwrap().remove(field);
    crd.to_string()
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn a_changed_crd_is_judged_by_its_stored_objects() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let used = run(cluster, "admin", "diff --field-manager=admin", &crd_without("colour"))?;
    let message = used.report["findings"][0]["message"].as_str().unwrap_or_default();
    assert!(used.findings().len() == 1 && message.contains("default/stored"), "{}", used.printed);
    let unused = run(cluster, "admin", "diff --field-manager=admin", &crd_without("ports"))?;
    assert!(unused.findings().is_empty() && unused.report["notes"] != json!([]), "{}", unused.printed);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn what_is_forbidden_is_named_and_the_documented_role_suffices() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let new = widget("stored", "tier: iron");
    let refused = run(cluster, READER, "diff", &new)?;
    let unread = entries(&refused.report["errors"], &["message"]).concat();
    assert!(
        refused.status == Some(2) && unread.contains("get widgets.example.com in the namespace default"),
        "{}",
        refused.printed
    );
    assert!(refused.not_checked().concat().contains("get customresourcedefinitions.apiextensions.k8s.io"));
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: key}}";
    let private = run(cluster, READER, "diff", secret)?;
    assert!(private.status == Some(0) && private.not_checked().concat().contains("get secrets"), "{}", private.printed);
    assert_eq!(run(cluster, READER, "diff --strict", secret)?.status, Some(2));
    let release = run(cluster, READER, "diff --applier=helm4 --release=shop", &claim("orders", "1Gi"))?;
    assert!(
        release.not_checked().iter().any(|message| message.contains("list secrets in the namespace default")),
        "{}",
        release.printed
    );

    apply(cluster, &blocks("docs/cluster.md", "The role that it needs", "yaml")?[0])?;
    let binding =
        "create clusterrolebinding reader --clusterrole=write-guard-reader --serviceaccount=kubewarden:policy-server";
    output_of(cluster.kubectl()?.args(binding.split(' ')))?;
    wait_until(|| cluster.admin.as_user(READER).get(WIDGETS).is_ok())?;
    let found = run(cluster, READER, "diff", &(new + &claim("fixed", "2Gi")))?.findings();
    assert_eq!(found, ["immutable-field stored /spec/tier", "immutable-field fixed /spec/resources/requests/storage"]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn an_unknown_user_is_an_error() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    let verdict = run(cluster, "stranger", "diff", &widget("stored", ""))?;
    assert!(verdict.status == Some(2) && verdict.printed.contains("Unauthorized"), "{}", verdict.printed);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn check_without_a_path_passes_a_sound_cluster() -> Result<()> {
    let cluster = &CLUSTER.get()?;
    assert_eq!(run(cluster, "admin", "check", "")?.findings(), [""; 0]);
    Ok(())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn check_without_a_path_finds_a_stored_lossy_crd() -> Result<()> {
    let cluster = &start_filled_cluster()?;
    let mut lossy = widget_crd();
    lossy["metadata"]["name"] = "widgets.lossy.example.com".into();
    lossy["spec"]["group"] = "lossy.example.com".into();
    lossy["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"] = json!({"type": "object"});
    cluster.install_crd(&lossy)?;
    let found = run(cluster, "admin", "check", "")?.findings();
    assert_eq!(
        found,
        ["lossy-crd widgets.lossy.example.com /spec/versions/0/schema/openAPIV3Schema/properties/status"]
    );
    Ok(())
}

/// Counts the gets and lists of Widgets that the server has answered.
fn widget_reads(cluster: &Cluster) -> Result<usize> {
    let metrics = output_of(cluster.kubectl()?.args(["get", "--raw=/metrics"]))?;
    let is_read = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && line.contains(r#"resource="widgets""#)
            && (line.contains(r#"verb="GET""#) || line.contains(r#"verb="LIST""#))
    };
    Ok(metrics.lines().filter(is_read).filter_map(|line| line.rsplit(' ').next()?.parse::<usize>().ok()).sum())
}

#[test]
#[ignore = "needs a control plane, kubectl and helm: make e2e-tests"]
fn ten_thousand_objects_come_in_pages() -> Result<()> {
    let cluster = &start_filled_cluster()?;
    // Only the last Widget has zones, so the command finds them only if it reads every page.
    let spec =
        |number| if number == MANY - 1 { json!({"tier": "gold", "zones": ["a"]}) } else { json!({"tier": "gold"}) };
    let manifest = |number| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": format!("w{number:04}")}, "spec": spec(number)});
    let store = |number| {
        cluster
            .admin
            .must("PATCH", &format!("{WIDGETS}/w{number:04}?fieldManager=flux"), APPLY, &manifest(number))
            .map(drop)
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> =
            (0..8).map(|first| scope.spawn(move || (first..MANY).step_by(8).try_for_each(store))).collect();
        writers.into_iter().try_for_each(|writer| writer.join().unwrap())
    })?;

    let mut manifests: Vec<_> = (0..MANY).map(manifest).collect();
    manifests[MANY - 1]["spec"]["tier"] = "iron".into();
    let text = |manifests: &[Value]| manifests.iter().map(|manifest| format!("---\n{manifest}\n")).collect::<String>();
    // A few among many are fetched one by one, after the first page has shown how many there are.
    for wanted in [&manifests[..], &manifests[MANY - 20..]] {
        let before = widget_reads(cluster)?;
        assert_eq!(diff(cluster, &text(wanted))?.findings(), ["immutable-field w9999 /spec/tier"]);
        assert!((1..=21).contains(&(widget_reads(cluster)? - before)));
    }
    let shrunk = run(cluster, "admin", "diff --field-manager=admin", &crd_without("zones"))?;
    assert!(shrunk.findings().len() == 1 && shrunk.printed.contains("default/w9999"), "{}", shrunk.printed);
    Ok(())
}
