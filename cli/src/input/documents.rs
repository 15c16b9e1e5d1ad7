//! Splits a file into documents, as kubectl does, and parses one.

use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::{Budget, DuplicateKeyPolicy, MessageFormatter, Options, UserMessageFormatter};

use super::{Error, Source};

const MAX_DEPTH: usize = 127;
const MAX_ALIAS_EXPANSION: usize = 250_000;

/// Part of a file. A fault in one leaves the others readable, and each can be parsed on its own core.
pub struct Document {
    pub source: Arc<Source>,
    range: Range<usize>,
    /// Counted from 1.
    pub first_line: usize,
    is_json: bool,
}

pub fn split(source: &Arc<Source>) -> Vec<Document> {
    let text = source.text.as_str();
    let (ends, is_json) = json_ends(text).map_or_else(|| (yaml_ends(text), false), |ends| (ends, true));
    let (mut start, mut first_line) = (0, 1);
    let document = |end| {
        let document = Document { source: Arc::clone(source), range: start..end, first_line, is_json };
        (start, first_line) = (end, first_line + document.text().matches('\n').count());
        document
    };
    ends.into_iter().map(document).collect()
}

/// `None` unless the text is one or more JSON objects.
fn json_ends(text: &str) -> Option<Vec<usize>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let ends = std::iter::from_fn(|| values.next().map(|value| value.ok().map(|_| values.byte_offset())));
    if text.trim_start().starts_with('{') { ends.collect() } else { None }
}

/// A document starts at each `---` line, with any directives before it.
fn yaml_ends(text: &str) -> Vec<usize> {
    let (mut ends, mut offset, mut after_directive) = (Vec::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let is_marker =
            line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        let is_directive = line.starts_with("%YAML ") || line.starts_with("%TAG ");
        if (is_marker || is_directive) && !after_directive {
            ends.push(offset);
        }
        after_directive = is_directive || after_directive && !is_marker;
        offset += line.len();
    }
    ends.push(offset);
    ends
}

/// YAML 1.1 as kubectl reads it. The size is bounded by the file's, so only what can multiply it is capped.
pub fn yaml_options() -> Options {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.enforce_alias_anchor_ratio = false;
    (budget.max_events, budget.max_nodes, budget.max_merge_keys) = (usize::MAX, usize::MAX, usize::MAX);
    budget.max_total_scalar_bytes = 1 << 30;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = MAX_ALIAS_EXPANSION;
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.legacy_octal_numbers = true;
    (options.emit_comments, options.with_snippet) = (false, false);
    options
}

impl Document {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The last `# Source:` comment above the content.
    pub fn helm_source(&self) -> Option<&str> {
        let lines = self.text().lines().map(str::trim_end);
        let above = lines.take_while(|line| line.is_empty() || line.starts_with('#') || line.starts_with("---"));
        above.filter_map(|line| line.strip_prefix("# Source: ")).last()
    }

    pub fn parse(&self) -> Result<Vec<Value>, Error> {
        let fail =
            |line: usize, message| Error::in_file(&self.source.name, Some(self.first_line + line.max(1) - 1), message);
        if self.is_json {
            let cause =
                |error: &serde_json::Error| error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
            return serde_json::from_str(self.text())
                .map(|value| vec![value])
                .map_err(|error| fail(error.line(), format!("invalid JSON: {}", cause(&error))));
        }
        serde_saphyr::from_multiple_with_options(self.text(), yaml_options()).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line() as usize);
            fail(line, format!("invalid YAML: {}", UserMessageFormatter.format_message(&error)))
        })
    }
}
