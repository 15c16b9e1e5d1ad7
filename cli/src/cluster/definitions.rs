//! The CRDs that a cluster has for some manifests' kinds.

use std::collections::{BTreeMap, HashMap};

use write_guard_policy::report::Words;
use write_guard_server::kinds::is_builtin_group;

use super::connect::Failure;
use super::discovery::Served;
use super::reader::{ReadFailure, Reader};
use super::resource::Resource;
use crate::input::{CLUSTER_NAME, Input, Object};

pub struct Definitions {
    pub crds: Input,
    pub(super) served: Served,
    /// Why a CRD could not be read, by its name.
    unread: HashMap<String, ReadFailure>,
}

impl Definitions {
    pub(super) async fn read(reader: &Reader, objects: &[Object]) -> Result<Self, Failure> {
        let served = Served::discover(reader, objects.iter()).await?;
        let custom = served.resources().filter(|resource| !is_builtin_group(&resource.group));
        let names: BTreeMap<_, _> = custom.map(|resource| (resource, resource.full_name())).collect();
        let (found, unread) =
            reader.get_all(&Resource::crds(), "", names.values().map(String::as_str).collect()).await?;
        let unread = unread.into_iter().map(|(name, why)| (name.to_owned(), why)).collect();
        Ok(Self { crds: Input::from_texts(CLUSTER_NAME, Resource::crds().pages_of(&found)), served, unread })
    }

    /// Says why the cluster gave no CRD for an object's kind, if it knows.
    pub fn why_no_crd(&self, object: &Object) -> Option<Words> {
        let why = match self.served.of(object) {
            Ok(Some(resource)) => self.unread.get(&resource.full_name())?,
            Err(why) => why,
            Ok(None) => {
                let problem = format!("the cluster does not serve {} in {}", object.kind, object.group);
                return Some((
                    problem,
                    "Install its CRD first; or, if something else will, give it with --crds.".into(),
                ));
            }
        };
        Some((
            format!("its CRD is not known, as {}", why.cause),
            format!("{} Or give the CRD with --crds.", why.remedy),
        ))
    }
}
