//! What a CRD with many CEL rules adds to `check`: Gateway API's HTTPRoutes, with and without their CRD in the input.

mod routes;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use serde_json::Value;

const ROUTES: usize = 10_000;
const ROUNDS: usize = 7;
const MOST_RATIO: f64 = 1.5;
const CRD_IN_CORPUS: &str = "crds/gateway-httproute.json";

/// Times one `check`, which must find nothing and leave this many objects unchecked.
fn time(files: &[&Path], unchecked: usize) -> std::io::Result<Duration> {
    let start = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_write-guard")).arg("check").args(files).output()?;
    let elapsed = start.elapsed();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(&format!(": 0 findings, {unchecked} not checked")), "{report}");
    Ok(elapsed)
}

fn main() -> std::io::Result<ExitCode> {
    let crd = PathBuf::from(std::env::var_os("WRITE_GUARD_CORPUS").unwrap_or_default()).join(CRD_IN_CORPUS);
    if !crd.is_file() {
        println!("NOT MEASURED: HTTPRoutes with their CRD, as there is no {}.", crd.display());
        println!("Put Gateway API's HTTPRoute CRD there as JSON, or name another corpus with CORPUS=FOLDER.");
        return Ok(ExitCode::SUCCESS);
    }
    // The CRD is published as YAML, which takes longer to read.
    let definition: Value = serde_json::from_slice(&std::fs::read(crd)?)?;
    let folder = tempfile::tempdir()?;
    let [crd, routes] = ["crd.yaml", "routes.yaml"].map(|name| folder.path().join(name));
    std::fs::write(&crd, serde_saphyr::to_string(&definition).expect("YAML"))?;
    std::fs::write(&routes, (0..ROUTES).map(routes::route).collect::<String>())?;

    // The runs alternate, so that a change in the machine's load falls on both alike.
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        times[0].push(time(&[&crd, &routes], 0)?);
        times[1].push(time(&[&routes], ROUTES)?);
    }
    let [with, without] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    let ratio = with.div_duration_f64(without);
    println!("check of {ROUTES} HTTPRoutes: {with:.2?} with their CRD, {without:.2?} without");
    println!("  ratio {ratio:.2}, at most {MOST_RATIO}");
    Ok(if ratio > MOST_RATIO { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
