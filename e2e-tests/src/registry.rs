//! Starts a real OCI registry on loopback, and pushes the module to it.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cluster::Workspace;
use crate::command::programs_folder;
use crate::engine::{Engine, no_lookups};
use crate::process::{Server, free_port, output_of};
use crate::{findings, in_project, recorded};

pub struct Registry {
    _server: Server,
    pub address: String,
    pub workspace: Workspace,
}

impl Registry {
    pub fn start() -> Result<Self> {
        let workspace = Workspace::new()?;
        let address = format!("127.0.0.1:{}", free_port()?);
        let config = json!({"version": 0.1, "storage": {"filesystem": {"rootdirectory": workspace.path().join("blobs")}}, "http": {"addr": address}});
        let mut server = Server::start(
            Command::new("docker-registry").arg("serve").arg(workspace.write("registry.yml", config.to_string())?),
            workspace.path(),
        )?;
        server.wait_until(|| workspace.agent.get(format!("http://{address}/v2/")).call().is_ok())?;
        Ok(Self { _server: server, address, workspace })
    }

    /// Pushes the built module with `program`, and returns the name of the image.
    pub fn push(&self, program: &str) -> Result<String> {
        let image = format!("{}/write-guard:v{}", self.address, env!("CARGO_PKG_VERSION"));
        let mut make = Command::new("make");
        make.current_dir(in_project(""))
            .args(["--old-file=annotated-policy.wasm", "push", "PLAIN_HTTP=1"])
            .arg(format!("IMAGE={image}"));
        output_of(make.env("PUSH_WITH", program).env("XTASK", programs_folder().join("xtask")))?;
        Ok(image)
    }

    /// Runs a line of shell in the project's root. Calls of kwctl get flags that keep them on this registry and
    /// offline.
    pub fn shell(&self, line: &str) -> Result<String> {
        let sources = self.workspace.write("sources.yaml", json!({"insecure_sources": [self.address]}).to_string())?;
        let sources = format!("--sources-path {}", sources.display());
        let trust = format!("--sigstore-trust-config {}", self.workspace.trust_root()?.display());
        let line = line
            .replace("registry.example.com", &self.address)
            .replace("kwctl run", &format!("kwctl run {sources} {trust}"))
            .replace("kwctl pull", &format!("kwctl pull {sources} {trust}"))
            .replace("kwctl verify", &format!("kwctl verify {sources} {trust}"))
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

/// Pushes the module with `program`, pulls it again and runs it.
pub fn assert_round_trip(program: &str) -> Result<()> {
    let registry = Registry::start()?;
    let image = registry.push(program)?;
    let manifest: Value =
        serde_json::from_str(&output_of(Command::new("oras").args(["manifest", "fetch", "--plain-http", &image]))?)?;
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v1+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/vnd.wasm.content.layer.v1+wasm");
    assert_eq!(manifest["annotations"]["io.kubewarden.policy.title"], "write-guard");
    let pulled = registry.workspace.path().join("pulled.wasm");
    let layer = format!("{}/write-guard@{}", registry.address, manifest["layers"][0]["digest"].as_str().unwrap());
    output_of(Command::new("oras").args(["blob", "fetch", "--plain-http", &layer, "--output"]).arg(&pulled))?;
    let response =
        Engine::load(&pulled)?.validate(&recorded("node-status-on-main"), &json!({}), no_lookups())?.response;
    assert_eq!(findings(&response), ["dropped-write /status/capacity/cpu warn"]);
    Ok(())
}
