//! Writes CEL for a match condition. The API server refuses a write whose condition ends in an error, so nothing that
//! is written here may fail on any request.

use write_guard_server::cel::RESERVED_WORDS;
use write_guard_value::glob::has_wildcard;

pub const TRUE: &str = "true";
const FALSE: &str = "false";

/// Writes a string literal.
pub fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '\'' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

/// Selects a member that may be absent. The result is an optional.
pub fn member(value: &str, key: &str) -> String {
    let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic()) && key.bytes().all(|c| c.is_ascii_alphanumeric());
    if is_name && !RESERVED_WORDS.contains(&key) {
        format!("{value}.?{key}")
    } else {
        format!("{value}[?{}]", quoted(key))
    }
}

/// Unwraps an optional, with `empty` in place of an absent value and of `null`.
pub fn or_empty(optional: &str, empty: &str) -> String {
    format!("optional.ofNonZeroValue({optional}.orValue(null)).orValue({empty})")
}

/// Tests a string against globs. As in a `match`, an empty list matches everything.
pub fn is_listed(text: &str, globs: &[&str]) -> String {
    let (wild, plain): (Vec<&str>, Vec<&str>) = globs.iter().partition(|glob| has_wildcard(glob));
    let among_plain = match plain.as_slice() {
        [] if wild.is_empty() => TRUE.into(),
        [] => FALSE.into(),
        [only] => format!("{text} == {}", quoted(only)),
        _ => format!("{text} in [{}]", plain.into_iter().map(quoted).collect::<Vec<_>>().join(", ")),
    };
    any([among_plain].into_iter().chain(wild.into_iter().map(|glob| fits(text, glob))))
}

fn fits(text: &str, glob: &str) -> String {
    match glob.strip_suffix('*').filter(|prefix| !has_wildcard(prefix)) {
        Some("") => TRUE.into(),
        Some(prefix) => format!("{text}.startsWith({})", quoted(prefix)),
        None => {
            let in_regex = |c: char| match c {
                '*' => ".*".into(),
                _ if c.is_ascii_punctuation() => format!("\\{c}"),
                _ => String::from(c),
            };
            format!("{text}.matches({})", quoted(&format!("(?s)^{}$", glob.chars().map(in_regex).collect::<String>())))
        }
    }
}

pub fn all(terms: impl IntoIterator<Item = String>) -> String {
    joined(terms, " && ", [TRUE, FALSE]).unwrap_or_else(|several| several)
}

pub fn any(terms: impl IntoIterator<Item = String>) -> String {
    joined(terms, " || ", [FALSE, TRUE]).unwrap_or_else(|several| format!("({several})"))
}

pub fn not(term: &str) -> String {
    match term {
        TRUE => FALSE.into(),
        FALSE => TRUE.into(),
        _ => format!("!({term})"),
    }
}

pub fn is_never(term: &str) -> bool {
    term == FALSE
}

/// Joins terms, leaving out repeats and the `neutral` one. It is `Err` if several remain.
fn joined(
    terms: impl IntoIterator<Item = String>,
    operator: &str,
    [neutral, decisive]: [&str; 2],
) -> Result<String, String> {
    let mut kept = Vec::new();
    for term in terms {
        if term == decisive {
            return Ok(term);
        }
        if term != neutral && !kept.contains(&term) {
            kept.push(term);
        }
    }
    if kept.len() > 1 { Err(kept.join(operator)) } else { Ok(kept.pop().unwrap_or_else(|| neutral.into())) }
}
