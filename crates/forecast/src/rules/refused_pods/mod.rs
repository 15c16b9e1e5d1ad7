//! `refused-pods` in manifests: a name without room, a template that makes no valid pod, and Pod Security.

mod claim;
pub mod doubt;
mod enforcement;
mod security;
pub mod template;
mod tenants;
mod workload;

use write_guard_policy::rules::refused_pods::NameFault;
use write_guard_server::validation::{Cause, Violation};
use write_guard_validate::pod_security::Template;
use write_guard_value::path::Path;

use self::claim::submit;
use self::enforcement::Enforcement;
use self::workload::{Workload, is_controlled};
use crate::appliers::plan::Upgrade;
use crate::inspection::Inspection;
use crate::ledger::{Ledger, Scope};

/// Judges a workload, a Pod or a Namespace. `upgrade` is `None` unless OLD has the object too.
pub fn report<'r, 'a>(inspection: &Inspection<'r, 'a>, upgrade: Option<&Upgrade<'a>>, ledger: &mut Ledger<'r, 'a>) {
    let Inspection { object, side, .. } = *inspection;
    if object.is_namespace() {
        return inspection.report(ledger, |report| tenants::report(report, inspection));
    }
    let Some(template) = Template::of(&object.group, &object.kind, side.object) else { return };
    // Its owner is reported in its place.
    if side.is_stored && is_controlled(side.object) {
        return;
    }
    let releases = inspection.settings().versions;
    let name = NameFault::of(&inspection.create(), releases);
    let unfit = template::refused_only_in_pods(inspection.defaults.arena, &template, side.object);
    let enforcement = Enforcement::of(inspection, &object.namespace);
    let forbidden =
        enforcement.as_ref().map(|found| security::forbidden(found.policy, &template, releases)).unwrap_or_default();
    if name.is_none() && unfit.is_empty() && forbidden.is_empty() {
        return;
    }
    let Some(workload) = Workload::of(inspection, upgrade) else { return };
    inspection.report(ledger, |report| {
        if let Some(NameFault { place, certainty, words }) = name {
            let violation = Violation::new(Cause::Value, &Path::of(place), side.object.at(place), "");
            submit(report, &violation, side.object, certainty, workload.doubt(), || words);
        }
        for violation in &unfit {
            template::report(report, violation, side.object, workload.doubt(), releases);
        }
    });
    if let Some(enforcement) = enforcement.filter(|_| !forbidden.is_empty()) {
        ledger.pass(inspection.cursor(workload.after), Scope::default(), |pass| {
            pass.report(|report| security::report(report, inspection, &workload, &enforcement, &forbidden));
        });
    }
}
