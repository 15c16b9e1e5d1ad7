//! How the values at one place merge: by the built-in types, or by a CRD's schema.

use serde_json::{Map, Value};
use write_guard_policy::builtin::types;
use write_guard_policy::crd::Schema;

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    BuiltIn,
    Custom(Schema<'a>),
}

/// Tells a list's items apart, in the words of `managedFields`.
pub enum Identity<'a> {
    Set,
    Keys(Vec<(&'a str, Value)>),
}

impl<'a> Shape<'a> {
    /// `name` is that of the field whose member this is; the root has none.
    pub fn member(self, name: &str, key: &str) -> Self {
        match self {
            Self::Custom(schema) if !(name.is_empty() && key == "metadata") => {
                Self::Custom(schema.member(key).unwrap_or_default())
            }
            _ => Self::BuiltIn,
        }
    }

    pub fn items(self) -> Self {
        if let Self::Custom(schema) = self { Self::Custom(schema.items()) } else { self }
    }

    pub fn is_atomic_map(self, name: &str) -> bool {
        if let Self::Custom(schema) = self { schema.is_atomic_map() } else { types::is_atomic(name) }
    }

    /// `None` for a list that is replaced whole.
    pub fn identity(self, name: &str, sample: Option<&Value>) -> Option<Identity<'a>> {
        let keys: Vec<_> = match self {
            Self::BuiltIn if types::is_set(name) => return Some(Identity::Set),
            Self::Custom(schema) if schema.list_type() == "set" => return Some(Identity::Set),
            Self::BuiltIn => {
                let keys = types::merge_keys(name, |key| sample.is_some_and(|item| item.get(key).is_some()));
                keys.iter().map(|key| (*key, if *key == "protocol" { "TCP".into() } else { Value::Null })).collect()
            }
            Self::Custom(schema) => {
                let default = |key| schema.items().member(key).unwrap_or_default().default_value().to_value();
                schema.list_keys().into_iter().map(|key| (key, default(key))).collect()
            }
        };
        (!keys.is_empty()).then_some(Identity::Keys(keys))
    }
}

impl Identity<'_> {
    pub fn of(&self, item: &Value) -> String {
        match self {
            Self::Set => format!("v:{item}"),
            Self::Keys(keys) => {
                let values =
                    keys.iter().map(|(key, default)| ((*key).to_owned(), item.get(key).unwrap_or(default).clone()));
                format!("k:{}", Value::Object(values.collect::<Map<_, _>>()))
            }
        }
    }
}
