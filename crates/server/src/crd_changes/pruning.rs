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
    let gains_type = type_of(old).is_empty() && type_of(new) == "object" && old.keeps_unknown();
    let is_comparable = type_of(old) == type_of(new) || gains_type;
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
    for (edge, new_child) in own_children(new) {
        if is_newly_declared(old, edge, new)
            && collector.within(edge, |collector| add_closed(collector, old, new_child))
        {
            continue;
        }
        for (edge, old_child) in predecessors(old, edge) {
            collector.within(edge, |collector| compare(collector, old_child, new_child));
        }
    }
}

/// Returns the old schemas of the values at a new edge, each with the edge to report it at. Members that had names may
/// have become a map's values, or the reverse. Where there is no old schema, it returns an absent one.
pub(super) fn predecessors<'a>(old: Shape<'a>, edge: Edge<'a>) -> Vec<(Edge<'a>, Shape<'a>)> {
    let same = child(old, edge);
    match edge {
        Edge::Property(_) if !same.schema().is_set() => vec![(edge, child(old, Edge::Values))],
        Edge::Values if !same.schema().is_set() && old.fields().next().is_some() => own_children(old).collect(),
        _ => vec![(edge, same)],
    }
}

/// Whether a new edge declares members that the old schema preserved as unknown, and that are still kept.
pub(super) fn is_newly_declared<'a>(old: Shape<'a>, edge: Edge<'a>, new: Shape<'a>) -> bool {
    let is_kept = edge == Edge::Values || edge != Edge::Items && new.keeps_unknown();
    is_kept && old.keeps_unknown() && [edge, Edge::Values].iter().all(|edge| !edge.follow(old).schema().is_set())
}

/// Whether a schema has an object, at any depth, whose undeclared members are pruned.
pub(super) fn has_closed_object(shape: Shape<'_>) -> bool {
    let is_closed =
        type_of(shape) == "object" && !shape.keeps_unknown() && !shape.keyword("additionalProperties").is_set();
    is_closed || own_children(shape).any(|(_, child)| has_closed_object(child))
}

/// Reports a newly declared field that prunes what was preserved in it, because a parent's
/// `x-kubernetes-preserve-unknown-fields` does not reach into a declared field. Returns whether that says all about it.
fn add_closed(collector: &mut Collector<'_, '_>, old_parent: Shape<'_>, field: Shape<'_>) -> bool {
    const REMEDY: &str = "Set x-kubernetes-preserve-unknown-fields on its objects too, or declare all that is stored.";
    // A parent without properties holds nothing but unknown fields. Beside declared ones, the field is likely new.
    let was_schemaless = own_children(old_parent).next().is_none();
    if was_schemaless && has_closed_object(field) {
        let problem = "is newly declared and no longer preserves unknown fields, so stored ones will be lost";
        collector.add(Effect::Pruned, problem, REMEDY);
    } else if has_closed_object(field) && !is_bare(field) {
        let problem = "is newly declared, so if an object has it already, its undeclared members will be lost";
        collector.add(Effect::Risk, problem, REMEDY);
    }
    was_schemaless && is_bare(field)
}
