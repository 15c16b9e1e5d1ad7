//! Takes private values out of Helm's and kubectl's errors, and leaves the places and the causes in.

use std::collections::BTreeSet;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use write_guard_value::url::{HIDDEN, without_passwords};

use super::references;
use crate::input::{self, files};

/// A shorter value cannot be told from a line number or a small word.
const SHORTEST: usize = 4;
/// Words of the programs' own messages that are common values too, and that nobody keeps secret.
const VOCABULARY: [&str; 16] = [
    "chart", "debug", "default", "error", "false", "file", "json", "kind", "name", "null", "object", "path", "string",
    "template", "true", "yaml",
];
/// How Go prints a whole map, struct or patch. It may hold anything.
const DUMPS: [&str; 6] = ["map[", "{", "[patch:", "[]interface", "from [", "line ["];
/// Kustomize goes on with the whole line of an env file.
const BEFORE_A_LINE: &str = "has invalid utf8 bytes";
/// A quoted word after one of these, or before one of the next, is a value.
const BEFORE_A_VALUE: [&str; 8] =
    ["anchor ", "!!str ", "!!int ", "!!float ", "parsing ", "separator: ", "literal source ", "got "];
const AFTER_A_VALUE: [&str; 3] = [" does not match", " is not valid", " is not a valid"];
/// The keys under which a manifest or a kustomization has private values.
const PRIVATE_KEYS: [&str; 7] = ["data", "stringData", "binaryData", "env", "literals", "value", "patch"];

/// The values that a rendering has read, and that may be private.
#[derive(Default)]
pub struct PrivateValues(BTreeSet<String>);

impl PrivateValues {
    /// Any of a chart's values may end up in a Secret.
    pub fn add_values_file(&mut self, file: &Path) {
        self.add_values(&files::read_text(file).unwrap_or_default());
    }

    pub fn add_values(&mut self, text: &str) {
        text.lines().for_each(|line| self.add_line(line));
        input::values_in(String::new(), text.into()).iter().flatten().for_each(|value| self.add_tree(value));
    }

    /// The private parts of the manifests that a kustomization reads, and all of its other files.
    pub fn add_kustomization(&mut self, folder: &Path) {
        for file in references::files_of(folder) {
            let text = files::read_text(&file).unwrap_or_default();
            if files::is_manifest(&file) || file.ends_with("Kustomization") {
                self.add_private_blocks(&text);
                input::values_in(String::new(), text).iter().flatten().for_each(|value| self.add_private_parts(value));
            } else {
                text.lines().for_each(|line| self.add_line(line));
            }
        }
    }

    /// By the lines, as the file that an error is about is often no YAML.
    fn add_private_blocks(&mut self, text: &str) {
        let mut block = None;
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let depth = line.len() - line.trim_start().len();
            block = block.filter(|outer| depth > *outer || depth == *outer && line.trim_start().starts_with('-'));
            let opens = |key: &&str| line.contains(&format!("{key}:")) && !line.trim_start().starts_with("metadata:");
            if block.is_none() && PRIVATE_KEYS.iter().any(opens) {
                block = Some(depth);
            }
            if block.is_some() {
                self.add_line(line);
            }
        }
    }

    fn add_private_parts(&mut self, value: &Value) {
        value.as_array().into_iter().flatten().for_each(|item| self.add_private_parts(item));
        for (key, member) in value.as_object().into_iter().flatten() {
            if PRIVATE_KEYS.contains(&key.as_str()) { self.add_tree(member) } else { self.add_private_parts(member) }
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

    /// What follows the key of a line of YAML or of an env file, or else all of the line.
    fn add_line(&mut self, line: &str) {
        let line = line.trim().trim_start_matches("- ");
        if !line.starts_with('#') && !line.ends_with(':') {
            self.add(line.split_once(": ").map_or(line, |(_, value)| value));
        }
    }

    fn add(&mut self, value: &str) {
        let value = value.trim().trim_matches(['"', '\'']);
        let decoded = BASE64_STANDARD.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let assigned = value.split_once('=').map_or("", |(_, assigned)| assigned);
        // YAML takes these first characters for its own, and Go escapes what it quotes.
        let bare = value.trim_start_matches(['*', '&', '!', '@', '%', '[', '{']).trim_end_matches([']', '}']);
        let escaped = Value::from(value).to_string();
        let forms = [value, assigned, bare, escaped.trim_matches('"'), decoded.as_deref().unwrap_or_default()];
        for form in forms.into_iter().filter(|form| form.len() >= SHORTEST && !VOCABULARY.contains(form)) {
            self.0.extend([form.to_owned(), BASE64_STANDARD.encode(form)]);
        }
    }

    /// The error in a program's standard error. Its warnings, which quote values freely, are left out.
    pub fn hidden_in(&self, complaint: &str) -> String {
        let is_error = |line: &&str| line.starts_with("Error") || line.starts_with("error");
        let error: Vec<_> = complaint.lines().skip_while(|line| !is_error(line)).collect();
        let text = if error.is_empty() { complaint.to_owned() } else { error.join("\n") };
        let text = text.split_inclusive(BEFORE_A_LINE).next().unwrap_or_default();
        let text: String = text.split_inclusive(char::is_whitespace).map(with_whole_url).collect();
        self.without_values(&self.without_quotations(&without_dumps(&without_passwords(text))))
    }

    fn without_quotations(&self, text: &str) -> String {
        let (mut shown, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(['"', '\'', '`']) {
            let (before, after) = rest.split_at(start + 1);
            shown += before;
            let (mark, lead) = (char::from(before.as_bytes()[start]), &shown[..shown.len() - 1]);
            let follows_sign = BEFORE_A_VALUE.iter().any(|sign| lead.ends_with(sign));
            let line = after.lines().next().unwrap_or_default();
            let at_sign = AFTER_A_VALUE.iter().filter_map(|sign| line.find(&format!("{mark}{sign}"))).min();
            // Helm quotes the value's place first, and that quotation ends before `: `.
            let is_value = |end: &usize| !line[..*end].contains(&format!("{mark}: ")) && !line.starts_with(": ");
            let end = at_sign.filter(is_value).or_else(|| {
                let end = line.find(mark)?;
                let quoted = line[..end].trim_end_matches("...");
                let is_part = quoted.len() >= SHORTEST && self.0.iter().any(|value| value.contains(quoted));
                (follows_sign || is_part && !is_place(quoted) && !VOCABULARY.contains(&quoted)).then_some(end)
            });
            rest = end.map_or(after, |end| {
                shown.extend([HIDDEN, &after[end..=end]]);
                &after[end + 1..]
            });
        }
        shown + rest
    }

    fn without_values(&self, text: &str) -> String {
        let mut is_hidden = vec![false; text.len()];
        let is_in_word = |neighbour: Option<char>| neighbour.is_some_and(char::is_alphabetic);
        for value in self.0.iter().filter(|value| value.len() <= text.len()) {
            for (start, _) in text.match_indices(value.as_str()) {
                let (before, after) = (&text[..start], &text[start + value.len()..]);
                let word_start = before.rfind(char::is_whitespace).map_or(0, |space| space + 1);
                let word = text.get(word_start..).and_then(|rest| rest.split_whitespace().next()).unwrap_or_default();
                let is_plain_word = value.chars().all(char::is_alphabetic);
                let is_part_of_word =
                    is_plain_word && (is_in_word(before.chars().next_back()) || is_in_word(after.chars().next()));
                let is_part_of_place = is_place(word) && word.len() > value.len() + 4;
                if !is_part_of_word && !is_part_of_place {
                    is_hidden[start..start + value.len()].fill(true);
                }
            }
        }
        let mut shown = String::new();
        for (at, c) in text.char_indices() {
            match (is_hidden[at], at > 0 && is_hidden[at - 1]) {
                (false, _) => shown.push(c),
                (true, false) => shown += HIDDEN,
                (true, true) => {}
            }
        }
        shown
    }
}

/// Kustomize also tries a URL as a path, which leaves one slash after the scheme, and the password in place.
fn with_whole_url(word: &str) -> String {
    if word.contains('@') { word.replace("://", ":/").replace(":/", "://") } else { word.into() }
}

/// A file's name, or an expression of a template. Charts are often named after one of their values.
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
