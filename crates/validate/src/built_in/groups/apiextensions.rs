//! Validation of the `apiextensions.k8s.io` API group, apart from what needs a version's schema.

use write_guard_server::formats::{DNS_1035_LABEL, Format, Url, format, is_dns_subdomain};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::is_unprintable;

use super::admissionregistration::{KIND, WEBHOOK_PATH, WEBHOOK_URL};
use crate::built_in::need::Need::{All, Among, Distinct, DistinctBy, Filled, In, Longest, Port, Set};
use crate::built_in::need::{FieldTable, Need};
use crate::built_in::site::Site;

const APPROVAL: &str = "api-approved.kubernetes.io";

static GROUP: Format =
    format("", |group| is_dns_subdomain(group) && group.contains('.'), "a DNS name with a dot, such as example.com");
static PRINTABLE: Format = format(
    "",
    |text| !text.contains(|c: char| is_unprintable(c) || c.is_whitespace() && c != ' '),
    "one line of printable characters",
);

const LABEL: Need = In(&DNS_1035_LABEL);

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::ApiextensionsV1CustomResourceColumnDefinition, &[
        ("format", Among(&["int32", "int64", "float", "double", "byte", "date", "date-time", "password"])),
        ("jsonPath", Set),
        ("name", Set),
        ("type", All(&[Set, Among(&["boolean", "date", "integer", "number", "string"])])),
    ]),
    (Go::ApiextensionsV1CustomResourceConversion, &[("strategy", All(&[Set, Among(&["None", "Webhook"])]))]),
    (Go::ApiextensionsV1CustomResourceDefinitionNames, &[
        ("categories", LABEL), ("kind", All(&[Set, In(&KIND)])), ("listKind", In(&KIND)),
        ("plural", All(&[Set, LABEL])), ("shortNames", LABEL), ("singular", LABEL),
    ]),
    (Go::ApiextensionsV1CustomResourceDefinitionSpec, &[
        ("group", All(&[Set, In(&GROUP)])),
        ("scope", All(&[Set, Among(&["Cluster", "Namespaced"])])),
        ("versions", DistinctBy("name")),
    ]),
    (Go::ApiextensionsV1CustomResourceDefinitionVersion, &[
        ("deprecationWarning", All(&[Filled, Longest(256), In(&PRINTABLE)])), ("name", All(&[Set, LABEL])),
    ]),
    (Go::ApiextensionsV1CustomResourceSubresourceScale, &[("specReplicasPath", Set), ("statusReplicasPath", Set)]),
    (Go::ApiextensionsV1ServiceReference, &[("name", Set), ("namespace", Set), ("path", In(&WEBHOOK_PATH)), ("port", Port)]),
    (Go::ApiextensionsV1WebhookClientConfig, &[("url", In(&WEBHOOK_URL))]),
    (Go::ApiextensionsV1WebhookConversion, &[("conversionReviewVersions", All(&[Distinct, LABEL]))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::ApiextensionsV1CustomResourceColumnDefinition => path_under(site, "jsonPath", &["."]),
        Go::ApiextensionsV1CustomResourceConversion => conversion(site),
        Go::ApiextensionsV1CustomResourceDefinition => {
            name(site);
            approval(site);
        }
        Go::ApiextensionsV1CustomResourceDefinitionNames => list_kind(site),
        Go::ApiextensionsV1CustomResourceDefinitionSpec => {
            site.forbid("preserveUnknownFields", "in a new CRD", &[])
                .advising("Remove it, and set x-kubernetes-preserve-unknown-fields: true in the schema.");
        }
        Go::ApiextensionsV1CustomResourceDefinitionVersion => {
            site.require("schema.openAPIV3Schema", "", &[]).advising(
                "Give the version a schema, such as {type: object, x-kubernetes-preserve-unknown-fields: true}.",
            );
            if !site.is_true("deprecated") {
                site.forbid("deprecationWarning", "unless the version is deprecated", &["deprecated"])
                    .advising("Set deprecated: true, or remove the warning.");
            }
        }
        Go::ApiextensionsV1CustomResourceSubresourceScale => {
            path_under(site, "specReplicasPath", &[".spec."]);
            path_under(site, "statusReplicasPath", &[".status."]);
            path_under(site, "labelSelectorPath", &[".status.", ".spec."]);
        }
        _ => {}
    }
}

fn name(site: &mut Site<'_, '_>) {
    let expected = format!("{}.{}", site.text("spec.names.plural"), site.text("spec.group"));
    if site.text("metadata.name") != expected {
        let fault =
            site.must_be("metadata.name", "the plural, a dot and the group", &["spec.names.plural", "spec.group"]);
        if is_dns_subdomain(&expected) {
            fault.near(Json::Text(&expected));
        }
    }
}

fn approval(site: &mut Site<'_, '_>) {
    let group = format!(".{}", site.text("spec.group"));
    let value = site.get("metadata.annotations").get(APPROVAL);
    let is_url = || Url::parse(value.text()).is_some_and(|url| !url.scheme.is_empty() && !url.host.is_empty());
    let is_protected = group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io");
    if is_protected && !value.text().starts_with("unapproved") && !is_url() {
        let path = Path::of("metadata.annotations").join(&[Step::Key(APPROVAL)]);
        let demand = "in a group under k8s.io or kubernetes.io, it must be a URL or start with \"unapproved\"";
        site.report(Violation::new(Cause::Value, &path, value, demand))
            .reading(&["spec.group"])
            .advising("Use a group of your own, or set that annotation to the URL of the API's approval.");
    }
}

fn list_kind(site: &mut Site<'_, '_>) {
    let kind = site.text("kind");
    if !kind.is_empty() && kind == site.text("listKind") {
        site.must_be("listKind", "different from the kind", &["kind"]).near(Json::Text(&format!("{kind}List")));
    } else if site.lacks("listKind") && (60..=63).contains(&kind.len()) {
        site.must_be("kind", "at most 59 characters long, as \"List\" is added for the listKind", &["listKind"])
            .advising("Shorten it, or set a shorter listKind.");
    }
}

fn path_under(site: &mut Site<'_, '_>, key: &'static str, starts: &[&str]) {
    let path = site.text(key);
    let is_valid = |path: &str| starts.iter().any(|start| path.starts_with(start));
    if !path.is_empty() && !is_valid(path) {
        let fault =
            site.must_be(key, format_args!("a JSON path that starts with \"{}\"", starts.join("\" or \"")), &[]);
        let dotted = format!(".{}", path.trim().trim_start_matches(['{', '$', '.']).trim_end_matches('}'));
        if is_valid(&dotted) {
            fault.near(Json::Text(&dotted));
        }
    }
}

fn conversion(site: &mut Site<'_, '_>) {
    const CLIENT: &str = "webhook.clientConfig";
    const VERSIONS: &str = "webhook.conversionReviewVersions";
    if site.text("strategy") == "None" {
        for key in [CLIENT, VERSIONS] {
            if site.get(key).is_map() || !site.lacks(key) {
                site.refuse(key, "it is allowed only with the strategy Webhook")
                    .reading(&["strategy"])
                    .advising("Set strategy: Webhook, or remove webhook.");
            }
        }
    } else if site.text("strategy") == "Webhook" {
        site.require(CLIENT, "with the strategy Webhook", &["strategy"]).advising("Set it, with a service or a url.");
        site.within(CLIENT, &mut |client| {
            client.require_one_of(&["service", "url"]);
            if client.has("service") {
                client.forbid("url", "beside a service", &["service"]);
            }
        });
        if !site.get(VERSIONS).items().iter().any(|version| matches!(version.text(), "v1" | "v1beta1")) {
            site.must_be(VERSIONS, "a list with v1 or v1beta1", &["strategy"]).advising("Add v1.");
        }
    }
}
