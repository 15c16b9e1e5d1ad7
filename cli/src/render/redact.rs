//! Takes private values out of Helm's and kubectl's errors, and leaves the places and the causes in.

use std::collections::BTreeSet;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use write_guard_value::url::{HIDDEN, without_passwords};

use super::references;
use crate::input::{self, files};

/// A shorter value cannot be told from a line number or a small word.
const MIN_LENGTH: usize = 4;
/// Words of the programs' own messages that are common values too, and that nobody keeps secret.
const VOCABULARY: [&str; 16] = [
    "chart", "debug", "default", "error", "false", "file", "json", "kind", "name", "null", "object", "path", "string",
    "template", "true", "yaml",
];
/// How Go begins to print a whole map, struct or patch. Such a dump may hold any value.
const DUMPS: [&str; 6] = ["map[", "{", "[patch:", "[]interface", "from [", "line ["];
/// After these words, Kustomize quotes a whole line of an env file.
const BEFORE_A_LINE: &str = "has invalid utf8 bytes";
/// Quoted text that follows one of these is a value.
const BEFORE_A_VALUE: [&str; 8] =
    ["anchor ", "!!str ", "!!int ", "!!float ", "parsing ", "separator: ", "literal source ", "got "];
/// Quoted text that comes before one of these is a value.
const AFTER_A_VALUE: [&str; 3] = [" does not match", " is not valid", " is not a valid"];
/// The keys under which a manifest or a kustomization has private values.
const PRIVATE_KEYS: [&str; 7] = ["data", "stringData", "binaryData", "env", "literals", "value", "patch"];

/// The values that a rendering has read, and that may be private.
#[derive(Default)]
pub struct PrivateValues {
    values: BTreeSet<String>,
    /// Parts of values, which are hidden even inside a word.
    pieces: BTreeSet<String>,
}

impl PrivateValues {
    /// Adds all the values of a file, since any of a chart's values may end up in a Secret.
    pub fn add_values_file(&mut self, file: &Path) {
        self.add_values(&files::read_text(file).unwrap_or_default());
    }

    pub fn add_values(&mut self, text: &str) {
        self.add_lines(text);
        for document in input::values_in(String::new(), text.into()).unwrap_or_default() {
            self.add_tree(&document);
        }
    }

    /// Adds a value in each case, and its pieces: a report may have cut it short before anything is hidden.
    pub fn add_secret(&mut self, value: &str) {
        const PIECE: usize = 10;
        const LONGEST_SHOWN: usize = 200;
        if value.ends_with(':') {
            return;
        }
        for form in [value.into(), value.to_lowercase(), value.to_uppercase()] {
            self.add(&form);
            let characters: Vec<_> = form.chars().collect();
            let ends = [characters.first_chunk::<LONGEST_SHOWN>(), characters.last_chunk()]
                .map(|end| end.map_or(&*characters, |end| end));
            self.pieces.extend(ends.iter().flat_map(|end| end.windows(PIECE)).map(String::from_iter));
        }
    }

    /// Adds the values of a flag such as `--set=a=b,c={d,e}`.
    pub fn add_assignments(&mut self, flag: &str) {
        let Some((_, assignments)) = flag.split_once('=') else { return };
        for assignment in [assignments].into_iter().chain(assignments.split(',')) {
            self.add(assignment.split_once('=').map_or(assignment, |(_, value)| value));
        }
    }

    /// Adds the private parts of the manifests that a kustomization reads, and all that its other files hold.
    pub fn add_kustomization(&mut self, folder: &Path) {
        for file in references::files_of(folder) {
            let text = files::read_text(&file).unwrap_or_default();
            if files::is_manifest(&file) || file.ends_with("Kustomization") {
                self.add_private_blocks(&text);
                for document in input::values_in(String::new(), text).unwrap_or_default() {
                    self.add_private_parts(&document);
                }
            } else {
                self.add_lines(&text);
            }
        }
    }

    /// Adds the lines under a private key. It goes by indentation, since the file that an error is about is often not
    /// valid YAML.
    fn add_private_blocks(&mut self, text: &str) {
        let mut key_indentation = None;
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let content = line.trim_start();
            let indentation = line.len() - content.len();
            // The items of a list may stand level with their key.
            let is_in_block = key_indentation
                .is_some_and(|key| indentation > key || (indentation == key && content.starts_with('-')));
            if !is_in_block {
                let has_private_key = PRIVATE_KEYS.iter().any(|key| line.contains(&format!("{key}:")));
                // `metadata:` ends in `data:`, but is not private.
                key_indentation = (has_private_key && !content.starts_with("metadata:")).then_some(indentation);
            }
            if key_indentation.is_some() {
                self.add_line(line);
            }
        }
    }

    fn add_private_parts(&mut self, value: &Value) {
        for item in value.as_array().into_iter().flatten() {
            self.add_private_parts(item);
        }
        for (key, member) in value.as_object().into_iter().flatten() {
            if PRIVATE_KEYS.contains(&key.as_str()) {
                self.add_tree(member);
            } else {
                self.add_private_parts(member);
            }
        }
    }

    pub fn add_tree(&mut self, value: &Value) {
        match value {
            Value::Object(members) => members.values().for_each(|member| self.add_tree(member)),
            Value::Array(items) => items.iter().for_each(|item| self.add_tree(item)),
            Value::String(text) => text.lines().for_each(|line| self.add(line)),
            scalar => self.add(&scalar.to_string()),
        }
    }

    fn add_lines(&mut self, text: &str) {
        for line in text.lines() {
            self.add_line(line);
        }
    }

    /// Adds what follows the key in a line of YAML, or the whole line if it has no key.
    fn add_line(&mut self, line: &str) {
        let line = line.trim().trim_start_matches("- ");
        if !line.starts_with('#') && !line.ends_with(':') {
            self.add(line.split_once(": ").map_or(line, |(_, value)| value));
        }
    }

    /// Adds a value in each of the forms in which a program may print it.
    fn add(&mut self, value: &str) {
        let value = value.trim().trim_matches(['"', '\'']);
        let decoded = BASE64_STANDARD.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let assigned = value.split_once('=').map_or("", |(_, assigned)| assigned);
        // YAML takes these first characters for its own, and Go escapes what it quotes.
        let bare = value.trim_start_matches(['*', '&', '!', '@', '%', '[', '{']).trim_end_matches([']', '}']);
        let escaped = Value::from(value).to_string();
        let forms = [value, assigned, bare, escaped.trim_matches('"'), decoded.as_deref().unwrap_or_default()];
        for form in forms.into_iter().filter(|form| form.len() >= MIN_LENGTH && !VOCABULARY.contains(form)) {
            self.values.extend([form.to_owned(), BASE64_STANDARD.encode(form)]);
        }
    }

    /// Returns the error in a program's standard error, with the private values hidden. The warnings before it quote
    /// values freely, and are left out.
    pub fn redact(&self, stderr: &str) -> String {
        let is_error = |line: &&str| line.starts_with("Error") || line.starts_with("error");
        // Some builds of kubectl log their error, after the time and their process id.
        let stderr = stderr.split_once(r#"] "command failed" err="#).map_or(stderr, |(_, error)| error);
        let error: Vec<_> = stderr.lines().skip_while(|line| !is_error(line)).collect();
        let text = if error.is_empty() { stderr.to_owned() } else { error.join("\n") };
        let text = text.split_inclusive(BEFORE_A_LINE).next().unwrap_or_default();
        let text: String = text.split_inclusive(char::is_whitespace).map(with_whole_url).collect();
        let text = without_passwords(text);
        let text = without_dumps(&text);
        let text = self.without_quoted_values(&text);
        self.hide_in(&text)
    }

    fn without_quoted_values(&self, text: &str) -> String {
        let (mut shown, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(['"', '\'', '`']) {
            let quote = char::from(rest.as_bytes()[start]);
            shown += &rest[..start];
            rest = &rest[start + 1..];
            let line = rest.lines().next().unwrap_or_default();
            let value_length = self.length_of_quoted_value(&shown, quote, line);
            shown.push(quote);
            if let Some(length) = value_length {
                shown += HIDDEN;
                shown.push(quote);
                rest = &rest[length + 1..];
            }
        }
        shown + rest
    }

    /// Returns the length of the value that a quotation mark opens, or `None` if it opens something that may be shown.
    /// `before` is the text before the mark, and `line` is the rest of its line.
    fn length_of_quoted_value(&self, before: &str, quote: char, line: &str) -> Option<usize> {
        // The value may hold quotation marks of its own, so the words after it are the surest sign of its end.
        if let Some(end) = AFTER_A_VALUE.iter().filter_map(|words| line.find(&format!("{quote}{words}"))).min() {
            // Helm quotes the value's place first, and that quotation ends before `: `.
            let is_around_place = line[..end].contains(&format!("{quote}: ")) || line.starts_with(": ");
            if !is_around_place {
                return Some(end);
            }
        }
        let end = line.find(quote)?;
        if BEFORE_A_VALUE.iter().any(|words| before.ends_with(words)) {
            return Some(end);
        }
        // A long value may be cut short, and end in dots.
        let quoted = line[..end].trim_end_matches("...");
        let is_part_of_value = quoted.len() >= MIN_LENGTH && self.values.iter().any(|value| value.contains(quoted));
        (is_part_of_value && !is_place(quoted) && !VOCABULARY.contains(&quoted)).then_some(end)
    }

    /// Hides each of the values wherever a text has it.
    pub fn hide_in(&self, text: &str) -> String {
        let mut is_hidden = vec![false; text.len()];
        for value in self.values.iter().filter(|value| value.len() <= text.len()) {
            for (start, _) in text.match_indices(value.as_str()) {
                if !is_coincidence(text, start, value) {
                    is_hidden[start..start + value.len()].fill(true);
                }
            }
        }
        for (start, piece) in self.pieces.iter().flat_map(|piece| text.match_indices(piece.as_str())) {
            is_hidden[start..start + piece.len()].fill(true);
        }
        let mut shown = String::new();
        for (at, character) in text.char_indices() {
            if !is_hidden[at] {
                shown.push(character);
            } else if at == 0 || !is_hidden[at - 1] {
                shown += HIDDEN;
            }
        }
        shown
    }
}

/// Whether a value that stands at `start` is only a part of a longer word, or of a file's name.
fn is_coincidence(text: &str, start: usize, value: &str) -> bool {
    let (before, after) = (&text[..start], &text[start + value.len()..]);
    let touches_a_letter = before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
    if touches_a_letter && value.chars().all(char::is_alphabetic) {
        return true;
    }
    let word_start = before.rfind(char::is_whitespace).map_or(0, |space| space + 1);
    let word = text.get(word_start..).and_then(|rest| rest.split_whitespace().next()).unwrap_or_default();
    is_place(word) && word.len() > value.len() + 4
}

/// Restores the `://` of a URL, so that its password is found. Kustomize drops a slash when it tries one as a path.
fn with_whole_url(word: &str) -> String {
    if word.contains('@') { word.replace("://", ":/").replace(":/", "://") } else { word.into() }
}

/// Whether a word names a file or is an expression of a template. It is shown even if it holds one of the values, since
/// charts are often named after one.
fn is_place(word: &str) -> bool {
    [".yaml", ".yml", ".json", ".tpl", ".txt", ".Values."].iter().any(|part| word.contains(part))
}

fn without_dumps(text: &str) -> String {
    let (mut shown, mut rest) = (String::new(), text);
    while let Some(start) = DUMPS.iter().filter_map(|opening| rest.find(opening)).min() {
        let bracket = start + rest[start..].find(['[', '{']).unwrap_or_default();
        shown.extend([&rest[..bracket], HIDDEN]);
        // A value may hold brackets of its own, so the dump is taken to reach the last one.
        rest = rest[bracket..].rfind([']', '}']).map_or("", |end| &rest[bracket + end + 1..]);
    }
    shown + rest
}
