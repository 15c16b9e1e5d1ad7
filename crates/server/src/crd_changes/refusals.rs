//! Finds the faults in a schema for which the server refuses a CRD.

use write_guard_value::json::Arena;
use write_guard_value::path::Path;

use super::change::{Collector, Effect};
use super::pruning::{child, own_children, type_of};
use crate::cel::Evaluator;
use crate::crd::Edge;
use crate::origin::Origin;
use crate::prune::pruned;
use crate::shape::{ListType, Shape};
use crate::validation::{self, Expected, Form, Violation};
use crate::versions::Versions;

pub(super) struct Refusals<'a> {
    pub arena: &'a Arena,
    pub origin: Origin,
    pub evaluator: Evaluator<'a>,
}

/// A problem and its remedy.
type Fault = (String, &'static str);

/// A schema node, and what its position allows.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub shape: Shape<'a>,
    /// Whether the server can match a value here with its stored one. It cannot inside a list without keys.
    pub is_correlated: bool,
    /// Whether it is under `additionalProperties`, where the server does not validate a default.
    pub is_in_map: bool,
}

impl<'a> Node<'a> {
    fn child(self, edge: Edge<'a>, shape: Shape<'a>) -> Self {
        let is_correlated = self.is_correlated && (edge != Edge::Items || self.shape.list_type() == ListType::Map);
        Self { shape, is_correlated, is_in_map: self.is_in_map || edge == Edge::Values }
    }
}

impl<'a> Refusals<'a> {
    /// Reports the faults that the new schema of a node has and the old one did not, and then does so for its children.
    pub fn compare(&mut self, collector: &mut Collector<'_, 'a>, old: Node<'a>, new: Node<'a>) {
        if old.shape.schema() == new.shape.schema() && old.is_correlated == new.is_correlated {
            return;
        }
        let mut faults = self.faults(new);
        if !faults.is_empty() && old.shape.schema().is_set() {
            // The server tolerates the faults that the stored CRD already has.
            let tolerated = self.faults(old);
            faults.retain(|fault| !tolerated.contains(fault));
        }
        for (fault, remedy) in faults {
            collector.add(Effect::Refused, format!("{fault}, so the server will refuse the CRD"), remedy);
        }
        for (edge, new_child) in own_children(new.shape) {
            collector.within(edge, |collector| {
                self.compare(collector, old.child(edge, child(old.shape, edge)), new.child(edge, new_child));
            });
        }
    }

    fn faults(&mut self, Node { shape, is_correlated, is_in_map }: Node<'a>) -> Vec<Fault> {
        let transition = || {
            (
                "has a rule over oldSelf within a list without keys".into(),
                "Make the list a map list, or move the rule to the list.",
            )
        };
        let has_stray_transition = !is_correlated && self.has_transition(shape);
        let default = if is_in_map { None } else { self.invalid_default(shape) };
        [untyped(shape), optional_key(shape), default, has_stray_transition.then(transition)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn has_transition(&mut self, shape: Shape<'a>) -> bool {
        let sources = shape.keyword("x-kubernetes-validations").items().iter().map(|rule| rule.get("rule").text());
        let mut candidates = sources.filter(|source| source.contains("oldSelf"));
        candidates.any(|source| self.evaluator.compile(source).is_ok_and(|program| program.reads_old))
    }

    fn invalid_default(&self, shape: Shape<'a>) -> Option<Fault> {
        const REMEDY: &str = "Give it a default that its schema allows.";
        let default = Some(shape.keyword("default")).filter(|default| default.is_set() && !shape.is_resource())?;
        let mut has_undeclared = false;
        pruned(&mut Path::default(), shape, default, &mut |_, _| has_undeclared = true).ok()?;
        if has_undeclared {
            return Some(("has a default with an undeclared member".into(), REMEDY));
        }
        let violations = validation::of_value(shape, shape.decoded(self.arena, default), self.origin);
        // In a default, `x-kubernetes-int-or-string` counts only through the `anyOf` that usually stands beside it.
        let is_overlooked = |found: &&Violation<'a>| {
            matches!(found.form, Form::Type(Expected::IntegerOrText))
                && !shape.at(&found.path).keyword("anyOf").is_set()
        };
        let mut counted = violations.iter().filter(|found| !is_overlooked(found));
        let sure = counted.find(|found| found.cause.is_certain() && found.releases == Versions::ALL)?;
        let place = if sure.path.0.is_empty() { String::new() } else { format!(" at {}", sure.path) };
        Some((format!("has an invalid default{place} ({})", sure.demand), REMEDY))
    }
}

fn untyped(shape: Shape<'_>) -> Option<Fault> {
    let is_free =
        ["x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"].map(|key| shape.keyword(key).is_true());
    match type_of(shape) {
        "" if is_free == [false; 2] => {
            Some(("has no type".into(), "Give it a type, or set x-kubernetes-preserve-unknown-fields."))
        }
        "array" if !shape.keyword("items").is_set() => Some(("is an array without items".into(), "Declare its items.")),
        _ => None,
    }
}

fn optional_key(list: Shape<'_>) -> Option<Fault> {
    let items = Some(list).filter(|list| list.list_type() == ListType::Map)?.items();
    let is_optional = |key: &&str| {
        !items.keyword("required").items().iter().any(|name| name.text() == *key)
            && !items.keyword("properties").get(key).get("default").is_set()
    };
    let key = list.list_keys().into_iter().find(is_optional)?;
    Some((format!("has the key {key:.63}, which its items may lack"), "Make the key required, or give it a default."))
}
