//! Follows the tutorial in docs/test-suites.md. The example operator's own test passes with each planted mistake, and
//! `write-guard run` must name the mistake.

use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::Cluster;
use e2e_tests::command::{programs_folder, with_kubeconfig};
use e2e_tests::in_project;
use e2e_tests::process::{output_of, status_and_output};

use crate::support::cases;

/// Runs the tutorial's commands on a fresh copy of the example, and returns their exit status and output.
fn run_tutorial(mistake: Option<&str>) -> Result<(Option<i32>, String)> {
    // The example installs its CRD, which one of the mistakes changes, so the tests cannot share a cluster.
    let cluster = Cluster::start()?;
    let page = std::fs::read_to_string(in_project("docs/test-suites.md"))?;
    let block =
        page.split("```sh\n").filter_map(|rest| rest.split("```").next()).find(|block| block.starts_with("git apply"));
    let (plant, run) = block.and_then(|block| block.split_once('\n')).expect("the tutorial's commands");
    let script = match mistake {
        Some(mistake) => format!("{}\n{run}", plant.replace("pruned-status", mistake)),
        None => run.into(),
    };

    let folder = tempfile::tempdir()?;
    output_of(Command::new("cp").arg("-R").arg(in_project("examples/kopf/.")).arg(folder.path()))?;
    let programs = [programs_folder(), in_project(".tools/python/bin")];
    let path = std::env::join_paths(programs.into_iter().chain(std::env::split_paths(&std::env::var("PATH")?)))?;
    let mut shell = with_kubeconfig("sh".as_ref(), &cluster.kubeconfig("admin")?);
    shell
        .args(["-ec", &script])
        .current_dir(&folder)
        .env("PATH", path)
        .env("KUBECACHEDIR", folder.path().join("cache"));
    status_and_output(&mut shell)
}

#[test]
#[ignore = "needs a control plane, kubectl and scripts/install-python: make e2e-tests"]
fn the_correct_operator_passes() -> Result<()> {
    let (status, printed) = run_tutorial(None)?;
    assert!(
        status == Some(0) && printed.contains("1 passed") && printed.contains(": 0 findings, 0 not checked"),
        "{printed}"
    );
    Ok(())
}

/// Plants a mistake. There must be a finding, and every finding must be of this rule and name this field.
fn check_mistake(mistake: &str, rule: &str, field: &str) -> Result<()> {
    let (status, printed) = run_tutorial(Some(mistake))?;
    let findings: Vec<_> = printed.lines().filter(|line| line.starts_with("error")).collect();
    let is_named = |line: &&str| line.starts_with(&format!("error[{rule}]")) && line.contains(field);
    assert!(status == Some(1) && printed.contains("1 passed"), "{printed}");
    assert!(!findings.is_empty() && findings.iter().all(is_named), "{printed}");
    Ok(())
}

cases! {
    #[ignore = "needs a control plane, kubectl and scripts/install-python: make e2e-tests"]
    a_status_field_that_the_crd_lacks_is_named: check_mistake("pruned-status", "pruned-field", "status.endpoint");
    status_sent_to_the_wrong_endpoint_is_named: check_mistake("wrong-endpoint", "dropped-write", "status");
    a_label_lost_to_a_stale_status_write_is_named:
        check_mistake("stale-status", "status-overwrites-metadata", r#"metadata.labels["track"]"#);
    a_changed_claim_template_is_named:
        check_mistake("claim-template", "immutable-field", r#"spec.volumeClaimTemplates[0].metadata.labels["team"]"#);
    a_fight_with_the_autoscaler_is_named: check_mistake("fought-replicas", "fought-field", "spec.replicas");
    a_timestamp_that_wakes_its_writer_is_named: check_mistake("waking-timestamp", "write-loop", "example.com/checked");
    a_finalizer_that_nobody_removes_is_named: check_mistake("forgotten-finalizer", "stuck-finalizer", "example.com/drain");
    an_erased_finalizer_is_named:
        check_mistake("erased-finalizer", "erased-value", r#"metadata.finalizers["example.com/backup"]"#);
}
