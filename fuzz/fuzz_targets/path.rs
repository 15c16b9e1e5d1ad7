//! A pattern that is read covers the path that it spells; one that is not is faulted inside its text.
#![no_main]

use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::{Pattern, Token};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Pattern::parse(text) {
        Ok(pattern) => {
            let steps = pattern.0.iter().map(|token| match *token {
                Token::Key(key) => Step::Key(key),
                Token::Index(index) => Step::Index(index),
                Token::Any => Step::Index(0),
            });
            let path = Path(steps.collect());
            assert!(pattern.covers(&path), "{path}");
            assert_eq!(path.pointer().matches('/').count(), pattern.0.len());
        }
        Err(error) => assert!(error.position <= text.chars().count() + 1),
    }
});
