//! A node of a structural schema.

use super::crd::{CrdError, require};
use crate::value::json::{Arena, Json};
use crate::value::path::{Path, Step};

/// A schema; `Null` where there is none.
#[derive(Clone, Copy, Default)]
pub struct Schema<'a>(pub Json<'a>);

/// How a child is reached from its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge<'a> {
    Property(&'a str),
    Values,
    Items,
}

impl<'a> Edge<'a> {
    /// The steps within the CRD.
    pub fn steps(self) -> Vec<Step<'a>> {
        match self {
            Self::Property(name) => vec![Step::Key("properties"), Step::Key(name)],
            Self::Values => vec![Step::Key("additionalProperties")],
            Self::Items => vec![Step::Key("items")],
        }
    }

    /// The path of the child's values, after the path of the parent's.
    pub fn after(self, parent: &str) -> String {
        match self {
            Self::Property(name) if parent.is_empty() => name.into(),
            Self::Property(name) => format!("{parent}.{name}"),
            Self::Values | Self::Items => format!("{parent}[*]"),
        }
    }
}

/// The members of a resource that its schema has no say over.
pub(crate) const RESOURCE_MEMBERS: [&str; 3] = ["apiVersion", "kind", "metadata"];

impl<'a> Schema<'a> {
    pub(crate) fn is_set(self) -> bool {
        self.0.is_set()
    }

    pub(crate) fn type_name(self) -> &'a str {
        self.0.get("type").text()
    }

    pub(crate) fn properties(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        self.0.get("properties").members().iter().map(|(name, schema)| (*name, Self(*schema)))
    }

    /// The schema of a member. `None` if the member is not declared, by name or through `additionalProperties`.
    pub fn member(self, key: &str) -> Option<Self> {
        self.0.get("properties").member(key).map(Self).or_else(|| match self.0.get("additionalProperties") {
            Json::Null => None,
            Json::Bool(_) => Some(Self::default()),
            values => Some(Self(values)),
        })
    }

    /// The schema of a list's items.
    pub fn items(self) -> Self {
        Self(self.0.get("items"))
    }

    pub(crate) fn child(self, edge: Edge<'_>) -> Self {
        match edge {
            Edge::Property(name) => Self(self.0.get("properties").get(name)),
            Edge::Values => {
                Self(Some(self.0.get("additionalProperties")).filter(|values| values.is_map()).unwrap_or_default())
            }
            Edge::Items => self.items(),
        }
    }

    pub(crate) fn children(self) -> impl Iterator<Item = (Edge<'a>, Self)> {
        let nested = [Edge::Values, Edge::Items].map(|edge| (edge, self.child(edge)));
        self.properties()
            .map(|(name, child)| (Edge::Property(name), child))
            .chain(nested)
            .filter(|child| child.1.is_set())
    }

    pub(crate) fn at(self, path: &Path<'_>) -> Self {
        path.0.iter().fold(self, |schema, step| match step {
            Step::Key(key) => schema.member(key).unwrap_or_default(),
            _ => schema.items(),
        })
    }

    pub(crate) fn preserves_unknown(self) -> bool {
        self.0.get("x-kubernetes-preserve-unknown-fields").is_true()
    }

    pub(crate) fn is_embedded(self) -> bool {
        self.0.get("x-kubernetes-embedded-resource").is_true()
    }

    /// `atomic`, `set` or `map`.
    pub fn list_type(self) -> &'a str {
        self.0.get("x-kubernetes-list-type").as_text().unwrap_or("atomic")
    }

    /// The members that identify an item of a map list.
    pub fn list_keys(self) -> Vec<&'a str> {
        self.0.get("x-kubernetes-list-map-keys").items().iter().map(|key| key.text()).collect()
    }

    /// Whether an apply replaces this map as a whole.
    pub fn is_atomic_map(self) -> bool {
        self.0.get("x-kubernetes-map-type").text() == "atomic"
    }

    /// What the server fills in where the value is absent.
    pub fn default_value(self) -> Json<'a> {
        self.0.default_member()
    }

    /// `value` as the server would hold it: pruned, without nulls that are not nullable, and with defaults.
    pub fn stored(self, arena: &'a Arena, value: Json<'a>, is_root: bool) -> Json<'a> {
        self.stored_within(arena, value, is_root, false)
    }

    fn stored_within(self, arena: &'a Arena, value: Json<'a>, is_root: bool, is_open: bool) -> Json<'a> {
        let is_open = is_open || self.preserves_unknown();
        match value.read() {
            Json::List(items) => {
                arena.list(items.iter().map(|item| self.items().stored_within(arena, *item, false, is_open)))
            }
            Json::Map(members) => {
                let is_resource = is_root || self.is_embedded();
                let sent = members.iter().filter_map(|&(key, value)| match self.member(key) {
                    _ if is_resource && RESOURCE_MEMBERS.contains(&key) => Some((key, value)),
                    Some(child) if !value.is_set() && child.is_set() && !child.0.get("nullable").is_true() => None,
                    Some(child) => Some((key, child.stored(arena, value, false))),
                    None => is_open.then_some((key, value)),
                });
                let defaults =
                    self.properties().filter(|(key, _)| !value.get(key).is_set()).filter_map(|(key, child)| {
                        let default = child.default_value();
                        default.is_set().then(|| (key, child.stored(arena, default, false)))
                    });
                arena.map(defaults.chain(sent))
            }
            scalar => scalar,
        }
    }

    /// Checks the keywords of this node that the rules read.
    pub(crate) fn check_node(self, path: &Path<'_>) -> Result<(), CrdError> {
        require(self.0.is_map(), path, "", "a schema")?;
        self.0.members().iter().try_for_each(|&(keyword, value)| {
            let is_list = || matches!(value.read(), Json::List(_));
            let (holds, expected) = match keyword {
                _ if !value.is_set() => return Ok(()),
                "properties" | "items" => (value.is_map(), "a map"),
                "additionalProperties" => (matches!(value, Json::Bool(_)) || value.is_map(), "a schema or a boolean"),
                "type" => (value.as_text().is_some(), "a string"),
                "x-kubernetes-preserve-unknown-fields" => (matches!(value, Json::Bool(_)), "a boolean"),
                "x-kubernetes-list-map-keys" => (is_list(), "a list"),
                "x-kubernetes-validations" => (
                    is_list() && value.items().iter().all(|rule| rule.get("rule").as_text().is_some()),
                    "a list of rules",
                ),
                _ => return Ok(()),
            };
            require(holds, path, keyword, expected)
        })
    }
}
