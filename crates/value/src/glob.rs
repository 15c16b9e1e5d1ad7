//! Glob patterns in which `*` matches any sequence of characters, and no other character is special.

use super::budget;

const UNITS_PER_BYTE: usize = 40;

/// Whether the whole of `text` fits `pattern`.
pub fn matches(pattern: &str, text: &str) -> bool {
    if !budget::charge(UNITS_PER_BYTE * (1 + pattern.len())) || !has_wildcard(pattern) {
        return pattern == text;
    }
    budget::charge(UNITS_PER_BYTE * (4 + pattern.len() + text.len()));
    let (head, tail) = pattern.split_once('*').unwrap_or_default();
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|rest| middle.split('*').try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

/// Whether the pattern contains a `*`.
pub fn has_wildcard(pattern: &str) -> bool {
    pattern.bytes().any(|byte| byte == b'*')
}
