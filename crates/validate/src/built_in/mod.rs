//! Validates an object of a built-in kind. This covers only part of the server's checks; `docs/schemas.md` says which.

mod groups;
mod metadata;
mod need;
mod pod_template;
mod selector;
mod site;
mod size;
mod types;

use write_guard_server::formats::Format;
use write_guard_server::shape::{GoStruct, Resource, Shape, Type};
use write_guard_server::validation::Violation;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use self::site::Site;

pub use metadata::of_namespace;

/// The server decodes the contents of these structs, but validates them only behind a feature gate, or not at all.
const UNVALIDATED_WITHIN: [GoStruct; 4] = [
    GoStruct::AutoscalingV2MetricIdentifier,
    GoStruct::CoreV1ClusterTrustBundleProjection,
    GoStruct::StorageV1VolumeAttachmentSource,
    GoStruct::ResourceV1ResourceSliceSpec,
];

/// Finds what the server refuses in a whole object of a built-in kind.
pub fn of_built_in<'a>(resource: &Resource, object: Json<'a>) -> Vec<Violation<'a>> {
    let shape = resource.shape();
    let mut walk = Walk { root_type: shape.go_struct(), path: Path::default(), found: Vec::new() };
    walk.value(shape, object, Some(Versions::ALL));
    metadata::of_name(resource.kind, object, &mut walk.found);
    metadata::of_labels_and_annotations(&Path::of("metadata"), object.get("metadata"), &mut walk.found);
    walk.found
}

/// Validates the metadata of the custom or embedded resource at `path`. `name` is the format of its name, if any.
pub(super) fn of_metadata<'a>(
    path: &Path<'a>,
    resource: Json<'a>,
    name: Option<&Format>,
    found: &mut Vec<Violation<'a>>,
) {
    let mut walk = Walk { root_type: GoStruct::None, path: path.join(&[Step::Key("metadata")]), found: Vec::new() };
    let metadata = resource.get("metadata");
    walk.value(Shape::of_any_kind().step(Step::Key("metadata")), metadata, Some(Versions::ALL));
    metadata::of_labels_and_annotations(&walk.path, metadata, &mut walk.found);
    found.extend(name.and_then(|format| metadata::name_in(format, metadata)));
    found.append(&mut walk.found);
}

struct Walk<'a> {
    root_type: GoStruct,
    path: Path<'a>,
    found: Vec<Violation<'a>>,
}

impl<'a> Walk<'a> {
    /// Checks a value and everything in it. Its type is always checked. `validating` holds the releases that also
    /// validate it, if any do.
    fn value(&mut self, shape: Shape<'a>, value: Json<'a>, validating: Option<Versions>) {
        if let Some(violation) = types::unless_decodable(&self.path, shape, value) {
            return self.found.push(violation.only_in(shape.releases()));
        }
        if !matches!(shape.value_type(), Type::List | Type::Map | Type::Struct) {
            return;
        }
        if let Some(releases) = validating.filter(|_| value.is_map() && shape.value_type() == Type::Struct) {
            let start = self.found.len();
            groups::check(&mut Site { path: &mut self.path, shape, value, found: &mut self.found });
            self.found
                .iter_mut()
                .skip(start)
                .for_each(|found| found.releases = found.releases.without(Versions::ALL.without(releases)));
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
            let Some(member_shape) = shape.member(key) else { continue };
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
        let widest =
            self.found.drain(start..).map(|found| found.releases).max_by_key(|releases| *releases == Versions::ALL);
        self.found.extend(widest.map(|releases| Violation::missing(&self.path).only_in(releases)));
    }

    fn validating_within(&self, parent: Shape<'a>, key: &str, releases: Versions) -> Option<Versions> {
        let is_in_stateful_set = || self.root_type == GoStruct::AppsV1StatefulSet;
        match (parent.go_struct(), key) {
            (_, "status") if self.path.0.len() == 1 => None,
            (go_type, _) if UNVALIDATED_WITHIN.contains(&go_type) => None,
            (GoStruct::CoreV1PodTemplateSpec, "spec") | (GoStruct::AppsV1StatefulSetSpec, "volumeClaimTemplates")
                if is_in_stateful_set() =>
            {
                Some(groups::STATEFUL_SET_TEMPLATES)
            }
            // Embedded metadata is validated only by the structs that ask for it in their group's `check_relations`.
            (_, "metadata") if self.path.0.len() > 1 => None,
            _ => Some(releases),
        }
    }
}
