//! Globs agree with the textbook table of which prefixes match.
#![no_main]

use write_guard_value::glob;

fn by_table(pattern: &str, text: &[char]) -> bool {
    let mut fits: Vec<bool> = (0..=text.len()).map(|length| length == 0).collect();
    for symbol in pattern.chars() {
        let before = fits.clone();
        for length in 0..=text.len() {
            fits[length] = match symbol {
                '*' => before[length] || length > 0 && fits[length - 1],
                _ => length > 0 && before[length - 1] && text[length - 1] == symbol,
            };
        }
    }
    fits[text.len()]
}

libfuzzer_sys::fuzz_target!(|input: (&str, &str)| {
    let (pattern, text) = input;
    assert_eq!(glob::matches(pattern, text), by_table(pattern, &text.chars().collect::<Vec<_>>()));
});
