//! Works out which releases refuse a value, given that some lack its field and others drop it behind a feature gate.

use std::collections::HashMap;

use write_guard_server::kinds;
use write_guard_server::shape::Resource;
use write_guard_server::validation::{Cause, Form, Violation};
use write_guard_value::json::Json;

/// Takes from each violation the releases that never validate its field. A value of the wrong type is refused even
/// behind a gate, because the server decodes an object before it drops anything.
pub(super) fn narrow<'a>(resource: &Resource, object: Json<'a>, found: &mut Vec<Violation<'a>>) {
    if found.is_empty() {
        return;
    }
    let kind = kinds::find(resource.group, resource.kind);
    for violation in found.iter_mut() {
        let mut shape = resource.shape();
        for step in &violation.path.0 {
            shape = shape.step(*step);
            violation.releases = violation.releases.and(shape.releases());
        }
        if let Some(kind) = kind.filter(|_| !matches!(violation.cause, Cause::Type | Cause::Unquoted)) {
            violation.releases = violation.releases.without(kind.releases_dropping(object, &violation.path));
        }
    }
    keep_widest(found);
}

/// Leaves out a violation if another at the same place holds in all of its releases.
fn keep_widest(found: &mut Vec<Violation<'_>>) {
    let mut at_place: HashMap<_, Vec<_>> = HashMap::new();
    let place = |found: &Violation<'_>| (found.path.pointer(), matches!(found.form, Form::Key(_)));
    for (index, violation) in found.iter().enumerate().filter(|(_, found)| found.cause.is_certain()) {
        at_place.entry(place(violation)).or_default().push((index, violation.releases));
    }
    let mut indices = 0..;
    found.retain(|violation| {
        let own = indices.next();
        let mut rivals = at_place.get(&place(violation)).into_iter().flatten();
        !violation.releases.is_empty()
            && !rivals.any(|&(index, releases)| {
                releases.include(violation.releases) && (releases != violation.releases || Some(index) < own)
            })
    });
}
