//! Collects the findings about one subject. This is the only place where a finding is made.

use write_guard_server::origin::Origin;
use write_guard_server::privacy;
use write_guard_value::budget::{Budget, Exhausted};
use write_guard_value::json::Json;
use write_guard_value::owned_path::OwnedPath;
use write_guard_value::path::{Path, Step};
use write_guard_value::url::without_passwords;

use crate::claim::{Caveat, Claim, Evidence, Screen};
use crate::finding::{Certainty, Finding};
use crate::rule::{Action, NOT_CHECKED, Rule};
use crate::settings::{Actions, Settings};
use crate::subject::Subject;

/// The problem and the remedy.
pub type Words = (String, String);

/// How much a report keeps of the findings of one rule and action.
struct Limits {
    kept: usize,
    /// Only this many are put into words.
    worded: usize,
    /// A longer path is cut back to an ancestor, so that it still points somewhere true.
    pointer_bytes: usize,
}

/// As much as a response has room for.
const IN_ADMISSION: Limits = Limits { kept: 100, worded: 12, pointer_bytes: 2048 };
const IN_THE_COMMAND: Limits = Limits { kept: usize::MAX, worded: usize::MAX, pointer_bytes: usize::MAX };

/// How many findings one rule has made with one action and for one cause, whether they were kept or not.
#[derive(Clone)]
pub(crate) struct Total {
    pub rule: &'static Rule,
    pub action: Action,
    pub cause: &'static str,
    pub count: usize,
}

/// The findings about one subject.
pub struct Report<'s, 'a> {
    /// The settings, as they apply to the subject.
    pub actions: Actions<'s, 'a>,
    /// The subject's kind, as messages name it.
    pub kind: &'a str,
    pub(crate) findings: Vec<Finding>,
    pub(crate) totals: Vec<Total>,
    /// The object to store in place of the one that was sent.
    pub(crate) repaired: Option<Json<'a>>,
    limits: &'static Limits,
    screen: Option<&'s dyn Screen<'a>>,
}

impl<'s, 'a> Report<'s, 'a> {
    /// An empty report.
    pub fn new(settings: &'s Settings<'a>, subject: &Subject<'a>) -> Self {
        Self {
            actions: Actions::new(settings, subject),
            kind: subject.kind,
            findings: Vec::new(),
            totals: Vec::new(),
            repaired: None,
            limits: if subject.origin == Origin::Admission { &IN_ADMISSION } else { &IN_THE_COMMAND },
            screen: None,
        }
    }

    /// The same report, which holds each claim against a screen.
    pub fn behind(self, screen: Option<&'s dyn Screen<'a>>) -> Self {
        Self { screen, ..self }
    }

    /// The findings, in the order in which they were made.
    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
    }

    /// Whether the settings have the rule on for any path.
    pub fn is_on(&self, rule: &Rule) -> bool {
        self.actions.anywhere(rule) != Action::Off
    }

    /// Reports what will happen. `words` is called only if they will be shown.
    pub fn add(&mut self, rule: &'static Rule, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.submit(Claim::certain(rule, path), words);
    }

    /// Reports what will happen, with an action that the rule has worked out itself.
    pub fn add_as(&mut self, rule: &'static Rule, action: Action, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.submit(Claim { action: Some(action), ..Claim::certain(rule, path) }, words);
    }

    /// Reports what may happen.
    pub fn note(&mut self, rule: &'static Rule, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.submit(Claim::possible(rule, path), words);
    }

    /// Reports what could not be checked.
    pub fn not_checked(&mut self, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.add(&NOT_CHECKED, path, words);
    }

    /// Reports a change, with a problem that reads `<lead> <path> (<old> -> <new>)`.
    pub fn add_change(
        &mut self,
        rule: &'static Rule,
        lead: &str,
        path: &Path<'a>,
        values: [Json<'a>; 2],
        remedy: impl FnOnce() -> String,
    ) {
        self.submit_change(Claim::certain(rule, path), lead, values, remedy);
    }

    /// Like [`Self::add_change`], for a claim that the rule has made itself.
    pub fn submit_change(
        &mut self,
        claim: Claim<'_, 'a>,
        lead: &str,
        values: [Json<'a>; 2],
        remedy: impl FnOnce() -> String,
    ) {
        let (kind, path) = (self.kind, claim.path);
        self.submit(claim.on(Evidence::Change(values)), || (change_in_words(lead, kind, path, values), remedy()));
    }

    /// Makes a finding of a claim, unless the settings turn it off or the screen holds it back.
    pub fn submit(&mut self, claim: Claim<'_, 'a>, words: impl FnOnce() -> Words) {
        // The work is in a function without type parameters, so that the module holds only one copy of it.
        let mut words = Some(words);
        self.make_finding(claim, &mut || words.take().map(|words| words()).unwrap_or_default());
    }

    fn make_finding(&mut self, claim: Claim<'_, 'a>, words: &mut dyn FnMut() -> Words) {
        let Claim { rule, path, .. } = claim;
        let action = self.actions.for_claim(&claim);
        if action == Action::Off {
            return;
        }
        let (in_manifest, caveat) = match self.screen.map(|screen| screen.admit(&claim)) {
            None => (None, None),
            Some(None) => return,
            Some(Some(admitted)) => (Some(admitted.in_manifest), admitted.caveat),
        };
        let earlier = self.count(rule, action, claim.cause);
        if earlier >= self.limits.kept {
            return;
        }
        let is_note = caveat.is_some();
        let (mut problem, mut remedy) = if earlier < self.limits.worded { words() } else { Words::default() };
        if let Some(Caveat { unless, remedy: how_to_tell }) = caveat {
            problem.extend([", unless ", unless]);
            remedy = how_to_tell.into();
        }
        self.findings.push(Finding {
            rule,
            action,
            certainty: if is_note { Certainty::Possible } else { claim.certainty },
            path: OwnedPath::new(within_bytes(path, self.limits.pointer_bytes)),
            // A key, or a CRD's own message, can bring a URL along.
            problem: without_passwords(problem),
            remedy: without_passwords(remedy),
            cause: claim.cause,
            lock: claim.lock.into(),
            in_manifest,
            shown_bytes: None,
        });
    }

    /// Counts one more finding, and returns how many of its rule, action and cause came before it.
    fn count(&mut self, rule: &'static Rule, action: Action, cause: &'static str) -> usize {
        let is_alike = |total: &&mut Total| (total.rule, total.action, total.cause) == (rule, action, cause);
        let Some(total) = self.totals.iter_mut().find(is_alike) else {
            self.totals.push(Total { rule, action, cause, count: 1 });
            return 0;
        };
        total.count += 1;
        total.count - 1
    }

    /// Whether a rule has reported this very path.
    pub(crate) fn has_finding(&self, rule: &Rule, path: &Path<'_>) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule && finding.path() == *path)
    }

    /// Lets one rule add its findings. If the budget runs out meanwhile, the report is left as it was before.
    pub(crate) fn within(&mut self, budget: &mut Budget, check: impl FnOnce(&mut Self)) -> Result<(), Exhausted> {
        let (findings, repaired) = (self.findings.len(), self.repaired);
        // Most writes have no finding, and even an empty clone would be a noticeable part of their cost.
        let totals = (findings > 0).then(|| self.totals.clone());
        budget.spend(|| check(self)).inspect_err(|Exhausted| {
            self.findings.truncate(findings);
            self.totals = totals.unwrap_or_default();
            self.repaired = repaired;
        })
    }
}

/// Words a change in an object of this kind as `<lead> <path> (<old> -> <new>)`, without its private values.
pub(crate) fn change_in_words<'a>(lead: &str, kind: &str, path: &Path<'a>, [old, new]: [Json<'a>; 2]) -> String {
    let shown = privacy::path(path, if old.is_set() { old } else { new });
    format!("{lead} {shown} ({})", privacy::change(kind, path, old, new))
}

/// The leading steps of a path whose JSON Pointer has about this many bytes at most.
fn within_bytes<'p, 'a>(path: &'p Path<'a>, most: usize) -> &'p [Step<'a>] {
    let mut bytes = 0;
    let fits = |step: &&Step<'_>| {
        bytes += if let Step::Key(key) = step { 1 + key.len() } else { 8 };
        bytes <= most
    };
    path.0.get(..path.0.iter().take_while(fits).count()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use write_guard_value::json::Arena;

    use super::*;

    #[test]
    fn nothing_survives_of_a_check_that_has_spent_the_budget() {
        let (arena, settings) = (Arena::default(), Settings::default());
        let [one, other] = [r#"{"a": [1]}"#, r#"{"a": [2]}"#].map(|json| arena.read(json).unwrap());
        let compare = |report: &mut Report<'_, '_>| {
            report.not_checked(&Path::of("before"), Words::default);
            report.not_checked(&Path::of(if one == other { "equal" } else { "different" }), Words::default);
        };
        let mut report = Report::new(&settings, &Subject::without_object(Origin::Admission));
        assert_eq!(report.within(&mut Budget::new(1_000_000), compare), Ok(()));
        assert_eq!(report.within(&mut Budget::new(200), compare), Err(Exhausted));

        assert_eq!(report.totals.iter().map(|total| total.count).sum::<usize>(), 2);
        let paths: Vec<_> = report.into_findings().iter().map(Finding::shown_pointer).collect();
        assert_eq!(paths, ["/before", "/different"]);
    }
}
