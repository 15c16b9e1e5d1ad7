//! Dates, times and durations, as Go and a CRD's schema read them.

use write_guard_value::time::{Nanos, SECOND, parse_duration, parse_timestamp_and_offset};

/// Whether the text has a digit wherever the template has a `9`, and equals the template everywhere else.
fn fits(text: &str, template: &str) -> bool {
    text.len() == template.len()
        && text
            .bytes()
            .zip(template.bytes())
            .all(|(c, wanted)| if wanted == b'9' { c.is_ascii_digit() } else { c == wanted })
}

/// Parses a timestamp as Go does, and returns it with its offset in seconds. Go requires upper-case letters, accepts a
/// comma before the fraction, and refuses leap seconds.
pub fn parse_rfc3339(text: &str) -> Option<(Nanos, i32)> {
    if !fits(text.get(..19)?, "9999-99-99T99:99:99") || text.get(17..19)? == "60" || text.ends_with('z') {
        return None;
    }
    parse_timestamp_and_offset(&text.replacen(',', ".", 1))
}

/// Parses a date such as `2030-01-31`, as midnight in UTC.
pub(crate) fn parse_date(text: &str) -> Option<Nanos> {
    parse_rfc3339(&format!("{text}T00:00:00Z")).filter(|_| text.len() == 10).map(|(moment, _)| moment)
}

/// Parses a field with `format: date-time` as CEL does, which accepts an empty text and one without an offset.
pub(crate) fn parse_date_time(text: &str) -> Option<(Nanos, i32)> {
    if text.is_empty() { Some((0, 0)) } else { parse_rfc3339(text).or_else(|| parse_rfc3339(&format!("{text}Z"))) }
}

/// Whether a schema's `format: date-time` accepts the text. It accepts some texts that cannot be parsed.
pub(super) fn is_date_time(text: &str) -> bool {
    let check = || {
        let text = text.to_ascii_lowercase();
        let mut parts = text.split('t');
        parse_date(parts.next()?)?;
        let (clock, rest) = parts.next()?.split_at_checked(8)?;
        let is_in_range = clock.split(':').zip(["23", "59", "59"]).all(|(part, most)| part <= most);
        let before_offset = || {
            let (fraction, offset) = rest.split_at_checked(rest.len().checked_sub(6)?)?;
            (fits(offset, "+99:99") || fits(offset, "-99:99")).then_some(fraction)
        };
        let fraction = rest.strip_suffix('z').or_else(before_offset)?;
        let is_fraction = fraction.chars().count() != 1 && fraction.chars().skip(1).all(|c| c.is_ascii_digit());
        Some(fits(clock, "99:99:99") && is_in_range && is_fraction)
    };
    check().unwrap_or(false)
}

/// Parses a Go duration, which has no days or weeks.
pub fn parse_go_duration(text: &str) -> Option<Nanos> {
    parse_duration(text).filter(|_| !text.contains(['d', 'w']))
}

/// Parses a schema's `format: duration`: a Go duration, or else the sum of all parts of the text that look like `3
/// days`.
pub(crate) fn parse_loose_duration(text: &str) -> Option<Nanos> {
    const UNITS: [(&[&str], &str, Nanos); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3_600 * SECOND),
        (&["d"], "day", 86_400 * SECOND),
        (&["w", "wk"], "week", 604_800 * SECOND),
    ];
    if let Some(span) = parse_go_duration(text) {
        return Some(span);
    }
    let mut total = None;
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (digits, after) = split_while(rest.get(start..)?, |c| c.is_ascii_digit());
        let word;
        (word, rest) = split_while(after.trim_ascii_start(), |c| c.is_ascii_alphabetic() || c == 'µ');
        let word = word.to_ascii_lowercase();
        if let Some((.., unit)) =
            UNITS.iter().find(|(short, long, _)| short.contains(&&*word) || word.starts_with(long))
        {
            let span = digits.parse::<i64>().ok()?.wrapping_mul(*unit as i64);
            total = Some(span.wrapping_add(total.unwrap_or(0)));
        }
    }
    total.map(Nanos::from)
}

fn split_while(text: &str, holds: fn(char) -> bool) -> (&str, &str) {
    text.split_at_checked(text.find(|c| !holds(c)).unwrap_or(text.len())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_accepts_a_comma_and_the_whole_of_the_year_9999() {
        assert_eq!(parse_rfc3339("1970-01-01T01:00:00,5+01:00"), Some((SECOND / 2, 3600)));
        assert_eq!(parse_rfc3339("9999-12-31T23:59:59Z"), Some((253_402_300_799 * SECOND, 0)));
    }

    #[test]
    fn go_refuses_lower_case_a_space_and_a_leap_second() {
        for text in ["2030-01-31t12:00:00Z", "2030-01-31T12:00:00z", "2030-01-31 12:00:00Z", "2016-12-31T23:59:60Z"] {
            assert_eq!(parse_rfc3339(text), None, "{text}");
        }
    }
}
