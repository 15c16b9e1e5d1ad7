//! Which values must stay out of every output, and how the others are shown.

use write_guard_value::budget;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::{brief, shorten};
use write_guard_value::url::has_password;

/// The annotation in which client-side `kubectl apply` keeps the whole manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Members under which values are never shown.
const PRIVATE_KEYS: [&str; 5] = ["data", "stringData", "binaryData", "env", LAST_APPLIED];
/// The members of a Secret that reveal nothing of its contents.
const PUBLIC_IN_SECRET: [&str; 4] = ["apiVersion", "kind", "type", "immutable"];

const LONGEST_VALUE: usize = 40;
const HIDDEN: &str = "hidden";

/// Whether the values at and under `path` in an object of this kind must stay out of every output.
pub fn is_private(kind: &str, path: &Path<'_>) -> bool {
    let is_public_in_secret = matches!(path.0.as_slice(), [Step::Key(key)] if PUBLIC_IN_SECRET.contains(key));
    kind == "Secret" && !is_public_in_secret || path.keys().any(|key| PRIVATE_KEYS.contains(&key))
}

/// Whether a string holds a URL with a password, or a copy of an object with private members as some annotations do.
pub fn embeds_private(text: &str) -> bool {
    let names_private_key = |before: &str| {
        PRIVATE_KEYS.iter().any(|key| before.strip_suffix(key).is_some_and(|before| before.ends_with('"')))
    };
    budget::charge_each(text.len(), 30);
    memchr::memmem::find_iter(text.as_bytes(), b"\":").filter_map(|at| text.get(..at)).any(names_private_key)
        || has_password(text)
}

/// Whether there is a private value anywhere in `value`.
pub fn holds_private(value: Json<'_>) -> bool {
    value.members().iter().any(|(key, value)| PRIVATE_KEYS.contains(key) || holds_private(*value))
        || value.items().iter().any(|item| holds_private(*item))
        || embeds_private(value.text())
}

/// Describes a value briefly for a message, or hides it if it is private. The contents of a list or a map are never
/// shown, because they may be private.
pub fn value(kind: &str, path: &Path<'_>, value: Json<'_>) -> String {
    match value.read() {
        Json::Null | Json::Map(_) | Json::List(_) => brief(value),
        _ if is_private(kind, path) => HIDDEN.into(),
        Json::Text(text) if embeds_private(text) => HIDDEN.into(),
        Json::Text(text) => format!("{:?}", shorten(text, LONGEST_VALUE)),
        _ => brief(value),
    }
}

/// The path as a message may show it. An item of a list of strings is named by its value, which may be private.
pub fn path<'a>(path: &Path<'a>, item: Json<'_>) -> Path<'a> {
    let is_hidden = || item.as_text().is_some() && is_private("", path) || embeds_private(item.text());
    match path.0.split_last() {
        Some((Step::Named(_), list)) if is_hidden() => Path(list.to_vec()),
        _ => path.clone(),
    }
}

/// Describes a change briefly as `old -> new`, hiding private values.
pub fn change<'a>(kind: &str, path: &Path<'_>, old: Json<'a>, new: Json<'a>) -> String {
    match (old.items().len(), new.items().len()) {
        (before @ 2.., after) if before == after => "reordered".into(),
        _ => match (value(kind, path, old), value(kind, path, new)) {
            (old, new) if old == HIDDEN && new == old => "changed, values hidden".into(),
            (old, new) => format!("{old} -> {new}"),
        },
    }
}
