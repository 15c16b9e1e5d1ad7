//! Reads a Scale or a Binding as the change that it makes to its parent.

use write_guard_server::shape::Shape;
use write_guard_server::versions::Versions;
use write_guard_server::write::Write;
use write_guard_value::json::{Json, MAX_DEPTH};
use write_guard_value::path::{Path, Step};

use super::lock::{Lock, Mode};
use crate::lookup::Parts;
use crate::review::Review;

/// A mutating webhook sees this as the old replicas of a custom resource that has none.
const UNSET_REPLICAS: i64 = i32::MIN as i64;

/// Reads a Scale's replicas, which are left out when they are zero.
pub fn replicas(scale: Json<'_>) -> Json<'_> {
    match scale.at("spec.replicas").int().unwrap_or(0) {
        UNSET_REPLICAS => Json::Null,
        count => Json::Int(count),
    }
}

/// A validating webhook sees a custom resource without replicas as one with zero. Only a mutating one, whose Scale
/// has `managedFields`, is told the difference.
pub fn may_set_zero(review: &Review<'_, '_>) -> bool {
    let Write { old, new, .. } = *review.write;
    review.is_custom
        && [old, new].map(replicas) == [Json::Int(0); 2]
        && old.at("metadata.managedFields").items().is_empty()
}

/// Whether a write to `/scale` could break the lock. This needs no look-up.
pub fn may_scale_against(review: &Review<'_, '_>, lock: &Lock<'_>) -> bool {
    let Write { old, new, .. } = *review.write;
    let may_change = replicas(old) != replicas(new) || lock.mode == Mode::Fixed && may_set_zero(review);
    may_change && lock.patterns().any(|pattern| pattern.overlaps(&Path::of("spec")))
}

/// The parent's field that a Scale shows.
pub fn scaled_field<'a>(review: &Review<'_, 'a>) -> Path<'a> {
    let of_crd = review.definition(Parts::NONE).and_then(|definition| definition.replicas_path());
    let mut field = Path::of(of_crd.unwrap_or("spec.replicas"));
    field.0.truncate(MAX_DEPTH);
    field
}

/// Whether the schema requires the field or gives it a default.
pub fn is_always_set<'a>(review: &Review<'_, 'a>, root: Shape<'a>, field: &Path<'a>) -> bool {
    let Some((Step::Key(name), parent)) = field.0.split_last() else { return false };
    root.at(&Path(parent.to_vec())).keyword("required").items().contains(&Json::Text(name))
        || root.at(field).default_value(review.arena).is_set()
}

/// Returns a parent with a Scale's replicas. With `Null` for the parent, the result has nothing else.
pub fn scaled<'a>(review: &Review<'_, 'a>, parent: Json<'a>, scale: Json<'a>) -> Json<'a> {
    let field = scaled_field(review).keys().collect::<Vec<_>>().join(".");
    review.arena.with_at(parent, review.arena.text(&field), replicas(scale))
}

/// The parts of a Binding that the server copies to the pod in any of these releases.
pub fn carried_by_binding(releases: Versions) -> impl Iterator<Item = &'static str> + Clone {
    releases.meet(Versions::since(35)).then_some("metadata.labels").into_iter().chain(["metadata.annotations"])
}

/// Returns a pod as the write's Binding leaves it: with its node, and with the metadata that the Binding carries. With
/// `Null` for the pod, the result has nothing else.
pub fn bound<'a>(review: &Review<'_, 'a>, pod: Json<'a>) -> Json<'a> {
    let (binding, arena) = (review.write.new, review.arena);
    let carried = carried_by_binding(review.settings.versions).filter(|part| binding.at(part).is_set());
    let pod = carried.fold(pod, |pod, part| arena.with_at(pod, part, arena.overlay(pod.at(part), binding.at(part))));
    arena.with_at(pod, "spec.nodeName", binding.at("target.name"))
}

/// Returns the parent before and after the write.
pub fn parent_change<'a>(review: &Review<'_, 'a>, parent: Json<'a>) -> [Json<'a>; 2] {
    [parent, if review.write.is_binding() { bound(review, parent) } else { scaled(review, parent, review.write.new) }]
}
