//! Durations and timestamps as Kubernetes writes them.

use jiff::civil::Date;

use crate::budget;
use crate::quantity::{split_decimal, split_sign};

/// A span of time, or a moment as its distance from 1970, in nanoseconds.
pub type Nanos = i128;

/// One second.
pub const SECOND: Nanos = 1_000_000_000;
const MINUTE: Nanos = 60 * SECOND;
const HOUR: Nanos = 60 * MINUTE;
const DAY: Nanos = 24 * HOUR;

/// Reads a Go duration such as `1h30m` or `1.5s`. Unlike Go, it also accepts the units `d` and `w`.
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

/// Reads an RFC 3339 timestamp, and charges the budget for it.
pub fn parse_timestamp(text: &str) -> Option<Nanos> {
    budget::charge(1_500 + 20 * text.len());
    parse_timestamp_and_offset(text).map(|(moment, _)| moment)
}

/// Reads an RFC 3339 timestamp, and returns it with its offset from UTC in seconds. A leap second reads as the first
/// second of the next minute.
///
/// jiff's own parser does not fit: it accepts much of ISO 8601 that Kubernetes refuses, and refuses both long fractions
/// and the end of the year 9999.
pub fn parse_timestamp_and_offset(text: &str) -> Option<(Nanos, i32)> {
    const EPOCH: Date = Date::constant(1970, 1, 1);
    let (date, rest) = text.as_bytes().split_first_chunk::<11>()?;
    let (clock, rest) = rest.split_first_chunk::<8>()?;
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, b'T' | b't' | b' '] = *date else { return None };
    let year = 100 * two_digits(y1, y2)? + two_digits(y3, y4)?;
    let date = Date::new(year as i16, two_digits(m1, m2)? as i8, two_digits(d1, d2)? as i8).ok()?;
    let [hours_and_minutes @ .., b':', s1, s2] = *clock else { return None };
    let second = two_digits(s1, s2).filter(|second| *second <= 60)?;
    let (nanos, rest) = split_fraction(rest)?;
    let offset = match rest {
        [b'Z' | b'z'] => 0,
        [b'+', offset @ ..] => clock_seconds(offset)?,
        // The three bytes are U+2212, the minus sign of ISO 8601.
        [b'-', offset @ ..] | [0xe2, 0x88, 0x92, offset @ ..] => -clock_seconds(offset)?,
        _ => return None,
    };
    let since_midnight = clock_seconds(&hours_and_minutes)? + second - offset;
    let seconds = date.duration_since(EPOCH).as_secs() + i64::from(since_midnight);
    Some((Nanos::from(seconds) * SECOND + Nanos::from(nanos), offset))
}

#[inline(always)]
fn two_digits(tens: u8, ones: u8) -> Option<i32> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| i32::from(10 * (tens - b'0') + (ones - b'0')))
}

/// Reads `hh:mm`, up to `23:59`, as seconds.
fn clock_seconds(text: &[u8]) -> Option<i32> {
    let [h1, h2, b':', m1, m2] = *text else { return None };
    let hours = two_digits(h1, h2)?;
    let minutes = two_digits(m1, m2)?;
    (hours < 24 && minutes < 60).then_some(3600 * hours + 60 * minutes)
}

/// Splits off an optional fraction of a second, as nanoseconds. Digits after the ninth are ignored.
fn split_fraction(text: &[u8]) -> Option<(i32, &[u8])> {
    let [b'.', rest @ ..] = text else { return Some((0, text)) };
    let (digits, rest) = rest.split_at_checked(rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    let padded = digits.iter().chain(&[b'0'; 9]).take(9);
    let nanos = padded.fold(0, |nanos, digit| 10 * nanos + i32::from(digit - b'0'));
    (!digits.is_empty()).then_some((nanos, rest))
}

/// Writes a duration in its largest whole unit, such as `3h`, for a message.
pub fn roughly(span: Nanos) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "m")];
    let (unit, name) = units.into_iter().find(|&(unit, _)| span >= unit).unwrap_or((SECOND, "s"));
    format!("{}{name}", span.max(0) / unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_are_read_up_to_their_limits() {
        for (text, seconds, nanos, offset) in [
            ("1970-01-01T00:00:00Z", 0, 0, 0),
            ("1970-01-01t00:00:00z", 0, 0, 0),
            ("1970-01-01 00:00:00-00:00", 0, 0, 0),
            ("1969-12-31T23:59:59.5Z", -1, 500_000_000, 0),
            ("1970-01-01T00:00:00.1234567899Z", 0, 123_456_789, 0),
            ("1970-01-01T00:00:00\u{2212}01:30", 5_400, 0, -5_400),
            ("2000-02-29T00:00:00Z", 951_782_400, 0, 0),
            ("2016-12-31T23:59:60Z", 1_483_228_800, 0, 0),
            ("0000-01-01T00:00:00+23:59", -62_167_305_540, 0, 86_340),
            ("9999-12-31T23:59:59.999999999Z", 253_402_300_799, 999_999_999, 0),
            ("9999-12-31T23:59:60-23:59", 253_402_387_140, 0, -86_340),
        ] {
            assert_eq!(parse_timestamp_and_offset(text), Some((seconds * SECOND + nanos, offset)), "{text}");
        }
    }

    #[test]
    fn timestamps_outside_rfc_3339_are_refused() {
        for text in [
            "",
            "2030-01-31",
            "2030-01-31T12:00Z",
            "2030-01-31T12:00:00",
            "20300131T120000Z",
            "+002030-01-31T12:00:00Z",
            "1900-02-29T12:00:00Z",
            "2030-00-01T12:00:00Z",
            "2030-13-01T12:00:00Z",
            "2030-01-00T12:00:00Z",
            "2030-01-31T24:00:00Z",
            "2030-01-31T12:60:00Z",
            "2030-01-31T12:00:61Z",
            "2030-01-31T12:00:00.Z",
            "2030-01-31T12:00:00,5Z",
            "2030-01-31T12:00:00+01",
            "2030-01-31T12:00:00+0100",
            "2030-01-31T12:00:00+24:00",
            "2030-01-31T12:00:00+01:60",
            "2030-01-31T12:00:00Z[UTC]",
            "2030-01-31T12:00:00Z ",
        ] {
            assert_eq!(parse_timestamp_and_offset(text), None, "{text}");
        }
    }
}
