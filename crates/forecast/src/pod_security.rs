//! Tells a caller which objects Pod Security ties together, so that it can add those that a deployment lacks.

use write_guard_validate::pod_security::{Policy, Template};
use write_guard_value::json::Arena;

use crate::object::Object;

/// Whether an object is a Pod, or has a controller that makes pods.
pub fn makes_pods(object: &Object) -> bool {
    Template::is_in_kind(&object.group, &object.kind)
}

/// Whether a Namespace's manifest enforces a policy, and another one than its old self.
pub fn changes_policy(old: Option<&Object>, new: &Object) -> bool {
    let arena = Arena::default();
    let policy = |namespace: &Object| Policy::of(arena.read(arena.text(&namespace.json)).ok()?.at("metadata.labels"));
    policy(new).is_some_and(|after| after != Policy::NONE && old.and_then(policy) != Some(after))
}
