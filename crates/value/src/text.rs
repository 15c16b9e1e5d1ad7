//! Puts users' names and values into messages safely.

use super::budget;
use super::json::Json;

/// Describes a value briefly. The contents of a list or a map are left out.
pub fn brief(value: Json<'_>) -> String {
    match value.read() {
        Json::Null => "unset".into(),
        Json::Map([]) => "{}".into(),
        Json::Map(_) => "{...}".into(),
        Json::List([]) => "[]".into(),
        Json::List([_]) => "1 item".into(),
        Json::List(items) => format!("{} items", items.len()),
        Json::Text(text) => format!("{:?}", shorten(text, 200)),
        scalar => scalar.to_string(),
    }
}

/// Shortens a text to at most `bytes` by replacing its middle with `...`.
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

/// Escapes control characters, so that the text prints as one line.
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

/// Finds the known name that is nearest to `name` and at most `most` edits away, ignoring case. Returns the number of
/// edits and that name.
pub fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>, most: usize) -> Option<(usize, &'k str)> {
    const LONGEST: usize = 64;
    // Each letter that one name has and the other lacks takes an edit, which rules most names out cheaply.
    let letters = |name: &str| name.bytes().fold(0u32, |set, byte| set | 1 << (byte % 32));
    let own = letters(name);
    let name = shorten(name, LONGEST).to_ascii_lowercase();
    let may_be_near = |known: &&str| {
        known.len() <= LONGEST
            && known.len().abs_diff(name.len()) <= most
            && ((own & !letters(known)).count_ones().max((letters(known) & !own).count_ones()) as usize) <= most
    };
    let distance = |known: &'k str| {
        let is_paid = budget::charge(40 * name.len() * known.len());
        (if is_paid { strsim::osa_distance(&name, &known.to_ascii_lowercase()) } else { usize::MAX }, known)
    };
    known.into_iter().filter(may_be_near).map(distance).min().filter(|&(edits, _)| edits <= most)
}
