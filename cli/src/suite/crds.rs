//! A cache of the cluster's CRDs. Each is kept until the webhook sees a write to it.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use hyper::StatusCode;
use hyper::body::Bytes;
use serde::Deserialize;

use super::mutex::locked;
use crate::cluster::connect::{Api, CRDS, Failure, parse};

/// One state of a CRD's spec.
#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
pub struct Revision {
    pub uid: String,
    pub generation: i64,
}

#[derive(Default)]
pub struct Crds {
    known: Mutex<HashMap<String, (Revision, Bytes)>>,
    /// Revisions that a write has replaced. Admission runs before the write is stored, so a look-up just after it may
    /// still fetch the old revision. Removing the CRD from the cache would therefore not be enough.
    outdated: Mutex<HashSet<Revision>>,
}

impl Crds {
    pub fn mark_outdated(&self, revision: Revision) {
        locked(&self.outdated).insert(revision);
    }

    /// Returns the CRD as JSON, or `None` if the cluster has none of that name.
    pub async fn get(&self, api: &Api, name: &str) -> Result<Option<Bytes>, Failure> {
        #[derive(Deserialize)]
        struct Crd {
            metadata: Revision,
        }
        let known = locked(&self.known).get(name).cloned();
        if let Some((revision, crd)) = known
            && !locked(&self.outdated).contains(&revision)
        {
            return Ok(Some(crd));
        }
        let crd = match api.get(&format!("{CRDS}/{name}")).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => return Ok(None),
            answer => answer?,
        };
        let revision = parse::<Crd>(&crd)?.metadata;
        locked(&self.known).insert(name.into(), (revision, crd.clone()));
        Ok(Some(crd))
    }
}
