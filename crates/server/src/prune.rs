//! Finds the members that the server prunes.

use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::crd::{CrdError, check_node};
use crate::shape::GoStruct;
use crate::shape::{Shape, Type};
use crate::versions::Versions;

/// Receives a pruned member's path and value.
pub type Found<'f, 'a> = dyn FnMut(&Path<'a>, Json<'a>) + 'f;

/// Visits the outermost pruned members under `path`. A `null` member is skipped, because nothing is lost with it.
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

/// Like [`pruned`], but also visits `null` members, and built-in fields that none of `releases` has.
pub fn undeclared<'a>(
    path: &mut Path<'a>,
    shape: Shape<'a>,
    value: Json<'a>,
    releases: Versions,
    found: &mut Found<'_, 'a>,
) -> Result<(), CrdError> {
    let keeps_all = || !shape.schema().is_set() && shape.keeps_unknown() && !shape.is_resource();
    // A value of the wrong type is refused, not pruned.
    let is_scalar = || shape.is_built_in() && !matches!(shape.value_type(), Type::List | Type::Map | Type::Struct);
    if !value.is_map() && !value.is_list() || keeps_all() || is_scalar() {
        return Ok(());
    }
    // A list's items share one schema, so it is checked only for the first.
    if shape.schema().is_set() && !matches!(path.0.last(), Some(Step::Index(1..))) {
        check_node(shape, path)?;
    }
    let items = if value.is_list() { shape.items() } else { Shape::default() };
    for (index, item) in value.items().iter().enumerate() {
        path.within(Step::Index(index), |path| undeclared(path, items, *item, releases, found))?;
    }
    for &(key, value) in value.members() {
        path.within(Step::Key(key), |path| {
            match shape.member(key).filter(|member| member.releases().meet(releases)) {
                // The server writes `managedFields` itself, and parsing them would be most of the work.
                Some(_) if key == "managedFields" && shape.go_struct() == GoStruct::MetaV1ObjectMeta => Ok(()),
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

/// Whether this is a built-in list or map of strings, such as labels. Nothing in it is pruned, so it need not be
/// parsed.
fn holds_only_scalars(shape: Shape<'_>) -> bool {
    let is_text = |element: Shape<'_>| element.is_built_in() && element.value_type() == Type::Text;
    shape.is_built_in() && is_text(shape.member("").unwrap_or_else(|| shape.items()))
}
