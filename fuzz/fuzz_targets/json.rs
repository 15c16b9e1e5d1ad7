//! Both JSON readers give what serde_json gives, and neither panics on what it refuses.
#![no_main]

use serde_json::Value;
use write_guard_value::json::{Arena, Json, MAX_DEPTH};

/// Without the readers' own comparison, which takes equal text for equal values.
fn is_same(own: Json<'_>, expected: &Value) -> bool {
    match (own.read(), expected) {
        (Json::Null, Value::Null) => true,
        (Json::Bool(own), Value::Bool(expected)) => own == *expected,
        (Json::Text(own), Value::String(expected)) => own == expected,
        // To the server, 1.0 is 1.
        (Json::Int(own), Value::Number(expected)) => {
            expected.as_i64().map_or_else(|| expected.as_f64() == Some(own as f64), |expected| own == expected)
        }
        (Json::Float(own), Value::Number(expected)) => !expected.is_i64() && expected.as_f64() == Some(own),
        (Json::List(own), Value::Array(expected)) => {
            own.len() == expected.len() && own.iter().zip(expected).all(|(own, expected)| is_same(*own, expected))
        }
        (map @ Json::Map(own), Value::Object(expected)) => {
            own.len() == expected.len()
                && expected.iter().all(|(key, expected)| map.member(key).is_some_and(|own| is_same(own, expected)))
        }
        _ => false,
    }
}

fn check(text: &str) {
    let arena = Arena::default();
    let (whole, skimmed) = (arena.read(text), arena.skim(text));
    match serde_json::from_str::<Value>(text) {
        Ok(expected) => {
            assert!(is_same(whole.unwrap(), &expected));
            assert!(is_same(skimmed.unwrap().root, &expected));
        }
        Err(error) => {
            // serde_json stops one level earlier.
            assert!(whole.is_err() || error.to_string().starts_with("recursion limit"));
            // The lazy reader checks a part only as it is read.
            drop(skimmed.ok().filter(|skimmed| skimmed.depth <= MAX_DEPTH).map(|skimmed| skimmed.root.to_value()));
        }
    }
}

// Only an object is read lazily, and its index works in blocks of 64 bytes, so the text is also tried inside one.
libfuzzer_sys::fuzz_target!(|text: &str| {
    check(text);
    check(&format!(r#"{{"{}":{text}}}"#, "k".repeat(text.len() * 7 % 64)));
});
