//! Kubernetes quantities such as `500m`, `1.5Gi` and `12e6`.

use crate::value::json::Json;

/// An amount in billionths, the finest that Kubernetes keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(pub i128);

impl Quantity {
    pub(crate) const ONE: i128 = 1_000_000_000;

    /// `None` for a text that is no quantity, or one beyond 10²⁹.
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, unsigned) = split_sign(text);
        let (digits, decimals, suffix) = split_decimal(unsigned)?;
        let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|at| at as i32);
        let (twos, tens) = if let Some(at) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            (10 * (at + 1), 0)
        } else if let Some(at) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            (0, 3 * (at - 3))
        } else {
            (0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)
        };
        let digits = digits.checked_mul(1 << twos)?;
        let tens = i64::from(tens) + 9 - i64::from(decimals);
        let scale = u32::try_from(tens.unsigned_abs()).ok().and_then(|power| 10u128.checked_pow(power));
        let billionths = match (tens < 0, scale) {
            (false, scale) => digits.checked_mul(scale?)?,
            // The server rounds away from zero.
            (true, scale) => digits.div_ceil(scale.unwrap_or(u128::MAX)),
        };
        Some(Self(sign * i128::try_from(billionths).ok()?))
    }

    /// From a string or a number.
    pub(crate) fn of(value: Json<'_>) -> Option<Self> {
        match value.read() {
            Json::Text(text) => Self::parse(text),
            Json::Int(number) => Some(Self(i128::from(number) * Self::ONE)),
            number @ Json::Float(_) => Self::parse(&number.to_string()),
            _ => None,
        }
    }
}

pub(crate) fn split_sign(text: &str) -> (i128, &str) {
    text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest))
}

/// A leading decimal number as its digits and how many follow the point, and the rest of the text.
pub(crate) fn split_decimal(text: &str) -> Option<(u128, u32, &str)> {
    let (number, rest) =
        text.split_at_checked(text.bytes().take_while(|c| c.is_ascii_digit() || *c == b'.').count())?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut digits = whole.chars().chain(fraction.chars());
    let digits = digits.try_fold(0u128, |sum, c| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into()))?;
    Some((digits, u32::try_from(fraction.len()).ok()?, rest))
}
