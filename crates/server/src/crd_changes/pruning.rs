//! Finds where a new schema prunes values that the old one kept, or prunes everything that is written there.

use write_guard_value::json::Json;

use super::change::{Collector, Effect};
use crate::crd::{Edge, children};
use crate::shape::{RESOURCE_MEMBERS, Shape};

const BARE_PROBLEM: &str = "is an object with no properties, so all that is put in it is pruned";
const BARE_REMEDY: &str = "Declare its properties, or set x-kubernetes-preserve-unknown-fields.";

/// Compares the old and the new schema of one node, and of everything under it. The items of a list that preserves
/// unknown fields preserve them too.
pub(super) fn compare<'a>(collector: &mut Collector<'_, 'a>, old: Shape<'a>, new: Shape<'a>) {
    if !new.schema().is_set() || old.keeps_unknown() == new.keeps_unknown() && old.schema() == new.schema() {
        return;
    }
    let is_comparable = type_of(old) == type_of(new);
    let was_open = old.keyword("x-kubernetes-preserve-unknown-fields").is_true() && may_hold_members(old);
    if was_open && !new.keeps_unknown() && (is_comparable || type_of(new) == "object") {
        if !new.keyword("additionalProperties").is_set() {
            collector.add(
                Effect::Pruned,
                "no longer preserves unknown fields, so stored ones will be lost",
                "Keep x-kubernetes-preserve-unknown-fields until no stored object has an undeclared field there.",
            );
        }
        if !is_bare(new) {
            compare_children(collector, old, new);
        }
    } else if !is_bare(new) {
        compare_children(collector, if is_comparable { old } else { Shape::of_schema(Json::Null) }, new);
    } else if !is_bare(old) {
        if is_comparable {
            collector.add(Effect::Pruned, BARE_PROBLEM, BARE_REMEDY);
        } else {
            add_empty_schema(collector, new);
        }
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

/// Whether the schema is of an object that declares no properties and preserves none.
pub(super) fn is_bare(shape: Shape<'_>) -> bool {
    type_of(shape) == "object"
        && !shape.keeps_unknown()
        && shape.fields().next().is_none()
        && !shape.keyword("additionalProperties").is_set()
}

/// Reports a bare object that has no stored members to lose.
fn add_empty_schema(collector: &mut Collector<'_, '_>, shape: Shape<'_>) {
    const IF_MARKER: &str = "Declare its properties, or set maxProperties: 0 if it is empty on purpose.";
    if shape.keyword("maxProperties").int() == Some(0) {
        return;
    }
    match collector.edges.as_slice() {
        [] | [Edge::Property("spec" | "status")] | [.., Edge::Property("metadata")] => {
            collector.add(Effect::EmptySchema, BARE_PROBLEM, BARE_REMEDY)
        }
        _ => collector.add(Effect::PossiblyEmptySchema, BARE_PROBLEM, IF_MARKER),
    }
}

/// Returns a node's children, except a resource's `apiVersion`, `kind` and `metadata`, which no schema controls.
pub(super) fn own_children(shape: Shape<'_>) -> impl Iterator<Item = (Edge<'_>, Shape<'_>)> {
    let is_resource = shape.is_resource();
    let is_own = move |edge| !(is_resource && matches!(edge, Edge::Property(name) if RESOURCE_MEMBERS.contains(&name)));
    children(shape).filter(move |&(edge, _)| is_own(edge)).map(move |(edge, _)| (edge, child(shape, edge)))
}

pub(super) fn child<'a>(shape: Shape<'a>, edge: Edge<'a>) -> Shape<'a> {
    if edge == Edge::Items { shape.items() } else { edge.follow(shape) }
}

fn compare_children<'a>(collector: &mut Collector<'_, 'a>, old: Shape<'a>, new: Shape<'a>) {
    if !new.keeps_unknown() && !new.keyword("additionalProperties").is_set() {
        let is_kept = |edge: Edge<'a>| {
            edge.follow(new).schema().is_set() || matches!(edge, Edge::Property(name) if new.member(name).is_some())
        };
        for (edge, _) in own_children(old).filter(|&(edge, _)| !is_kept(edge)) {
            collector.within(edge, |collector| {
                collector.add(
                    Effect::Pruned,
                    "is no longer declared, so its stored values will be lost",
                    "Keep the field until no stored object sets it.",
                );
            });
        }
    }
    for (edge, new) in own_children(new) {
        collector.within(edge, |collector| compare(collector, child(old, edge), new));
    }
}
