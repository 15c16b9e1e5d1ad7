//! `stuck-finalizer`: a deletion that makes no progress.
//!
//! The policy sees one only at an audit. The history crate follows a deletion as it goes.

use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_server::write::Operation;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;
use write_guard_value::time::{Nanos, SECOND, parse_timestamp, roughly};

use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "stuck-finalizer",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A deletion that waits for a finalizer, and makes no progress.",
        server: "The DELETE gets 200, and the object stays. Its name cannot be used again, and its namespace cannot go.",
        details: "After 10 minutes without a change to the object, which is longer than most clean-ups and than the usual \
            resync. The policy reports it at an audit, and takes the last change from `managedFields`. In a history, a \
            new time or count of attempts is no change, and the finding is withdrawn if the object goes after all. When \
            a test suite ends, 5 seconds are enough, provided that the finalizer's manager was active for that long: \
            tests wait for seconds, and often stop their controller first. Kubernetes' own finalizers do not count in a \
            suite, as a test server seldom runs their controllers. Nor does a finalizer that the deleter has set itself.",
        example: "stuck-finalizer: Relay main: its deletion has waited 2h for the finalizer \"example.com/close\" of operator. \
            Check that controller's logs. Removing the finalizer by hand skips its clean-up.",
        remedy: "Check that the finalizer's controller runs, and what it logs. A clean-up must also succeed when what it \
            needs is gone already. Removing the finalizer by hand ends the deletion, and leaves behind what it guarded.",
    },
};

/// How long a deletion in a cluster may stand still.
pub const PATIENCE: Nanos = 600 * SECOND;

/// One finalizer of an object.
pub struct Finalizer<'a> {
    /// Its name.
    pub name: &'a str,
    /// The field manager that has set it, if `managedFields` tell.
    pub manager: Option<&'a str>,
    /// The member of the object that has the list: `metadata`, or in a Namespace also `spec`.
    pub holder: &'static str,
}

impl<'a> Finalizer<'a> {
    /// The place that a finding points at.
    pub fn path(&self) -> Path<'a> {
        Path(vec![Step::Key(self.holder), Step::Key("finalizers"), Step::Named(self.name)])
    }

    /// Words a deletion that has stood still for this long.
    pub fn words(&self, waited: Nanos) -> Words {
        let of_manager = self.manager.map(|manager| format!(" of {}", shorten(manager, 40))).unwrap_or_default();
        let name = shorten(self.name, 80);
        let remedy = match self.name {
            "kubernetes" => "Its status.conditions name what is left in it.",
            "foregroundDeletion" => "Find the dependent that is still there.",
            "kubernetes.io/pvc-protection" => "Delete the pods that still use the claim.",
            "kubernetes.io/pv-protection" => "Delete the claim that is still bound to it.",
            _ => "Check that controller's logs. Removing the finalizer by hand skips its clean-up.",
        };
        (format!("its deletion has waited {} for the finalizer {name:?}{of_manager}", roughly(waited)), remedy.into())
    }
}

/// Lists the finalizers that would hold up the deletion of an object.
pub fn finalizers<'a>(object: Json<'a>, is_namespace: bool) -> Vec<Finalizer<'a>> {
    let mut found = Vec::new();
    for holder in ["metadata", "spec"].into_iter().take(1 + usize::from(is_namespace)) {
        for name in object.get(holder).get("finalizers").items().iter().map(|name| name.text()) {
            let key = format!("v:\"{name}\"");
            let setter = entries(object).find(|entry| entry.fields().at("f:metadata.f:finalizers").get(&key).is_set());
            found.push(Finalizer { name, manager: setter.map(ManagedFieldsEntry::manager), holder });
        }
    }
    found
}

/// The time since which a stored object's deletion has stood still, or `None` if it is not being deleted.
pub fn still_since(stored: Json<'_>) -> Option<Nanos> {
    let deleted = parse_timestamp(stored.get("metadata").get("deletionTimestamp").as_text()?)?;
    Some(entries(stored).filter_map(ManagedFieldsEntry::time).fold(deleted, Nanos::max))
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if write.operation != Operation::Audit {
        return;
    }
    let waited = still_since(write.new).and_then(|since| Some(review.host.now()? - since));
    let Some(waited) = waited.filter(|waited| *waited >= PATIENCE) else { return };
    for finalizer in finalizers(write.new, (write.group, write.kind) == ("", "Namespace")) {
        report.add(&RULE, &finalizer.path(), || finalizer.words(waited));
    }
}
