//! Dates, times and durations.

use chrono::DateTime;

use crate::value::time::{Nanos, SECOND, parse_duration};

/// Whether the text has a digit wherever the template has a `9`, and else the same bytes.
fn fits(text: &str, template: &str) -> bool {
    text.len() == template.len()
        && text
            .bytes()
            .zip(template.bytes())
            .all(|(c, wanted)| if wanted == b'9' { c.is_ascii_digit() } else { c == wanted })
}

/// The moment and its offset in seconds. Go wants upper-case letters and knows no leap second.
pub(crate) fn parse_rfc3339(text: &str) -> Option<(Nanos, i32)> {
    if !fits(text.get(..19)?, "9999-99-99T99:99:99") || text.ends_with('z') {
        return None;
    }
    let time = DateTime::parse_from_rfc3339(&text.replacen(',', ".", 1)).ok()?;
    let nanos = Some(Nanos::from(time.timestamp_subsec_nanos())).filter(|nanos| *nanos < SECOND)?;
    Some((Nanos::from(time.timestamp()) * SECOND + nanos, time.offset().local_minus_utc()))
}

pub(crate) fn parse_date(text: &str) -> Option<Nanos> {
    parse_rfc3339(&format!("{text}T00:00:00Z")).filter(|_| text.len() == 10).map(|(moment, _)| moment)
}

/// What CEL makes of a field with `format: date-time`.
pub(crate) fn parse_date_time(text: &str) -> Option<(Nanos, i32)> {
    if text.is_empty() { Some((0, 0)) } else { parse_rfc3339(text).or_else(|| parse_rfc3339(&format!("{text}Z"))) }
}

/// What a schema's `format: date-time` lets through, which is more than can be parsed.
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

/// Go's own form, which has neither days nor weeks.
pub(crate) fn parse_go_duration(text: &str) -> Option<Nanos> {
    parse_duration(text).filter(|_| !text.contains(['d', 'w']))
}

/// A schema's `format: duration`: Go's form, or else the sum of whatever looks like `3 days` in the text.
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
    let (mut total, mut rest) = (None, text);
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
