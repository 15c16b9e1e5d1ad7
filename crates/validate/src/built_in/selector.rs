//! The requirements of label selectors and node selectors.

use write_guard_value::json::Json;

use crate::built_in::site::Site;

/// Checks that a requirement has as many `values` as its operator needs.
pub(super) fn check_requirement(site: &mut Site<'_, '_>) {
    match site.text("operator") {
        "In" | "NotIn" => _ = site.require("values", "with this operator", &["operator"]),
        "Exists" | "DoesNotExist" => {
            site.forbid("values", "with this operator", &["operator"]).advising("Remove it, or use In or NotIn.");
        }
        _ => {}
    }
}

/// Whether labels meet one of a label selector's `matchExpressions`. An unknown operator is reported elsewhere.
pub(super) fn is_met(requirement: Json<'_>, labels: Json<'_>) -> bool {
    let label = labels.member(requirement.get("key").text()).map(Json::text);
    let is_listed = requirement.get("values").items().iter().any(|value| Some(value.text()) == label);
    match requirement.get("operator").text() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        _ => true,
    }
}
