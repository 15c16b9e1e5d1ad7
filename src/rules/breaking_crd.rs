//! `breaking-crd`: a CRD change after which stored objects cannot be read, updated or deleted.

use write_guard_server::crd_changes::CrdUpgrade;

use crate::crd_report;
use crate::finding::Certainty;
use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "breaking-crd",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A CRD change after which stored objects cannot be read, updated or deleted.",
        server: "The server does not look at the stored objects when it takes a CRD. Afterwards it may drop their values, \
            refuse each update so that no finalizer can be removed, or answer 404.",
        details: "On an update of a CRD. From the two CRDs alone, three things are findings: a CRD that the server will \
            refuse, a loss of data (an object or list given another type, `nullable` withdrawn, storage moved to a version \
            without the field), and a version that is no longer served. The policy reports only those. In the command, \
            any other stricter rule is a note. Given stored objects, the command tries a read, an update and an apply of \
            each: a finding then names those affected, and a change that touches none is a note. A changed scope or kind, \
            and a version dropped from `status.storedVersions`, are for `immutable-field`.",
        example: "breaking-crd: CustomResourceDefinition caches.example.com: in v1, spec.shards changes from array to object, so \
            its stored members will be lost. Keep the type, and give the new form a field of its own.",
        remedy: "Correct the stored objects before the upgrade, or make the change in a new field. A new version helps \
            only with a conversion webhook.",
    },
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(upgrade) = CrdUpgrade::of(review.write) else {
        return;
    };
    for change in upgrade.breaks(review.arena).iter().filter(|change| change.effect.is_certain()) {
        crd_report::add(report, &RULE, upgrade, change, Certainty::Certain, || crd_report::words_for(change));
    }
}
