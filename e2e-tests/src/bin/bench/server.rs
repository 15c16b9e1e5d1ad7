//! The same comparison over HTTPS, in Kubewarden's policy-server.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use e2e_tests::cluster::Workspace;
use e2e_tests::process::is_on_path;
use e2e_tests::webhooks::Webhooks;
use serde_json::{Value, json};

const REQUESTS: usize = 3_000;

pub fn compare(baseline: &Path, requests: &[Value]) -> Result<()> {
    if !is_on_path("policy-server") {
        e2e_tests::skip_aloud("policy-server is not on PATH, so there are no times from it");
        return Ok(());
    }
    let (workspace, spec) = (Workspace::new()?, json!({"mode": "protect", "mutating": true, "settings": {}}));
    let policies = [("module".into(), e2e_tests::module(), spec.clone()), ("baseline".into(), baseline.into(), spec)];
    let server = Webhooks::policy_server(&workspace, &policies, None)?;
    let mut times = [Vec::new(), Vec::new()];
    for (round, request) in requests.iter().cycle().take(REQUESTS).enumerate() {
        let review =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string();
        for which in [round % 2, 1 - round % 2] {
            let (url, start) =
                (format!("https://127.0.0.1:{}/validate/{}", server.port, policies[which].0), Instant::now());
            let answer = workspace
                .agent
                .post(url)
                .content_type("application/json")
                .send(&review)?
                .body_mut()
                .read_to_string()?;
            times[which].push(start.elapsed());
            ensure!(answer.contains(r#""allowed":true"#), "policy-server answered {answer}");
        }
    }
    let [own, baseline] = times.map(crate::median);
    println!(
        "ordinary day in policy-server: median {own:.1?}, the baseline's {baseline:.1?}, share {:.2}",
        own.div_duration_f64(baseline)
    );
    Ok(())
}
