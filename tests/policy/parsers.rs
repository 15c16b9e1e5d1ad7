//! The project's own parsers.

use write_guard_value::glob;
use write_guard_value::pattern::{Pattern, Token};
use write_guard_value::quantity::Quantity;
use write_guard_value::time::{SECOND, parse_duration};

#[test]
fn quantities_compare_by_amount() {
    for (a, b) in [
        ("1Gi", "1024Mi"),
        ("0.5", "500m"),
        ("1e3", "1k"),
        ("1.5Ki", "1536"),
        ("+.1", "100E-3"),
        ("1E", "1e18"),
        ("0.1n", "1n"),
        ("1e-999", "1n"),
    ] {
        assert_eq!(Quantity::parse(a), Some(Quantity::parse(b).unwrap()), "{a}");
    }
    assert!(Quantity::parse("-1").unwrap() < Quantity::parse("1G").unwrap());
    for bad in ["", ".", "Gi", "1gi", "1 Gi", "1.2.3", "1e", "1e999", "--1"] {
        assert_eq!(Quantity::parse(bad), None, "{bad}");
    }
}

#[test]
fn durations_are_gos() {
    for (text, milliseconds) in [("0", 0), ("1h30m", 5_400_000), ("1.5s", 1_500), ("-2ms", -2), ("1d", 86_400_000)] {
        assert_eq!(parse_duration(text), Some(milliseconds * SECOND / 1000), "{text}");
    }
    for bad in ["", "5", "m", "5 m", "1h5", "9999999999999h"] {
        assert_eq!(parse_duration(bad), None, "{bad}");
    }
}

#[test]
fn only_the_star_is_special_in_a_glob() {
    for (pattern, text, fits) in [
        ("*", "", true),
        ("a*c*e", "abcde", true),
        ("a*a", "a", false),
        ("a?", "ab", false),
        ("*b", "ba", false),
        ("", "a", false),
    ] {
        assert_eq!(glob::matches(pattern, text), fits, "{pattern} on {text}");
    }
}

#[test]
fn paths_have_keys_indexes_and_wildcards() {
    let expected =
        [Token::Key("a"), Token::Any, Token::Key("b.c/d"), Token::Index(2), Token::Key("e"), Token::Key("f*")];
    assert_eq!(Pattern::parse(r#"a[*]["b.c/d"][2]['e'].f*"#).unwrap().0, expected);
    for bad in ["", ".a", "a.", "a..b", "a[", "a[\"b]", "a[-1]", "a[0]b", "a b"] {
        assert!(Pattern::parse(bad).is_err(), "{bad}");
    }
}
