//! The manifest from which Helm would upgrade a release.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use write_guard_forecast::appliers::tool::Applier;

use super::reader::{Answer, Item, Reader, Resource, Unread};

/// Helm stores at most 1 MiB, compressed.
const LARGEST_RELEASE: u64 = 256 << 20;

pub struct Revision {
    pub manifest: String,
    /// The one that merges as this revision was applied.
    pub applier: Applier,
}

/// Helm's records of a release, as `HELM_DRIVER` keeps them.
struct Records<'r> {
    reader: &'r Reader,
    storage: Resource,
    namespace: &'r str,
    release: &'r str,
}

impl<'r> Records<'r> {
    fn of(reader: &'r Reader, namespace: &'r str, release: &'r str) -> Self {
        let is_in_config_maps = std::env::var("HELM_DRIVER").is_ok_and(|driver| driver.starts_with("configmap"));
        let (kind, plural) = if is_in_config_maps { ("ConfigMap", "configmaps") } else { ("Secret", "secrets") };
        Self { reader, storage: Resource::new(["", "v1", kind, plural], true), namespace, release }
    }

    /// The last revision that has one of these statuses, with its number.
    async fn last(&self, statuses: &str) -> Answer<Option<(u64, Item)>> {
        let selector = format!("owner=helm,name={},status in ({statuses})", self.release);
        // They are named sh.helm.release.v1.NAME.vREVISION.
        let numbered = |item: Item| Some((item.name.rsplit_once(".v")?.1.parse().ok()?, item));
        let listed = self.reader.list(&self.storage, self.namespace, &selector).await?;
        Ok(listed.map(|items| items.into_iter().filter_map(numbered).max_by_key(|(number, _)| *number)))
    }
}

/// The number of the revision that the next deployment makes.
pub async fn next_revision(reader: &Reader, namespace: &str, release: &str) -> Answer<u64> {
    // A release that has been deployed has one such record, and only failed ones can follow that.
    let last = Records::of(reader, namespace, release).last("deployed,failed").await?;
    Ok(last.map(|last| last.map_or(1, |(number, _)| number + 1)))
}

/// `None` if there is no such release, so that the deployment installs it.
pub async fn last_revision(reader: &Reader, namespace: &str, release: &str) -> Answer<Option<Revision>> {
    let records = Records::of(reader, namespace, release);
    // Helm starts from the last revision that was deployed, and only if there is none from a failed one.
    for statuses in ["deployed", "failed,superseded"] {
        match records.last(statuses).await? {
            Ok(None) => {}
            Ok(Some((_, last))) => {
                let kind = &records.storage.kind;
                return Ok(revision_in(&last.json, kind == "Secret").map(Some).ok_or_else(|| {
                    Unread::new(
                        format!("the {kind} {} holds no release that can be read", last.name),
                        "Give its manifest with --previous.",
                    )
                }));
            }
            Err(unread) if unread.is_forbidden => {
                return Ok(Err(Unread {
                    remedy: "Grant that permission, or give its manifest with --previous.".into(),
                    ..unread
                }));
            }
            Err(unread) => return Ok(Err(unread)),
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
