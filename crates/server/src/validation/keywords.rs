//! Validates a value against the OpenAPI keywords of a CRD's schema.

use write_guard_value::budget;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;

use super::correlation::{is_unchanged, member_schema, old_items};
use super::violation::{Cause, Expected, Violation};
use crate::formats::{self, re2};
use crate::origin::Origin;
use crate::patterns;
use crate::shape::Shape;
use crate::versions::Versions;

/// Validates a value that has no stored predecessor.
pub(crate) fn of_value<'a>(shape: Shape<'a>, value: Json<'a>, origin: Origin) -> Vec<Violation<'a>> {
    let mut walk = Keywords::new(origin, 0);
    walk.node(shape.schema(), shape, None, value);
    walk.found
}

/// A walk that validates a value against a schema's keywords.
pub struct Keywords<'a> {
    origin: Origin,
    /// Values at fewer steps from the root than this count as changed.
    changed_depth: usize,
    path: Path<'a>,
    /// The violations found so far.
    pub found: Vec<Violation<'a>>,
}

fn number(value: Json<'_>) -> Option<f64> {
    match value.read() {
        Json::Int(number) => Some(number as f64),
        Json::Float(number) => Some(number),
        _ => None,
    }
}

fn is_constraint(keyword: &str) -> bool {
    !matches!(keyword, "default" | "description" | "items" | "properties" | "type") && !keyword.starts_with("x-")
}

impl<'a> Keywords<'a> {
    /// Starts a walk in which values fewer than `changed_depth` steps from the root always count as changed.
    pub fn new(origin: Origin, changed_depth: usize) -> Self {
        Self { origin, changed_depth, path: Path::default(), found: Vec::new() }
    }

    /// Validates `value` against the constraints in `node`, which is either the schema of `shape` or a part of its
    /// `allOf`, `anyOf`, `oneOf` or `not`.
    pub fn node(&mut self, node: Json<'a>, shape: Shape<'a>, old: Option<Json<'a>>, value: Json<'a>) {
        let start = self.found.len();
        if let Some(wanted) = expected_type(node, value) {
            self.found.push(Violation::mistyped(&self.path, value, wanted));
        } else if value.is_set() {
            for &(keyword, argument) in node.members().iter().filter(|(keyword, _)| is_constraint(keyword)) {
                self.keyword(node, keyword, argument, value);
                self.combinator(keyword, argument, shape, old, value);
            }
            self.parts(node, shape, old, value);
        }
        if self.found.len() > start && self.path.0.len() >= self.changed_depth && is_unchanged(shape, old, value) {
            self.found.truncate(start);
        }
    }

    fn parts(&mut self, node: Json<'a>, shape: Shape<'a>, old: Option<Json<'a>>, value: Json<'a>) {
        for &(key, member) in value.members() {
            self.path.0.push(Step::Key(key));
            if let Some(constraints) = member_schema(Shape::of_schema(node), key) {
                // Only ratcheting needs the shape.
                let member_shape = old.and_then(|_| member_schema(shape, key));
                let old = member_shape.and(old).and_then(|old| old.member(key));
                self.node(constraints.schema(), member_shape.unwrap_or_default(), old, member);
            } else if matches!(node.get("additionalProperties"), Json::Bool(false)) {
                let violation = Violation::new(Cause::Value, &self.path, member, "no such member is allowed");
                self.found.push(violation.advising("Remove it."));
            }
            self.path.0.pop();
        }
        if !value.items().is_empty() && node.get("items").is_set() {
            let (constraints, item_shape) = (node.get("items"), shape.items());
            for (index, (item, old)) in value.items().iter().zip(old_items(shape, old, value)).enumerate() {
                self.path.0.push(Step::Index(index));
                self.node(constraints, item_shape, old, *item);
                self.path.0.pop();
            }
        }
    }

    fn keyword(&mut self, node: Json<'a>, keyword: &str, argument: Json<'a>, value: Json<'a>) {
        if !budget::charge_each(value.text().len() + argument.text().len() + self.path.0.len(), 500) {
            return;
        }
        let path = &self.path;
        let size = |count: usize, unit: &str| {
            let count = i64::try_from(count).ok()?;
            let bound = argument.int()?;
            let (is_past, side) =
                if keyword.starts_with("min") { (count < bound, "least") } else { (count > bound, "most") };
            is_past.then(|| {
                let remedy =
                    format!("{} {} of them.", if count < bound { "Add" } else { "Remove" }, count.abs_diff(bound));
                Violation::new(Cause::Value, path, value, format!("it must have at {side} {bound} {unit}"))
                    .advising(remedy)
            })
        };
        let violation = match (keyword, value.read()) {
            ("enum", _) if !argument.items().is_empty() && !argument.items().contains(&value) => {
                Some(Violation::not_among(path, value, argument.items().iter().copied()))
            }
            ("minLength" | "maxLength", Json::Text(text)) => size(text.chars().count(), "characters"),
            ("minItems" | "maxItems", Json::List(items)) => size(items.len(), "items"),
            ("minProperties" | "maxProperties", Json::Map(members)) => size(members.len(), "members"),
            ("minimum" | "maximum" | "multipleOf", _) => unless_within_bound(node, keyword, path, value),
            ("pattern", Json::Text(text)) => unless_matching(argument.text(), path, text, self.origin),
            ("format", Json::Text(text)) => formats::in_schema(argument.text())
                .and_then(|(format, releases)| Some(Violation::unless_in(format, path, text)?.only_in(releases))),
            ("format", Json::Int(number)) if argument.text() == "int32" && node.get("type").text() == "integer" => {
                let too_large = || Violation::must_be(path, value, Expected::Int32);
                i32::try_from(number).is_err().then(|| too_large().only_in(Versions::since(36)))
            }
            ("required", Json::Map(_)) => {
                let absent =
                    argument.items().iter().map(|name| name.text()).filter(|name| value.member(name).is_none());
                return self.found.extend(absent.map(|name| Violation::missing(&path.join(&[Step::Key(name)]))));
            }
            _ => None,
        };
        self.found.extend(violation);
    }

    fn combinator(
        &mut self,
        keyword: &str,
        argument: Json<'a>,
        shape: Shape<'a>,
        old: Option<Json<'a>>,
        value: Json<'a>,
    ) {
        let alternatives = match keyword {
            "allOf" => return argument.items().iter().for_each(|part| self.node(*part, shape, old, value)),
            "anyOf" | "oneOf" => argument.items(),
            "not" if argument.is_map() => std::slice::from_ref(&argument),
            _ => return,
        };
        let mut is_sure = true;
        let mut count_fitting = |old| {
            let mut fits = |alternative: &&Json<'a>| {
                let mut trial = Self { path: self.path.clone(), found: Vec::new(), ..*self };
                trial.node(**alternative, shape, old, value);
                is_sure &=
                    trial.found.iter().all(|found| found.cause != Cause::Unknown && found.releases == Versions::ALL);
                trial.found.is_empty()
            };
            alternatives.iter().filter(&mut fits).count()
        };
        let (demand, holds): (_, fn(usize) -> bool) = match keyword {
            "anyOf" => ("it must fit at least one alternative", |count| count > 0),
            "oneOf" => ("it must fit exactly one alternative", |count| count == 1),
            _ => ("it must not fit the schema under not", |count| count == 0),
        };
        // Ratcheting applies inside an alternative too, so the second count lets unchanged members pass.
        if alternatives.is_empty() || holds(count_fitting(None)) || old.is_some() && holds(count_fitting(old)) {
            return;
        }
        let violation = if is_sure {
            Violation::new(Cause::Value, &self.path, value, format!("{demand}{}", named_in(alternatives)))
                .advising(format!("Compare it with {keyword} in the CRD's schema."))
        } else {
            Violation::new(Cause::Unknown, &self.path, value, format!("its {keyword} cannot be decided"))
        };
        // Most alternatives only say which members must be there, and read no value.
        let reads_values =
            ["enum", "format", "max", "min", "pattern", "type"].iter().any(|word| argument.may_mention(word));
        self.found.push(violation.reading(reads_values.then(|| self.path.clone())));
    }
}

/// Lists the required members of each alternative for a message, if all of them have some.
fn named_in(alternatives: &[Json<'_>]) -> String {
    let required = |alternative: &Json<'_>| {
        let names: Vec<_> = alternative.get("required").items().iter().map(|name| name.text()).collect();
        (!names.is_empty()).then(|| names.join(" and "))
    };
    let names: Option<Vec<_>> = alternatives.iter().map(required).collect();
    names.map(|names| format!(" ({})", shorten(&names.join(", or "), 200))).unwrap_or_default()
}

/// Returns the type that the node demands, or `None` if the value has that type.
fn expected_type(node: Json<'_>, value: Json<'_>) -> Option<Expected> {
    let value = value.read();
    let (fits, wanted) = match node.get("type").text() {
        // The server does not check the type of a list against a string that has a format.
        "string" if value.is_list() && formats::in_schema(node.get("format").text()).is_some() => return None,
        _ if node.get("x-kubernetes-int-or-string").is_true() => {
            (matches!(value, Json::Int(_) | Json::Text(_)), Expected::IntegerOrText)
        }
        "string" => (matches!(value, Json::Text(_)), Expected::Text),
        "integer" => (matches!(value, Json::Int(_)), Expected::Integer),
        "number" => (matches!(value, Json::Int(_) | Json::Float(_)), Expected::Number),
        "boolean" => (matches!(value, Json::Bool(_)), Expected::Bool),
        "array" => (value.is_list(), Expected::List),
        "object" => (value.is_map(), Expected::Map),
        _ => return None,
    };
    let is_allowed_null = || !value.is_set() && node.get("nullable").is_true();
    (!fits && !is_allowed_null()).then_some(wanted)
}

fn unless_within_bound<'a>(node: Json<'_>, keyword: &str, path: &Path<'a>, sent: Json<'a>) -> Option<Violation<'a>> {
    let value = number(sent)?;
    let bound = number(node.get(keyword))?;
    let (is_broken, relation) = match keyword {
        "minimum" if node.get("exclusiveMinimum").is_true() => (value <= bound, "more than"),
        "minimum" => (value < bound, "at least"),
        "maximum" if node.get("exclusiveMaximum").is_true() => (value >= bound, "less than"),
        "maximum" => (value > bound, "at most"),
        _ => {
            let times = value / bound;
            ((times - times.round()).abs() > 1e-9 * times.abs().max(1.0), "a multiple of")
        }
    };
    let nearest = match (relation, node.get(keyword).read(), sent.read()) {
        ("at least" | "at most", bound, _) => Some(bound),
        ("more than", Json::Int(bound), Json::Int(_)) => bound.checked_add(1).map(Json::Int),
        ("less than", Json::Int(bound), Json::Int(_)) => bound.checked_sub(1).map(Json::Int),
        _ => None,
    };
    is_broken.then(|| Violation {
        nearest: nearest.map(|nearest| nearest.to_string()),
        ..Violation::must_be(path, sent, format_args!("{relation} {}", node.get(keyword)))
    })
}

fn unless_matching<'a>(pattern: &str, path: &Path<'a>, text: &'a str, origin: Origin) -> Option<Violation<'a>> {
    let is_match = if origin.has_deadline() {
        let states = if pattern.contains('{') { re2::MOST_STATES } else { pattern.len() };
        budget::charge_each(states.saturating_mul(text.len() + 8).saturating_add(8 * pattern.len()), 300)
            .then(|| Some(re2::small(pattern)?.is_match(text)))?
    } else {
        patterns::is_match(pattern, text)
    };
    let pattern = || shorten(pattern, 120);
    let (cause, demand) = match is_match {
        Some(true) => return None,
        Some(false) => (Cause::Value, format!("it must match {}", pattern())),
        None => (Cause::Unknown, format!("the pattern {} cannot be compiled", pattern())),
    };
    Some(Violation::new(cause, path, Json::Text(text), demand).advising("Use a text that matches the pattern."))
}
