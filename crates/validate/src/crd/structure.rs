//! What makes a schema structural: each value has one type, and `allOf`, `anyOf`, `oneOf` and `not` only constrain it.

use write_guard_value::json::Json;
use write_guard_value::path::Step;

use super::keywords::{self, PRESERVE};
use super::node::{Node, Sort, is_given};

pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const COMBINATORS: [&str; 4] = ["allOf", "anyOf", "not", "oneOf"];
#[rustfmt::skip]
const CONSTRAINTS: [&str; 17] = [
    "enum", "exclusiveMaximum", "exclusiveMinimum", "format", "items", "maxItems", "maxLength", "maxProperties", "maximum",
    "minItems", "minLength", "minProperties", "minimum", "multipleOf", "pattern", "properties", "required",
];

/// Whether a keyword describes a value, and so cannot stand in a combinator.
fn describes(keyword: &str) -> bool {
    matches!(keyword, "additionalProperties" | "default" | "description" | "nullable" | "title" | "type")
        || matches!(keyword, "x-kubernetes-list-map-keys" | "x-kubernetes-list-type" | "x-kubernetes-map-type")
        || matches!(keyword, EMBEDDED | INT_OR_STRING | PRESERVE | "x-kubernetes-validations")
}

fn has_effect(keyword: &str) -> bool {
    describes(keyword) || COMBINATORS.contains(&keyword) || CONSTRAINTS.contains(&keyword)
}

/// Checks a node outside any combinator.
pub(super) fn check(node: &mut Node<'_, '_>, is_root: bool) {
    let (own_type, is_embedded) = (node.get("type").text(), node.get(EMBEDDED).is_true());
    let [is_int_or_string, preserves] = [INT_OR_STRING, PRESERVE].map(|keyword| node.get(keyword).is_true());
    match own_type {
        _ if is_embedded => node.require(Sort::Breaking, &["type"], "object", "for an embedded resource"),
        "" if is_int_or_string || preserves => {}
        _ if is_root => node.require(Sort::Breaking, &["type"], "object", "at the root"),
        "" => {
            let remedy = format!("Give it a type, or set {PRESERVE}: true.");
            node.refuse_as(Sort::Breaking, &["type"], "each field and item must have a type", remedy);
        }
        "array" if !node.get("items").is_map() && node.get("items").items().is_empty() => {
            node.refuse_as(
                Sort::Breaking,
                &["items"],
                "an array must have a schema for its items",
                "Declare its items.",
            );
        }
        _ => {}
    }
    if is_int_or_string && (preserves || is_embedded) {
        let other = if preserves { PRESERVE } else { EMBEDDED };
        node.refuse(&[other], format!("it is not allowed beside {INT_OR_STRING}"), "Remove one of the two.");
    }
    if is_embedded && !preserves && !node.has("properties") {
        node.refuse(
            &["properties"],
            "an embedded resource must have fields",
            format!("Declare them, or set {PRESERVE}: true."),
        );
    }
    if is_root || is_embedded {
        resource(node, is_root);
    }
    combinators(node, is_root.then_some(node.value), Typed::AnyOfOrFirstAllOf);
}

fn resource(node: &mut Node<'_, '_>, is_root: bool) {
    if node.has("additionalProperties") {
        let remedy = format!("Remove it. To keep undeclared fields, set {PRESERVE}: true.");
        node.refuse(&["additionalProperties"], "it is not allowed at the top of a resource", remedy);
    }
    for (name, wanted) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        let field = node.get("properties").get(name);
        // A field that may not lack its type is reported for that.
        if field.get("type").is_set() || field.get(PRESERVE).is_true() || field.get(INT_OR_STRING).is_true() {
            node.require(Sort::Plain, &["properties", name, "type"], wanted, "in a resource");
        }
    }
    if !is_root {
        return;
    }
    if node.has("nullable") {
        node.refuse(&["nullable"], "the root may not be null", "Remove it.");
    }
    node.within(
        &[Step::Key("properties"), Step::Key("metadata")],
        node.get("properties").get("metadata"),
        |metadata| {
            const DEMAND: &str = "a schema may say no more of metadata than its type, its name and its generateName";
            for (keyword, _) in metadata.keywords().filter(|(keyword, _)| has_effect(keyword)) {
                if !matches!(keyword, "default" | "properties" | "type") {
                    metadata.refuse(&[keyword], DEMAND, "Remove it.");
                }
            }
            for (name, _) in metadata
                .get("properties")
                .members()
                .iter()
                .filter(|(name, _)| !matches!(*name, "name" | "generateName"))
            {
                metadata.refuse(&["properties", name], DEMAND, "Remove it. The server stores all metadata anyway.");
            }
        },
    );
}

/// The server validates status by the schema of `status` alone, so the root may not say more about it.
pub(super) fn root_with_status(root: &mut Node<'_, '_>) {
    for (keyword, _) in root.keywords() {
        let constrains =
            matches!(keyword, "default" | "enum" | "maxProperties" | "minProperties") || COMBINATORS.contains(&keyword);
        if constrains || matches!(keyword, EMBEDDED | INT_OR_STRING | "x-kubernetes-map-type") {
            let remedy = "Move it into spec, or say the same in a CEL rule.";
            root.refuse(&[keyword], "it is not allowed at the root of a version with the status subresource", remedy);
        }
    }
}

/// Where `anyOf: [{type: integer}, {type: string}]` may stand, which is the one use of `type` in a combinator.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Typed {
    AnyOfOrFirstAllOf,
    AnyOf,
    Nowhere,
}

fn is_int_or_string_choice(choices: Json<'_>) -> bool {
    let is_only = |choice: Json<'_>, name| {
        let is_idle = |&(keyword, value): &(&str, Json<'_>)| {
            keyword == "type" || !has_effect(keyword) || !is_given(keyword, value)
        };
        choice.get("type").text() == name && choice.members().iter().all(is_idle)
    };
    matches!(choices.items(), [first, second] if is_only(*first, "integer") && is_only(*second, "string"))
}

/// `declared` is the schema that must declare each field which the combinators name. The server asks for that only of
/// the root's combinators.
fn combinators<'a>(node: &mut Node<'_, 'a>, declared: Option<Json<'a>>, typed: Typed) {
    for keyword in COMBINATORS {
        let value = node.get(keyword);
        if keyword == "not" && value.is_map() {
            node.within(&[Step::Key(keyword)], value, |part| constraint(part, declared, Typed::Nowhere));
        }
        let is_typed = keyword == "anyOf" && typed != Typed::Nowhere && is_int_or_string_choice(value);
        for (index, part) in value.items().iter().enumerate() {
            let is_first_all_of = keyword == "allOf" && index == 0 && typed == Typed::AnyOfOrFirstAllOf;
            let typed = if is_first_all_of { Typed::AnyOf } else { Typed::Nowhere };
            node.within(&[Step::Key(keyword), Step::Index(index)], *part, |part| {
                if is_typed { keywords::check(part) } else { constraint(part, declared, typed) }
            });
        }
    }
}

/// Checks a node within a combinator.
fn constraint<'a>(node: &mut Node<'_, 'a>, declared: Option<Json<'a>>, typed: Typed) {
    const WITHIN: &str = "within allOf, anyOf, oneOf or not";
    if declared.is_some_and(|declared| !declared.is_set()) {
        return node.refuse(
            &[],
            format!("what is named {WITHIN} must be declared outside them too"),
            "Declare it there.",
        );
    }
    keywords::check(node);
    for (keyword, value) in node.keywords().filter(|(keyword, _)| describes(keyword)) {
        let remedy = match keyword {
            "additionalProperties" if matches!(value.read(), Json::Bool(false)) => continue,
            "type" => format!("Give the type once, outside them. For a number or a string, set {INT_OR_STRING}: true."),
            _ => "Move it to the schema outside them, or remove it.".into(),
        };
        node.refuse(&[keyword], format!("it is not allowed {WITHIN}"), remedy);
    }
    combinators(node, declared, typed);
    if node.get("items").is_map() {
        let declared = declared.map(|declared| declared.get("items"));
        node.within(&[Step::Key("items")], node.get("items"), |items| constraint(items, declared, Typed::Nowhere));
    }
    for &(name, field) in node.get("properties").members() {
        let declared = declared.map(|declared| declared.get("properties").get(name));
        node.within(&[Step::Key("properties"), Step::Key(name)], field, |field| match name {
            "metadata" => field.refuse(&[], format!("metadata may not be named {WITHIN}"), "Use a CEL rule."),
            _ => constraint(field, declared, Typed::Nowhere),
        });
    }
}
