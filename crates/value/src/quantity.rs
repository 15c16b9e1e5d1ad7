//! Kubernetes quantities such as `500m`, `1.5Gi` and `12e6`.

use std::cmp::Ordering;

use super::budget;
use super::json::Json;

/// An amount in billionths, the finest that Kubernetes keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(pub i128);

/// A number or a quantity exactly as it is written: `sign * digits * 10^tens`.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    sign: i128,
    digits: u128,
    tens: i64,
}

impl Amount {
    fn parse(text: &str) -> Option<Self> {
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
        Some(Self { sign, digits: digits.checked_mul(1 << twos)?, tens: i64::from(tens) - i64::from(decimals) })
    }

    /// Reads a JSON string or number.
    pub fn of(value: Json<'_>) -> Option<Self> {
        match value.read() {
            Json::Text(text) => Self::parse(text),
            Json::Int(number) => {
                Some(Self { sign: if number < 0 { -1 } else { 1 }, digits: number.unsigned_abs().into(), tens: 0 })
            }
            number @ Json::Float(_) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    /// Orders two amounts, however large or small.
    pub fn compare(self, other: Self) -> Ordering {
        budget::charge(4_000);
        let sign = |amount: Self| if amount.digits == 0 { 0 } else { amount.sign };
        // Magnitudes are ordered by the power of ten of their first digit, and then by their digits.
        let size = |amount: Self| {
            let digits = amount.digits.to_string();
            (digits.len() as i64 + amount.tens, digits.trim_end_matches('0').to_owned())
        };
        sign(self).cmp(&sign(other)).then_with(|| match sign(self) {
            0 => Ordering::Equal,
            1 => size(self).cmp(&size(other)),
            _ => size(other).cmp(&size(self)),
        })
    }

    fn rounded(self) -> Option<Quantity> {
        let tens = self.tens + 9;
        let scale = u32::try_from(tens.unsigned_abs()).ok().and_then(|power| 10u128.checked_pow(power));
        let billionths = if tens < 0 {
            // The server rounds away from zero.
            self.digits.div_ceil(scale.unwrap_or(u128::MAX))
        } else {
            self.digits.checked_mul(scale?)?
        };
        Some(Quantity(self.sign * i128::try_from(billionths).ok()?))
    }
}

impl Quantity {
    /// The quantity `1`, in billionths.
    pub const ONE: i128 = 1_000_000_000;

    /// Reads a quantity. Returns `None` if the text is not one, or if the amount is beyond 10²⁹.
    pub fn parse(text: &str) -> Option<Self> {
        Amount::parse(text)?.rounded()
    }

    /// Reads a JSON string or number.
    pub fn of(value: Json<'_>) -> Option<Self> {
        Amount::of(value)?.rounded()
    }
}

/// Splits off a leading sign, and returns 1 or -1 with the rest of the text.
pub(crate) fn split_sign(text: &str) -> (i128, &str) {
    text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest))
}

/// Splits off a leading decimal number. Returns its digits as an integer, how many of them follow the point, and the
/// rest of the text.
pub(crate) fn split_decimal(text: &str) -> Option<(u128, u32, &str)> {
    let (number, rest) =
        text.split_at_checked(text.bytes().take_while(|c| c.is_ascii_digit() || *c == b'.').count())?;
    budget::charge(1_500 + 150 * number.len()).then_some(())?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut digits = whole.chars().chain(fraction.chars());
    let digits = digits.try_fold(0u128, |sum, c| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into()))?;
    Some((digits, u32::try_from(fraction.len()).ok()?, rest))
}
