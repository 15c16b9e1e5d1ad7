//! Schemas that the server does not take.

use super::change::{Effect, Trail};
use super::pruning::{child, own_children, type_of};
use crate::server::cel::Evaluator;
use crate::server::crd::Edge;
use crate::server::prune::pruned;
use crate::server::shape::{ListType, Shape};
use crate::server::validation::{self, Cause};
use crate::server::versions::Versions;
use crate::value::json::Arena;
use crate::value::path::Path;

pub(super) struct Refusals<'a> {
    pub arena: &'a Arena,
    pub evaluator: Evaluator<'a>,
}

type Fault = (String, &'static str);

impl<'a> Refusals<'a> {
    /// Both shapes are of one node. `is_correlated` is false within a list whose items have no keys.
    pub fn compare(&mut self, trail: &mut Trail<'_, 'a>, old: Shape<'a>, new: Shape<'a>, is_correlated: [bool; 2]) {
        let [was_correlated, is_correlated] = is_correlated;
        if old.schema() == new.schema() && was_correlated == is_correlated {
            return;
        }
        let mut faults = self.faults(new, is_correlated);
        if !faults.is_empty() && old.schema().is_set() {
            // The server goes on taking what it has stored before.
            let tolerated = self.faults(old, was_correlated);
            faults.retain(|fault| !tolerated.contains(fault));
        }
        for (fault, remedy) in faults {
            trail.add(Effect::Refused, format!("{fault}, so the server will refuse the CRD"), remedy);
        }
        for (edge, new_child) in own_children(new) {
            let correlates = |parent: Shape<'_>| edge != Edge::Items || parent.list_type() == ListType::Map;
            let within = [was_correlated && correlates(old), is_correlated && correlates(new)];
            trail.within(edge, |trail| self.compare(trail, child(old, edge), new_child, within));
        }
    }

    fn faults(&mut self, shape: Shape<'a>, is_correlated: bool) -> Vec<Fault> {
        let transition = || {
            (
                "has a rule over oldSelf within a list without keys".into(),
                "Make the list a map list, or move the rule to the list.",
            )
        };
        let has_stray_transition = !is_correlated && self.has_transition(shape);
        [untyped(shape), optional_key(shape), self.invalid_default(shape), has_stray_transition.then(transition)]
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
        let violations = validation::of_value(shape, shape.decoded(self.arena, default));
        let sure = violations.iter().find(|found| found.cause != Cause::Unknown && found.releases == Versions::ALL)?;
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
