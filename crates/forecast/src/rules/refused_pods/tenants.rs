//! Reports a Namespace that begins to forbid the pods of workloads which the deployment does not have.

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Certainty;
use write_guard_policy::report::Report;
use write_guard_policy::rules::refused_pods::RULE;
use write_guard_server::validation::{Cause, Violation};
use write_guard_validate::pod_security::{ENFORCE, Template};
use write_guard_value::path::{Path, Step};

use super::doubt::is_idle;
use super::enforcement::Enforcement;
use super::security::forbidden;
use super::workload::is_controlled;
use crate::appliers::decide;
use crate::appliers::plan::{Fate, Side};
use crate::inspection::Inspection;
use crate::namespaces::Tenant;
use crate::object::Object;
use crate::rules::wording::what_and_why;

const NAMES_SHOWN: usize = 5;

/// A workload whose pods the old policy allows, at least in this respect.
struct Harmed<'a> {
    object: &'a Object,
    violation: Violation<'a>,
    is_certain: bool,
}

pub(super) fn report<'a>(report: &mut Report<'_, 'a>, inspection: &Inspection<'_, 'a>) {
    let Some(known) = inspection.deployment.pod_security.get(&inspection.object.name) else { return };
    let Some(enforcement) = Enforcement::after(inspection, known.before, inspection.object) else { return };
    if enforcement.policy == enforcement.before || enforcement.has_placeholder {
        return;
    }
    let mut harmed: Vec<_> = known.tenants.iter().filter_map(|tenant| harm(inspection, enforcement, tenant)).collect();
    let is_certain = harmed.iter().any(|harmed| harmed.is_certain);
    harmed.retain(|harmed| harmed.is_certain == is_certain);
    let Some(first) = harmed.first() else { return };
    let path = Path::of("metadata.labels").join(&[Step::Key(ENFORCE)]);
    let certainty = if is_certain { Certainty::Certain } else { Certainty::Possible };
    report.submit(Claim { certainty, ..Claim::certain(&RULE, &path) }, || {
        let title = |harmed: &Harmed<'_>| format!("{} {}", harmed.object.kind, harmed.object.name);
        let mut names = harmed.iter().take(NAMES_SHOWN).map(title).collect::<Vec<_>>().join(", ");
        if harmed.len() > NAMES_SHOWN {
            names += &format!(" and {} more", harmed.len() - NAMES_SHOWN);
        }
        let problem = format!(
            "it will enforce {}, so the server {} refuse the next pods of {names}; {} has {}",
            enforcement.policy,
            if is_certain { "will" } else { "may" },
            first.object.name,
            what_and_why(&first.object.kind, &first.violation)
        );
        (
            problem,
            "Correct those workloads first. Until then, name the level only in pod-security.kubernetes.io/warn.".into(),
        )
    });
}

fn harm<'a>(inspection: &Inspection<'_, 'a>, enforcement: Enforcement, tenant: &Tenant<'a>) -> Option<Harmed<'a>> {
    let Inspection { defaults, deployment, .. } = *inspection;
    let (object, releases) = (tenant.object, inspection.settings().versions);
    let side = Side::of(defaults.arena, object, None);
    if matches!(&*object.kind, "Pod" | "Job") || is_controlled(side.object) {
        return None;
    }
    let fate = || decide::fate(deployment.inputs.tool, side, deployment.previous_of(defaults.arena, object));
    let stays = match tenant.is_in_old.then(fate) {
        Some(Fate::Deleted) => return None,
        Some(Fate::Undecided) => false,
        // Whoever takes a manifest out means the object to go, whether or not a tool is known to prune it.
        Some(Fate::Untouched) => side.is_stored,
        Some(Fate::Exempt) | None => true,
    };
    let template = Template::of(&object.group, &object.kind, side.object)?;
    let known = forbidden(enforcement.before, &template, releases);
    let is_sure = |violation: &Violation<'a>| {
        violation.releases.include(releases)
            && !(enforcement.fills_in && violation.cause == Cause::Missing)
            && !write_guard_validate::awaits_substitution(violation, side.object)
    };
    let mut news = forbidden(enforcement.policy, &template, releases);
    news.retain(|violation| !known.iter().any(|old| old.path == violation.path));
    let violation = news.into_iter().min_by_key(|violation| !is_sure(violation))?;
    let is_certain = stays && enforcement.doubt.is_none() && !is_idle(side.object) && is_sure(&violation);
    Some(Harmed { object, violation, is_certain })
}
