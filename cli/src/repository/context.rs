//! Gives a unit the CRDs and the storage classes of the units beside it.

use std::collections::HashSet;

use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::units::Definition;

use super::estate::Estate;
use super::judge::Judge;
use super::neighbours::{defined_by, is_custom};
use super::references::Reference;
use crate::input::{Input, Object};

impl Judge<'_, '_> {
    /// The given CRDs, with those that other units have for these objects. Of several, the nearest unit's counts.
    pub fn installed(&self, index: usize, objects: &[Object]) -> Catalog {
        let estate = &self.change.new;
        let own =
            estate.recipe(index).origins().first().map_or(estate.units[index].root.clone(), |file| file.to_path_buf());
        let nearness = |(other, _): &&(usize, &Object)| {
            let theirs = estate.recipe(*other).origins();
            let shared =
                theirs.first().map_or(0, |file| file.iter().zip(&own).take_while(|(one, other)| one == other).count());
            (
                estate.units[*other].root == estate.units[index].root,
                estate.units[*other].definition().is_some(),
                shared,
                std::cmp::Reverse(*other),
            )
        };
        let mut catalog = self.given.clone();
        let kinds: HashSet<_> = objects
            .iter()
            .filter(|object| is_custom(object))
            .map(|object| [object.group.clone(), object.kind.clone()])
            .collect();
        for (kind, owners) in kinds
            .iter()
            .filter_map(|kind| self.crds.get_key_value(kind))
            .filter(|(_, owners)| owners.iter().all(|(owner, _)| *owner != index))
        {
            let Some(&(owner, crd)) =
                owners.iter().filter(|(owner, _)| self.change.may_share_cluster(*owner, index)).max_by_key(nearness)
            else {
                continue;
            };
            let stays = crd.is_from_crds_folder()
                && estate.units[owner].definition().is_some_and(Definition::leaves_crds_folder);
            let before =
                self.cases.iter().find(|case| stays && case.pair.new == Some(owner)).and_then(|case| case.old.as_ref());
            let before = before.and_then(|old| {
                old.objects().iter().find(|old| old.is_crd() && defined_by(old).as_ref() == Some(kind))
            });
            catalog.add_from([&before.unwrap_or(crd).model]);
        }
        catalog
    }

    /// The storage classes that other units have for these objects' claims.
    pub fn storage_classes(&self, index: usize, objects: &[Object]) -> Input {
        let claims =
            objects.iter().filter(|object| object.kind == "PersistentVolumeClaim" && self.change.old.is_some());
        let class_of = |claim: &Object| {
            Some(
                serde_json::from_str::<serde_json::Value>(&claim.json)
                    .ok()?
                    .pointer("/spec/storageClassName")?
                    .as_str()?
                    .to_owned(),
            )
        };
        let found = claims.filter_map(class_of).collect::<HashSet<_>>().into_iter().filter_map(|name| {
            self.change.new.find(index, &Reference { kind: "StorageClass", namespace: "", name: &name }, Estate::output)
        });
        Input::from_texts("", found.map(|found| found.object.to_string()).collect())
    }
}
