//! Times the module and the baseline over HTTPS, in Kubewarden's policy-server.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use e2e_tests::cluster::{Cluster, Workspace};
use e2e_tests::webhooks::{ServedPolicy, Webhooks};
use e2e_tests::{recorded, widget_crd, workloads};
use serde_json::{Value, json};

use crate::measure::{has_servers, median};

const POLICIES: [&str; 2] = ["module", "baseline"];

pub fn compare(baseline: &Path, day: &[Value]) -> Result<()> {
    if !has_servers("times from policy-server") {
        return Ok(());
    }
    let workspace = Workspace::new()?;
    time("ordinary day", &workspace, &start(&workspace, baseline, None)?, day, 3_000)?;

    // These requests look up their CRD in a real cluster, so field masks apply and the answer is cached for five
    // seconds.
    let spec = recorded("widget-resize");
    let changing = |subresource: &str, part: &str, member: &str, value: Value| {
        let mut request = spec.clone();
        request["subResource"] = subresource.into();
        request["object"] = spec["oldObject"].clone();
        request["object"][part][member] = value;
        request
    };
    let updates = [
        ("spec", spec.clone()),
        ("status", changing("status", "status", "phase", "Down".into())),
        ("label", changing("", "metadata", "labels", json!({"team": "shop"}))),
    ];
    for crd in [widget_crd(), workloads::large_crd(515)] {
        let cluster = Cluster::start()?;
        cluster.install_crd(&crd)?;
        let server = start(&cluster.workspace, baseline, Some(cluster.kubeconfig("admin")?))?;
        for (part, request) in &updates {
            let name = format!("custom {part}, {:.1} KB CRD", crd.to_string().len() as f64 / 1e3);
            time(&name, &cluster.workspace, &server, std::slice::from_ref(request), 500)?;
        }
    }
    Ok(())
}

fn start(workspace: &Workspace, baseline: &Path, kubeconfig: Option<PathBuf>) -> Result<Webhooks> {
    let spec = json!({"mode": "protect", "mutating": true, "settings": {},
        "contextAwareResources": [{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}]});
    let modules = POLICIES.into_iter().zip([e2e_tests::module(), baseline.into()]);
    let policies: Vec<_> =
        modules.map(|(name, module)| ServedPolicy { name: name.into(), module, spec: spec.clone() }).collect();
    Webhooks::policy_server(workspace, &policies, kubeconfig)
}

fn time(name: &str, workspace: &Workspace, server: &Webhooks, requests: &[Value], rounds: usize) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for (round, request) in requests.iter().cycle().take(rounds).enumerate() {
        let review =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string();
        // The two policies take turns to go first, so that neither gains from the order.
        for which in [round % 2, 1 - round % 2] {
            let url = format!("https://127.0.0.1:{}/validate/{}", server.port, POLICIES[which]);
            let start = Instant::now();
            let mut reply = workspace.agent.post(url).content_type("application/json").send(&review)?;
            let answer = reply.body_mut().read_to_string()?;
            times[which].push(start.elapsed());
            let is_checked = answer.contains(r#""allowed":true"#) && !answer.contains("not-checked");
            ensure!(is_checked, "policy-server answered {answer}");
        }
    }
    let [own, baseline] = times.map(median);
    let share = own.div_duration_f64(baseline);
    println!("in policy-server, {name}: median {own:.1?}, the baseline's {baseline:.1?}, share {share:.2}");
    Ok(())
}
