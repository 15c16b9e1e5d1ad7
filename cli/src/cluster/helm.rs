//! Reads Helm's records of a release, to learn what Helm would upgrade from.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::read::GzDecoder;
use kube::discovery::Scope;
use serde_json::Value;
use write_guard_forecast::appliers::tool::Applier;

use super::reader::{Answer, ReadFailure, Reader};
use super::resource::{Item, Resource};

/// A limit on unpacking that no real release reaches, since Helm stores at most 1 MiB.
const MAX_RELEASE_BYTES: u64 = 256 << 20;

pub struct Revision {
    pub manifest: String,
    /// The applier that merges in the way that this revision was applied.
    pub applier: Applier,
}

/// Where Helm keeps its records.
#[derive(Clone, Copy)]
enum Driver {
    Secret,
    ConfigMap,
}

impl Driver {
    fn from_environment() -> Self {
        match std::env::var("HELM_DRIVER") {
            Ok(driver) if driver.starts_with("configmap") => Self::ConfigMap,
            _ => Self::Secret,
        }
    }

    fn resource(self) -> Resource {
        let (kind, plural) = match self {
            Self::Secret => ("Secret", "secrets"),
            Self::ConfigMap => ("ConfigMap", "configmaps"),
        };
        Resource::new(["", "v1", kind, plural], Scope::Namespaced)
    }
}

/// The records of one release, one for each revision.
struct Records<'r> {
    reader: &'r Reader,
    driver: Driver,
    namespace: &'r str,
    release: &'r str,
}

impl<'r> Records<'r> {
    fn of(reader: &'r Reader, namespace: &'r str, release: &'r str) -> Self {
        Self { reader, driver: Driver::from_environment(), namespace, release }
    }

    /// Returns the number and the record of the last revision that has one of these statuses.
    async fn last(&self, statuses: &str) -> Answer<Option<(u64, Item)>> {
        let selector = format!("owner=helm,name={},status in ({statuses})", self.release);
        let listed = self.reader.list(&self.driver.resource(), self.namespace, &selector).await?;
        Ok(listed.map(|records| records.into_iter().filter_map(with_number).max_by_key(|(number, _)| *number)))
    }
}

/// Takes the revision's number from a record's name, which is `sh.helm.release.v1.NAME.vREVISION`.
fn with_number(record: Item) -> Option<(u64, Item)> {
    let (_, number) = record.name.rsplit_once(".v")?;
    Some((number.parse().ok()?, record))
}

/// Returns the number of the revision that the next deployment makes.
pub async fn next_revision(reader: &Reader, namespace: &str, release: &str) -> Answer<u64> {
    // Superseded revisions need not be read: they all come before the deployed one.
    let last = Records::of(reader, namespace, release).last("deployed,failed").await?;
    Ok(last.map(|last| last.map_or(1, |(number, _)| number + 1)))
}

/// Returns the revision that Helm would upgrade from, or `None` if the deployment installs the release.
pub async fn last_revision(reader: &Reader, namespace: &str, release: &str) -> Answer<Option<Revision>> {
    let records = Records::of(reader, namespace, release);
    // Helm starts from the last revision that was deployed, and from a failed one only if there is none.
    for statuses in ["deployed", "failed,superseded"] {
        let record = match records.last(statuses).await? {
            Ok(Some((_, record))) => record,
            Ok(None) => continue,
            Err(mut failure) => {
                if failure.is_forbidden {
                    failure.remedy = "Grant that permission, or give its manifest with --previous.".into();
                }
                return Ok(Err(failure));
            }
        };
        let Some(revision) = decode(&record, records.driver) else {
            let kind = records.driver.resource().kind;
            let cause = format!("the {kind} {} holds no release that can be read", record.name);
            return Ok(Err(ReadFailure::new(cause, "Give its manifest with --previous.")));
        };
        return Ok(Ok(Some(revision)));
    }
    Ok(Ok(None))
}

/// Helm stores a release as JSON, compressed and then encoded in base64. A Secret adds its own layer of base64.
fn decode(record: &Item, driver: Driver) -> Option<Revision> {
    let record: Value = serde_json::from_str(&record.json).ok()?;
    let data = record["data"]["release"].as_str()?;
    let encoded = match driver {
        Driver::Secret => BASE64_STANDARD.decode(data).ok()?,
        Driver::ConfigMap => data.into(),
    };
    let compressed = BASE64_STANDARD.decode(encoded).ok()?;
    let mut json = Vec::new();
    GzDecoder::new(compressed.as_slice()).take(MAX_RELEASE_BYTES).read_to_end(&mut json).ok()?;
    let release: Value = serde_json::from_slice(&json).ok()?;
    let applier = if release["apply_method"] == "ssa" { Applier::Helm4 } else { Applier::Helm3 };
    // A chart without templates has no manifest.
    Some(Revision { manifest: release["manifest"].as_str().unwrap_or_default().into(), applier })
}
