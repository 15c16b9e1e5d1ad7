//! Splits a text into documents, as kubectl does, and reads one as JSON.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::json;
use super::source::Source;
use super::yaml::{self, Converted, RepeatedKey};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Part of a text. A fault in one leaves the others readable, and each can be parsed on its own core.
pub struct Document<'s> {
    pub source: &'s Arc<Source>,
    pub span: Range<usize>,
    /// The last `# Source:` comment so far: a file of `crds/` has one for all its documents.
    pub helm_source: Option<&'s str>,
}

/// A document as JSON. Offsets count from the start of the source.
pub struct Parsed<'s> {
    /// Empty if the document is.
    pub json: Cow<'s, str>,
    pub start: usize,
    /// Where the root's `items` stand, if `json` is not the text itself.
    pub items: Vec<Range<usize>>,
    pub repeated_keys: Vec<RepeatedKey>,
    /// The start of text that kubectl does not read.
    pub unread: Option<usize>,
}

/// A document that cannot be read.
pub struct Broken {
    pub at: usize,
    pub message: String,
}

pub fn split(source: &Arc<Source>) -> Vec<Document<'_>> {
    let mut spans = leading_json(&source.text);
    spans.extend(yaml_spans(&source.text, spans.last().map_or(0, |span| span.end)));
    let mut helm_source = None;
    let document = |span: Range<usize>| {
        let lines = source.text[span.clone()].lines().map(str::trim_end);
        let comments = lines.take_while(|line| line.is_empty() || line.starts_with('#') || line.starts_with("---"));
        helm_source = comments.filter_map(|line| line.strip_prefix("# Source: ")).find(is_chart_path).or(helm_source);
        Document { source, span, helm_source }
    };
    spans.into_iter().map(document).collect()
}

/// People write `# Source:` above what they have copied, too.
fn is_chart_path(path: &&str) -> bool {
    let has_folder = |folder| path.contains(&format!("/{folder}/")) || path.starts_with(&format!("{folder}/"));
    !path.contains("://") && (has_folder("templates") || has_folder("crds"))
}

/// The JSON objects that a text begins with.
fn leading_json(text: &str) -> Vec<Range<usize>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let next = || {
        let rest = text[values.byte_offset()..].trim_start();
        let is_object = rest.starts_with('{') && values.next()?.is_ok();
        is_object.then(|| text.len() - rest.len()..values.byte_offset())
    };
    std::iter::from_fn(next).collect()
}

/// A document ends at a line that begins with `---`, unless that follows a directive.
fn yaml_spans(text: &str, from: usize) -> Vec<Range<usize>> {
    let (mut spans, mut start, mut offset, mut after_directive) = (Vec::new(), from, from, false);
    for line in text[from..].split_inclusive('\n') {
        let content = line.trim_start_matches(BYTE_ORDER_MARK);
        let after_marker = content.strip_prefix("---");
        let is_bare_marker = after_marker.map(str::trim).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'));
        let is_marker = is_bare_marker || after_marker.is_some_and(|rest| rest.starts_with(char::is_whitespace));
        let is_directive = content.starts_with("%YAML ") || content.starts_with("%TAG ");
        if (is_marker || is_directive) && !after_directive {
            spans.push(start..offset);
            start = if is_bare_marker && !content.trim_end().contains('\r') { offset + line.len() } else { offset };
        }
        after_directive = is_directive || after_directive && !is_marker;
        offset += line.len();
    }
    spans.push(start..offset);
    let without_mark =
        |span: Range<usize>| span.end - text[span.clone()].trim_start_matches(BYTE_ORDER_MARK).len()..span.end;
    spans.into_iter().map(without_mark).filter(|span| !span.is_empty()).collect()
}

impl<'s> Document<'s> {
    pub fn text(&self) -> &'s str {
        &self.source.text[self.span.clone()]
    }

    pub fn parse(&self) -> Result<Parsed<'s>, Broken> {
        let text = self.text();
        let as_json = text.trim_start().starts_with('{').then(|| json::has_repeated_key(text));
        if matches!(as_json, Some(Ok(false))) {
            let (json, start) = (text.trim().into(), self.span.end - text.trim_start().len());
            return Ok(Parsed { json, start, items: Vec::new(), repeated_keys: Vec::new(), unread: None });
        }
        match (yaml::convert(text), as_json) {
            (Ok(converted), _) => Ok(self.placed(converted)),
            (Err(_), Some(Err(error))) if text.trim_start()[1..].trim_start().starts_with('"') => {
                let line = self.source.line_of(self.span.start) + error.line().saturating_sub(1);
                let cause = error.to_string();
                let cause = cause.split(" at line ").next().unwrap_or_default();
                Err(Broken { at: self.source.line_start(line), message: format!("invalid JSON: {cause}") })
            }
            (Err(fault), _) => {
                Err(Broken { at: self.span.start + fault.at, message: format!("invalid YAML: {}", fault.problem) })
            }
        }
    }

    fn placed(&self, converted: Converted) -> Parsed<'s> {
        let shift = |offset| self.span.start + offset;
        let shift_key = |key: RepeatedKey| RepeatedKey { earlier: shift(key.earlier), ..key };
        Parsed {
            json: converted.json.into(),
            start: shift(converted.start),
            items: converted.items.into_iter().map(|item| shift(item.start)..shift(item.end)).collect(),
            repeated_keys: converted.repeated_keys.into_iter().map(shift_key).collect(),
            unread: converted.unread.map(shift),
        }
    }
}
