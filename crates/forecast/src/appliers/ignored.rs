//! The fields that an Argo CD Application or a Flux Kustomization is told to leave as they are stored.

use serde_json::Value;
use write_guard_value::glob;
use write_guard_value::json::{Arena, Json};

use super::definition::{Application, Kustomization};
use super::tool::Tool;
use crate::object::Object;
use crate::units::Fields;

/// A place in an object that an ignore rule names.
pub(crate) struct Place {
    /// The keys that lead to it.
    pub keys: Vec<String>,
    /// False if the rule goes on through a list or a jq expression, and so names some part of what is there.
    pub is_whole: bool,
}

/// What the ignore rules say about one object.
#[derive(Default)]
pub(crate) struct Ignored {
    pub places: Vec<Place>,
    /// Whether a rule covers all that some field manager owns.
    names_managers: bool,
}

impl Ignored {
    /// Reads the rules that match an object, whether or not a sync respects them.
    pub fn of(tool: Tool<'_>, object: &Object) -> Self {
        let mut ignored = Self::default();
        for rule in Application::of(tool).map_or(&[][..], Application::ignore_rules) {
            if argo_rule_matches(rule, object) {
                ignored.places.extend(rule.texts("jsonPointers").into_iter().map(Place::of_pointer));
                ignored.places.extend(rule.texts("jqPathExpressions").into_iter().map(Place::of_jq));
                ignored.names_managers |= !rule.items("managedFieldsManagers").is_empty();
            }
        }
        for rule in Kustomization::of(tool).map_or(&[][..], Kustomization::ignore_rules) {
            if flux_target_may_match(&rule["target"], object) {
                ignored.places.extend(rule.texts("paths").into_iter().map(Place::of_pointer));
            }
        }
        ignored
    }

    /// Whether a rule may cover a field that a controller writes. `field` is its keys, joined by dots.
    pub fn may_cover(&self, field: &str) -> bool {
        let leads_there = |place: &Place| place.keys.iter().zip(field.split('.')).all(|(key, step)| key == step);
        self.names_managers || self.places.iter().any(leads_there)
    }
}

impl Place {
    fn of_pointer(pointer: &str) -> Self {
        let steps: Vec<_> = pointer.split('/').skip(1).collect();
        let keys = steps.iter().take_while(|step| step.parse::<usize>().is_err());
        let keys: Vec<_> = keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
        Self { is_whole: keys.len() == steps.len(), keys }
    }

    /// Reads as much of a jq expression as is a plain path, such as `.spec.replicas`.
    fn of_jq(expression: &str) -> Self {
        let mut rest = expression.trim();
        let mut keys = Vec::new();
        while let Some(after) = rest.strip_prefix('.').filter(|_| !expression.contains(',')) {
            let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len());
            let (key, after) = after.split_at(end);
            if key.is_empty() {
                break;
            }
            keys.push(key.into());
            rest = after.trim_start_matches('?');
        }
        Self { keys, is_whole: rest.is_empty() }
    }

    pub fn find<'a>(&self, object: Json<'a>) -> Json<'a> {
        self.keys.iter().fold(object, |parent, key| parent.get(key))
    }

    /// Returns `manifest` with the value that `old` has in this place.
    pub fn restored<'a>(&self, arena: &'a Arena, manifest: Json<'a>, old: Json<'a>) -> Json<'a> {
        if self.find(manifest) == self.find(old) { manifest } else { copied(arena, &self.keys, manifest, old) }
    }
}

fn copied<'a>(arena: &'a Arena, keys: &[String], into: Json<'a>, from: Json<'a>) -> Json<'a> {
    let Some((key, rest)) = keys.split_first() else { return from };
    arena.with(into, arena.text(key), copied(arena, rest, into.get(key), from.get(key)))
}

fn argo_rule_matches(rule: &Value, object: &Object) -> bool {
    let stated = |key| rule[key].as_str().unwrap_or_default();
    glob::matches(stated("group"), &object.group)
        && glob::matches(stated("kind"), &object.kind)
        && ["", &object.name].contains(&stated("name"))
        && ["", &object.namespace].contains(&stated("namespace"))
}

/// A target's members are regular expressions. One that is more than a plain name is taken to match, as are selectors.
fn flux_target_may_match(target: &Value, object: &Object) -> bool {
    let members =
        [("group", &object.group), ("kind", &object.kind), ("name", &object.name), ("namespace", &object.namespace)];
    members.into_iter().all(|(key, actual)| {
        let stated = target[key].as_str().unwrap_or_default();
        stated.is_empty() || stated == actual || stated.contains(|c: char| !c.is_alphanumeric() && !"-.".contains(c))
    })
}
