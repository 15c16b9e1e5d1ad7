//! Visits each field and item of one version's schema, and keeps track of what its position allows.

use std::rc::Rc;

use write_guard_server::shape::RESOURCE_MEMBERS;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Step;

use super::costs::{Costs, Enclosing};
use super::node::Node;
use super::rules::{self, Rules, VALIDATIONS};
use super::structure::{self, EMBEDDED};
use super::{defaults, keywords, lists};
use crate::cel::{Declared, Limit};

pub(super) struct Walk<'a> {
    arena: &'a Arena,
    rules: Rules<'a>,
}

/// Whose `apiVersion`, `kind` or `metadata` a node is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meta {
    Root,
    /// That of the embedded resource whose path has this length.
    Embedded(usize),
}

#[derive(Clone, Copy, Default)]
struct Position {
    is_root: bool,
    meta: Option<Meta>,
    /// Within a map's values, where the server checks no default.
    is_in_values: bool,
    /// Within a list without keys, where the server cannot pair a value with the stored one.
    is_uncorrelated: bool,
}

/// The type that CEL has for a node. The server works it out at the outermost node with rules, and hands it down.
#[derive(Clone)]
enum Typing {
    Unneeded,
    Known(Rc<Declared>),
    /// The node has no type, or one between it and the outermost rules has none.
    Impossible,
}

impl<'a> Walk<'a> {
    pub fn new(arena: &'a Arena, stored_crd: Json<'a>, costs: Costs<'a>) -> Self {
        Self { arena, rules: Rules::new(stored_crd, costs) }
    }

    pub fn root(mut self, root: &mut Node<'_, 'a>) {
        self.node(root, Position { is_root: true, ..Position::default() }, Typing::Unneeded);
        self.rules.costs.report_total(root);
    }

    fn node(&mut self, node: &mut Node<'_, 'a>, position: Position, mut typing: Typing) {
        let start = node.found.len();
        keywords::check(node);
        structure::check(node, position.is_root);
        lists::check(node);
        if position.meta.is_some() && node.has(EMBEDDED) {
            node.refuse(&[EMBEDDED], "it is not allowed within apiVersion, kind or metadata", "Remove it.");
        }
        let has_rules = node.has(VALIDATIONS);
        if has_rules && matches!(typing, Typing::Unneeded) {
            typing = Typing::of(node.value, position.is_root);
        }
        self.parts(node, position, &typing);
        // Rules over a faulty schema would only repeat its faults.
        let is_sound = node.found.get(start..).unwrap_or_default().iter().all(rules::is_about_rules);
        if has_rules {
            rules::check_fields(node);
        }
        match &typing {
            Typing::Known(own) if has_rules && is_sound => self.rules.compile(node, own, position.is_uncorrelated),
            _ if has_rules && is_sound => rules::refuse_untyped(node),
            _ => {}
        }
        if node.has("default") {
            self.default(node, position, node.found.len() == start);
        }
    }

    fn default(&self, node: &mut Node<'_, 'a>, position: Position, is_sound: bool) {
        match position.meta {
            Some(Meta::Root) => {
                node.refuse(&["default"], "apiVersion, kind and metadata may have no default", "Remove it.")
            }
            Some(_) if position.is_in_values => {
                node.refuse(&["default"], "the values of a map in metadata may have no default", "Remove it.");
            }
            _ if position.is_in_values || !is_sound => {}
            Some(Meta::Embedded(depth)) => defaults::check_in_metadata(self.arena, node, depth),
            None => defaults::check(self.arena, node, position.is_root),
        }
    }

    fn parts(&mut self, node: &mut Node<'_, 'a>, position: Position, typing: &Typing) {
        let inner = Position { is_root: false, ..position };
        let (items, values) = (node.get("items"), node.get("additionalProperties"));
        let keyword = match node.get("type").text() {
            "array" => Some("maxItems"),
            "object" if values.is_set() => Some("maxProperties"),
            _ => None,
        };
        let depth = node.path.0.len();
        let enclosing = keyword.map(|keyword| Enclosing { depth, limit: Limit::of(node.value, keyword, 1) });
        self.rules.costs.enclosing.extend(enclosing);
        let own_meta =
            if position.is_root { Some(Meta::Root) } else { node.has(EMBEDDED).then_some(Meta::Embedded(depth)) };
        for &(name, field) in node.get("properties").members() {
            let meta =
                position.meta.or(own_meta.filter(|_| RESOURCE_MEMBERS.contains(&name) && !position.is_in_values));
            let typing = typing.of_part(field, |whole| whole.property(name));
            node.within(&[Step::Key("properties"), Step::Key(name)], field, |field| {
                self.node(field, Position { meta, ..inner }, typing)
            });
        }
        let is_uncorrelated = position.is_uncorrelated || node.get("x-kubernetes-list-type").text() != "map";
        let elements = [
            ("items", items, Position { is_uncorrelated, ..inner }),
            ("additionalProperties", values, Position { is_in_values: true, ..inner }),
        ];
        for (keyword, element, position) in elements.into_iter().filter(|(_, element, _)| element.is_map()) {
            let typing = typing.of_part(element, Declared::element);
            node.within(&[Step::Key(keyword)], element, |element| self.node(element, position, typing));
        }
        if enclosing.is_some() {
            self.rules.costs.enclosing.pop();
        }
    }
}

impl Typing {
    fn of(schema: Json<'_>, is_root: bool) -> Self {
        Declared::of_schema(schema, is_root).map_or(Self::Impossible, Self::Known)
    }

    fn of_part(&self, part: Json<'_>, find: impl Fn(&Declared) -> Option<&Rc<Declared>>) -> Self {
        match self {
            Self::Known(whole) => find(whole).cloned().map_or_else(|| Self::of(part, false), Self::Known),
            other => other.clone(),
        }
    }
}
