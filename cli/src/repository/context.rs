//! Gives a unit the CRDs, the storage classes and the autoscalers of the units beside it.

use std::collections::HashSet;

use serde_json::Value;
use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::units::{Definition, Fields, Kind};

use super::case::Case;
use super::estate::Estate;
use super::judge::Judge;
use super::references::Reference;
use super::shared_crds::{defined_by, is_custom};
use crate::input::{Input, Object};

const AUTOSCALERS: [&str; 2] = ["HorizontalPodAutoscaler", "ScaledObject"];

/// The autoscalers that other units have for a unit's workloads, on each side.
#[derive(Default)]
pub struct Autoscalers {
    pub old: Vec<Object>,
    pub new: Vec<Object>,
}

/// The autoscalers in a unit's cluster that name one of these workloads. A chart's templates are not searched.
fn autoscalers_of(estate: &Estate<'_>, index: usize, workloads: &[&Object]) -> Vec<Object> {
    let unit = &estate.units[index];
    let may_have = |other: &usize| {
        let theirs = &estate.units[*other];
        let has_one = || {
            estate
                .recipe(*other)
                .manifests()
                .any(|file| AUTOSCALERS.iter().any(|kind| !estate.checkout.written_in(file, kind).is_empty()))
        };
        *other != index
            && !theirs.is(Kind::HelmRelease)
            && (&theirs.root, theirs.cluster()) == (&unit.root, unit.cluster())
            && has_one()
            && workloads.iter().any(|workload| estate.may_name(*other, &workload.name))
    };
    let is_for_one = |scaler: &&Object| {
        let target = || {
            serde_json::from_str::<Value>(&scaler.json).unwrap_or_default().text("spec.scaleTargetRef.name").to_owned()
        };
        AUTOSCALERS.contains(&&*scaler.kind)
            && workloads.iter().any(|workload| workload.namespace == scaler.namespace && workload.name == target())
    };
    let outputs = estate.indices().filter(may_have).filter_map(|other| estate.output(other).as_ref().ok());
    outputs.flat_map(|output| output.objects()).filter(is_for_one).cloned().collect()
}

impl Judge<'_, '_> {
    pub fn autoscalers(&self, case: &Case, old: &[Object], new: &[Object]) -> Autoscalers {
        let is_workload = |object: &&Object| {
            ["Deployment", "StatefulSet"].contains(&&*object.kind) && object.json.contains("\"replicas\"")
        };
        let workloads: Vec<_> = old.iter().chain(new).filter(is_workload).collect();
        let Some(index) =
            case.pair.new.filter(|index| !workloads.is_empty() && self.change.new.units[*index].definition().is_some())
        else {
            return Autoscalers::default();
        };
        let is_foreign = |scaler: &Object| !old.iter().chain(new).any(|own| own.identity() == scaler.identity());
        let of_side =
            |(estate, index)| autoscalers_of(estate, index, &workloads).into_iter().filter(is_foreign).collect();
        Autoscalers {
            old: self.change.old_unit(case.pair).map(of_side).unwrap_or_default(),
            new: of_side((&self.change.new, index)),
        }
    }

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
