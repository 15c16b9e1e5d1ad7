//! The copy of the manifest that a client-side apply keeps in an annotation.

use write_guard_server::privacy::LAST_APPLIED;
use write_guard_value::json::{Arena, Json};

/// Returns the size in bytes of a manifest's annotations, keys included, after kubectl has added its copy.
pub(crate) fn annotation_bytes<'a>(arena: &'a Arena, manifest: Json<'a>, namespace: &'a str) -> usize {
    let own = arena.with(manifest.at("metadata.annotations"), LAST_APPLIED, Json::Null);
    let mut copy = arena.with_at(manifest, "metadata.annotations", own);
    if !namespace.is_empty() {
        copy = arena.fill(copy, "metadata.namespace", Json::Text(namespace));
    }
    // Go writes these characters as \uXXXX, and ends the text with a line break.
    let written = |c: char| if matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') { 6 } else { c.len_utf8() };
    let copy_bytes = copy.to_string().chars().map(written).sum::<usize>() + 1;
    let own_bytes: usize = own.members().iter().map(|(key, value)| key.len() + value.text().len()).sum();
    LAST_APPLIED.len() + copy_bytes + own_bytes
}
