//! Reads CustomResourceDefinitions: their versions, the nodes of their schemas, and whether the rules can use them.

use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;

use crate::shape::Shape;
use crate::write::Write;

/// One version of a CRD.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    spec: Json<'a>,
    version: Json<'a>,
}

impl<'a> Definition<'a> {
    /// Selects a version of a CRD. Returns `None` if it has no version of that name.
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

    /// Every version of the same CRD.
    pub fn all_versions(self) -> impl Iterator<Item = Self> + Clone {
        self.spec.get("versions").items().iter().map(move |&version| Self { version, ..self })
    }

    /// The name of this version.
    pub fn version(self) -> &'a str {
        self.version.get("name").text()
    }

    /// The shape of the whole object.
    pub fn shape(self) -> Shape<'a> {
        Shape::of_root_schema(self.version.at("schema.openAPIV3Schema"))
    }

    /// The CRD's `spec`, which may hold only the parts that were looked up.
    pub fn spec(self) -> Json<'a> {
        self.spec
    }

    /// The kind that the CRD defines.
    pub fn kind(self) -> &'a str {
        self.spec.at("names.kind").text()
    }

    /// Whether this version has the status subresource.
    pub fn has_status(self) -> bool {
        self.version.at("subresources.status").is_set()
    }

    /// The path of the field that the scale subresource shows as `spec.replicas`.
    pub fn replicas_path(self) -> Option<&'a str> {
        self.version.at("subresources.scale.specReplicasPath").as_text()
    }

    /// Whether the server prunes undeclared fields. It does, unless a CRD created through `v1beta1` still has that off.
    pub fn prunes(self) -> bool {
        !self.spec.get("preserveUnknownFields").is_true()
    }
}

/// Returns the last of `crds` that defines the kind that is written.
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
    /// The steps from the parent node to the child node, within the CRD itself.
    pub(crate) fn steps(self) -> Vec<Step<'a>> {
        match self {
            Self::Property(name) => vec![Step::Key("properties"), Step::Key(name)],
            Self::Values => vec![Step::Key("additionalProperties")],
            Self::Items => vec![Step::Key("items")],
        }
    }

    /// Extends the path of the parent's values in an object to the path of the child's values.
    pub fn after(self, parent: &str) -> String {
        match self {
            Self::Property(name) if parent.is_empty() => shorten(name, 400),
            Self::Property(name) => format!("{parent}.{}", shorten(name, 400)),
            Self::Values | Self::Items => format!("{parent}[*]"),
        }
    }

    /// Returns the child node at this edge, exactly as the CRD declares it.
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

/// Returns the direct children of a schema node.
pub(crate) fn children(parent: Shape<'_>) -> impl Iterator<Item = (Edge<'_>, Shape<'_>)> {
    let nested = [Edge::Values, Edge::Items].map(|edge| (edge, edge.follow(parent)));
    let named = parent.fields().map(|(name, child)| (Edge::Property(name), child));
    named.chain(nested).filter(|(_, child)| child.schema().is_set())
}

/// What makes a CRD unusable.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path} must be {expected}")]
pub struct CrdError {
    /// The path of the fault in the CRD.
    pub path: String,
    /// What the value must be.
    pub expected: &'static str,
}

impl CrdError {
    /// Describes a fault at the dotted keys `rest` under `path`.
    fn new(path: &Path<'_>, rest: &str, expected: &'static str) -> Self {
        Self { path: shorten(&path.join(&Path::of(rest).0).to_string(), 200), expected }
    }
}

/// Checks everything in a CRD that the rules rely on.
pub fn check(crd: Json<'_>) -> Result<(), CrdError> {
    let root = Path::default();
    for (key, expected) in [("kind", "CustomResourceDefinition"), ("apiVersion", "apiextensions.k8s.io/v1")] {
        if crd.get(key).text() != expected {
            return Err(CrdError::new(&root, key, expected));
        }
    }
    for name in ["spec.group", "spec.names.kind", "spec.names.plural"] {
        if crd.at(name).text().is_empty() {
            return Err(CrdError::new(&root, name, "a name"));
        }
    }
    if crd.at("spec.versions").items().is_empty() {
        return Err(CrdError::new(&root, "spec.versions", "a list of at least one version"));
    }
    crd.at("spec.versions").items().iter().enumerate().try_for_each(|(index, version)| {
        let path = Path::of("spec.versions").join(&[Step::Index(index)]);
        if version.get("name").text().is_empty() {
            return Err(CrdError::new(&path, "name", "a name"));
        }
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
pub fn check_node(shape: Shape<'_>, path: &Path<'_>) -> Result<(), CrdError> {
    if !shape.schema().is_map() {
        return Err(CrdError::new(path, "", "a schema"));
    }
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
        if holds { Ok(()) } else { Err(CrdError::new(path, keyword, expected)) }
    })
}
