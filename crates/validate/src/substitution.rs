//! Decides whether filling in a manifest's placeholders could fix what the server refuses.

use write_guard_server::formats::is_quantity;
use write_guard_server::validation::{Cause, Expected, Form, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use crate::placeholder::{Unfilled, any_text};

/// Whether a violation in `object` may disappear once its placeholders are filled in. Only a placeholder in the invalid
/// value, or in another that the failed check reads, counts.
pub fn awaits_substitution<'a>(violation: &Violation<'a>, object: Json<'a>) -> bool {
    is_own_text_unfilled(violation) || violation.also_reads.iter().any(|path| has_placeholder_at(object, &path.0))
}

fn is_own_text_unfilled(violation: &Violation<'_>) -> bool {
    let text = match (violation.form, violation.path.0.last()) {
        (Form::Key(_), Some(Step::Key(key))) => key,
        _ => violation.value.text(),
    };
    // Two items with the same placeholder get the same value.
    let Some(unfilled) = Unfilled::of(text).filter(|_| violation.cause != Cause::Repeat) else { return false };
    match violation.form {
        Form::Any => true,
        Form::Type(expected) => unfilled.is_whole() || may_get_type(&unfilled, expected),
        // Try the simplest fillings that make a name valid. A format that refuses even "a", such as a date or an
        // address, cannot be tried this way, and gets the benefit of the doubt.
        Form::Text(holds) | Form::Key(holds) => {
            !holds("a") || ["a", "", "a/a"].iter().any(|filling| holds(&unfilled.filled_with(filling)))
        }
    }
}

/// Whether a text with both literals and placeholders may become a value of the expected type.
fn may_get_type(unfilled: &Unfilled<'_>, expected: Expected) -> bool {
    let with_digit = unfilled.filled_with("1");
    match expected {
        Expected::List | Expected::Map | Expected::Bool => false,
        Expected::Base64 => with_digit.trim_end().bytes().all(|c| c.is_ascii_alphanumeric() || b"+/=".contains(&c)),
        Expected::Integer | Expected::Int32 | Expected::Number | Expected::IntegerOrText | Expected::Int32OrText => {
            with_digit.parse::<f64>().is_ok()
        }
        Expected::Quantity => is_quantity(&with_digit) || is_quantity(&unfilled.filled_with("")),
        Expected::Text | Expected::Time | Expected::MicroTime => true,
    }
}

fn has_placeholder_at(value: Json<'_>, steps: &[Step<'_>]) -> bool {
    match steps.split_first() {
        None => any_text(value, &|text| Unfilled::of(text).is_some()),
        Some((Step::Index(index), rest)) => has_placeholder_at(value.item(*index), rest),
        Some(_) if value.is_list() => value.items().iter().any(|item| has_placeholder_at(*item, steps)),
        Some((Step::Key(key), rest)) => has_placeholder_at(value.get(key), rest),
        Some(_) => false,
    }
}
