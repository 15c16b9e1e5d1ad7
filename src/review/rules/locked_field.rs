//! `locked-field`: a change that one of the user's locks forbids.

use super::{Page, Rule};
use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::lookup::Parts;
use crate::review::settings::{Lock, LockMode, Settings};
use crate::server::compare;
use crate::server::kinds::{self, types};
use crate::server::write::{Operation, Write};
use crate::value::json::{Json, zip_members};
use crate::value::path::{Path, Step};
use crate::value::pattern::Visit;
use crate::value::quantity::Quantity;

pub(super) const PAGE: Page = Page {
    summary: "A change that one of the user's `locks` forbids.",
    server: "The server stores the change.",
    details: "On an update through any endpoint that stores the locked path. A write to `/scale` counts as one to the \
        field behind it. Deleting the object and creating it again is not covered. An update that a lock may cover and \
        that cannot be checked is reported too: that is the one way in which write-guard fails closed.",
    example: "locked-field: StatefulSet zk: a lock forbids changing metadata.labels[\"example.com/tenant\"] (\"a\" -> \"b\"). \
        Ask the storage team.",
    remedy: "Keep the stored value, or ask whoever owns the lock. Register locks as a validating policy, so that no \
        later mutation gets past them.",
};

fn locks_on<'s, 'a>(settings: &'s Settings<'a>, write: &Write<'a>, kind: &str) -> impl Iterator<Item = &'s Lock<'a>> {
    // Where the kind is unknown, a lock on built-in kinds of other names still has no bearing.
    let is_another = |name: &&str| {
        kinds::kinds().any(|kind| kind.name == *name)
            && !write.resource.is_empty()
            && !write.resource.starts_with(&name.to_lowercase())
    };
    let is_for_others = move |lock: &Lock<'_>| {
        kind.is_empty() && !lock.scope.kinds.is_empty() && lock.scope.kinds.iter().all(is_another)
    };
    let locks = if write.operation == Operation::Update { settings.locks.as_slice() } else { &[] };
    locks.iter().filter(move |lock| lock.scope.admits(write, kind) && !is_for_others(lock))
}

/// For a write that could not be read in full.
pub(crate) fn may_cover<'a>(write: &Write<'a>, settings: &Settings<'a>) -> bool {
    let is_anonymous = write.kind.is_empty() && write.resource.is_empty() && write.operation == Operation::Update;
    is_anonymous && !settings.locks.is_empty() || locks_on(settings, write, write.target_kind()).next().is_some()
}

pub(crate) fn report_unchecked<'a>(report: &mut Report<'_, 'a>, path: &Path<'a>, cause: &str) {
    let action = report.actions.anywhere(Rule::LockedField);
    report.add_as(Rule::LockedField, action, path, || {
        (
            format!("a lock may cover this write, which cannot be checked: {cause}"),
            "Remove the cause, or narrow the lock.".into(),
        )
    });
}

fn replicas(scale: Json<'_>) -> Json<'_> {
    Json::Int(scale.at("spec.replicas").int().unwrap_or(0))
}

/// The kind that is written to. A custom resource's Scale does not tell, so it is looked up if a lock needs it.
pub(crate) fn target_kind<'a>(review: &Review<'_, 'a>) -> &'a str {
    match review.write.target_kind() {
        "" if may_lock_replicas(review, "") => {
            review.definition(Parts::NONE, &[]).map_or("", |definition| definition.kind())
        }
        kind => kind,
    }
}

fn may_lock_replicas(review: &Review<'_, '_>, kind: &str) -> bool {
    let (write, spec) = (review.write, Path::of("spec"));
    locks_on(review.settings, write, kind).flat_map(|lock| &lock.paths).any(|pattern| pattern.overlaps(&spec))
        && replicas(write.old) != replicas(write.new)
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if review.settings.locks.is_empty() {
        return;
    }
    let kind = target_kind(review);
    let (mut old, mut new) = (write.old, write.new);
    if write.subresource == "scale" {
        if !may_lock_replicas(review, kind) {
            return;
        }
        if let Some(error) = review.lookup_error() {
            return report_unchecked(report, &Path::of("spec.replicas"), &error.to_string());
        }
        let field = review
            .definition(Parts::NONE, &[])
            .and_then(|definition| definition.replicas_path())
            .unwrap_or("spec.replicas");
        let keys = || Path::of(field).keys().take(crate::value::json::MAX_DEPTH).collect::<Vec<_>>().into_iter().rev();
        [old, new] =
            [old, new].map(|scale| keys().fold(replicas(scale), |inner, key| review.arena.map([(key, inner)])));
    }
    for lock in locks_on(review.settings, write, kind) {
        check_lock(review, report, lock, old, new);
    }
}

fn check_lock<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, lock: &Lock<'a>, old: Json<'a>, new: Json<'a>) {
    let default_remedy = match lock.mode {
        LockMode::Fixed => "Keep the stored value.",
        LockMode::OnceSet => "It can be set only once: keep the stored value.",
        LockMode::GrowOnly => "It may only grow, as a number or a quantity.",
        LockMode::AppendOnly => "Keep what is stored, and add only after it.",
    };
    let mut unpaired = None;
    let mut list_keys = |path: &Path<'a>, list: Json<'a>| {
        if !review.is_custom || path.keys().next() == Some("metadata") {
            return types::merge_keys(path.keys().next_back().unwrap_or_default(), |key| {
                list.item(0).get(key).is_set()
            })
            .to_vec();
        }
        let definition = review.definition(Parts::of(path.keys().take(1)), &[new, old]);
        unpaired = unpaired.take().or(review.lookup_error().map(|error| (path.clone(), error)));
        definition.map(|definition| definition.schema().at(path).list_keys()).unwrap_or_default()
    };
    let mut forbid = |path: &mut Path<'a>, old, new| {
        if lock.scope.admits_path(path) && is_stored(review, path) {
            let remedy = if lock.message.is_empty() { default_remedy } else { lock.message };
            report.add_change(Rule::LockedField, "a lock forbids changing", path, [old, new], || remedy.into());
        }
    };
    for pattern in &lock.paths {
        pattern.changed(old, new, &mut list_keys, &mut |path, old, new| judge(lock.mode, path, old, new, &mut forbid));
    }
    if let Some((path, error)) = unpaired {
        report_unchecked(report, &path, &error.to_string());
    }
}

/// In the mutating phase a write still carries what its endpoint will discard. That breaks no lock, and neither does
/// the metadata that the server keeps.
fn is_stored<'a>(review: &Review<'_, 'a>, path: &Path<'a>) -> bool {
    if matches!(path.0.as_slice(), [Step::Key("metadata"), Step::Key(key), ..] if types::SERVER_METADATA.contains(key))
    {
        return false;
    }
    let is_spec_through_main =
        review.is_custom && review.write.subresource.is_empty() && path.keys().next() != Some("status");
    is_spec_through_main
        || review.endpoint(review.behaviour()).is_none_or(|endpoint| endpoint.stores_change(review.write, path))
}

fn judge<'a>(mode: LockMode, path: &mut Path<'a>, old: Json<'a>, new: Json<'a>, forbid: &mut Visit<'_, 'a>) {
    let is_unset = matches!(old.read(), Json::Null | Json::List([]) | Json::Map([]));
    match (mode, old.read()) {
        (LockMode::Fixed, _) => compare::changes(path, old, new, forbid),
        _ if is_unset => {}
        (LockMode::OnceSet, Json::Text("")) => {}
        (LockMode::GrowOnly | LockMode::AppendOnly, Json::Map(_)) => {
            let inner = if mode == LockMode::GrowOnly { mode } else { LockMode::Fixed };
            for (key, old, new) in zip_members(old, new).filter(|member| member.1.is_set()) {
                path.within(Step::Key(key), |path| judge(inner, path, old, new, forbid));
            }
        }
        (LockMode::GrowOnly, _) if Quantity::of(old).is_some_and(|old| Some(old) <= Quantity::of(new)) => {}
        (LockMode::AppendOnly, Json::List(items)) if new.items().len() >= items.len() => {
            compare::changes(path, old, Json::List(new.items().get(..items.len()).unwrap_or_default()), forbid);
        }
        _ => compare::changes(path, old, new, forbid),
    }
}
