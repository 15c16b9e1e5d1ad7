//! Reads from a schema what CEL knows of a value, and finds its parts by their escaped names.

use std::collections::BTreeMap;
use std::rc::Rc;

use write_guard_server::cel::RESERVED_WORDS;
use write_guard_value::json::Json;

use super::types::{Contents, Declared, Limit, Type};

/// The size of the largest request, which bounds whatever a schema leaves unbounded.
pub(crate) const REQUEST_BYTES: u64 = 3 << 20;

impl Limit {
    pub fn of(schema: Json<'_>, keyword: &'static str, unit: u64) -> Self {
        Self { keyword, given: schema.get(keyword).int().map(|given| given.try_into().unwrap_or(0)), unit }
    }
}

impl Declared {
    pub fn new(contents: Contents, most: u64) -> Rc<Self> {
        Rc::new(Self { contents, most, least_bytes: 2, limit: None })
    }

    pub fn plain(of: Type) -> Rc<Self> {
        Self::new(Contents::Plain(of), 0)
    }

    pub fn object<'n>(fields: impl IntoIterator<Item = (&'n str, Rc<Self>)>) -> Rc<Self> {
        Self::new(Contents::Fields(fields.into_iter().map(|(name, field)| (escaped(name), Some(field))).collect()), 0)
    }

    /// Reads a node of a CRD's schema. Returns `None` if that gives CEL no type.
    pub fn of_schema(schema: Json<'_>, is_root: bool) -> Option<Rc<Self>> {
        let sized = |contents, least_bytes, limit: Limit, unbounded| {
            let most = limit.given.map_or(unbounded, |given| given.wrapping_mul(limit.unit));
            Self { contents, most, least_bytes, limit: Some(limit) }
        };
        let text = |of, least_bytes, unit, unbounded| {
            sized(Contents::Plain(of), least_bytes, Limit::of(schema, "maxLength", unit), unbounded)
        };
        let fixed = |of, least_bytes, most| Self { contents: Contents::Plain(of), most, least_bytes, limit: None };
        let room = REQUEST_BYTES - 2;
        Some(Rc::new(match schema.get("type").text() {
            _ if schema.get("x-kubernetes-int-or-string").is_true() => text(Type::Dyn, 1, 4, room),
            "boolean" => fixed(Type::Bool, 4, 0),
            "integer" => fixed(Type::Int, 1, 0),
            "number" => fixed(Type::Double, 1, 0),
            "string" => match schema.get("format").text() {
                "byte" => text(Type::Bytes, 2, 1, room),
                "duration" => fixed(Type::Duration, 3, 32),
                "date" => fixed(Type::Timestamp, 12, 12),
                "date-time" => fixed(Type::Timestamp, 21, 32),
                _ => {
                    let longest = schema.get("enum").items().iter().map(|value| value.text().len() as u64).max();
                    text(Type::String, 2, 4, longest.unwrap_or(room))
                }
            },
            "array" => {
                let item = Self::of_schema(schema.get("items"), false)?;
                let fitting = room / (item.least_bytes + 1);
                sized(Contents::List(item), 2, Limit::of(schema, "maxItems", 1), fitting)
            }
            "object" if schema.get("additionalProperties").is_map() => {
                let value = Self::of_schema(schema.get("additionalProperties"), false)?;
                let fitting = room / (value.least_bytes + 6);
                sized(
                    Contents::Map(Self::plain(Type::String), value),
                    2,
                    Limit::of(schema, "maxProperties", 1),
                    fitting,
                )
            }
            "object" => Self::of_properties(schema, is_root || schema.get("x-kubernetes-embedded-resource").is_true()),
            _ => return None,
        }))
    }

    fn of_properties(schema: Json<'_>, is_resource: bool) -> Self {
        let properties = schema.get("properties");
        let mut members: BTreeMap<_, _> =
            properties.members().iter().map(|&(name, node)| (name, (Self::of_schema(node, false), node))).collect();
        let own = ["apiVersion", "kind", "metadata.properties.name", "metadata.properties.generateName"];
        // The server's own declarations replace all of these, bounds included, unless the schema has every one.
        if is_resource && own.iter().any(|name| properties.at(name).get("type").text() != "string") {
            let text = Self::new(Contents::Plain(Type::String), REQUEST_BYTES - 2);
            let metadata = Self::object([("name", text.clone()), ("generateName", text.clone())]);
            let replaced = [("apiVersion", text.clone()), ("kind", text), ("metadata", metadata)];
            members.extend(replaced.map(|(name, field)| (name, (Some(field), Json::Null))));
        }
        let mut required: Vec<_> = schema.get("required").items().iter().map(|name| name.text()).collect();
        required.sort_unstable();
        required.dedup();
        let bytes_of = |name: &str| {
            let (field, node) = members.get(name)?;
            (!node.get("default").is_set()).then_some(name.len() as u64 + field.as_ref()?.least_bytes + 4)
        };
        let least_bytes = 2 + required.into_iter().filter_map(bytes_of).sum::<u64>();
        let fields = members.into_iter().map(|(name, (field, _))| (escaped(name), field)).collect();
        Self { contents: Contents::Fields(fields), most: 0, least_bytes, limit: None }
    }

    pub fn cel_type(self: &Rc<Self>) -> Type {
        match &self.contents {
            Contents::Plain(plain) => plain.clone(),
            Contents::List(item) => Type::list(item.cel_type()),
            Contents::Map(key, value) => Type::map(key.cel_type(), value.cel_type()),
            Contents::Fields(_) => Type::Object(self.clone()),
        }
    }

    /// The items of a list, or the values of a map.
    pub fn element(&self) -> Option<&Rc<Self>> {
        if let Contents::List(element) | Contents::Map(_, element) = &self.contents { Some(element) } else { None }
    }

    /// The field with this escaped name.
    pub fn field(&self, name: &str) -> Option<&Rc<Self>> {
        if let Contents::Fields(fields) = &self.contents { fields.get(name)?.as_ref() } else { None }
    }

    /// The field for this property of the schema.
    pub fn property(&self, name: &str) -> Option<&Rc<Self>> {
        self.field(&escaped(name))
    }

    /// The field that an expression selects with this name. A reserved word need not be escaped there.
    pub fn selected(&self, name: &str) -> Option<&Rc<Self>> {
        self.field(name).or_else(|| self.property(name).filter(|_| RESERVED_WORDS.contains(&name)))
    }

    pub fn add_field(&mut self, name: &str, of: Type) {
        if let Contents::Fields(fields) = &mut self.contents {
            fields.insert(name.into(), Some(Self::plain(of)));
        }
    }
}

/// Spells a property's name as CEL does.
fn escaped(name: &str) -> String {
    if RESERVED_WORDS.binary_search(&name).is_ok() {
        return format!("__{name}__");
    }
    if name.bytes().all(|c| c.is_ascii_alphanumeric()) {
        return name.into();
    }
    name.replace("__", "__underscores__").replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}

/// Returns the name of the property that CEL spells like this.
pub(super) fn unescaped(name: &str) -> String {
    match name.strip_prefix("__").and_then(|word| word.strip_suffix("__")) {
        Some(word) if RESERVED_WORDS.contains(&word) => word.into(),
        _ => name
            .replace("__dot__", ".")
            .replace("__dash__", "-")
            .replace("__slash__", "/")
            .replace("__underscores__", "__"),
    }
}
