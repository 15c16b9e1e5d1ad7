//! Reports what Pod Security forbids in a workload's pods.

use write_guard_policy::finding::Certainty;
use write_guard_policy::report::Report;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_validate::pod_security::{self, Policy, Template};
use write_guard_value::json::Json;

use super::claim::submit;
use super::enforcement::Enforcement;
use super::workload::{Novelty, Workload};
use crate::inspection::Inspection;
use crate::rules::wording::what_and_why;

/// What a policy forbids in any of these releases.
pub(super) fn forbidden<'a>(policy: Policy, template: &Template<'a>, releases: Versions) -> Vec<Violation<'a>> {
    let mut found = pod_security::violations(policy, template);
    found.retain(|violation| violation.releases.meet(releases));
    found
}

/// Reports those faults of the manifest that are still there once it is merged into what is stored.
pub(super) fn report<'a>(
    report: &mut Report<'_, 'a>,
    inspection: &Inspection<'_, 'a>,
    workload: &Workload<'a>,
    enforcement: &Enforcement,
    in_manifest: &[Violation<'a>],
) {
    let (object, releases) = (inspection.object, inspection.settings().versions);
    let Some(template) = Template::of(&object.group, &object.kind, workload.after) else { return };
    let Enforcement { policy, before, .. } = *enforcement;
    if enforcement.has_placeholder {
        let problem =
            format!("Pod Security is not judged, as a label of the Namespace {} holds a placeholder", object.namespace);
        return report.not_checked(&template.path, || (problem, "Fill it in first, and check the result.".into()));
    }
    let known =
        if workload.novelty == Novelty::Unchanged { forbidden(before, &template, releases) } else { Vec::new() };
    let pods = if object.kind == "Pod" { "it" } else { "its pods" };
    for violation in forbidden(policy, &template, releases) {
        if !in_manifest.iter().any(|stated| stated.demand == violation.demand) || is_in_text(&violation, workload.after)
        {
            continue;
        }
        let is_news = workload.novelty == Novelty::Unchanged && !known.iter().any(|old| old.path == violation.path);
        let filled_in =
            (enforcement.fills_in && violation.cause == Cause::Missing).then_some("unless OpenShift fills that in");
        let doubt = enforcement.doubt.or(filled_in).or(if is_news { workload.idleness } else { workload.doubt() });
        let (certainty, server) = match violation.releases.include(releases) {
            true => (Certainty::Certain, "the server".into()),
            false => (Certainty::Possible, format!("Kubernetes {}", violation.releases)),
        };
        let words = || {
            let why = what_and_why(&object.kind, &violation);
            let problem = format!("its namespace enforces {policy}, so {server} will refuse {pods} for {why}");
            (problem, violation.remedy.to_string())
        };
        submit(report, &violation, workload.after, certainty, doubt, words);
    }
}

/// Whether a setting is missing only because a text, such as a placeholder, stands for the object that would hold it.
/// `invalid-value` reports that text.
fn is_in_text<'a>(violation: &Violation<'a>, object: Json<'a>) -> bool {
    let mut outer = violation.path.clone();
    std::iter::from_fn(|| outer.0.pop().map(|_| outer.find(object))).any(|value| value.as_text().is_some())
}
