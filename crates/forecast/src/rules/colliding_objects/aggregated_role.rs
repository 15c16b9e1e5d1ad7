//! `rules` in an aggregated ClusterRole. The control plane owns them, and sets them to the rules of the role's parts.

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Certainty::{Certain, Possible};
use write_guard_policy::report::Report;
use write_guard_policy::rules::colliding_objects::RULE;
use write_guard_server::shape::GoStruct;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use crate::appliers::definition::Application;
use crate::appliers::ignored::Ignored;
use crate::appliers::method::Method;
use crate::appliers::plan::Side;
use crate::appliers::tool::Applier;
use crate::deployment::Deployment;
use crate::neighbours::Closeness;
use crate::object::Object;

/// Whether a role is aggregated and has `rules`. Even a null there resets them.
fn states_rules(role: Json<'_>) -> bool {
    !role.at("aggregationRule.clusterRoleSelectors").items().is_empty() && role.member("rules").is_some()
}

/// `old` is the role before the deployment, if it is there.
pub fn report<'a>(
    report: &mut Report<'_, 'a>,
    deployment: &Deployment<'_>,
    object: &Object,
    new: Side<'a>,
    old: Option<Side<'a>>,
    method: Method,
) {
    if new.shape.go_struct() != GoStruct::RbacV1ClusterRole || !states_rules(new.object) {
        return;
    }
    let tool = deployment.inputs.tool;
    let is_empty = new.object.get("rules").items().is_empty();
    let is_respected = Application::of(tool).is_none_or(Application::respects_ignored);
    if is_empty && is_respected && Ignored::of(tool, object).may_cover("rules") {
        return;
    }
    let stored = old.filter(|old| old.is_stored).map(|old| old.object.get("rules"));
    let differs = match stored {
        Some(stored) => stored.items() != new.object.get("rules").items(),
        None => !is_empty || has_part(deployment, object, new.object),
    };
    let is_refused = method.applier == Applier::Helm4;
    // With the stored role at hand, `apply-conflict` reports Helm 4's refusal.
    if stored.is_some() && (!differs || is_refused) {
        return;
    }
    let was_so = old.is_some_and(|old| {
        old.is_stored || states_rules(old.object) && old.object.get("rules") == new.object.get("rules")
    });
    let effect = if is_refused {
        format!("Helm 4 will be refused rules in {} upgrade", if old.is_some() { "this" } else { "the next" })
    } else if is_empty {
        "every deployment will empty rules, so its subjects lose their rights for a moment".into()
    } else {
        "what rules states will not last".into()
    };
    let condition = if differs { "" } else { " if any role matches" };
    // A role that was deployed so before does no more harm with this change than with any other.
    let certainty = if differs && (is_refused || !was_so) { Certain } else { Possible };
    let remedy = if is_empty {
        "Leave the key rules out."
    } else {
        "Move the rules to a ClusterRole that the selectors match, and leave the key out here."
    };
    let path = Path::of("rules");
    report.submit(Claim { certainty, ..Claim::certain(&RULE, &path) }, || {
        (format!("{effect}: the control plane fills an aggregated role itself{condition}"), remedy.into())
    });
}

/// Whether the deployment has a role with rules that the aggregated one selects by its `matchLabels`.
fn has_part(deployment: &Deployment<'_>, object: &Object, role: Json<'_>) -> bool {
    let selectors = role.at("aggregationRule.clusterRoleSelectors").items();
    let is_part = |other: &Object| {
        let arena = Arena::default();
        let part = arena.read(&other.json).unwrap_or_default();
        let has_label =
            |(key, value): &(&str, Json<'_>)| part.at("metadata.labels").get(key).as_text() == Some(value.text());
        let selects = |selector: &Json<'_>| {
            selector.get("matchExpressions").items().is_empty()
                && selector.get("matchLabels").members().iter().all(has_label)
        };
        !part.get("rules").items().is_empty() && selectors.iter().any(selects)
    };
    let neighbours = &deployment.neighbours;
    let mut others = neighbours.cluster_roles(object).iter().filter(|other| other.name != object.name);
    others.any(|other| neighbours.closeness(object, other) == Closeness::Together && is_part(other))
}
