//! Finds a request's CRD in the settings or the cluster, asking for and parsing no more than is needed. It also finds
//! the object behind a Scale or a Binding.

use write_guard_server::crd::{self, CrdError, Definition};
use write_guard_server::kinds;
use write_guard_server::write::Write;
use write_guard_value::json::{Arena, Json, MAX_DEPTH, zip_members};
use write_guard_value::path::Path;
use write_guard_value::text::shorten;
use write_guard_value::time::Nanos;

/// The largest payload, and the largest CRD from the cluster, that is checked.
pub(crate) const MAX_BYTES: usize = 8 << 20;

/// The world outside the write.
pub trait Surroundings {
    /// Returns the time, if the clock can be read.
    fn now(&self) -> Option<Nanos>;

    /// Returns a CRD as JSON, with the schemas of at least `parts`. `changed` names the members of the spec that the
    /// write changes. Returns `None` if there is no such CRD, or no cluster to ask.
    fn crd(&self, _name: &str, _parts: Parts, _changed: &[&str]) -> Result<Option<Vec<u8>>, LookupError> {
        Ok(None)
    }

    /// Returns the stored object behind a Scale or a Binding as JSON. The error is a clause without a full stop.
    fn parent(&self, _parent: &Parent<'_>) -> Result<Vec<u8>, String> {
        Err("there is no cluster to ask".into())
    }
}

/// Names the object that a Scale or a Binding changes.
#[derive(Clone, Copy, Debug)]
pub struct Parent<'a> {
    /// The API group, which is empty for the core group.
    pub group: &'a str,
    /// The API version, without the group.
    pub version: &'a str,
    /// The kind.
    pub kind: &'a str,
    /// The plural resource name.
    pub resource: &'a str,
    /// The namespace, which is empty for a cluster-scoped object.
    pub namespace: &'a str,
    /// The name.
    pub name: &'a str,
}

impl Parent<'_> {
    /// The group and the version, as in an object's `apiVersion`.
    pub fn api_version(&self) -> String {
        kinds::api_version(self.group, self.version)
    }
}

/// The top-level members whose schemas a rule needs. A look-up asks for no others, because a CRD can be very large.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Parts(u8);

impl Parts {
    /// No schema, but only the names and the subresources.
    pub const NONE: Self = Self(0);
    /// The schema of `spec`, with only those of its members that the write changes.
    pub const SPEC_CHANGES: Self = Self(1);
    /// The schema of `spec`.
    pub const SPEC: Self = Self(3);
    /// The schema of `status`.
    pub const STATUS: Self = Self(4);
    /// The whole schema.
    pub const ALL: Self = Self(15);

    /// The parts that describe these top-level members.
    pub fn of<'k>(members: impl IntoIterator<Item = &'k str>) -> Self {
        let part = |member| match member {
            "apiVersion" | "kind" | "metadata" => Self::NONE,
            "spec" => Self::SPEC,
            "status" => Self::STATUS,
            _ => Self::ALL,
        };
        Self(members.into_iter().fold(0, |all, member| all | part(member).0))
    }

    /// The same parts, for a rule that looks only at what a write changes.
    pub(crate) fn for_changes_in(self, write: &Write<'_>) -> Self {
        let is_narrow = self != Self::ALL && self.include(Self::SPEC) && changed_in_spec(write).is_some();
        if is_narrow { Self(self.0 & !Self::SPEC.0 | Self::SPEC_CHANGES.0) } else { self }
    }

    /// Whether all of `other` are among these.
    pub fn include(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// Names the members of the spec that an update changes or removes. Returns `None` if all of the spec's schema is needed
/// or no dearer: a member that is added may clash with any other, and a field mask cannot name a key with a dot.
fn changed_in_spec<'a>(write: &Write<'a>) -> Option<Vec<&'a str>> {
    const MOST: usize = 16;
    let (old, new) = (write.old.get("spec"), write.new.get("spec"));
    (write.origin.has_deadline() && old.is_map() && new.is_map()).then_some(())?;
    let changed = zip_members(old, new).filter(|(_, old, new)| !old.is_plainly_equal(*new)).take(MOST + 1);
    let names = changed.map(|(key, old, _)| Some(key).filter(|key| old.is_set() && !key.contains('.')));
    names.collect::<Option<Vec<_>>>().filter(|names| names.len() <= MOST)
}

/// Why a CRD that may exist could not be used.
#[derive(Clone, Debug)]
pub struct LookupError {
    /// What went wrong, as a clause without a full stop.
    pub problem: String,
    /// What to do, in whole sentences.
    pub remedy: &'static str,
    /// Whether the CRD is sound, but does not have the write's version.
    pub lacks_version: bool,
}

impl LookupError {
    /// The error for a CRD that could not be fetched.
    pub fn new(problem: String, remedy: &'static str) -> Self {
        Self { problem, remedy, lacks_version: false }
    }

    fn unusable(problem: String) -> Self {
        Self::new(problem, "Give a sound, smaller copy in the crds setting.")
    }
}

impl From<CrdError> for LookupError {
    fn from(cause: CrdError) -> Self {
        Self::unusable(format!("the CRD is malformed: {cause}"))
    }
}

/// Remembers a request's look-up, so that its rules share one.
#[derive(Clone, Default)]
pub(crate) struct Lookup<'a> {
    known: Option<(Parts, Option<Definition<'a>>)>,
    pub error: Option<LookupError>,
}

impl<'a> Lookup<'a> {
    /// Goes back to an earlier state if a look-up has failed since then.
    pub fn forget_failure_since(&mut self, earlier: Self) {
        if self.error.is_some() {
            *self = earlier;
        }
    }

    pub fn get(
        &mut self,
        arena: &'a Arena,
        write: &Write<'a>,
        given: &[Json<'a>],
        host: &dyn Surroundings,
        parts: Parts,
    ) -> Option<Definition<'a>> {
        match self.known {
            Some((have, definition)) if definition.is_none() || have.include(parts) => definition,
            _ => {
                let parts = Parts(parts.0 | self.known.map_or(0, |(have, _)| have.0));
                let crd = find(arena, write, given, host, parts);
                let found = crd.and_then(|crd| crd.map(|crd| version_in(crd, write, parts)).transpose());
                let found = found.map_err(|error| self.error = Some(error)).unwrap_or_default();
                self.known = Some((parts, found));
                found
            }
        }
    }
}

fn find<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    given: &[Json<'a>],
    host: &dyn Surroundings,
    parts: Parts,
) -> Result<Option<Json<'a>>, LookupError> {
    if let Some(crd) = crd::defining(given, write) {
        return Ok(Some(crd));
    }
    let changed = changed_in_spec(write).unwrap_or_default();
    let Some(answer) = host.crd(&format!("{}.{}", write.resource, write.group), parts, &changed)? else {
        return Ok(None);
    };
    parsed(arena, &answer).map(Some).map_err(|cause| LookupError::unusable(format!("the CRD {cause}")))
}

/// Looks up the stored object behind a Scale or a Binding, which has this kind.
pub(crate) fn parent<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    kind: &str,
    host: &dyn Surroundings,
) -> Result<Json<'a>, String> {
    let Write { group, namespace, name, .. } = *write;
    if kind.is_empty() {
        return Err(format!("no CRD tells the kind of {}", shorten(write.resource, 63)));
    }
    let (version, resource) =
        (write.request.at("resource.version").text(), if write.is_binding() { "pods" } else { write.resource });
    let answer = host.parent(&Parent { group, version, kind, resource, namespace, name })?;
    let stored = parsed(arena, &answer).map_err(|cause| format!("the stored object {cause}"))?;
    stored.is_map().then_some(stored).ok_or_else(|| "the look-up has returned no object".into())
}

/// Reads the answer to a look-up. The error follows the name of what was looked up.
fn parsed<'a>(arena: &'a Arena, answer: &[u8]) -> Result<Json<'a>, String> {
    if answer.len() > MAX_BYTES {
        return Err("is larger than 8 MiB".into());
    }
    let text = simdutf8::compat::from_utf8(answer).map_err(|cause| format!("cannot be read: {cause}"))?;
    let skimmed = arena.skim(arena.text(text)).map_err(|cause| format!("cannot be read: {cause}"))?;
    if skimmed.depth > MAX_DEPTH { Err(format!("nests deeper than {MAX_DEPTH} levels")) } else { Ok(skimmed.root) }
}

fn version_in<'a>(crd: Json<'a>, write: &Write<'a>, parts: Parts) -> Result<Definition<'a>, LookupError> {
    if crd.at("spec.versions").items().is_empty() {
        return Err(CrdError { path: "spec.versions".into(), expected: "a list of versions" }.into());
    }
    // A Scale carries its own version, not the resource's.
    let version =
        if write.subresource == "scale" { write.request.at("resource.version").text() } else { write.version };
    let definition = Definition::new(crd, version).ok_or_else(|| LookupError {
        problem: format!("the CRD has no version {}", shorten(version, 40)),
        remedy: "If the CRD comes from the crds setting, update it there.",
        lacks_version: true,
    })?;
    if parts != Parts::NONE && definition.prunes() {
        crd::check_node(definition.shape(), &Path::of("openAPIV3Schema"))?;
    }
    Ok(definition)
}
