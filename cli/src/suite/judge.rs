//! Puts a suite's writes to the rules.

use serde_json::{Value, json};
use write_guard_policy::internal::review::context::Review;
use write_guard_policy::internal::review::findings::{Detail, Report};
use write_guard_policy::internal::review::lookup::{Parts, Surroundings};
use write_guard_policy::internal::review::rule::{Action, Strictness};
use write_guard_policy::internal::review::rules::{self, pruned_field};
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::review::{run, undeclared};
use write_guard_policy::internal::server::ownership;
use write_guard_policy::internal::server::write::{Operation, Write};
use write_guard_policy::internal::value::json::{Arena, Json};
use write_guard_policy::internal::value::path::Path;

use super::flights::Flight;
use super::proxy::Stored;
use super::pruned;
use super::tally::{Sighting, Verdict};

/// How a write came to the server.
#[derive(Clone, Copy, PartialEq)]
pub enum Route<'r> {
    /// With the client's name as a field manager, unless several are writing to the object at once.
    Proxy(Option<&'r str>),
    /// Past the proxy, as from an operator that runs in the cluster.
    Direct,
    /// From Kubernetes itself, which is held only to what the policy would report.
    ControlPlane,
}

pub struct Judge {
    given: Value,
    /// With the opt-in rules on too. Correct controllers do what those report, so they give notes.
    with_every_rule: Value,
}

fn settings<'a>(arena: &'a Arena, valid: &Value) -> Settings<'a> {
    Settings::read(arena.copy(valid)).unwrap_or_default()
}

impl Judge {
    /// `release` is the server's, if it is a supported one.
    pub fn new(settings: &Value, release: Option<String>) -> Self {
        let mut given = settings.clone();
        if given["kubernetesVersion"].is_null()
            && let Some(release) = release
        {
            given["kubernetesVersion"] = release.into();
        }
        let mut with_every_rule = given.clone();
        for rule in rules::ALL.iter().filter(|rule| rule.strictness == Strictness::OptIn) {
            if given["preset"] != "none" && given["rules"][rule.id].is_null() {
                with_every_rule["rules"][rule.id] = "warn".into();
            }
        }
        Self { given, with_every_rule }
    }

    /// What the rules make of a write as admission sees it.
    pub fn admitted<'a>(
        &self,
        arena: &'a Arena,
        write: &Write<'a>,
        route: Route<'_>,
        host: &dyn Surroundings,
    ) -> Verdict {
        let mut write = *write;
        // `managedFields` do not always tell the writer, and never when it only removes.
        if let Route::Proxy(Some(manager)) = route {
            let options = arena.with(write.request.get("options"), "fieldManager", Json::Text(arena.text(manager)));
            write.request = arena.with(write.request, "options", options);
        }
        let is_suites = route != Route::ControlPlane;
        let mut in_force = settings(arena, if is_suites { &self.with_every_rule } else { &self.given });
        in_force.is_test_suite = is_suites;
        let review = Review::new(arena, &write, &in_force, host);
        let mut report = run::review(&review, Detail::EVERYTHING);

        for finding in report.findings.iter_mut().filter(|finding| finding.rule.strictness == Strictness::OptIn) {
            let given = settings(arena, &self.given);
            let action =
                Report::new(&given, &write, report.kind, Detail::EVERYTHING).actions.at(finding.rule, &finding.path);
            finding.is_note |= action == Action::Off;
        }
        for finding in report.findings.iter_mut().filter(|finding| finding.action == Action::Repair) {
            // The rule's own words say that it has been restored.
            finding.remedy = "Patch only status, or send the resourceVersion that was read.".into();
        }
        // A typed client seldom sends what a built-in kind lacks, so there the doubt would be noise.
        if route == Route::Direct && review.is_custom && write.operation != Operation::Delete {
            let remedy = "Run it with that KUBECONFIG, or have it send fieldValidation=Strict.";
            unseen_pruning(&mut report, "this writer does not use the KUBECONFIG that the suite was given", remedy);
        }
        verdict(report, &write, ownership::writer(&write), is_suites)
    }

    /// What the server's answer adds. `admitted` is the request that the webhook got, if it got one.
    pub fn answered(
        &self,
        flight: &Flight,
        admitted: Option<Value>,
        stored: &Stored,
        is_missed: bool,
        host: &dyn Surroundings,
    ) -> Verdict {
        let (arena, target) = (Arena::default(), &flight.target);
        let body = str::from_utf8(&stored.body).ok().and_then(|text| arena.read(text).ok()).unwrap_or_default();
        let request = admitted.unwrap_or_else(|| {
            let version = body.get("apiVersion").text().rsplit('/').next();
            json!({
                "kind": {"version": version, "kind": body.get("kind").as_text().unwrap_or(&target.resource)},
                "resource": {"group": target.group, "resource": target.resource},
                "namespace": target.namespace, "name": target.name,
            })
        });
        let (write, given) = (Write::from_request(arena.copy(&request)), settings(&arena, &self.given));
        let review = Review::new(&arena, &write, &given, host);
        let mut report = Report::new(&given, &write, write.kind, Detail::EVERYTHING);

        for field in stored.warnings.iter().filter_map(|warning| pruned::field_in(warning)) {
            let Some(path) = pruned::lost_path(arena.text(&field), body) else { continue };
            let root = review.definition(Parts::ALL).map_or_else(|| write.shape(), |definition| definition.shape());
            let problem = format!("the server pruned {path}, which the schema does not declare");
            report.add(&pruned_field::RULE, &path, || (problem, undeclared::remedy(root, &path)));
        }
        if stored.hides_pruning {
            unseen_pruning(&mut report, "this writer sends fieldValidation=Ignore", "Have it send Warn, the default.");
        }
        if stored.may_lack_warnings() {
            let remedy = "Mend those that it has named, and run the suite again.";
            unseen_pruning(&mut report, "the server names only the first of so many", remedy);
        }
        if is_missed {
            let problem = "no rule but pruned-field ran, as the server did not call the webhook";
            let remedy =
                "If the suite deletes MutatingWebhookConfigurations, have it spare the one named zz-write-guard-run-*.";
            report.not_checked(&Path::default(), || (problem.into(), remedy.into()));
        }
        verdict(report, &write, Some(&target.manager), is_missed)
    }
}

fn unseen_pruning(report: &mut Report<'_, '_>, cause: &str, remedy: &str) {
    if report.actions.anywhere(&pruned_field::RULE) != Action::Off {
        report.not_checked(&Path::default(), || (format!("pruned fields cannot be seen, as {cause}"), remedy.into()));
    }
}

fn verdict<'a>(report: Report<'_, 'a>, write: &Write<'a>, manager: Option<&str>, is_counted: bool) -> Verdict {
    let sightings = report.findings.into_iter().map(|finding| Sighting::new(finding, write, manager)).collect();
    Verdict { is_counted, sightings }
}
