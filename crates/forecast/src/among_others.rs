//! The checks of a new object that look at the other objects of its deployment.

use std::ptr;

use write_guard_policy::report::Report;

use crate::appliers::decide;
use crate::appliers::plan::{Plan, Upgrade};
use crate::inspection::Inspection;
use crate::rules::colliding_objects::replicas::Workload;
use crate::rules::colliding_objects::{aggregated_role, name, node_port};
use crate::rules::{release_size, retired_deployer};

/// `upgrade` is `None` unless OLD has the object too.
pub fn report<'a>(report: &mut Report<'_, 'a>, inspection: &Inspection<'_, 'a>, upgrade: Option<&Upgrade<'a>>) {
    let Inspection { deployment, object, side: new, .. } = *inspection;
    if deployment.largest_in_release.is_some_and(|largest| ptr::eq(largest, object)) {
        release_size::report(report, &deployment.inputs);
    }
    if new.is_stored || deployment.neighbours.is_overwritten(object) {
        return;
    }
    let (old, method) = (upgrade.map(|upgrade| upgrade.old), inspection.occasion.method());
    name::report(report, deployment, object, method);
    if upgrade.is_some_and(|upgrade| matches!(decide::plan(upgrade), Plan::Leave)) {
        return;
    }
    node_port::report(report, deployment, object, new.object);
    if let Some(old) = old {
        retired_deployer::report_retargeted(report, object, [old.object, new.object]);
    }
    // What is created only once is never put back.
    if !object.is_hook && !decide::is_only_created(deployment.inputs.tool, new) {
        aggregated_role::report(report, deployment, object, new, old, method);
        let crd = inspection.crds.first().copied().unwrap_or_default();
        Workload { deployment, object, new, old, method }.report_stated(report, crd);
    }
}
