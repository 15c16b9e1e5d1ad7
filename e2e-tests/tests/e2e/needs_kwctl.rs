//! Pushes, inspects and runs the module with kwctl, Kubewarden's command-line tool.

use anyhow::Result;
use e2e_tests::registry::{Registry, assert_round_trip};
use e2e_tests::{in_project, read_value};
use serde_json::Value;

#[test]
#[ignore = "needs kwctl on PATH: make e2e-tests"]
fn the_module_runs_after_a_push_with_kwctl() -> Result<()> {
    assert_round_trip("kwctl")
}

/// Returns the lines of the README and the docs that start with `kwctl`, each joined with its continuation lines.
fn documented_lines() -> Result<Vec<String>> {
    let pages = std::fs::read_dir(in_project("docs"))?
        .map(|page| Ok(page?.path()))
        .chain([Ok::<_, std::io::Error>(in_project("README.md"))]);
    let texts = pages.map(|page| std::fs::read_to_string(page?)).collect::<Result<Vec<_>, _>>()?;
    Ok(texts
        .concat()
        .replace("\\\n", " ")
        .lines()
        .filter(|line| line.starts_with("kwctl "))
        .map(String::from)
        .collect())
}

#[test]
#[ignore = "needs kwctl on PATH: make e2e-tests"]
fn every_documented_kwctl_line_works() -> Result<()> {
    let registry = Registry::start()?;
    registry.push("oras")?;
    let lines = documented_lines()?;
    for needed in [
        "kwctl inspect",
        "kwctl scaffold manifest",
        "registry://",
        "--replay-host-capabilities-interactions",
        "--settings-path",
    ] {
        assert!(lines.iter().any(|line| line.contains(needed)), "the docs no longer show {needed}");
    }
    for line in lines {
        if line.starts_with("kwctl verify") {
            let refusal = registry.shell(&line).unwrap_err().to_string();
            assert!(refusal.contains("no signatures found"), "an unsigned image must fail for that reason: {refusal}");
            continue;
        }
        let printed = registry.shell(&line)?;
        let expected = match line.split(' ').nth(1) {
            Some("run") if line.contains("widget") => "the server will refuse spec.tier",
            Some("run") => "the server will refuse spec.volumeClaimTemplates",
            Some("inspect") => "write-guard",
            Some("scaffold") => "kind: ClusterAdmissionPolicy",
            _ => "",
        };
        assert!(printed.contains(expected) && !printed.contains("not-checked:"), "{line}\n{printed}");
    }
    Ok(())
}

#[test]
#[ignore = "needs kwctl on PATH: make e2e-tests"]
fn kwctl_denies_repairs_and_names_its_own_flag() -> Result<()> {
    let registry = Registry::start()?;
    let run = |request: &str, flags: &str| -> Result<Value> {
        Ok(serde_json::from_str(
            &registry.shell(&format!("kwctl run {flags} -r test_data/{request}.json annotated-policy.wasm"))?,
        )?)
    };
    assert_eq!(run("statefulset-claim-label", r#"--settings-json '{"preset": "enforce"}'"#)?["status"]["code"], 422);
    assert_eq!(run("pod-stale-status", "")?["patchType"], "JSONPatch");
    assert!(run("widget-resize", "")?["warnings"][0].as_str().unwrap().contains("--allow-context-aware"));
    assert!(
        run("widget-resize", r#"--settings-json '{"presets": 1}'"#).unwrap_err().to_string().contains("did you mean")
    );
    Ok(())
}

#[test]
#[ignore = "needs kwctl on PATH: make e2e-tests"]
fn the_generated_package_is_what_kwctl_derives() -> Result<()> {
    let derived: Value = serde_saphyr::from_str(
        &Registry::start()?.shell("kwctl scaffold artifacthub -m metadata.yml -q questions-ui.yml")?,
    )?;
    let own = read_value(&in_project("artifacthub-pkg.yml"))?;
    // kwctl 1.36 still recommends the chart that 1.37 has replaced.
    for (key, value) in derived
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| !["createdAt", "install", "annotations", "recommendations"].contains(&key.as_str()))
    {
        assert_eq!(own[key], *value, "{key}");
    }
    for (key, value) in derived["annotations"].as_object().unwrap() {
        let [own, derived] =
            [&own["annotations"][key], value].map(|text| serde_saphyr::from_str::<Value>(text.as_str().unwrap()).ok());
        assert_eq!(own, derived, "{key}");
    }
    Ok(())
}
