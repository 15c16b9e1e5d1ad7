//! Measures the time that `write-guard run` adds to a write. It sends the same writes to one API server, in rounds
//! with and without the command.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{Client, Cluster, MERGE};
use e2e_tests::command::{OpenRun, with_kubeconfig};
use e2e_tests::widget_crd;
use serde_json::{Value, json};

const ROUNDS: usize = 5;
const WRITES: usize = 100;

struct Workload {
    title: &'static str,
    path: String,
    patch: fn(usize) -> Value,
}

fn workloads(cluster: &Cluster) -> Result<Vec<Workload>> {
    let mut large = widget_crd();
    large["metadata"]["name"] = "widgets.large.example.com".into();
    large["spec"]["group"] = "large.example.com".into();
    let fields = &mut large["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
    for number in 0..2_000 {
        fields[format!("field{number}")] = json!({"type": "string", "description": "x".repeat(200)});
    }
    cluster.install_crd(&widget_crd())?;
    cluster.install_crd(&large)?;

    let create = |api: &str, kind: &str| -> Result<String> {
        let root = if api == "v1" { "api" } else { "apis" };
        let collection = format!("/{root}/{api}/namespaces/default/{}s", kind.to_lowercase());
        cluster.admin.create(&collection, &json!({"apiVersion": api, "kind": kind, "metadata": {"name": "a"}}))?;
        Ok(format!("{collection}/a"))
    };
    let config_map = create("v1", "ConfigMap")?;
    Ok(vec![
        Workload {
            title: "A ConfigMap",
            path: config_map,
            patch: |count| json!({"data": {"count": count.to_string()}}),
        },
        Workload {
            title: "A custom resource's status",
            path: create("example.com/v1", "Widget")? + "/status",
            patch: |count| json!({"status": {"size": count}}),
        },
        Workload {
            title: "A custom resource's spec, 500 KB CRD",
            path: create("large.example.com/v1", "Widget")?,
            patch: |count| json!({"spec": {"size": count}}),
        },
    ])
}

fn time_writes(client: &Client, workloads: &[Workload], times: &mut [Vec<Duration>]) -> Result<()> {
    for (workload, times) in workloads.iter().zip(times) {
        for count in 1..=WRITES {
            let start = Instant::now();
            client.must("PATCH", &workload.path, MERGE, &(workload.patch)(count + 1))?;
            times.push(start.elapsed());
        }
    }
    Ok(())
}

fn median(times: &mut [Duration]) -> Duration {
    *times.select_nth_unstable(times.len() / 2).1
}

fn main() -> Result<()> {
    let program = PathBuf::from(std::env::args_os().nth(1).context("give the write-guard program")?).canonicalize()?;
    let cluster = Cluster::start()?;
    let workloads = workloads(&cluster)?;
    let mut without = vec![Vec::new(); workloads.len()];
    let mut with = vec![Vec::new(); workloads.len()];
    let mut starts = Vec::new();
    for _ in 0..ROUNDS {
        time_writes(&cluster.admin, &workloads, &mut without)?;

        let mut run = OpenRun::start(with_kubeconfig(&program, &cluster.kubeconfig("admin")?), &[], "")?;
        time_writes(&Client::from_kubeconfig(&run.file("kubeconfig"))?, &workloads, &mut with)?;
        let (status, report) = run.finish()?;
        ensure!(
            status == Some(0) && report["objects"] == WRITES * workloads.len(),
            "not every write was judged: {report}"
        );

        let start = Instant::now();
        let empty = with_kubeconfig(&program, &cluster.kubeconfig("admin")?).args(["run", "true"]).output()?;
        starts.push(start.elapsed());
        ensure!(empty.status.success(), "{empty:?}");
    }
    println!("| A patch of | Without `run` | Under `run` | Added |\n|---|---|---|---|");
    for ((workload, without), with) in workloads.iter().zip(&mut without).zip(&mut with) {
        let (without, with) = (median(without), median(with));
        println!("| {} | {without:.1?} | {with:.1?} | {:.1?} |", workload.title, with.saturating_sub(without));
    }
    println!("starting and cleaning up: {:.0?}", median(&mut starts));
    Ok(())
}
