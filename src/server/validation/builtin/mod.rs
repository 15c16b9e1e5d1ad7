//! What the server refuses in a built-in kind. It is a part of the whole: see `docs/schemas.md`.

mod fields;
mod metadata;
mod need;
mod relations;
mod size;
mod types;

pub use metadata::of_namespace;

use super::violation::Violation;
use crate::server::formats::Format;
use crate::server::shape::{Shape, Type};
use crate::server::versions::Versions;
use crate::value::json::Json;
use crate::value::path::{Path, Step};

/// Under these types the server decodes, but validates only under some feature gate, or not at all.
const UNVALIDATED_WITHIN: [&str; 4] = [
    "autoscaling/v2.MetricIdentifier",
    "core/v1.ClusterTrustBundleProjection",
    "storage/v1.VolumeAttachmentSource",
    "resource/v1.ResourceSliceSpec",
];

/// What the server refuses in a whole object of this shape.
pub fn of_built_in<'a>(shape: Shape<'a>, object: Json<'a>) -> Vec<Violation<'a>> {
    let mut walk = Walk { root_type: shape.go_type(), path: Path::default(), found: Vec::new() };
    walk.value(shape, object, Some(Versions::ALL));
    metadata::of_name(shape, object, &mut walk.found);
    metadata::of_identity(&Path::of("metadata"), object.get("metadata"), &mut walk.found);
    walk.found
}

/// The metadata of a custom resource at `path`.
pub(super) fn of_metadata<'a>(
    path: &Path<'a>,
    resource: Json<'a>,
    name: Option<&Format>,
    found: &mut Vec<Violation<'a>>,
) {
    let mut walk = Walk { root_type: "", path: path.join(&[Step::Key("metadata")]), found: Vec::new() };
    let metadata = resource.get("metadata");
    walk.value(Shape::of_any_kind().step(Step::Key("metadata")), metadata, Some(Versions::ALL));
    metadata::of_identity(&walk.path, metadata, &mut walk.found);
    found.extend(name.and_then(|format| metadata::name_in(format, metadata)));
    found.append(&mut walk.found);
}

struct Walk<'a> {
    root_type: &'static str,
    path: Path<'a>,
    found: Vec<Violation<'a>>,
}

impl<'a> Walk<'a> {
    /// `validating` are the releases that look at more than the types here.
    fn value(&mut self, shape: Shape<'a>, value: Json<'a>, validating: Option<Versions>) {
        if let Some(violation) = types::unless_decodable(&self.path, shape, value) {
            return self.found.push(violation.only_in(shape.releases()));
        }
        if !matches!(shape.value_type(), Type::List | Type::Map | Type::Struct) {
            return;
        }
        if let Some(releases) = validating.filter(|_| value.is_map() && shape.value_type() == Type::Struct) {
            let start = self.found.len();
            need::check_all(fields::of(shape.go_type()), &mut self.path, shape, value, &mut self.found);
            relations::check(&self.path, shape.go_type(), value, &mut self.found);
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
        let is_in_stateful_set = || self.root_type == "apps/v1.StatefulSet";
        match (parent.go_type(), key) {
            (_, "status") if self.path.0.len() == 1 => None,
            (go_type, _) if UNVALIDATED_WITHIN.contains(&go_type) => None,
            ("core/v1.PodTemplateSpec", "spec") | ("apps/v1.StatefulSetSpec", "volumeClaimTemplates")
                if is_in_stateful_set() =>
            {
                Some(relations::STATEFUL_SET_TEMPLATES)
            }
            // The types that validate their embedded metadata do so among their relations.
            (_, "metadata") if self.path.0.len() > 1 => None,
            _ => Some(releases),
        }
    }
}
