//! Fills in `${...}` as the `postBuild` of a Flux Kustomization does.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// Expressions may hold others, to this depth.
const DEEPEST: usize = 16;
/// A replacement can multiply a text, so a longer result is left unfilled.
const LONGEST_VALUE: usize = 1 << 20;

/// The variables of one Kustomization.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Variables {
    /// A value is `None` if it is not known, as when it is encrypted.
    pub values: BTreeMap<String, Option<String>>,
    /// Whether a source is not in the repository, so that any other variable may be set too. It is taken to leave
    /// alone those that the other sources set.
    pub has_unknown_source: bool,
    /// The values that come from a Secret, which no report may show.
    pub private: Vec<String>,
}

/// A text with its variables filled in.
pub struct Filled {
    /// What could not be filled in stands there as `${NAME}`.
    pub text: String,
    /// Whether everything was filled in.
    pub is_complete: bool,
    /// Whether a `${` begins something that Flux cannot read, such as the `${list[0]}` of a script.
    pub is_malformed: bool,
}

impl Variables {
    /// Sets a variable. Flux drops the line breaks in a value.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.values.insert(name.into(), value.map(|value| value.replace('\n', "")));
    }

    /// Whether there is nothing to fill in. Flux then leaves even the defaults alone.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && !self.has_unknown_source
    }

    /// Fills in a text.
    pub fn fill(&self, text: &str) -> Filled {
        self.fill_within(text, 0)
    }

    fn fill_within(&self, mut rest: &str, depth: usize) -> Filled {
        let mut filled = Filled { text: String::with_capacity(rest.len()), is_complete: true, is_malformed: false };
        while let Some((before, after)) = rest.split_once('$') {
            filled.text += before;
            filled.is_malformed |= after.strip_prefix('{').is_some_and(|rest| !begins_expression(rest));
            let Some((expression, after)) = after.strip_prefix('{').and_then(up_to_closing_brace) else {
                filled.text.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            match self.evaluate(expression, depth) {
                Some(value) => filled.text += &value,
                None => {
                    filled.text += &placeholder(expression);
                    filled.is_complete = false;
                }
            }
            rest = after;
        }
        filled.text += rest;
        filled
    }

    fn value(&self, name: &str) -> Option<&str> {
        match self.values.get(name) {
            Some(value) => value.as_deref(),
            None => (!self.has_unknown_source && !name.is_empty()).then_some(""),
        }
    }

    /// Returns the value of what stands between the braces, or `None` if that is not known.
    fn evaluate(&self, expression: &str, depth: usize) -> Option<String> {
        if let Some(name) = expression.strip_prefix('#') {
            return Some(self.value(name)?.len().to_string());
        }
        let (name, operation) = split_name(expression);
        let value = self.value(name)?;
        const OPERATORS: [&str; 19] =
            [":=", ":-", ":?", ":+", "=", ":", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ""];
        let (operator, argument) = OPERATORS.iter().find_map(|known| Some((*known, operation.strip_prefix(known)?)))?;
        let argument = || {
            let filled = (depth < DEEPEST).then(|| self.fill_within(argument, depth + 1))?;
            filled.is_complete.then_some(filled.text)
        };
        let first_letter = |change: fn(&str) -> String| {
            let (first, rest) = value.split_at_checked(value.chars().next().map_or(0, char::len_utf8))?;
            Some(change(first) + rest)
        };
        match operator {
            "" => operation.is_empty().then(|| value.into()),
            ":=" | ":-" | ":?" | ":+" | "=" if value.is_empty() => argument(),
            ":=" | ":-" | ":?" | ":+" | "=" => Some(value.into()),
            "^^" => Some(value.to_uppercase()),
            ",," => Some(value.to_lowercase()),
            "^" => first_letter(str::to_uppercase),
            "," => first_letter(str::to_lowercase),
            ":" => substring(value, &argument()?),
            "#" | "##" | "%" | "%%" => trimmed(value, operator, &argument()?),
            _ => replaced(value, operator, &argument()?),
        }
    }
}

/// Whether a name and then a known operator or the closing brace follow a `${`.
fn begins_expression(text: &str) -> bool {
    let (name, rest) = split_name(text.strip_prefix('#').unwrap_or(text));
    !name.is_empty() && rest.starts_with(['}', ':', '=', ',', '^', '/', '#', '%'])
}

/// What stands for an expression whose value is not known. Different operations on one variable get different names.
fn placeholder(expression: &str) -> String {
    match split_name(expression.trim_start_matches('#')).0 {
        name if name == expression => format!("${{{name}}}"),
        name => format!("${{{name}_{:04x}}}", FxBuildHasher.hash_one(expression) & 0xffff),
    }
}

/// Whether Flux takes this as the name of a variable.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn split_name(expression: &str) -> (&str, &str) {
    let end = expression.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(expression.len());
    expression.split_at_checked(end).unwrap_or((expression, ""))
}

/// Splits a text at the brace that closes an expression.
fn up_to_closing_brace(text: &str) -> Option<(&str, &str)> {
    const LONGEST_EXPRESSION: usize = 4096;
    let (mut open, mut previous) = (0, ' ');
    for (at, character) in text.char_indices().take(LONGEST_EXPRESSION) {
        match character {
            '{' if previous == '$' => open += 1,
            '}' if open == 0 => return text.get(..at).zip(text.get(at + 1..)),
            '}' => open -= 1,
            _ => {}
        }
        previous = character;
    }
    None
}

/// `${NAME:START}` and `${NAME:START:LENGTH}`.
fn substring(value: &str, range: &str) -> Option<String> {
    let (start, length) = range.split_once(':').map_or((range, None), |(start, length)| (start, Some(length)));
    let start: usize = start.parse().ok()?;
    let length = length.map_or(Some(usize::MAX), |length| length.parse().ok())?;
    value.get(start.min(value.len())..start.saturating_add(length).min(value.len())).map(String::from)
}

/// Removes a prefix or a suffix. The pattern may have a `*` on the side that is cut off.
fn trimmed(value: &str, operator: &str, pattern: &str) -> Option<String> {
    let is_prefix = operator.starts_with('#');
    let starred = if is_prefix { pattern.strip_prefix('*') } else { pattern.strip_suffix('*') };
    let word = starred.unwrap_or(pattern);
    if word.contains(['*', '?', '[', '\\']) || word.is_empty() {
        return None;
    }
    let rest = match (operator, starred.is_some()) {
        ("#", true) => value.split_once(word).map(|(_, rest)| rest),
        ("##", true) => value.rsplit_once(word).map(|(_, rest)| rest),
        ("%", true) => value.rsplit_once(word).map(|(rest, _)| rest),
        ("%%", true) => value.split_once(word).map(|(rest, _)| rest),
        _ if is_prefix => value.strip_prefix(word),
        _ => value.strip_suffix(word),
    };
    Some(rest.unwrap_or(value).into())
}

fn replaced(value: &str, operator: &str, arguments: &str) -> Option<String> {
    let (old, new) = arguments.split_once('/').filter(|(old, _)| !old.is_empty() && !arguments.contains('\\'))?;
    if value.len().saturating_mul(new.len()) > LONGEST_VALUE {
        return None;
    }
    Some(match operator {
        "//" => value.replace(old, new),
        "/#" => value.strip_prefix(old).map_or(value.into(), |rest| format!("{new}{rest}")),
        "/%" => value.strip_suffix(old).map_or(value.into(), |rest| format!("{rest}{new}")),
        _ => value.replacen(old, new, 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_known_stays_a_placeholder() {
        let mut variables = Variables::default();
        variables.set("APP", Some("till\n"));
        variables.set("DOMAIN", None);
        let filled = variables.fill("${APP}.${DOMAIN} ${PORT:=80}");
        assert_eq!((&*filled.text, filled.is_complete), ("till.${DOMAIN} 80", false));
        variables.has_unknown_source = true;
        let [one, other] = ["${PORT:=80}", "${PORT:=81}"].map(|text| variables.fill(text).text);
        assert!(one.starts_with("${PORT_") && one != other, "{one} {other}");
    }

    #[test]
    fn nesting_has_an_end() {
        let nested = "${A:=".repeat(100) + &"}".repeat(100);
        assert!(!Variables::default().fill(&nested).is_complete);
    }
}
