//! Measures the memory of `write-guard watch` on a real API server with 50,000 pods, beside that of an empty cluster.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{Client, Cluster, MERGE};
use e2e_tests::command::{OpenWatch, with_kubeconfig};
use e2e_tests::recorded;
use serde_json::{Value, json};

const OBJECTS: usize = 50_000;
const CHANGING: usize = 5_000;
const CLIENTS: usize = 4;
const MOST_MEBIBYTES: u64 = 256;
const PODS: &str = "/api/v1/namespaces/default/pods";

/// Sends one request for each number below `count`, from several clients at once.
fn send_each(client: &Client, count: usize, send: impl Fn(&Client, usize) -> Result<Value> + Sync) -> Result<()> {
    std::thread::scope(|scope| {
        let send = &send;
        let share = |first| {
            scope.spawn(move || (first..count).step_by(CLIENTS).try_for_each(|number| send(client, number).map(drop)))
        };
        (0..CLIENTS).map(share).collect::<Vec<_>>().into_iter().try_for_each(|thread| thread.join().expect("no panic"))
    })
}

/// Watches while `meanwhile` runs, and returns the peak of the command's memory.
fn measure(title: &str, program: &Path, cluster: &Cluster, meanwhile: impl FnOnce() -> Result<()>) -> Result<u64> {
    let start = Instant::now();
    let mut watch = OpenWatch::start(with_kubeconfig(program, &cluster.kubeconfig("admin")?), &[])?;
    let in_step = start.elapsed();
    meanwhile()?;
    let process = std::fs::read_to_string(format!("/proc/{}/status", watch.child.id()))?;
    let peak =
        process.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    let mebibytes = peak.context("no peak of memory")? >> 10;
    let (status, report) = watch.finish()?;
    ensure!(status == Some(0) && !report.contains("were dropped"), "{report}");
    println!("{title}: in step after {in_step:.1?}, {mebibytes} MiB. {}", report.lines().last().unwrap_or_default());
    Ok(mebibytes)
}

fn main() -> Result<()> {
    let program = PathBuf::from(std::env::args_os().nth(1).context("give the write-guard program")?).canonicalize()?;
    let cluster = Cluster::start()?;
    measure("An empty cluster", &program, &cluster, || Ok(()))?;

    let spec = &recorded("ordinary/pod-create")["object"]["spec"];
    // The owner is absent, so each reference has to wait for it, which takes the most memory.
    let owners = json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "absent"}]);
    send_each(&cluster.admin, OBJECTS, |client, number| {
        client.create(
            PODS,
            &json!({"metadata": {"name": format!("web-{number}"), "ownerReferences": owners}, "spec": spec}),
        )
    })?;
    let change = |client: &Client, number: usize| {
        let patch = json!({"metadata": {"labels": {"step": number.to_string()}}});
        client.must("PATCH", &format!("{PODS}/web-{}", number % CHANGING), MERGE, &patch)
    };
    let title = format!("{OBJECTS} pods, of which {CHANGING} change");
    let mebibytes = measure(&title, &program, &cluster, || send_each(&cluster.admin, 3 * CHANGING, change))?;
    ensure!(mebibytes <= MOST_MEBIBYTES, "the watch took more than {MOST_MEBIBYTES} MiB");
    Ok(())
}
