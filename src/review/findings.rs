//! What the rules found, each finding with the action that the settings give it.

use crate::review::rule::{Action, NOT_CHECKED, Rule};
use crate::review::settings::{Actions, Settings};
use crate::server::privacy;
use crate::server::write::Write;
use crate::value::json::Json;
use crate::value::path::Path;
use crate::value::{budget, url};

/// One thing that a rule reports.
#[derive(Clone)]
pub struct Finding<'a> {
    /// The rule.
    pub rule: &'static Rule,
    /// Never [`Action::Off`].
    pub action: Action,
    /// Where in the object.
    pub path: Path<'a>,
    /// What will happen, and where: a clause without a full stop.
    pub problem: String,
    /// What to do: whole sentences.
    pub remedy: String,
    /// It may happen, rather than will. The command shows it and does not fail.
    pub is_note: bool,
    /// The values that it rests on. They may be private.
    pub evidence: Evidence<'a>,
}

/// The values behind a finding. They tell it from another finding at the same path, and show what could undo it.
#[derive(Clone, Default)]
pub enum Evidence<'a> {
    /// The rule and the path say it all.
    #[default]
    None,
    /// The old value and the new one.
    Change([Json<'a>; 2]),
    /// A value that the server refuses.
    Invalid {
        /// `Null` for one that is missing.
        value: Json<'a>,
        /// The other places whose values make it invalid.
        also_reads: Vec<Path<'a>>,
        /// Whether filling in a placeholder could make it valid.
        awaits_substitution: bool,
    },
}

/// How many findings of one rule and action are kept, and how many of those are put into words.
#[derive(Clone, Copy)]
pub struct Detail {
    kept: usize,
    worded: usize,
}

impl Detail {
    /// As much as a response has room for.
    pub const ADMISSION: Self = Self { kept: 100, worded: 12 };
    /// Every finding, in words.
    pub const EVERYTHING: Self = Self { kept: usize::MAX, worded: usize::MAX };
}

/// The findings for one write.
pub struct Report<'s, 'a> {
    /// The settings, as they apply to the write.
    pub actions: Actions<'s, 'a>,
    /// The kind that is written to.
    pub kind: &'a str,
    /// Those that were kept.
    pub findings: Vec<Finding<'a>>,
    /// Counts all findings, kept or not.
    pub totals: Vec<(&'static Rule, Action, usize)>,
    /// The object to store in place of the one that was sent.
    pub repaired: Option<Json<'a>>,
    detail: Detail,
}

/// The problem and the remedy.
pub type Words = (String, String);

impl<'s, 'a> Report<'s, 'a> {
    /// An empty `kind` is one that could not be found out.
    pub fn new(settings: &'s Settings<'a>, write: &Write<'a>, kind: &'a str, detail: Detail) -> Self {
        let actions = Actions::new(settings, write, kind);
        let kind = if kind.is_empty() { write.kind } else { kind };
        Self { actions, kind, findings: Vec::new(), totals: Vec::new(), repaired: None, detail }
    }

    /// A finding. `words` runs only if they will be shown.
    pub fn add(&mut self, rule: &'static Rule, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.add_as(rule, self.actions.at(rule, path), path, words);
    }

    /// A finding whose action the rule has worked out itself.
    pub fn add_as(&mut self, rule: &'static Rule, action: Action, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.add_graded(rule, action, path, false, words);
    }

    /// What may happen. No preset denies it; an action that the user has set applies.
    pub fn note(&mut self, rule: &'static Rule, path: &Path<'a>, words: impl FnOnce() -> Words) {
        let action = self.actions.chosen(rule, path).unwrap_or_else(|| self.actions.at(rule, path).min(Action::Warn));
        self.add_graded(rule, action, path, true, words);
    }

    /// What could not be checked.
    pub fn not_checked(&mut self, path: &Path<'a>, words: impl FnOnce() -> Words) {
        self.add(&NOT_CHECKED, path, words);
    }

    /// A finding whose problem reads `<lead> <path> (<old> -> <new>)`.
    pub fn add_change(
        &mut self,
        rule: &'static Rule,
        lead: &str,
        path: &Path<'a>,
        change: [Json<'a>; 2],
        remedy: impl FnOnce() -> String,
    ) {
        let (kind, [old, new]) = (self.kind, change);
        let words = || {
            let shown = privacy::path(path, if old.is_set() { old } else { new });
            (format!("{lead} {shown} ({})", privacy::change(kind, path, old, new)), remedy())
        };
        self.on_evidence(Evidence::Change(change), |report| report.add(rule, path, words));
    }

    /// Gives its evidence to what `add` reports.
    pub fn on_evidence(&mut self, evidence: Evidence<'a>, add: impl FnOnce(&mut Self)) {
        let earlier = self.findings.len();
        add(self);
        if let Some(finding) = self.findings.get_mut(earlier) {
            finding.evidence = evidence;
        }
    }

    /// A finding or a note, with an action that the rule has worked out itself.
    pub fn add_graded(
        &mut self,
        rule: &'static Rule,
        action: Action,
        path: &Path<'a>,
        is_note: bool,
        words: impl FnOnce() -> Words,
    ) {
        if action == Action::Off || budget::is_spent() {
            return;
        }
        let earlier = match self.totals.iter_mut().find(|total| (total.0, total.1) == (rule, action)) {
            Some((.., count)) => std::mem::replace(count, count.saturating_add(1)),
            None => {
                self.totals.push((rule, action, 1));
                0
            }
        };
        if earlier < self.detail.kept {
            let (problem, remedy) = if earlier < self.detail.worded { words() } else { Words::default() };
            // A key, or a CRD's own message, can bring a URL along.
            let ([problem, remedy], evidence) = ([problem, remedy].map(url::without_passwords), Evidence::None);
            self.findings.push(Finding { rule, action, path: path.clone(), problem, remedy, is_note, evidence });
        }
    }

    /// Forgets what one rule found.
    pub(crate) fn retract(&mut self, rule: &'static Rule) {
        self.findings.retain(|finding| finding.rule != rule);
        self.totals.retain(|total| total.0 != rule);
        if !self.totals.iter().any(|total| total.1 == Action::Repair) {
            self.repaired = None;
        }
    }
}
