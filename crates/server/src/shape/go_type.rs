//! The types in which the generated table describes the built-in kinds' Go types.

use super::go_struct::GoStruct;
use crate::versions::Versions;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Any JSON value.
    Any,
    /// `true` or `false`.
    Bool,
    /// A whole number of 32 bits.
    Int32,
    /// A whole number of 64 bits.
    Int64,
    /// Any number.
    Number,
    /// A string.
    Text,
    /// A string in base64.
    Bytes,
    /// A whole number or a string. `80` and `"80"` are different values.
    IntOrText,
    /// An amount, as a number or a string such as `500m`.
    Quantity,
    /// A moment, kept to the second.
    Time,
    /// A moment, kept to the microsecond.
    MicroTime,
    /// An array.
    List,
    /// An object whose keys are the user's.
    Map,
    /// An object with declared fields.
    Struct,
}

/// One version of a built-in kind.
pub struct Resource {
    /// The API group, which is empty for the core group.
    pub group: &'static str,
    /// The API version, such as `v1`.
    pub version: &'static str,
    /// The name, as in an object's `kind`.
    pub kind: &'static str,
    /// The plural resource name, as in a URL.
    pub plural: &'static str,
    /// Whether its objects live in namespaces.
    pub is_namespaced: bool,
    /// The releases that have it. Alpha and most beta versions are served only where they are turned on.
    pub releases: Versions,
    pub(super) root: &'static GoType,
}

pub(super) struct GoType {
    pub name: GoStruct,
    pub holds: Type,
    /// A struct's fields, sorted by name.
    pub fields: &'static [Field],
    /// The type of a list's items, or of a map's values.
    pub element: Option<&'static GoType>,
    pub is_atomic: bool,
}

pub(super) struct Field {
    pub name: &'static str,
    pub go_type: &'static GoType,
    pub releases: Versions,
    pub is_pointer: bool,
    pub is_required: bool,
    pub details: &'static Details,
}

/// The properties that only a few fields have. Keeping them out of [`Field`] halves the size of the table.
pub(super) struct Details {
    /// Overrides the `is_atomic` of the field's type.
    pub is_atomic: Option<bool>,
    pub is_set: bool,
    pub retains_keys: bool,
    pub patch_replaces: bool,
    /// The key by which a strategic merge patch merges this list. It is empty for a merged list of scalars.
    pub patch_merge_key: Option<&'static str>,
    pub keys: &'static [&'static str],
    pub allowed: &'static [&'static str],
    /// The default as JSON, or an empty string if there is none.
    pub default: &'static str,
}

const fn plain(holds: Type) -> GoType {
    GoType { name: GoStruct::None, holds, fields: &[], element: None, is_atomic: false }
}

pub(super) static ANY: GoType = plain(Type::Any).atomic();
pub(super) static BOOL: GoType = plain(Type::Bool);
pub(super) static BYTES: GoType = plain(Type::Bytes);
pub(super) static INT32: GoType = plain(Type::Int32);
pub(super) static INT64: GoType = plain(Type::Int64);
pub(super) static INT_OR_TEXT: GoType = plain(Type::IntOrText);
pub(super) static MICRO_TIME: GoType = plain(Type::MicroTime);
pub(super) static NUMBER: GoType = plain(Type::Number);
pub(super) static QUANTITY: GoType = plain(Type::Quantity);
pub(super) static TEXT: GoType = plain(Type::Text);
pub(super) static TIME: GoType = plain(Type::Time);

pub(super) const fn record(name: GoStruct, fields: &'static [Field]) -> GoType {
    GoType { name, fields, ..plain(Type::Struct) }
}

pub(super) const fn list_of(items: &'static GoType) -> GoType {
    GoType { element: Some(items), ..plain(Type::List) }
}

pub(super) const fn map_of(values: &'static GoType) -> GoType {
    GoType { element: Some(values), ..plain(Type::Map) }
}

impl GoType {
    pub const fn atomic(self) -> Self {
        Self { is_atomic: true, ..self }
    }
}

pub(super) const PLAIN: Details = Details {
    is_atomic: None,
    is_set: false,
    retains_keys: false,
    patch_replaces: false,
    patch_merge_key: None,
    keys: &[],
    allowed: &[],
    default: "",
};

pub(super) const fn field(name: &'static str, go_type: &'static GoType) -> Field {
    Field { name, go_type, releases: Versions::ALL, is_pointer: false, is_required: false, details: &PLAIN }
}

impl Field {
    pub const fn pointer(self) -> Self {
        Self { is_pointer: true, ..self }
    }

    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub const fn with(self, details: &'static Details) -> Self {
        Self { details, ..self }
    }

    pub const fn only_in(self, releases: Versions) -> Self {
        Self { releases, ..self }
    }
}

impl Details {
    pub const fn atomic(self) -> Self {
        Self { is_atomic: Some(true), ..self }
    }

    pub const fn granular(self) -> Self {
        Self { is_atomic: Some(false), ..self }
    }

    pub const fn set(self) -> Self {
        Self { is_set: true, ..self }
    }

    pub const fn keys(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }

    pub const fn patch_merge(self, key: &'static str) -> Self {
        Self { patch_merge_key: Some(key), ..self }
    }

    pub const fn patch_replace(self) -> Self {
        Self { patch_replaces: true, ..self }
    }

    pub const fn retain_keys(self) -> Self {
        Self { retains_keys: true, ..self }
    }

    pub const fn one_of(self, allowed: &'static [&'static str]) -> Self {
        Self { allowed, ..self }
    }

    pub const fn default(self, default: &'static str) -> Self {
        Self { default, ..self }
    }
}

type Name = &'static str;

pub(super) const fn namespaced(
    group: Name,
    version: Name,
    kind: Name,
    plural: Name,
    root: &'static GoType,
) -> Resource {
    Resource { group, version, kind, plural, is_namespaced: true, releases: Versions::ALL, root }
}

pub(super) const fn cluster_wide(
    group: Name,
    version: Name,
    kind: Name,
    plural: Name,
    root: &'static GoType,
) -> Resource {
    Resource { is_namespaced: false, ..namespaced(group, version, kind, plural, root) }
}

impl Resource {
    pub(super) const fn only_in(self, releases: Versions) -> Self {
        Self { releases, ..self }
    }
}
