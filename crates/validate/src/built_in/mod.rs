//! Validates an object of a built-in kind. `docs/schemas.md` says what is left out.

mod amounts;
mod gates;
mod groups;
mod metadata;
mod need;
mod pod_template;
mod selector;
pub(crate) mod site;
pub(crate) mod syntax;
mod types;

use write_guard_server::formats::Format;
use write_guard_server::shape::{GoStruct, Resource, Shape, Type};
use write_guard_server::unions::STATEFUL_SET_TEMPLATES;
use write_guard_server::validation::Violation;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use self::site::{Root, Site};

pub use metadata::of_namespace;

/// Finds what the server refuses in a whole object of a built-in kind. `stored` is what the server has under that name,
/// or `Null` for a create.
pub fn of_built_in<'a>(resource: &Resource, object: Json<'a>, stored: Json<'a>) -> Vec<Violation<'a>> {
    let shape = resource.shape();
    let root = Root { go_struct: shape.go_struct(), object, stored };
    let mut walk = Walk { root, path: Path::default(), found: Vec::new() };
    walk.value(shape, object, Some(Versions::ALL));
    metadata::of_object(&mut walk.site(shape, object), resource);
    gates::narrow(resource, object, &mut walk.found);
    walk.found
}

/// Validates the metadata of the custom or embedded resource at `path`. `name` is the format of its name, if any.
pub(super) fn of_metadata<'a>(
    path: &Path<'a>,
    resource: Json<'a>,
    name: Option<&Format>,
    found: &mut Vec<Violation<'a>>,
) {
    let root = Root { go_struct: GoStruct::None, object: resource, stored: Json::Null };
    let mut walk = Walk { root, path: path.join(&[Step::Key("metadata")]), found: Vec::new() };
    let (shape, metadata) = (Shape::of_any_kind().step(Step::Key("metadata")), resource.get("metadata"));
    walk.value(shape, metadata, Some(Versions::ALL));
    metadata::of_labels_and_annotations(&mut walk.site(shape, metadata));
    found.extend(name.and_then(|format| metadata::name_in(format, metadata)));
    found.append(&mut walk.found);
}

struct Walk<'a> {
    root: Root<'a>,
    path: Path<'a>,
    found: Vec<Violation<'a>>,
}

impl<'a> Walk<'a> {
    fn site(&mut self, shape: Shape<'a>, value: Json<'a>) -> Site<'_, 'a> {
        Site { path: &mut self.path, shape, value, root: self.root, found: &mut self.found }
    }

    /// Checks a value and everything in it. Its type is always checked. `validating` holds the releases that also
    /// validate it, if any do.
    fn value(&mut self, shape: Shape<'a>, value: Json<'a>, validating: Option<Versions>) {
        if let Some(violation) = types::unless_decodable(&self.path, shape, value) {
            return self.found.push(violation);
        }
        if !matches!(shape.value_type(), Type::List | Type::Map | Type::Struct) {
            return;
        }
        if let Some(releases) = validating.filter(|_| value.is_map() && shape.value_type() == Type::Struct) {
            self.site(shape, value).only_in(releases, groups::check);
            let embedded =
                shape.fields().filter(|(_, field)| field.value_type() == Type::Struct && !field.keeps_zero());
            for (key, field) in embedded.filter(|(key, _)| !value.get(key).is_set()) {
                self.path.0.push(Step::Key(key));
                self.absent(field, self.validating_within(shape, key, releases));
                self.path.0.pop();
            }
        }
        for (index, item) in value.items().iter().enumerate() {
            self.path.0.push(Step::Index(index));
            if item.is_set() {
                self.value(shape.items(), *item, validating)
            } else {
                self.absent(shape.items(), validating)
            }
            self.path.0.pop();
        }
        for &(key, member) in value.members() {
            // These take a schema or something else, so their Go types have no fields.
            let is_schema = shape.go_struct() == GoStruct::ApiextensionsV1JSONSchemaProps
                && matches!(key, "additionalProperties" | "items")
                && member.is_map();
            let Some(member_shape) = (if is_schema { Some(shape) } else { shape.member(key) }) else { continue };
            self.path.0.push(Step::Key(key));
            let validating = validating.and_then(|releases| self.validating_within(shape, key, releases));

            self.value(member_shape, member, validating);
            self.path.0.pop();
        }
    }

    /// Go decodes an absent struct as an empty one, which the server then validates.
    fn absent(&mut self, shape: Shape<'a>, validating: Option<Versions>) {
        let start = self.found.len();
        if shape.value_type() == Type::Struct && validating.is_some() {
            self.value(shape, Json::Map(&[]), validating);
        }
        let inside: Vec<_> = self.found.drain(start..).collect();
        if let Some(widest) = inside.iter().rev().max_by_key(|found| found.releases == Versions::ALL) {
            let needed = Path(widest.path.0.iter().skip(self.path.0.len()).copied().collect());
            let remedy = if needed.0.is_empty() {
                format!("Set it: {}.", widest.demand)
            } else {
                format!("Set it, with {needed}.")
            };
            self.found.push(Violation::missing(&self.path).only_in(widest.releases).advising(remedy));
        }
    }

    fn validating_within(&self, parent: Shape<'a>, key: &str, releases: Versions) -> Option<Versions> {
        let is_in_stateful_set = || self.root.go_struct == GoStruct::AppsV1StatefulSet;
        match (parent.go_struct(), key) {
            (_, "status") if self.path.0.len() == 1 => None,
            // `of_crd` validates a schema.
            (GoStruct::ApiextensionsV1CustomResourceValidation, _) => None,
            // The server never looks at a metric's selector, and refuses ephemeral containers as a whole on a create.
            (GoStruct::AutoscalingV2MetricIdentifier, _) | (GoStruct::CoreV1PodSpec, "ephemeralContainers") => None,
            (GoStruct::CoreV1PodTemplateSpec, "spec") | (GoStruct::AppsV1StatefulSetSpec, "volumeClaimTemplates")
                if is_in_stateful_set() =>
            {
                Some(STATEFUL_SET_TEMPLATES)
            }
            // Embedded metadata is validated only by the structs that ask for it in their group's `check_relations`.
            (_, "metadata") if self.path.0.len() > 1 => None,
            _ => Some(releases),
        }
    }
}
