//! Finds the fields whose type changes in a new schema, or whose constraints become stricter.

use write_guard_value::json::Json;

use super::change::{Collector, Effect};
use super::pruning::{has_closed_object, is_newly_declared, own_children, predecessors, type_of};
use crate::shape::{ListType, Shape};

/// The server accepts a set of atomic objects or lists, but its apply can tell only scalars apart.
pub const UNAPPLIABLE_SET: &str = "becomes a set of objects or lists, so a server-side apply will fail";
/// The remedy for [`UNAPPLIABLE_SET`].
pub const KEEP_OUT_OF_SET: &str = "Make it a map list with x-kubernetes-list-map-keys, or keep it atomic.";
const KEEP_TYPE: &str = "Keep the type, and give the new form a field of its own.";
const TRY_STORED: &str = "Try each cluster's objects first, with diff --cluster.";

/// Whether [`compare`] looks for stricter constraints, which matter only if a stored object breaks them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stricter {
    Report,
    Ignore,
}

/// Compares the old and the new schema of one node, and of everything under it.
pub(super) fn compare<'a>(collector: &mut Collector<'_, 'a>, old: Shape<'a>, new: Shape<'a>, stricter: Stricter) {
    if !old.schema().is_set() || !new.schema().is_set() || old.schema() == new.schema() {
        return;
    }
    let (before, after) = (type_name(old), type_name(new));
    let is_widened =
        matches!((before, after), ("integer", "number") | ("integer" | "string", "int-or-string") | (_, "any"));
    if before != after && !is_widened {
        let change = format!("changes from {before} to {after}");
        if holds_members(old) && !new.keeps_unknown() {
            collector.add(Effect::Lost, format!("{change}, so its stored members will be lost"), KEEP_TYPE);
        } else {
            collector.add(Effect::Risk, format!("{change}, so an apply over a stored {before} may fail"), KEEP_TYPE);
        }
        return;
    }
    if old.keyword("nullable").is_true() && !new.keyword("nullable").is_true() {
        let remedy = "Keep nullable until no stored object has a null there.";
        collector.add(Effect::Lost, "is no longer nullable, so a stored null will be lost", remedy);
    }
    let mut keywords = if stricter == Stricter::Report { stricter_keywords(old, new) } else { Vec::new() };
    if stricter == Stricter::Report && is_set_of_containers(new) && !is_set_of_containers(old) {
        keywords.retain(|keyword| *keyword != "x-kubernetes-list-type");
        collector.add(Effect::Risk, format!("{UNAPPLIABLE_SET} wherever it has an item"), KEEP_OUT_OF_SET);
    }
    if !keywords.is_empty() {
        let problem = format!("is stricter ({}), so writes to a stored object may fail", keywords.join(", "));
        collector.add(Effect::Risk, problem, TRY_STORED);
    }
    for (edge, new_child) in own_children(new) {
        let name = type_name(new_child);
        // `lossy-crd` reports a field that prunes.
        if stricter == Stricter::Report
            && is_newly_declared(old, edge, new)
            && name != "any"
            && !has_closed_object(new_child)
        {
            let problem =
                format!("is newly declared as {name}, so writes to an object that has another value there may fail");
            collector.within(edge, |collector| collector.add(Effect::Risk, problem, TRY_STORED));
        }
        for (edge, old_child) in predecessors(old, edge) {
            collector.within(edge, |collector| compare(collector, old_child, new_child, stricter));
        }
    }
}

fn is_set_of_containers(shape: Shape<'_>) -> bool {
    shape.list_type() == ListType::Set && matches!(type_of(shape.items()), "object" | "array")
}

fn type_name(shape: Shape<'_>) -> &'static str {
    let named =
        ["object", "array", "string", "integer", "number", "boolean"].into_iter().find(|name| *name == type_of(shape));
    named.unwrap_or(if shape.keyword("x-kubernetes-int-or-string").is_true() { "int-or-string" } else { "any" })
}

fn holds_members(shape: Shape<'_>) -> bool {
    match type_of(shape) {
        "array" => holds_members(shape.items()),
        "object" => shape.keeps_unknown() || own_children(shape).next().is_some(),
        _ => false,
    }
}

fn stricter_keywords<'a>(old: Shape<'a>, new: Shape<'a>) -> Vec<&'a str> {
    let number = |value: Json<'_>| {
        if let Json::Float(number) = value.read() { Some(number) } else { value.int().map(|n| n as f64) }
    };
    let is_stricter = |&(keyword, after): &(&str, Json<'a>)| {
        let before = old.keyword(keyword);
        match keyword {
            _ if before == after => false,
            "minimum" | "minLength" | "minItems" | "minProperties" => number(before) < number(after),
            "maximum" | "maxLength" | "maxItems" | "maxProperties" => {
                !before.is_set() || number(before) > number(after)
            }
            "exclusiveMinimum" | "exclusiveMaximum" => after.is_true(),
            "enum" => !before.is_set() || before.items().iter().any(|value| !after.items().contains(value)),
            "required" => after.items().iter().any(|name| {
                !before.items().contains(name) && !new.keyword("properties").get(name.text()).get("default").is_set()
            }),
            "x-kubernetes-validations" => {
                after.items().iter().any(|rule| !before.item_with("rule", rule.get("rule").text()).is_set())
            }
            "x-kubernetes-list-type" => old.list_type() != new.list_type(),
            "x-kubernetes-list-map-keys" => old.list_type() == ListType::Map,
            "x-kubernetes-map-type" => new.is_atomic(),
            "format" => type_of(new) == "string",
            _ => ["pattern", "multipleOf", "allOf", "anyOf", "oneOf", "not"].contains(&keyword),
        }
    };
    new.schema().members().iter().filter(|member| is_stricter(member)).map(|&(keyword, _)| keyword).collect()
}
