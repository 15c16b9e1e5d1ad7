//! The paths that must lead to a field of the schema: a rule's `fieldPath`, and a version's `selectableFields`.

use rustc_hash::FxHashSet;
use write_guard_server::validation::Violation;
use write_guard_value::json::Json;
use write_guard_value::path::Step;
use write_guard_value::text::{nearest, shorten};

use super::node::{Node, Sort};
use crate::refusal::Refusal;

const MOST_SELECTABLE: usize = 8;

/// Whether a path may have steps such as `['a.b']`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Brackets {
    Allowed,
    Forbidden,
}

/// Returns the schema of the field that a path leads to.
pub(super) fn follow<'a>(path: &str, mut schema: Json<'a>, brackets: Brackets) -> Result<Json<'a>, Refusal> {
    let mut rest = path;
    while !rest.is_empty() {
        let step = first_step(rest, brackets).filter(|(name, _)| !name.contains(['\n', '\r']));
        let name;
        (name, rest) = step.ok_or_else(|| malformed(path, brackets))?;
        let (properties, values) = (schema.get("properties"), schema.get("additionalProperties"));
        let found =
            if properties.members().is_empty() { values.is_set().then_some(values) } else { properties.member(&name) };
        schema = found.ok_or_else(|| {
            let remedy = match nearest(&name, properties.members().iter().take(1000).map(|(name, _)| *name), 3) {
                Some((_, near)) => format!("Write {near} for {}.", shorten(&name, 63)),
                None if schema.get("items").is_set() => "End the path at the list.".into(),
                None => "Name a field that the schema declares there.".into(),
            };
            Refusal::new(format!("it must lead to a declared field, and {} is none", shorten(&name, 63)), remedy)
        })?;
    }
    Ok(schema)
}

fn malformed(path: &str, brackets: Brackets) -> Refusal {
    let form = if brackets == Brackets::Allowed { ".name or ['name']" } else { ".name" };
    let remedy = match path.strip_prefix("self") {
        Some(rest) if rest.starts_with('.') => "Remove self from its start.".into(),
        _ if !path.starts_with(['.', '[']) => "Start it with a dot.".into(),
        _ => format!("Write each step as {form}. A path cannot lead into a list."),
    };
    Refusal::new(format!("it must be a path of steps such as {form}"), remedy)
}

/// Returns the name in a path's first step, and the rest of the path.
fn first_step(path: &str, brackets: Brackets) -> Option<(String, &str)> {
    if let Some(after) = path.strip_prefix('.') {
        let (name, rest) = after.split_at_checked(after.find(['.', '[', ']']).unwrap_or(after.len()))?;
        return (!name.is_empty()).then(|| (name.into(), rest));
    }
    let mut chars = path.strip_prefix("['").filter(|_| brackets == Brackets::Allowed)?.chars();
    let mut name = String::new();
    loop {
        match chars.next()? {
            '\'' => return Some((name, chars.as_str().strip_prefix(']')?)),
            '\\' => {
                let letter = chars.next()?;
                name.push(
                    "abftv'\\".chars().zip("\x07\x08\x0c\t\x0b'\\".chars()).find(|(known, _)| *known == letter)?.1,
                );
            }
            plain => name.push(plain),
        }
    }
}

pub(super) fn selectable_fields<'a>(version: &mut Node<'_, 'a>, schema: Json<'a>) {
    let mut seen = FxHashSet::default();
    for (index, field) in version.get("selectableFields").items().iter().enumerate() {
        let path = field.get("jsonPath").text();
        let refusal = match follow(path, schema, Brackets::Forbidden) {
            _ if path.is_empty() => Refusal::new("it is required", "Set it to a path such as .spec.color."),
            _ if path.split('.').nth(1) == Some("metadata") => Refusal::new(
                "it may not lead into metadata",
                "Remove it. The name and the namespace are always selectable.",
            ),
            Err(refusal) => refusal,
            Ok(found) if !matches!(found.get("type").text(), "boolean" | "integer" | "string") => Refusal::new(
                "it must lead to a string, an integer or a boolean",
                "Select such a field, or remove this.",
            ),
            Ok(_) if !seen.insert(path) => Refusal::new("an earlier item has the same path", "Remove one of the two."),
            Ok(_) => continue,
        };
        let place = version.path.join(&[Step::Key("selectableFields"), Step::Index(index), Step::Key("jsonPath")]);
        version.report(Sort::Plain, refusal.at(&place, field.get("jsonPath")));
    }
    if seen.len() > MOST_SELECTABLE {
        let what = format!("a list of at most {MOST_SELECTABLE} fields");
        let violation =
            Violation::must_be(&version.path_to(&["selectableFields"]), version.get("selectableFields"), what);
        version.report(Sort::Plain, violation.advising("Remove some, and select by labels instead."));
    }
}

/// The server moves what all versions have in common to one place, and then finds no schema for the selectable fields
/// if it has moved only one of the two.
pub(super) fn selectable_fields_across(versions: &mut Node<'_, '_>) {
    let all = versions.value.items();
    let Some(index) = all.iter().position(|version| !version.get("selectableFields").items().is_empty()) else {
        return;
    };
    let is_common = |key| all.iter().all(|version| version.get(key) == versions.value.item(0).get(key));
    let (demand, remedy) = match (is_common("schema"), is_common("selectableFields")) {
        (true, false) => {
            ("it must be the same in all versions if their schemas are", "Give each version the same list.")
        }
        (false, true) => (
            "it may be the same in all versions only if their schemas are too",
            "Make the schemas equal, or remove or reorder the list in one version.",
        ),
        _ => return,
    };
    versions.within(&[Step::Index(index)], versions.value.item(index), |version| {
        version.refuse(&["selectableFields"], demand, remedy)
    });
}
