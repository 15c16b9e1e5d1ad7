//! Puts users' names and values into messages safely.

use crate::value::json::Json;
use crate::value::path::Path;

/// Members under which values are never shown.
pub(crate) const PRIVATE_KEYS: [&str; 5] = ["data", "stringData", "binaryData", "env", LAST_APPLIED];
/// The annotation in which client-side `kubectl apply` keeps the whole manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

const LONGEST_VALUE: usize = 40;

/// Whether the values at and under `path` in an object of this kind must stay out of every output.
pub fn is_private(kind: &str, path: &Path<'_>) -> bool {
    kind == "Secret" || path.keys().any(|key| PRIVATE_KEYS.contains(&key))
}

/// A value in brief. What is inside a list or map is left out: it may be private, also as JSON in a string.
pub(crate) fn value(kind: &str, path: &Path<'_>, value: Json<'_>) -> String {
    match value.read() {
        Json::Null => "unset".into(),
        Json::Map([]) => "{}".into(),
        Json::Map(_) => "{...}".into(),
        Json::List([]) => "[]".into(),
        Json::List([_]) => "1 item".into(),
        Json::List(items) => format!("{} items", items.len()),
        _ if is_private(kind, path) => "hidden".into(),
        Json::Text(text) if embeds_private(text) => "hidden".into(),
        Json::Text(text) => format!("{:?}", shorten(text, LONGEST_VALUE)),
        scalar => scalar.to_string(),
    }
}

/// Whether a string holds a copy of an object with private members, as some tools' annotations do.
pub fn embeds_private(text: &str) -> bool {
    text.contains("\":") && PRIVATE_KEYS.iter().any(|key| text.contains(&format!("\"{key}\":")))
}

/// `old -> new`, in brief.
pub(crate) fn change<'a>(kind: &str, path: &Path<'_>, old: Json<'a>, new: Json<'a>) -> String {
    match (old.items().len(), new.items().len()) {
        (before @ 2.., after) if before == after => "reordered".into(),
        _ => match (value(kind, path, old), value(kind, path, new)) {
            (old, new) if old == "hidden" && new == old => "changed, values hidden".into(),
            (old, new) => format!("{old} -> {new}"),
        },
    }
}

/// At most `bytes` long, by leaving out the middle.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let room = bytes.saturating_sub(3);
    let head = text.get(..text.floor_char_boundary(room / 2)).unwrap_or_default();
    let tail = text.get(text.ceil_char_boundary(text.len() - room.div_ceil(2))..).unwrap_or_default();
    format!("{head}...{tail}")
}

/// Whether a character would act on a terminal or a log, rather than show in it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with control characters spelt out.
pub fn printable(text: &str) -> String {
    if text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}

/// The known name nearest to `name`, if it is at most `most` edits away, with that number. Case costs nothing.
pub fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>, most: usize) -> Option<(usize, &'k str)> {
    const LONGEST: usize = 64;
    // Each letter that one name has and the other lacks takes an edit, which rules most names out cheaply.
    let letters = |name: &str| name.bytes().fold(0u32, |set, byte| set | 1 << (byte % 32));
    let (name, own) = (shorten(name, LONGEST).to_ascii_lowercase(), letters(name));
    let may_be_near = |known: &&str| {
        known.len() <= LONGEST
            && known.len().abs_diff(name.len()) <= most
            && ((own & !letters(known)).count_ones().max((letters(known) & !own).count_ones()) as usize) <= most
    };
    let distance = |known: &'k str| (strsim::osa_distance(&name, &known.to_ascii_lowercase()), known);
    known.into_iter().filter(may_be_near).map(distance).min().filter(|nearest| nearest.0 <= most)
}

/// Whether there is a private value anywhere in `value`.
pub(crate) fn holds_private(value: Json<'_>) -> bool {
    value.members().iter().any(|(key, value)| PRIVATE_KEYS.contains(key) || holds_private(*value))
        || value.items().iter().any(|item| holds_private(*item))
        || embeds_private(value.text())
}
