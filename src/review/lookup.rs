//! Finds a request's CRD in the settings or the cluster, asking for and parsing no more than is needed.

use crate::kubewarden::admission::MAX_BYTES;
use crate::review::context::Review;
use crate::server::crd::{CrdError, Definition};
use crate::value::json::{Arena, Json, Plan};
use crate::value::path::Path;
use crate::value::text::shorten;

/// The top-level members whose schemas are wanted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Parts(u8);

impl Parts {
    /// Names and subresources only.
    pub const NONE: Self = Self(0);
    const SPEC: Self = Self(1);
    const STATUS: Self = Self(2);
    pub const ALL: Self = Self(7);

    pub fn of<'k>(members: impl IntoIterator<Item = &'k str>) -> Self {
        let part = |member| match member {
            "apiVersion" | "kind" | "metadata" => Self::NONE,
            "spec" => Self::SPEC,
            "status" => Self::STATUS,
            _ => Self::ALL,
        };
        Self(members.into_iter().fold(0, |all, member| all | part(member).0))
    }

    fn include(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    fn field_masks(self) -> Vec<&'static str> {
        macro_rules! in_schema {
            ($($keyword:literal),+) => { &[$(concat!("spec.versions.schema.openAPIV3Schema.", $keyword)),+] };
        }
        let schema: &[&[&str]] = match self {
            Self::NONE => &[],
            Self::ALL => &[&["spec.versions.schema"]],
            _ => &[
                in_schema!(
                    "type",
                    "additionalProperties",
                    "x-kubernetes-preserve-unknown-fields",
                    "x-kubernetes-validations"
                ),
                if self.include(Self::SPEC) { in_schema!("properties.spec") } else { &[] },
                if self.include(Self::STATUS) { in_schema!("properties.status") } else { &[] },
            ],
        };
        let always =
            ["spec.names.kind", "spec.preserveUnknownFields", "spec.versions.name", "spec.versions.subresources"];
        always.into_iter().chain(schema.iter().flat_map(|masks| masks.iter().copied())).collect()
    }
}

/// Why a CRD that may exist could not be used.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum LookupError {
    #[error("the policy may not look up CRDs")]
    NotGranted,
    #[error("the policy server's service account may not read CRDs")]
    Forbidden,
    #[error("looking up the CRD failed: {0}")]
    Failed(String),
    #[error("the CRD is larger than 8 MiB")]
    TooLarge,
    #[error("the CRD cannot be read: {0}")]
    Unreadable(String),
    #[error("the CRD is malformed: {0}")]
    Malformed(#[from] CrdError),
    #[error("the CRD has no version {0}")]
    NoVersion(String),
}

impl LookupError {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::NotGranted => {
                "List CustomResourceDefinition in contextAwareResources (kwctl: --allow-context-aware), or give it in crds."
            }
            Self::Forbidden => {
                "Grant it get on customresourcedefinitions.apiextensions.k8s.io with an RBAC ClusterRole."
            }
            Self::Failed(_) => "If this persists, give the CRD in the crds setting.",
            Self::NoVersion(_) => "If the CRD comes from the crds setting, update it there.",
            Self::TooLarge | Self::Unreadable(_) | Self::Malformed(_) => {
                "Give a sound, smaller copy in the crds setting."
            }
        }
    }
}

/// What has been found out during one request.
#[derive(Default)]
pub(crate) struct Lookup<'a> {
    known: Option<(Parts, Option<Definition<'a>>)>,
    pub error: Option<LookupError>,
}

impl<'a> Lookup<'a> {
    pub fn get(&mut self, review: &Review<'_, 'a>, parts: Parts, objects: &[Json<'a>]) -> Option<Definition<'a>> {
        match self.known {
            Some((have, definition)) if definition.is_none() || have.include(parts) => definition,
            _ => {
                let parts = Parts(parts.0 | self.known.map_or(0, |known| known.0.0));
                let found = find(review, parts, review.arena.slice(objects)).unwrap_or_else(|error| {
                    self.error = Some(error);
                    None
                });
                self.known = Some((parts, found));
                found
            }
        }
    }
}

fn find<'a>(
    review: &Review<'_, 'a>,
    parts: Parts,
    objects: &'a [Json<'a>],
) -> Result<Option<Definition<'a>>, LookupError> {
    let (arena, write) = (review.arena, review.write);
    let guide = |at| Guide { arena, at, values: objects };
    let unreadable = |error: &dyn std::fmt::Display| LookupError::Unreadable(error.to_string());
    let is_given = |crd: &&Json<'a>| {
        let names = crd.at("spec.names");
        crd.at("spec.group").text() == write.group
            && (names.get("plural").text() == write.resource
                || write.subresource != "scale" && names.get("kind").text() == write.kind)
    };
    let crd = if let Some(given) = review.settings.crds.iter().rfind(is_given) {
        let versions =
            arena.read_by(given.at("spec.versions"), guide(At::Outside)).map_err(|error| unreadable(&error))?;
        arena.map([("spec", arena.with(given.get("spec"), "versions", versions))])
    } else {
        let answer = match review.host.get_crd(&format!("{}.{}", write.resource, write.group), &parts.field_masks()) {
            Ok(answer) if answer.len() > MAX_BYTES => return Err(LookupError::TooLarge),
            Ok(answer) => answer,
            Err(error) if error.contains("has not been granted access") => return Err(LookupError::NotGranted),
            Err(error) if error.to_ascii_lowercase().contains("forbidden") => return Err(LookupError::Forbidden),
            Err(error) if error.contains("Cannot find") => return Ok(None),
            Err(error) => return Err(LookupError::Failed(shorten(&error, 100))),
        };
        let text = arena.text(std::str::from_utf8(&answer).map_err(|error| unreadable(&error))?);
        arena.parse(text, guide(At::Outside)).map_err(|error| unreadable(&error))?
    };
    crate::server::crd::require(
        !crd.at("spec.versions").items().is_empty(),
        &Path::default(),
        "spec.versions",
        "a list of versions",
    )?;
    // A Scale carries its own version, not the resource's.
    let version =
        if write.subresource == "scale" { write.request.at("resource.version").text() } else { write.version };
    let definition = Definition::new(crd, version).ok_or_else(|| LookupError::NoVersion(shorten(version, 40)))?;
    if parts != Parts::NONE && definition.prunes() {
        definition.schema().check_node(&Path::of("openAPIV3Schema"))?;
    }
    Ok(Some(definition))
}

/// Parses the parts of a CRD's schemas that some objects touch, in the one pass that skips the rest.
#[derive(Clone, Copy)]
struct Guide<'a> {
    arena: &'a Arena,
    at: At,
    /// Samples of the values that the current schema describes. What they miss is parsed on demand.
    values: &'a [Json<'a>],
}

#[derive(Clone, Copy)]
enum At {
    Outside,
    Schema,
    Properties,
}

impl<'a> Guide<'a> {
    fn narrow(self, values: impl Iterator<Item = Json<'a>>) -> Option<Self> {
        const SAMPLES: usize = 8;
        // A scalar's schema is read only if a rule needs it.
        let mut values = values.filter(|value| matches!(value.read(), Json::Map(_) | Json::List(_))).peekable();
        values.peek()?;
        let mut samples = [Json::Null; SAMPLES];
        let count = samples.iter_mut().zip(values).map(|(sample, value)| *sample = value).count();
        Some(Self { at: At::Schema, values: self.arena.slice(samples.get(..count).unwrap_or_default()), ..self })
    }
}

impl Plan for Guide<'_> {
    fn member(self, key: &str) -> Option<Self> {
        let values = self.values.iter();
        match (self.at, key) {
            (At::Outside, "spec" | "versions" | "schema") => Some(self),
            (At::Outside, "openAPIV3Schema") => {
                Some(Self { at: At::Schema, ..self }).filter(|_| !self.values.is_empty())
            }
            (At::Schema, "properties") => Some(Self { at: At::Properties, ..self }),
            (At::Schema, "items") => self.narrow(values.flat_map(|list| list.items()).copied()),
            (At::Schema, "additionalProperties") => {
                self.narrow(values.flat_map(|map| map.members()).map(|member| member.1))
            }
            (At::Properties, _) => self.narrow(values.filter_map(|map| map.member(key))),
            _ => None,
        }
    }

    fn item(self) -> Option<Self> {
        matches!(self.at, At::Outside).then_some(self)
    }
}
