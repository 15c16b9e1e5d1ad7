//! What the rules found, each finding with the action that the settings give it.

use crate::review::rules::Rule;
use crate::review::settings::{Action, Actions, Settings};
use crate::server::write::Write;
use crate::value::json::Json;
use crate::value::path::Path;
use crate::value::text;

/// One thing that a rule reports.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    /// The rule.
    pub rule: Rule,
    /// Never [`Action::Off`].
    pub action: Action,
    /// Where in the object.
    pub path: Path<'a>,
    /// What will happen, and where: a clause without a full stop.
    pub problem: String,
    /// What to do: whole sentences.
    pub remedy: String,
}

impl<'a> Finding<'a> {
    /// A `not-checked` finding from outside the rules; `None` if the settings turn it off.
    pub fn not_checked(
        write: &Write<'a>,
        settings: &Settings<'a>,
        path: Path<'a>,
        problem: String,
        remedy: String,
    ) -> Option<Self> {
        let mut report = Report::new(settings, write, write.kind, Detail::EVERYTHING);
        report.not_checked(&path, || (problem, remedy));
        report.findings.pop()
    }
}

/// How many findings of one rule and action are kept, and how many of those are put into words.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    pub kept: usize,
    pub worded: usize,
}

impl Detail {
    pub const ADMISSION: Self = Self { kept: 100, worded: 12 };
    pub const EVERYTHING: Self = Self { kept: usize::MAX, worded: usize::MAX };
}

pub(crate) struct Report<'s, 'a> {
    pub actions: Actions<'s, 'a>,
    pub kind: &'a str,
    pub findings: Vec<Finding<'a>>,
    /// Counts all findings, kept or not.
    pub totals: Vec<(Rule, Action, usize)>,
    pub repaired: Option<Json<'a>>,
    detail: Detail,
}

impl<'s, 'a> Report<'s, 'a> {
    pub fn new(settings: &'s Settings<'a>, write: &Write<'a>, kind: &'a str, detail: Detail) -> Self {
        let actions = Actions::new(settings, write, kind);
        let kind = if kind.is_empty() { write.kind } else { kind };
        Self { actions, kind, findings: Vec::new(), totals: Vec::new(), repaired: None, detail }
    }

    /// `words` gives the problem and the remedy, and runs only if they will be shown.
    pub fn add(&mut self, rule: Rule, path: &Path<'a>, words: impl FnOnce() -> (String, String)) {
        self.add_as(rule, self.actions.at(rule, path), path, words);
    }

    pub fn add_as(&mut self, rule: Rule, action: Action, path: &Path<'a>, words: impl FnOnce() -> (String, String)) {
        if action == Action::Off {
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
            let (problem, remedy) = if earlier < self.detail.worded { words() } else { Default::default() };
            self.findings.push(Finding { rule, action, path: path.clone(), problem, remedy });
        }
    }

    pub fn not_checked(&mut self, path: &Path<'a>, words: impl FnOnce() -> (String, String)) {
        self.add(Rule::NotChecked, path, words);
    }

    /// A finding whose problem reads `<lead> <path> (<old> -> <new>)`.
    pub fn add_change(
        &mut self,
        rule: Rule,
        lead: &str,
        path: &Path<'a>,
        change: [Json<'a>; 2],
        remedy: impl FnOnce() -> String,
    ) {
        let (kind, [old, new]) = (self.kind, change);
        self.add(rule, path, || (format!("{lead} {path} ({})", text::change(kind, path, old, new)), remedy()));
    }
}
