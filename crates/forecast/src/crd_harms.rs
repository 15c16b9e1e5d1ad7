//! Tries ordinary reads and writes of one stored object under the new CRD.

use write_guard_server::conversion::{Conversion, storage_version};
use write_guard_server::crd::{Definition, Edge};
use write_guard_server::crd_changes::{
    Change, CrdUpgrade, Effect, Field, KEEP_OUT_OF_SET, UNAPPLIABLE_SET, of_version, prunes, subresource_change,
    version,
};
use write_guard_server::ownership;
use write_guard_server::shape::{ListType, Shape};
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_validate::{Edit, of_custom};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

/// Returns the harm that a CRD upgrade does to `object`. `successor` is the object's new manifest, or `Null` if it has
/// none.
pub(crate) fn harms<'a>(
    arena: &'a Arena,
    upgrade: CrdUpgrade<'a>,
    releases: Versions,
    object: Json<'a>,
    successor: Json<'a>,
) -> Vec<Change<'a>> {
    let name = version_of(object);
    let Some(old) = Definition::new(upgrade.old, name) else { return Vec::new() };
    let object = if prunes(upgrade.old) { old.shape().decoded(arena, object) } else { object };
    let trial = Trial { arena, upgrade, releases, version: name, object, successor };
    let mut harms = trial.unserved();
    harms.extend(trial.losses());
    if let Some(new) = Definition::new(upgrade.new, name).filter(|_| is_served(upgrade.new, name)) {
        harms.extend(trial.refusals(old, new));
        trial.conflicts(&mut Path::default(), old.shape(), new.shape(), object, &mut harms);
        visit_unappliable(&mut Path::default(), [old.shape(), new.shape()], object, &mut |path| {
            harms.push(trial.harm(name, path, Effect::Blocked, UNAPPLIABLE_SET.into(), KEEP_OUT_OF_SET));
        });
        let status_change = subresource_change(name, version(upgrade.old, name), version(upgrade.new, name));
        let has_status = !object.get("status").members().is_empty();
        harms.extend(status_change.filter(|_| has_status).map(|change| Change { effect: Effect::Blocked, ..change }));
    }
    harms
}

/// Returns the version in the `apiVersion` of an object or of a `managedFields` entry.
fn version_of(typed: Json<'_>) -> &str {
    typed.get("apiVersion").text().rsplit('/').next().unwrap_or_default()
}

fn is_served(crd: Json<'_>, name: &str) -> bool {
    version(crd, name).get("served").is_true()
}

/// One stored object, tried against one CRD upgrade.
struct Trial<'a> {
    arena: &'a Arena,
    upgrade: CrdUpgrade<'a>,
    releases: Versions,
    /// The version that the object is given in.
    version: &'a str,
    object: Json<'a>,
    successor: Json<'a>,
}

impl<'a> Trial<'a> {
    fn shape(&self, crd: Json<'a>, name: &str) -> Option<Shape<'a>> {
        Definition::new(crd, name).map(Definition::shape)
    }

    /// The node of the object's old schema that a path leads to.
    fn field(&self, path: &Path<'a>) -> Option<Field<'a>> {
        let mut shape = self.shape(self.upgrade.old, self.version)?;
        let mut edge = |step: &Step<'a>| {
            let is_map = shape.keyword("additionalProperties").is_map();
            shape = shape.step(*step);
            match *step {
                Step::Key(_) if is_map => Edge::Values,
                Step::Key(name) => Edge::Property(name),
                _ => Edge::Items,
            }
        };
        Some(Field(path.0.iter().map(&mut edge).collect()))
    }

    fn harm(
        &self,
        version: &'a str,
        path: &Path<'a>,
        effect: Effect,
        problem: String,
        remedy: &'static str,
    ) -> Change<'a> {
        Change { version, field: self.field(path), effect, problem: problem.into(), remedy }
    }

    /// Finds the versions that the object is given in or that its spec was written in, and that are no longer served.
    fn unserved(&self) -> Vec<Change<'a>> {
        let writers = self
            .object
            .at("metadata.managedFields")
            .items()
            .iter()
            .filter(|entry| entry.at("fieldsV1.f:spec").is_set());
        let mut names: Vec<_> = writers.map(|entry| version_of(*entry)).chain([self.version]).collect();
        names.retain(|name| {
            !self.successor.is_set() && is_served(self.upgrade.old, name) && !is_served(self.upgrade.new, name)
        });
        names.into_iter().map(|name| of_version(name, Effect::Unserved, "", "")).collect()
    }

    /// Finds the values that will be pruned. A read prunes by the schemas of the stored and the requested version, and
    /// a write by that of the new storage version.
    fn losses(&self) -> Vec<Change<'a>> {
        let CrdUpgrade { old, new, .. } = self.upgrade;
        let [stored_in, stored_next] = [old, new].map(|crd| storage_version(crd.get("spec")));
        let mut names = match Conversion::of(new) {
            _ if !prunes(new) => Vec::new(),
            Conversion::Webhook if self.version != stored_in => Vec::new(),
            Conversion::Webhook => vec![self.version],
            Conversion::Unknown => vec![self.version, stored_in],
            Conversion::None => vec![self.version, stored_in, stored_next],
        };
        names.dedup();
        // Without a webhook, the server holds only what the old storage version keeps.
        let old_storage =
            self.shape(old, stored_in).filter(|_| prunes(old) && Conversion::of(old) != Conversion::Webhook);
        let held = old_storage.map_or(self.object, |shape| shape.decoded(self.arena, self.object));
        let mut harms = Vec::new();
        for (name, shape) in names.into_iter().filter_map(|name| Some((name, self.shape(new, name)?))) {
            let mut lose = |path: &Path<'a>| {
                let is_dropped_on_purpose =
                    self.successor.is_set() && !path.is_under("status") && !path.find(self.successor).is_set();
                if !is_dropped_on_purpose {
                    let problem = "is not kept, so its stored values will be lost".into();
                    harms.push(self.harm(
                        name,
                        path,
                        Effect::Lost,
                        problem,
                        "Declare it as before, until no stored object sets it.",
                    ));
                }
            };
            visit_lost(&mut Path::default(), held, shape.decoded(self.arena, held), &mut lose);
        }
        harms
    }

    /// Finds the updates of the object that the old CRD accepts and the new one refuses.
    fn refusals(&self, old: Definition<'a>, new: Definition<'a>) -> Vec<Change<'a>> {
        const REMEDY: &str = "Correct the stored objects before the upgrade, or keep the old schema there.";
        let found = |definition, edit| of_custom(self.arena, definition, edit, self.object);
        let is_same = |a: &Violation<'a>, b: &Violation<'a>| a.path == b.path && a.demand == b.demand;
        let blocks_apply = |violation: &Violation<'a>| match violation.cause {
            // To an apply, all numbers are of one type.
            Cause::Type => !(matches!(violation.value, Json::Float(_)) && violation.demand.contains("whole number")),
            cause => matches!(cause, Cause::Unquoted | Cause::Repeat),
        };
        let mut reported: Vec<Violation<'a>> = Vec::new();
        let mut harms = Vec::new();
        for (edit, consequence) in [
            (Edit::OfMetadata, "every update will fail, even to remove a finalizer"),
            (Edit::OfSibling, "a change to any field beside it will fail"),
            (Edit::CreateWithStatus, "a server-side apply will fail"),
        ] {
            let mut violations = found(new, edit);
            violations.retain(|violation| match edit {
                Edit::CreateWithStatus => blocks_apply(violation),
                // If there is a new manifest, that update is checked separately.
                _ => !self.successor.is_set() && violation.releases.include(self.releases),
            });
            let known = if violations.is_empty() { Vec::new() } else { found(old, edit) };
            violations.retain(|violation| !known.iter().chain(&reported).any(|other| is_same(violation, other)));
            harms.extend(violations.iter().map(|violation| {
                let (effect, problem) = match violation.cause {
                    Cause::Unknown => (Effect::Unknown, format!("is not checked, as {}", violation.demand)),
                    _ => (Effect::Blocked, format!("is no longer valid ({}), so {consequence}", violation.demand)),
                };
                self.harm(self.version, &violation.path, effect, problem, REMEDY)
            }));
            reported.append(&mut violations);
        }
        harms
    }

    /// Finds lists and maps that become atomic while several managers own different parts of them.
    fn conflicts(
        &self,
        path: &mut Path<'a>,
        old: Shape<'a>,
        new: Shape<'a>,
        value: Json<'a>,
        harms: &mut Vec<Change<'a>>,
    ) {
        let is_atomic =
            |shape: Shape<'_>| if value.is_list() { shape.list_type() == ListType::Atomic } else { shape.is_atomic() };
        if !is_atomic(old) && is_atomic(new) && new.schema().is_set() {
            let part = |fields: Json<'a>| path.keys().fold(fields, |fields, key| fields.get(&format!("f:{key}")));
            let parts: Vec<_> = ownership::entries(self.object).map(|entry| part(entry.fields())).collect();
            let mut parts = parts.into_iter().filter(|part| part.members().iter().any(|(key, _)| *key != "."));
            if parts.next().is_some_and(|first| parts.any(|other| other != first)) {
                let problem =
                    "becomes atomic and has several owners, so an apply will conflict or drop the others' parts";
                harms.push(self.harm(
                    self.version,
                    path,
                    Effect::Blocked,
                    problem.into(),
                    "Keep its list or map type.",
                ));
            }
        } else if old.schema().is_set() {
            for &(key, member) in value.members().iter().filter(|(_, member)| member.is_map() || member.is_list()) {
                let [old, new] = [old, new].map(|shape| shape.step(Step::Key(key)));
                path.within(Step::Key(key), |path| self.conflicts(path, old, new, member, harms));
            }
        }
    }
}

/// Visits the outermost members of `before` that `after` lacks or has replaced with a default.
fn visit_lost<'a>(path: &mut Path<'a>, before: Json<'a>, after: Json<'a>, visit: &mut dyn FnMut(&Path<'a>)) {
    for &(key, value) in before.members() {
        path.within(Step::Key(key), |path| match after.member(key) {
            Some(kept) if kept.is_set() == value.is_set() => visit_lost(path, value, kept, visit),
            _ => visit(path),
        });
    }
    for (index, (before, after)) in before.items().iter().zip(after.items()).enumerate() {
        path.within(Step::Index(index), |path| visit_lost(path, *before, *after, visit));
    }
}

/// Visits the lists that become sets, and have an object or a list as an item.
fn visit_unappliable<'a>(
    path: &mut Path<'a>,
    shapes: [Shape<'a>; 2],
    value: Json<'a>,
    visit: &mut dyn FnMut(&Path<'a>),
) {
    let [old, new] = shapes;
    let is_container = |value: Json<'_>| value.is_map() || value.is_list();
    if !new.schema().is_set() {
        return;
    }
    if new.list_type() == ListType::Set
        && old.list_type() != ListType::Set
        && value.items().iter().any(|item| is_container(*item))
    {
        visit(path);
    }
    let members = value.members().iter().map(|&(key, member)| (Step::Key(key), member));
    let items = value.items().iter().enumerate().map(|(index, item)| (Step::Index(index), *item));
    for (step, part) in members.chain(items).filter(|(_, part)| is_container(*part)) {
        path.within(step, |path| visit_unappliable(path, shapes.map(|shape| shape.step(step)), part, visit));
    }
}
