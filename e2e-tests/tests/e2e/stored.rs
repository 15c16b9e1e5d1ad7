//! `diff --cluster` and `check --cluster` against a real API server.

use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::{APPLY, Cluster, MERGE};
use e2e_tests::command::{entries, program, with_kubeconfig};
use e2e_tests::documented::blocks;
use e2e_tests::process::{output_of, wait_until};
use e2e_tests::{in_project, widget_crd};
use serde_json::{Value, json};

/// A user without any permission.
const READER: &str = "policy-server";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const MANY: usize = 10_000;

/// The cases share a server, and each leaves what it stored.
#[test]
#[ignore = "needs etcd, kube-apiserver, kubectl and helm: make e2e-tests"]
fn the_cluster_gives_what_files_else_would() -> Result<()> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&widget_crd())?;
    for case in [
        stored_objects_and_crds_decide_and_a_missing_object_is_a_create,
        a_secret_is_compared_but_not_shown,
        a_storage_class_decides_whether_a_claim_grows,
        a_helm_release_tells_what_is_removed,
        a_release_without_its_record_is_no_first_install,
        a_changed_crd_is_judged_by_its_stored_objects,
        what_is_forbidden_is_named_and_the_documented_role_suffices,
        an_unknown_user_is_an_error,
        stored_objects_are_checked_without_a_path,
        ten_thousand_objects_come_in_pages,
    ] {
        case(&cluster)?;
    }
    Ok(())
}

struct Verdict {
    status: Option<i32>,
    report: Value,
    printed: String,
}

impl Verdict {
    /// The findings of a run in which everything was checked.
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

/// `arguments` are followed by a file with `manifests`, unless that is empty.
fn run(cluster: &Cluster, user: &str, arguments: &str, manifests: &str) -> Result<Verdict> {
    let mut command = with_kubeconfig(&program(), &cluster.kubeconfig(user)?);
    command.args(arguments.split(' ')).args(["--cluster", "--output=json"]);
    if !manifests.is_empty() {
        command.arg(cluster.workspace.write("new.yaml", manifests)?);
    }
    let output = command.output()?;
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(Verdict {
        status: output.status.code(),
        report,
        printed: String::from_utf8([output.stdout, output.stderr].concat())?,
    })
}

fn diff(cluster: &Cluster, manifests: &str) -> Result<Verdict> {
    run(cluster, "admin", "diff", manifests)
}

fn apply(cluster: &Cluster, manifests: &str) -> Result<String> {
    let file = cluster.workspace.write("applied.yaml", manifests)?;
    output_of(cluster.kubectl()?.args(["apply", "--server-side", "--filename"]).arg(file))
}

fn widget(name: &str, spec: &str) -> String {
    format!("---\n{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n")
}

fn stateful_set(file: &str) -> Result<String> {
    Ok(std::fs::read_to_string(in_project(&format!("test_data/upgrade/{file}.yaml")))?)
}

fn stored_objects_and_crds_decide_and_a_missing_object_is_a_create(cluster: &Cluster) -> Result<()> {
    let old = stateful_set("old")? + &widget("stored", "tier: gold, colour: red");
    assert_eq!(diff(cluster, &old)?.findings(), [""; 0]);
    apply(cluster, &old)?;
    assert_eq!(diff(cluster, &old)?.findings(), [""; 0]);
    let new = stateful_set("old")?.replace("zk-1.0.0", "zk-1.1.0")
        + &widget("stored", "tier: iron")
        + &widget("fresh", "tier: iron");
    assert_eq!(
        diff(cluster, &new)?.findings(),
        ["immutable-field zk /spec/volumeClaimTemplates/0/metadata/labels/chart", "immutable-field stored /spec/tier"]
    );
    assert_eq!(run(cluster, "admin", "diff --namespace=kube-public", &new)?.findings(), [""; 0]);
    assert_eq!(
        run(cluster, "admin", "check", &widget("stored", "color: red"))?.findings(),
        ["pruned-field stored /spec/color"]
    );
    Ok(())
}

fn a_secret_is_compared_but_not_shown(cluster: &Cluster) -> Result<()> {
    let secret = |value| {
        format!(
            "---\n{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, immutable: true, data: {{key: {value}}}}}"
        )
    };
    apply(cluster, &secret("b2xkLXNlY3JldA=="))?;
    let verdict = diff(cluster, &secret("bmV3LXNlY3JldA=="))?;
    assert_eq!(verdict.findings(), ["immutable-field key /data/key"]);
    assert!(!verdict.printed.contains("LXNlY3JldA") && !verdict.printed.contains("-secret"), "{}", verdict.printed);
    Ok(())
}

fn claim(class: &str, size: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {class}}},\n\
         spec: {{storageClassName: {class}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}\n"
    )
}

fn a_storage_class_decides_whether_a_claim_grows(cluster: &Cluster) -> Result<()> {
    for (class, grows) in [("fixed", false), ("elastic", true)] {
        let storage_class =
            json!({"metadata": {"name": class}, "provisioner": "example.com/disk", "allowVolumeExpansion": grows});
        cluster.admin.create("/apis/storage.k8s.io/v1/storageclasses", &storage_class)?;
        apply(cluster, &claim(class, "1Gi"))?;
        let status = format!("/api/v1/namespaces/default/persistentvolumeclaims/{class}/status");
        cluster.admin.must(
            "PATCH",
            &status,
            MERGE,
            &json!({"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}),
        )?;
    }
    let found = diff(cluster, &(claim("fixed", "2Gi") + &claim("elastic", "2Gi")))?.findings();
    assert_eq!(found, ["immutable-field fixed /spec/resources/requests/storage"]);
    Ok(())
}

fn a_helm_release_tells_what_is_removed(cluster: &Cluster) -> Result<()> {
    let kept = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {a: b}}\n";
    let chart = cluster.workspace.path().join("chart");
    std::fs::create_dir_all(chart.join("templates"))?;
    std::fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    // Only the last revision has the claim.
    for template in [kept.to_owned(), kept.to_owned() + &claim("orders", "1Gi")] {
        std::fs::write(chart.join("templates/all.yaml"), template)?;
        let mut helm = Command::new("helm");
        helm.env("KUBECONFIG", cluster.kubeconfig("admin")?).env("HOME", cluster.workspace.path());
        output_of(helm.args(["upgrade", "--install", "shop"]).arg(&chart))?;
    }
    for flags in ["diff --applier=helm4", "diff --applier=helm4 --release=shop"] {
        let found = run(cluster, "admin", flags, kept)?.findings();
        assert!(found.len() == 1 && found[0].starts_with("destructive-removal orders"), "{found:?}");
    }
    assert_eq!(run(cluster, "admin", "diff --applier=server-side", kept)?.findings(), [""; 0]);
    Ok(())
}

fn a_release_without_its_record_is_no_first_install(cluster: &Cluster) -> Result<()> {
    let new = cluster.workspace.write("new.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}")?;
    let mut command = with_kubeconfig(&program(), &cluster.kubeconfig("admin")?);
    let output =
        command.env("HELM_DRIVER", "configmap").args(["diff", "--cluster", "--applier=helm4"]).arg(new).output()?;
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

fn a_changed_crd_is_judged_by_its_stored_objects(cluster: &Cluster) -> Result<()> {
    let used = run(cluster, "admin", "diff --field-manager=admin", &crd_without("colour"))?;
    let message = used.report["findings"][0]["message"].as_str().unwrap_or_default();
    assert!(used.findings().len() == 1 && message.contains("default/stored"), "{}", used.printed);
    let unused = run(cluster, "admin", "diff --field-manager=admin", &crd_without("ports"))?;
    assert!(unused.findings().is_empty() && unused.report["notes"] != json!([]), "{}", unused.printed);
    Ok(())
}

fn what_is_forbidden_is_named_and_the_documented_role_suffices(cluster: &Cluster) -> Result<()> {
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

fn an_unknown_user_is_an_error(cluster: &Cluster) -> Result<()> {
    let verdict = run(cluster, "stranger", "diff", &widget("stored", ""))?;
    assert!(verdict.status == Some(2) && verdict.printed.contains("Unauthorized"), "{}", verdict.printed);
    Ok(())
}

fn stored_objects_are_checked_without_a_path(cluster: &Cluster) -> Result<()> {
    assert_eq!(run(cluster, "admin", "check", "")?.findings(), [""; 0]);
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

/// How many gets and lists of Widgets the server has answered.
fn reads(cluster: &Cluster) -> Result<usize> {
    let metrics = output_of(cluster.kubectl()?.args(["get", "--raw=/metrics"]))?;
    let is_read = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && line.contains(r#"resource="widgets""#)
            && (line.contains(r#"verb="GET""#) || line.contains(r#"verb="LIST""#))
    };
    Ok(metrics.lines().filter(is_read).filter_map(|line| line.rsplit(' ').next()?.parse::<usize>().ok()).sum())
}

fn ten_thousand_objects_come_in_pages(cluster: &Cluster) -> Result<()> {
    // The last of them sorts last, and alone has zones.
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
        let before = reads(cluster)?;
        assert_eq!(diff(cluster, &text(wanted))?.findings(), ["immutable-field w9999 /spec/tier"]);
        assert!((1..=21).contains(&(reads(cluster)? - before)));
    }
    let shrunk = run(cluster, "admin", "diff --field-manager=admin", &crd_without("zones"))?;
    assert!(shrunk.findings().len() == 1 && shrunk.printed.contains("default/w9999"), "{}", shrunk.printed);
    Ok(())
}
