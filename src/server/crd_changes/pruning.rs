//! Where a new schema prunes what the old one kept, or whatever is put there.

use super::change::{Effect, Trail};
use crate::server::crd::{Edge, children};
use crate::server::shape::{RESOURCE_MEMBERS, Shape};
use crate::value::json::Json;

/// Both shapes are of one node. A list passes on to its items that it preserves unknown fields.
pub(super) fn compare<'a>(trail: &mut Trail<'_, 'a>, old: Shape<'a>, new: Shape<'a>) {
    if !new.schema().is_set() || old.keeps_unknown() == new.keeps_unknown() && old.schema() == new.schema() {
        return;
    }
    let is_comparable = type_of(old) == type_of(new);
    let was_open = old.keyword("x-kubernetes-preserve-unknown-fields").is_true() && may_hold_members(old);
    if was_open && !new.keeps_unknown() && (is_comparable || type_of(new) == "object") {
        if !new.keyword("additionalProperties").is_set() {
            trail.add(
                Effect::Pruned,
                "no longer preserves unknown fields, so stored ones will be lost",
                "Keep x-kubernetes-preserve-unknown-fields until no stored object has an undeclared field there.",
            );
        }
        if !is_bare(new) {
            compare_children(trail, old, new);
        }
    } else if !is_bare(new) {
        compare_children(trail, if is_comparable { old } else { Shape::of_schema(Json::Null) }, new);
    } else if !is_bare(old) {
        add_bare(trail, new, is_comparable);
    }
}

pub(super) fn type_of(shape: Shape<'_>) -> &str {
    shape.keyword("type").text()
}

/// A scalar has no fields to preserve, and neither has a list of scalars.
fn may_hold_members(shape: Shape<'_>) -> bool {
    match type_of(shape) {
        "array" => may_hold_members(shape.items()),
        "" => !shape.keyword("x-kubernetes-int-or-string").is_true(),
        named => named == "object",
    }
}

fn is_bare(shape: Shape<'_>) -> bool {
    type_of(shape) == "object"
        && !shape.keeps_unknown()
        && shape.fields().next().is_none()
        && !shape.keyword("additionalProperties").is_set()
}

fn add_bare(trail: &mut Trail<'_, '_>, shape: Shape<'_>, had_content: bool) {
    const PROBLEM: &str = "is an object with no properties, so all that is put in it is pruned";
    const REMEDY: &str = "Declare its properties, or set x-kubernetes-preserve-unknown-fields.";
    const IF_MARKER: &str = "Declare its properties, or set maxProperties: 0 if it is empty on purpose.";
    match trail.edges.as_slice() {
        _ if had_content => trail.add(Effect::Pruned, PROBLEM, REMEDY),
        _ if shape.keyword("maxProperties").int() == Some(0) => {}
        [] | [Edge::Property("spec" | "status")] | [.., Edge::Property("metadata")] => {
            trail.add(Effect::Hole, PROBLEM, REMEDY)
        }
        _ => trail.add(Effect::PossibleHole, PROBLEM, IF_MARKER),
    }
}

/// The nodes under one that its schema has a say over.
pub(super) fn own_children(shape: Shape<'_>) -> impl Iterator<Item = (Edge<'_>, Shape<'_>)> {
    let is_resource = shape.is_resource();
    let is_own = move |edge| !(is_resource && matches!(edge, Edge::Property(name) if RESOURCE_MEMBERS.contains(&name)));
    children(shape).filter(move |child| is_own(child.0)).map(move |(edge, _)| (edge, child(shape, edge)))
}

pub(super) fn child<'a>(shape: Shape<'a>, edge: Edge<'a>) -> Shape<'a> {
    if edge == Edge::Items { shape.items() } else { edge.follow(shape) }
}

fn compare_children<'a>(trail: &mut Trail<'_, 'a>, old: Shape<'a>, new: Shape<'a>) {
    if !new.keeps_unknown() && !new.keyword("additionalProperties").is_set() {
        let is_kept = |edge: Edge<'a>| {
            edge.follow(new).schema().is_set() || matches!(edge, Edge::Property(name) if new.member(name).is_some())
        };
        for (edge, _) in own_children(old).filter(|child| !is_kept(child.0)) {
            trail.within(edge, |trail| {
                trail.add(
                    Effect::Pruned,
                    "is no longer declared, so its stored values will be lost",
                    "Keep the field until no stored object sets it.",
                );
            });
        }
    }
    for (edge, new) in own_children(new) {
        trail.within(edge, |trail| compare(trail, child(old, edge), new));
    }
}
