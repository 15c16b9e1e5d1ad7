//! The manifest from which Helm would upgrade a release.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use write_guard_policy::internal::server::apply::tool::Applier;

use super::reader::{Answer, Reader, Resource, Unread};

/// Helm stores at most 1 MiB, compressed.
const LARGEST_RELEASE: u64 = 256 << 20;

pub struct Revision {
    pub manifest: String,
    /// The one that merges as this revision was applied.
    pub applier: Applier,
}

/// `None` if there is no such release, so that the deployment installs it.
pub async fn last_revision(reader: &Reader, namespace: &str, release: &str) -> Answer<Option<Revision>> {
    let is_in_config_maps = std::env::var("HELM_DRIVER").is_ok_and(|driver| driver.starts_with("configmap"));
    let (kind, plural) = if is_in_config_maps { ("ConfigMap", "configmaps") } else { ("Secret", "secrets") };
    let storage = Resource::new(["", "v1", kind, plural], true);
    // Helm starts from the last revision that was deployed, and only if there is none from a failed one.
    for status in ["deployed", "failed,superseded"] {
        let revisions =
            match reader.list(&storage, namespace, &format!("owner=helm,name={release},status in ({status})")).await? {
                Ok(revisions) => revisions,
                Err(unread) => {
                    return Ok(Err(Unread {
                        remedy: "Grant that permission, or give its manifest with --previous.".into(),
                        ..unread
                    }));
                }
            };
        // They are named sh.helm.release.v1.NAME.vREVISION.
        let number = |name: &str| name.rsplit_once(".v").and_then(|(_, number)| number.parse::<u64>().ok());
        if let Some(last) = revisions.iter().max_by_key(|revision| number(&revision.name)) {
            return Ok(revision_in(&last.json, !is_in_config_maps).map(Some).ok_or_else(|| Unread {
                cause: format!("the {kind} {} holds no release that can be read", last.name),
                remedy: "Give its manifest with --previous.".into(),
            }));
        }
    }
    Ok(Ok(None))
}

fn revision_in(stored: &str, is_secret: bool) -> Option<Revision> {
    let stored: Value = serde_json::from_str(stored).ok()?;
    let value = stored["data"]["release"].as_str()?;
    let encoded = if is_secret { BASE64_STANDARD.decode(value).ok()? } else { value.into() };
    let (compressed, mut release) = (BASE64_STANDARD.decode(encoded).ok()?, Vec::new());
    flate2::read::GzDecoder::new(compressed.as_slice()).take(LARGEST_RELEASE).read_to_end(&mut release).ok()?;
    let release: Value = serde_json::from_slice(&release).ok()?;
    let applier = if release["apply_method"] == "ssa" { Applier::Helm4 } else { Applier::Helm3 };
    // A chart without templates has no manifest.
    Some(Revision { manifest: release["manifest"].as_str().unwrap_or_default().into(), applier })
}
