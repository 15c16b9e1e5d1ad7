//! The vocabulary of the table: what an entry can say of a kind.

use std::cell::LazyCell;

use crate::server::shape::Shape;
use crate::server::versions::Versions;
use crate::server::write::Write;
use crate::value::json::Json;
use crate::value::path::Path;
use crate::value::pattern::{Pattern, Visit};

/// One kind.
pub struct Kind {
    /// Empty for the core group.
    pub group: &'static str,
    /// As in `kind:`.
    pub name: &'static str,
    /// The resource under which it has `/scale`.
    pub(crate) scales_as: Option<&'static str>,
    /// The endpoints that discard part of a write. Any other stores all of it.
    pub(crate) endpoints: &'static [Endpoint],
    pub(crate) creates_with_status: bool,
    /// Whether a controller keeps `status.observedGeneration` current.
    pub(crate) observes_generation: bool,
    pub(crate) fields: &'static [Field],
    /// The way out of a refusal, unless the field has its own.
    pub(crate) remedy: &'static str,
    /// For the writes where those would fail or do harm. The first that applies wins.
    pub(super) special_remedies: &'static [Remedy],
    pub(super) unstored: &'static [Unstored],
    /// Those of its pod spec, by their paths from there.
    pub(super) unstored_in_pod: &'static [Unstored],
    /// Where it holds a pod spec, whose gated fields it then shares.
    pub pod_spec: Option<&'static str>,
    /// The paths at which the server would put what this write has there by itself.
    pub(crate) sets_itself: fn(&Write<'_>) -> Vec<&'static str>,
}

/// The main endpoint or a subresource.
pub(crate) struct Endpoint {
    pub name: &'static str,
    pub discards: &'static [&'static str],
    pub except: &'static [&'static str],
    pub discards_some: Option<Selection>,
    /// What it would store with a feature gate that is still off in the newest release.
    pub stores_behind_gate: Option<&'static str>,
    /// Whether any other endpoint that stores the same part would refuse this write.
    pub alone_accepts: fn(&Write<'_>) -> bool,
    pub versions: Versions,
}

/// Some of the values under a path.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub path: &'static str,
    pub text: &'static str,
    pub includes: for<'a> fn(&Write<'a>, &Path<'a>) -> bool,
}

/// How the values at a path may change. An entry with a longer path takes over from one with a shorter.
pub(crate) struct Field {
    pub path: &'static str,
    pub transition: Transition,
    /// `None` is every endpoint that stores the path.
    pub via: Option<&'static str>,
    pub when: Option<When>,
    pub versions: Versions,
    pub remedy: Option<&'static str>,
    /// A feature gate that allows the change, and is still off in the newest release.
    pub lifted_by: Option<&'static str>,
}

pub(crate) struct Remedy {
    pub when: &'static str,
    pub applies: for<'a> fn(&Write<'a>, &Path<'a>) -> bool,
    pub text: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) struct Transition {
    pub text: &'static str,
    /// `None` allows everything.
    pub check: Option<fn(&mut Site<'_, '_>)>,
    /// False for a check that comes on top of those with shorter paths.
    pub replaces_outer: bool,
}

/// A changed value under a transition's check.
pub(crate) struct Site<'s, 'a> {
    pub write: &'s Write<'a>,
    /// The whole object's.
    pub root: Shape<'a>,
    pub path: &'s mut Path<'a>,
    pub old: Json<'a>,
    pub new: Json<'a>,
    pub report: &'s mut Visit<'s, 'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct When {
    pub text: &'static str,
    pub holds: fn(&Write<'_>) -> bool,
}

/// A field that no endpoint stores.
pub(crate) struct Unstored {
    pub path: &'static str,
    pub cause: Cause,
    /// Whether the list item around the field goes with it.
    pub takes_item: bool,
    pub versions: Versions,
    pub when: Option<When>,
    /// `None` is every value but zero.
    pub values: Option<Values>,
    /// A value that needs no gate, and that the server loses too when it strips the one that replaces it.
    pub ungated: Option<&'static str>,
}

/// Some of the values that a field can have.
#[derive(Clone, Copy)]
pub(crate) struct Values {
    pub text: &'static str,
    pub include: for<'a> fn(&Write<'a>, Json<'a>) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A feature gate that is off by default. An object that already uses the feature keeps it.
    Gate(&'static str),
    /// An object that already has the field keeps it.
    Retired,
    /// Whatever the stored object has. The text is the reason.
    Always(&'static str),
    /// Like `Always`, but before admission, so that only a manifest shows it.
    OnArrival(&'static str),
}

fn is_under(path: &str, prefix: &str) -> bool {
    prefix == "*" || path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl Endpoint {
    /// For a path of the table.
    pub fn stores(&self, path: &str) -> bool {
        !self.discards.iter().any(|part| is_under(path, part)) || self.except.iter().any(|part| is_under(path, part))
    }

    /// Whether a change at `path`, or some of it, is stored.
    pub fn stores_change<'a>(&self, write: &Write<'a>, path: &Path<'a>) -> bool {
        let is_discarded = self.discards.iter().any(|part| *part == "*" || path.is_under(part))
            || self.discards_some.is_some_and(|some| path.is_under(some.path) && (some.includes)(write, path));
        !is_discarded || self.except.iter().any(|part| Pattern::known(part).overlaps(path))
    }
}

impl Field {
    pub fn applies_through(&self, subresource: &str, endpoint: Option<&Endpoint>) -> bool {
        self.via.map_or_else(|| endpoint.is_none_or(|endpoint| endpoint.stores(self.path)), |via| via == subresource)
    }
}

impl Unstored {
    /// Whether the writer loses something with this value.
    pub fn loses<'a>(&self, write: &Write<'a>, value: Json<'a>) -> bool {
        value.is_set() && self.values.map_or_else(|| !value.is_zero(), |values| (values.include)(write, value))
    }

    /// Whether stripping the new value leaves the field as it is stored.
    pub fn leaves_unchanged(&self, stored: Json<'_>) -> bool {
        self.ungated.is_none_or(|ungated| stored.text() != ungated)
    }

    /// Whether the object's text has the field's name at all: far cheaper than a walk to every place where it may be.
    fn may_be_in(&self, holder: Json<'_>) -> bool {
        let name = self.path.rsplit(['.', '*']).next().unwrap_or_default();
        !self.path.contains('[') || holder.may_mention(name)
    }
}

impl Kind {
    /// The way out of a refusal at `path`, by the check `field`.
    pub(crate) fn remedy_for<'a>(&self, field: &Field, write: &Write<'a>, path: &Path<'a>) -> &'static str {
        let special = self.special_remedies.iter().find(|remedy| (remedy.applies)(write, path));
        special.map(|remedy| remedy.text).or(field.remedy).unwrap_or(self.remedy)
    }

    pub(crate) fn endpoint(&self, name: &str, versions: Versions) -> Option<&'static Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.name == name && endpoint.versions.include(versions))
    }

    /// Its own unstored fields and those of its pod spec, each with the path that its own is relative to.
    pub(super) fn all_unstored(&self) -> impl Iterator<Item = (&'static str, &'static Unstored)> + Clone {
        let in_pod = self.pod_spec.into_iter().flat_map(|at| self.unstored_in_pod.iter().map(move |field| (at, field)));
        self.unstored.iter().map(|field| ("", field)).chain(in_pod)
    }

    /// The wanted fields that the server would strip from this write.
    pub(crate) fn unstored_in(
        &self,
        write: &Write<'_>,
        wanted: impl Fn(&Unstored) -> bool,
    ) -> Vec<(Pattern<'static>, &'static Unstored)> {
        let pattern = |base, field: &Unstored| Pattern([Pattern::known(base).0, Pattern::known(field.path).0].concat());
        let is_in = |object, base, field: &Unstored| {
            let mut found = false;
            pattern(base, field).changed_in_place(Json::Null, object, &mut |_, _, value| {
                found |= field.values.is_none() || field.loses(write, value);
            });
            found
        };
        let is_in_use = |cause| {
            let mut same_feature = self.all_unstored().filter(|(_, field)| field.cause == cause);
            matches!(cause, Cause::Gate(_) | Cause::Retired)
                && same_feature.any(|(base, field)| is_in(write.old, base, field))
        };
        let changed_pod = LazyCell::new(|| self.pod_spec.filter(|at| write.touches(at)).map(|at| write.new.at(at)));
        let may_be_written = |base: &str, field: &Unstored| match base {
            "" => write.touches(field.path),
            _ => changed_pod.is_some_and(|pod| field.may_be_in(pod)),
        };
        self.all_unstored()
            .filter(|(base, field)| wanted(field) && may_be_written(base, field))
            .filter(|(base, field)| {
                When::allows(field.when, write) && is_in(write.new, base, field) && !is_in_use(field.cause)
            })
            .map(|(base, field)| (pattern(base, field), field))
            .collect()
    }

    /// The object of a create, less the fields whose gates are off in all of `releases`.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn without_gated<'a>(
        &self,
        arena: &'a crate::value::json::Arena,
        create: &Write<'a>,
        releases: Versions,
    ) -> Json<'a> {
        let is_off = |field: &Unstored| {
            matches!(field.cause, Cause::Gate(_)) && field.versions.include(releases) && !field.takes_item
        };
        let mut object = create.new;
        for (pattern, field) in self.unstored_in(create, |field| is_off(field) && !releases.may_be_later()) {
            pattern.changed_in_place(Json::Null, create.new, &mut |path, _, value| {
                if field.loses(create, value) {
                    object = arena.without(object, &path.0);
                }
            });
        }
        object
    }
}

impl When {
    pub fn allows(condition: Option<Self>, write: &Write<'_>) -> bool {
        condition.is_none_or(|condition| (condition.holds)(write))
    }
}
