//! `--baseline`: an earlier JSON report, whose findings are accepted.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::error::Error;
use crate::input;
use crate::output::{Diagnostic, Outcome};

/// Where a finding is. Files, lines and words come and go.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Identity {
    rule: String,
    kind: String,
    #[serde(default)]
    namespace: String,
    name: String,
    path: String,
}

#[derive(Deserialize)]
struct SavedFinding {
    #[serde(flatten)]
    identity: Identity,
    #[serde(flatten)]
    values: Values,
    #[serde(default)]
    accepted: bool,
}

/// What an entry tells of the values that were accepted.
#[derive(Deserialize)]
struct Values {
    fingerprint: Option<String>,
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
struct Saved {
    findings: Vec<SavedFinding>,
    #[serde(default)]
    notes: Vec<SavedFinding>,
}

pub struct Baseline(HashMap<Identity, Vec<Values>>);

impl Baseline {
    /// A report that was itself made with a baseline keeps what that one accepted.
    pub fn read(path: &Path) -> Result<Self, Error> {
        // The parser's own words could quote a value, if a manifest is given by mistake.
        let message = "it is no report of write-guard: make one with --output json";
        let saved: Saved = serde_json::from_value(input::read_single(path)?)
            .map_err(|_| Error::in_file(&input::files::name(path), None, message.into()))?;
        let mut accepted = HashMap::<_, Vec<_>>::new();
        for entry in saved.findings.into_iter().chain(saved.notes.into_iter().filter(|note| note.accepted)) {
            accepted.entry(entry.identity).or_default().push(entry.values);
        }
        Ok(Self(accepted))
    }

    /// Turns the findings that it holds into notes.
    pub fn accept(&self, outcome: &mut Outcome) {
        let findings = outcome.findings.extract_if(.., |diagnostic| self.holds(diagnostic));
        outcome.notes.extend(findings.map(|diagnostic| Diagnostic { is_accepted: true, ..diagnostic }));
    }

    fn holds(&self, diagnostic: &Diagnostic) -> bool {
        let identity = |path: String| Identity {
            rule: diagnostic.finding.rule().id.into(),
            kind: diagnostic.kind.clone(),
            namespace: diagnostic.namespace.clone(),
            name: diagnostic.name.clone(),
            path,
        };
        // A baseline may have the whole path where a report now hides its end.
        let paths = [diagnostic.finding.shown_pointer(), diagnostic.finding.path().pointer()];
        let mut entries = paths.into_iter().filter_map(|path| self.0.get(&identity(path))).flatten();
        entries.any(|values| values.are_those_of(diagnostic))
    }
}

impl Values {
    /// An entry without a fingerprint may still show the change in its message.
    fn are_those_of(&self, diagnostic: &Diagnostic) -> bool {
        if let Some((own, found)) = self.fingerprint.as_ref().zip(diagnostic.finding.fingerprint()) {
            return *own == found;
        }
        let changes = shown_change(&self.message).zip(shown_change(diagnostic.finding.problem()));
        changes.is_none_or(|(own, found)| own == found || found.contains("hidden"))
    }
}

/// The `old -> new` that a message has in parentheses.
fn shown_change(message: &str) -> Option<&str> {
    let (mut start, mut is_quoted, mut is_escaped) = (None, false, false);
    for (at, c) in message.char_indices() {
        match c {
            '"' if !is_escaped => is_quoted = !is_quoted,
            '(' if !is_quoted => start = Some(at + 1),
            ')' if !is_quoted && start.is_some_and(|start| message[start..at].contains(" -> ")) => {
                return message.get(start?..at);
            }
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}
