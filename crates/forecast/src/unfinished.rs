//! What can be said of a manifest that is not yet what will be sent to the server.
//!
//! It may hold placeholders, depend on what a chart looks up, or be a draft that Kustomize or SOPS will change.

use std::cell::OnceCell;

use serde_json::Value;
use write_guard_policy::claim::{Caveat, Claim, Evidence};
use write_guard_policy::report::Report;
use write_guard_policy::rule::NOT_CHECKED;
use write_guard_policy::rules::{invalid_value, pruned_field, refused_pods};
use write_guard_validate::placeholder::{Unfilled, any_text};
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use crate::object::{Draft, Object};

const RENDER: &str = "Check the result with --render and the kustomization's folder.";
const FILL_IN: &str = "Fill it in first, as with envsubst or flux envsubst, and check the result.";

/// A new manifest, with what is known of the changes that it may still undergo.
pub struct Unfinished<'a> {
    object: &'a Object,
    /// Both renderings of the object, parsed when they are first needed.
    renderings: OnceCell<[Value; 2]>,
}

impl<'a> Unfinished<'a> {
    pub fn new(object: &'a Object) -> Self {
        Self { object, renderings: OnceCell::new() }
    }

    /// What Helm has rendered, or a server has stored, has no placeholders left, unless Helm was given some.
    fn may_have_placeholders(&self) -> bool {
        self.object.has_placeholders || !self.object.is_stored && self.object.helm_source.is_none()
    }

    /// Whether the claim may be untrue once a tool such as envsubst or Flux has filled in the placeholders.
    pub fn rests_on_placeholder(&self, claim: &Claim<'_, 'a>) -> bool {
        self.may_have_placeholders()
            && match claim.evidence {
                Evidence::None => false,
                Evidence::Invalid { awaits_substitution, .. } => awaits_substitution,
                Evidence::Change([old, new]) => may_become(new, old) || new.is_set() && may_become(old, new),
            }
    }

    /// Whether the value at a path differs between two renderings, and so stands in for what the chart will look up.
    pub fn is_looked_up(&self, path: &Path<'a>) -> bool {
        let Some(second) = &self.object.second_rendering else { return false };
        let parse = |json: &String| serde_json::from_str(json).unwrap_or_default();
        let [first, second] = self.renderings.get_or_init(|| [&self.object.json, second].map(parse));
        let pointer = path.pointer();
        // The server stores a Secret's `stringData` under `data`.
        let pointers = [pointer.replacen("/data/", "/stringData/", 1), pointer];
        pointers.iter().any(|pointer| first.pointer(pointer) != second.pointer(pointer))
    }

    /// Whether a claim can be made about a draft at all. Of a patch or an encrypted object, only the keys can be judged.
    pub fn can_judge(&self, claim: &Claim<'_, 'a>) -> bool {
        match self.object.draft {
            None | Some(Draft::Base) => true,
            Some(Draft::SparePatch) => false,
            Some(Draft::Patch | Draft::Encrypted) => {
                let pointer = claim.path.pointer();
                let is_for_the_tool = pointer.starts_with("/sops") || pointer.contains("/$");
                claim.rule == &pruned_field::RULE && !is_for_the_tool
            }
        }
    }

    /// The caveat for an invalid value that a kustomization may yet correct.
    pub fn caveat(&self, claim: &Claim<'_, 'a>, in_manifest: &Path<'a>) -> Option<Caveat> {
        let object = self.object;
        if object.draft != Some(Draft::Base) || ![&invalid_value::RULE, &refused_pods::RULE].contains(&claim.rule) {
            return None;
        }
        let is_edited = |path: &Path<'a>| object.may_be_edited_at(path);
        let may_be_corrected = match claim.evidence {
            Evidence::Invalid { also_reads, .. } => is_edited(claim.path) || also_reads.iter().any(is_edited),
            // A fault in a CRD's schema, for example, has only its place to go by.
            _ => is_edited(in_manifest),
        };
        may_be_corrected.then_some(Caveat { unless: "a kustomization changes that", remedy: RENDER })
    }

    /// Says what was not judged. The paths are those of the claims that were held back for each of the two causes.
    pub fn report(
        &self,
        report: &mut Report<'_, 'a>,
        manifest: Json<'a>,
        placeholders: &[Path<'a>],
        lookups: &[Path<'a>],
    ) {
        for path in placeholders {
            report.not_checked(path, || ("a value holds a placeholder, so it is not judged".into(), FILL_IN.into()));
        }
        let has_variable = || self.object.json.contains("${") && any_text(manifest, &|text| variable(text).is_some());
        if placeholders.is_empty() && self.may_have_placeholders() && has_variable() {
            let problem = "it holds a ${...} placeholder, whose final value is not known";
            report.note(&NOT_CHECKED, &Path::default(), || (problem.into(), FILL_IN.into()));
        }
        for path in lookups {
            let problem = "a value depends on what the chart looks up in the cluster, so it is not judged";
            report.not_checked(path, || (problem.into(), "Try the upgrade with Helm's --dry-run=server.".into()));
        }
        let (problem, remedy) = match self.object.draft {
            None | Some(Draft::Base) => return,
            Some(Draft::Patch) => ("it is a Kustomize patch, so only its keys are checked", RENDER),
            Some(Draft::Encrypted) => {
                ("SOPS has encrypted it, so only its keys are checked", "Check the output of sops decrypt.")
            }
            Some(Draft::SparePatch) => (
                "it is taken for a Kustomize patch that no kustomization uses",
                "List it there, or leave it out with --exclude.",
            ),
        };
        report.not_checked(&Path::default(), || (problem.into(), remedy.into()));
    }
}

/// Whether filling in `value` could make it equal to `other`. A variable that both have is filled in alike in both, so
/// a difference between them is real.
fn may_become(value: Json<'_>, other: Json<'_>) -> bool {
    variable(value.text()).is_some_and(|name| variable(other.text()) != Some(name))
        && Unfilled::of(value.text()).is_some_and(|unfilled| unfilled.may_become(other))
}

/// The name of the first `${NAME}` in a value that is one word. In a longer text, such as a script, a shell fills it in.
fn variable(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("${").filter(|_| !text.contains(char::is_whitespace))?;
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())
}
