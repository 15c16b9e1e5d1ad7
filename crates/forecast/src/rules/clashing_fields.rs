//! `clashing-fields` as a deployment meets it: what the manifests tell about a clash, and what a tool itself refuses.

use write_guard_policy::claim::Claim;
use write_guard_policy::report::{Report, Words};
use write_guard_policy::rules::clashing_fields::{COMPARE, Manifests, MergedObject, RULE, Successor};
use write_guard_server::field_set::Cursor;
use write_guard_server::shape::Shape;
use write_guard_server::validation::Violation;
use write_guard_server::versions::Versions;
use write_guard_server::write::Write;
use write_guard_server::{privacy, unions};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use super::invalid_value;
use super::not_checked::NAME_THE_APPLIER;
use crate::appliers::forecast::{self, Forecast};
use crate::appliers::method::Method;
use crate::appliers::plan::Upgrade;
use crate::appliers::server_side::Repeat;
use crate::appliers::tool::Applier;
use crate::kubectl::Patch;

/// How many of a list's items are searched for one that can take a leftover's place.
const MOST_SEARCHED: usize = 100;

/// A manifest that a tool has sent, and what the merge has made of it.
pub struct Sent<'a> {
    /// It names the object in a printed patch.
    pub create: Write<'a>,
    pub applier: Applier,
    pub manifest: Json<'a>,
    /// The last manifest, as far as it is known.
    pub previous: Json<'a>,
    pub result: Cursor<'a>,
    /// It is `Null` for a new object.
    pub stored: Json<'a>,
    /// Whether a server has really accepted `stored`.
    pub is_stored: bool,
    pub versions: Versions,
}

impl<'a> Manifests<'a> for Sent<'a> {
    fn states(&self, path: &Path<'a>) -> bool {
        self.result.find_in(self.manifest, path).is_some()
    }

    fn stated_before(&self, path: &Path<'a>) -> bool {
        self.result.find_in(self.previous, path).is_some()
    }

    fn tool_that_rekeyed(&self, item: &Path<'a>, keys: &[&str]) -> Option<&'static str> {
        let (stated, merged) = (self.result.value_in(self.manifest, item), item.find(self.result.object));
        let differs = |key: &&str| stated.get(key).is_set() && stated.get(key) != merged.get(key);
        keys.iter().any(differs).then(|| self.applier.title())
    }

    fn removal_advice(&self, leftover: &Path<'a>, successor: Successor<'_, 'a>) -> String {
        self.advice(leftover, |patch, stored| match successor {
            Successor::None => patch.remove(stored),
            // The successor cannot be shown, so the whole item goes, and the deployment brings it back.
            Successor::Member(member) if privacy::is_private(self.create.kind, member) => {
                patch.remove(&enclosing_item(stored))
            }
            Successor::Member(member) => {
                let depth = member.0.len().saturating_sub(1);
                let in_stored = Path(stored.0.iter().take(depth).chain(member.0.last()).copied().collect());
                let value = self.as_stated(member).unwrap_or_else(|| member.find(self.result.object));
                patch.remove(stored).set(&in_stored, value)
            }
            Successor::Item(item) => {
                self.make_way(patch, stored, Some(item).filter(|item| parent(item) == parent(leftover)))
            }
            Successor::AnyNewItem => self.make_way(patch, stored, self.first_new_sibling(leftover).as_ref()),
        })
    }
}

impl<'a> Sent<'a> {
    pub fn merged(&self) -> MergedObject<'_, 'a> {
        let Self { result, stored, is_stored, versions, .. } = *self;
        MergedObject { kind: self.create.kind, versions, result, stored, is_stored, manifests: Some(self) }
    }

    /// Reports a value that the server refuses in the merged object, although the manifest alone is valid.
    pub fn report_invalid_by_merge(&self, report: &mut Report<'_, 'a>, violation: &Violation<'a>) {
        let claim = Claim::certain(&RULE, &violation.path).on(invalid_value::evidence(violation, self.result.object));
        let problem = invalid_value::problem(report.kind, violation);
        report.submit(claim, || self.words_for_invalid(&violation.path, &problem));
    }

    fn words_for_invalid(&self, path: &Path<'a>, problem: &str) -> Words {
        let merged = self.merged();
        if let Some(remnant) = self.remnant(path) {
            let name = if remnant == *path { "it".into() } else { remnant.to_string() };
            let problem = format!("{problem}; {name} is left over {}", merged.source_of(&remnant));
            return (problem, self.advice(&remnant, Patch::remove));
        }
        let holder = if path.find(self.result.object).is_map() { path.clone() } else { parent(path) };
        let members =
            || holder.find(self.result.object).members().iter().map(|(key, _)| holder.join(&[Step::Key(key)]));
        let has_owner = |member: &Path<'a>| self.result.holders(self.stored, member).next().is_some();
        let suspects = || members().filter(|member| merged.is_left_over(member));
        let Some(leftover) = suspects().find(has_owner).or_else(|| suspects().next()) else {
            return (format!("{problem}, once it is merged"), COMPARE.into());
        };
        let advice = self.advice(&leftover, |patch, stored| {
            let successors = members().filter(|member| !merged.is_unchanged(member));
            successors.fold(patch.remove(stored), |patch, member| match (self.as_stated(&member), member.0.last()) {
                (Some(value), Some(step)) => patch.set(&parent(stored).join(&[*step]), value),
                _ => patch,
            })
        });
        (format!("{problem}; {leftover} is left over {}", merged.source_of(&leftover)), advice)
    }

    /// The smallest part around `path` that can be removed and leave a valid object, if the manifest does not state it.
    fn remnant(&self, path: &Path<'a>) -> Option<Path<'a>> {
        let mut remnant = if path.find(self.result.object).is_set() { path.clone() } else { parent(path) };
        while let Some(Step::Key(key)) = remnant.0.last() {
            let holder = self.result.shape.at(&parent(&remnant));
            let is_needed =
                holder.member(key).is_some_and(Shape::is_required) || unions::is_needed_alternative(holder, key);
            if !is_needed {
                break;
            }
            remnant.0.pop();
        }
        (!self.states(&remnant) && self.result.find_in(self.stored, &remnant).is_some()).then_some(remnant)
    }

    /// Says how to be rid of a leftover. `clear` builds the patch, from the leftover's path in the stored object.
    fn advice<'s>(
        &'s self,
        leftover: &Path<'a>,
        clear: impl FnOnce(Patch<'s, 'a>, &Path<'a>) -> Patch<'s, 'a>,
    ) -> String {
        let patch = Patch::new(&self.create, Cursor { object: self.stored, ..self.result });
        let advice = format!("Remove it before you deploy, as {} will not", self.applier.title());
        match self.result.find_in(self.stored, leftover) {
            Some(stored) => clear(patch, &stored).after(&advice),
            None => format!("{advice}."),
        }
    }

    /// Puts a new item in a leftover item's place, because some lists may not be empty.
    fn make_way<'w>(&self, patch: Patch<'w, 'a>, stored: &Path<'a>, successor: Option<&Path<'a>>) -> Patch<'w, 'a> {
        let successor = successor.filter(|path| self.result.find_in(self.stored, path).is_none());
        match successor.and_then(|path| self.as_stated(path)) {
            Some(item) => patch.replace(stored, item),
            None => patch.remove(stored),
        }
    }

    fn first_new_sibling(&self, item: &Path<'a>) -> Option<Path<'a>> {
        let list = parent(item);
        let siblings = (0..list.find(self.result.object).items().len()).map(|index| list.join(&[Step::Index(index)]));
        siblings.take(MOST_SEARCHED).find(|sibling| self.result.find_in(self.stored, sibling).is_none())
    }

    fn as_stated(&self, path: &Path<'a>) -> Option<Json<'a>> {
        Some(self.result.value_in(self.manifest, path)).filter(|value| value.is_set())
    }
}

fn parent<'a>(path: &Path<'a>) -> Path<'a> {
    Path(path.0.split_last().map_or(Vec::new(), |(_, steps)| steps.to_vec()))
}

fn enclosing_item<'a>(path: &Path<'a>) -> Path<'a> {
    let length = path.0.iter().rposition(|step| matches!(step, Step::Index(_))).map_or(path.0.len(), |last| last + 1);
    Path(path.0.iter().copied().take(length).collect())
}

/// Whether the tool that deploys is known. It matters where only some tools fail.
#[derive(Clone, Copy)]
pub enum KnownTool {
    Yes,
    /// The user has named none, and the default may well be wrong.
    Guessed,
}

fn report_for_tool<'a>(report: &mut Report<'_, 'a>, path: &Path<'a>, known: KnownTool, (problem, remedy): Words) {
    match known {
        KnownTool::Yes => report.add(&RULE, path, || (problem, remedy)),
        KnownTool::Guessed => {
            report.not_checked(path, || (format!("{problem}; other tools accept it"), NAME_THE_APPLIER.into()));
        }
    }
}

/// Reports the list items of a manifest that a server-side apply refuses, because an earlier item has the same key.
pub fn report_repeats<'a>(report: &mut Report<'_, 'a>, manifest: Cursor<'a>, method: Method, known: KnownTool) {
    if method.is_server_side() {
        for repeat in forecast::repeats(manifest.arena, manifest.shape, manifest.object) {
            report_for_tool(report, &repeat.path, known, words_for_repeat(method, &repeat));
        }
    }
}

/// Reports the repeated items for which a client-side tool's patch is refused.
pub fn report_disordered<'a>(report: &mut Report<'_, 'a>, forecast: &Forecast<'a>) {
    for repeat in &forecast.disordered {
        report.add(&RULE, &repeat.path, || words_for_repeat(forecast.method, repeat));
    }
}

fn words_for_repeat(method: Method, repeat: &Repeat<'_>) -> Words {
    let key = if repeat.keys.is_empty() { "value".into() } else { repeat.keys.join(" and ") };
    let problem = format!("{} will fail on {}: an earlier item has the same {key}", method.title(), repeat.path);
    let remedy = if method.is_server_side() {
        "Keep one of the two."
    } else {
        "Keep one of the two, or put them next to each other."
    };
    (problem, remedy.into())
}

/// Where a null comes from that a server-side apply leaves in a custom resource.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Null {
    /// The manifest has it.
    Stated,
    /// The apply has removed everything from a map or a list.
    Emptied,
}

/// Reports the nulls for which the server refuses to create a custom resource by a server-side apply.
pub fn report_stated_nulls<'a>(report: &mut Report<'_, 'a>, manifest: Cursor<'a>, method: Method, known: KnownTool) {
    if method.is_server_side() {
        for path in forecast::nulls(manifest.arena, manifest.shape, manifest.object) {
            report_for_tool(report, &path, known, words_for_null(method, &path, Null::Stated));
        }
    }
}

/// Reports the nulls for which the server refuses to update a custom resource by a server-side apply.
pub fn report_merged_nulls<'a>(report: &mut Report<'_, 'a>, upgrade: &Upgrade<'a>, forecast: &Forecast<'a>) {
    let Forecast { method, result, manifest, previous, .. } = *forecast;
    for path in &forecast.nulls {
        let null = if result.find_in(manifest, path).is_some() { Null::Emptied } else { Null::Stated };
        // A null that the last manifest had too shows that it was not applied server-side.
        let was_null =
            result.trace_in(previous, path).0.len() == path.0.len() && result.find_in(previous, path).is_none();
        let is_guess = upgrade.tool.applier.is_none() && null == Null::Stated && was_null;
        let known = if is_guess { KnownTool::Guessed } else { KnownTool::Yes };
        report_for_tool(report, path, known, words_for_null(method, path, null));
    }
}

fn words_for_null(method: Method, path: &Path<'_>, null: Null) -> Words {
    let cause = match null {
        Null::Stated => "does not drop its null",
        Null::Emptied => "empties it, which leaves a null",
    };
    let problem = format!("the server will refuse {path}: {} {cause}, and the CRD allows none", method.title());
    (problem, "Leave the field out of the manifest.".into())
}
