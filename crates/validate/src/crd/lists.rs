//! The keywords that say how lists and maps are merged.

use rustc_hash::FxHashSet;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;
use write_guard_value::text::nearest;

use super::node::{Node, Sort};

const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const KEYS: &str = "x-kubernetes-list-map-keys";

pub(super) fn check(node: &mut Node<'_, '_>) {
    for (keyword, wanted, allowed) in
        [(MAP_TYPE, "object", &["atomic", "granular"][..]), (LIST_TYPE, "array", &["atomic", "map", "set"])]
    {
        if node.has(keyword) && node.get("type").text() != wanted {
            let remedy = format!("Remove it, or set type: {wanted}.");
            return node.refuse(&[keyword], format!("it is allowed only where the type is {wanted}"), remedy);
        }
        node.among(keyword, allowed);
    }
    if node.has(KEYS) {
        node.require(Sort::Plain, &[LIST_TYPE], "map", "for a list with keys");
    }
    let (list_type, items) = (node.get(LIST_TYPE).text(), node.get("items"));
    if !matches!(list_type, "map" | "set") || !items.is_map() {
        return;
    }
    if items.get("nullable").is_true() {
        node.refuse_as(
            Sort::ListKey,
            &["items", "nullable"],
            format!("the items of a {list_type} list may not be null"),
            "Remove it.",
        );
    }
    match (list_type, items.get("type").text()) {
        ("set", "object") => node.require(Sort::SetItem, &["items", MAP_TYPE], "atomic", "for the items of a set"),
        ("set", "array") if items.get(LIST_TYPE).is_set() => {
            node.require(Sort::SetItem, &["items", LIST_TYPE], "atomic", "for the items of a set");
        }
        ("set", _) => {}
        (_, "object") => keys(node, items),
        _ => node.refuse(
            &["items", "type"],
            "it must be \"object\" in a map list",
            "Make the list a set, or its items objects.",
        ),
    }
}

fn keys<'a>(list: &mut Node<'_, 'a>, items: Json<'a>) {
    if !list.has(KEYS) {
        return list.refuse(
            &[KEYS],
            "a map list must have keys",
            "List the fields that identify an item, such as [name].",
        );
    }
    let properties = items.get("properties");
    let required: FxHashSet<_> = items.get("required").items().iter().map(|name| name.text()).collect();
    let mut seen = FxHashSet::default();
    for (index, &key) in list.get(KEYS).items().iter().enumerate() {
        let path = list.path.join(&[Step::Key(KEYS), Step::Index(index)]);
        let must_be = |what| Violation::must_be(&path, key, what);
        let Some(field) = properties.member(key.text()) else {
            let violation = must_be("a property of the items").advising("Declare it in the items, or use another key.");
            let near = nearest(key.text(), properties.members().iter().take(1000).map(|(name, _)| *name), 2);
            list.report(
                Sort::Plain,
                near.into_iter().fold(violation, |violation, (_, name)| violation.near(Json::Text(name))),
            );
            continue;
        };
        if !seen.insert(key.text()) {
            list.report(Sort::Plain, Violation::new(Cause::Repeat, &path, key, "an earlier key is the same"));
        } else if matches!(field.get("type").text(), "array" | "object") {
            list.report(Sort::Plain, must_be("a string, a number or a boolean").advising("Use another key."));
        } else if field.get("nullable").is_true() {
            list.report(
                Sort::ListKey,
                must_be("a field that is not nullable").advising("Remove nullable from that field."),
            );
        } else if !required.contains(key.text()) && !field.get("default").is_set() {
            let violation = must_be("a field that each item has");
            list.report(Sort::ListKey, violation.advising("Make the key required, or give it a default."));
        }
    }
}
