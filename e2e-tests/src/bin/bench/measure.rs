//! Takes measurements, prints them, and counts the targets that are missed.

use std::io::BufRead;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use e2e_tests::meter::{Meter, Reading, Work};
use e2e_tests::process::is_on_path;
use e2e_tests::recorded;
use e2e_tests::workloads::work;
use serde_json::{Value, json};

pub const MIB: usize = 1 << 20;

pub struct Bench {
    pub module: Meter,
    pub baseline: Meter,
    pub missed: usize,
}

/// The mean number of instructions, the peak memory and the median time of several calls.
pub struct Summary {
    pub instructions: u64,
    pub memory: usize,
    time: Duration,
}

pub fn median(mut times: Vec<Duration>) -> Duration {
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
    pub fn compare(&self, name: &str, works: &[Work], rounds: usize) -> Result<[Summary; 2]> {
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

    pub fn target(&mut self, what: &str, figure: f64, most: f64) {
        if figure > most {
            self.missed += 1;
            println!("    {what}: {figure:.3} (at most {most})  MISSED");
        } else {
            println!("    {what}: {figure:.3} (at most {most})");
        }
    }

    pub fn custom_resource(&mut self, name: &str, request: &str, crd: &Value) -> Result<()> {
        let work = work(&recorded(request), &json!({}), Some(crd));
        let [own, _] =
            self.compare(&format!("{name}, {:.1} KB CRD", crd.to_string().len() as f64 / 1e3), &[work], 50)?;
        self.target("millions of instructions", own.instructions as f64 / 1e6, 4.4);
        Ok(())
    }
}

/// Reads a compressed file that has one JSON value on each line.
pub fn json_lines(path: &Path) -> Result<Vec<Value>> {
    let lines = std::io::BufReader::new(flate2::read::GzDecoder::new(std::fs::File::open(path)?)).lines();
    lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect()
}

/// Whether policy-server and a control plane can be started. If not, it says that these figures are left out.
pub fn has_servers(figures: &str) -> bool {
    let missing = ["policy-server", "etcd", "kube-apiserver", "kubectl"].into_iter().find(|name| !is_on_path(name));
    missing
        .inspect(|name| e2e_tests::say_aloud(&format!("SKIPPED: {name} is not on PATH, so there are no {figures}")))
        .is_none()
}
