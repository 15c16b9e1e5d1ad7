//! The clauses that end a note, where a fault may never cost a pod.

use write_guard_value::json::Json;

/// Ends a note about a fault that OLD has too. Something unseen, such as a webhook, may be mending it.
pub const ALREADY_DEPLOYED: &str = "although it is deployed like this already";

/// A clause that says when a workload will want pods, if it wants none now.
pub(super) fn idleness(workload: Json<'_>) -> Option<&'static str> {
    is_idle(workload).then_some("once it is scaled up or resumed")
}

pub(super) fn is_idle(workload: Json<'_>) -> bool {
    let spec = workload.get("spec");
    ["replicas", "parallelism", "completions"].iter().any(|key| spec.get(key).int() == Some(0))
        || ["suspend", "paused"].iter().any(|key| spec.get(key).is_true())
}
