//! The size limit of a ConfigMap or a Secret. The server counts the decoded values, but not the keys.

use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::Path;

const MOST_BYTES: usize = 1 << 20;

pub(super) fn of_config_map(object: Json<'_>) -> Option<Violation<'_>> {
    let text = object.get("data").members().iter().map(|(_, value)| value.text().len());
    let binary = object.get("binaryData").members().iter().map(|(_, value)| decoded_length(value.text()));
    unless_small(object, "binaryData", text.chain(binary).sum())
}

/// A key of `stringData` replaces the same key of `data`.
pub(super) fn of_secret(object: Json<'_>) -> Option<Violation<'_>> {
    let values = zip_members(object.get("data"), object.get("stringData"));
    let lengths =
        values.map(|(_, encoded, plain)| plain.as_text().map_or_else(|| decoded_length(encoded.text()), str::len));
    unless_small(object, "stringData", lengths.sum())
}

fn decoded_length(base64: &str) -> usize {
    base64.bytes().filter(|byte| !b"=\r\n".contains(byte)).count() * 3 / 4
}

/// The violation is at `data`, or at `other` if only that is set.
fn unless_small<'a>(object: Json<'a>, other: &'static str, bytes: usize) -> Option<Violation<'a>> {
    let key = if object.get("data").is_set() { "data" } else { other };
    (bytes > MOST_BYTES).then(|| {
        let demand = format!("the object's values must be at most 1 MiB together, and have {bytes} bytes");
        Violation::new(Cause::Value, &Path::of(key), object.get(key), demand)
    })
}
