//! Which changes a lock's mode allows.

use std::cmp::Ordering;

use write_guard_server::compare;
use write_guard_server::shape::{Shape, Type};
use write_guard_value::budget;
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Visit;
use write_guard_value::quantity::{Amount, Quantity};

use super::lock::{Mode, Transition};

/// Visits the changes under `path` that the mode forbids.
pub fn judge<'a>(
    mode: &Mode<'_>,
    path: &mut Path<'a>,
    shape: Shape<'a>,
    [old, new]: [Json<'a>; 2],
    forbid: &mut Visit<'_, 'a>,
) {
    let is_filled_in = new.is_set() && matches!(old.read(), Json::Null | Json::List([]) | Json::Map([]));
    match (mode, old.read()) {
        (Mode::Fixed, _) => compare::changes(path, shape, old, new, forbid),
        (Mode::Transitions(table), _) if may_follow(table, shape, old, new) => {}
        (Mode::Transitions(_), _) if old.is_map() || old.is_list() => compare::changes(path, shape, old, new, forbid),
        (Mode::Transitions(_), _) => {
            if compare::differ(shape, old, new) {
                forbid(path, old, new);
            }
        }
        _ if is_filled_in || shape.is_nothing(old) => {}
        (Mode::OnceSet, Json::Text("")) if new.is_set() => {}
        (Mode::GrowOnly | Mode::AppendOnly, Json::Map(_)) if new.is_map() => {
            let inner = if *mode == Mode::GrowOnly { mode } else { &Mode::Fixed };
            for (key, old, new) in zip_members(old, new).filter(|(_, old, _)| old.is_set()) {
                let step = Step::Key(key);
                path.within(step, |path| judge(inner, path, shape.step(step), [old, new], forbid));
            }
        }
        (Mode::GrowOnly, _) if order(shape, old, new).is_some_and(Ordering::is_le) => {}
        (Mode::AppendOnly, Json::List(items)) => {
            let kept = new.items().get(..items.len()).map_or(new, Json::List);
            compare::changes(path, shape, old, kept, forbid);
        }
        _ => compare::changes(path, shape, old, new, forbid),
    }
}

/// Compares two numbers or quantities. The server rounds to billionths only in a field of its own quantity type.
fn order<'a>(shape: Shape<'a>, old: Json<'a>, new: Json<'a>) -> Option<Ordering> {
    match shape.value_type() {
        Type::Quantity => Some(Quantity::of(old)?.cmp(&Quantity::of(new)?)),
        _ => Some(Amount::of(old)?.compare(Amount::of(new)?)),
    }
}

/// Finds the entry for a value in a table of transitions.
pub fn transition_from<'t, 'a>(
    table: &'t [Transition<'t>],
    shape: Shape<'a>,
    value: Json<'a>,
) -> Option<&'t Transition<'t>> {
    table.iter().find(|entry| is_written_as(shape, value, entry.from))
}

fn may_follow<'a>(table: &[Transition<'_>], shape: Shape<'a>, old: Json<'a>, new: Json<'a>) -> bool {
    match transition_from(table, shape, old) {
        Some(entry) => {
            entry.to.iter().any(|next| next.as_ref().map_or(shape.is_nothing(new), |to| is_written_as(shape, new, to)))
        }
        // A typed client sends an empty string for a state that it has not set.
        None => shape.is_nothing(old) || old.as_text() == Some(""),
    }
}

/// Whether a text in a table of transitions stands for this value.
fn is_written_as<'a>(shape: Shape<'a>, value: Json<'a>, text: &str) -> bool {
    if !budget::charge(1_500 + 10 * text.len()) {
        return true;
    }
    match (value.read(), shape.value_type()) {
        (_, Type::Quantity) => Quantity::of(value).is_some_and(|amount| Some(amount) == Quantity::of(Json::Text(text))),
        (Json::Text(value), _) => value == text,
        // A built-in kind stores these zeros by leaving the field out.
        (Json::Null, Type::Bool) => text == "false" && !shape.keeps_zero(),
        (Json::Null, Type::Int32 | Type::Int64) => text == "0" && !shape.keeps_zero(),
        (Json::Null | Json::Map(_) | Json::List(_), _) => false,
        (scalar, _) => scalar.to_string() == text,
    }
}
