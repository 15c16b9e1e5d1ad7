//! Validates a custom resource as the server does: schema keywords, metadata, list keys, embedded resources and CEL.

use std::collections::HashSet;

use write_guard_server::crd::Definition;
use write_guard_server::formats::{DNS_SUBDOMAIN, is_dns_1035_label};
use write_guard_server::origin::Origin;
use write_guard_server::shape::{ListType, Shape};
use write_guard_server::validation::correlation::member_schema;
use write_guard_server::validation::{Cause, Expected, Keywords, Violation};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use crate::built_in;
use crate::built_in::syntax::names::generated_from;
use crate::cel_rules::{Place, Rules};

/// How a write to the main endpoint relates to the stored object. It decides which faults pass as unchanged.
#[derive(Clone, Copy)]
pub enum Edit<'a> {
    /// The write creates the object.
    Create,
    /// The object is checked as if it were new, but including its status, as when an apply reads the stored object by
    /// the schema.
    CreateWithStatus,
    /// The write replaces this stored object.
    From(Json<'a>),
    /// The given object is the stored one, and the write changes only its metadata, such as a label or a finalizer.
    OfMetadata,
    /// The given object is the stored one, and the write changes some other member of its spec or its status.
    OfSibling,
}

/// Finds what the server refuses in a custom resource. A transition rule whose fields have changed is left to the
/// `immutable-field` rule.
pub fn of_custom<'a>(
    arena: &'a Arena,
    definition: Definition<'a>,
    edit: Edit<'a>,
    object: Json<'a>,
) -> Vec<Violation<'a>> {
    let shape = definition.shape();
    let sent = with_generated_name(arena, shape.decoded(arena, object));
    let (old, changed_depth) = match edit {
        Edit::Create | Edit::CreateWithStatus => (None, 0),
        Edit::From(old) => (Some(shape.decoded(arena, old)), 0),
        Edit::OfMetadata => (Some(sent), 1),
        Edit::OfSibling => (Some(sent), 2),
    };
    let new = if definition.has_status() && !matches!(edit, Edit::CreateWithStatus) {
        arena.with(sent, "status", old.unwrap_or_default().get("status"))
    } else {
        sent
    };

    let mut keywords = Keywords::new(Origin::Forecast, changed_depth);
    keywords.node(shape.schema(), shape, old, new);
    let mut found = keywords.found;
    built_in::of_metadata(&Path::default(), object, Some(&DNS_SUBDOMAIN), &mut found);
    found.extend(of_scale(definition, new));
    let repeats_before = old.is_some_and(|old| structure(shape, old).iter().any(|found| found.cause == Cause::Repeat));
    found.extend(structure(shape, new).into_iter().filter(|found| !repeats_before || found.cause != Cause::Repeat));

    let mut rules = Rules::new(arena, definition.kind(), changed_depth);
    rules.node(Place { shape, old, new }, None);
    // The server evaluates no CEL rules on an object with a mistyped or missing value. They would only repeat that
    // fault.
    if !found.iter().any(|found| found.cause.is_of_type() || found.cause == Cause::Missing) {
        found.append(&mut rules.found);
    }
    found
}

/// Adds a name like the one that the server generates from `generateName`, because the schema validates that name.
fn with_generated_name<'a>(arena: &'a Arena, object: Json<'a>) -> Json<'a> {
    let metadata = object.get("metadata");
    let Some(prefix) = metadata.get("generateName").as_text().filter(|_| !metadata.get("name").is_set()) else {
        return object;
    };
    let name = Json::Text(arena.text(&generated_from(prefix)));
    arena.with(object, "metadata", arena.with(metadata, "name", name))
}

fn of_scale<'a>(definition: Definition<'a>, object: Json<'a>) -> Option<Violation<'a>> {
    let path = Path::of(definition.replicas_path()?);
    let replicas = path.find(object);
    let is_count = replicas.int().is_some_and(|count| (0..=i32::MAX.into()).contains(&count));
    (replicas.is_set() && !is_count).then(|| Violation::must_be(&path, replicas, "a count, for the scale subresource"))
}

/// Finds repeated list items, and faults in embedded resources.
pub(crate) fn structure<'a>(shape: Shape<'a>, object: Json<'a>) -> Vec<Violation<'a>> {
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
        for &(key, member) in value.members().iter().filter(|(_, member)| member.is_map() || member.is_list()) {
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
    let keys = shape.list_keys();
    let mut seen = HashSet::new();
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

pub(crate) fn of_embedded<'a>(path: &Path<'a>, resource: Json<'a>, found: &mut Vec<Violation<'a>>) {
    for key in ["apiVersion", "kind"] {
        let at = path.join(&[Step::Key(key)]);
        let value = resource.get(key);
        found.extend(match (key, value.as_text()) {
            _ if !value.is_set() => Some(Violation::missing(&at)),
            (_, None) => Some(Violation::mistyped(&at, value, Expected::Text)),
            ("kind", Some(kind)) if !is_dns_1035_label(&kind.to_lowercase()) => {
                Some(Violation::must_be(&at, value, "a kind's name"))
            }
            (_, Some(version)) if version.matches('/').count() > 1 => {
                Some(Violation::must_be(&at, value, "group/version"))
            }
            _ => None,
        });
    }
    built_in::of_metadata(path, resource, None, found);
}
