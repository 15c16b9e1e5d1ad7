//! Runs the built module on one request.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use runner::host::no_lookups;
use runner::{interpreter, read_request, read_value};
use serde_json::{Value, json};

const USAGE: &str = "Usage: run-policy [--brief] [--settings FILE] REQUEST

Runs annotated-policy.wasm on one request. There is no cluster: give CRDs in the settings.

  REQUEST          An AdmissionReview or AdmissionRequest, as JSON or YAML
  --settings FILE  The policy's settings
  --brief          Print the verdict in words, not the response as JSON";

struct Args {
    request: PathBuf,
    settings: Option<PathBuf>,
    brief: bool,
}

fn main() -> ExitCode {
    let mut words = pico_args::Arguments::from_env();
    if words.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    match parse(words).and_then(|args| run(&args)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn parse(mut words: pico_args::Arguments) -> Result<Args> {
    let brief = words.contains("--brief");
    let settings = words.opt_value_from_str("--settings")?;
    let mut rest = words.finish();
    ensure!(rest.len() < 2, "expected one request, but got {rest:?}\n{USAGE}");
    let request = rest.pop().with_context(|| format!("no request is given\n{USAGE}"))?.into();
    Ok(Args { request, settings, brief })
}

fn run(args: &Args) -> Result<()> {
    let request = read_request(&args.request)?;
    let settings = match &args.settings {
        Some(file) => read_value(file)?,
        None => json!({}),
    };
    let policy = interpreter::load(&runner::module())?;
    if let Some(message) = policy.settings_error(&settings)? {
        bail!("the settings are refused: {message}");
    }
    let response = policy.validate(&request, &settings, no_lookups())?.response;
    if args.brief {
        print_in_words(&request, &response);
    } else {
        println!("{response:#}");
    }
    Ok(())
}

fn print_in_words(request: &Value, response: &Value) {
    let warnings: Vec<_> = response["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    match response["message"].as_str().filter(|_| response["accepted"] == false) {
        Some(message) => println!("denied ({}): {message}", response["code"]),
        None if warnings.is_empty() => println!("accepted in silence"),
        None => println!("accepted\nWarning: {}", warnings.join("\nWarning: ")),
    }
    let Some(repaired) = response.get("mutated_object") else { return };
    for step in json_patch::diff(&request["object"], repaired).iter() {
        if !step.path().as_str().starts_with("/metadata/managedFields") {
            println!("repair: {step}");
        }
    }
}
