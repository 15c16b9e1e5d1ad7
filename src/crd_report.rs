//! Reports a change to a CRD, for the rules that judge CRDs.

use write_guard_server::crd_changes::{Change, CrdUpgrade};
use write_guard_value::path::Path;

use crate::claim::{Claim, Evidence};
use crate::finding::Certainty;
use crate::report::{Report, Words};
use crate::rule::Rule;

/// How certain a change's effect is from the two CRDs alone.
pub fn certainty_of(change: &Change<'_>) -> Certainty {
    if change.effect.is_certain() { Certainty::Certain } else { Certainty::Possible }
}

/// The change in its own words.
pub fn words_for(change: &Change<'_>) -> Words {
    (change.to_string(), change.remedy.into())
}

/// Reports a change at its place in the CRD. An override may name that place, or the field as the message prints it.
pub fn add<'a>(
    report: &mut Report<'_, 'a>,
    rule: &'static Rule,
    upgrade: CrdUpgrade<'a>,
    change: &Change<'a>,
    certainty: Certainty,
    words: impl FnOnce() -> Words,
) {
    let path = upgrade.place(change);
    let for_field = change.field.as_ref().and_then(|field| report.actions.chosen(rule, &field.in_object()));
    // An action that holds for the whole object says nothing about this field.
    let action = for_field.filter(|action| Some(*action) != report.actions.chosen(rule, &Path::default()));
    let types = [upgrade.old, upgrade.new].map(|crd| path.find(crd).get("type"));
    // Helm goes on after a CRD is denied, and leaves a new controller over the old CRD. That is worse than losing a field
    // which its author has removed on purpose.
    let is_tolerable = !upgrade.leaves_part_bare(change);
    let claim = Claim { certainty, action, is_tolerable, ..Claim::certain(rule, &path) };
    report.submit(claim.on(Evidence::Change(types)), words);
}
