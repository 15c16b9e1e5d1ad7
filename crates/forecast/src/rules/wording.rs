//! Words that the rules about invalid values share.

use write_guard_server::privacy;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;

/// Names the value and what is demanded of it.
pub fn what_and_why(kind: &str, Violation { path, value, demand, cause, .. }: &Violation<'_>) -> String {
    let shown = match value.read() {
        Json::Map(_) | Json::Null if *cause != Cause::Type => String::new(),
        _ => format!(" ({})", privacy::value(kind, path, *value)),
    };
    format!("{path}{shown}: {}", demand.trim_end_matches('.'))
}
