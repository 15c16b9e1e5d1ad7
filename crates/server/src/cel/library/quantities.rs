//! CEL functions for quantities, including the comparisons that versions use too.

use write_guard_value::quantity::Quantity;

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, function, order};
use crate::cel::error::{Result, Unsupported, fails, mistyped, unsupported};
use crate::cel::scalar::Scalar;
use crate::formats::is_quantity;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("quantity", Global(1), function!(|a| quantity(a.text(0)?)?)),
    ("isQuantity", Global(1), function!(|a| is_quantity(a.text(0)?))),
    ("sign", Method(0), function!(|a| operand(&a, 0)?.billionths.signum() as i64)),
    ("sign", Global(1), function!(|a| operand(&a, 0)?.billionths.signum() as i64)),
    ("isInteger", Method(0), function!(|a| operand(&a, 0)?.as_integer().is_some())),
    ("asInteger", Method(0), function!(|a| operand(&a, 0)?.as_integer().ok_or_else(fails)?)),
    ("asApproximateFloat", Method(0), function!(|a| operand(&a, 0)?.billionths as f64 / Quantity::ONE as f64)),
    ("add", Method(1), function!(|a| plus(&a, 1)?)),
    ("sub", Method(1), function!(|a| plus(&a, -1)?)),
    ("compareTo", Method(1), function!(|a| order(a.get(0)?, a.get(1)?)? as i64)),
    ("isLessThan", Method(1), function!(|a| order(a.get(0)?, a.get(1)?)?.is_lt())),
    ("isGreaterThan", Method(1), function!(|a| order(a.get(0)?, a.get(1)?)?.is_gt())),
];

fn too_large() -> cel::ExecutionError {
    unsupported(Unsupported::Quantity)
}

fn quantity(text: &str) -> Result<Scalar> {
    if !is_quantity(text) {
        return Err(fails());
    }
    Ok(Scalar::Quantity { amount: Quantity::parse(text).ok_or_else(too_large)?, is_whole: is_held_whole(text) })
}

/// Whether the server stores this quantity as a machine integer without a fraction, which it decides by counting
/// digits.
fn is_held_whole(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['+', '-']);
    let suffix = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = unsigned.strip_suffix(suffix).unwrap_or_default();
    let (digits, decimals) = number.split_once('.').unwrap_or((number, ""));
    let digits = digits.trim_start_matches('0').len().max(1);
    match ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|binary| *binary == suffix) {
        Some(power) => decimals.is_empty() && digits + 3 * (power + 1) <= 14,
        None => {
            let is_last_digit_whole = |unit: Quantity| unit.0 / 10i128.pow(decimals.len() as u32) >= Quantity::ONE;
            digits + decimals.len() <= 18 && Quantity::parse(&format!("1{suffix}")).is_some_and(is_last_digit_whole)
        }
    }
}

/// A quantity or an integer that a function has received.
struct Operand {
    billionths: i128,
    /// Whether the server stores it as an integer; see [`is_held_whole`].
    is_whole: bool,
}

impl Operand {
    fn as_integer(&self) -> Option<i64> {
        i64::try_from(self.billionths / Quantity::ONE).ok().filter(|_| self.is_whole)
    }
}

fn operand(args: &Args<'_, '_>, index: usize) -> Result<Operand> {
    if let Some(number) = args.as_int(index) {
        return Ok(Operand { billionths: i128::from(number) * Quantity::ONE, is_whole: true });
    }
    let Scalar::Quantity { amount, is_whole } = args.scalar(index)? else { return Err(mistyped()) };
    Ok(Operand { billionths: amount.0, is_whole: *is_whole })
}

fn plus(args: &Args<'_, '_>, sign: i128) -> Result<Scalar> {
    let Operand { billionths: a, is_whole: is_a_whole } = operand(args, 0)?;
    let Operand { billionths: b, is_whole: is_b_whole } = operand(args, 1)?;
    let amount = b.checked_mul(sign).and_then(|b| a.checked_add(b)).map(Quantity).ok_or_else(too_large)?;
    Ok(Scalar::Quantity { amount, is_whole: (is_a_whole || a == 0 && b != 0) && (is_b_whole || b == 0) })
}
