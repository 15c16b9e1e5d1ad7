//! Runs `flux diff kustomization`, which builds, normalises and dry-runs with the packages of Flux's controller.

use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::{APPLY, Cluster};
use e2e_tests::process::{status_and_output, wait_until};
use e2e_tests::write_file;
use serde_json::json;

use super::cases::{Case, stream};
use super::{cases_of, disagreement, open_crd, path_of};

/// The controller cannot be installed, so a plain apply under its name stands in for the last deployment.
fn install_old(cluster: &Cluster, case: &Case) -> Result<()> {
    cluster.create_namespace(&case.name)?;
    for object in case.old.iter().chain([&case.kustomization()]) {
        let path = format!("{}?fieldManager=kustomize-controller", path_of(object, &case.name));
        // A custom resource is served only a moment after its CRD is stored.
        wait_until(|| cluster.admin.send("PATCH", &path, APPLY, object).is_ok_and(|reply| reply.code != 404))?;
        cluster.admin.get(&path)?;
    }
    Ok(())
}

fn diff(cluster: &Cluster, case: &Case) -> Result<String> {
    let folder = cluster.workspace.path().join(&case.name);
    write_file(&folder.join("all.yaml"), &stream(&case.new))?;
    write_file(&folder.join("kustomization.yaml"), &json!({"resources": ["all.yaml"]}).to_string())?;
    let mut flux = Command::new("flux");
    flux.args(["diff", "kustomization", &case.name, "--namespace", &case.name, "--progress-bar=false", "--path"]);
    flux.arg(folder).env("KUBECONFIG", cluster.kubeconfig("admin")?).env("HOME", cluster.workspace.path());
    Ok(status_and_output(&mut flux)?.1)
}

#[test]
#[ignore = "needs a control plane and flux: make e2e-tests"]
fn flux_refuses_and_recreates_as_the_cases_say() -> Result<()> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&open_crd("kustomize.toolkit.fluxcd.io", "v1", "Kustomization"))?;
    let mut wrong = Vec::new();
    for case in cases_of("flux")? {
        install_old(&cluster, &case)?;
        let said = diff(&cluster, &case)?;
        let error = Some(said.as_str()).filter(|said| said.contains("failed"));
        wrong.extend(disagreement(&case, error, if said.contains(" created") { "recreated" } else { "same" }));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
