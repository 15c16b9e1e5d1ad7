//! Runs the module in Kubewarden's policy-server, and sums up its log as docs/rollout.md shows.

use anyhow::Result;
use e2e_tests::cluster::Workspace;
use e2e_tests::documented::{blocks, shell};
use e2e_tests::webhooks::{ServedPolicy, Webhooks};
use e2e_tests::{in_project, read_value, recorded};
use serde_json::json;

use crate::support::cases;

cases! {
    #[ignore = "needs policy-server on PATH: make e2e-tests"]
    a_coloured_text_log_is_summed_up: check_summary("--log-fmt=text");
    a_plain_text_log_is_summed_up: check_summary("--log-fmt=text --log-no-color");
    a_json_log_is_summed_up: check_summary("--log-fmt=json");
    a_json_log_of_warnings_alone_is_summed_up: check_summary("--log-fmt=json --log-level=warn");
}

/// `logging` holds the flags that choose policy-server's log format.
fn check_summary(logging: &str) -> Result<()> {
    let spec = read_value(&in_project("deploy/advise.yaml"))?["spec"].take();
    let advise = [ServedPolicy { name: "advise".into(), module: e2e_tests::module(), spec }];
    let workspace = Workspace::new()?;
    let server = Webhooks::policy_server_logging(&workspace, &advise, None, logging)?;
    for name in ["statefulset-claim-label", "ordinary/pod-create", "node-status-on-main", "statefulset-claim-label"] {
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": recorded(name)});
        let url = format!("https://127.0.0.1:{}/validate/advise", server.port);
        let answer = workspace
            .agent
            .post(url)
            .content_type("application/json")
            .send(review.to_string())?
            .body_mut()
            .read_to_string()?;
        assert!(answer.contains(r#""allowed":true"#), "{answer}");
    }
    // There is no kubelet to serve the log, so a shell function stands in for `kubectl logs`.
    let documented = &blocks("docs/rollout.md", "A week later", "sh")?[0];
    let (status, printed) = shell(&format!("kubectl() {{ cat policy-server.log; }}\n{documented}"), workspace.path())?;
    assert_eq!(status, Some(1), "{printed}");
    let headings: Vec<_> = printed.lines().filter(|line| line.contains(" x ")).collect();
    let expected = [
        r#"2 x immutable-field: StatefulSet spec.volumeClaimTemplates[*].metadata.labels["team"]"#,
        "1 x dropped-write: Node status.capacity.cpu",
    ];
    assert_eq!(headings, expected);
    assert!(printed.contains("remedy    Send it to the status subresource.\n"), "{printed}");
    Ok(())
}
