//! `stalled-controller`: a controller that has not observed a change for too long.

use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_server::write::Operation;
use write_guard_value::json::Json;
use write_guard_value::path::Path;
use write_guard_value::time::{self, Nanos};

use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "stalled-controller",
    strictness: Strictness::Warns,
    page: Page {
        summary: "`observedGeneration` has lagged `generation` for longer than `stalledAfter`.",
        server: "Nothing happens, and nothing says so: the change is stored and never acted on.",
        details: "At the next update or audit of a built-in workload, a disruption budget, or a custom resource that has the \
            status subresource. The lag is as old as the newest `managedFields` entry that could have raised the generation. \
            An entry without a time, as `/scale` leaves it, counts as new unless the lag is three generations or more. Not \
            reported: a write that advances `observedGeneration`, an object that has none yet or is being deleted, and a \
            custom resource with `spec.suspend` or `spec.paused`.",
        example: "stalled-controller: CloneSet shop: generation 2 has waited 1h for its controller, which last observed 1. \
            Check the controller's logs, or restart it.",
        remedy: "Check that the controller runs and what it logs. Restarting it clears a wait for a lost event.",
    },
};

/// A lag of this many generations cannot come from a single recent change.
const LONG_LAG: i64 = 3;

/// Reads `status.observedGeneration`, which some controllers write as a string.
fn observed_generation(object: Json<'_>) -> Option<i64> {
    let value = object.get("status").get("observedGeneration");
    value.int().or_else(|| value.text().parse().ok()).filter(|generation| *generation != 0)
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    let stored = match write.operation {
        Operation::Update => write.old,
        Operation::Audit => write.new,
        _ => return,
    };
    if !review.is_custom && !review.builtin.is_some_and(|kind| kind.observes_generation) {
        return;
    }
    let Some((observed, generation)) = observed_generation(stored).zip(stored.get("metadata").get("generation").int())
    else {
        return;
    };
    let advances = || write.subresource == "status" && observed_generation(write.new) > Some(observed);
    let is_resting =
        || review.is_custom && ["spec.suspend", "spec.paused"].iter().any(|flag| stored.at(flag).is_true());
    if observed >= generation || advances() || is_resting() || stored.at("metadata.deletionTimestamp").is_set() {
        return;
    }
    // Without the status subresource, writing `observedGeneration` itself raises the generation.
    if entries(stored)
        .any(|entry| entry.subresource().is_empty() && entry.names(&Path::of("status.observedGeneration").0))
        && review.is_custom
    {
        return;
    }
    let path = Path::of("status.observedGeneration");
    if write.operation == Operation::Audit && entries(stored).next().is_none() {
        let problem = format!(
            "generation {generation} is not yet observed, and without managedFields it is unknown for how long"
        );
        return report.not_checked(&path, || (problem, "Read the object with --show-managed-fields.".into()));
    }
    let since = last_change(review, stored, generation.saturating_sub(observed));
    let Some(age) = review.host.now().zip(since).map(|(now, since)| now - since) else { return };
    if age > review.settings.stalled_after {
        report.add(&RULE, &path, || {
            let waited = time::roughly(age);
            let problem = format!(
                "generation {generation} has waited {waited} for its controller, which last observed {observed}"
            );
            (problem, "Check the controller's logs, or restart it.".into())
        });
    }
}

/// The latest time at which the generation can have risen, if that can be told.
fn last_change(review: &Review<'_, '_>, stored: Json<'_>, lag: i64) -> Option<Nanos> {
    let raises_generation = |entry: &ManagedFieldsEntry<'_>| {
        // A Deployment's generation follows its annotations too.
        let by_annotation = review.write.kind == "Deployment" && entry.fields().at("f:metadata.f:annotations").is_set();
        entry.subresource() != "status"
            && (by_annotation
                || entry.fields().members().iter().any(|part| !matches!(part.0, "f:metadata" | "f:status")))
    };
    let times = entries(stored).filter(raises_generation).map(ManagedFieldsEntry::time);
    if lag < LONG_LAG && times.clone().any(|time| time.is_none()) { None } else { times.flatten().max() }
}
