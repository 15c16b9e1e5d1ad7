//! Tells a template, which is no YAML until it is rendered, from a broken manifest.

use std::path::Path;

use super::documents::Document;
use super::source::Origin;
use super::yaml;

/// How Go, Jinja, envsubst and ERB open and close a placeholder.
const BRACKETS: [(&str, &str); 5] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}"), ("${", "}"), ("<%", "%>")];

/// The chart in whose `templates` folder a file lies.
pub fn chart_of(file: &Path) -> Option<&Path> {
    let folders = file.ancestors().skip(1).filter(|folder| folder.ends_with("templates"));
    folders.filter_map(Path::parent).find(|chart| chart.join("Chart.yaml").is_file())
}

/// Whether placeholders are why a document in a folder breaks at this offset: without them, the parser gets past it.
pub fn explains(document: &Document<'_>, at: usize) -> bool {
    if !matches!(document.source.origin, Origin::Found(_) | Origin::Revision(_)) || document.helm_source.is_some() {
        return false;
    }
    let masked = without_placeholders(document.text());
    let line_at = |offset| document.source.line_of(document.span.start + offset);
    let stop = yaml::convert(&masked).map_or_else(|fault| Some(fault.at), |converted| converted.unread);
    masked != document.text() && stop.is_none_or(|stop| line_at(stop) > document.source.line_of(at))
}

/// The text at the same length. A line that holds only placeholders is blank, and any other placeholder is a word.
fn without_placeholders(text: &str) -> String {
    // UTF-8 never has this byte, so it cannot be taken for one of the text's own.
    const MARK: u8 = 0xff;
    let (mut bytes, mut end, mut unclosed) = (text.as_bytes().to_vec(), 0, Vec::new());
    for (start, _) in text.match_indices(['{', '$', '<']) {
        let opens =
            |(opening, closing): &&(&str, &str)| text[start..].starts_with(opening) && !unclosed.contains(closing);
        let Some((_, closing)) = BRACKETS.iter().find(opens).filter(|_| start >= end) else { continue };
        let Some(length) = text[start..].find(closing) else {
            unclosed.push(*closing);
            continue;
        };
        end = start + length + closing.len();
        bytes[start..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = MARK);
    }
    for line in bytes.split_mut(|byte| *byte == b'\n') {
        let is_blank = line.iter().all(|byte| *byte == MARK || byte.is_ascii_whitespace());
        line.iter_mut().filter(|byte| **byte == MARK).for_each(|byte| *byte = if is_blank { b' ' } else { b'x' });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
