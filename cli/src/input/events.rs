//! Reads a document as a stream of events: the start of a map, a scalar, the end of a list and so on.
//!
//! kubectl's YAML parser is a port of libyaml, and so is the one used here, so they accept nearly the same syntax.

use std::io::{self, BufReader, Cursor, Read};

pub use libyaml_safer::EventData;
use libyaml_safer::{Encoding, Parser};
use serde::de::IgnoredAny;

use super::json_events;
use super::padding::{self, Padding};

/// Why a document cannot be read. The words are fixed, so that they can never quote a private value.
#[derive(Clone, Copy)]
pub struct SyntaxError {
    pub at: usize,
    pub problem: &'static str,
}

/// An event, with the byte offsets of its text.
pub struct Event {
    pub data: EventData,
    pub start: usize,
    pub end: usize,
}

pub struct Events<'t> {
    text: &'t str,
    /// This is `None` if the text is JSON.
    yaml: Option<YamlParser<'t>>,
    position: usize,
}

impl<'t> Events<'t> {
    /// Reads a text as JSON if it is a JSON object, and otherwise as YAML that begins in column `indentation`.
    pub fn of(text: &'t str, indentation: usize) -> Self {
        let is_json = text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
        if is_json { Self::of_json(text) } else { Self::of_yaml(text, indentation) }
    }

    /// Reads a text that is known to be valid JSON.
    pub fn of_json(text: &'t str) -> Self {
        Self { text, yaml: None, position: 0 }
    }

    /// Reads YAML that begins in column `indentation`.
    pub fn of_yaml(text: &'t str, indentation: usize) -> Self {
        Self { text, yaml: Some(YamlParser::new(text, indentation)), position: 0 }
    }

    pub fn text(&self) -> &'t str {
        self.text
    }

    /// Returns the offset at which the last event ended.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn next(&mut self) -> Result<Event, SyntaxError> {
        let event = match &mut self.yaml {
            Some(parser) => parser.next()?,
            None => {
                let problem = "a number is too large, or an escape is half of a pair";
                let next = json_events::next(self.text, self.position);
                let (data, start, end) = next.ok_or(SyntaxError { at: self.position, problem })?;
                Event { data, start, end }
            }
        };
        self.position = event.end;
        Ok(event)
    }

    /// Returns the first event of the root node, or `None` if the text has only comments.
    pub fn root(&mut self) -> Result<Option<Event>, SyntaxError> {
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
                EventData::StreamEnd => return Ok(None),
                _ => return Ok(Some(event)),
            }
        }
    }

    /// Returns the first event of the next child of a list or a map, or `None` at its end.
    pub fn child(&mut self) -> Result<Option<Event>, SyntaxError> {
        let event = self.next()?;
        match event.data {
            EventData::SequenceEnd | EventData::MappingEnd => Ok(None),
            _ => Ok(Some(event)),
        }
    }
}

/// The parser sees the text indented and padded. This type reports values and offsets as they are in the original.
struct YamlParser<'t> {
    text: &'t str,
    parser: Parser<BufReader<Box<dyn Read + 't>>>,
    indentation: usize,
    padding: Padding,
}

impl<'t> YamlParser<'t> {
    fn new(text: &'t str, indentation: usize) -> Self {
        let (padded, padding) = padding::pad(text);
        let spaces = io::repeat(b' ').take(indentation as u64);
        // kubectl adds a missing line break at the end, which becomes part of a block scalar there.
        let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        let input: Box<dyn Read> = Box::new(spaces.chain(Cursor::new(padded)).chain(ending));
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        // The buffer is small because the parser holds four bytes for each one that it is given.
        parser.set_input(BufReader::with_capacity(1 << 10, input));
        Self { text, parser, indentation, padding }
    }

    fn next(&mut self) -> Result<Event, SyntaxError> {
        let mut event = self.parser.parse().map_err(|error| self.explain(&error))?;
        let start = self.padded_offset(event.start_mark.index);
        let end = self.padded_offset(event.end_mark.index);
        if let EventData::Scalar { value, .. } = &mut event.data
            && self.padding.is_between(start, end)
        {
            *value = padding::strip(value);
        }
        Ok(Event { data: event.data, start: self.original_offset(start), end: self.original_offset(end) })
    }

    fn padded_offset(&self, parser_index: u64) -> usize {
        (parser_index as usize).saturating_sub(self.indentation)
    }

    fn original_offset(&self, padded_offset: usize) -> usize {
        self.padding.original_offset(padded_offset).min(self.text.len())
    }

    /// Finds the place of the mistake, and names the causes that cannot be seen in an editor.
    fn explain(&self, error: &libyaml_safer::Error) -> SyntaxError {
        // The parser notices these problems some way after the mistake, and gives the mistake as their context.
        let is_late = matches!(error.problem(), "could not find expected ':'" | "found unexpected end of stream");
        let mark = if is_late { error.context_mark().or(error.problem_mark()) } else { error.problem_mark() };
        let at = match mark {
            Some(mark) => self.original_offset(self.padded_offset(mark.index)),
            // The parser gives no place for a forbidden character.
            None => self.text.find(|c: char| c.is_control() && !c.is_whitespace()).unwrap_or_default(),
        };
        let (before, after) = self.text.split_at_checked(at).unwrap_or_default();
        let has_no_break_space = |line: &str| line.contains(":\u{a0}") || line.starts_with('\u{a0}');
        let problem = if after.starts_with('\t') {
            "a tab is used to indent: use spaces"
        } else if before.rsplit('\n').take(2).any(has_no_break_space) {
            "a no-break space stands where a plain one must"
        } else {
            error.problem()
        };
        SyntaxError { at, problem }
    }
}
