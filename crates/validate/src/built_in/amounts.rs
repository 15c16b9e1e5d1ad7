//! Reads quantities and percentages as the server's validation does.

use write_guard_server::formats::is_quantity;
use write_guard_value::json::Json;
use write_guard_value::quantity::Quantity;

/// An amount of a resource. The server rounds each up to thousandths before it compares them.
pub(crate) type Thousandths = i128;

pub(crate) const ONE: Thousandths = 1000;

/// Reads a quantity. Go decodes a `null` in a map of quantities as zero.
pub(crate) fn of(value: Json<'_>) -> Option<Thousandths> {
    let Quantity(billionths) = match value.read() {
        Json::Null => Quantity(0),
        // The server reads a unit without a number as zero.
        Json::Text(text) if !text.contains(|c: char| c.is_ascii_digit()) && is_quantity(text) => Quantity(0),
        Json::Text(text) => Quantity::parse(text.trim_matches(' '))?,
        _ => Quantity::of(value)?,
    };
    Some(billionths.signum() * ((billionths.abs() + 999_999) / 1_000_000))
}

/// Reads the amount of one resource, if the map has it.
pub(crate) fn named(map: Json<'_>, name: &str) -> Option<Thousandths> {
    of(map.member(name)?)
}

/// Reads a text such as `25%`.
pub(crate) fn percent(text: &str) -> Option<u64> {
    let digits = text.strip_suffix('%').filter(|digits| !digits.is_empty())?;
    digits.bytes().all(|c| c.is_ascii_digit()).then(|| digits.parse().unwrap_or(u64::MAX))
}

/// Whether a count or a percentage is zero.
pub(crate) fn is_zero(value: Json<'_>) -> bool {
    value.int() == Some(0) || percent(value.text()) == Some(0)
}
