//! Validation of the `admissionregistration.k8s.io` API group, apart from its CEL.

use std::collections::HashSet;

use write_guard_server::cel::RESERVED_WORDS;
use write_guard_server::formats::{
    DNS_1035_LABEL, Format, Url, format, is_dns_1035_label, is_dns_subdomain, is_qualified_name,
};
use write_guard_server::shape::GoStruct as Go;
use write_guard_value::json::Json;

use crate::built_in::need::Need::{
    All, Among, AtMost, Declared, Distinct, DistinctBy, Filled, In, Longest, Port, Set, Within,
};
use crate::built_in::need::{CHOSEN, FieldTable, Need, SEGMENT, SET_QUALIFIED, SET_SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::is_identifier;

static WEBHOOK_NAME: Format = format(
    "",
    |name| is_dns_subdomain(name) && name.matches('.').count() >= 2,
    "a DNS name of at least three parts in lower case, such as check.example.com",
);
pub(super) static WEBHOOK_URL: Format = format(
    "",
    |text| {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        fragment.is_empty()
            && Url::parse(text).is_some_and(|url| url.scheme == "https" && !url.host.is_empty() && !url.has_extras())
    },
    "an https:// URL without a user, a query or a fragment",
);
pub(super) static WEBHOOK_PATH: Format = format(
    "",
    |path| {
        matches!(path, "" | "/")
            || path
                .strip_prefix('/')
                .is_some_and(|path| path.strip_suffix('/').unwrap_or(path).split('/').all(is_dns_subdomain))
    },
    "an absolute path of lower-case letters, digits, dashes and dots",
);
pub(super) static KIND: Format =
    format("", |kind| is_dns_1035_label(&kind.to_lowercase()), "the name of a kind, such as ConfigMap");
static GROUP_VERSION: Format = format(
    "",
    |text| {
        let (group, version) = text.split_once('/').unwrap_or(("", text));
        (group.is_empty() || is_dns_subdomain(group)) && is_dns_1035_label(version)
    },
    "a version such as v1, or a group and a version such as example.com/v1",
);
static VARIABLE: Format = format(
    "",
    |name| is_identifier(name) && !RESERVED_WORDS.contains(&name),
    "letters, digits and '_', not start with a digit, and not be a reserved word of CEL",
);
static NOT_BLANK: Format = format("", |text| !text.trim().is_empty(), "more than blanks");
static ONE_LINE: Format = format("", |text| !text.trim().is_empty() && !text.trim().contains('\n'), "one line of text");
static ANNOTATION_KEY: Format = format(
    "",
    |key| !key.contains('/') && is_qualified_name(key),
    "at most 63 letters, digits and inner '-', '_' or '.'",
);

const EXPRESSION: Need = All(&[Set, In(&NOT_BLANK)]);
const RULE: &[(&str, Need)] = &[
    ("apiGroups", Set),
    ("apiVersions", All(&[Set, Filled])),
    ("operations", CHOSEN),
    ("resources", All(&[Set, Filled])),
    ("scope", Among(&["*", "Cluster", "Namespaced"])),
];
const WEBHOOK: &[(&str, Need)] = &[
    ("admissionReviewVersions", All(&[Set, In(&DNS_1035_LABEL), Distinct])),
    ("failurePolicy", Declared),
    ("matchConditions", AtMost(64)),
    ("matchPolicy", Declared),
    ("name", All(&[Set, In(&WEBHOOK_NAME)])),
    ("sideEffects", All(&[Set, Among(&["None", "NoneOnDryRun"])])),
    ("timeoutSeconds", Within(1, 30)),
];
const POLICY: &[(&str, Need)] = &[
    ("failurePolicy", Declared),
    ("matchConditions", All(&[AtMost(64), DistinctBy("name")])),
    ("matchConstraints", Set),
];

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::AdmissionregistrationV1ApplyConfiguration, &[("expression", EXPRESSION)]),
    (Go::AdmissionregistrationV1AuditAnnotation, &[
        ("key", All(&[Set, In(&ANNOTATION_KEY)])),
        ("valueExpression", All(&[EXPRESSION, Longest(5 << 10)])),
    ]),
    (Go::AdmissionregistrationV1JSONPatch, &[("expression", EXPRESSION)]),
    (Go::AdmissionregistrationV1MatchCondition, &[("expression", EXPRESSION), ("name", SET_QUALIFIED)]),
    (Go::AdmissionregistrationV1MatchResources, &[("matchPolicy", Declared)]),
    (Go::AdmissionregistrationV1MutatingAdmissionPolicyBindingSpec, &[("policyName", SET_SUBDOMAIN)]),
    (Go::AdmissionregistrationV1MutatingAdmissionPolicySpec, POLICY),
    (Go::AdmissionregistrationV1MutatingAdmissionPolicySpec, &[
        ("mutations", Set),
        ("reinvocationPolicy", All(&[Set, Among(&["IfNeeded", "Never"])])),
    ]),
    (Go::AdmissionregistrationV1MutatingWebhook, WEBHOOK),
    (Go::AdmissionregistrationV1MutatingWebhook, &[("reinvocationPolicy", Declared)]),
    (Go::AdmissionregistrationV1Mutation, &[("patchType", All(&[Set, Among(&["ApplyConfiguration", "JSONPatch"])]))]),
    (Go::AdmissionregistrationV1NamedRuleWithOperations, RULE),
    (Go::AdmissionregistrationV1NamedRuleWithOperations, &[("resourceNames", All(&[SEGMENT, Distinct]))]),
    (Go::AdmissionregistrationV1ParamKind, &[("apiVersion", All(&[Set, In(&GROUP_VERSION)])), ("kind", All(&[Set, In(&KIND)]))]),
    (Go::AdmissionregistrationV1ParamRef, &[("name", SEGMENT), ("parameterNotFoundAction", All(&[Set, Among(&["Allow", "Deny"])]))]),
    (Go::AdmissionregistrationV1RuleWithOperations, RULE),
    (Go::AdmissionregistrationV1ServiceReference, &[("name", Set), ("namespace", Set), ("path", In(&WEBHOOK_PATH)), ("port", Port)]),
    (Go::AdmissionregistrationV1ValidatingAdmissionPolicyBindingSpec, &[
        ("policyName", SET_SUBDOMAIN),
        ("validationActions", All(&[CHOSEN, Distinct])),
    ]),
    (Go::AdmissionregistrationV1ValidatingAdmissionPolicySpec, POLICY),
    (Go::AdmissionregistrationV1ValidatingAdmissionPolicySpec, &[("auditAnnotations", All(&[AtMost(20), DistinctBy("key")]))]),
    (Go::AdmissionregistrationV1ValidatingWebhook, WEBHOOK),
    (Go::AdmissionregistrationV1Validation, &[
        ("expression", EXPRESSION),
        ("message", In(&ONE_LINE)),
        ("messageExpression", In(&NOT_BLANK)),
        ("reason", Among(&["Forbidden", "Invalid", "RequestEntityTooLarge"])),
    ]),
    (Go::AdmissionregistrationV1Variable, &[("expression", EXPRESSION), ("name", All(&[Set, In(&VARIABLE)]))]),
    (Go::AdmissionregistrationV1WebhookClientConfig, &[("url", In(&WEBHOOK_URL))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::AdmissionregistrationV1MutatingAdmissionPolicyBindingSpec => {
            never_on_deletion(site, "matchResources.resourceRules")
        }
        Go::AdmissionregistrationV1MutatingAdmissionPolicySpec => {
            policy(site);
            never_on_deletion(site, "matchConstraints.resourceRules");
        }
        Go::AdmissionregistrationV1MutatingWebhook | Go::AdmissionregistrationV1ValidatingWebhook => {
            let versions = site.get("admissionReviewVersions").items();
            if !versions.is_empty() && !versions.iter().any(|version| matches!(version.text(), "v1" | "v1beta1")) {
                site.refuse("admissionReviewVersions", "it must have v1 or v1beta1")
                    .reading(&["admissionReviewVersions"])
                    .advising("Add v1.");
            }
        }
        Go::AdmissionregistrationV1Mutation => match site.text("patchType") {
            "ApplyConfiguration" => _ = site.require("applyConfiguration", "with this patchType", &[]),
            "JSONPatch" => _ = site.require("jsonPatch", "with this patchType", &[]),
            _ => {}
        },
        Go::AdmissionregistrationV1NamedRuleWithOperations | Go::AdmissionregistrationV1RuleWithOperations => {
            rule(site)
        }
        Go::AdmissionregistrationV1ParamRef => _ = site.require_one_of(&["name", "selector"]),
        Go::AdmissionregistrationV1ValidatingAdmissionPolicyBindingSpec => actions(site),
        Go::AdmissionregistrationV1ValidatingAdmissionPolicySpec => {
            policy(site);
            site.require_one_of(&["auditAnnotations", "validations"]);
        }
        Go::AdmissionregistrationV1WebhookClientConfig => _ = site.require_one_of(&["service", "url"]),
        _ => {}
    }
}

fn policy(site: &mut Site<'_, '_>) {
    site.within("matchConstraints", &mut |constraints| constraints.need("resourceRules", Set));
}

fn actions(site: &mut Site<'_, '_>) {
    if ["Deny", "Warn"].iter().all(|action| site.get("validationActions").items().contains(&Json::Text(action))) {
        site.refuse("validationActions", "it must not have both Deny and Warn").advising("Remove one of the two.");
    }
}

/// A deletion has no object that a policy could change.
fn never_on_deletion(site: &mut Site<'_, '_>, rules: &'static str) {
    site.each(rules, |rule| rule.need("operations", Among(&["*", "CONNECT", "CREATE", "UPDATE"])));
}

/// Checks that a list has `*` only as its one item.
pub(super) fn wildcard_stands_alone(site: &mut Site<'_, '_>, key: &'static str) {
    let items = site.get(key).items();
    if items.len() > 1 && items.contains(&Json::Text("*")) {
        site.refuse(key, "with * it must have nothing else").advising("Keep only the *, or remove it.");
    }
}

fn rule(site: &mut Site<'_, '_>) {
    for key in ["apiGroups", "apiVersions", "operations"] {
        wildcard_stands_alone(site, key);
    }
    let all = site.get("resources").items();
    // Of the names without a subresource the server remembers only the last.
    let last_plain = all.iter().map(|name| name.text()).rfind(|name| !name.contains('/'));
    if all.len() > 1 && all.contains(&Json::Text("*/*")) {
        site.refuse("resources", "with */* it must have nothing else").advising("Keep only the */*.");
    } else if all.contains(&Json::Text("*")) && last_plain != Some("*") {
        site.refuse("resources", "with * it must have only subresources")
            .advising("Remove the resources that * covers.");
    }
    let mut earlier = HashSet::new();
    site.each("resources", |name| {
        let Some((resource, subresource)) = name.text("").split_once('/') else { return };
        if earlier.contains(&(resource, "*")) || earlier.contains(&("*", subresource)) {
            name.refuse("", "an earlier wildcard covers it").advising("Remove it.");
        }
        earlier.insert((resource, subresource));
    });
}
