//! Counts the writes in the audit log of a busy, sound cluster that would reach deploy/advise.yaml.

use anyhow::{Context, Result};
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};
use write_guard_server::cel::Condition;
use write_guard_server::origin::Origin;
use write_guard_value::json::{Arena, Json};

use crate::measure::{Bench, json_lines};

const BY_WRITER: &str = "not-the-control-plane";

pub fn reaching_advise(bench: &mut Bench) -> Result<()> {
    let Some(corpus) = e2e_tests::corpus() else {
        e2e_tests::say_aloud("SKIPPED: there is no corpus, so the writes that reach advise are not counted");
        return Ok(());
    };
    let spec = read_value(&in_project("deploy/advise.yaml"))?["spec"].take();
    let conditions = spec["matchConditions"].as_array().context("advise has no match conditions")?;
    let (mut with_any_writer, mut reaching) = (0, 0);
    for event in json_lines(&corpus.join("quiet-audit.jsonl.gz"))?.iter().filter(|event| is_registered(&spec, event)) {
        let target = &event["objectRef"];
        let request = json!({"userInfo": event.get("impersonatedUser").unwrap_or(&event["user"]),
            "resource": {"group": target["apiGroup"].as_str().unwrap_or_default(), "resource": target["resource"]}});
        let mut unmet = Vec::new();
        for condition in conditions {
            let arena = Arena::default();
            let compiled = Condition::new(condition["expression"].as_str().unwrap_or_default(), Origin::Forecast)?;
            if !compiled.holds(&arena, [Json::Null; 2], arena.copy(&request))? {
                unmet.push(&condition["name"]);
            }
        }
        with_any_writer += usize::from(unmet.iter().all(|name| *name == BY_WRITER));
        reaching += usize::from(unmet.is_empty());
    }
    println!("{reaching} writes of a quiet day reach advise; with the control plane's, {with_any_writer} would");
    bench.target("share", reaching as f64 / with_any_writer as f64, 0.25);
    Ok(())
}

/// Whether the policy's rules and its namespace selector take an audit event.
fn is_registered(spec: &Value, event: &Value) -> bool {
    let target = &event["objectRef"];
    let operation = match event["verb"].as_str() {
        Some("create") => "CREATE",
        Some("update" | "patch") => "UPDATE",
        _ => return false,
    };
    let endpoint =
        |resource: &str| target["subresource"].as_str().map_or(resource.into(), |part| format!("{resource}/{part}"));
    let has = |list: &Value, item: Value| list.as_array().is_some_and(|items| items.contains(&item));
    let takes = |rule: &Value| {
        let names = ["*", target["resource"].as_str().unwrap_or_default()];
        has(&rule["operations"], operation.into())
            && names.iter().any(|name| has(&rule["resources"], endpoint(name).into()))
    };
    !has(&spec["namespaceSelector"]["matchExpressions"][0]["values"], target["namespace"].clone())
        && spec["rules"].as_array().is_some_and(|rules| rules.iter().any(takes))
}
