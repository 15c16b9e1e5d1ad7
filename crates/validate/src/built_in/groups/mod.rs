//! What the server demands of each Go struct, with one file for each API group.
//!
//! A group's `FIELDS` lists the constraints on single fields, and its `check_relations` checks those that involve
//! several. Members that exclude one another are in `write_guard_server::unions` instead.
//!
//! The tables cannot be generated from Kubernetes' OpenAPI, which lists required fields and enumerations that the
//! server never checks. Every supported release enforces each constraint here, wherever it validates the struct.

mod admissionregistration;
mod apiextensions;
mod apps;
mod autoscaling;
mod batch;
mod certificates;
mod core;
mod discovery;
mod flowcontrol;
mod meta;
mod networking;
mod node;
mod policy;
mod rbac;
mod scheduling;
mod storage;

use super::need::{self, FieldTable};
use super::site::Site;

pub(super) use apps::STATEFUL_SET_TEMPLATES;

/// Each group's constraints on single fields.
const FIELDS: &[FieldTable] = &[
    admissionregistration::FIELDS,
    apps::FIELDS,
    autoscaling::FIELDS,
    batch::FIELDS,
    certificates::FIELDS,
    core::FIELDS,
    discovery::FIELDS,
    flowcontrol::FIELDS,
    meta::FIELDS,
    networking::FIELDS,
    node::FIELDS,
    policy::FIELDS,
    rbac::FIELDS,
    scheduling::FIELDS,
    storage::FIELDS,
];

/// Each group's checks of several fields together.
const RELATIONS: &[fn(&mut Site<'_, '_>)] = &[
    apiextensions::check_relations,
    apps::check_relations,
    autoscaling::check_relations,
    batch::check_relations,
    core::check_relations,
    meta::check_relations,
    networking::check_relations,
    rbac::check_relations,
];

/// Checks the fields of one struct, but not the structs inside it.
pub(super) fn check(site: &mut Site<'_, '_>) {
    let go_struct = site.shape.go_struct();
    for table in FIELDS {
        let index = table.binary_search_by_key(&go_struct, |&(name, _)| name);
        if let Some((_, needs)) = index.ok().and_then(|index| table.get(index)) {
            need::check_all(needs, site.path, site.shape, site.value, site.found);
        }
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

    #[test]
    fn the_tables_are_sorted_and_name_each_struct_once() {
        let names: Vec<_> = FIELDS.iter().copied().flatten().map(|&(name, _)| name).collect();
        assert!(names.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn the_tables_name_real_fields_and_enumerations() {
        let structs = all_structs();
        for (go_struct, needs) in FIELDS.iter().copied().flatten() {
            for (name, need) in *needs {
                let field = structs[go_struct].member(name).unwrap_or_else(|| panic!("{go_struct:?} has no {name}"));
                let is_enumeration = !field.allowed_values().is_empty() || !field.items().allowed_values().is_empty();
                assert!(is_enumeration || !matches!(need, Need::Declared), "{go_struct:?}.{name} declares no values");
            }
        }
    }
}
