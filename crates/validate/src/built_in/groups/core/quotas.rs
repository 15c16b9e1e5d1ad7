//! ResourceQuotas and LimitRanges.

use std::collections::BTreeSet;

use write_guard_server::formats::{Format, format, is_qualified_name};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::validation::Violation;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use super::resources::{self, Holder};
use crate::built_in::amounts::{self, ONE};
use crate::built_in::need::Need::{All, Among, Declared, In, Set};
use crate::built_in::need::{CHOSEN, FieldTable};
use crate::built_in::selector;
use crate::built_in::site::Site;

static PREFIXED_TYPE: Format = format(
    "",
    |name| name.contains('/') && is_qualified_name(name),
    "Container, PersistentVolumeClaim, Pod, or a name with a prefix",
);

const OF_PODS: [&str; 7] = ["pods", "cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"];

pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1ResourceQuotaSpec, &[("scopes", Declared)]),
    (Go::CoreV1ScopedResourceSelectorRequirement, &[("operator", CHOSEN), ("scopeName", CHOSEN)]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1LimitRangeItem => limit(site),
        Go::CoreV1ResourceQuotaSpec => quota(site),
        Go::CoreV1ScopedResourceSelectorRequirement => {
            selector::check_requirement(site);
            if !matches!(site.text("scopeName"), "PriorityClass" | "VolumeAttributesClass")
                && site.text("operator") != "Exists"
            {
                site.must_be("operator", "Exists for this scope", &["scopeName"]).near(Json::Text("Exists"));
            }
        }
        _ => {}
    }
}

fn quota(site: &mut Site<'_, '_>) {
    site.each_member("hard", |name, amount| {
        if resources::check_name(amount, name, Holder::Quota) {
            resources::check_amount(amount, name);
        }
    });
    let hard = site.get("hard").members().iter().map(|(name, _)| *name);
    // A name with a prefix goes with any scope.
    let limited: Vec<_> = hard.filter(|name| !name.contains('/') && Holder::Quota.takes(name)).collect();
    for (list, key) in [("scopes", ""), ("scopeSelector.matchExpressions", "scopeName")] {
        let mut earlier = BTreeSet::new();
        site.each(list, |item| {
            let scope = item.text(key);
            if !earlier.insert(scope) {
                return;
            }
            let allowed: &[&str] = match scope {
                "BestEffort" => &["pods"],
                "CrossNamespacePodAffinity" | "NotBestEffort" | "NotTerminating" | "PriorityClass" | "Terminating" => {
                    &OF_PODS
                }
                "VolumeAttributesClass" => &["persistentvolumeclaims", "requests.storage"],
                _ => return,
            };
            let opposite = scope.strip_prefix("Not").map_or_else(|| format!("Not{scope}"), str::to_owned);
            if earlier.contains(opposite.as_str()) {
                item.refuse(key, format!("it must not stand beside {opposite}")).advising("Remove one of the two.");
            } else if let Some(name) = limited.iter().find(|name| !allowed.contains(name)) {
                item.refuse(key, format!("with this scope, a quota can limit only {}", allowed.join(", ")))
                    .reading(&["^^hard", "^^^hard"])
                    .advising(format!("Move {name} to a quota without this scope."));
            } else if scope == "VolumeAttributesClass" {
                item.refuse(key, "it is no scope yet").advising("Remove it.").only_in(Versions::until(32));
            }
        });
    }
}

fn limit(site: &mut Site<'_, '_>) {
    let subject = site.text("type");
    let is_prefixed = subject.contains('/');
    site.need(
        "type",
        if is_prefixed {
            In(&PREFIXED_TYPE)
        } else {
            All(&[Set, Among(&["Container", "PersistentVolumeClaim", "Pod"])])
        },
    );
    let holder = if matches!(subject, "Container" | "Pod") { Holder::Container } else { Holder::Other };
    let mut names = BTreeSet::new();
    for list in ["default", "defaultRequest", "max", "maxLimitRequestRatio", "min"] {
        site.each_member(list, |name, amount| {
            resources::check_name(amount, name, holder);
            names.insert(name);
        });
    }
    if subject == "Pod" {
        for key in ["default", "defaultRequest"] {
            site.forbid(key, "for the type Pod", &["type"]).advising("Move it to a limit of the type Container.");
        }
    } else if subject == "PersistentVolumeClaim"
        && site.get("min").member("storage").is_none()
        && site.get("max").member("storage").is_none()
    {
        site.require("max.storage", "for a claim, unless min.storage is set", &["type"]);
    }
    names.into_iter().for_each(|name| bounds(site, name));
}

/// Checks that the amounts of one resource rise from its minimum to its maximum.
fn bounds<'a>(site: &mut Site<'_, 'a>, name: &'a str) {
    let item = site.value;
    let amount = |list| amounts::named(item.get(list), name);
    let mut refuse = |list, what: String, others: &[&'static str]| {
        let path = site.path.join(&[Step::Key(list), Step::Key(name)]);
        let fault = site.report(Violation::must_be(&path, item.get(list).get(name), what)).reading(others);
        others.first().map(|other| fault.advising(format!("Change it, or {other}.")));
    };
    let rising = ["min", "defaultRequest", "default", "max"].into_iter().filter_map(|list| Some((list, amount(list)?)));
    for ((list, lower), (next, upper)) in rising.clone().zip(rising.skip(1)) {
        if lower > upper {
            refuse(list, format!("at most that of {next}, {}", item.get(next).get(name)), &[next]);
        }
    }
    // A container's default is its maximum unless it says otherwise.
    let default = amount("default").or_else(|| amount("max").filter(|_| item.get("type").text() == "Container"));
    if !resources::may_overcommit(name)
        && amount("defaultRequest").zip(default).is_some_and(|(request, limit)| request != limit)
    {
        refuse(
            "defaultRequest",
            "equal to the default, as this resource cannot be overcommitted".into(),
            &["default", "max"],
        );
    }
    match (amount("maxLimitRequestRatio"), amount("min").zip(amount("max"))) {
        (Some(..ONE), _) => refuse("maxLimitRequestRatio", "at least 1".into(), &[]),
        (Some(ratio), Some((least, most))) if ratio as f64 / ONE as f64 > most as f64 / least as f64 => {
            refuse("maxLimitRequestRatio", "at most max divided by min".into(), &["max", "min"]);
        }
        _ => {}
    }
}
