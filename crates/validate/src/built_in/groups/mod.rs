//! What the server demands of each Go struct, with one file for each API group.
//!
//! A group's `FIELDS` lists the constraints on single fields, and its `check_relations` checks those that involve
//! several. Members that exclude one another are in `write_guard_server::unions` instead.
//!
//! The tables cannot be generated from Kubernetes' OpenAPI, which lists required fields and enumerations that the
//! server never checks. A constraint holds in every supported release that has the field and does not drop it
//! behind a feature gate, unless it names its releases.

mod admissionregistration;
mod apiextensions;
mod apiregistration;
mod apps;
mod autoscaling;
mod batch;
mod certificates;
mod coordination;
mod core;
mod discovery;
mod events;
mod expressions;
mod flowcontrol;
mod meta;
mod networking;
mod node;
mod policy;
mod rbac;
mod resource;
mod scheduling;
mod storage;

use std::sync::LazyLock;

use super::need::{FieldTable, Need};
use super::site::Site;

/// Each group's constraints on single fields.
const FIELDS: &[FieldTable] = &[
    admissionregistration::FIELDS,
    apiextensions::FIELDS,
    apiregistration::FIELDS,
    apps::FIELDS,
    autoscaling::FIELDS,
    batch::FIELDS,
    certificates::FIELDS,
    coordination::FIELDS,
    core::affinity::FIELDS,
    core::claims::FIELDS,
    core::config::FIELDS,
    core::containers::FIELDS,
    core::environment::FIELDS,
    core::nodes::FIELDS,
    core::plugins::FIELDS,
    core::pods::FIELDS,
    core::quotas::FIELDS,
    core::security::FIELDS,
    core::services::FIELDS,
    core::volumes::FIELDS,
    discovery::FIELDS,
    events::FIELDS,
    flowcontrol::FIELDS,
    meta::FIELDS,
    networking::FIELDS,
    node::FIELDS,
    policy::FIELDS,
    rbac::FIELDS,
    resource::FIELDS,
    scheduling::FIELDS,
    storage::FIELDS,
];

/// Each group's checks of several fields together.
const RELATIONS: &[fn(&mut Site<'_, '_>)] = &[
    admissionregistration::check_relations,
    apiextensions::check_relations,
    apiregistration::check_relations,
    apps::check_relations,
    autoscaling::check_relations,
    batch::check_relations,
    certificates::check_relations,
    core::affinity::check_relations,
    core::claims::check_relations,
    core::config::check_relations,
    core::containers::check_relations,
    core::environment::check_relations,
    core::nodes::check_relations,
    core::plugins::check_relations,
    core::pod_annotations::check_relations,
    core::pods::check_relations,
    core::quotas::check_relations,
    core::security::check_relations,
    core::services::check_relations,
    core::volumes::check_relations,
    discovery::check_relations,
    events::check_relations,
    expressions::check_relations,
    flowcontrol::check_relations,
    meta::check_relations,
    networking::check_relations,
    node::check_relations,
    rbac::check_relations,
    resource::check_relations,
    scheduling::check_relations,
    storage::check_relations,
];

/// The constraints of all groups, at the index of their struct.
static NEEDS: LazyLock<Vec<Vec<(&str, Need)>>> = LazyLock::new(|| {
    let rows = || FIELDS.iter().copied().flatten().map(|&(go_struct, needs)| (go_struct as usize, needs));
    let mut all = vec![Vec::new(); rows().map(|(index, _)| index + 1).max().unwrap_or_default()];
    for (index, needs) in rows() {
        all.get_mut(index).into_iter().for_each(|own| own.extend(needs));
    }
    all
});

/// Checks the fields of one struct, but not the structs inside it.
pub(super) fn check(site: &mut Site<'_, '_>) {
    for &(key, need) in NEEDS.get(site.shape.go_struct() as usize).into_iter().flatten() {
        site.need(key, need);
    }
    for check_relations in RELATIONS {
        check_relations(site);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use write_guard_server::shape::{GoStruct, Shape, resources};

    use super::FIELDS;
    use crate::built_in::need::Need;

    fn all_structs() -> HashMap<GoStruct, Shape<'static>> {
        let mut structs = HashMap::new();
        let mut pending: Vec<_> = resources().map(|resource| resource.shape()).collect();
        while let Some(shape) = pending.pop() {
            if shape.go_struct() == GoStruct::None || structs.insert(shape.go_struct(), shape).is_none() {
                let parts = shape.fields().map(|(_, field)| field).chain([shape.items()]);
                pending.extend(parts.filter(|part| part.is_built_in()));
            }
        }
        structs
    }

    fn needs_enumeration(need: Need) -> bool {
        match need {
            Need::All(needs) => needs.iter().copied().any(needs_enumeration),
            _ => matches!(need, Need::Declared),
        }
    }

    #[test]
    fn the_tables_name_real_fields_and_enumerations() {
        let structs = all_structs();
        for (go_struct, needs) in FIELDS.iter().copied().flatten() {
            for (name, need) in *needs {
                let field = structs[go_struct].member(name).unwrap_or_else(|| panic!("{go_struct:?} has no {name}"));
                let is_enumeration = !field.allowed_values().is_empty() || !field.items().allowed_values().is_empty();
                assert!(is_enumeration || !needs_enumeration(*need), "{go_struct:?}.{name} declares no values");
            }
        }
    }
}
