//! Go's regular expressions, respelt for `regex-lite`. Both have ASCII's `\d`, `\s`, `\w` and `\b`.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use regex_lite::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

/// How large a pattern may grow in the module.
pub(crate) const MOST_STATES: usize = 1024;

/// For the module, whose caller has paid for at most [`MOST_STATES`].
pub(crate) fn small(pattern: &str) -> Option<Rc<Regex>> {
    compile(pattern, 32 * MOST_STATES).map(Rc::new)
}

/// `None` if the pattern is not understood, or would take more than `size_limit` bytes.
fn compile(pattern: &str, size_limit: usize) -> Option<Regex> {
    // The engine folds the case of ASCII only.
    if !pattern.is_ascii() && pattern.contains("(?i") {
        return None;
    }
    RegexBuilder::new(&respelt(pattern)?).size_limit(size_limit).nest_limit(50).build().ok()
}

/// For the command, which meets the same few patterns in object after object.
pub(crate) fn cached(pattern: &str) -> Option<Rc<Regex>> {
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

/// What Go reads as plain characters can be an operator or an error here: `{`, `\<`, and `[`, `-`, `&&` in a class.
fn respelt(pattern: &str) -> Option<String> {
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
    /// The inside of a class.
    Ranges(String),
    /// An escaped letter that means the same in both.
    Same(char),
}

fn next(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next()?;
    *rest = chars.as_str();
    Some(first)
}

fn push_literal(out: &mut String, c: char) {
    // Where case is ignored, the engine takes no escaped letter as the end of a range.
    let _ = if c.is_ascii_alphabetic() { out.write_char(c) } else { write!(out, "\\x{{{:x}}}", u32::from(c)) };
}

fn starts_with_count(after_brace: &str) -> bool {
    let digits = |text| str::trim_start_matches(text, |c: char| c.is_ascii_digit());
    let rest = digits(after_brace);
    rest.len() < after_brace.len() && rest.strip_prefix(',').map_or(rest, digits).starts_with('}')
}

/// What is in braces, or else the next `length` bytes.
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
        letter @ ('p' | 'P') => Atom::Ranges(unicode_ranges(argument(rest, 1)?, letter == 'P')?),
        // Go's has no vertical tab.
        's' => Atom::Ranges(r"\t\n\f\r ".into()),
        'S' => Atom::Ranges(r"\x00-\x08\x0b\x0e-\x1f!-\x{10ffff}".into()),
        'D' => Atom::Ranges(r"\x00-/:-\x{10ffff}".into()),
        'W' => Atom::Ranges(r"\x00-/:-@\x5b-\x5e`\x7b-\x{10ffff}".into()),
        letter @ ('d' | 'w' | 'b' | 'B' | 'A' | 'z') => Atom::Same(letter),
        letter if letter.is_ascii_alphanumeric() => {
            Atom::Char("aftnrv".chars().zip("\x07\x0c\t\n\r\x0b".chars()).find(|pair| pair.0 == letter)?.1)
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
        if let Some((name, _)) = named.and_then(|after| after.split_once(":]")).filter(|split| is_name(split.0)) {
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

/// The tables are too large for the module.
#[cfg(target_arch = "wasm32")]
fn unicode_ranges(_: &str, _: bool) -> Option<String> {
    None
}

#[cfg(not(target_arch = "wasm32"))]
fn unicode_ranges(name: &str, is_negated: bool) -> Option<String> {
    use regex_syntax::hir::{Class, HirKind};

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
