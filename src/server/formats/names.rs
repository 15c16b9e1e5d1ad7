//! Names, label keys and label values.

use std::borrow::Cow;

/// Starts and ends with an `edge`, and has only those and `inner` between.
fn is_word(text: &str, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|c| edge(c) || inner.contains(c))
}

fn is_label_of_any_length(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), b"-")
}

pub(crate) fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_label_of_any_length(text)
}

pub(crate) fn is_dns_1035_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase())
}

pub(crate) fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label_of_any_length)
}

pub(crate) fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

pub(crate) fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// A prefix may end in a dash. The server puts one letter in the place of its last two bytes.
pub(crate) fn completed(prefix: &str) -> Cow<'_, str> {
    match prefix.strip_suffix('-').and_then(|start| start.get(..start.len().checked_sub(1)?)) {
        Some(start) => format!("{start}a").into(),
        None => prefix.into(),
    }
}
