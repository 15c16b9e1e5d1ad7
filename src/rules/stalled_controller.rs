//! `stalled-controller`: a controller that has not observed a change for too long.

use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_server::write::Operation;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::time::{self, Nanos};

use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "stalled-controller",
    strictness: Strictness::Warns,
    page: Page {
        summary: "The newest `observedGeneration`, of status or of any condition in it, has lagged `generation` for longer \
            than `stalledAfter`.",
        server: "Nothing happens, and nothing says so: the change is stored and never acted on.",
        details: "At the next update or audit of a built-in workload, a disruption budget, or a custom resource that has the \
            status subresource, and under `watch` as soon as the time has passed. Conditions count at any depth, as in an HTTPRoute's `status.parents`. \
            The lag is as old as the newest `managedFields` entry that could have raised the generation. \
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

const OBSERVED: &str = "observedGeneration";

/// Reads the `observedGeneration` of a status or a condition. Some controllers write it as a string.
fn observed_in(holder: Json<'_>) -> Option<i64> {
    let value = holder.get(OBSERVED);
    value.int().or_else(|| value.text().parse().ok()).filter(|generation| *generation != 0)
}

/// Finds the newest generation that an object's status has observed, and the place that says so.
fn newest_observed<'a>(review: &Review<'_, 'a>, object: Json<'a>) -> Option<(i64, Path<'a>)> {
    let (status, mut path) = (object.get("status"), Path::of("status"));
    let mut newest = observed_in(status).map(|generation| (generation, path.join(&[Step::Key(OBSERVED)])));
    // The conditions of a built-in kind are never ahead of its status.
    if review.is_custom {
        in_conditions(&mut path, status, &mut newest);
    }
    newest
}

/// Other objects in a status may have an `observedGeneration` too, but that can be the generation of something else.
fn in_conditions<'a>(path: &mut Path<'a>, value: Json<'a>, newest: &mut Option<(i64, Path<'a>)>) {
    if !value.is_map() && !value.is_list() || value.source().is_some() && !value.may_mention(OBSERVED) {
        return;
    }
    let is_condition = matches!(path.0.as_slice(), [.., Step::Key("conditions"), _]);
    let is_newer = |generation: &i64| newest.as_ref().is_none_or(|(known, _)| generation > known);
    if let Some(generation) = observed_in(value).filter(|_| is_condition).filter(is_newer) {
        *newest = Some((generation, path.join(&[Step::Key(OBSERVED)])));
    }
    let members = value.members().iter().map(|&(key, member)| (Step::Key(key), member));
    let items = value.items().iter().enumerate().map(|(index, item)| (Step::Index(index), *item));
    for (step, inner) in members.chain(items) {
        path.within(step, |path| in_conditions(path, inner, newest));
    }
}

/// A cheap test of whether a stored object may be waiting for its controller.
pub fn may_lag(stored: Json<'_>) -> bool {
    let status = stored.get("status");
    observed_in(status) < stored.at("metadata.generation").int() && status.may_mention(OBSERVED)
}

/// Reports a stored object that has waited for too long.
pub fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    let stored = match write.operation {
        Operation::Update => write.old,
        Operation::Audit => write.new,
        _ => return,
    };
    if !review.is_custom && !review.builtin.is_some_and(|kind| kind.observes_generation) {
        return;
    }
    let Some(generation) = stored.get("metadata").get("generation").int() else { return };
    if observed_in(stored.get("status")) >= Some(generation) {
        return;
    }
    let Some((observed, path)) = newest_observed(review, stored) else { return };
    let advances =
        || write.subresource == "status" && newest_observed(review, write.new).is_some_and(|(next, _)| next > observed);
    let is_resting =
        || review.is_custom && ["spec.suspend", "spec.paused"].iter().any(|flag| stored.at(flag).is_true());
    if observed >= generation || advances() || is_resting() || stored.at("metadata.deletionTimestamp").is_set() {
        return;
    }
    // Without the status subresource, writing `observedGeneration` itself raises the generation.
    let outermost = path.0.get(..2).unwrap_or_default();
    if review.is_custom && entries(stored).any(|entry| entry.subresource().is_empty() && entry.names(outermost)) {
        return;
    }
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
