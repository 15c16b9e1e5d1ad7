//! Runs the built module on one request, in the embedded engine.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;
use e2e_tests::engine::{Engine, no_lookups};
use e2e_tests::{read_request, read_value};
use serde_json::{Value, json};

/// Runs annotated-policy.wasm on one request. There is no cluster: give CRDs in the settings.
#[derive(Parser)]
struct Args {
    /// An AdmissionReview or AdmissionRequest, as JSON or YAML
    request: PathBuf,
    /// The policy's settings
    #[arg(long)]
    settings: Option<PathBuf>,
    /// Print the verdict in words, not the response as JSON
    #[arg(long)]
    brief: bool,
}

fn main() -> ExitCode {
    run(&Args::parse()).map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(args: &Args) -> Result<()> {
    let (request, settings) =
        (read_request(&args.request)?, args.settings.as_deref().map_or(Ok(json!({})), read_value)?);
    let engine = Engine::load(&e2e_tests::module())?;
    if let Some(message) = engine.settings_error(&settings)? {
        bail!("the settings are refused: {message}");
    }
    let response = engine.validate(&request, &settings, no_lookups())?.response;
    if !args.brief {
        println!("{response:#}");
        return Ok(());
    }
    let warnings: Vec<_> = response["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    match response["message"].as_str().filter(|_| response["accepted"] == false) {
        Some(message) => println!("denied ({}): {message}", response["code"]),
        None if warnings.is_empty() => println!("accepted in silence"),
        None => println!("accepted\nWarning: {}", warnings.join("\nWarning: ")),
    }
    let repair = response
        .get("mutated_object")
        .map(|repaired| json_patch::diff(&request["object"], repaired))
        .unwrap_or_default();
    for step in repair.iter().filter(|step| !step.path().as_str().starts_with("/metadata/managedFields")) {
        println!("repair: {step}");
    }
    Ok(())
}
