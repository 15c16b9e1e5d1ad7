//! Durations and timestamps as Kubernetes writes them.

use chrono::DateTime;

use crate::value::quantity::{split_decimal, split_sign};

/// A span of time, or a moment as its distance from 1970, in nanoseconds.
pub type Nanos = i128;

/// One second.
pub const SECOND: Nanos = 1_000_000_000;
const MINUTE: Nanos = 60 * SECOND;
const HOUR: Nanos = 60 * MINUTE;
const DAY: Nanos = 24 * HOUR;

/// Reads Go's form, such as `1h30m` or `1.5s`, with `d` and `w` as well.
pub fn parse_duration(text: &str) -> Option<Nanos> {
    let (sign, mut rest) = split_sign(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: Nanos = 0;
    loop {
        let (digits, decimals, after) = split_decimal(rest)?;
        let unit;
        (unit, rest) = after.split_at_checked(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()))?;
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            "d" => DAY,
            "w" => 7 * DAY,
            _ => return None,
        };
        total =
            total.checked_add(Nanos::try_from(digits).ok()?.checked_mul(unit)? / Nanos::checked_pow(10, decimals)?)?;
        if rest.is_empty() {
            return i64::try_from(sign * total).ok().map(Nanos::from);
        }
    }
}

/// Reads RFC 3339.
pub fn parse_timestamp(text: &str) -> Option<Nanos> {
    super::budget::charge(1_500 + 20 * text.len());
    let moment = DateTime::parse_from_rfc3339(text).ok()?;
    Some(Nanos::from(moment.timestamp()) * SECOND + Nanos::from(moment.timestamp_subsec_nanos()))
}

/// In its largest whole unit, for a message.
pub(crate) fn roughly(span: Nanos) -> String {
    let (unit, name) =
        [(DAY, "d"), (HOUR, "h"), (MINUTE, "m")].into_iter().find(|u| span >= u.0).unwrap_or((SECOND, "s"));
    format!("{}{name}", span.max(0) / unit)
}
