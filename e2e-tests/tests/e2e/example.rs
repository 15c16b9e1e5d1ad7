//! The tutorial in docs/test-suites.md: the example operator's own test passes with each mistake, and the run fails.

use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::Cluster;
use e2e_tests::command::{program, with_kubeconfig};
use e2e_tests::in_project;
use e2e_tests::process::output_of;

/// Each mistake, with the start of the one finding that it must give.
const MISTAKES: [(&str, &str, &str); 5] = [
    ("pruned-status", "pruned-field", "status.endpoint"),
    ("wrong-endpoint", "dropped-write", "status"),
    ("stale-status", "status-overwrites-metadata", r#"metadata.labels["track"]"#),
    ("claim-template", "immutable-field", r#"spec.volumeClaimTemplates[0].metadata.labels["team"]"#),
    ("erased-finalizer", "erased-value", r#"metadata.finalizers["example.com/backup"]"#),
];

/// Runs the tutorial's commands in a fresh copy of the example, and gives their status and output.
fn tutorial(cluster: &Cluster, mistake: Option<&str>) -> Result<(Option<i32>, String)> {
    let page = std::fs::read_to_string(in_project("docs/test-suites.md"))?;
    let block =
        page.split("```sh\n").filter_map(|rest| rest.split("```").next()).find(|block| block.starts_with("git apply"));
    let (plant, run) = block.and_then(|block| block.split_once('\n')).expect("the tutorial's commands");
    let script = mistake.map_or(run.into(), |mistake| format!("{}\n{run}", plant.replace("pruned-status", mistake)));

    let folder = tempfile::tempdir()?;
    output_of(Command::new("cp").arg("-R").arg(in_project("examples/kopf/.")).arg(folder.path()))?;
    let programs = [program().with_file_name(""), in_project(".tools/python/bin")];
    let path = std::env::join_paths(programs.into_iter().chain(std::env::split_paths(&std::env::var("PATH")?)))?;
    let mut shell = with_kubeconfig("sh".as_ref(), &cluster.kubeconfig("admin")?);
    shell
        .args(["-ec", &script])
        .current_dir(&folder)
        .env("PATH", path)
        .env("KUBECACHEDIR", folder.path().join("cache"));
    let output = shell.output()?;
    Ok((output.status.code(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kubectl and scripts/install-python: make e2e-tests"]
fn the_correct_operator_passes_and_each_mistake_is_named() -> Result<()> {
    let cluster = Cluster::start()?;
    let (status, printed) = tutorial(&cluster, None)?;
    assert!(
        status == Some(0) && printed.contains("1 passed") && printed.contains(": 0 findings, 0 not checked"),
        "{printed}"
    );

    for (mistake, rule, field) in MISTAKES {
        let (status, printed) = tutorial(&cluster, Some(mistake))?;
        let findings: Vec<_> = printed.lines().filter(|line| line.starts_with("error")).collect();
        let is_named = |line: &&str| line.starts_with(&format!("error[{rule}]")) && line.contains(field);
        assert!(status == Some(1) && printed.contains("1 passed"), "{mistake}: {printed}");
        assert!(!findings.is_empty() && findings.iter().all(is_named), "{mistake}: {printed}");
    }
    Ok(())
}
