//! The module in Kubewarden's policy-server.

use anyhow::Result;
use e2e_tests::cluster::Workspace;
use e2e_tests::documented::{blocks, shell};
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{in_project, read_value, recorded};
use serde_json::json;

#[test]
#[ignore = "needs policy-server on PATH: make e2e-tests"]
fn its_log_is_summed_up_in_each_format() -> Result<()> {
    let advise =
        [("advise".into(), e2e_tests::module(), read_value(&in_project("deploy/advise.yaml"))?["spec"].take())];
    for logging in
        ["--log-fmt=text", "--log-fmt=text --log-no-color", "--log-fmt=json", "--log-fmt=json --log-level=warn"]
    {
        let workspace = Workspace::new()?;
        let server = Webhooks::policy_server_logging(&workspace, &advise, None, logging)?;
        for name in ["statefulset-claim-label", "ordinary/pod-create", "node-status-on-main", "statefulset-claim-label"]
        {
            let review =
                json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": recorded(name)});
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
        // There is no kubelet to serve the log.
        let documented = &blocks("docs/rollout.md", "A week later", "sh")?[0];
        let (status, printed) =
            shell(&format!("kubectl() {{ cat policy-server.log; }}\n{documented}"), workspace.path())?;
        assert_eq!(status, Some(1), "{logging}: {printed}");
        let headings: Vec<_> = printed.lines().filter(|line| line.contains(" x ")).collect();
        let due = [
            r#"2 x immutable-field: StatefulSet spec.volumeClaimTemplates[*].metadata.labels["team"]"#,
            "1 x dropped-write: Node status.capacity.cpu",
        ];
        assert_eq!(headings, due, "{logging}");
        assert!(printed.contains("remedy    Send it to the status subresource.\n"), "{logging}: {printed}");
    }
    Ok(())
}
