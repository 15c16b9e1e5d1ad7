//! Works out which releases refuse a value, given that some lack its field and others drop it behind a feature gate.

use std::collections::HashMap;

use write_guard_server::kinds;
use write_guard_server::shape::Resource;
use write_guard_server::validation::{Form, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

/// Searching more volumes for each of many mounts would take quadratic time.
const MOST_VOLUMES: usize = 100;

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
        if let Some(kind) = kind.filter(|_| !violation.cause.is_of_type()) {
            let volume = mounted_volume(object, &violation.path);
            for path in volume.iter().chain([&violation.path]) {
                violation.releases = violation.releases.without(kind.releases_dropping(object, path));
            }
        }
    }
    keep_widest(found);
}

/// The path of the volume, if `path` is in one of its mounts. The mounts of a dropped volume are dropped with it.
fn mounted_volume<'a>(object: Json<'a>, path: &Path<'a>) -> Option<Path<'a>> {
    let [spec @ .., _, _, Step::Key("volumeMounts"), _, _] = path.0.as_slice() else { return None };
    let name = Path(path.0.split_last()?.1.to_vec()).find(object).get("name");
    let volumes = Path(spec.to_vec()).join(&[Step::Key("volumes")]);
    let index = volumes.find(object).items().iter().take(MOST_VOLUMES).position(|volume| volume.get("name") == name)?;
    Some(volumes.join(&[Step::Index(index)]))
}

/// Leaves out a violation if another at the same place holds in all of its releases. Among equals, one of the type comes
/// first.
fn keep_widest(found: &mut Vec<Violation<'_>>) {
    let rank = |index: usize, found: &Violation<'_>| (!matches!(found.form, Form::Type(_)), index);
    let mut at_place: HashMap<_, Vec<_>> = HashMap::new();
    let place = |found: &Violation<'_>| (found.path.pointer(), matches!(found.form, Form::Key(_)));
    for (index, violation) in found.iter().enumerate().filter(|(_, found)| found.cause.is_certain()) {
        at_place.entry(place(violation)).or_default().push((rank(index, violation), violation.releases));
    }
    let mut indices = 0..;
    found.retain(|violation| {
        let own = indices.next().map(|index| rank(index, violation));
        let mut rivals = at_place.get(&place(violation)).into_iter().flatten();
        !violation.releases.is_empty()
            && !rivals.any(|&(rank, releases)| {
                releases.include(violation.releases) && (releases != violation.releases || Some(rank) < own)
            })
    });
}
