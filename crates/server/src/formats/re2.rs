//! Translates Go's regular expressions (RE2) for `regex-lite`. In both, `\d`, `\s`, `\w` and `\b` match only ASCII.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use regex_lite::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

/// The most states that a compiled pattern may have in the module.
pub const MOST_STATES: usize = 1024;

/// Compiles a pattern under a deadline. The caller must have charged for it, at most for [`MOST_STATES`] states.
pub fn small(pattern: &str) -> Option<Rc<Regex>> {
    compile(pattern, 32 * MOST_STATES).map(Rc::new)
}

/// Returns `None` if the pattern is not understood, or would take more than `size_limit` bytes.
fn compile(pattern: &str, size_limit: usize) -> Option<Regex> {
    // The engine folds the case of ASCII only.
    if !pattern.is_ascii() && pattern.contains("(?i") {
        return None;
    }
    RegexBuilder::new(&translate(pattern)?).size_limit(size_limit).nest_limit(50).build().ok()
}

/// Compiles a pattern through a cache, because the command meets the same few patterns in many objects.
pub fn cached(pattern: &str) -> Option<Rc<Regex>> {
    thread_local! {
        static COMPILED: RefCell<FxHashMap<String, Option<Rc<Regex>>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(known) = compiled.get(pattern) {
            return known.clone();
        }
        if compiled.len() >= 1_000 {
            compiled.clear();
        }
        compiled.entry(pattern.into()).or_insert(compile(pattern, 8 << 20).map(Rc::new)).clone()
    })
}

/// Translates a pattern. Some characters that are literals in Go are operators or errors in `regex-lite`: `{` and `\<`,
/// and inside a class `[`, `-` and `&&`.
fn translate(pattern: &str) -> Option<String> {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some(c) = next(&mut rest) {
        match c {
            '\\' if rest.starts_with('Q') => {
                let quoted;
                (quoted, rest) = rest.get(1..).map(|rest| rest.split_once("\\E").unwrap_or((rest, "")))?;
                quoted.chars().for_each(|c| push_literal(&mut out, c));
            }
            '\\' => match escape(&mut rest)? {
                Atom::Char(c) => push_literal(&mut out, c),
                Atom::Ranges(ranges) => write!(out, "[{ranges}]").ok()?,
                Atom::Same(letter) => out.extend(['\\', letter]),
            },
            '[' => class(&mut rest, &mut out)?,
            '{' if !starts_with_count(rest) => push_literal(&mut out, c),
            _ => out.push(c),
        }
    }
    Some(out)
}

enum Atom {
    Char(char),
    /// The contents of a character class, without its brackets.
    Ranges(String),
    /// An escaped letter that means the same in both syntaxes.
    Same(char),
}

fn next(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next()?;
    *rest = chars.as_str();
    Some(first)
}

fn push_literal(out: &mut String, c: char) {
    // Letters stay unescaped, because a case-insensitive pattern cannot have an escaped letter at the end of a range.
    let _ = if c.is_ascii_alphabetic() { out.write_char(c) } else { write!(out, "\\x{{{:x}}}", u32::from(c)) };
}

fn starts_with_count(after_brace: &str) -> bool {
    let digits = |text| str::trim_start_matches(text, |c: char| c.is_ascii_digit());
    let rest = digits(after_brace);
    rest.len() < after_brace.len() && rest.strip_prefix(',').map_or(rest, digits).starts_with('}')
}

/// Consumes an escape's argument: the text in braces, or else the next `length` bytes.
fn argument<'p>(rest: &mut &'p str, length: usize) -> Option<&'p str> {
    let found;
    (found, *rest) = match rest.strip_prefix('{') {
        Some(inner) => inner.split_once('}')?,
        None => rest.split_at_checked(length)?,
    };
    Some(found)
}

/// Reads what follows a backslash.
fn escape(rest: &mut &str) -> Option<Atom> {
    Some(match next(rest)? {
        'x' => Atom::Char(char::from_u32(u32::from_str_radix(argument(rest, 2)?, 16).ok()?)?),
        first @ '0'..='7' => {
            let more = rest.bytes().take(2).take_while(|c| (b'0'..=b'7').contains(c)).count();
            Atom::Char(char::from_u32(u32::from_str_radix(&format!("{first}{}", argument(rest, more)?), 8).ok()?)?)
        }
        letter @ ('p' | 'P') => Atom::Ranges(unicode_ranges(letter, argument(rest, 1)?)?),
        // Go's `\s` does not match a vertical tab.
        's' => Atom::Ranges(r"\t\n\f\r ".into()),
        'S' => Atom::Ranges(r"\x00-\x08\x0b\x0e-\x1f!-\x{10ffff}".into()),
        'D' => Atom::Ranges(r"\x00-/:-\x{10ffff}".into()),
        'W' => Atom::Ranges(r"\x00-/:-@\x5b-\x5e`\x7b-\x{10ffff}".into()),
        letter @ ('d' | 'w' | 'b' | 'B' | 'A' | 'z') => Atom::Same(letter),
        letter if letter.is_ascii_alphanumeric() => {
            let (_, control) = "aftnrv".chars().zip("\x07\x0c\t\n\r\x0b".chars()).find(|&(name, _)| name == letter)?;
            Atom::Char(control)
        }
        other => Atom::Char(other),
    })
}

/// Reads what follows an opening bracket.
fn class(rest: &mut &str, out: &mut String) -> Option<()> {
    out.push('[');
    if let Some(after) = rest.strip_prefix('^') {
        *rest = after;
        out.push('^');
    }
    let atom = |rest: &mut &str| next(rest).and_then(|c| if c == '\\' { escape(rest) } else { Some(Atom::Char(c)) });
    let start = out.len();
    while !rest.starts_with(']') || out.len() == start {
        let is_name = |name: &str| name.trim_start_matches('^').bytes().all(|c| c.is_ascii_lowercase());
        let named = rest.strip_prefix("[:").and_then(|after| after.get(..after.floor_char_boundary(10)));
        if let Some((name, _)) = named.and_then(|after| after.split_once(":]")).filter(|(name, _)| is_name(name)) {
            out.push_str(argument(rest, name.len() + 4)?);
            continue;
        }
        match atom(rest)? {
            Atom::Ranges(ranges) => out.push_str(&ranges),
            Atom::Same(letter) => out.extend(['\\', letter]),
            Atom::Char(first) => {
                push_literal(out, first);
                if let Some(after) = rest.strip_prefix('-').filter(|after| !after.starts_with(']')) {
                    *rest = after;
                    let Atom::Char(last) = atom(rest)? else { return None };
                    out.push('-');
                    push_literal(out, last);
                }
            }
        }
    }
    out.push(next(rest)?);
    Some(())
}

/// The module does not support Unicode classes, because their tables are too large.
#[cfg(not(feature = "large-tables"))]
fn unicode_ranges(_: char, _: &str) -> Option<String> {
    None
}

/// Returns the ranges of the class `\p{name}`, or of its negation if `letter` is `P`.
#[cfg(feature = "large-tables")]
fn unicode_ranges(letter: char, name: &str) -> Option<String> {
    use regex_syntax::hir::{Class, HirKind};

    let is_negated = letter == 'P';
    let (name, is_negated) = name.strip_prefix('^').map_or((name, is_negated), |name| (name, !is_negated));
    let parsed = regex_syntax::parse(&format!("\\{}{{{name}}}", if is_negated { 'P' } else { 'p' })).ok()?;
    let HirKind::Class(Class::Unicode(class)) = parsed.kind() else { return None };
    let mut ranges = String::new();
    for range in class.iter() {
        push_literal(&mut ranges, range.start());
        ranges.push('-');
        push_literal(&mut ranges, range.end());
    }
    Some(ranges)
}
