//! The module as a package: through a real registry, and in kwctl.

use std::process::Command;

use anyhow::Result;
use e2e_tests::cluster::Workspace;
use e2e_tests::engine::{Engine, no_lookups};
use e2e_tests::process::{Server, free_port, is_on_path, output_of};
use e2e_tests::{findings, in_project, read_value, recorded, skip_aloud};
use serde_json::{Value, json};

struct Registry {
    _server: Server,
    address: String,
    workspace: Workspace,
}

impl Registry {
    fn start() -> Result<Self> {
        let (workspace, address) = (Workspace::new()?, format!("127.0.0.1:{}", free_port()?));
        let config = json!({"version": 0.1, "storage": {"filesystem": {"rootdirectory": workspace.path().join("blobs")}}, "http": {"addr": address}});
        let mut server = Server::start(
            Command::new("docker-registry").arg("serve").arg(workspace.write("registry.yml", config.to_string())?),
            workspace.path(),
        )?;
        server.wait_until(|| workspace.agent.get(format!("http://{address}/v2/")).call().is_ok())?;
        Ok(Self { _server: server, address, workspace })
    }

    fn push(&self, program: &str) -> Result<String> {
        let image = format!("{}/write-guard:v{}", self.address, env!("CARGO_PKG_VERSION"));
        let mut make = Command::new("make");
        make.current_dir(in_project(""))
            .args(["--old-file=annotated-policy.wasm", "push", "PLAIN_HTTP=1"])
            .arg(format!("IMAGE={image}"));
        output_of(make.env("PUSH_WITH", program)).map(|_| image)
    }

    /// Runs a line of shell in the project's root, with kwctl kept to this registry and off the network.
    fn shell(&self, line: &str) -> Result<String> {
        let sources = self.workspace.write("sources.yaml", json!({"insecure_sources": [self.address]}).to_string())?;
        let (sources, trust) = (
            format!("--sources-path {}", sources.display()),
            format!("--sigstore-trust-config {}", self.workspace.trust_root()?.display()),
        );
        let line = (line
            .replace("registry.example.com", &self.address)
            .replace("kwctl run", &format!("kwctl run {sources} {trust}")))
        .replace("kwctl pull", &format!("kwctl pull {sources} {trust}"))
        .replace("kwctl push", &format!("kwctl push {sources}"))
        .replace("kwctl inspect", &format!("kwctl inspect {sources}"));
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &line]).current_dir(in_project(""));
        output_of(
            shell
                .env("HOME", self.workspace.path())
                .env("XDG_CACHE_HOME", self.workspace.path())
                .env("KUBECONFIG", "/dev/null"),
        )
    }
}

fn has_kwctl() -> bool {
    is_on_path("kwctl") || {
        skip_aloud("kwctl is not on PATH");
        false
    }
}

#[test]
#[ignore = "needs a registry and oras: make e2e-tests"]
fn the_module_runs_after_a_round_trip_through_a_registry() -> Result<()> {
    for program in ["oras"].into_iter().chain(has_kwctl().then_some("kwctl")) {
        let registry = Registry::start()?;
        let image = registry.push(program)?;
        let manifest: Value = serde_json::from_str(&output_of(Command::new("oras").args([
            "manifest",
            "fetch",
            "--plain-http",
            &image,
        ]))?)?;
        assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v1+json");
        assert_eq!(manifest["layers"][0]["mediaType"], "application/vnd.wasm.content.layer.v1+wasm");
        assert_eq!(manifest["annotations"]["io.kubewarden.policy.title"], "write-guard");
        let (pulled, layer) = (
            registry.workspace.path().join("pulled.wasm"),
            format!("{}/write-guard@{}", registry.address, manifest["layers"][0]["digest"].as_str().unwrap()),
        );
        output_of(Command::new("oras").args(["blob", "fetch", "--plain-http", &layer, "--output"]).arg(&pulled))?;
        let response =
            Engine::load(&pulled)?.validate(&recorded("node-status-on-main"), &json!({}), no_lookups())?.response;
        assert_eq!(findings(&response), ["dropped-write /status/capacity/cpu warn"]);
    }
    Ok(())
}

/// The lines of the README and the docs that start with `kwctl`, with their continuations.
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
#[ignore = "needs a registry and kwctl: make e2e-tests"]
fn every_documented_kwctl_line_works() -> Result<()> {
    if !has_kwctl() {
        return Ok(());
    }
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
#[ignore = "needs a registry and kwctl: make e2e-tests"]
fn kwctl_denies_repairs_and_names_its_own_flag() -> Result<()> {
    if !has_kwctl() {
        return Ok(());
    }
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
#[ignore = "needs a registry and kwctl: make e2e-tests"]
fn the_generated_package_is_what_kwctl_derives() -> Result<()> {
    if !has_kwctl() {
        return Ok(());
    }
    let derived: Value = serde_saphyr::from_str(
        &Registry::start()?.shell("kwctl scaffold artifacthub -m metadata.yml -q questions-ui.yml")?,
    )?;
    let own = read_value(&in_project("artifacthub-pkg.yml"))?;
    for (key, value) in derived
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| !["createdAt", "install", "annotations"].contains(&key.as_str()))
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
