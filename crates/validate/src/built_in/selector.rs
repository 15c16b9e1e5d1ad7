//! The requirements of label selectors and node selectors.

use write_guard_server::validation::Violation;
use write_guard_value::json::Json;

use crate::built_in::site::Site;

/// Checks that a requirement has `values` exactly if its operator needs them.
pub(super) fn check_requirement(site: &mut Site<'_, '_>) {
    match site.text("operator") {
        "In" | "NotIn" if site.lacks("values") => site.found.push(Violation::missing(&site.path_to("values"))),
        "Exists" | "DoesNotExist" if !site.lacks("values") => {
            site.must_be("values", "empty with this operator", &["operator"])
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
