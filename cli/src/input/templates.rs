//! Tells a template, which is not YAML until it is rendered, from a broken manifest.

use std::ops::Range;
use std::path::Path;

use super::documents::Document;
use super::events::Events;
use super::source::Origin;
use super::yaml;

/// How Go, Jinja, envsubst and ERB open and close a placeholder.
const BRACKETS: [(&str, &str); 5] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}"), ("${", "}"), ("<%", "%>")];

/// Returns the chart in whose `templates` folder a file lies.
pub fn chart_of(file: &Path) -> Option<&Path> {
    let folders = file.ancestors().skip(1).filter(|folder| folder.ends_with("templates"));
    folders.filter_map(Path::parent).find(|chart| chart.join("Chart.yaml").is_file())
}

/// Whether placeholders are the reason why a document breaks at this offset. They are if the parser gets past that line
/// without them. Only a file that was found in a folder may be a template, and not one that Helm has rendered.
pub fn explains(document: &Document<'_>, at: usize) -> bool {
    let source = document.source;
    if !matches!(source.origin, Origin::Found(_) | Origin::Revision(_)) || document.helm_source.is_some() {
        return false;
    }
    let filled = without_placeholders(document.text());
    if filled == document.text() {
        return false;
    }
    let stop = match yaml::convert(Events::of(&filled, 0)) {
        Ok(converted) => converted.unread,
        Err(error) => Some(error.at),
    };
    stop.is_none_or(|stop| source.line_of(document.span.start + stop) > source.line_of(at))
}

/// Blanks each line that holds only placeholders, and turns any other placeholder into a word. Offsets stay the same.
fn without_placeholders(text: &str) -> String {
    // UTF-8 never has this byte, so it cannot be taken for one of the text's own.
    const MARK: u8 = 0xff;
    let mut bytes = text.as_bytes().to_vec();
    for placeholder in placeholders(text) {
        for byte in bytes[placeholder].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = MARK;
        }
    }
    for line in bytes.split_mut(|byte| *byte == b'\n') {
        let has_only_placeholders = line.iter().all(|byte| *byte == MARK || byte.is_ascii_whitespace());
        let filler = if has_only_placeholders { b' ' } else { b'x' };
        for byte in line.iter_mut().filter(|byte| **byte == MARK) {
            *byte = filler;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn placeholders(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    // A bracket that is never closed is dropped, since searching for its end again would take quadratic time.
    let mut brackets = BRACKETS.to_vec();
    for (start, _) in text.match_indices(['{', '$', '<']) {
        if found.last().is_some_and(|previous| start < previous.end) {
            continue;
        }
        let rest = &text[start..];
        let Some(&(_, closing)) = brackets.iter().find(|(opening, _)| rest.starts_with(opening)) else { continue };
        match rest.find(closing) {
            Some(length) => found.push(start..start + length + closing.len()),
            None => brackets.retain(|(_, other)| *other != closing),
        }
    }
    found
}
