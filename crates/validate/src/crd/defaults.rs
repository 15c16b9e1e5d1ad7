//! Holds a default to its own schema, as if it were a value that somebody had sent.

use write_guard_server::origin::Origin;
use write_guard_server::prune::undeclared;
use write_guard_server::shape::Shape;
use write_guard_server::validation::{Cause, Expected, Form, Keywords, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use super::node::{Node, Sort};
use crate::cel_rules::{Place, Rules};
use crate::custom;

pub(super) fn check<'a>(arena: &'a Arena, node: &mut Node<'_, 'a>, is_root: bool) {
    let shape = if is_root { Shape::of_root_schema(node.value) } else { Shape::of_schema(node.value) };
    let (mut path, default) = (node.path_to(&["default"]), node.get("default"));
    // An error means that the schema is malformed, which other checks report.
    let _ = undeclared(&mut path, shape, default, Versions::ALL, &mut |path, value| {
        // The server drops what it does not know from metadata without complaint.
        if !path.0.iter().skip(node.path.0.len()).rev().skip(1).any(|step| *step == Step::Key("metadata")) {
            let violation = Violation::new(Cause::Value, path, value, "a default may have only declared fields");
            node.report(Sort::UnprunedDefault, violation.advising("Remove it, or declare it."));
        }
    });
    let mut found = custom::structure(shape, default);
    found.retain(|found| found.cause != Cause::Repeat);
    if shape.is_resource() && default.is_map() {
        custom::of_embedded(&Path::default(), default, &mut found);
    }
    report(node, if found.is_empty() { against_schema(arena, shape, default) } else { found });
}

/// Checks a default within the `apiVersion`, `kind` or `metadata` of the embedded resource whose path has this length.
pub(super) fn check_in_metadata<'a>(arena: &'a Arena, node: &mut Node<'_, 'a>, resource_depth: usize) {
    let (mut steps, mut way) = (node.path.0.iter().skip(resource_depth), Vec::new());
    while let Some(step) = steps.next() {
        way.push(if *step == Step::Key("properties") { steps.next().copied() } else { None });
    }
    let default = node.get("default");
    let wrapped = way.iter().rev().fold(default, |value, step| match step {
        Some(Step::Key(name)) => arena.map([(*name, value)]),
        _ => arena.list([value]),
    });
    let typed = [("apiVersion", Json::Text("v1")), ("kind", Json::Text("Any"))];
    let mut found = Vec::new();
    custom::of_embedded(
        &Path::default(),
        arena.map(typed.into_iter().chain(wrapped.members().iter().copied())),
        &mut found,
    );
    found.iter_mut().for_each(|found| found.path = Path(found.path.0.iter().skip(way.len()).copied().collect()));
    report(node, if found.is_empty() { against_schema(arena, Shape::of_schema(node.value), default) } else { found });
}

/// The server fills no defaults into a default before it validates that.
fn against_schema<'a>(arena: &'a Arena, shape: Shape<'a>, default: Json<'a>) -> Vec<Violation<'a>> {
    let mut keywords = Keywords::new(Origin::Forecast, 0);
    keywords.node(shape.schema(), shape, None, default);
    let mut found = keywords.found;
    if found.iter().any(|violation| may_pass(shape.at(&violation.path), violation)) {
        return Vec::new();
    }
    // The rules must hold for an update that keeps the default, and for a create.
    for old in [Some(default), None] {
        if found.is_empty() {
            let mut rules = Rules::new(arena, "", usize::MAX);
            rules.node(Place { shape, old, new: default }, None);
            found = rules.found;
        }
    }
    found
}

/// Whether a default may get away with a fault in a value of this shape, as the server validates it more loosely.
fn may_pass(shape: Shape<'_>, violation: &Violation<'_>) -> bool {
    let is_closed = |part: &Json<'_>| part.get("additionalProperties").is_set();
    let is_text_or_list = violation.value.is_list() || violation.value.as_text().is_some();
    match violation.form {
        Form::Type(Expected::IntegerOrText) => !shape.keyword("anyOf").is_set(),
        Form::Type(Expected::Bool | Expected::List | Expected::Map) => {
            shape.keyword("format").is_set() && is_text_or_list
        }
        _ => ["allOf", "anyOf", "oneOf"].iter().any(|keyword| shape.keyword(keyword).items().iter().any(is_closed)),
    }
}

fn report<'a>(node: &mut Node<'_, 'a>, found: Vec<Violation<'a>>) {
    for violation in found.into_iter().filter(|violation| violation.cause != Cause::Unknown) {
        let path = node.path_to(&["default"]).join(&violation.path.0);
        node.report(Sort::Breaking, Violation { path, also_reads: Vec::new(), ..violation });
    }
}
