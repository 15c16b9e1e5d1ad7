//! The types in which the table describes a built-in kind.

use std::cell::LazyCell;

use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::{Pattern, Visit};

use crate::shape::Shape;
use crate::versions::Versions;
use crate::write::Write;

/// What the API server refuses or discards in writes to one kind.
pub struct Kind {
    /// The API group, which is empty for the core group.
    pub group: &'static str,
    /// The name, as in an object's `kind`.
    pub name: &'static str,
    /// The plural resource name, if the kind has a `/scale` subresource.
    pub scales_as: Option<&'static str>,
    /// The endpoints that discard part of a write. Any other stores all of it.
    pub endpoints: &'static [Endpoint],
    /// Whether a create stores the status that it is sent.
    pub creates_with_status: bool,
    /// Whether a controller keeps `status.observedGeneration` current.
    pub observes_generation: bool,
    /// The fields whose changes the server restricts.
    pub fields: &'static [Field],
    /// The advice after a refusal, unless the field has its own.
    pub remedy: &'static str,
    /// Advice for the writes where the usual advice would fail or do harm. The first that applies is used.
    pub(super) special_remedies: &'static [Remedy],
    /// The fields that the server does not store.
    pub(super) unstored: &'static [Unstored],
    /// The fields of its pod spec that the server does not store. Their paths start at the pod spec.
    pub(super) unstored_in_pod: &'static [Unstored],
    /// The path of its pod spec, if it has one.
    pub pod_spec: Option<&'static str>,
    /// Returns the paths at which the write sends exactly what the server would set anyway.
    pub sets_itself: fn(&Write<'_>) -> Vec<&'static str>,
}

/// The main endpoint or a subresource.
pub struct Endpoint {
    /// The subresource's name, which is empty for the main endpoint.
    pub name: &'static str,
    /// The paths whose changes it discards. `*` means the whole object.
    pub discards: &'static [&'static str],
    /// The paths under `discards` that it stores after all.
    pub(crate) except: &'static [&'static str],
    /// A path under which it discards only some changes.
    pub discards_some: Option<Selection>,
    /// A path that it would store with a feature gate that is still off in the newest release.
    pub stores_behind_gate: Option<&'static str>,
    /// Whether any other endpoint that stores the same part would refuse this write.
    pub alone_accepts: fn(&Write<'_>) -> bool,
    /// The releases in which it behaves like this.
    pub versions: Versions,
}

/// Some of the values under a path.
#[derive(Clone, Copy)]
pub struct Selection {
    /// The path under which the values lie.
    pub path: &'static str,
    /// Describes the values for the reference.
    pub text: &'static str,
    /// Whether the value at a path is one of them.
    pub includes: for<'a> fn(&Write<'a>, &Path<'a>) -> bool,
}

/// A restriction on how the values at a path may change. One with a longer path overrides one with a shorter path.
pub struct Field {
    /// The path, as a [`Pattern`].
    pub path: &'static str,
    /// The changes that are allowed.
    pub transition: Transition,
    /// The only endpoint that this applies to. With `None`, it applies to every endpoint that stores the path.
    pub via: Option<&'static str>,
    /// The condition under which this applies, if there is one.
    pub when: Option<When>,
    /// The releases in which this applies.
    pub versions: Versions,
    /// The advice after a refusal, if it differs from the kind's.
    pub remedy: Option<&'static str>,
    /// A feature gate that allows the change, and is still off in the newest release.
    pub lifted_by: Option<&'static str>,
}

/// Advice that replaces the usual advice for some refusals.
pub(super) struct Remedy {
    /// Describes those refusals for the reference.
    pub when: &'static str,
    /// Whether the refusal at a path is one of them.
    pub applies: for<'a> fn(&Write<'a>, &Path<'a>) -> bool,
    /// The advice, in whole sentences.
    pub text: &'static str,
}

/// The changes that the server allows to a value.
#[derive(Clone, Copy)]
pub struct Transition {
    /// Describes them, worded to follow the field's name.
    pub text: &'static str,
    /// Reports the changes that are refused. With `None`, every change is allowed.
    pub check: Option<fn(&mut Site<'_, '_>)>,
    /// Whether this check replaces those with shorter paths. Otherwise it applies in addition to them.
    pub replaces_outer: bool,
}

/// The changed value that a transition's check looks at.
pub struct Site<'s, 'a> {
    /// The write that changes it.
    pub write: &'s Write<'a>,
    /// The shape of the whole object.
    pub root: Shape<'a>,
    /// The value's path.
    pub path: &'s mut Path<'a>,
    /// The stored value.
    pub old: Json<'a>,
    /// The written value.
    pub new: Json<'a>,
    /// Receives each change that the check refuses.
    pub report: &'s mut Visit<'s, 'a>,
}

/// A condition on a write.
#[derive(Clone, Copy)]
pub struct When {
    /// Describes the condition, as in "while the claim is bound".
    pub text: &'static str,
    /// Whether a write meets it.
    pub holds: fn(&Write<'_>) -> bool,
}

/// A field that no endpoint stores.
pub struct Unstored {
    /// The path, as a [`Pattern`].
    pub path: &'static str,
    /// Why the field is not stored.
    pub cause: Cause,
    /// Whether the server also drops the list item that contains the field.
    pub takes_item: bool,
    /// The releases that do not store it.
    pub versions: Versions,
    /// The condition under which it is not stored, if there is one.
    pub when: Option<When>,
    /// The values that are lost. With `None`, that is every value except zero.
    pub values: Option<Values>,
    /// A value that needs no feature gate. If it is stored and a write replaces it with a gated value, the server
    /// strips the new value, and so the stored one is lost too.
    pub(crate) ungated: Option<&'static str>,
}

/// Some of the values that a field can have.
#[derive(Clone, Copy)]
pub struct Values {
    /// Describes the values for the reference.
    pub text: &'static str,
    /// Whether a value is one of them.
    pub include: for<'a> fn(&Write<'a>, Json<'a>) -> bool,
}

/// Why the server does not store a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A feature gate that is off by default. An object that already uses the feature keeps it.
    Gate(&'static str),
    /// The field is no longer in use. An object that already has it keeps it.
    Retired,
    /// The server drops it whatever the stored object has, for the reason given.
    Always(&'static str),
    /// Like `Always`, but the server drops it before admission, so only a manifest shows it.
    OnArrival(&'static str),
}

fn is_under(path: &str, prefix: &str) -> bool {
    prefix == "*" || path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl Endpoint {
    /// Whether this endpoint stores the values at a path of the table.
    pub fn stores(&self, path: &str) -> bool {
        !self.discards.iter().any(|part| is_under(path, part)) || self.except.iter().any(|part| is_under(path, part))
    }

    /// Whether it may store a change to something that the pattern matches.
    pub fn may_store(&self, pattern: &Pattern<'_>) -> bool {
        let is_discarded = |part: &&str| *part == "*" || pattern.leading_keys().is_under(part);
        let mut stored_after_all = self.except.iter().chain(&self.stores_behind_gate);
        !self.discards.iter().any(is_discarded) || stored_after_all.any(|part| Pattern::known(part).meets(pattern))
    }

    /// Whether a change at `path`, or some of it, is stored.
    pub fn stores_change<'a>(&self, write: &Write<'a>, path: &Path<'a>) -> bool {
        let is_discarded = self.discards.iter().any(|part| *part == "*" || path.is_under(part))
            || self.discards_some.is_some_and(|some| path.is_under(some.path) && (some.includes)(write, path));
        !is_discarded || self.except.iter().any(|part| Pattern::known(part).overlaps(path))
    }
}

impl Field {
    /// Whether this restriction applies to a write through `subresource`, which `endpoint` describes if it discards
    /// anything.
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

    /// Whether the field's name occurs in the object's text. This is far cheaper than visiting every place where it may
    /// be.
    fn may_be_in(&self, holder: Json<'_>) -> bool {
        !self.path.contains('[') || holder.may_mention(self.name())
    }

    /// The last key of the path, or as much of it as follows a glob.
    fn name(&self) -> &'static str {
        self.path.rsplit(['.', '*']).next().unwrap_or_default()
    }

    /// The pattern from the root of the object, where the field's own path starts at `base`.
    fn pattern(&self, base: &'static str) -> Pattern<'static> {
        Pattern([Pattern::known(base).0, Pattern::known(self.path).0].concat())
    }
}

impl Kind {
    /// Returns the advice for a change at `path` that `field` refuses.
    pub fn remedy_for<'a>(&self, field: &Field, write: &Write<'a>, path: &Path<'a>) -> &'static str {
        let special = self.special_remedies.iter().find(|remedy| (remedy.applies)(write, path));
        special.map(|remedy| remedy.text).or(field.remedy).unwrap_or(self.remedy)
    }

    /// Returns the endpoint of this name, if it discards part of a write in all of `versions`.
    pub fn endpoint(&self, name: &str, versions: Versions) -> Option<&'static Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.name == name && endpoint.versions.include(versions))
    }

    /// Yields the kind's unstored fields and those of its pod spec, each with the base path that its own path starts
    /// from.
    pub(super) fn all_unstored(&self) -> impl Iterator<Item = (&'static str, &'static Unstored)> + Clone {
        let in_pod = self.pod_spec.into_iter().flat_map(|at| self.unstored_in_pod.iter().map(move |field| (at, field)));
        self.unstored.iter().map(|field| ("", field)).chain(in_pod)
    }

    /// The releases that drop the value at `path` before they validate a new object, as its feature gate is off.
    pub fn releases_dropping<'a>(&self, object: Json<'a>, path: &Path<'a>) -> Versions {
        let gated =
            self.all_unstored().filter(|(_, field)| matches!(field.cause, Cause::Gate(_)) && field.when.is_none());
        let is_dropped = |(base, field): &(&'static str, &'static Unstored)| {
            if field.takes_item {
                let pattern = field.pattern(base);
                let item = path.0.iter().take(pattern.0.len() - 1).copied();
                let in_item = Path(item.chain([Step::Key(field.name())]).collect());
                return pattern.covers(&in_item) && in_item.find(object).is_set();
            }
            // Looking for the name first spares parsing nearly every pattern.
            path.keys().any(|key| key.ends_with(field.name())) && field.pattern(base).covers(path)
        };
        let kept = gated.filter(is_dropped).fold(Versions::ALL, |kept, (_, field)| kept.without(field.versions));
        Versions::ALL.without(kept)
    }

    /// Returns the fields that pass `wanted` and that the server would strip from this write.
    pub fn unstored_in(
        &self,
        write: &Write<'_>,
        wanted: impl Fn(&Unstored) -> bool,
    ) -> Vec<(Pattern<'static>, &'static Unstored)> {
        let is_in = |object, base, field: &Unstored| {
            let mut found = false;
            field.pattern(base).changed_in_place(Json::Null, object, &mut |_, _, value| {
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
            .map(|(base, field)| (field.pattern(base), field))
            .collect()
    }
}

impl When {
    /// Whether a write meets an optional condition. An absent condition is always met.
    pub fn allows(condition: Option<Self>, write: &Write<'_>) -> bool {
        condition.is_none_or(|condition| (condition.holds)(write))
    }
}
