//! A quantity that is read means the same when written in billionths.
#![no_main]

use write_guard_value::quantity::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(quantity) = Quantity::parse(text) {
        assert_eq!(Quantity::parse(&format!("{}n", quantity.0)), Some(quantity));
    }
});
