//! Which locks bear on a write, and which changes a lock's mode forbids.

use std::cell::LazyCell;
use std::cmp::Ordering;

use write_guard_server::compare;
use write_guard_server::shape::{self, Shape, Type};
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Visit;
use write_guard_value::quantity::{Amount, Quantity};

use crate::settings::{Lock, LockMode, Settings};
use crate::subject::Subject;

/// Finds the locks whose `match` admits a write. `kind` is the kind that is written to, or empty if that is not known.
pub fn on<'s, 'a>(settings: &'s Settings<'a>, write: &Write<'a>, kind: &'a str) -> impl Iterator<Item = &'s Lock<'a>> {
    // Even if the kind is not known, the resource's name can show that a lock on a built-in kind is not meant for it.
    let is_another = |name: &&str| {
        let mut namesakes = shape::resources().filter(|resource| resource.kind == *name).peekable();
        write_guard_value::budget::charge(2_000);
        !write.resource.is_empty()
            && namesakes.peek().is_some()
            && namesakes.all(|resource| resource.plural != write.resource)
            && !write.resource.starts_with(&name.to_lowercase())
    };
    let is_for_others = move |lock: &Lock<'_>| {
        kind.is_empty() && !lock.scope.kinds.is_empty() && lock.scope.kinds.iter().all(is_another)
    };
    let changes_an_object = write.operation == Operation::Update || write.is_binding();
    let locks = if changes_an_object { settings.locks.as_slice() } else { &[] };
    let subject = LazyCell::new(move || Subject::of_write(write, kind));
    locks.iter().filter(move |lock| lock.scope.admits(&subject) && !is_for_others(lock))
}

/// Visits the changes under `path` that the mode forbids.
pub fn judge<'a>(
    mode: LockMode,
    path: &mut Path<'a>,
    shape: Shape<'a>,
    [old, new]: [Json<'a>; 2],
    forbid: &mut Visit<'_, 'a>,
) {
    let is_filled_in = new.is_set() && matches!(old.read(), Json::Null | Json::List([]) | Json::Map([]));
    match (mode, old.read()) {
        (LockMode::Fixed, _) => compare::changes(path, shape, old, new, forbid),
        _ if is_filled_in || shape.is_nothing(old) => {}
        (LockMode::OnceSet, Json::Text("")) if new.is_set() => {}
        (LockMode::GrowOnly | LockMode::AppendOnly, Json::Map(_)) if new.is_map() => {
            let inner = if mode == LockMode::GrowOnly { mode } else { LockMode::Fixed };
            for (key, old, new) in zip_members(old, new).filter(|(_, old, _)| old.is_set()) {
                let step = Step::Key(key);
                path.within(step, |path| judge(inner, path, shape.step(step), [old, new], forbid));
            }
        }
        (LockMode::GrowOnly, _) if order(shape, old, new).is_some_and(Ordering::is_le) => {}
        (LockMode::AppendOnly, Json::List(items)) => {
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
