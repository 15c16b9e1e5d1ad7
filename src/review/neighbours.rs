//! What the rules may ask about the other objects of a deployment, and about its cluster.

use crate::review::crd_upgrade::Instance;
use crate::server::apply::course::Side;
use crate::value::json::Json;

/// The other objects that bear on one.
pub trait Neighbours<'a> {
    /// The StorageClass of this name, or without a name the default one. NEW's wins over OLD's.
    fn storage_class(&self, name: Option<&str>) -> Option<Json<'a>>;
    /// The old objects of a kind.
    fn objects_of(&self, group: &str, kind: &str) -> Vec<Instance<'_>>;
    /// Whether [`Self::objects_of`] gives all that are stored.
    fn is_complete(&self) -> bool;
    /// Whether OLD would show a CRD that is in a chart's `crds/`.
    fn shows_crds_folder(&self) -> bool;
    /// Whether nothing of the deployment is there yet.
    fn is_first_install(&self) -> bool;
    /// The CRD in NEW that brings this version of a kind, unless something shows that it is served already.
    fn new_crd_for(&self, group: &str, version: &str, kind: &str) -> Option<Side<'a>>;
    /// What is known of a namespace.
    fn namespace(&self, name: &str) -> Namespace<'a>;
}

/// What is known of a namespace before a deployment.
pub enum Namespace<'a> {
    /// It is there.
    Present,
    /// NEW has this manifest for it, and nothing shows that it is there.
    InNew(Side<'a>),
    /// The cluster does not have it.
    Missing,
    /// The cluster is deleting it.
    Terminating,
    /// Nothing tells.
    Unknown,
}
