//! ConfigMaps and Secrets.

use write_guard_server::shape::GoStruct as Go;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::{Path, Step};

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::KeysIn;
use crate::built_in::site::Site;
use crate::built_in::syntax::names::CONFIG_KEY;
use crate::built_in::types::decode_base64;

const MOST_BYTES: usize = 1 << 20;

pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1ConfigMap, &[("binaryData", KeysIn(&CONFIG_KEY)), ("data", KeysIn(&CONFIG_KEY))]),
    (Go::CoreV1Secret, &[("data", KeysIn(&CONFIG_KEY)), ("stringData", KeysIn(&CONFIG_KEY))]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1ConfigMap => {
            let text = site.get("data").members().iter().map(|(_, value)| value.text().len());
            let binary = site.get("binaryData").members().iter().map(|(_, value)| decoded_length(value.text()));
            size(site, "binaryData", text.chain(binary).sum());
        }
        Go::CoreV1Secret => {
            // A key of `stringData` replaces the same key of `data`.
            let values = zip_members(site.get("data"), site.get("stringData"));
            let lengths = values
                .map(|(_, encoded, plain)| plain.as_text().map_or_else(|| decoded_length(encoded.text()), str::len));
            size(site, "stringData", lengths.sum());
            secret_type(site);
        }
        _ => {}
    }
}

fn decoded_length(base64: &str) -> usize {
    base64.bytes().filter(|byte| !b"=\r\n".contains(byte)).count() * 3 / 4
}

/// The server counts the decoded values, but not the keys. The violation is at `data`, or at `other` if only that is set.
fn size(site: &mut Site<'_, '_>, other: &'static str, bytes: usize) {
    if bytes > MOST_BYTES {
        let key = if site.get("data").is_set() { "data" } else { other };
        site.refuse(key, format!("the object's values must be at most 1 MiB together, and have {bytes} bytes"))
            .advising("Split it into several objects.");
    }
}

fn secret_type(site: &mut Site<'_, '_>) {
    match site.text("type") {
        "kubernetes.io/basic-auth" if entry(site, "username").is_none() => {
            _ = required(site, "password", ", or username")
        }
        "kubernetes.io/dockercfg" => registry_logins(site, ".dockercfg"),
        "kubernetes.io/dockerconfigjson" => registry_logins(site, ".dockerconfigjson"),
        "kubernetes.io/service-account-token" => {
            const ACCOUNT: &str = "kubernetes.io/service-account.name";
            if site.get("metadata.annotations").get(ACCOUNT).text().is_empty() {
                let path = Path::of("metadata.annotations").join(&[Step::Key(ACCOUNT)]);
                site.report(Violation::new(Cause::Missing, &path, Json::Null, "the Secret's type requires it"))
                    .advising("Set it to the name of the ServiceAccount.");
            }
        }
        "kubernetes.io/ssh-auth" => {
            if let Some((path, value)) = required(site, "ssh-privatekey", "").filter(|(_, value)| value.is_zero()) {
                site.report(Violation::new(Cause::Value, &path, value, "it must not be empty"))
                    .advising("Put the key there.");
            }
        }
        "kubernetes.io/tls" => _ = required(site, "tls.crt", "").and_then(|_| required(site, "tls.key", "")),
        _ => {}
    }
}

/// The place and the value of one of a Secret's keys.
fn entry<'a>(site: &Site<'_, 'a>, key: &'static str) -> Option<(Path<'a>, Json<'a>)> {
    ["stringData", "data"]
        .into_iter()
        .find_map(|map| Some((Path(vec![Step::Key(map), Step::Key(key)]), site.get(map).member(key)?)))
}

fn required<'a>(site: &mut Site<'_, 'a>, key: &'static str, alternative: &str) -> Option<(Path<'a>, Json<'a>)> {
    let found = entry(site, key);
    if found.is_none() {
        let path = Path(vec![Step::Key("data"), Step::Key(key)]);
        let demand = format!("the Secret's type requires it{alternative}");
        site.report(Violation::new(Cause::Missing, &path, Json::Null, demand))
            .reading(&["stringData", "type"])
            .advising("Set it, or use the type Opaque.");
    }
    found
}

fn registry_logins(site: &mut Site<'_, '_>, key: &'static str) {
    let Some((path, value)) = required(site, key, "") else { return };
    let bytes = if path.is_under("data") { decode_base64(value.text()) } else { Some(value.text().into()) };
    let is_object = |bytes: Vec<u8>| {
        let text = String::from_utf8_lossy(&bytes);
        serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() && text.trim_start().starts_with(['{', 'n'])
    };
    if !value.is_list() && !bytes.is_none_or(is_object) {
        site.report(Violation::must_be(&path, value, "a JSON object"))
            .advising("Make the Secret with kubectl create secret docker-registry --dry-run=client -o yaml.");
    }
}
