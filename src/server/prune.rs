//! Finds the members that the server's structural pruning removes.

use super::crd::{CrdError, RESOURCE_MEMBERS, Schema};
use crate::value::json::Json;
use crate::value::path::{Path, Step};

pub(crate) const METADATA_MEMBERS: &[&str] = &[
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];
const OWNER_MEMBERS: &[&str] = &["apiVersion", "blockOwnerDeletion", "controller", "kind", "name", "uid"];

/// What declares the members beside a pruned one.
#[derive(Clone, Copy)]
pub(crate) enum Declared<'a> {
    BySchema(Schema<'a>),
    ByKubernetes(&'static [&'static str]),
}

type Found<'f, 'a> = dyn FnMut(&Path<'a>, Declared<'a>) + 'f;

/// Visits the outermost pruned members of a resource. A `null` loses nothing, and is passed over.
pub(crate) fn in_resource<'a>(root: Schema<'a>, object: Json<'a>, found: &mut Found<'_, 'a>) -> Result<(), CrdError> {
    walk(&mut Path::default(), root, object, false, found)
}

/// `is_open` carries `x-kubernetes-preserve-unknown-fields` from a list to its items.
fn walk<'a>(
    path: &mut Path<'a>,
    schema: Schema<'a>,
    value: Json<'a>,
    is_open: bool,
    found: &mut Found<'_, 'a>,
) -> Result<(), CrdError> {
    if value.items().is_empty() && value.members().is_empty() || is_open && !schema.is_set() {
        return Ok(());
    }
    // A list's items share one schema.
    if schema.is_set() && !matches!(path.0.last(), Some(Step::Index(1..))) {
        schema.check_node(path)?;
    }
    let is_open = is_open || schema.preserves_unknown();
    let items = schema.items();
    for (index, item) in value.items().iter().enumerate() {
        path.within(Step::Index(index), |path| walk(path, items, *item, is_open, found))?;
    }
    let is_resource = path.0.is_empty() || schema.is_embedded();
    for &(key, value) in value.members() {
        path.within(Step::Key(key), |path| {
            match schema.member(key) {
                _ if is_resource && key == "metadata" => in_metadata(path, value, found),
                _ if is_resource && RESOURCE_MEMBERS.contains(&key) => {}
                Some(child) => return walk(path, child, value, false, found),
                None if !is_open && value.is_set() => found(path, Declared::BySchema(schema)),
                None => {}
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Metadata is pruned to Kubernetes' own type, whatever the schema says.
pub(crate) fn in_metadata<'a>(path: &mut Path<'a>, metadata: Json<'a>, found: &mut Found<'_, 'a>) {
    let mut check = |path: &mut Path<'a>, value: Json<'a>, known: &'static [&'static str]| {
        for (key, _) in value.members().iter().filter(|(key, value)| value.is_set() && !known.contains(key)) {
            path.within(Step::Key(key), |path| found(path, Declared::ByKubernetes(known)));
        }
    };
    check(path, metadata, METADATA_MEMBERS);
    for (index, owner) in metadata.get("ownerReferences").items().iter().enumerate() {
        check(&mut path.join(&[Step::Key("ownerReferences"), Step::Index(index)]), *owner, OWNER_MEMBERS);
    }
}
