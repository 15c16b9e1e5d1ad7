//! Whether a finding may be gone once a tool such as envsubst or Flux has filled in a manifest's placeholders.

use write_guard_policy::internal::review::findings::Evidence;
use write_guard_policy::internal::value::json::Json;
use write_guard_policy::internal::value::placeholder::Unfilled;

pub fn could_undo(evidence: &Evidence<'_>) -> bool {
    match *evidence {
        Evidence::None => false,
        Evidence::Invalid { awaits_substitution, .. } => awaits_substitution,
        Evidence::Change([old, new]) => may_become(new, old) || new.is_set() && may_become(old, new),
    }
}

/// A variable that both sides have is filled in alike on both, so the change is real.
fn may_become(value: Json<'_>, other: Json<'_>) -> bool {
    variable(value.text()).is_some_and(|name| variable(other.text()) != Some(name))
        && Unfilled::of(value.text()).is_some_and(|unfilled| unfilled.may_become(other))
}

/// The name of the first `${NAME}` in a value that is one word. In a script, the shell fills it in.
pub fn variable(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("${").filter(|_| !text.contains(char::is_whitespace))?;
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())
}
