//! Finds an object that a unit refers to, such as a chart's source or a ConfigMap, in whichever unit deploys it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use write_guard_forecast::units::{Fields, Kind};

use super::checkout::may_be_same_namespace;
use super::estate::{Estate, PARENT_KINDS};
use super::output::Rendered;
use super::recipe::Consulted;
use super::words::may_become;
use crate::input::files;

pub struct Reference<'r> {
    pub kind: &'r str,
    pub namespace: &'r str,
    pub name: &'r str,
}

impl<'e> Estate<'e> {
    /// Looks in the units of the asking unit's cluster, and then in those whose cluster is not known. `rendering` is
    /// [`Estate::output`] or [`Estate::bare`].
    pub fn find(
        &self,
        asking: usize,
        wanted: &Reference<'_>,
        rendering: for<'s> fn(&'s Self, usize) -> &'s Rendered,
    ) -> Option<Consulted> {
        let in_unit = |unit: usize| {
            let mut objects = rendering(self, unit).as_ref().ok()?.objects().iter();
            let object = objects.find(|object| {
                (&*object.kind, &*object.name) == (wanted.kind, wanted.name)
                    && may_be_same_namespace(&object.namespace, wanted.namespace)
            })?;
            Some(Consulted { unit, object: serde_json::from_str(&object.json).ok()? })
        };
        let asker = &self.units[asking];
        if let Some(found) = asker.parent.and_then(in_unit) {
            return Some(found);
        }
        let providers = self.providers(wanted);
        let reachable = providers.iter().copied().filter(|unit| self.units[*unit].cluster() == asker.home);
        let (near, far): (Vec<_>, Vec<_>) = reachable.partition(|unit| self.units[*unit].root == asker.root);
        near.into_iter().find_map(in_unit).or_else(|| {
            let is_cluster = |unit: usize| {
                self.units
                    .iter()
                    .any(|other| other.root == self.units[unit].root && PARENT_KINDS.iter().any(|kind| other.is(*kind)))
            };
            let is_asker_in_cluster = is_cluster(asking);
            let mut found =
                far.into_iter().filter(|unit| !is_asker_in_cluster || !is_cluster(*unit)).filter_map(in_unit);
            let first = found.next()?;
            let content = |found: &Consulted| ["spec", "data", "stringData"].map(|key| found.object.at(key).clone());
            found.all(|other| content(&other) == content(&first)).then_some(first)
        })
    }

    /// The units whose files may have an object. A chart's templates are not searched.
    pub fn providers(&self, wanted: &Reference<'_>) -> Arc<[usize]> {
        self.providers.get((wanted.kind.into(), wanted.name.into(), self.units.len()), || {
            let generator = match wanted.kind {
                "ConfigMap" => Some("configMapGenerator"),
                "Secret" => Some("secretGenerator"),
                _ => None,
            };
            let may_have = |index: &usize| {
                let recipe = self.recipe(*index);
                let mut written = recipe.manifests().flat_map(|file| self.checkout.written_in(file, wanted.kind));
                let generated = |file: &&std::path::Path, generator| {
                    let kustomizations = self.checkout.tree.documents(file).unwrap_or_default();
                    let mut entries = kustomizations.iter().flat_map(|kustomization| kustomization.items(generator));
                    entries.any(|entry| may_become(entry.text("name"), wanted.name))
                };
                written.any(|object| may_become(&object.name, wanted.name))
                    || generator.is_some_and(|generator| {
                        self.words(*index).has(generator)
                            && recipe.origins().iter().any(|file| generated(file, generator))
                    })
            };
            self.indices().filter(|index| !self.units[*index].is(Kind::HelmRelease)).filter(may_have).collect()
        })
    }
}

/// The keys of a ConfigMap or a Secret, each with its text unless that is encrypted.
pub fn data_of(object: &Value) -> Vec<(&str, Option<String>)> {
    let members = |key| object.at(key).as_object().into_iter().flatten();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let decoded = |value: &Value| match object.text("kind") {
        "Secret" => {
            BASE64_STANDARD.decode(text(value).replace(char::is_whitespace, "")).ok().map(|bytes| files::decode(&bytes))
        }
        _ => Some(text(value)),
    };
    let all = members("data")
        .map(|(key, value)| (key, decoded(value)))
        .chain(members("stringData").map(|(key, value)| (key, Some(text(value)))));
    all.map(|(key, text)| (key.as_str(), text.filter(|text| !text.contains("ENC[")))).collect()
}
