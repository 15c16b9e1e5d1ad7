//! Quantities, and the comparisons that they share with versions.

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, function, order};
use crate::server::cel::error::{Result, fails, mistyped, unsupported};
use crate::server::cel::scalar::Scalar;
use crate::server::formats::is_quantity;
use crate::value::quantity::Quantity;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("quantity", Global(1), function!(|a| quantity(a.text(0)?)?)),
    ("isQuantity", Global(1), function!(|a| is_quantity(a.text(0)?))),
    ("sign", Method(0), function!(|a| operand(&a, 0)?.0.signum() as i64)),
    ("sign", Global(1), function!(|a| operand(&a, 0)?.0.signum() as i64)),
    ("isInteger", Method(0), function!(|a| whole(operand(&a, 0)?).is_some())),
    ("asInteger", Method(0), function!(|a| whole(operand(&a, 0)?).ok_or_else(fails)?)),
    ("asApproximateFloat", Method(0), function!(|a| operand(&a, 0)?.0 as f64 / Quantity::ONE as f64)),
    ("add", Method(1), function!(|a| plus(&a, 1)?)),
    ("sub", Method(1), function!(|a| plus(&a, -1)?)),
    ("compareTo", Method(1), function!(|a| order(a.get(0)?, a.get(1)?)? as i64)),
    ("isLessThan", Method(1), function!(|a| order(a.get(0)?, a.get(1)?)?.is_lt())),
    ("isGreaterThan", Method(1), function!(|a| order(a.get(0)?, a.get(1)?)?.is_gt())),
];

fn too_large() -> cel::ExecutionError {
    unsupported("a quantity that has no digits or is beyond 10^29")
}

fn quantity(text: &str) -> Result<Scalar> {
    if !is_quantity(text) {
        return Err(fails());
    }
    Ok(Scalar::Quantity { amount: Quantity::parse(text).ok_or_else(too_large)?, is_whole: is_held_whole(text) })
}

/// Whether the server keeps the text as a machine integer without a fraction. It goes by the count of digits.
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

/// A quantity or an integer in billionths, and whether it is held whole.
fn operand(args: &Args<'_, '_>, index: usize) -> Result<(i128, bool)> {
    if let Some(number) = args.as_int(index) {
        return Ok((i128::from(number) * Quantity::ONE, true));
    }
    let Scalar::Quantity { amount, is_whole } = args.scalar(index)? else { return Err(mistyped()) };
    Ok((amount.0, *is_whole))
}

fn whole((billionths, is_whole): (i128, bool)) -> Option<i64> {
    i64::try_from(billionths / Quantity::ONE).ok().filter(|_| is_whole)
}

fn plus(args: &Args<'_, '_>, sign: i128) -> Result<Scalar> {
    let ((a, is_a_whole), (b, is_b_whole)) = (operand(args, 0)?, operand(args, 1)?);
    let amount = b.checked_mul(sign).and_then(|b| a.checked_add(b)).map(Quantity).ok_or_else(too_large)?;
    Ok(Scalar::Quantity { amount, is_whole: (is_a_whole || a == 0 && b != 0) && (is_b_whole || b == 0) })
}
