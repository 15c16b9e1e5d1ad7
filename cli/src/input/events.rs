//! YAML's syntax as kubectl accepts it. Its parser is a port of libyaml, as ours is, and a little more lenient.

use std::io::{self, BufReader, Cursor, Read};
use std::panic::{self, AssertUnwindSafe};

pub use libyaml_safer::EventData;
use libyaml_safer::{Encoding, Parser, ScalarStyle};
use serde::de::IgnoredAny;

use super::json_events;

/// Noncharacters, which stand in for a `\` or a `:` that only kubectl's parser accepts.
const BACKSLASH: char = '\u{fdd0}';
const COLON: char = '\u{fdd1}';

/// Why a document cannot be read. The words are fixed, so that they can never quote a private value.
#[derive(Clone, Copy)]
pub struct Fault {
    pub at: usize,
    pub problem: &'static str,
}

/// Offsets are bytes of the text.
pub struct Event {
    pub data: EventData,
    pub start: usize,
    pub end: usize,
}

pub struct Events<'t> {
    text: &'t str,
    /// `None` for JSON.
    parser: Option<Parser<BufReader<Box<dyn Read + 't>>>>,
    indentation: usize,
    /// Where the stand-ins are, in the text that the parser sees.
    stand_ins: Vec<usize>,
    position: usize,
}

/// Runs `read` over the events of a text that begins in column `indentation`.
pub fn read<T>(text: &str, indentation: usize, read: impl Fn(Events<'_>) -> Result<T, Fault>) -> Result<T, Fault> {
    if text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return read(Events { text, parser: None, indentation: 0, stand_ins: Vec::new(), position: 0 });
    }
    let attempt = |events| {
        // libyaml-safer panics on a tag that touches a comma, as in `[!a, b]`.
        let result = panic::catch_unwind(AssertUnwindSafe(|| read(events)));
        result.unwrap_or(Err(Fault { at: 0, problem: "a tag must be followed by a space" }))
    };
    match attempt(Events::new(text, Box::new(text.as_bytes()), indentation, Vec::new())) {
        Err(Fault { problem: "found unknown escape character" | "found unexpected ':'", .. }) => {
            let (masked, stand_ins) = mask(text);
            attempt(Events::new(text, Box::new(Cursor::new(masked)), indentation, stand_ins))
        }
        result => result,
    }
}

/// Keeps the parser's panic, which [`read`] turns into an error, off standard error.
pub fn silence_parser_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("libyaml-safer")) {
            report(panic);
        }
    }));
}

/// Hides the `\` of `\'`, and the `:` that ends a plain scalar as in `[a:, b]`.
fn mask(text: &str) -> (String, Vec<usize>) {
    let (mut masked, mut stand_ins) = (String::with_capacity(text.len()), Vec::new());
    let (mut characters, mut previous, mut is_escaped) = (text.chars().peekable(), ',', false);
    while let Some(character) = characters.next() {
        let follows_plain_text = !"\"'[]{},".contains(previous);
        let stand_in = match (character, characters.peek()) {
            ('\\', Some('\'')) if !is_escaped => Some(BACKSLASH),
            (':', Some(',' | '?' | '[' | ']' | '{' | '}')) if follows_plain_text => Some(COLON),
            _ => None,
        };
        stand_ins.extend(stand_in.map(|_| masked.len()));
        masked.push(stand_in.unwrap_or(character));
        is_escaped = character == '\\' && !is_escaped;
        previous = if character.is_whitespace() { previous } else { character };
    }
    (masked, stand_ins)
}

impl<'t> Events<'t> {
    fn new(text: &'t str, bytes: Box<dyn Read + 't>, indentation: usize, stand_ins: Vec<usize>) -> Self {
        // kubectl ends the last line, which shows in a block scalar.
        let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        let bytes: Box<dyn Read> = Box::new(io::repeat(b' ').take(indentation as u64).chain(bytes).chain(ending));
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        // The parser holds four bytes for each one that it is given.
        parser.set_input(BufReader::with_capacity(1 << 10, bytes));
        Self { text, parser: Some(parser), indentation, stand_ins, position: 0 }
    }

    fn offset(&self, index: u64) -> usize {
        let index = (index as usize).saturating_sub(self.indentation);
        let added = self.stand_ins.partition_point(|at| *at < index) * (BACKSLASH.len_utf8() - 1);
        (index - added).min(self.text.len())
    }

    pub fn next(&mut self) -> Result<Event, Fault> {
        let Some(parser) = &mut self.parser else {
            let fault = Fault { at: self.position, problem: "a number is too large, or an escape is half of a pair" };
            let (data, start, end) = json_events::next(self.text, self.position).ok_or(fault)?;
            self.position = end;
            return Ok(Event { data, start, end });
        };
        let mut event = parser.parse().map_err(|error| self.fault(&error))?;
        if !self.stand_ins.is_empty()
            && let EventData::Scalar { value, style, .. } = &mut event.data
        {
            let backslash = if *style == ScalarStyle::DoubleQuoted { "" } else { "\\" };
            *value = value.replace(BACKSLASH, backslash).replace(COLON, ":");
        }
        self.position = self.offset(event.end_mark.index);
        Ok(Event { start: self.offset(event.start_mark.index), end: self.position, data: event.data })
    }

    /// Where the last event ended.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The first event of the root node; `None` if there are only comments.
    pub fn root(&mut self) -> Result<Option<Event>, Fault> {
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
                EventData::StreamEnd => return Ok(None),
                _ => return Ok(Some(event)),
            }
        }
    }

    /// The next child of a list or a map; `None` at its end.
    pub fn child(&mut self) -> Result<Option<Event>, Fault> {
        let event = self.next()?;
        Ok((!matches!(event.data, EventData::SequenceEnd | EventData::MappingEnd)).then_some(event))
    }

    fn fault(&self, error: &libyaml_safer::Error) -> Fault {
        // These are noticed some way after the mistake.
        let is_late = matches!(error.problem(), "could not find expected ':'" | "found unexpected end of stream");
        let mark = error.context_mark().filter(|_| is_late).or(error.problem_mark());
        let control = || self.text.find(|c: char| c.is_control() && !c.is_whitespace()).unwrap_or_default();
        let at = mark.map_or_else(control, |mark| self.offset(mark.index));
        let (before, after) = self.text.split_at_checked(at).unwrap_or_default();
        let has_no_break_space =
            before.rsplit('\n').take(2).any(|line| line.contains(":\u{a0}") || line.starts_with('\u{a0}'));
        let problem = if after.starts_with('\t') {
            "a tab is used to indent: use spaces"
        } else if has_no_break_space {
            "a no-break space stands where a plain one must"
        } else {
            error.problem()
        };
        Fault { at, problem }
    }
}
