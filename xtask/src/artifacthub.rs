//! artifacthub-pkg.yml, with the fields that `kwctl scaffold artifacthub` derives from metadata.yml.

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// Generates the file. `current` is its present text, whose `createdAt` is kept until the version changes.
pub fn package(metadata: &Value, questions: &str, current: Option<&str>) -> Result<String> {
    let annotation = |key: &str| {
        metadata["annotations"][key].as_str().with_context(|| format!("metadata.yml lacks the annotation {key}"))
    };
    let policy = |key: &str| annotation(&format!("io.kubewarden.policy.{key}"));
    let version = policy("version")?;
    let yaml = |value: &Value| serde_saphyr::to_string(value);
    let image = format!("{}:v{version}", policy("ociUrl")?);
    let current: Value = current.and_then(|text| serde_saphyr::from_str(text).ok()).unwrap_or_default();
    let now = || json!(format!("{:.0}", jiff::Timestamp::now()));
    let package = json!({
        "version": version,
        "name": policy("title")?,
        "displayName": annotation("io.artifacthub.displayName")?,
        "createdAt": if current["version"] == version { current["createdAt"].clone() } else { now() },
        "description": policy("description")?,
        "license": policy("license")?,
        "containersImages": [{"name": "policy", "image": image}],
        "keywords": annotation("io.artifacthub.keywords")?.split(',').map(str::trim).collect::<Vec<_>>(),
        "install": format!("Pull the policy, and generate a manifest for it:\n```console\nkwctl pull {image}\nkwctl scaffold manifest -t ClusterAdmissionPolicy registry://{image}\n```\n"),
        "provider": {"name": "kubewarden"},
        "recommendations": [{"url": "https://artifacthub.io/packages/helm/kubewarden/admission-controller"}],
        "annotations": {
            "kubewarden/mutation": metadata["mutating"].to_string(),
            "kubewarden/rules": yaml(&metadata["rules"])?,
            "kubewarden/contextAwareResources": yaml(&metadata["contextAwareResources"])?,
            "kubewarden/questions-ui": questions,
            "kubewarden/resources": annotation("io.artifacthub.resources")?,
        },
    });
    Ok(format!(
        "# Generated from metadata.yml and questions-ui.yml by `make generate`.\n# An image at registry.example.com is a placeholder.\n{}",
        yaml(&package)?
    ))
}
