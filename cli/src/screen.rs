//! Corrects what the rules say for what only the text shows: keys given twice, and objects that are not final.

use std::collections::HashSet;

use write_guard_policy::internal::review::findings::{Detail, Finding, Report};
use write_guard_policy::internal::review::rule::{Action, NOT_CHECKED};
use write_guard_policy::internal::review::rules::pruned_field;
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::value::json::{Arena, Json};
use write_guard_policy::internal::value::path::{Path, Step};

use crate::input::{Draft, Object, Origin, Reason};
use crate::remark::Remark;

const INVALID_VALUE: &str = "invalid-value";
const RENDER: &str = "Check the result with --render and the kustomization's folder.";
const FILL_IN: &str = "Fill it in first, as with envsubst or flux envsubst, and check the result.";

/// Whether [`screen`] may have something to do. Most objects need no second look.
pub fn is_needed(object: &Object, remarks: &[Remark]) -> bool {
    !object.repeated_keys.is_empty()
        || object.draft.is_some()
        || may_have_placeholders(object) && (!remarks.is_empty() || object.json.contains("${"))
}

/// `old` is all of OLD.
pub fn screen<'a>(
    arena: &'a Arena,
    settings: &Settings<'a>,
    object: &'a Object,
    old: &[Object],
    remarks: &mut Vec<Remark>,
) {
    let manifest = arena.read(&object.json).unwrap_or_default();
    let write = object.subject();
    let mut report = Report::new(settings, &write, write.kind, Detail::EVERYTHING);
    report_repeated_keys(object, manifest, &mut report);
    if may_have_placeholders(object) {
        let old_self = || old.iter().find(|old| old.name == object.name && old.kind == object.kind);
        allow_for_placeholders(manifest, old_self, remarks, &mut report);
    }
    if let Some(draft) = object.draft {
        allow_for_draft(draft, remarks, &mut report);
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

fn allow_for_draft(draft: Draft, remarks: &mut Vec<Remark>, report: &mut Report<'_, '_>) {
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
        Draft::Base | Draft::Renamed => {
            let may_change = |pointer: &str| draft == Draft::Base || pointer.starts_with("/metadata/name");
            for remark in
                remarks.iter_mut().filter(|remark| remark.rule.id == INVALID_VALUE && may_change(&remark.pointer))
            {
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

fn allow_for_placeholders<'a, 'o>(
    manifest: Json<'a>,
    old_self: impl Fn() -> Option<&'o Object>,
    remarks: &mut Vec<Remark>,
    report: &mut Report<'_, 'a>,
) {
    let (mut doubtful, mut seen) = (Vec::new(), HashSet::new());
    remarks.retain(|remark| {
        let Some((path, value)) = follow(manifest, remark) else { return true };
        let is_doubtful = if remark.rule.id == INVALID_VALUE {
            holds(value, &|text| !text.trim_end().contains('\n') && has_placeholder(text))
                || path_has_placeholder(&path)
        } else {
            // A variable that OLD has too is filled in on neither side, so the change is real.
            let is_new = |name: &str| old_self().is_some_and(|old| !old.json.contains(name));
            remark.rule != &pruned_field::RULE && variable(value.text()).is_some_and(is_new)
        };
        if is_doubtful && seen.insert(path.clone()) {
            doubtful.push(path);
        }
        !is_doubtful
    });
    for path in &doubtful {
        report.not_checked(path, || ("a value holds a placeholder, so it is not judged".into(), FILL_IN.into()));
    }
    if doubtful.is_empty() && holds(manifest, &|text| variable(text).is_some()) {
        let problem = "it holds a ${...} placeholder, whose final value is not known";
        report.note(&NOT_CHECKED, &Path::default(), || (problem.into(), FILL_IN.into()));
    }
}

/// The manifest's own value at a remark's path, if it has one there.
fn follow<'a>(manifest: Json<'a>, remark: &Remark) -> Option<(Path<'a>, Json<'a>)> {
    let (mut path, mut value) = (Path::default(), manifest);
    for step in remark.steps() {
        let (step, inner) = match step {
            Step::Key(key) => {
                value.members().iter().find(|member| member.0 == key).map(|member| (Step::Key(member.0), member.1))?
            }
            Step::Index(index) => (Step::Index(index), *value.items().get(index)?),
            Step::Removed(_) | Step::Named(_) => return None,
        };
        path.0.push(step);
        value = inner;
    }
    Some((path, value))
}

fn path_has_placeholder(path: &Path<'_>) -> bool {
    matches!(path.0.last(), Some(Step::Key(key)) if has_placeholder(key))
}

/// Whether any key or string in a value passes the test.
fn holds(value: Json<'_>, test: &impl Fn(&str) -> bool) -> bool {
    test(value.text())
        || value.items().iter().any(|item| holds(*item, test))
        || value.members().iter().any(|(key, value)| test(key) || holds(*value, test))
}

/// As envsubst, Flux, Kustomize's `vars`, Go templates and Argo CD's Vault plugin write them.
fn has_placeholder(text: &str) -> bool {
    let opens_variable = |rest: &str| rest.starts_with(|c: char| c.is_ascii_uppercase() || matches!(c, '{' | '('));
    text.split('$').skip(1).any(opens_variable) || text.contains("{{") || text.contains("<path:")
}

/// The `${NAME` in a value that is one word. In a script, the shell fills it in.
fn variable(text: &str) -> Option<&str> {
    let start = text.find("${").filter(|_| !text.contains(char::is_whitespace))?;
    let name = text[start + 2..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    (!name.is_empty()).then(|| &text[start..start + 2 + name.len()])
}

/// The note for text that was passed over.
pub fn unread(reason: Reason) -> Remark {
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
        Reason::AfterTheEnd => (
            "the document ends here, and kubectl ignores the rest of it",
            "Mend the indentation, or begin the next document with a --- line.",
        ),
    };
    let finding = Finding {
        rule: &NOT_CHECKED,
        action: Action::Warn,
        path: Path::default(),
        problem: problem.into(),
        remedy: remedy.into(),
        is_note: reason != Reason::AfterTheEnd,
    };
    Remark::new(finding, &Path::default())
}
