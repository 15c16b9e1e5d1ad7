//! Measures the module beside a baseline, a policy that does nothing. It fails if the module misses a target for
//! instructions, memory or size. Times depend on the machine, so they are only shown.

mod server;

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use e2e_tests::meter::{Meter, Reading, Work};
use e2e_tests::workloads::{self, work};
use e2e_tests::{in_project, read_request, recorded, widget_crd};
use serde_json::{Value, json};

const MIB: usize = 1 << 20;

struct Bench {
    module: Meter,
    baseline: Meter,
    missed: usize,
}

/// The mean number of instructions, the peak memory and the median time of several calls.
struct Summary {
    instructions: u64,
    memory: usize,
    time: Duration,
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn summarize(readings: &[Reading]) -> Summary {
    Summary {
        instructions: readings.iter().map(|reading| reading.instructions).sum::<u64>() / readings.len() as u64,
        memory: readings.iter().map(|reading| reading.memory).max().unwrap_or_default(),
        time: median(readings.iter().map(|reading| reading.time).collect()),
    }
}

impl Bench {
    /// Measures the module and the baseline, and prints a row. Their calls alternate, so that noise affects both alike.
    fn compare(&self, name: &str, works: &[Work], rounds: usize) -> Result<[Summary; 2]> {
        let (mut own, mut baseline) = (Vec::new(), Vec::new());
        for work in works.iter().cycle().take(works.len().max(rounds)) {
            own.push(self.module.call("validate", work)?);
            baseline.push(self.baseline.call("validate", work)?);
        }
        let [own, baseline] = [summarize(&own), summarize(&baseline)];
        let columns = |of: &Summary| {
            format!("{:>11} {:>9.1?} {:>5.1} MiB", of.instructions, of.time, of.memory as f64 / MIB as f64)
        };
        println!("{name:34}{} |{}", columns(&own), columns(&baseline));
        Ok([own, baseline])
    }

    fn target(&mut self, what: &str, figure: f64, most: f64) {
        if figure > most {
            self.missed += 1;
            println!("    {what}: {figure:.2} (at most {most})  MISSED");
        } else {
            println!("    {what}: {figure:.2} (at most {most})");
        }
    }

    fn custom_resource(&mut self, name: &str, request: &str, crd: &Value) -> Result<()> {
        let work = work(&recorded(request), &json!({}), Some(crd));
        let [own, _] =
            self.compare(&format!("{name}, {:.1} KB CRD", crd.to_string().len() as f64 / 1e3), &[work], 50)?;
        self.target("millions of instructions", own.instructions as f64 / 1e6, 4.4);
        Ok(())
    }
}

/// Returns ordinary requests for built-in kinds, each with the time at which it was sent.
fn ordinary_day() -> Result<Vec<(Value, f64)>> {
    let Some(corpus) = e2e_tests::corpus() else {
        println!("There is no corpus, so the ordinary day is test_data/ordinary.");
        return std::fs::read_dir(in_project("test_data/ordinary"))?
            .map(|file| Ok((read_request(&file?.path())?, 0.0)))
            .collect();
    };
    let file = std::fs::File::open(corpus.join("innocent.jsonl.gz"))?;
    let mut requests = Vec::new();
    for line in std::io::BufReader::new(flate2::read::GzDecoder::new(file)).lines() {
        let mut case: Value = serde_json::from_str(&line?)?;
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
    let works: Vec<_> =
        day.iter().map(|(request, now)| Work { now: *now, ..work(request, &json!({}), None) }).collect();
    println!("{:34}{:>11} {:>9} {:>9} | the baseline's", "", "instructions", "time", "memory");
    let [own, base] = bench.compare(&format!("ordinary day, {} requests", works.len()), &works, 300)?;
    bench.target("share of the baseline's instructions", own.instructions as f64 / base.instructions as f64, 0.4);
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
    println!("annotated-policy.wasm");
    bench.target("MiB", std::fs::metadata(e2e_tests::module())?.len() as f64 / MIB as f64, 2.0);
    server::compare(&baseline, &day.into_iter().map(|(request, _)| request).collect::<Vec<_>>())?;
    ensure!(bench.missed == 0, "{} targets missed", bench.missed);
    Ok(())
}
