//! A [`Shape`] describes a field: from its Go type for a built-in kind, and from its schema for a custom one.

#[rustfmt::skip]
mod generated;
#[rustfmt::skip]
mod go_struct;
mod go_type;

use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use self::go_type::{Details, Field, GoType, TEXT, field};
use crate::versions::Versions;

pub use go_struct::GoStruct;
pub use go_type::{Resource, Type};

/// The members of a resource that the server handles itself, whatever its schema says.
pub const RESOURCE_MEMBERS: [&str; 3] = ["apiVersion", "kind", "metadata"];

static METADATA: Field = field("metadata", &generated::META_V1_OBJECTMETA);
static TYPE_NAME: Field = field("", &TEXT);

/// What the server knows about the values at one path. The default shape declares nothing, and keeps whatever is
/// written.
#[derive(Clone, Copy)]
pub struct Shape<'a>(Source<'a>);

#[derive(Clone, Copy)]
enum Source<'a> {
    /// A Go type. `field` holds the value, or, with `is_element`, the list or map that contains it. A root has no
    /// field.
    Go { go_type: &'static GoType, field: Option<&'static Field>, is_element: bool },
    /// A node of a CRD's schema. `is_open` means that it keeps undeclared members without saying so itself, as the
    /// items of a list that preserves unknown fields do.
    Schema { node: Json<'a>, is_root: bool, is_open: bool },
}

/// How a server-side apply identifies a list's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListType {
    /// The list is one value, and is replaced as a whole.
    Atomic,
    /// Items are identified by their values.
    Set,
    /// Items are identified by [`Shape::list_keys`].
    Map,
}

/// Every version of every built-in kind in the supported releases.
pub fn resources() -> impl Iterator<Item = &'static Resource> + Clone {
    generated::RESOURCES.iter()
}

/// The versions of one built-in kind, in the order of their names.
pub fn versions_of(group: &str, kind: &str) -> impl DoubleEndedIterator<Item = &'static Resource> + Clone + use<> {
    let all = generated::RESOURCES;
    let start = all.partition_point(|resource| (resource.kind, resource.group) < (kind, group));
    let rest = all.get(start..).unwrap_or_default();
    let count = rest.iter().take_while(|resource| (resource.kind, resource.group) == (kind, group)).count();
    rest.iter().take(count)
}

impl Resource {
    /// The shape of the whole object.
    pub fn shape<'a>(&self) -> Shape<'a> {
        Shape(Source::Go { go_type: self.root, field: None, is_element: false })
    }
}

impl Default for Shape<'_> {
    fn default() -> Self {
        Self(Source::Schema { node: Json::Null, is_root: false, is_open: true })
    }
}

impl<'a> Shape<'a> {
    /// The shape of a whole object of a built-in kind.
    pub fn of_kind(group: &str, version: &str, kind: &str) -> Option<Self> {
        versions_of(group, kind).find(|resource| resource.version == version).map(Resource::shape)
    }

    /// The shape of a whole object, from a CRD's `openAPIV3Schema`.
    pub fn of_root_schema(node: Json<'a>) -> Self {
        Self(Source::Schema { node, is_root: true, is_open: !node.is_set() })
    }

    /// The shape of a value, from one node of a CRD's schema.
    pub fn of_schema(node: Json<'a>) -> Self {
        Self(Source::Schema { node, is_root: false, is_open: false })
    }

    /// The shape of an object of an unknown kind, of which only the metadata is known.
    pub fn of_any_kind() -> Self {
        Self::of_root_schema(Json::Null)
    }

    fn of_field(field: &'static Field) -> Self {
        Self(Source::Go { go_type: field.go_type, field: Some(field), is_element: false })
    }

    /// The field that holds this value directly. A list's item or a map's value has none.
    fn own_field(self) -> Option<&'static Field> {
        if let Source::Go { field, is_element: false, .. } = self.0 { field } else { None }
    }

    fn outer_field(self) -> Option<&'static Field> {
        if let Source::Go { field, .. } = self.0 { field } else { None }
    }

    fn element(go_type: &'static GoType, field: Option<&'static Field>) -> Option<Self> {
        go_type.element.map(|go_type| Self(Source::Go { go_type, field, is_element: true }))
    }

    /// The node of the CRD's schema; `Null` if there is none.
    pub fn schema(self) -> Json<'a> {
        if let Source::Schema { node, .. } = self.0 { node } else { Json::Null }
    }

    /// One keyword of [`Self::schema`].
    pub fn keyword(self, name: &str) -> Json<'a> {
        self.schema().get(name)
    }

    /// Whether the shape comes from a Go type. That is also true of a custom resource's metadata.
    pub fn is_built_in(self) -> bool {
        matches!(self.0, Source::Go { .. })
    }

    /// The Go struct that the server decodes this value into.
    pub fn go_struct(self) -> GoStruct {
        if let Source::Go { go_type, .. } = self.0 { go_type.name } else { GoStruct::None }
    }

    /// The type of the value. A custom resource's strings are stored as written, so they are `Text` whatever their
    /// format.
    pub fn value_type(self) -> Type {
        if let Source::Go { go_type, .. } = self.0 {
            return go_type.holds;
        }
        match self.keyword("type").text() {
            "object" if self.keyword("additionalProperties").is_set() => Type::Map,
            "object" => Type::Struct,
            "array" => Type::List,
            "string" => Type::Text,
            "boolean" => Type::Bool,
            "number" => Type::Number,
            "integer" if self.keyword("format").text() == "int32" => Type::Int32,
            "integer" => Type::Int64,
            _ if self.keyword("x-kubernetes-int-or-string").is_true() => Type::IntOrText,
            _ => Type::Any,
        }
    }

    /// Whether it is a custom resource or an embedded one, whose metadata is Kubernetes' own type.
    pub fn is_resource(self) -> bool {
        matches!(self.0, Source::Schema { is_root: true, .. })
            || self.keyword("x-kubernetes-embedded-resource").is_true()
    }

    /// Whether members that are not declared are stored all the same.
    pub fn keeps_unknown(self) -> bool {
        match self.0 {
            Source::Go { go_type, .. } => go_type.holds == Type::Any,
            Source::Schema { is_open, .. } => is_open || self.keyword("x-kubernetes-preserve-unknown-fields").is_true(),
        }
    }

    /// The shape of a member, if it is declared by name or as one of a map's values.
    pub fn member(self, key: &str) -> Option<Self> {
        match self.0 {
            Source::Go { go_type, field, .. } if go_type.holds == Type::Map => Self::element(go_type, field),
            Source::Go { go_type, .. } => {
                let found = go_type.fields.binary_search_by(|field| field.name.cmp(key)).ok()?;
                go_type.fields.get(found).map(Self::of_field)
            }
            Source::Schema { .. } if RESOURCE_MEMBERS.contains(&key) && self.is_resource() => {
                Some(Self::of_field(if key == "metadata" { &METADATA } else { &TYPE_NAME }))
            }
            Source::Schema { .. } => {
                let values = || match self.keyword("additionalProperties") {
                    Json::Null => None,
                    Json::Bool(_) => Some(Json::Null),
                    values => Some(values),
                };
                self.keyword("properties").member(key).or_else(values).map(Self::of_schema)
            }
        }
    }

    /// The members that are declared by name, sorted.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        let of_go_type = if let Source::Go { go_type, .. } = self.0 { go_type.fields } else { &[] };
        let of_schema = self.keyword("properties").members().iter().map(|(name, node)| (*name, Self::of_schema(*node)));
        of_go_type.iter().map(|field| (field.name, Self::of_field(field))).chain(of_schema)
    }

    /// The shape of a list's items.
    pub fn items(self) -> Self {
        match self.0 {
            Source::Go { go_type, field, .. } if go_type.holds == Type::List => {
                Self::element(go_type, field).unwrap_or_default()
            }
            Source::Go { .. } => Self::default(),
            Source::Schema { .. } => {
                Self(Source::Schema { node: self.keyword("items"), is_root: false, is_open: self.keeps_unknown() })
            }
        }
    }

    /// The shape one step further in.
    pub fn step(self, step: Step<'_>) -> Self {
        if let Step::Key(key) = step { self.member(key).unwrap_or_default() } else { self.items() }
    }

    /// The shape at the end of a path.
    pub fn at(self, path: &Path<'_>) -> Self {
        path.0.iter().fold(self, |shape, step| shape.step(*step))
    }

    /// Whether `0`, `false`, `""`, `[]` or `{}` is stored as such. Otherwise the server treats it as absent.
    pub fn keeps_zero(self) -> bool {
        self.own_field().is_none_or(|field| field.is_pointer || field.go_type.holds == Type::Any)
    }

    /// Whether Kubernetes' OpenAPI marks this built-in field as required. A CRD says that in its parent's `required`.
    pub fn is_required(self) -> bool {
        self.own_field().is_some_and(|field| field.is_required)
    }

    /// The values that a built-in enumeration has in any supported release. For a CRD, read the keyword `enum` instead.
    pub fn allowed_values(self) -> &'static [&'static str] {
        self.outer_field().filter(|_| self.value_type() == Type::Text).map_or(&[], |field| field.details.allowed)
    }

    /// The releases that have the field, though perhaps behind a feature gate.
    pub fn releases(self) -> Versions {
        self.outer_field().map_or(Versions::ALL, |field| field.releases)
    }

    /// The default that the server fills in regardless of other fields, or `Null` if there is none.
    pub fn default_value(self, arena: &'a Arena) -> Json<'a> {
        self.default_text().map_or_else(|| self.keyword("default"), |text| arena.lazy(text))
    }

    /// A built-in field's default, as JSON.
    pub(crate) fn default_text(self) -> Option<&'static str> {
        Some(self.own_field()?.details.default).filter(|text| !text.is_empty())
    }

    /// Whether an apply replaces this object as a whole. For a list, see [`Self::list_type`].
    pub fn is_atomic(self) -> bool {
        match self.0 {
            Source::Go { go_type, .. } => {
                self.own_field().and_then(|field| field.details.is_atomic).unwrap_or(go_type.is_atomic)
            }
            Source::Schema { .. } => self.keyword("x-kubernetes-map-type").text() == "atomic",
        }
    }

    /// How a server-side apply merges this list.
    pub fn list_type(self) -> ListType {
        match (self.own_field().map(|field| field.details), self.keyword("x-kubernetes-list-type").text()) {
            (Some(Details { is_set: true, .. }), _) | (_, "set") => ListType::Set,
            (Some(Details { keys: [_, ..], .. }), _) | (_, "map") => ListType::Map,
            _ => ListType::Atomic,
        }
    }

    /// The members that identify an item of a [`ListType::Map`].
    pub fn list_keys(self) -> Vec<&'a str> {
        match self.own_field() {
            Some(field) => field.details.keys.to_vec(),
            None => self.keyword("x-kubernetes-list-map-keys").items().iter().map(|key| key.text()).collect(),
        }
    }

    /// Whether a strategic merge patch merges this list rather than replace it.
    pub fn patch_merges(self) -> bool {
        self.own_field().is_some_and(|field| field.details.patch_merge_key.is_some())
    }

    /// The one member by which a strategic merge patch tells this list's items apart.
    pub fn patch_merge_key(self) -> Option<&'static str> {
        self.own_field()?.details.patch_merge_key.filter(|key| !key.is_empty())
    }

    /// Whether a strategic merge patch replaces this object as a whole.
    pub fn patch_replaces(self) -> bool {
        self.own_field().is_some_and(|field| field.details.patch_replaces)
    }

    /// Whether a strategic merge patch clears the members that it does not list. It holds for a list and its items.
    pub fn retains_keys(self) -> bool {
        self.outer_field().is_some_and(|field| field.details.retains_keys)
    }

    /// For a deprecated alias among the members, the member that the server copies into it.
    pub(crate) fn mirrored_from(self, key: &str) -> Option<&'static str> {
        (key == "serviceAccount" && self.go_struct() == GoStruct::CoreV1PodSpec).then_some("serviceAccountName")
    }
}
