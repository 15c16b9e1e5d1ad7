//! `locked-field`: a change that one of the user's locks forbids.

use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::shape::Shape;
use write_guard_server::versions::Versions;
use write_guard_server::write::{Operation, Write};
use write_guard_server::{compare, kinds, spellings};
use write_guard_value::json::{Json, MAX_DEPTH};
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Pattern;

use crate::locks;
use crate::lookup::Parts;
use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};
use crate::settings::{Lock, LockMode, Settings};

/// The rule.
pub static RULE: Rule = Rule {
    id: "locked-field",
    strictness: Strictness::Binding,
    page: Page {
        summary: "A change that one of the user's `locks` forbids.",
        server: "The server stores the change.",
        details: "On an update through any endpoint that stores the locked path. A write to `/scale` counts as one to \
            the field behind it, and a pod's binding as one to the annotations and labels that it carries. Deleting the \
            object and creating it again is not covered. A write that a lock may cover and that cannot be checked is \
            reported too: that is the one way in which write-guard fails closed.",
        example: "locked-field: StatefulSet zk: a lock forbids changing metadata.labels[\"example.com/tenant\"] \
            (\"a\" -> \"b\"). Ask the storage team.",
        remedy: "Keep the stored value, or ask whoever owns the lock. Register locks as a validating policy, so that no \
            later mutation gets past them.",
    },
};

/// A mutating webhook sees this as the old replicas of a custom resource that has none.
const UNSET_REPLICAS: i64 = i32::MIN as i64;

/// Whether a lock may cover a write that could not be read in full.
pub(crate) fn may_cover<'a>(write: &Write<'a>, settings: &Settings<'a>) -> bool {
    let is_anonymous = write.kind.is_empty() && write.resource.is_empty() && write.operation == Operation::Update;
    is_anonymous && !settings.locks.is_empty() || locks::on(settings, write, kinds::target_kind(write)).next().is_some()
}

pub(crate) fn report_unchecked<'a>(report: &mut Report<'_, 'a>, path: &Path<'a>, cause: &str) {
    let action = report.actions.anywhere(&RULE);
    report.add_as(&RULE, action, path, || {
        let problem = format!("a lock may cover this write, which cannot be checked: {cause}");
        (problem, "Remove the cause, or narrow the lock.".into())
    });
}

/// The kind that is written to. A custom resource's Scale does not tell, so it is looked up if a lock needs it.
pub(crate) fn target_kind<'a>(review: &Review<'_, 'a>) -> &'a str {
    match kinds::target_kind(review.write) {
        "" if may_lock_replicas(review, "") => {
            review.definition(Parts::NONE).map_or("", |definition| definition.kind())
        }
        kind => kind,
    }
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if review.settings.locks.is_empty() {
        return;
    }
    let kind = target_kind(review);
    if write.subresource == "scale" {
        return through_scale(review, report, kind);
    }
    for lock in locks::on(review.settings, write, kind) {
        if write.is_binding() {
            through_binding(review, report, lock);
        } else {
            check_lock(review, report, lock, write.shape(), [write.old, write.new]);
            through_another_version(review, report, lock);
        }
    }
}

fn check_lock<'a>(
    review: &Review<'_, 'a>,
    report: &mut Report<'_, 'a>,
    lock: &Lock<'a>,
    root: Shape<'a>,
    [old, new]: [Json<'a>; 2],
) {
    let mut unpaired = None;
    let mut list_keys = |path: &Path<'a>| {
        if !review.is_custom || path.is_under("metadata") {
            return root.at(path).list_keys();
        }
        let definition = review.definition(Parts::of(path.keys().take(1)));
        unpaired = unpaired.take().or_else(|| review.lookup_error().map(|error| (path.clone(), error)));
        definition.map(|definition| definition.shape().at(path).list_keys()).unwrap_or_default()
    };
    let mut forbid = |path: &mut Path<'a>, old, new| {
        if lock.scope.admits_path(path) && is_stored(review, path) {
            report.add_change(&RULE, "a lock forbids changing", path, [old, new], || remedy(lock).into());
        }
    };
    for pattern in &lock.paths {
        pattern.changed(old, new, &mut list_keys, &mut |path, old, new| {
            locks::judge(lock.mode, path, root.at(path), [old, new], &mut forbid);
        });
    }
    if let Some((path, error)) = unpaired {
        report_unchecked(report, &path, &error.problem);
    }
}

fn remedy<'a>(lock: &Lock<'a>) -> &'a str {
    match lock.mode {
        _ if !lock.message.is_empty() => lock.message,
        LockMode::Fixed => "Keep the stored value.",
        LockMode::OnceSet => "It can be set only once: keep the stored value.",
        LockMode::GrowOnly => "It may only grow, as a number or a quantity.",
        LockMode::AppendOnly => "Keep what is stored, and add only after it.",
    }
}

/// In the mutating phase a write still carries what its endpoint will discard. That breaks no lock, and neither does
/// the metadata that the server keeps.
fn is_stored<'a>(review: &Review<'_, 'a>, path: &Path<'a>) -> bool {
    if matches!(path.0.as_slice(), [Step::Key("metadata"), Step::Key(key), ..] if SERVER_METADATA.contains(key)) {
        return false;
    }
    let is_spec_through_main = review.is_custom && review.write.subresource.is_empty() && !path.is_under("status");
    is_spec_through_main
        || review.endpoint(review.behaviour()).is_none_or(|endpoint| endpoint.stores_change(review.write, path))
}

/// Reads a Scale's replicas, which are left out when they are zero.
fn replicas(scale: Json<'_>) -> Json<'_> {
    match scale.at("spec.replicas").int().unwrap_or(0) {
        UNSET_REPLICAS => Json::Null,
        count => Json::Int(count),
    }
}

/// A validating webhook sees a custom resource without replicas as one with zero. Only a mutating one, whose Scale
/// has `managedFields`, is told the difference.
fn may_set_zero(review: &Review<'_, '_>) -> bool {
    let Write { old, new, .. } = *review.write;
    review.is_custom
        && [old, new].map(replicas) == [Json::Int(0); 2]
        && old.at("metadata.managedFields").items().is_empty()
}

fn may_lock_replicas<'a>(review: &Review<'_, 'a>, kind: &'a str) -> bool {
    let (write, spec) = (review.write, Path::of("spec"));
    let is_at_stake = |lock: &Lock<'_>| {
        let may_change =
            replicas(write.old) != replicas(write.new) || lock.mode == LockMode::Fixed && may_set_zero(review);
        may_change && lock.paths.iter().any(|pattern| pattern.overlaps(&spec))
    };
    locks::on(review.settings, write, kind).any(is_at_stake)
}

fn through_scale<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, kind: &'a str) {
    if !may_lock_replicas(review, kind) {
        return;
    }
    let (write, arena, is_ambiguous) = (review.write, review.arena, may_set_zero(review));
    let definition = review.definition(if is_ambiguous { Parts::of(["spec"]) } else { Parts::NONE });
    if let Some(error) = review.lookup_error() {
        return report_unchecked(report, &Path::of("spec.replicas"), &error.problem);
    }
    let mut field = Path::of(definition.and_then(|definition| definition.replicas_path()).unwrap_or("spec.replicas"));
    field.0.truncate(MAX_DEPTH);
    let may_be_unset = is_ambiguous && definition.is_some_and(|found| !is_always_set(review, found.shape(), &field));
    let old = if may_be_unset { Json::Null } else { replicas(write.old) };
    let objects =
        [old, replicas(write.new)].map(|count| field.keys().rfold(count, |inner, key| arena.map([(key, inner)])));
    for lock in locks::on(review.settings, write, kind) {
        if !may_be_unset {
            check_lock(review, report, lock, Shape::of_any_kind(), objects);
        } else if lock.mode == LockMode::Fixed && lock.paths.iter().any(|pattern| pattern.covers(&field)) {
            report_unchecked(report, &field, &format!("a Scale does not tell whether {field} is 0 or unset"));
        }
    }
}

/// Whether the schema requires the field or gives it a default.
fn is_always_set<'a>(review: &Review<'_, 'a>, root: Shape<'a>, field: &Path<'a>) -> bool {
    let Some((Step::Key(name), parent)) = field.0.split_last() else { return false };
    root.at(&Path(parent.to_vec())).keyword("required").items().contains(&Json::Text(name))
        || root.at(field).default_value(review.arena).is_set()
}

/// A binding puts its annotations into the pod, and from 1.35 its labels. The request does not show the pod.
fn through_binding<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, lock: &Lock<'a>) {
    let (binding, arena) = (review.write.new, review.arena);
    let carries_labels = review.settings.versions.meet(Versions::since(35));
    let carried = |(key, _): &(&str, _)| *key == "annotations" || *key == "labels" && carries_labels;
    let metadata = arena.map(binding.get("metadata").members().iter().copied().filter(carried));
    let pod = arena.map([("metadata", metadata), ("spec", arena.map([("nodeName", binding.at("target.name"))]))]);
    for pattern in &lock.paths {
        pattern.changed_in_place(Json::Null, pod, &mut |path, old, new| {
            // A lock on all of a pod's spec is not meant to stop scheduling, so only one that names the node does.
            let names_node = path.is_under("spec.nodeName") && lock.mode == LockMode::Fixed;
            compare::changes(path, Shape::of_any_kind().at(path), old, new, &mut |path, old, new| {
                if !lock.scope.admits_path(path) {
                    return;
                }
                if names_node {
                    report.add_change(&RULE, "a lock forbids changing", path, [old, new], || remedy(lock).into());
                } else if path.is_under("metadata") {
                    report.add(&RULE, path, || {
                        let problem = format!("a lock covers {path}, which this binding would overwrite unseen");
                        (problem, "Leave it out of the binding, and update the pod instead.".into())
                    });
                }
            });
        });
    }
}

/// Reports a change to a value that the lock names by its path in another API version. Only the server can convert
/// between versions, so any change counts.
fn through_another_version<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, lock: &Lock<'a>) {
    let write = review.write;
    for value in spellings::of(write) {
        let [here, elsewhere, stored] = [value.here, value.elsewhere, value.stored].map(Pattern::known);
        let is_missed = |locked: &Pattern<'a>| locked.meets(&elsewhere) && !locked.meets(&here);
        if !lock.paths.iter().any(is_missed) || !is_stored(review, &stored.leading_keys()) {
            continue;
        }
        here.changed_in_place(write.old, write.new, &mut |path, _, _| {
            let action = report.actions.at(&RULE, &elsewhere.leading_keys());
            report.add_as(&RULE, action, path, || {
                let problem = format!("a lock covers {}, which this write changes through {path}", value.elsewhere);
                (problem, "Keep the stored value, or write in the API version that the lock names.".into())
            });
        });
    }
}
