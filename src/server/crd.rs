//! CustomResourceDefinitions: one version of one, the nodes of its schema, and whether it can be used.

use crate::server::shape::Shape;
use crate::server::write::Write;
use crate::value::json::Json;
use crate::value::path::{Path, Step};
use crate::value::text::shorten;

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

    /// Another version of the same CRD.
    pub fn in_version(self, name: &str) -> Option<Self> {
        Some(Self { version: self.spec.get("versions").item_with("name", name), ..self })
            .filter(|other| other.version.is_set())
    }

    /// The shape of the whole object.
    pub fn shape(self) -> Shape<'a> {
        Shape::of_root_schema(self.version.at("schema.openAPIV3Schema"))
    }

    /// The CRD's `spec`, as far as it was looked up.
    pub fn spec(self) -> Json<'a> {
        self.spec
    }

    /// As in an object's `kind:`.
    pub fn kind(self) -> &'a str {
        self.spec.at("names.kind").text()
    }

    /// Whether this version has the status subresource.
    pub fn has_status(self) -> bool {
        self.version.at("subresources.status").is_set()
    }

    /// The field behind a Scale's `spec.replicas`.
    pub fn replicas_path(self) -> Option<&'a str> {
        self.version.at("subresources.scale.specReplicasPath").as_text()
    }

    /// False for a CRD that was made through `v1beta1` and still has pruning off.
    pub fn prunes(self) -> bool {
        !self.spec.get("preserveUnknownFields").is_true()
    }
}

/// Of `crds`, the last that defines what is written.
pub fn defining<'a>(crds: &[Json<'a>], write: &Write<'a>) -> Option<Json<'a>> {
    crds.iter().copied().rfind(|crd| {
        let names = crd.at("spec.names");
        crd.at("spec.group").text() == write.group
            && (names.get("plural").text() == write.resource
                || write.subresource != "scale" && names.get("kind").text() == write.kind)
    })
}

/// How a node of a schema is reached from its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge<'a> {
    /// One of `properties`.
    Property(&'a str),
    /// `additionalProperties`.
    Values,
    /// `items`.
    Items,
}

impl<'a> Edge<'a> {
    /// The steps within the CRD.
    pub fn steps(self) -> Vec<Step<'a>> {
        match self {
            Self::Property(name) => vec![Step::Key("properties"), Step::Key(name)],
            Self::Values => vec![Step::Key("additionalProperties")],
            Self::Items => vec![Step::Key("items")],
        }
    }

    /// The path of the child's values, after the path of the parent's.
    pub fn after(self, parent: &str) -> String {
        match self {
            Self::Property(name) if parent.is_empty() => shorten(name, 400),
            Self::Property(name) => format!("{parent}.{}", shorten(name, 400)),
            Self::Values | Self::Items => format!("{parent}[*]"),
        }
    }

    /// The node at this edge, as the CRD writes it.
    pub fn follow(self, parent: Shape<'a>) -> Shape<'a> {
        Shape::of_schema(match self {
            Self::Property(name) => parent.keyword("properties").get(name),
            Self::Values => {
                Some(parent.keyword("additionalProperties")).filter(|node| node.is_map()).unwrap_or_default()
            }
            Self::Items => parent.keyword("items"),
        })
    }
}

/// The nodes under one of a schema's.
pub fn children(parent: Shape<'_>) -> impl Iterator<Item = (Edge<'_>, Shape<'_>)> {
    let nested = [Edge::Values, Edge::Items].map(|edge| (edge, edge.follow(parent)));
    let named = parent.fields().map(|(name, child)| (Edge::Property(name), child));
    named.chain(nested).filter(|(_, child)| child.schema().is_set())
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
    let path = || shorten(&path.join(&Path::of(rest).0).to_string(), 200);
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
            node => check_nodes(Shape::of_schema(node), &path.join(&Path::of("schema.openAPIV3Schema").0)),
        }
    })
}

fn check_nodes<'a>(shape: Shape<'a>, path: &Path<'a>) -> Result<(), CrdError> {
    check_node(shape, path)?;
    children(shape).try_for_each(|(edge, child)| check_nodes(child, &path.join(&edge.steps())))
}

/// Checks the keywords of one node that the rules read.
pub(crate) fn check_node(shape: Shape<'_>, path: &Path<'_>) -> Result<(), CrdError> {
    require(shape.schema().is_map(), path, "", "a schema")?;
    shape.schema().members().iter().try_for_each(|&(keyword, value)| {
        let (holds, expected) = match keyword {
            _ if !value.is_set() => return Ok(()),
            "properties" | "items" => (value.is_map(), "a map"),
            "additionalProperties" => (matches!(value, Json::Bool(_)) || value.is_map(), "a schema or a boolean"),
            "type" => (value.as_text().is_some(), "a string"),
            "x-kubernetes-preserve-unknown-fields" => (matches!(value, Json::Bool(_)), "a boolean"),
            "x-kubernetes-list-map-keys" => (value.is_list(), "a list"),
            "x-kubernetes-validations" => (
                value.is_list() && value.items().iter().all(|rule| rule.get("rule").as_text().is_some()),
                "a list of rules",
            ),
            _ => return Ok(()),
        };
        require(holds, path, keyword, expected)
    })
}
