//! Runs the rules on a test suite's writes.

use hyper::body::Bytes;
use serde_json::json;
use write_guard_policy::lookup::{Parts, Surroundings};
use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::pruned_field;
use write_guard_policy::settings::Settings;
use write_guard_policy::subject::Subject;
use write_guard_policy::{evaluate, undeclared};
use write_guard_server::origin::Origin;
use write_guard_server::ownership;
use write_guard_server::versions::Versions;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use super::exchange::Target;
use super::history::request_in;
use super::pruned::{self, StoredWrite};
use super::tally::Verdict;

/// How a write came to the server.
#[derive(Clone, Copy, PartialEq)]
pub enum Route<'r> {
    /// Through the proxy. It holds the client's field manager, unless several clients are writing the object at once.
    Proxy(Option<&'r str>),
    /// Without the proxy, as from an operator that runs in the cluster.
    Direct,
    /// From Kubernetes itself, which is held only to what the policy would report.
    ControlPlane,
}

/// Whether the webhook saw a write that the proxy has passed on.
pub enum Admission {
    /// The webhook received this AdmissionReview.
    Seen(Bytes),
    /// The server should have called it, and did not.
    Missed,
    /// The server calls no webhook for such a write.
    NotDue,
}

/// Judges the writes to one API server.
pub struct Judge {
    settings: Settings<'static>,
}

impl Judge {
    /// `release` is the server's, if it is a supported one. A release in the settings wins over it.
    pub fn new(settings: &Settings<'static>, release: Option<Versions>) -> Self {
        let mut settings = settings.clone();
        if settings.versions == Versions::ALL {
            settings.versions = release.unwrap_or(Versions::ALL);
        }
        Self { settings }
    }

    /// Runs the rules on a write that the webhook has received.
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
        if route == Route::ControlPlane {
            write.origin = Origin::TestControlPlane;
        }
        let review = Review::new(arena, &write, &self.settings, &[], host);
        let mut report = evaluate::write(&review, None);
        // A typed client seldom sends a field that a built-in kind lacks, so only custom resources get this warning.
        if route == Route::Direct && review.is_custom && write.operation != Operation::Delete {
            let remedy = "Run it with that KUBECONFIG, or have it send fieldValidation=Strict.";
            report_unseen_pruning(
                &mut report,
                "this writer does not use the KUBECONFIG that the suite was given",
                remedy,
            );
        }
        let verdict = Verdict::new(report.into_findings(), &write, ownership::writer(&write));
        Verdict { is_counted: route != Route::ControlPlane, ..verdict }
    }

    /// Reports what only the proxy sees of a stored write: the pruned fields, and whether the webhook was skipped.
    pub fn answered(
        &self,
        target: &Target,
        admission: Admission,
        stored: &StoredWrite,
        host: &dyn Surroundings,
    ) -> Verdict {
        let arena = Arena::default();
        let is_missed = matches!(admission, Admission::Missed);
        let body = str::from_utf8(&stored.body).ok().and_then(|text| arena.read(text).ok()).unwrap_or_default();
        let request = if let Admission::Seen(review) = &admission {
            request_in(&arena, review)
        } else {
            let version = body.get("apiVersion").text().rsplit('/').next();
            arena.copy(&json!({
                "kind": {"version": version, "kind": body.get("kind").as_text().unwrap_or(&target.resource)},
                "resource": {"group": target.group, "resource": target.resource},
                "namespace": target.namespace, "name": target.name,
            }))
        };
        let write = Write::from_request(request, Origin::TestSuite);
        let review = Review::new(&arena, &write, &self.settings, &[], host);
        let mut report = Report::new(&self.settings, &Subject::of_write(&write, write.kind));

        for field in stored.warnings.iter().filter_map(|warning| pruned::field_in(warning)) {
            let Some(path) = pruned::lost_path(arena.text(&field), body) else { continue };
            let root = review.definition(Parts::ALL).map_or_else(|| write.shape(), |definition| definition.shape());
            let problem = format!("the server pruned {path}, which the schema does not declare");
            report.add(&pruned_field::RULE, &path, || (problem, undeclared::remedy(root, &path)));
        }
        if stored.hides_pruning {
            report_unseen_pruning(
                &mut report,
                "this writer sends fieldValidation=Ignore",
                "Have it send Warn, the default.",
            );
        }
        if stored.may_lack_warnings() {
            let remedy = "Mend those that it has named, and run the suite again.";
            report_unseen_pruning(&mut report, "the server names only the first of so many", remedy);
        }
        if is_missed {
            let problem = "no rule but pruned-field ran, as the server did not call the webhook";
            let remedy =
                "If the suite deletes MutatingWebhookConfigurations, have it spare the one named zz-write-guard-run-*.";
            report.not_checked(&Path::default(), || (problem.into(), remedy.into()));
        }
        // A write that the webhook has seen was counted there.
        Verdict { is_counted: is_missed, ..Verdict::new(report.into_findings(), &write, Some(&target.manager)) }
    }
}

fn report_unseen_pruning(report: &mut Report<'_, '_>, cause: &str, remedy: &str) {
    if report.is_on(&pruned_field::RULE) {
        report.not_checked(&Path::default(), || (format!("pruned fields cannot be seen, as {cause}"), remedy.into()));
    }
}
