//! `summary` on audit logs of a million writes, beside parsing the same lines into trees.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use wait4::Wait4;

const WRITES: usize = 1_000_000;
const MOST_MEBIBYTES: u64 = 256;
const MOST_SHARE: f64 = 2.0;
const RECORDED: &str = include_str!("../../test_data/ordinary/deployment-status.json");

/// An operator's patch of a Deployment's status, with a mark in place of each part that varies.
fn template() -> String {
    let recorded: Value = serde_json::from_str(RECORDED).expect("valid JSON");
    let mut object = recorded.get("request").unwrap_or(&recorded)["object"].clone();
    for (key, mark) in [("name", "web-@object"), ("uid", "uid-@object"), ("resourceVersion", "@write")] {
        object["metadata"][key] = mark.into();
    }
    object["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "example.com/v1", "kind": "Shop", "name": "a", "uid": "b"}]);
    object["status"]["replicas"] = "@value".into();
    let event = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse", "stage": "ResponseComplete",
        "auditID": "@write", "verb": "patch", "userAgent": "@writer/v1",
        "requestURI": "/apis/apps/v1/namespaces/shop/deployments/web-@object/status",
        "user": {"username": "system:serviceaccount:shop:@writer", "groups": ["system:serviceaccounts"]},
        "objectRef": {"apiGroup": "apps", "resource": "deployments", "subresource": "status", "namespace": "shop", "name": "web-@object"},
        "requestObject": {"status": {"replicas": "@value"}}, "responseStatus": {"code": 200}, "responseObject": object,
        "requestReceivedTimestamp": "@time", "stageTimestamp": "@time",
    });
    event.to_string().replace("\"@value\"", "@value")
}

/// Writes a log with a write every 2 ms, to this many objects in turn. Two writers fight over the first object.
fn write_log(path: &Path, objects: usize) -> std::io::Result<()> {
    let (template, mut log) = (template(), BufWriter::new(File::create(path)?));
    for write in 1..=WRITES {
        let (object, writer, value) = match write % 2000 {
            0 => (0, "one", 1),
            1000 => (0, "other", 2),
            _ => (1 + write % objects, "operator", write),
        };
        let time = Timestamp::constant(1_893_456_000, 0) + SignedDuration::from_millis(2 * write as i64);
        let line = template.replace("@object", &object.to_string()).replace("@writer", writer);
        let line = line.replace("@write", &write.to_string()).replace("@value", &value.to_string());
        writeln!(log, "{}", line.replace("@time", &time.to_string()))?;
    }
    log.flush()
}

fn parse_alone(path: &Path) -> std::io::Result<Duration> {
    let start = Instant::now();
    for line in BufReader::new(File::open(path)?).lines() {
        std::hint::black_box(serde_json::from_str::<Value>(&line?)?);
    }
    Ok(start.elapsed())
}

fn main() -> std::io::Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let [log, report] = ["audit.log", "report.json"].map(|name| folder.path().join(name));
    let mut status = ExitCode::SUCCESS;
    for objects in [5_000, WRITES] {
        write_log(&log, objects)?;
        let parsing = parse_alone(&log)?;
        let mut summary = Command::new(env!("CARGO_BIN_EXE_write-guard"));
        summary
            .args(["summary", "--output=json"])
            .arg(&log)
            .stdout(File::create(&report)?)
            .stderr(File::create(folder.path().join("errors"))?);
        let start = Instant::now();
        let usage = summary.spawn()?.wait4()?.rusage;
        let (running, memory) = (start.elapsed(), usage.maxrss >> 20);
        let report: Value = serde_json::from_reader(File::open(&report)?)?;
        assert_eq!((&report["findings"][0]["rule"], report["findings"].get(1)), (&json!("fought-field"), None));
        let (share, size) = (running.div_duration_f64(parsing), log.metadata()?.len() >> 20);
        println!(
            "summary of {WRITES} writes to {objects} objects, {size} MiB: {running:.1?}, parsing alone {parsing:.1?}, share \
             {share:.2} (at most {MOST_SHARE}); {memory} MiB (at most {MOST_MEBIBYTES}); errors: {}",
            report["errors"]
        );
        if share > MOST_SHARE || memory > MOST_MEBIBYTES {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
