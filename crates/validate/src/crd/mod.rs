//! Validates the schemas in a CRD, and what depends on them. Its other fields are checked like those of any built-in
//! kind.

mod bounds;
mod costs;
mod defaults;
mod field_path;
mod keywords;
mod lists;
mod node;
mod rules;
mod structure;
mod walk;

use rustc_hash::{FxHashMap, FxHashSet};
use write_guard_server::crd_changes::{CrdUpgrade, prunes};
use write_guard_server::origin::Origin;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use self::costs::Costs;
use self::node::{Finding, Node, Sort};
use self::walk::Walk;

/// Finds what the server refuses in the schemas of a CRD. `stored` is the CRD that it replaces, or `Null`. On an update
/// it leaves out what the server lets stand, and what `breaking-crd` reports. Costs are estimated only for
/// `releases`.
pub fn of_crd<'a>(arena: &'a Arena, releases: Versions, crd: Json<'a>, stored: Json<'a>) -> Vec<Violation<'a>> {
    // Only a CRD from before apiextensions.k8s.io/v1 can be stored so, and its schemas need not be structural.
    if !prunes(stored) && !prunes(crd) {
        return Vec::new();
    }
    let mut found = findings(arena, releases, crd, stored);
    if stored.is_set() && !found.is_empty() {
        let stored_sorts: FxHashSet<_> =
            findings(arena, releases, stored, Json::Null).iter().map(|found| found.sort).collect();
        let upgrade = CrdUpgrade { old: stored, new: crd, origin: Origin::Forecast };
        let breaking: FxHashSet<_> = upgrade.refusals(arena).iter().map(|change| upgrade.place(change)).collect();
        found.retain(|Finding { violation, sort, node_depth }| {
            let node = Path(violation.path.0.iter().take(*node_depth).copied().collect());
            !(sort.may_stand() && stored_sorts.contains(sort) || sort.is_breaking() && breaking.contains(&node))
        });
    }
    found.into_iter().map(|found| found.violation).collect()
}

fn findings<'a>(arena: &'a Arena, releases: Versions, crd: Json<'a>, stored: Json<'a>) -> Vec<Finding<'a>> {
    let versions = crd.at("spec.versions");
    let stored_versions: FxHashMap<_, _> =
        stored.at("spec.versions").items().iter().map(|version| (version.get("name").text(), *version)).collect();
    let (mut path, mut found) = (Path::of("spec.versions"), Vec::new());
    let mut all = Node { path: &mut path, value: versions, found: &mut found };
    storage(&mut all);
    field_path::selectable_fields_across(&mut all);
    let mut last_sound = Json::Null;
    for (index, &version) in versions.items().iter().enumerate() {
        let before = stored_versions.get(version.get("name").text()).copied().unwrap_or_default();
        let [schema, old_schema] = [version, before].map(|version| version.at("schema.openAPIV3Schema"));
        if !schema.is_map() {
            continue;
        }
        all.within(&[Step::Index(index)], version, |version| {
            field_path::selectable_fields(version, schema);
            let has_status = version.get("subresources").get("status").is_set();
            version.within(&[Step::Key("schema"), Step::Key("openAPIV3Schema")], schema, |root| {
                if has_status {
                    structure::root_with_status(root);
                }
                // The server has accepted an unchanged schema before, and does not hold its cost against it now.
                if schema != old_schema && schema != last_sound {
                    let start = root.found.len();
                    Walk::new(arena, stored, Costs::under(root.path, releases)).root(root);
                    last_sound = if root.found.len() == start { schema } else { last_sound };
                }
            });
        });
    }
    found
}

fn storage(versions: &mut Node<'_, '_>) {
    if versions.value.items().iter().filter(|version| version.get("storage").is_true()).count() != 1 {
        let violation =
            Violation::new(Cause::Value, versions.path, Json::Null, "exactly one must be the storage version");
        versions.report(Sort::Breaking, violation.advising("Set storage: true on one version."));
    }
}
