//! Follows "Enforce" in docs/rollout.md, and then deploys as people do.

use anyhow::Result;
use e2e_tests::cluster::{Cluster, JSON, MERGE};
use e2e_tests::documented::blocks;
use e2e_tests::process::{output_of, status_and_output, wait_until};
use e2e_tests::shared::Shared;
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{in_project, read_value, widget_crd, write_file};
use serde_json::{Value, json};

use crate::pointer::set;
use crate::support::cases;

const NODE: &str = "/api/v1/nodes/probe";

static ENFORCED: Shared<(Webhooks, Cluster)> = Shared::new(start_enforcing);

fn start_enforcing() -> Result<(Webhooks, Cluster)> {
    let cluster = Cluster::start()?;
    output_of(cluster.kubectl()?.args(["apply", "-f"]).arg(in_project("deploy/rbac.yaml")))?;
    let mut policy = read_value(&in_project("deploy/advise.yaml"))?;
    let keys: Value = serde_saphyr::from_str(&blocks("docs/rollout.md", "Enforce", "yaml")?[0])?;
    policy["spec"].as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let webhooks = Webhooks::for_policies(&cluster, &[policy])?;
    cluster.admin.create("/api/v1/nodes", &json!({"metadata": {"name": "probe"}}))?;
    wait_until(|| cluster.admin.send("PATCH", NODE, MERGE, &status_on_main()).is_ok_and(|reply| reply.code == 403))?;
    Ok((webhooks, cluster))
}

fn status_on_main() -> Value {
    json!({"status": {"capacity": {"cpu": "8"}}})
}

cases! {
    #[ignore = "needs a control plane, helm and helm3: make e2e-tests"]
    helm_3_installs_upgrades_and_rolls_back_a_chart_whose_crd_changes: deploy_chart("helm3");
    helm_4_installs_upgrades_and_rolls_back_a_chart_whose_crd_changes: deploy_chart("helm");
}

/// The chart's CRD has a bare embedded `metadata` and a status of its own. An upgrade swaps one field for another.
fn deploy_chart(helm: &str) -> Result<()> {
    let (_, cluster) = &*ENFORCED.get()?;
    let mut crd: Value =
        serde_json::from_str(&widget_crd().to_string().replace("example.com", &format!("{helm}.example.com")))?;
    let fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    set(
        &mut crd,
        &format!("{fields}/template"),
        json!({"type": "object", "properties": {"metadata": {"type": "object"}}}),
    );
    set(&mut crd, &format!("{fields}/{{{{ .Values.field }}}}"), json!({"type": "string"}));
    crd["status"] = json!({"acceptedNames": {"kind": "", "plural": ""}, "storedVersions": ["v1"]});
    let chart = tempfile::tempdir()?;
    write_file(&chart.path().join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    write_file(&chart.path().join("templates/crd.yaml"), &format!("{crd:#}"))?;
    for step in [
        format!("install {helm} . --set=field=a"),
        format!("upgrade {helm} . --set=field=b"),
        format!("rollback {helm}"),
    ] {
        let mut command = std::process::Command::new(helm);
        command.args(step.split(' ')).current_dir(&chart).env("KUBECONFIG", cluster.kubeconfig("admin")?);
        let (status, printed) = status_and_output(&mut command)?;
        assert!(status == Some(0) && printed.contains("lossy-crd"), "{step}: {printed}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn exported_yaml_is_applied_with_one_warning() -> Result<()> {
    let (_, cluster) = &*ENFORCED.get()?;
    let kubectl = |words: &str| {
        status_and_output(cluster.kubectl()?.args(words.split(' ')).current_dir(cluster.workspace.path()))
    };
    kubectl("create deployment exported --image=a")?;
    let path = "/apis/apps/v1/namespaces/default/deployments/exported";
    let condition = json!({"type": "Available", "status": "True", "reason": "Fine"});
    let status = json!({"replicas": 1, "readyReplicas": 1, "availableReplicas": 1, "observedGeneration": 1, "conditions": [condition]});
    let mut exported = cluster.admin.must("PATCH", &format!("{path}/status"), MERGE, &json!({"status": status}))?;
    exported["metadata"] = json!({"name": "exported"});
    cluster.workspace.write("exported.json", exported.to_string())?;
    // The first of each pair creates the object, and the second updates it.
    for verbs in [["apply", "apply"], ["apply --server-side", "apply --server-side"], ["create", "replace"]] {
        cluster.admin.must("DELETE", path, JSON, &Value::Null)?;
        for verb in verbs {
            let (status, printed) = kubectl(&format!("{verb} -f exported.json"))?;
            let warnings: Vec<_> = printed.lines().filter(|line| line.starts_with("Warning")).collect();
            assert!(status == Some(0) && warnings.len() == 1, "{verb}: {printed}");
            assert!(warnings[0].ends_with("and 4 more values. Remove status from the manifest."), "{verb}: {printed}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn only_the_control_planes_own_accounts_are_left_out() -> Result<()> {
    let (_, cluster) = &*ENFORCED.get()?;
    let is_checked = |user: &str| {
        let mut kubectl = cluster.kubectl().unwrap();
        kubectl.args([
            "patch",
            "node",
            "probe",
            "--as-group=system:masters",
            "--as",
            user,
            "-p",
            &status_on_main().to_string(),
        ]);
        status_and_output(&mut kubectl).unwrap().1.contains("dropped-write")
    };
    assert!(
        [
            "system:serviceaccount:kube-system:cloud-controller",
            "system:serviceaccount:a:job-controller",
            "system:node:a"
        ]
        .map(is_checked)
            == [true; 3]
    );
    assert!(
        ["system:serviceaccount:kube-system:job-controller", "system:kube-scheduler"].map(is_checked) == [false; 2]
    );

    // The server's own roles name every account of its controllers.
    let shipped = std::fs::read_to_string(in_project("deploy/advise.yaml"))?;
    let bindings = cluster.admin.get("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings")?;
    let names = bindings["items"].as_array().unwrap().iter().filter_map(|binding| binding["metadata"]["name"].as_str());
    let controllers: Vec<_> = names.filter_map(|name| name.strip_prefix("system:controller:")).collect();
    assert!(
        controllers.len() > 30 && controllers.iter().all(|name| shipped.contains(&format!("'{name}'"))),
        "{controllers:?}"
    );
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn an_operators_put_that_wipes_a_spec_is_reported() -> Result<()> {
    let (_, cluster) = &*ENFORCED.get()?;
    cluster.install_crd(&widget_crd())?;
    let widget =
        |metadata, spec| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": spec});
    let widgets = "/apis/example.com/v1/namespaces/default/widgets";
    let stored = cluster.admin.create(widgets, &widget(json!({"name": "a"}), json!({"size": 3, "colour": "red"})))?;
    let metadata =
        json!({"name": "a", "resourceVersion": stored["metadata"]["resourceVersion"], "finalizers": ["example.com/a"]});
    for spec in [Value::Null, json!({})] {
        let file = cluster.workspace.write("wiped.json", widget(metadata.clone(), spec).to_string())?;
        let mut put = cluster.kubectl()?;
        put.args([
            "replace",
            "--raw",
            &format!("{widgets}/a?dryRun=All"),
            "--as=system:serviceaccount:a:b",
            "--as-group=system:masters",
            "-f",
        ]);
        let (_, printed) = status_and_output(put.arg(file))?;
        assert!(
            printed.contains("erased-value: Widget a: this update by kubectl would remove spec, owned by admin."),
            "{printed}"
        );
    }
    Ok(())
}
