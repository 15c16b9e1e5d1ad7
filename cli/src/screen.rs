//! Corrects what the rules say for what only the text shows: keys given twice, and objects that are not final.

use std::collections::HashSet;

use serde_json::Value;
use write_guard_policy::internal::review::findings::{Detail, Report};
use write_guard_policy::internal::review::rule::NOT_CHECKED;
use write_guard_policy::internal::review::rules::{invalid_value, pruned_field};
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::server::write::Write;
use write_guard_policy::internal::value::json::{Arena, Json};
use write_guard_policy::internal::value::path::{Path, Step};
use write_guard_policy::internal::value::placeholder::any_text;

use crate::input::{Draft, Object, Origin, Reason};
use crate::placeholders::variable;
use crate::remark::Remark;

const RENDER: &str = "Check the result with --render and the kustomization's folder.";
const FILL_IN: &str = "Fill it in first, as with envsubst or flux envsubst, and check the result.";

/// Whether [`screen`] may have something to do. Most objects need no second look.
pub fn is_needed(object: &Object, remarks: &[Remark]) -> bool {
    !object.repeated_keys.is_empty()
        || object.draft.is_some()
        || object.second_rendering.is_some()
        || may_have_placeholders(object) && (!remarks.is_empty() || object.json.contains("${"))
}

pub fn screen<'a>(arena: &'a Arena, settings: &Settings<'a>, object: &'a Object, remarks: &mut Vec<Remark>) {
    let manifest = arena.read(&object.json).unwrap_or_default();
    let write = object.subject();
    let mut report = Report::new(settings, &write, write.kind, Detail::EVERYTHING);
    report_repeated_keys(object, manifest, &mut report);
    if may_have_placeholders(object) {
        allow_for_placeholders(arena, manifest, remarks, &mut report);
    }
    if let Some(second) = &object.second_rendering {
        allow_for_lookups(arena, [&object.json, second], remarks, &mut report);
    }
    if let Some(draft) = object.draft {
        allow_for_draft(object, draft, remarks, &mut report);
    }
    for finding in report.findings {
        let path = finding.path.clone();
        remarks.push(Remark::new(finding, &path));
    }
}

fn report_repeated_keys<'a>(object: &'a Object, manifest: Json<'a>, report: &mut Report<'_, 'a>) {
    for key in &object.repeated_keys {
        let (mut path, mut value) = (Path::default(), manifest);
        for name in &key.path {
            let index = name.parse().ok().filter(|index| *index < value.items().len());
            path.0.push(index.map_or(Step::Key(name), Step::Index));
            value = index.map_or(value.get(name), |index| value.items()[index]);
        }
        let line = match object.source.origin {
            Origin::Chart(_) => String::new(),
            _ => format!(", on line {},", object.source.line_of(key.earlier)),
        };
        report.add(&pruned_field::RULE, &path, || {
            let problem = format!("{path} is given twice, and the first value{line} will be dropped");
            (problem, "Give the key once, with all that it should hold.".into())
        });
    }
}

fn allow_for_draft(object: &Object, draft: Draft, remarks: &mut Vec<Remark>, report: &mut Report<'_, '_>) {
    // A misspelt key is one in any case, but for those that are meant for the tool.
    let is_misspelt = |remark: &Remark| {
        remark.rule == &pruned_field::RULE && !remark.pointer.starts_with("/sops") && !remark.pointer.contains("/$")
    };
    let (problem, remedy) = match draft {
        Draft::Patch => ("it is a Kustomize patch, so only its keys are checked", RENDER),
        Draft::Encrypted => {
            ("SOPS has encrypted it, so only its keys are checked", "Check the output of sops decrypt.")
        }
        Draft::SparePatch => {
            remarks.clear();
            (
                "it is taken for a Kustomize patch that no kustomization uses",
                "List it there, or leave it out with --exclude.",
            )
        }
        Draft::Base => {
            let (shape, edits) =
                (object.subject().shape(), || object.source.edits.iter().flat_map(|edits| edits.iter()));
            let is_edited =
                |place: &[Step<'_>]| edits().any(|edit| edit.touches([&object.kind, &object.name], shape, place));
            let may_be_mended = |remark: &&mut Remark| {
                // A fault in a CRD's schema has no causes of its own, only its place.
                let in_place = || remark.causes.is_empty() && is_edited(&remark.steps());
                remark.rule == &invalid_value::RULE
                    && (remark.causes.iter().any(|cause| is_edited(&cause.steps())) || in_place())
            };
            for remark in remarks.iter_mut().filter(may_be_mended) {
                remark.is_note = true;
                remark.problem += ", unless a kustomization changes that";
                remark.remedy = RENDER.into();
            }
            return;
        }
    };
    remarks.retain(is_misspelt);
    report.not_checked(&Path::default(), || (problem.into(), remedy.into()));
}

/// What Helm has rendered, or a server has stored, is final.
fn may_have_placeholders(object: &Object) -> bool {
    !object.is_stored && object.helm_source.is_none()
}

fn allow_for_placeholders<'a>(
    arena: &'a Arena,
    manifest: Json<'a>,
    remarks: &mut Vec<Remark>,
    report: &mut Report<'_, 'a>,
) {
    let mut doubtful = take_places(arena, remarks, |remark| remark.awaits_substitution);
    // Where a finding remains, the value has been judged.
    let judged: HashSet<_> =
        remarks.iter().filter(|remark| remark.rule == &invalid_value::RULE).map(|remark| &remark.pointer).collect();
    doubtful.retain(|path| !judged.contains(&path.pointer()));
    for path in &doubtful {
        report.not_checked(path, || ("a value holds a placeholder, so it is not judged".into(), FILL_IN.into()));
    }
    if doubtful.is_empty() && any_text(manifest, &|text| variable(text).is_some()) {
        let problem = "it holds a ${...} placeholder, whose final value is not known";
        report.note(&NOT_CHECKED, &Path::default(), || (problem.into(), FILL_IN.into()));
    }
}

/// A value that differs between two renderings is a stand-in for what the chart will look up.
fn allow_for_lookups<'a>(
    arena: &'a Arena,
    renderings: [&str; 2],
    remarks: &mut Vec<Remark>,
    report: &mut Report<'_, 'a>,
) {
    let [first, second] = renderings.map(|json| serde_json::from_str::<Value>(json).unwrap_or_default());
    let is_unsettled = |remark: &Remark| {
        // The server stores a Secret's `stringData` under `data`.
        let pointers = [remark.pointer.clone(), remark.pointer.replacen("/data/", "/stringData/", 1)];
        remark.fingerprint.is_some() && pointers.iter().any(|pointer| first.pointer(pointer) != second.pointer(pointer))
    };
    for path in take_places(arena, remarks, is_unsettled) {
        let problem = "a value depends on what the chart looks up in the cluster, so it is not judged";
        report.not_checked(&path, || (problem.into(), "Try the upgrade with Helm's --dry-run=server.".into()));
    }
}

/// Removes the chosen remarks, and gives their places in the manifest, each once.
fn take_places<'a>(arena: &'a Arena, remarks: &mut Vec<Remark>, is_chosen: impl Fn(&Remark) -> bool) -> Vec<Path<'a>> {
    let in_arena = |step: Step<'_>| match step {
        Step::Key(key) | Step::Named(key) => Step::Key(arena.text(key)),
        Step::Index(index) | Step::Removed(index) => Step::Index(index),
    };
    let (chosen, mut seen) = (remarks.extract_if(.., |remark| is_chosen(remark)), HashSet::new());
    let places = chosen.map(|remark| Path(remark.steps().into_iter().map(in_arena).collect()));
    places.filter(|place| seen.insert(place.clone())).collect()
}

/// What is said of text that was passed over; `None` if the settings turn `not-checked` off.
pub fn unread(settings: &Settings<'_>, reason: Reason) -> Option<Remark> {
    let (problem, remedy) = match reason {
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
    let mut report = Report::new(settings, &Write::from_request(Json::Null), "", Detail::EVERYTHING);
    report.not_checked(&Path::default(), || (problem.into(), remedy.into()));
    let mut remark = Remark::new(report.findings.pop()?, &Path::default());
    remark.is_note = reason == Reason::OtherJson;
    Some(remark)
}
