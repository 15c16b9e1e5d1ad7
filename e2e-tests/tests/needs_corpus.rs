//! Tests that read the corpus.

use anyhow::{Context, Result};
use e2e_tests::cluster::Cluster;
use e2e_tests::process::output_of;
use e2e_tests::{in_project, read_value};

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
