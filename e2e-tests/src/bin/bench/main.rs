//! Measures the module beside a baseline, a policy that does nothing. It fails if the module misses a target for
//! instructions, memory or size. Times depend on the machine, so they are only shown.

mod locks;
mod measure;
mod server;
mod traffic;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use e2e_tests::meter::{Meter, Work};
use e2e_tests::workloads::{self, work};
use e2e_tests::{in_project, read_request, recorded, widget_crd};
use serde_json::{Value, json};

use crate::measure::{Bench, MIB, json_lines};

/// Returns ordinary requests for built-in kinds, each with the time at which it was sent.
fn ordinary_day() -> Result<Vec<(Value, f64)>> {
    let Some(corpus) = e2e_tests::corpus() else {
        println!("There is no corpus, so the ordinary day is test_data/ordinary.");
        return std::fs::read_dir(in_project("test_data/ordinary"))?
            .map(|file| Ok((read_request(&file?.path())?, 0.0)))
            .collect();
    };
    let mut requests = Vec::new();
    for mut case in json_lines(&corpus.join("innocent.jsonl.gz"))? {
        if case["crd"].is_null() {
            requests.push((case["request"].take(), case["now"].as_f64().unwrap_or_default()));
        }
    }
    Ok(requests)
}

fn main() -> Result<()> {
    let baseline = std::path::absolute(PathBuf::from(std::env::args_os().nth(1).context("give the baseline module")?))?;
    let mut bench =
        Bench { module: Meter::load(&e2e_tests::module())?, baseline: Meter::load(Path::new(&baseline))?, missed: 0 };
    let day = ordinary_day()?;
    // The few requests that stand in for the corpus are smaller, so the fixed costs weigh more in them.
    let ordinary_target = if e2e_tests::corpus().is_some() { 0.25 } else { 0.4 };
    let works: Vec<_> =
        day.iter().map(|(request, now)| Work { now: *now, ..work(request, &json!({}), None) }).collect();
    println!("{:34}{:>11} {:>9} {:>9} | the baseline's", "", "instructions", "time", "memory");
    let [own, base] = bench.compare(&format!("ordinary day, {} requests", works.len()), &works, 300)?;
    bench.target(
        "share of the baseline's instructions",
        own.instructions as f64 / base.instructions as f64,
        ordinary_target,
    );
    bench.compare(
        "a refusal",
        &[work(&recorded("statefulset-claim-label"), &json!({"preset": "enforce"}), None)],
        50,
    )?;
    bench.compare("a repair", &[work(&recorded("pod-stale-status"), &json!({}), None)], 50)?;
    for crd in [widget_crd(), workloads::large_crd(515)] {
        bench.custom_resource("custom update", "widget-resize", &crd)?;
        bench.custom_resource("CEL refusal", "widget-tier-change", &crd)?;
    }

    type Workload = (&'static str, fn(usize) -> Work);
    let in_request: [Workload; 3] =
        [("labels", workloads::labels), ("list items", workloads::list_items), ("findings", workloads::findings)];
    let outside_request: [Workload; 2] = [("locks", workloads::locks), ("schema fields", workloads::schema)];
    for (name, workload) in in_request.into_iter().chain(outside_request) {
        let [small, _] = bench.compare(&format!("500 {name}"), &[workload(500)], 3)?;
        let [large, _] = bench.compare(&format!("5,000 {name}"), &[workload(5_000)], 3)?;
        bench.target("growth in instructions", large.instructions as f64 / small.instructions as f64, 12.0);
        bench.target("growth in memory", large.memory as f64 / small.memory as f64, 12.0);
    }
    let under_cel: Workload = ("items under CEL", workloads::custom_items);
    for (name, workload) in in_request.into_iter().chain([under_cel]) {
        let [own, _] = bench.compare(&format!("2 MiB of {name}"), &[workloads::of_size(workload, 2 * MIB)], 9)?;
        bench.target("MiB of memory", own.memory as f64 / MIB as f64, 32.0);
    }
    locks::idle_conditions(&mut bench)?;
    traffic::reaching_advise(&mut bench)?;
    println!("annotated-policy.wasm");
    bench.target("MiB", std::fs::metadata(e2e_tests::module())?.len() as f64 / MIB as f64, 2.0);
    server::compare(&baseline, &day.into_iter().map(|(request, _)| request).collect::<Vec<_>>())?;
    locks::end_to_end()?;
    ensure!(bench.missed == 0, "{} targets missed", bench.missed);
    Ok(())
}
