//! Finds the members that the server prunes.

use crate::server::crd::{CrdError, check_node};
use crate::server::shape::{Shape, Type};
use crate::value::json::Json;
use crate::value::path::{Path, Step};

/// Receives a pruned member's path, and the shape of the object around it.
pub type Found<'f, 'a> = dyn FnMut(&Path<'a>, Shape<'a>) + 'f;

/// Visits the outermost pruned members under `path`. A `null` loses nothing, and is passed over.
pub fn pruned<'a>(
    path: &mut Path<'a>,
    shape: Shape<'a>,
    value: Json<'a>,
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
        path.within(Step::Index(index), |path| pruned(path, items, *item, found))?;
    }
    for &(key, value) in value.members() {
        path.within(Step::Key(key), |path| match shape.member(key) {
            // The server writes these itself, and to read them would be most of the work.
            Some(_) if key == "managedFields" && shape.go_type() == "meta/v1.ObjectMeta" => Ok(()),
            Some(member) if holds_only_scalars(member) => Ok(()),
            Some(member) => pruned(path, member, value, found),
            None => {
                if value.is_set()
                    && !shape.keeps_unknown()
                    && !(shape.is_built_in() && shape.value_type() == Type::List)
                {
                    found(path, shape);
                }
                Ok(())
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
