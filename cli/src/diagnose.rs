//! Gives each finding its place in the text that was read.

use std::sync::Arc;

use rayon::prelude::*;
use write_guard_policy::claim::Claim;
use write_guard_policy::finding::{Certainty, Finding};
use write_guard_policy::report::{Report, Words};
use write_guard_policy::rule::NOT_CHECKED;
use write_guard_policy::rules::pruned_field;
use write_guard_policy::settings::Settings;
use write_guard_policy::subject::Subject;
use write_guard_server::origin::Origin;
use write_guard_value::path::Path;

use crate::input::locate::{Excerpt, Outline, Place};
use crate::input::{CLUSTER_NAME, Object, Reason, Unread};
use crate::inspect::Inspected;
use crate::output::{Diagnostic, Location};

/// The diagnostics for some objects, in the order of the objects and then of the text.
pub fn objects(mut inspected: Vec<Inspected<'_>>) -> Vec<Diagnostic> {
    inspected.retain(|(_, findings)| !findings.is_empty());
    let sharing_text = inspected.par_chunk_by_mut(|(one, _), (next, _)| one.shares_text_with(next));
    sharing_text.flat_map_iter(in_one_text).collect()
}

/// The items of a nested `List` lie in one piece of text, which is read only once for all of them.
fn in_one_text(inspected: &mut [Inspected<'_>]) -> Vec<Diagnostic> {
    let Some(outline) = inspected.first().map(|(object, _)| Outline::around(object)) else { return Vec::new() };
    inspected.iter_mut().flat_map(|(object, findings)| in_object(&outline, object, std::mem::take(findings))).collect()
}

fn in_object(outline: &Outline, object: &Object, findings: Vec<Finding>) -> Vec<Diagnostic> {
    let locate = |finding: Finding| {
        // What is pruned may be a private value that has slipped out of its place.
        let excerpt = if finding.rule() == &pruned_field::RULE { Excerpt::Key } else { Excerpt::KeyAndValue };
        let place = outline.find(object, &finding.path_in_manifest().0, excerpt);
        (if place.is_key_private { finding.with_last_key_hidden() } else { finding }, place)
    };
    let mut located: Vec<_> = findings.into_iter().map(locate).collect();
    located.sort_by_key(|(_, place)| (place.line, place.column));
    let diagnostic = |(finding, place)| {
        let location = Location {
            source: Arc::clone(&object.source),
            template: object.helm_source.clone(),
            place: Some(place),
            is_in_repository: false,
        };
        // An object from a cluster has no line that anybody could look at.
        let location = (object.source.name != CLUSTER_NAME).then_some(location);
        Diagnostic { location, ..Diagnostic::new(finding, &object.kind, &object.namespace, object.shown_name()) }
    };
    located.into_iter().map(diagnostic).collect()
}

/// Says that some text was passed over. Returns `None` if the settings turn `not-checked` off.
pub fn unread(settings: &Settings<'_>, unread: &Unread) -> Option<Diagnostic> {
    let (problem, remedy) = match unread.reason {
        Reason::ChartTemplate => ("a chart's template is skipped", "Check it with --render and the chart's folder."),
        Reason::Template => {
            ("a template is skipped, as it is no YAML yet", "Check its output, or leave it out with --exclude.")
        }
        Reason::OtherJson => {
            ("a file is skipped, as it is neither JSON nor a manifest", "Leave it out with --exclude.")
        }
        Reason::Encrypted => {
            ("a document is skipped, as SOPS has encrypted its kind", "Check the output of sops decrypt.")
        }
        Reason::BareText => (
            "a file is skipped, as it holds only plain text, like an encrypted file or a link that is checked out as text",
            "Give the content that it stands for, or leave it out with --exclude.",
        ),
        Reason::Nameless => (
            "a document is skipped, as it has an apiVersion and a kind but no metadata",
            "Give it a metadata.name if it is an object, or else leave it out with --exclude.",
        ),
    };
    let certainty = if unread.reason == Reason::OtherJson { Certainty::Possible } else { Certainty::Certain };
    let place = unread.at.map(|at| Place::at(&unread.source, at, String::new()));
    let location =
        Some(Location { source: Arc::clone(&unread.source), template: None, place, is_in_repository: false });
    Some(Diagnostic { location, ..not_checked(settings, certainty, (problem.into(), remedy.into()))? })
}

/// Says what could not be checked in the run as a whole. Returns `None` if the settings turn `not-checked` off.
pub fn whole_run(settings: &Settings<'_>, words: Words) -> Option<Diagnostic> {
    not_checked(settings, Certainty::Certain, words)
}

fn not_checked(settings: &Settings<'_>, certainty: Certainty, words: Words) -> Option<Diagnostic> {
    let mut report = Report::new(settings, &Subject::without_object(Origin::Forecast));
    report.submit(Claim { certainty, ..Claim::certain(&NOT_CHECKED, &Path::default()) }, || words);
    report.into_findings().pop().map(Diagnostic::without_object)
}
