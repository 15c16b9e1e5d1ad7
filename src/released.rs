//! The first release's public paths and names, as thin wrappers. Nothing in the library uses them.
#![allow(deprecated)]

use crate::kubewarden::host::{Host, Hosted};
use crate::review::findings::{self as current, Detail, Report};
use crate::review::run;
pub use crate::server::write::{Operation, Write};
use crate::value::json::Arena;
use crate::value::path::Path;

/// One thing that a rule of the first release reports.
#[deprecated(note = "use `validate`, which has every rule")]
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    /// The rule.
    pub rule: rules::Rule,
    /// Never `Off`.
    pub action: settings::Action,
    /// Where in the object.
    pub path: Path<'a>,
    /// What will happen, and where: a clause without a full stop.
    pub problem: String,
    /// What to do: whole sentences.
    pub remedy: String,
}

impl<'a> Finding<'a> {
    fn of(finding: current::Finding<'a>) -> Option<Self> {
        let current::Finding { rule, action, path, problem, remedy, is_note, .. } = finding;
        let rule = rules::Rule::ALL.into_iter().find(|released| released.id() == rule.id).filter(|_| !is_note)?;
        Some(Self { rule, action, path, problem, remedy })
    }

    /// A `not-checked` finding from outside the rules; `None` if the settings turn it off.
    pub fn not_checked(
        write: &Write<'a>,
        settings: &settings::Settings<'a>,
        path: Path<'a>,
        problem: String,
        remedy: String,
    ) -> Option<Self> {
        let mut report = Report::new(settings, write, write.kind, Detail::EVERYTHING);
        report.not_checked(&path, || (problem, remedy));
        report.findings.pop().and_then(Self::of)
    }
}

/// Every finding of the first release's rules for a write, each in full words.
#[deprecated(note = "use `validate`, which has every rule")]
pub fn findings<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    settings: &settings::Settings<'a>,
    host: &dyn Host,
) -> Vec<Finding<'a>> {
    run::findings(arena, write, settings, &Hosted(host)).into_iter().filter_map(Finding::of).collect()
}

macro_rules! moved {
    ($($(#[$doc:meta])+ $name:ident { $($($path:ident)::+ => $items:tt),+ })+) => {$(
        $(#[$doc])+
        #[deprecated(note = "it serves the command, and gains nothing new")]
        pub mod $name {
            $(pub use crate::$($path)::+::$items;)+
        }
    )+};
}

moved! {
    /// Patterns with `*`.
    glob { value::glob => {matches} }
    /// The JSON tree.
    json { value::json => {Arena, Json, Member, Unread} }
    /// Places in an object.
    path { value::path => {Path, Step} }
    /// Paths with wildcards.
    pattern { value::pattern => {Pattern, PatternError, Token} }
    /// Kubernetes quantities.
    quantity { value::quantity => {Quantity} }
    /// Users' text in messages.
    text { value::text => {is_unprintable, nearest, printable, shorten}, server::privacy => {LAST_APPLIED, embeds_private, is_private} }
    /// Durations and timestamps.
    time { value::time => {Nanos, SECOND, parse_duration} }
    /// The policy's settings.
    settings { review::rule => {Action, Preset}, review::settings => {Settings}, review::settings_reader => {SettingsError} }
}

/// The rules of the first release.
#[deprecated(note = "later rules are not in it")]
pub mod rules {
    pub use crate::review::rule::Page;
    use crate::review::rule::{self, Action, Preset};

    macro_rules! rules {
        ($($name:ident: $id:literal,)+) => {
            /// A rule.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum Rule {
                $(#[doc = concat!("`", $id, "`.")] $name,)+
            }

            impl Rule {
                /// Every rule.
                pub const ALL: [Self; 10] = [$(Self::$name),+];

                /// As settings and findings spell it.
                pub fn id(self) -> &'static str {
                    match self { $(Self::$name => $id,)+ }
                }
            }
        };
    }

    rules! {
        ImmutableField: "immutable-field",
        LockedField: "locked-field",
        StatusOverwritesMetadata: "status-overwrites-metadata",
        DroppedWrite: "dropped-write",
        PrunedField: "pruned-field",
        LossyCrd: "lossy-crd",
        StalledController: "stalled-controller",
        EmptyWrite: "empty-write",
        EarlyDelete: "early-delete",
        NotChecked: "not-checked",
    }

    impl Rule {
        fn current(self) -> &'static rule::Rule {
            crate::review::rules::find(self.id()).unwrap_or(&rule::NOT_CHECKED)
        }

        /// Its documentation.
        pub fn page(self) -> Page {
            self.current().page
        }

        /// Its action under a preset, in words.
        pub fn describe_action(self, preset: Preset) -> String {
            self.current().describe_action(preset)
        }

        /// Its page as Markdown.
        pub fn describe(self) -> String {
            self.current().describe()
        }
    }

    impl Preset {
        /// The action for a rule that the settings do not name.
        pub fn action(self, rule: Rule, is_unconditional: bool) -> Action {
            rule.current().action(self, is_unconditional)
        }
    }
}

/// CustomResourceDefinitions.
#[deprecated(note = "it serves the command, and gains nothing new")]
pub mod crd {
    pub use crate::server::crd::{CrdError, Definition, check};
    use crate::server::shape::Shape;
    use crate::value::json::{Arena, Json};

    /// A schema; `Null` where there is none.
    #[derive(Clone, Copy, Default)]
    pub struct Schema<'a>(pub Json<'a>);

    impl<'a> Definition<'a> {
        /// The schema of the whole object.
        pub fn schema(self) -> Schema<'a> {
            Schema(self.shape().schema())
        }
    }

    impl<'a> Schema<'a> {
        fn shape(self) -> Shape<'a> {
            Shape::of_schema(self.0)
        }

        /// The schema of a member. `None` if the member is not declared, by name or through `additionalProperties`.
        pub fn member(self, key: &str) -> Option<Self> {
            self.shape().member(key).map(|member| Self(member.schema()))
        }

        /// The schema of a list's items.
        pub fn items(self) -> Self {
            Self(self.shape().items().schema())
        }

        /// `atomic`, `set` or `map`.
        pub fn list_type(self) -> &'a str {
            self.0.get("x-kubernetes-list-type").as_text().unwrap_or("atomic")
        }

        /// The members that identify an item of a map list.
        pub fn list_keys(self) -> Vec<&'a str> {
            self.shape().list_keys()
        }

        /// Whether an apply replaces this map as a whole.
        pub fn is_atomic_map(self) -> bool {
            self.shape().is_atomic()
        }

        /// What the server fills in where the value is absent.
        pub fn default_value(self) -> Json<'a> {
            self.0.get("default")
        }

        /// `value` as the server would hold it: pruned, without nulls that are not nullable, and with defaults.
        pub fn stored(self, arena: &'a Arena, value: Json<'a>, is_root: bool) -> Json<'a> {
            if !is_root {
                return self.shape().decoded(arena, value);
            }
            // The command looks for pruned metadata afterwards.
            arena.with(Shape::of_root_schema(self.0).decoded(arena, value), "metadata", value.get("metadata"))
        }
    }
}

/// The built-in kinds.
#[deprecated(note = "it serves the command, and gains nothing new")]
pub mod builtin {
    pub use crate::server::kinds::{Kind, find, is_builtin_group, is_cluster_scoped, kinds};
    pub use crate::server::versions::Versions;

    /// Defaults, on `serde_json`'s tree.
    pub mod defaults {
        use serde_json::Value;

        use super::Kind;
        use crate::server::defaults::{Defaults, is_schema};
        use crate::server::shape::{self, Shape};
        use crate::value::glob;
        use crate::value::json::Arena;
        use crate::value::pattern::{Pattern, Token};

        impl Kind {
            fn shape<'a>(&self, api_version: &str) -> Shape<'a> {
                let mut versions = shape::versions_of(self.group, self.name);
                let named = versions.clone().find(|resource| api_version.ends_with(resource.version));
                named.or(versions.next_back()).map(|resource| resource.shape()).unwrap_or_default()
            }

            /// Adds the server's defaults.
            pub fn fill_defaults(&self, object: &mut Value) {
                let arena = Arena::default();
                let sent = arena.copy(object);
                *object = Defaults::new(&arena).filled(self.shape(sent.get("apiVersion").text()), sent).to_value();
            }

            /// Every path that has a default whatever else the object holds, with that default as JSON.
            pub fn default_values(&self) -> Vec<(String, &'static str)> {
                let (mut found, mut pending) = (Vec::new(), vec![(String::new(), self.shape(""))]);
                while let Some((parent, owner)) = pending.pop() {
                    for (name, field) in owner.fields().filter(|(_, field)| !is_schema(*field)) {
                        let path = format!("{parent}{name}");
                        pending.extend([(format!("{path}."), field), (format!("{path}[*]."), field.items())]);
                        found.extend(field.default_text().map(|text| (path, text)));
                    }
                }
                found
            }
        }

        /// Adds to `place` what it lacks of `defaults`, at any depth.
        pub fn fill(place: &mut Value, defaults: Value) {
            match (place, defaults) {
                (Value::Object(members), Value::Object(defaults)) => {
                    defaults
                        .into_iter()
                        .for_each(|(key, value)| fill(members.entry(key).or_insert(Value::Null), value));
                }
                (place @ Value::Null, defaults) => *place = defaults,
                _ => {}
            }
        }

        /// Visits each object at a pattern.
        pub fn each_at(value: &mut Value, pattern: &str, visit: &mut dyn FnMut(&mut Value)) {
            each_match(value, &Pattern::known(pattern).0, visit);
        }

        fn each_match(value: &mut Value, tokens: &[Token<'_>], visit: &mut dyn FnMut(&mut Value)) {
            match (tokens.split_first(), value) {
                (None, value @ Value::Object(_)) => visit(value),
                (Some((Token::Key(pattern), rest)), Value::Object(members)) => {
                    let matching = members.iter_mut().filter(|member| glob::matches(pattern, member.0));
                    matching.for_each(|member| each_match(member.1, rest, visit));
                }
                (Some((Token::Any, rest)), Value::Array(items)) => {
                    items.iter_mut().for_each(|item| each_match(item, rest, visit));
                }
                _ => {}
            }
        }
    }

    /// Built-in fields by their bare names, which cannot tell namesakes apart: each answer is that of most of them.
    pub mod types {
        use std::collections::{HashMap, HashSet};
        use std::sync::LazyLock;

        pub use crate::server::metadata::SERVER_METADATA;
        use crate::server::shape::{self, ListType, Shape, Type};

        /// For each name, its fields' traits.
        static FIELDS: LazyLock<HashMap<&str, Vec<Traits>>> = LazyLock::new(|| {
            let mut pending: Vec<Shape<'static>> = shape::resources().map(|resource| resource.shape()).collect();
            let (mut seen, mut fields) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
            while let Some(owner) = pending.pop() {
                for (name, field) in owner.fields().filter(|(name, _)| seen.insert((owner.go_type(), *name))) {
                    fields.entry(name).or_default().push(Traits::of(field));
                    pending.extend([field, field.items(), field.member("").unwrap_or_default()]);
                }
            }
            fields
        });

        struct Traits {
            holds: Type,
            values: Type,
            keeps_zero: bool,
            is_atomic: bool,
            is_set: bool,
            patch_merges: bool,
            keys: Vec<&'static str>,
        }

        impl Traits {
            fn of(field: Shape<'static>) -> Self {
                Self {
                    holds: if field.go_type().ends_with("JSONSchemaProps") { Type::Any } else { field.value_type() },
                    values: field.member("").unwrap_or_default().value_type(),
                    keeps_zero: field.keeps_zero(),
                    is_atomic: field.is_atomic(),
                    is_set: field.list_type() == ListType::Set,
                    patch_merges: field.patch_merges(),
                    keys: field.list_keys(),
                }
            }

            fn is_object(&self) -> bool {
                matches!(self.holds, Type::Any | Type::Map | Type::Struct)
            }
        }

        fn named(name: &str) -> impl Iterator<Item = &'static Traits> + Clone + use<> {
            FIELDS.get(name).into_iter().flatten()
        }

        fn mostly(name: &str, is_such: fn(&Traits) -> bool, holds: fn(&Traits) -> bool) -> bool {
            let such = named(name).filter(|field| is_such(field));
            let agreeing = such.clone().filter(|field| holds(field)).count();
            agreeing > 0 && 2 * agreeing >= such.count()
        }

        /// Whether the server keeps a zero value in this field. In others it is as if left out.
        pub fn keeps_zero(parent: &str, name: &str) -> bool {
            // A claim's empty class means "none", though most fields of that name are no pointers.
            name == "storageClassName"
                || named(parent).any(|field| field.values == Type::Quantity)
                || mostly(name, |field| !field.is_object() && field.holds != Type::List, |field| field.keeps_zero)
        }

        /// Whether the server keeps all that is in this field as it was written.
        pub fn is_verbatim(name: &str) -> bool {
            mostly(name, Traits::is_object, |field| {
                field.holds == Type::Any || matches!(field.values, Type::Text | Type::Bytes)
            })
        }

        /// Whether an apply replaces this struct or map whole.
        pub fn is_atomic(name: &str) -> bool {
            mostly(name, Traits::is_object, |field| field.is_atomic)
        }

        /// Whether an apply merges this list of scalars.
        pub fn is_set(name: &str) -> bool {
            named(name).any(|field| field.is_set && (field.patch_merges || named(name).all(|other| other.is_set)))
        }

        /// The members that identify the items of the list `name`; none if it has no merge key.
        pub fn merge_keys(name: &str, has_member: impl Fn(&str) -> bool) -> &'static [&'static str] {
            named(name)
                .find(|field| field.keys.first().is_some_and(|key| has_member(key)))
                .map_or(&[], |field| &field.keys)
        }
    }
}
