//! `lossy-crd`: a CRD that will lose data.

use write_guard_server::crd_changes::{CrdUpgrade, Effect};

use crate::crd_report::{self, certainty_of, words_for};
use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "lossy-crd",
    strictness: Strictness::PartlyEnforceable("deny only a bare root, `spec` or `status`"),
    page: Page {
        summary: "A CRD that will lose data: a bare object, a removed field, or a withdrawn \
            `x-kubernetes-preserve-unknown-fields`.",
        server: "The server accepts the CRD. It then prunes whatever is put into an object that declares no properties, and \
            drops the stored values of a removed field at the next read.",
        details: "For every version that is served or used for storage, on a create, an update and an audit. An update \
            reports only what is new. A bare object is certain to lose data as the root, `spec`, `status` or embedded \
            `metadata`, or where it had content before. Elsewhere it may be a marker that is empty on purpose, for which \
            the command gives a note. `enforce` denies only a bare root, `spec` or `status`, because Helm goes on after a \
            denied CRD and leaves the release half upgraded. One with `maxProperties: 0` is left alone. \
            A version behind a conversion webhook is a note. Given stored objects, the command names those that lose a \
            value, and a removal that touches none is a note. An override's `paths` take the field's path as it is printed.",
        example: "lossy-crd: CustomResourceDefinition chores.example.com: in v1, status is an object with no properties, so all \
            that is put in it is pruned. Declare its properties, or set x-kubernetes-preserve-unknown-fields.",
        remedy: "Declare the properties, or set `x-kubernetes-preserve-unknown-fields: true`. For embedded metadata, run \
            controller-gen with `generateEmbeddedObjectMeta=true`. Keep a retired field until no stored object sets it. \
            Dropping it in a new version helps only with a conversion webhook that keeps the value.",
    },
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(upgrade) = CrdUpgrade::of(review.write) else { return };
    for change in upgrade.prunings().iter().filter(|change| change.effect != Effect::Risk) {
        crd_report::add(report, &RULE, upgrade, change, certainty_of(change), || words_for(change));
    }
}
