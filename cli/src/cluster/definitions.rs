//! The CRDs that a cluster has for some manifests' kinds.

use std::collections::{BTreeMap, HashMap};

use write_guard_policy::internal::server::kinds::is_builtin_group;

use super::SOURCE;
use super::connect::Failure;
use super::discovery::Served;
use super::reader::{Reader, Resource, Unread};
use crate::input::{Input, Object};
use crate::remark::Remark;

pub struct Definitions {
    pub crds: Input,
    pub(super) served: Served,
    /// By the CRD's name.
    unread: HashMap<String, Unread>,
}

impl Definitions {
    pub(super) async fn read(reader: &Reader, objects: &[Object]) -> Result<Self, Failure> {
        let served = Served::discover(reader, objects.iter()).await?;
        let custom = served.resources().filter(|resource| !is_builtin_group(&resource.group));
        let names: BTreeMap<_, _> = custom.map(|resource| (resource, resource.full_name())).collect();
        let (found, unread) =
            reader.get_all(&Resource::crds(), "", names.values().map(String::as_str).collect()).await?;
        let unread = unread.into_iter().map(|(name, why)| (name.to_owned(), why)).collect();
        Ok(Self { crds: Input::from_texts(SOURCE, Resource::crds().pages_of(&found)), served, unread })
    }

    /// Where an object's CRD was wanting, says why the cluster did not give it.
    pub fn explain(&self, object: &Object, remarks: &mut [Remark]) {
        for remark in remarks.iter_mut().filter(|remark| remark.lacks_crd) {
            let why = match self.served.of(object) {
                Ok(Some(resource)) => self.unread.get(&resource.full_name()),
                Ok(None) => {
                    remark.problem = format!("the cluster does not serve {} in {}", object.kind, object.group);
                    remark.remedy = "Install its CRD first; or, if something else will, give it with --crds.".into();
                    remark.lacks_crd = false;
                    None
                }
                Err(why) => Some(why),
            };
            if let Some(why) = why {
                remark.problem = format!("its CRD is not known, as {}", why.cause);
                remark.remedy = format!("{} Or give the CRD with --crds.", why.remedy);
                remark.lacks_crd = false;
            }
        }
    }
}
