//! CustomResourceDefinitions: finding one, and reading its schema.

use crate::value::json::Json;
use crate::value::path::{Path, Step};

pub use super::schema::Schema;
pub(crate) use super::schema::{Edge, RESOURCE_MEMBERS};

/// One version of a CRD.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    spec: Json<'a>,
    version: Json<'a>,
}

impl<'a> Definition<'a> {
    /// `None` if the CRD has no version of that name.
    pub fn new(crd: Json<'a>, version: &str) -> Option<Self> {
        let spec = crd.get("spec");
        Some(Self { spec, version: spec.get("versions").item_with("name", version) })
            .filter(|found| found.version.is_set())
    }

    /// The schema of the whole object.
    pub fn schema(self) -> Schema<'a> {
        Schema(self.version.at("schema.openAPIV3Schema"))
    }

    pub(crate) fn kind(self) -> &'a str {
        self.spec.at("names.kind").text()
    }

    pub(crate) fn has_status(self) -> bool {
        self.version.at("subresources.status").is_set()
    }

    /// The field behind a Scale's `spec.replicas`.
    pub(crate) fn replicas_path(self) -> Option<&'a str> {
        self.version.at("subresources.scale.specReplicasPath").as_text()
    }

    /// False for a CRD that was made through `v1beta1` and still has pruning off.
    pub(crate) fn prunes(self) -> bool {
        !self.spec.get("preserveUnknownFields").is_true()
    }
}

/// What makes a CRD unusable.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path} must be {expected}")]
pub struct CrdError {
    /// Where in the CRD.
    pub path: String,
    /// What would be right.
    pub expected: &'static str,
}

pub(crate) fn require(holds: bool, path: &Path<'_>, rest: &str, expected: &'static str) -> Result<(), CrdError> {
    let path = || crate::value::text::shorten(&path.join(&Path::of(rest).0).to_string(), 200);
    if holds { Ok(()) } else { Err(CrdError { path: path(), expected }) }
}

/// Checks all that the rules rely on in a CRD.
pub fn check(crd: Json<'_>) -> Result<(), CrdError> {
    let root = Path::default();
    require(crd.get("kind").text() == "CustomResourceDefinition", &root, "kind", "CustomResourceDefinition")?;
    require(crd.get("apiVersion").text() == "apiextensions.k8s.io/v1", &root, "apiVersion", "apiextensions.k8s.io/v1")?;
    for name in ["spec.group", "spec.names.kind", "spec.names.plural"] {
        require(!crd.at(name).text().is_empty(), &root, name, "a name")?;
    }
    require(!crd.at("spec.versions").items().is_empty(), &root, "spec.versions", "a list of at least one version")?;
    crd.at("spec.versions").items().iter().enumerate().try_for_each(|(index, version)| {
        let path = Path::of("spec.versions").join(&[Step::Index(index)]);
        require(!version.get("name").text().is_empty(), &path, "name", "a name")?;
        match version.at("schema.openAPIV3Schema") {
            Json::Null if crd.at("spec.preserveUnknownFields").is_true() => Ok(()),
            schema => check_schema(Schema(schema), &path.join(&Path::of("schema.openAPIV3Schema").0)),
        }
    })
}

fn check_schema<'a>(schema: Schema<'a>, path: &Path<'a>) -> Result<(), CrdError> {
    schema.check_node(path)?;
    schema.children().try_for_each(|(edge, child)| check_schema(child, &path.join(&edge.steps())))
}
