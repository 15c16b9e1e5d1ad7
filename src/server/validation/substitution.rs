//! Whether filling in a manifest's placeholders could mend what the server refuses.

use super::violation::{Cause, Form, Violation};
use crate::server::formats::is_quantity;
use crate::value::json::Json;
use crate::value::path::Step;
use crate::value::placeholder::{Unfilled, any_text};

impl<'a> Violation<'a> {
    /// `object` is the one that was validated. A placeholder counts only in the value itself, or in one that the
    /// failed check reads.
    pub fn awaits_substitution(&self, object: Json<'a>) -> bool {
        let in_other = || self.also_reads.iter().any(|path| has_placeholder_at(object, &path.0));
        self.is_own_text_unfilled() || in_other()
    }

    fn is_own_text_unfilled(&self) -> bool {
        let text = match (self.form, self.path.0.last()) {
            (Form::Key(_), Some(Step::Key(key))) => key,
            _ => self.value.text(),
        };
        // Two items with the same placeholder get the same value.
        let Some(unfilled) = Unfilled::of(text).filter(|_| self.cause != Cause::Repeat) else { return false };
        match self.form {
            Form::Any => true,
            Form::Type(wanted) => unfilled.is_whole() || may_get_type(&unfilled, wanted),
            // A name is valid with the plainest filling, or with none. For a date or an address that cannot be tried.
            Form::Text(holds) | Form::Key(holds) => {
                !holds("a") || ["a", "", "a/a"].iter().any(|filling| holds(&unfilled.filled_with(filling)))
            }
        }
    }
}

/// For a text that has more than placeholders.
fn may_get_type(unfilled: &Unfilled<'_>, wanted: &str) -> bool {
    let with_digit = unfilled.filled_with("1");
    match wanted {
        "a list" | "a map" | "true or false" => false,
        "a string in base64" => with_digit.trim_end().bytes().all(|c| c.is_ascii_alphanumeric() || b"+/=".contains(&c)),
        _ if wanted.contains("number") => with_digit.parse::<f64>().is_ok(),
        _ if wanted.contains("quantity") => is_quantity(&with_digit) || is_quantity(&unfilled.filled_with("")),
        _ => true,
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
