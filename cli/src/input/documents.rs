//! Splits a text into documents, as kubectl does, and turns each into JSON.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::events::{Events, SyntaxError};
use super::json;
use super::source::Source;
use super::yaml::{self, RepeatedKey};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One document of a text. A mistake in one leaves the others readable, and each can be parsed on its own core.
pub struct Document<'s> {
    pub source: &'s Arc<Source>,
    pub span: Range<usize>,
    /// The last `# Source:` comment up to here. Helm writes only one for all the documents of a file in `crds/`.
    pub helm_source: Option<&'s str>,
    /// Whether it is one of the JSON objects that the text begins with. kubectl never reads those as YAML.
    is_leading_json: bool,
}

/// A document as JSON. Offsets count from the start of the source.
pub struct Parsed<'s> {
    /// This is empty if the document is empty.
    pub json: Cow<'s, str>,
    pub start: usize,
    /// Where the root's `items` stand, if `json` is not the text itself.
    pub items: Vec<Range<usize>>,
    pub repeated_keys: Vec<RepeatedKey>,
    /// The start of text that kubectl does not read.
    pub unread: Option<usize>,
}

/// Why a document cannot be read.
pub struct ParseError {
    pub at: usize,
    pub message: String,
    /// Whether the document is not text at all. Otherwise it may be a template, or another tool's file.
    pub is_binary: bool,
}

/// How a document is written, which decides how it is parsed.
enum Syntax {
    /// JSON that can be used as it is.
    Json,
    /// JSON that has to be rewritten, so that only the last value of each key remains.
    JsonWithRepeatedKeys,
    /// Text that begins like JSON and is not. kubectl reads it as YAML, which forgives a trailing comma, for example.
    NearlyJson(serde_json::Error),
    Yaml,
}

impl Syntax {
    fn of(text: &str) -> Self {
        let Some(members) = text.trim_start().strip_prefix('{') else { return Self::Yaml };
        match json::has_repeated_key(text) {
            Ok(false) => Self::Json,
            Ok(true) => Self::JsonWithRepeatedKeys,
            Err(error) if members.trim_start().starts_with('"') => Self::NearlyJson(error),
            Err(_) => Self::Yaml,
        }
    }
}

pub fn split(source: &Arc<Source>) -> Vec<Document<'_>> {
    let json_spans = leading_json_spans(&source.text);
    let json_end = json_spans.last().map_or(0, |span| span.end);
    let mut documents = Vec::new();
    let mut helm_source = None;
    for span in json_spans.into_iter().chain(yaml_spans(&source.text, json_end)) {
        helm_source = helm_source_in(&source.text[span.clone()]).or(helm_source);
        let is_leading_json = span.end <= json_end;
        documents.push(Document { source, span, helm_source, is_leading_json });
    }
    documents
}

/// Returns the template that a `# Source:` comment at the top of a document names.
fn helm_source_in(document: &str) -> Option<&str> {
    let lines = document.lines().map(str::trim_end);
    let comments = lines.take_while(|line| line.is_empty() || line.starts_with('#') || line.starts_with("---"));
    comments.filter_map(|line| line.strip_prefix("# Source: ")).find(|path| is_chart_path(path))
}

/// Tells Helm's comments from those that people write above a manifest that they have copied.
fn is_chart_path(path: &str) -> bool {
    let has_folder = |folder| path.contains(&format!("/{folder}/")) || path.starts_with(&format!("{folder}/"));
    !path.contains("://") && (has_folder("templates") || has_folder("crds"))
}

/// Finds the JSON objects that a text begins with. They need no `---` between them.
fn leading_json_spans(text: &str) -> Vec<Range<usize>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut spans = Vec::new();
    loop {
        let rest = text[values.byte_offset()..].trim_start();
        if !rest.starts_with('{') || !matches!(values.next(), Some(Ok(_))) {
            return spans;
        }
        spans.push(text.len() - rest.len()..values.byte_offset());
    }
}

/// Finds the YAML documents after `from`. Each begins at a `---` line, or at the directives before that line.
fn yaml_spans(text: &str, from: usize) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let (mut start, mut offset) = (from, from);
    let mut follows_directive = false;
    for line in text[from..].split_inclusive('\n') {
        let content = line.trim_start_matches(BYTE_ORDER_MARK);
        let after_marker = content.strip_prefix("---");
        let is_bare_marker = after_marker.map(str::trim).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'));
        let is_marker = is_bare_marker || after_marker.is_some_and(|rest| rest.starts_with(char::is_whitespace));
        let is_directive = content.starts_with("%YAML ") || content.starts_with("%TAG ");
        if (is_marker || is_directive) && !follows_directive {
            spans.push(start..offset);
            // To YAML a lone carriage return ends the line, so content may follow it.
            let has_content = !is_bare_marker || content.trim_end().contains('\r');
            start = if has_content { offset } else { offset + line.len() };
        }
        follows_directive = is_directive || (follows_directive && !is_marker);
        offset += line.len();
    }
    spans.push(start..offset);
    for span in &mut spans {
        span.start = span.end - text[span.clone()].trim_start_matches(BYTE_ORDER_MARK).len();
    }
    spans.retain(|span| !span.is_empty());
    spans
}

impl<'s> Document<'s> {
    pub fn text(&self) -> &'s str {
        &self.source.text[self.span.clone()]
    }

    pub fn parse(&self) -> Result<Parsed<'s>, ParseError> {
        let text = self.text();
        if let Some(at) = text.find('\0') {
            let message = "it has a NUL byte, so it is no UTF-8 text: it may be compressed, encrypted or damaged, \
                or be UTF-16 without a byte-order mark";
            return Err(ParseError { at: self.span.start + at, message: message.into(), is_binary: true });
        }
        match Syntax::of(text) {
            Syntax::Json => Ok(self.verbatim()),
            Syntax::JsonWithRepeatedKeys => self.convert(Events::of_json(text)).map_err(|error| self.yaml_error(error)),
            Syntax::NearlyJson(error) if self.is_leading_json => Err(self.json_error(&error)),
            // Its writer meant JSON, so a mistake is explained in JSON's terms.
            Syntax::NearlyJson(error) => self.convert(Events::of_yaml(text, 0)).map_err(|_| self.json_error(&error)),
            Syntax::Yaml => self.convert(Events::of_yaml(text, 0)).map_err(|error| self.yaml_error(error)),
        }
    }

    fn verbatim(&self) -> Parsed<'s> {
        let text = self.text().trim_start();
        Parsed {
            json: text.trim_end().into(),
            start: self.span.end - text.len(),
            items: Vec::new(),
            repeated_keys: Vec::new(),
            unread: None,
        }
    }

    fn convert(&self, events: Events<'_>) -> Result<Parsed<'s>, SyntaxError> {
        let converted = yaml::convert(events)?;
        let shift = |offset| self.span.start + offset;
        let shift_key = |key: RepeatedKey| RepeatedKey { earlier: shift(key.earlier), ..key };
        Ok(Parsed {
            json: converted.json.into(),
            start: shift(converted.start),
            items: converted.items.into_iter().map(|item| shift(item.start)..shift(item.end)).collect(),
            repeated_keys: converted.repeated_keys.into_iter().map(shift_key).collect(),
            unread: converted.unread.map(shift),
        })
    }

    fn yaml_error(&self, error: SyntaxError) -> ParseError {
        let message = format!("invalid YAML: {}", error.problem);
        ParseError { at: self.span.start + error.at, message, is_binary: false }
    }

    fn json_error(&self, error: &serde_json::Error) -> ParseError {
        let line = self.source.line_of(self.span.start) + error.line().saturating_sub(1);
        // The message ends with a line number that counts from the document's start, not from the file's.
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        ParseError { at: self.source.line_start(line), message: format!("invalid JSON: {cause}"), is_binary: false }
    }
}
