//! `immutable-field`: a transition that the server will refuse.

use std::cell::LazyCell;
use std::collections::HashSet;

use write_guard_server::kinds::{self, Field, Site, When};
use write_guard_server::versions::Versions;
use write_guard_server::write::Operation;
use write_guard_value::budget;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Pattern;

use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};
use crate::transition_rules::{self, is_first};

/// The rule.
pub static RULE: Rule = Rule {
    id: "immutable-field",
    strictness: Strictness::Enforceable,
    page: Page {
        summary: "A transition that the server will refuse: built-in kinds, and CRD rules over `oldSelf`.",
        server: "The server answers 422, often with a message that names no field. A controller retries for ever.",
        details: "For a built-in kind, on a change that its entry in the table of kinds forbids (`write-guard explain KIND`). \
            Quantities compare by amount, and a zero that the server does not keep equals absent. With `kubernetesVersion` unset, only what every supported \
            release refuses is reported, and what a known feature gate will allow is a note, which no preset denies. For a custom resource, when a rule in `x-kubernetes-validations` that mentions \
            `oldSelf` fails, or reads a field that is not set. A rule whose fields are unchanged is not run, and neither is \
            any on a create. A write from a stale copy is not reported: it gets a 409, which the client retries.",
        example: "immutable-field: StatefulSet zk: the server will refuse spec.volumeClaimTemplates[0].metadata.labels[\"team\"] \
            (unset -> \"db\"). Keep the stored value, or delete with --cascade=orphan and create again.",
        remedy: "Keep the stored value, or replace the object as `write-guard explain KIND` says. A denial by this rule alone has code 422, \
            like the server's own, and `kubectl apply --force` and a forced Flux sync answer that by deleting the object. \
            It also stops a later webhook from putting the field back.",
    },
};

const LEAD: &str = "the server will refuse";

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    if review.write.operation != Operation::Update || review.write.subresource == "scale" {
        return;
    }
    if !review.is_custom || review.write.subresource.is_empty() {
        by_table(review, report);
    }
    if review.is_custom {
        transition_rules::check(&RULE, review, report);
    }
}

/// Reports the changes that the table of kinds forbids.
fn by_table<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, kind, versions) = (review.write, review.builtin, review.settings.versions);
    let endpoint = review.endpoint(kind);
    let fields: Vec<(&Field, Pattern<'_>)> = (kind.iter().flat_map(|kind| kind.fields).chain(kinds::METADATA))
        .filter(|field| field.versions.meet(versions) && field.applies_through(write.subresource, endpoint))
        .filter(|field| write.touches(field.path) && When::allows(field.when, write))
        .map(|field| (field, Pattern::known(field.path)))
        .collect();
    let unstored = LazyCell::new(|| {
        kind.map(|kind| kind.unstored_in(write, |gated| gated.versions.meet(versions))).unwrap_or_default()
    });
    let mut reported = HashSet::new();
    for (field, pattern) in &fields {
        let Some(transition) = field.transition.check else { continue };
        let mut refuse = |path: &mut Path<'a>, old, new| {
            // In some releases a narrower entry replaces this one, or the server strips the field before it compares.
            let taken_over = fields.iter().filter(|(_, other)| other.0.len() > pattern.0.len() && other.covers(path));
            let taken_over =
                taken_over.filter(|(other, _)| other.transition.replaces_outer).map(|(other, _)| other.versions);
            let stripped = unstored
                .iter()
                .filter(|(pattern, gated)| {
                    pattern.covers(path) && gated.leaves_unchanged(old)
                        || gated.takes_item && is_added_with(pattern, path, old, new)
                })
                .map(|(_, gated)| gated.versions);
            let refused_in = taken_over.chain(stripped).fold(field.versions, Versions::without);
            if refused_in.include(versions) && !is_inside_any(&reported, path) && is_first(&mut reported, path) {
                let remedy =
                    || kind.map_or(field.remedy.unwrap_or_default(), |kind| kind.remedy_for(field, write, path));
                match field.lifted_by.filter(|_| versions.may_be_later()) {
                    None => report.add_change(&RULE, LEAD, path, [old, new], || remedy().into()),
                    Some(gate) => report.note(&RULE, path, || {
                        (format!("the server refuses a change of {path} unless {gate} is on"), remedy().into())
                    }),
                }
            }
        };
        pattern.changed_in_place(write.old, write.new, &mut |path, old, new| {
            transition(&mut Site { write, root: write.shape(), path, old, new, report: &mut refuse });
        });
    }
}

/// Whether the change adds a list item whose member the pattern names.
fn is_added_with<'a>(pattern: &Pattern<'_>, path: &Path<'a>, old: Json<'a>, new: Json<'a>) -> bool {
    !old.is_set() && new.members().iter().any(|member| pattern.covers(&path.join(&[Step::Key(member.0)])))
}

/// Whether the path lies inside a list item that has been reported. An item that is added or removed is one finding.
fn is_inside_any<'a>(reported: &HashSet<Path<'a>>, path: &Path<'a>) -> bool {
    let item_ends = path.0.iter().enumerate().filter(|(_, step)| !matches!(step, Step::Key(_))).map(|(at, _)| at + 1);
    let items = item_ends.filter(|end| *end < path.0.len()).filter_map(|end| path.0.get(..end));
    let bytes = || path.keys().map(|key| 16 + key.len()).sum::<usize>();
    items.take_while(|_| budget::charge_each(bytes(), 20)).any(|item| reported.contains(&Path(item.to_vec())))
}
