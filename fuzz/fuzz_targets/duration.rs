//! A duration that is read means the same when written in nanoseconds.
#![no_main]

use write_guard_value::time::parse_duration;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(nanoseconds) = parse_duration(text) {
        assert_eq!(parse_duration(&format!("{nanoseconds}ns")), Some(nanoseconds));
    }
});
