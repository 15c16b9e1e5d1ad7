//! Describes a kind in Markdown, for `write-guard explain` and the reference.

use std::collections::BTreeSet;

use write_guard_value::glob;
use write_guard_value::pattern::{Pattern, Token};

use super::kind::{Cause, Endpoint, Field, Kind, Unstored};
use super::table::{self, METADATA};
use crate::shape::{self, Shape, Type};
use crate::versions::Versions;

impl Cause {
    /// Why the server does not store the field, as a clause for a message.
    pub fn reason(self) -> String {
        match self {
            Self::Gate(gate) => format!("feature gate {gate} is off by default"),
            Self::Retired => "the field is retired".into(),
            Self::Always(reason) | Self::OnArrival(reason) => reason.into(),
        }
    }
}

/// The shapes that a kind's paths start from, one for each API version.
struct Roots(Vec<Shape<'static>>);

impl Roots {
    fn of(group: &str, kind: &str) -> Self {
        Self(shape::versions_of(group, kind).map(|version| version.shape()).collect())
    }

    /// Writes a path of the table in backticks. A wildcard in a field's name is expanded to the fields that it matches.
    fn quote(&self, path: &str) -> String {
        let mut found = BTreeSet::new();
        let has_glob_of_fields = path.split('"').next().is_some_and(|plain| plain.replace("[*]", "").contains('*'));
        if has_glob_of_fields {
            self.0.iter().for_each(|root| expand(*root, &Pattern::known(path).0, "", &mut found));
        } else {
            found.insert(path.into());
        }
        found.iter().map(|path| format!("`{}`", path.trim_start_matches('.'))).collect::<Vec<_>>().join(", ")
    }

    fn quote_all(&self, paths: &[&str]) -> String {
        paths.iter().map(|path| self.quote(path)).collect::<Vec<_>>().join(", ")
    }

    fn field(&self, field: &Field) -> String {
        let conditions = field.when.map(|when| when.text.to_owned()).into_iter();
        let conditions = conditions.chain(field.lifted_by.map(|gate| format!("unless feature gate {gate} is on")));
        line(field.via, format!("{} {}", self.quote(field.path), field.transition.text), conditions, field.versions)
    }

    fn endpoint(&self, endpoint: &Endpoint) -> String {
        let some = endpoint.discards_some.map(|some| format!(" and {}", some.text)).unwrap_or_default();
        let except = (!endpoint.except.is_empty()).then(|| format!("except {}", self.quote_all(endpoint.except)));
        let text = format!("{}{some} not stored", self.quote_all(endpoint.discards));
        line(Some(endpoint.name), text, except.into_iter(), endpoint.versions)
    }

    fn unstored(&self, field: &Unstored) -> String {
        let conditions = field.when.map(|when| when.text).into_iter().chain(field.values.map(|values| values.text));
        let conditions = conditions.map(String::from).chain([format!("as {}", field.cause.reason())]);
        line(None, format!("{} not stored", self.quote(field.path)), conditions, field.versions)
    }
}

fn expand(shape: Shape<'_>, tokens: &[Token<'_>], so_far: &str, found: &mut BTreeSet<String>) {
    match (tokens.split_first(), shape.value_type()) {
        (None, _) => drop(found.insert(so_far.into())),
        (Some((Token::Key(key), rest)), Type::Struct) => {
            for (name, field) in shape.fields().filter(|(name, _)| glob::matches(key, name)) {
                expand(field, rest, &format!("{so_far}.{name}"), found);
            }
        }
        (Some((Token::Any, rest)), Type::List) => expand(shape.items(), rest, &format!("{so_far}[*]"), found),
        (Some((Token::Any, rest)), Type::Map) => {
            expand(shape.member("").unwrap_or_default(), rest, &format!("{so_far}[*]"), found);
        }
        _ => {}
    }
}

fn line(via: Option<&str>, text: String, conditions: impl Iterator<Item = String>, versions: Versions) -> String {
    let via = match via {
        None => String::new(),
        Some("") => "Through the main endpoint: ".into(),
        Some(subresource) => format!("Through /{subresource}: "),
    };
    let conditions: String = conditions.map(|condition| format!(", {condition}")).collect();
    let versions = if versions == Versions::ALL { String::new() } else { format!(" ({versions})") };
    format!("- {via}{text}{conditions}{versions}\n")
}

fn joined(base: &str, path: &str) -> String {
    [base, path].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(".")
}

impl Kind {
    /// Describes in Markdown what cannot be changed in this kind, and what is not stored.
    pub fn describe(&self) -> String {
        let roots = Roots::of(self.group, self.name);
        let mut page = format!("## {} ({})\n\n", self.name, if self.group.is_empty() { "core" } else { self.group });
        page.extend(self.fields.iter().map(|field| roots.field(field)));
        if self.fields.is_empty() {
            page += "- No field beyond those of every object's metadata is fixed\n";
        }
        page.extend(self.endpoints.iter().map(|endpoint| roots.endpoint(endpoint)));
        page.extend(self.unstored.iter().map(|field| roots.unstored(field)));
        page.extend(self.pod_spec.map(|at| format!("- `{at}` is a pod spec, whose gated fields are not stored\n")));
        if !self.fields.is_empty() {
            page += &format!("\nAfter a refusal: {}\n", self.remedy);
        }
        page.extend(self.special_remedies.iter().map(|remedy| format!("\nBut {}: {}\n", remedy.when, remedy.text)));
        page
    }

    /// Describes in Markdown what holds for every kind, and for every pod spec if one of `kinds` has one.
    pub fn describe_shared<'k>(kinds: impl IntoIterator<Item = &'k Self>) -> String {
        let pod = Roots::of("", "Pod");
        let mut page = String::from("## Every kind\n\n");
        page.extend(METADATA.iter().map(|field| pod.field(field)));
        if kinds.into_iter().any(|kind| kind.pod_spec.is_some()) {
            let spec = Roots(pod.0.iter().filter_map(|pod| pod.member("spec")).collect());
            page += "\n## Every pod spec\n\n";
            page.extend(table::POD_SPEC_UNSTORED.iter().map(|field| spec.unstored(field)));
        }
        page
    }

    /// Returns every path that the table names for this kind.
    pub fn paths(&self) -> Vec<String> {
        let fields = self.fields.iter().chain(METADATA).map(|field| field.path);
        let endpoints =
            self.endpoints.iter().flat_map(|endpoint| endpoint.discards.iter().chain(endpoint.except).copied());
        let unstored = self.all_unstored().map(|(base, field)| joined(base, field.path));
        fields.chain(endpoints).map(String::from).chain(unstored).collect()
    }
}
