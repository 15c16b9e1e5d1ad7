//! Parses an expression with the `cel` crate, within limits.

use std::cell::RefCell;
use std::rc::Rc;

use cel::parser::PrattParser;
use rustc_hash::FxHashMap;
use write_guard_server::versions::Versions;

use super::expansion::{MOST_LEVELS, expanded, too_complex};
use super::mistakes;
use super::tree::Tree;
use crate::refusal::Refusal;

/// The server's limit.
const MOST_CHARACTERS: usize = 100_000;
/// This keeps the depth of the parser's result in bounds.
const MOST_OPERATORS: usize = 10_000;

type Parsed = Result<Rc<Tree>, Refusal>;

/// Parses through a cache, because CRDs repeat their rules in many places.
pub(super) fn parse(source: &str) -> Parsed {
    thread_local! {
        static PARSED: RefCell<FxHashMap<String, Parsed>> = RefCell::default();
    }
    PARSED.with_borrow_mut(|parsed| {
        if let Some(known) = parsed.get(source) {
            return known.clone();
        }
        if parsed.len() >= 2_000 {
            parsed.clear();
        }
        parsed.entry(source.into()).or_insert(parse_anew(source)).clone()
    })
}

fn parse_anew(source: &str) -> Parsed {
    if source.chars().count() > MOST_CHARACTERS {
        return Err(Refusal::new("it must have at most 100000 characters", "Split it into several expressions."));
    }
    // The parser's own limit counts neither parentheses nor chains of operators.
    let deeper = |depth: usize, byte| match byte {
        b'(' | b'[' | b'{' => Some(depth + 1).filter(|depth| *depth <= MOST_LEVELS),
        b')' | b']' | b'}' => Some(depth.saturating_sub(1)),
        _ => Some(depth),
    };
    let operators = source.bytes().filter(|byte| b"+-*/%.[<>=!?".contains(byte)).count() + source.matches("in").count();
    if source.bytes().try_fold(0, deeper).is_none() || operators > MOST_OPERATORS {
        return Err(too_complex());
    }
    let parser = || PrattParser::new().enable_optional_syntax(true).max_recursion_depth(2 * MOST_LEVELS as u16);
    let parsed = parser().enable_ident_escape_syntax(false).parse(source).map_err(|found| {
        let (position, words) = found.errors.first().map_or(((1, 1), ""), |error| (error.pos, error.msg.as_str()));
        match mistakes::syntax(source, position, words) {
            _ if words.contains("recursion") => too_complex(),
            // Newer versions of CEL allow a name in backticks.
            refusal if parser().enable_ident_escape_syntax(true).parse(source).is_ok() => {
                refusal.only_in(Versions::until(36))
            }
            refusal => refusal,
        }
    })?;
    expanded(source, &parsed).map(Rc::new)
}
