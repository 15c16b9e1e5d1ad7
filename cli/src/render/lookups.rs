//! Answers a chart's calls of `lookup`, which `helm template` leaves empty.
//!
//! In a copy of the chart, each call goes to a template that holds the answers. If it has no answer yet, it fails
//! with the question in its message, and the chart is rendered again with the answer.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

const TEMPLATE: &str = "write-guard.lookup";
const QUESTION: &str = "write-guard-lookup=";

/// The arguments of one call.
pub struct Question {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    /// This is empty if the chart asks for a list.
    pub name: String,
}

pub enum Answer {
    /// An object that OLD's manifests have made.
    Deployed(Value),
    /// An object from a cluster. A chart may print what it reads, so it gets stand-ins for a Secret's values.
    Stored(Value),
    Absent,
    /// The chart gets nothing, though the cluster may have something.
    Unknown,
}

/// The answers so far. Each key is a question, encoded as the template encodes it.
#[derive(Default)]
pub struct Answers(pub BTreeMap<String, Answer>);

impl Answers {
    /// Finds the question that a failed rendering has asked, and returns it with its key.
    pub fn asked_in(stderr: &str) -> Option<(String, Question)> {
        let (_, after) = stderr.rsplit_once(QUESTION)?;
        let key = after.split(';').next()?;
        let json = BASE64_STANDARD.decode(key).ok()?;
        let arguments: [Value; 4] = serde_json::from_slice(&json).ok()?;
        let [api_version, kind, namespace, name] =
            arguments.map(|argument| argument.as_str().unwrap_or_default().into());
        Some((key.into(), Question { api_version, kind, namespace, name }))
    }

    /// Whether some answer may differ from the one that the cluster will give.
    pub fn are_in_doubt(&self) -> bool {
        self.0.values().any(|answer| match answer {
            Answer::Stored(object) => object["kind"] == "Secret",
            Answer::Unknown => true,
            Answer::Deployed(_) | Answer::Absent => false,
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.0.values().filter_map(|answer| match answer {
            Answer::Deployed(object) | Answer::Stored(object) => Some(object),
            Answer::Absent | Answer::Unknown => None,
        })
    }

    /// Writes the template that gives these answers. Each `round` has other stand-ins, to show what depends on them.
    pub fn template(&self, round: usize) -> String {
        let entry = |(key, answer): (&String, &Answer)| {
            let object = match answer {
                Answer::Stored(secret) if secret["kind"] == "Secret" => with_stand_ins(secret, round),
                Answer::Deployed(object) | Answer::Stored(object) => object.clone(),
                Answer::Absent | Answer::Unknown => json!({}),
            };
            format!(" {key:?} {:?}", BASE64_STANDARD.encode(object.to_string()))
        };
        let entries: String = self.0.iter().map(entry).collect();
        format!(
            r#"{{{{- define "{TEMPLATE}" -}}}}{{{{- $key := toJson . | b64enc -}}}}{{{{- $answers := dict{entries} -}}}}
{{{{- if hasKey $answers $key -}}}}{{{{- get $answers $key | b64dec -}}}}{{{{- else -}}}}{{{{- fail (print "{QUESTION}" $key ";") -}}}}{{{{- end -}}}}
{{{{- end -}}}}
"#
        )
    }
}

fn with_stand_ins(secret: &Value, round: usize) -> Value {
    let mut secret = secret.clone();
    for value in secret["data"].as_object_mut().into_iter().flat_map(|data| data.values_mut()) {
        *value = BASE64_STANDARD.encode(format!("storedvalue{round}")).into();
    }
    // An annotation with JSON in it, such as kubectl's last applied configuration, may hold a copy of the values.
    if let Some(annotations) = secret["metadata"]["annotations"].as_object_mut() {
        annotations.retain(|_, value| !value.as_str().is_some_and(|text| text.contains('{')));
    }
    secret
}

/// Rewrites a template so that its calls of `lookup` go to [`Answers::template`]. Line numbers stay the same.
///
/// `lookup A B C D` becomes `list A B C D | include TEMPLATE | fromJson`, which fits wherever the call did.
pub fn redirected(template: &str) -> String {
    let (mut result, mut rest) = (String::new(), template);
    while let Some(opening) = rest.find("{{") {
        result += &rest[..opening + 2];
        rest = redirect_action(&rest[opening + 2..], &mut result);
    }
    result + rest
}

/// Rewrites a template so that it calls `replacement` wherever it called the function `name`.
pub fn with_function_replaced(template: &str, name: &str, replacement: &str) -> String {
    let (mut result, mut rest) = (String::new(), template);
    while let Some(opening) = rest.find("{{") {
        result += &rest[..opening + 2];
        rest = &rest[opening + 2..];
        while !rest.is_empty() && !rest.starts_with("}}") {
            let (token, after) = rest.split_at(token_length(rest));
            result += if token == name { replacement } else { token };
            rest = after;
        }
    }
    result + rest
}

/// Copies one action up to its closing braces, and returns the text from there.
fn redirect_action<'t>(mut rest: &'t str, result: &mut String) -> &'t str {
    // For each call whose arguments are still being copied, this holds the depth of parentheses at which it began.
    let mut open_calls = Vec::new();
    let mut depth = 0usize;
    loop {
        let is_trimming_end = rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with("-}}");
        let is_end = rest.is_empty() || rest.starts_with("}}") || is_trimming_end;
        let ends_arguments = is_end || rest.starts_with(['|', ')']);
        if ends_arguments && open_calls.last() == Some(&depth) {
            open_calls.pop();
            *result += &format!(" | include {TEMPLATE:?} | fromJson");
        }
        if is_end {
            return rest;
        }
        let (token, after) = rest.split_at(token_length(rest));
        match token {
            "lookup" => open_calls.push(depth),
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        *result += if token == "lookup" { "list" } else { token };
        rest = after;
    }
}

/// Returns the length of the string, comment, name or single character that a text begins with.
fn token_length(text: &str) -> usize {
    let is_in_name = |c: char| c.is_alphanumeric() || "_.$".contains(c);
    match text.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => string_length(text, quote),
        Some('/') if text.starts_with("/*") => text.find("*/").map_or(text.len(), |end| end + 2),
        Some(first) if is_in_name(first) => text.find(|c| !is_in_name(c)).unwrap_or(text.len()),
        Some(first) => first.len_utf8(),
        None => 0,
    }
}

fn string_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        if character == quote && !is_escaped {
            return at + 1;
        }
        // Between backticks a backslash is an ordinary character.
        is_escaped = character == '\\' && !is_escaped && quote != '`';
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::redirected;

    #[test]
    fn a_call_is_redirected_wherever_it_stands() {
        for (template, expected) in [
            ("{{ $a := lookup a b c d }}", "{{ $a := list a b c d @}}"),
            ("{{- if lookup a b c d -}}", "{{- if list a b c d@ -}}"),
            ("{{ (lookup a b (f (g)) d).data | x }}", "{{ (list a b (f (g)) d@).data | x }}"),
            ("{{ $name | lookup a b c | default dict }}", "{{ $name | list a b c @| default dict }}"),
            (r#"{{ lookup a ")|}}\"" (lookup e f g h).x d}}"#, r#"{{ list a ")|}}\"" (list e f g h@).x d@}}"#),
        ] {
            assert_eq!(redirected(template), expected.replace('@', r#" | include "write-guard.lookup" | fromJson"#));
        }
    }

    #[test]
    fn the_word_is_left_alone_where_it_is_no_call() {
        let template = "lookup: {{ .Values.lookup }} {{ $lookup }} {{ include \"lookup\" . }} {{/* it's a lookup */}} {{ `lookup` }} {{ é";
        assert_eq!(redirected(template), template);
    }
}
