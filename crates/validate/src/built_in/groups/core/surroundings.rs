//! What the checks of a container need to know of its pod.

use std::collections::HashMap;

use write_guard_server::shape::GoStruct;
use write_guard_value::json::Json;

use crate::built_in::site::{Names, Site, names_in};

/// Runs a check on each container and init container of the pod spec that is the site.
pub(super) fn each_container<'a>(spec: &mut Site<'_, 'a>, mut check: impl FnMut(&mut Site<'_, 'a>)) {
    spec.each("initContainers", &mut check);
    spec.each("containers", &mut check);
}

/// What a container may refer to in its pod.
pub(super) struct Surroundings<'a> {
    pub spec: Json<'a>,
    /// The volumes by name, with one for each of a StatefulSet's claim templates.
    pub volumes: HashMap<&'a str, Json<'a>>,
    pub volume_names: Names<'a>,
    pub claim_names: Names<'a>,
}

impl<'a> Surroundings<'a> {
    pub fn of(spec: &Site<'_, 'a>) -> Self {
        let claim = Json::Map(&[("persistentVolumeClaim", Json::Map(&[]))]);
        let stated = spec.get("volumes");
        let mut volumes: HashMap<_, _> = names_in(stated).zip(stated.items().iter().copied()).collect();
        if spec.root.go_struct == GoStruct::AppsV1StatefulSet {
            let templates = spec.root.object.at("spec.volumeClaimTemplates").items();
            volumes.extend(templates.iter().map(|template| (template.at("metadata.name").text(), claim)));
        }
        let (volume_names, claim_names) =
            (volumes.keys().copied().collect(), names_in(spec.get("resourceClaims")).collect());
        Self { spec: spec.value, volumes, volume_names, claim_names }
    }
}
