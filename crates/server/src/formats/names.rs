//! Names, label keys and label values.

use std::borrow::Cow;

/// Whether the text starts and ends with a byte that passes `edge`, and has only such bytes and those of `inner`
/// between.
fn is_word(text: &str, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|c| edge(c) || inner.contains(c))
}

fn is_label_of_any_length(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), b"-")
}

/// Whether the text is an RFC 1123 label.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_label_of_any_length(text)
}

/// Whether the text is an RFC 1035 label, which must start with a letter.
pub fn is_dns_1035_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase())
}

/// Whether the text is an RFC 1123 subdomain.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label_of_any_length)
}

pub(crate) fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

/// Whether the text is a name with an optional DNS prefix, such as `example.com/name`.
pub fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Turns a prefix such as a `generateName` into the name that the server validates. If the prefix ends in a dash, the
/// server replaces its last two bytes with one letter.
pub fn completed(prefix: &str) -> Cow<'_, str> {
    match prefix.strip_suffix('-').and_then(|start| start.get(..start.len().checked_sub(1)?)) {
        Some(start) => format!("{start}a").into(),
        None => prefix.into(),
    }
}
