//! The transitions that several kinds share.

use std::collections::HashSet;

use write_guard_value::json::Json;
use write_guard_value::pairing::pair_items;
use write_guard_value::path::Step;
use write_guard_value::quantity::Quantity;

use super::kind::{Site, Transition};
use crate::compare;

impl<'a> Site<'_, 'a> {
    /// Refuses every changed leaf at this site.
    pub(crate) fn refuse(&mut self) {
        compare::changes(self.path, self.root.at(self.path), self.old, self.new, self.report);
    }

    /// Calls [`Self::refuse`] if the condition holds.
    pub(crate) fn refuse_if(&mut self, condition: bool) {
        if condition {
            self.refuse();
        }
    }

    /// Refuses every changed leaf of one member or item. An added or removed item counts as one leaf.
    pub(crate) fn refuse_at(&mut self, step: Step<'a>, old: Json<'a>, new: Json<'a>) {
        let is_whole = !matches!(step, Step::Key(_)) && old.is_set() != new.is_set();
        let root = self.root;
        let report = &mut *self.report;
        self.path.within(step, |path| {
            if is_whole { report(path, old, new) } else { compare::changes(path, root.at(path), old, new, report) }
        });
    }

    /// Pairs items by the members `keys`, and refuses the pairs that `is_refused` picks.
    pub(crate) fn refuse_items(&mut self, keys: &[&str], is_refused: impl Fn(Json<'a>, Json<'a>) -> bool) {
        for (step, old, new) in pair_items(self.old, self.new, keys) {
            if is_refused(old, new) {
                self.refuse_at(step, old, new);
            }
        }
    }

    fn refuse_added(&mut self) {
        let known: HashSet<_> = self.old.items().iter().collect();
        for (index, item) in self.new.items().iter().enumerate().filter(|(_, item)| !known.contains(item)) {
            self.refuse_at(Step::Index(index), Json::Null, *item);
        }
    }

    /// Whether the new number or quantity is less than the old one. An absent one counts as zero.
    pub(crate) fn decreases(&self) -> bool {
        Quantity::of(self.new).unwrap_or_default() < Quantity::of(self.old).unwrap_or_default()
    }
}

pub(super) const fn rule(text: &'static str, check: fn(&mut Site<'_, '_>)) -> Transition {
    Transition { text, check: Some(check), replaces_outer: true }
}

pub(super) const fn further_rule(text: &'static str, check: fn(&mut Site<'_, '_>)) -> Transition {
    Transition { replaces_outer: false, ..rule(text, check) }
}

pub(super) const FREE: Transition = Transition { text: "may change", check: None, replaces_outer: true };

pub(super) const FIXED: Transition = rule("cannot change", |site| site.refuse());

pub(super) const SET_ONCE: Transition =
    rule("can be set, then neither changed nor removed", |site| site.refuse_if(!site.old.is_zero()));

pub(super) const NEVER_REPLACED: Transition = rule("can be set or left out, but not replaced", |site| {
    site.refuse_if(!site.old.is_zero() && !site.new.is_zero());
});

pub(super) const NEVER_REMOVED: Transition = rule("cannot be removed", |site| site.refuse_if(!site.new.is_set()));

pub(super) const NEVER_DECREASES: Transition =
    rule("cannot decrease or be removed", |site| site.refuse_if(!site.new.is_set() || site.decreases()));

pub(super) const NO_NEW_ITEMS: Transition = rule("can lose items, but gain none", |site| site.refuse_added());

pub(super) const SAME_ITEMS: Transition = rule("can only be reordered", |site| {
    site.refuse_if(site.old.items().iter().collect::<HashSet<_>>() != site.new.items().iter().collect());
});

/// Whether an object's status has a condition that is `True`.
pub(super) fn is_true(object: Json<'_>, condition: &str) -> bool {
    object.at("status.conditions").item_with("type", condition).get("status").text() == "True"
}
