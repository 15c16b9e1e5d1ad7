//! Finds the members that the server prunes.

use crate::server::crd::{CrdError, check_node};
use crate::server::shape::{Shape, Type};
use crate::server::versions::Versions;
use crate::value::json::Json;
use crate::value::path::{Path, Step};

/// Receives a pruned member's path and value.
pub type Found<'f, 'a> = dyn FnMut(&Path<'a>, Json<'a>) + 'f;

/// Visits the outermost pruned members under `path`. A `null` loses nothing, and is passed over.
pub fn pruned<'a>(
    path: &mut Path<'a>,
    shape: Shape<'a>,
    value: Json<'a>,
    found: &mut Found<'_, 'a>,
) -> Result<(), CrdError> {
    undeclared(path, shape, value, Versions::ALL, &mut |path, member| {
        if member.is_set() {
            found(path, member);
        }
    })
}

/// Like [`pruned`], with the nulls, and with the built-in fields that none of `releases` has.
pub fn undeclared<'a>(
    path: &mut Path<'a>,
    shape: Shape<'a>,
    value: Json<'a>,
    releases: Versions,
    found: &mut Found<'_, 'a>,
) -> Result<(), CrdError> {
    let keeps_all = || shape.keeps_unknown() && !shape.schema().is_set() && !shape.is_resource();
    // A value of the wrong type is refused, not pruned.
    let is_scalar = || shape.is_built_in() && !matches!(shape.value_type(), Type::List | Type::Map | Type::Struct);
    if !value.is_map() && !value.is_list() || keeps_all() || is_scalar() {
        return Ok(());
    }
    // A list's items share one schema.
    if shape.schema().is_set() && !matches!(path.0.last(), Some(Step::Index(1..))) {
        check_node(shape, path)?;
    }
    let items = shape.items();
    for (index, item) in value.items().iter().enumerate() {
        path.within(Step::Index(index), |path| undeclared(path, items, *item, releases, found))?;
    }
    for &(key, value) in value.members() {
        path.within(Step::Key(key), |path| {
            match shape.member(key).filter(|member| member.releases().meet(releases)) {
                // The server writes these itself, and to read them would be most of the work.
                Some(_) if key == "managedFields" && shape.go_type() == "meta/v1.ObjectMeta" => Ok(()),
                Some(member) if holds_only_scalars(member) => Ok(()),
                Some(member) => undeclared(path, member, value, releases, found),
                None => {
                    let is_mistyped = shape.is_built_in() && shape.value_type() == Type::List;
                    if !shape.keeps_unknown() && !is_mistyped {
                        found(path, value);
                    }
                    Ok(())
                }
            }
        })?;
    }
    Ok(())
}

/// As labels do, which then need not be parsed.
fn holds_only_scalars(shape: Shape<'_>) -> bool {
    let element = shape.member("").unwrap_or_else(|| shape.items());
    shape.is_built_in() && element.is_built_in() && element.value_type() == Type::Text
}
