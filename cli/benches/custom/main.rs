//! What a CRD with many CEL rules adds to `check`: Gateway API's objects, with and without their CRD in the input.

mod gateways;
mod routes;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use serde_json::Value;

const OBJECTS: usize = 10_000;
const ROUNDS: usize = 7;
const MOST_RATIO: f64 = 1.5;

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
    let are_fast = [is_fast("Gateway", gateways::gateway)?, is_fast("HTTPRoute", routes::route)?];
    Ok(if are_fast.contains(&Some(false)) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Measures one kind, if the corpus has its CRD.
fn is_fast(kind: &str, object: fn(usize) -> String) -> std::io::Result<Option<bool>> {
    let corpus = PathBuf::from(std::env::var_os("WRITE_GUARD_CORPUS").unwrap_or_default());
    let crd = corpus.join(format!("crds/gateway-{}.json", kind.to_lowercase()));
    if !crd.is_file() {
        println!("NOT MEASURED: {kind}s. Put their CRD in {} as JSON, or give CORPUS=FOLDER.", crd.display());
        return Ok(None);
    }
    // The CRD is published as YAML, which takes longer to read.
    let definition: Value = serde_json::from_slice(&std::fs::read(crd)?)?;
    let folder = tempfile::tempdir()?;
    let [crd, objects] = ["crd.yaml", "objects.yaml"].map(|name| folder.path().join(name));
    std::fs::write(&crd, serde_saphyr::to_string(&definition).expect("YAML"))?;
    std::fs::write(&objects, (0..OBJECTS).map(object).collect::<String>())?;

    // The runs alternate, so that a change in the machine's load falls on both alike.
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        times[0].push(time(&[&crd, &objects], 0)?);
        times[1].push(time(&[&objects], OBJECTS)?);
    }
    let [with, without] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    let ratio = with.div_duration_f64(without);
    println!("check of {OBJECTS} {kind}s: {with:.2?} with their CRD, {without:.2?} without");
    println!("  ratio {ratio:.2}, at most {MOST_RATIO}");
    Ok(Some(ratio <= MOST_RATIO))
}
