//! All that the server checks in a custom resource.

use std::collections::HashSet;

use super::builtin;
use super::correlation::member_schema;
use super::keywords::Keywords;
use super::rules::{Place, Rules};
use super::violation::{Cause, Violation};
use crate::server::crd::Definition;
use crate::server::formats::{DNS_SUBDOMAIN, is_dns_1035_label};
use crate::server::shape::{ListType, Shape};
use crate::value::json::{Arena, Json};
use crate::value::path::{Path, Step};

/// What a write to the main endpoint changes.
#[derive(Clone, Copy)]
pub enum Edit<'a> {
    /// Nothing is stored.
    Create,
    /// Nothing is stored, and status counts too, as when an apply reads the stored object by the schema.
    Anew,
    /// This is stored.
    From(Json<'a>),
    /// The object is stored as it is given, and some label or finalizer changes.
    OfMetadata,
    /// The object is stored as it is given, and some other member of its spec, or of its status, changes.
    OfSibling,
}

/// What the server refuses in `object`. A transition rule whose fields have changed is left to `immutable-field`.
pub fn of_custom<'a>(
    arena: &'a Arena,
    definition: Definition<'a>,
    edit: Edit<'a>,
    object: Json<'a>,
) -> Vec<Violation<'a>> {
    let shape = definition.shape();
    let sent = with_generated_name(arena, shape.decoded(arena, object));
    let (old, changed_depth) = match edit {
        Edit::Create | Edit::Anew => (None, 0),
        Edit::From(old) => (Some(shape.decoded(arena, old)), 0),
        Edit::OfMetadata => (Some(sent), 1),
        Edit::OfSibling => (Some(sent), 2),
    };
    let new = match definition.has_status() && !matches!(edit, Edit::Anew) {
        true => arena.with(sent, "status", old.unwrap_or_default().get("status")),
        false => sent,
    };

    let mut keywords = Keywords { changed_depth, ..Keywords::default() };
    keywords.node(shape.schema(), shape, old, new);
    let mut found = keywords.found;
    builtin::of_metadata(&Path::default(), object, Some(&DNS_SUBDOMAIN), &mut found);
    found.extend(of_scale(definition, new));
    let repeats_before = old.is_some_and(|old| structure(shape, old).iter().any(|found| found.cause == Cause::Repeat));
    found.extend(structure(shape, new).into_iter().filter(|found| !repeats_before || found.cause != Cause::Repeat));

    let mut rules = Rules::new(arena, definition.kind(), changed_depth);
    rules.node(Place { shape, old, new }, None);
    // The server runs no rule on such an object, and they would only tell the same again.
    if !found.iter().any(|found| matches!(found.cause, Cause::Unquoted | Cause::Type | Cause::Missing)) {
        found.append(&mut rules.found);
    }
    found
}

/// The schema sees the name that the server makes of a `generateName`.
fn with_generated_name<'a>(arena: &'a Arena, object: Json<'a>) -> Json<'a> {
    let metadata = object.get("metadata");
    let Some(prefix) = metadata.get("generateName").as_text().filter(|_| !metadata.get("name").is_set()) else {
        return object;
    };
    let name = Json::Text(arena.text(&format!("{prefix:.58}xxxxx")));
    arena.with(object, "metadata", arena.with(metadata, "name", name))
}

fn of_scale<'a>(definition: Definition<'a>, object: Json<'a>) -> Option<Violation<'a>> {
    let path = Path::of(definition.replicas_path()?);
    let replicas = path.find(object);
    let is_count = replicas.int().is_some_and(|count| (0..=i32::MAX.into()).contains(&count));
    (replicas.is_set() && !is_count).then(|| Violation::must_be(&path, replicas, "a count, for the scale subresource"))
}

/// Repeated items, and faults in embedded resources.
fn structure<'a>(shape: Shape<'a>, object: Json<'a>) -> Vec<Violation<'a>> {
    fn walk<'a>(path: &mut Path<'a>, shape: Shape<'a>, value: Json<'a>, found: &mut Vec<Violation<'a>>) {
        if value.is_map() && shape.is_resource() && !path.0.is_empty() {
            of_embedded(path, value, found);
        }
        if value.items().len() > 1 {
            found.extend(repeats(path, shape, value));
        }
        for (index, item) in value.items().iter().enumerate() {
            path.within(Step::Index(index), |path| walk(path, shape.items(), *item, found));
        }
        for &(key, member) in value.members().iter().filter(|member| member.1.is_map() || member.1.is_list()) {
            if let Some(shape) = member_schema(shape, key) {
                path.within(Step::Key(key), |path| walk(path, shape, member, found));
            }
        }
    }
    let mut found = Vec::new();
    walk(&mut Path::default(), shape, object, &mut found);
    found
}

fn repeats<'a>(path: &Path<'a>, shape: Shape<'a>, list: Json<'a>) -> Vec<Violation<'a>> {
    if shape.list_type() == ListType::Atomic {
        return Vec::new();
    }
    let (keys, mut seen) = (shape.list_keys(), HashSet::new());
    let identity =
        |item: Json<'a>| if keys.is_empty() { vec![item] } else { keys.iter().map(|key| item.get(key)).collect() };
    let repeated = list.items().iter().enumerate().filter(|(_, item)| !seen.insert(identity(**item)));
    let same = if keys.is_empty() { "value".into() } else { keys.join(" and ") };
    let violation = |(index, item): (usize, &Json<'a>)| {
        let demand = format!("an earlier item has the same {same}");
        Violation::new(Cause::Repeat, &path.join(&[Step::Index(index)]), *item, demand)
    };
    repeated.map(violation).collect()
}

fn of_embedded<'a>(path: &Path<'a>, resource: Json<'a>, found: &mut Vec<Violation<'a>>) {
    for key in ["apiVersion", "kind"] {
        let (at, value) = (path.join(&[Step::Key(key)]), resource.get(key));
        found.extend(match (key, value.as_text()) {
            _ if !value.is_set() => Some(Violation::missing(&at)),
            (_, None) => Some(Violation::mistyped(&at, value, "a string")),
            ("kind", Some(kind)) if !is_dns_1035_label(&kind.to_lowercase()) => {
                Some(Violation::must_be(&at, value, "a kind's name"))
            }
            (_, Some(version)) if version.matches('/').count() > 1 => {
                Some(Violation::must_be(&at, value, "group/version"))
            }
            _ => None,
        });
    }
    builtin::of_metadata(path, resource, None, found);
}
