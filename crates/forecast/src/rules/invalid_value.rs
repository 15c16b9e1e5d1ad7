//! `invalid-value`: a value that the server refuses whatever is stored.

use std::collections::HashSet;

use write_guard_policy::claim::{Claim, Evidence};
use write_guard_policy::finding::Certainty;
use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rule::{Action, NOT_CHECKED};
use write_guard_policy::rules::invalid_value::RULE;
use write_guard_server::crd::{self, Definition};
use write_guard_server::kinds;
use write_guard_server::shape::GoStruct;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_server::write::{Operation, Write};
use write_guard_validate::{self as validate, Edit, served};
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use super::refused_pods::doubt::ALREADY_DEPLOYED;
use super::refused_pods::template;
use super::wording::what_and_why;

/// What the server's validation has against one write. What that means depends on the deployment, so the caller
/// chooses how it is reported.
pub struct InvalidValues<'a> {
    write: Write<'a>,
    releases: Versions,
    violations: Vec<Violation<'a>>,
    /// The faults of a StatefulSet that some releases store, and for which it then gets no pod.
    podless: Vec<Violation<'a>>,
}

/// What it means that the server would refuse a value.
#[derive(Clone, Copy)]
enum Consequence<'c, 'a> {
    /// The deployment fails.
    Failure,
    /// Only a fresh install would fail. The function tells which paths another rule has reported.
    OnFreshInstall(&'c dyn Fn(&Path<'a>) -> bool),
}

impl<'a> InvalidValues<'a> {
    /// Validates a create or an update, unless the report's settings have the rule off. `is_stored` says that the
    /// object comes from a server, which has put things there that a new object must not have.
    pub fn of(review: &Review<'_, 'a>, report: &Report<'_, 'a>, is_stored: bool) -> Self {
        let write = review.write;
        let mut found =
            Self { write: *write, releases: review.settings.versions, violations: Vec::new(), podless: Vec::new() };
        if report.is_on(&RULE) {
            let violations = if review.is_custom { of_custom(review) } else { of_built_in(review, is_stored) };
            found.violations = violations.unwrap_or_default();
            found.podless = template::take_podless(review, report, &mut found.violations);
        }
        found
    }

    /// The paths for which every release in question refuses the write.
    pub fn refused_paths(&self, report: &Report<'_, 'a>) -> Vec<Path<'a>> {
        let refused = self.violations.iter().filter(|violation| is_refused(violation, self.releases));
        refused.map(|violation| violation.path.clone()).filter(|path| is_on_at(report, path)).collect()
    }

    /// Takes out the certain refusals at some paths, for another rule to report.
    pub fn take_refused(
        &mut self,
        report: &Report<'_, 'a>,
        is_taken: impl Fn(&Path<'a>) -> bool,
    ) -> Vec<Violation<'a>> {
        let releases = self.releases;
        let taken = self.violations.extract_if(.., |violation| {
            is_refused(violation, releases) && is_on_at(report, &violation.path) && is_taken(&violation.path)
        });
        taken.collect()
    }

    /// Reports them as what stops the deployment.
    pub fn report(&self, report: &mut Report<'_, 'a>) {
        self.report_as(report, Consequence::Failure);
    }

    /// Notes them for an object that exists already, whose update does not fail for them.
    pub fn report_for_fresh_install(&self, report: &mut Report<'_, 'a>, is_reported: impl Fn(&Path<'a>) -> bool) {
        self.report_as(report, Consequence::OnFreshInstall(&is_reported));
    }

    fn report_as(&self, report: &mut Report<'_, 'a>, consequence: Consequence<'_, 'a>) {
        let (certainty, lead) = match consequence {
            Consequence::Failure => (Certainty::Certain, ""),
            Consequence::OnFreshInstall(_) => (Certainty::Possible, "on a fresh install, "),
        };
        let is_reported =
            |path: &Path<'a>| matches!(consequence, Consequence::OnFreshInstall(is_reported) if is_reported(path));
        for violation in &self.violations {
            let Violation { path, demand, releases, .. } = violation;
            let kind = report.kind;
            let remedy = || validate::remedy(kind, violation);
            let claim = Claim::certain(&RULE, path).on(evidence(violation, self.write.new));
            if violation.cause == Cause::Unknown {
                let claim = Claim { rule: &NOT_CHECKED, ..claim };
                report.submit(claim, || (format!("at {path}, {demand}"), remedy()));
            } else if violation.cause == Cause::ByDefault {
                let problem = || format!("with its default flags, {}", problem(kind, violation));
                report.submit(Claim { certainty: Certainty::Possible, ..claim }, || (problem(), remedy()));
            } else if releases.include(self.releases) {
                if !is_reported(path) {
                    report.submit(Claim { certainty, ..claim }, || {
                        (format!("{lead}{}", problem(kind, violation)), remedy())
                    });
                }
            } else if releases.meet(self.releases) {
                let problem = || format!("Kubernetes {releases} will refuse {}", what_and_why(kind, violation));
                report.submit(Claim { certainty: Certainty::Possible, ..claim }, || (problem(), remedy()));
            }
        }
        let doubt = (certainty == Certainty::Possible).then_some(ALREADY_DEPLOYED);
        for fault in &self.podless {
            template::report(report, fault, self.write.new, doubt, self.releases);
        }
    }
}

fn is_refused(violation: &Violation<'_>, releases: Versions) -> bool {
    violation.cause.is_certain() && violation.releases.include(releases)
}

fn is_on_at(report: &Report<'_, '_>, path: &Path<'_>) -> bool {
    report.actions.at(&RULE, path) != Action::Off
}

/// `object` is the one that was validated.
pub fn evidence<'v, 'a>(violation: &'v Violation<'a>, object: Json<'a>) -> Evidence<'v, 'a> {
    let awaits_substitution = validate::awaits_substitution(violation, object);
    Evidence::Invalid { value: violation.value, also_reads: &violation.also_reads, awaits_substitution }
}

/// Says that the server refuses a value in an object of this kind, and why.
pub fn problem(kind: &str, violation: &Violation<'_>) -> String {
    format!("the server will refuse {}", what_and_why(kind, violation))
}

fn of_custom<'a>(review: &Review<'_, 'a>) -> Option<Vec<Violation<'a>>> {
    let write = review.write;
    let crd = crd::defining(review.given_crds, write)?;
    let edit = if write.operation == Operation::Update { Edit::From(write.old) } else { Edit::Create };
    let mut found = validate::of_custom(review.arena, Definition::new(crd, write.version)?, edit, write.new);
    found.extend(validate::of_namespace(write.new).filter(|_| crd.at("spec.scope").text() == "Namespaced"));
    Some(found)
}

fn of_built_in<'a>(review: &Review<'_, 'a>, is_stored: bool) -> Option<Vec<Violation<'a>>> {
    let write = review.write;
    let resource = served::resource(write, review.settings.versions)?;
    let is_update = write.operation == Operation::Update;
    let stored = if is_stored && !is_update { write.new } else { write.old };
    let faults = |object| {
        let mut found = validate::of_built_in(resource, object, stored);
        found.extend(
            (resource.kind == "Namespace").then(|| validate::pod_security::of_labels(object)).into_iter().flatten(),
        );
        found
    };
    let mut found = faults(write.new);
    found.extend(validate::of_namespace(write.new).filter(|_| resource.is_namespaced));
    if is_update && !found.is_empty() {
        // The server lets most stored values stand that it would not accept as new ones, even at another index.
        let identity =
            |found: &Violation<'a>| (found.path.keys().collect::<Vec<_>>(), found.value, found.demand.clone());
        let standing: HashSet<_> = faults(stored).iter().map(identity).collect();
        let is_undecodable = |new: &Violation<'a>| new.cause.is_of_type() && !new.path.is_under("status");
        // It also puts back what this endpoint does not store, before it validates anything.
        let endpoint = kinds::of(write).and_then(|kind| kind.endpoint("", review.settings.versions));
        let is_kept = |new: &Violation<'a>| endpoint.is_none_or(|endpoint| endpoint.stores_change(write, &new.path));
        found.retain(|new| is_undecodable(new) || is_kept(new) && !standing.contains(&identity(new)));
    }
    if resource.shape().go_struct() == GoStruct::ApiextensionsV1CustomResourceDefinition {
        found.extend(validate::of_crd(review.arena, review.settings.versions, write.new, write.old));
    }
    Some(found)
}
