//! Answers a chart's calls of `lookup`, which `helm template` leaves empty.
//!
//! In a copy of the chart, each call goes to a template that holds the answers. One that has none yet fails with its
//! question, and the chart is rendered again with the answer.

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
    /// Empty for a list.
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

/// By the question, as the template encodes it.
#[derive(Default)]
pub struct Answers(pub BTreeMap<String, Answer>);

impl Answers {
    /// The question that a failed rendering has asked, with its key.
    pub fn asked_in(complaint: &str) -> Option<(String, Question)> {
        let key = complaint.rsplit_once(QUESTION)?.1.split(';').next()?;
        let arguments: [Value; 4] = serde_json::from_slice(&BASE64_STANDARD.decode(key).ok()?).ok()?;
        let [api_version, kind, namespace, name] =
            arguments.map(|argument| argument.as_str().unwrap_or_default().into());
        Some((key.into(), Question { api_version, kind, namespace, name }))
    }

    /// Whether the chart has got other values than it will get from the cluster.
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

    /// The template that gives these answers. Each `round` has other stand-ins, to show what depends on them.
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
    // These may hold a copy of the values.
    if let Some(annotations) = secret["metadata"]["annotations"].as_object_mut() {
        annotations.retain(|_, value| !value.as_str().is_some_and(|text| text.contains('{')));
    }
    secret
}

/// A template whose calls of `lookup` go to [`Answers::template`]. Its lines stay where they are.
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

/// Copies one action up to its closing braces, and gives the text from there.
fn redirect_action<'t>(mut rest: &'t str, result: &mut String) -> &'t str {
    let is_in_name = |c: char| c.is_alphanumeric() || "_.$".contains(c);
    // The depth of parentheses at each call whose arguments are still being copied.
    let (mut calls, mut depth) = (Vec::new(), 0usize);
    loop {
        let is_end = rest.is_empty()
            || rest.starts_with("}}")
            || rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with("-}}");
        if (is_end || rest.starts_with(['|', ')'])) && calls.pop_if(|at| *at == depth).is_some() {
            *result += &format!(" | include {TEMPLATE:?} | fromJson");
        }
        let Some(first) = rest.chars().next().filter(|_| !is_end) else { return rest };
        let length = match first {
            '"' | '\'' | '`' => quotation_length(rest, first),
            '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ if is_in_name(first) => rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        match token {
            "lookup" => calls.push(depth),
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        *result += if token == "lookup" { "list" } else { token };
        rest = after;
    }
}

fn quotation_length(text: &str, mark: char) -> usize {
    let mut is_escaped = false;
    let end = text.char_indices().skip(1).find(|(_, c)| {
        let is_end = *c == mark && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped && mark != '`';
        is_end
    });
    end.map_or(text.len(), |(at, _)| at + 1)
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
