//! The checks of single keywords, which hold wherever in a schema they stand.

use write_guard_server::validation::Violation;
use write_guard_value::json::Json;

use super::node::{Node, Sort};
use crate::go_regexp;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

pub(super) fn check(node: &mut Node<'_, '_>) {
    for (keyword, value) in node.keywords() {
        match keyword {
            "type" => type_name(node, value.text()),
            "pattern" => {
                if let Err(refusal) = go_regexp::check(value.text()) {
                    node.report(Sort::Plain, refusal.at(&node.path_to(&[keyword]), value));
                }
            }
            "items" if !value.items().is_empty() => {
                node.refuse(&[keyword], "it must be one schema, not a list", "Remove the \"- \", and keep one schema.");
            }
            "additionalProperties" => additional_properties(node),
            _ => {
                if let Some(remedy) = instead_of(keyword) {
                    node.refuse(&[keyword], "a CRD may not use it", remedy);
                }
            }
        }
    }
    if matches!(node.get(PRESERVE).read(), Json::Bool(false)) {
        node.refuse(&[PRESERVE], "it must be true or absent", "Remove it.");
    }
}

/// The remedy for a keyword of JSON Schema that CRDs do not have.
fn instead_of(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "$ref" | "definitions" => "Write the schema out in each place that uses it.",
        "$schema" | "id" | "additionalItems" => "Remove it.",
        "dependencies" => "Use a CEL rule such as !has(self.a) || has(self.b).",
        "patternProperties" => "Use additionalProperties, and test the keys in a CEL rule.",
        "uniqueItems" => "Replace it with x-kubernetes-list-type: set.",
        _ => return None,
    })
}

fn type_name(node: &mut Node<'_, '_>, name: &str) {
    if name.is_empty() || TYPES.contains(&name) {
        return;
    }
    let violation = Violation::not_among(&node.path_to(&["type"]), node.get("type"), TYPES.map(Json::Text).into_iter());
    let meant = match name.to_lowercase().trim_end_matches(|c: char| c.is_ascii_digit()) {
        "int" | "uint" | "long" => "integer",
        "float" | "double" | "decimal" => "number",
        "bool" => "boolean",
        "str" | "text" | "date" | "date-time" | "enum" => "string",
        "list" | "slice" => "array",
        "map" | "dict" | "struct" => "object",
        "null" => return node.report(Sort::Plain, violation.advising("Give it another type, and set nullable: true.")),
        _ => return node.report(Sort::TypeName, violation),
    };
    node.report(Sort::TypeName, violation.near(Json::Text(meant)));
}

fn additional_properties(node: &mut Node<'_, '_>) {
    const KEY: &[&str] = &["additionalProperties"];
    match node.get("additionalProperties").read() {
        Json::Bool(false) if node.has("properties") => {
            node.refuse(
                KEY,
                "it is not allowed beside properties",
                "Remove it. The server prunes undeclared fields anyway.",
            );
        }
        Json::Map(_) if node.has("properties") => {
            let remedy = format!("Keep one of the two. To keep undeclared fields, set {PRESERVE}: true.");
            node.refuse(KEY, "it is not allowed beside properties", remedy);
        }
        Json::Bool(_) | Json::Map(_) => {}
        _ => node.refuse(KEY, "it must be a schema, true or false", "Write a schema such as {type: string}."),
    }
}
