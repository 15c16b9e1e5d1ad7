//! Validation of the `flowcontrol.apiserver.k8s.io` API group.

use write_guard_server::formats::{Format, format, is_dns_label, is_dns_subdomain};
use write_guard_server::shape::GoStruct as Go;
use write_guard_value::json::Json;

use super::admissionregistration::wildcard_stands_alone;
use crate::built_in::need::Need::{All, Among, In, Set, Within};
use crate::built_in::need::{COUNT, FieldTable, Need, POSITIVE, SET_LABEL, SET_SUBDOMAIN};
use crate::built_in::site::Site;

static NAMESPACE: Format = format("", |name| name == "*" || is_dns_label(name), "* or the name of a namespace");
static ACCOUNT: Format = format("", |name| name == "*" || is_dns_subdomain(name), "* or the name of a ServiceAccount");
static URL: Format = format(
    "",
    |url| {
        url == "*"
            || url.starts_with('/')
                && !url.contains(' ')
                && !url.contains("//")
                && !url.strip_suffix("/*").unwrap_or(url).contains('*')
    },
    "* or an absolute path, without blanks or '//', and with '*' only as its last part",
);

const PERCENT: Need = Within(0, 100);
const VERBS: Need = All(&[
    Set,
    Among(&["*", "create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"]),
]);

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::FlowcontrolV1ExemptPriorityLevelConfiguration, &[("lendablePercent", PERCENT), ("nominalConcurrencyShares", COUNT)]),
    (Go::FlowcontrolV1FlowDistinguisherMethod, &[("type", All(&[Set, Among(&["ByNamespace", "ByUser"])]))]),
    (Go::FlowcontrolV1GroupSubject, &[("name", Set)]),
    (Go::FlowcontrolV1LimitResponse, &[("type", All(&[Set, Among(&["Queue", "Reject"])]))]),
    (Go::FlowcontrolV1LimitedPriorityLevelConfiguration, &[
        ("borrowingLimitPercent", COUNT),
        ("lendablePercent", PERCENT),
        ("nominalConcurrencyShares", COUNT),
    ]),
    (Go::FlowcontrolV1NonResourcePolicyRule, &[("nonResourceURLs", All(&[Set, In(&URL)])), ("verbs", VERBS)]),
    (Go::FlowcontrolV1PolicyRulesWithSubjects, &[("subjects", Set)]),
    (Go::FlowcontrolV1PriorityLevelConfigurationReference, &[("name", SET_SUBDOMAIN)]),
    (Go::FlowcontrolV1PriorityLevelConfigurationSpec, &[("type", All(&[Set, Among(&["Exempt", "Limited"])]))]),
    (Go::FlowcontrolV1QueuingConfiguration, &[("handSize", POSITIVE), ("queueLengthLimit", POSITIVE), ("queues", Within(1, 10_000_000))]),
    (Go::FlowcontrolV1ResourcePolicyRule, &[("apiGroups", Set), ("namespaces", In(&NAMESPACE)), ("resources", Set), ("verbs", VERBS)]),
    (Go::FlowcontrolV1ServiceAccountSubject, &[("name", All(&[Set, In(&ACCOUNT)])), ("namespace", SET_LABEL)]),
    (Go::FlowcontrolV1Subject, &[("kind", All(&[Set, Among(&["Group", "ServiceAccount", "User"])]))]),
    (Go::FlowcontrolV1UserSubject, &[("name", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    // The name `exempt` is for the two objects that come before all others.
    let is_exempt = || site.root.object.at("metadata.name").text() == "exempt";
    match site.shape.go_struct() {
        Go::FlowcontrolV1FlowSchemaSpec => {
            site.need("matchingPrecedence", Within(if is_exempt() { 1 } else { 2 }, 10_000))
        }
        Go::FlowcontrolV1LimitResponse => required_with(site, "type", &[("Queue", "queuing")]),
        Go::FlowcontrolV1NonResourcePolicyRule => {
            ["nonResourceURLs", "verbs"].into_iter().for_each(|key| wildcard_stands_alone(site, key))
        }
        Go::FlowcontrolV1PolicyRulesWithSubjects => _ = site.require_one_of(&["nonResourceRules", "resourceRules"]),
        Go::FlowcontrolV1PriorityLevelConfigurationSpec => {
            let due = if is_exempt() { "Exempt" } else { "Limited" };
            if site.text("type") != due {
                site.must_be("type", "Exempt exactly if the name is exempt", &["^metadata.name"]).near(Json::Text(due));
            }
            required_with(site, "type", &[("Limited", "limited")]);
        }
        Go::FlowcontrolV1QueuingConfiguration => hand_size(site),
        Go::FlowcontrolV1ResourcePolicyRule => {
            ["apiGroups", "namespaces", "resources", "verbs"]
                .into_iter()
                .for_each(|key| wildcard_stands_alone(site, key));
            if !site.is_true("clusterScope") {
                site.require("namespaces", "unless clusterScope is true", &["clusterScope"]);
            }
        }
        Go::FlowcontrolV1Subject => {
            required_with(site, "kind", &[("Group", "group"), ("ServiceAccount", "serviceAccount"), ("User", "user")])
        }
        _ => {}
    }
}

/// Requires the member that goes with the value of `tag`.
fn required_with(site: &mut Site<'_, '_>, tag: &'static str, members: &[(&str, &'static str)]) {
    if let Some((value, key)) = members.iter().find(|(value, _)| *value == site.text(tag)) {
        site.require(key, format_args!("where {tag} is {value}"), &[tag]);
    }
}

/// Each flow is dealt a hand of queues from a hash of 60 bits.
fn hand_size(site: &mut Site<'_, '_>) {
    let number = |key, default| if site.has(key) { site.int(key).filter(|number| *number > 0) } else { Some(default) };
    let Some((hand, queues)) = number("handSize", 8).zip(number("queues", 64)) else { return };
    let most = queues.min((60.0 / (queues as f64).log2()) as i64);
    if hand > most {
        site.must_be(
            "handSize",
            format_args!("at most {most} with {queues} queues, and its default is 8"),
            &["queues"],
        )
        .near(Json::Int(most));
    }
}
