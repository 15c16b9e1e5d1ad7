//! Matches the patterns of CRDs where there is no deadline, and where the same few meet many texts.

use crate::formats::re2;

/// Whether a pattern of Go's matches somewhere in a text. Returns `None` if the pattern cannot be compiled.
pub(crate) fn is_match(pattern: &str, text: &str) -> Option<bool> {
    let regex = re2::cached(pattern)?;
    #[cfg(feature = "large-tables")]
    if let Some(verdict) = automata::is_match(regex.as_str(), text) {
        return Some(verdict);
    }
    Some(regex.is_match(text))
}

/// An engine that is many times faster than `regex-lite`, and too large for the module.
#[cfg(feature = "large-tables")]
mod automata {
    use std::cell::RefCell;

    use regex_automata::Input;
    use regex_automata::hybrid::dfa::{Cache, DFA};
    use regex_automata::util::syntax;
    use rustc_hash::FxHashMap;

    const MOST_PATTERNS: usize = 1_000;

    /// Takes a pattern as it was translated for `regex-lite`. The two engines agree only on ASCII, so this returns
    /// `None` for any other text or pattern.
    pub fn is_match(pattern: &str, text: &str) -> Option<bool> {
        thread_local! {
            static COMPILED: RefCell<FxHashMap<String, Option<(DFA, Cache)>>> = RefCell::default();
        }
        if !text.is_ascii() {
            return None;
        }
        COMPILED.with_borrow_mut(|compiled| {
            if !compiled.contains_key(pattern) {
                if compiled.len() >= MOST_PATTERNS {
                    compiled.clear();
                }
                compiled.insert(pattern.into(), compile(pattern));
            }
            let (automaton, cache) = compiled.get_mut(pattern)?.as_mut()?;
            Some(automaton.try_search_fwd(cache, &Input::new(text).earliest(true)).ok()?.is_some())
        })
    }

    fn compile(pattern: &str) -> Option<(DFA, Cache)> {
        let mut builder = DFA::builder();
        builder.syntax(syntax::Config::new().unicode(false).utf8(false));
        let automaton = builder.configure(DFA::config().cache_capacity(256 << 10)).build(pattern).ok()?;
        let cache = automaton.create_cache();
        Some((automaton, cache))
    }

    #[test]
    fn both_engines_agree() {
        #[rustfmt::skip]
        let patterns = [
            "", "^$", "^a*$", "a$", "(?m)^b$", "(?s)^a.b$", "^a.b$", "(?i)^k+$", r"^\w+\d$", r"\bb\b", r"\Ba", r"^\s$",
            "^[^a]$", "^[[:alpha:]]+$", "^[a&&b]+$", "^[+--]$", "a{2}", "a{,2}", r"^\Qa.b\E$", "^(a|ab)(c|bcd)?$", r"a\z",
        ];
        let texts = ["", "a", "aa", "a\n", "a\nb", "a.b", "a b", "K", "a_1", "&", ",", "\t", "\x0b", "a{,2}", "abcd"];
        for pattern in patterns {
            let regex = super::re2::cached(pattern).unwrap();
            for text in texts {
                assert_eq!(is_match(regex.as_str(), text), Some(regex.is_match(text)), "{pattern} on {text:?}");
            }
        }
    }
}
