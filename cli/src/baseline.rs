//! `--baseline`: an earlier JSON report, whose findings are accepted.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::error::Error;
use crate::input;
use crate::output::{Diagnostic, Outcome};

/// Identifies a finding across runs. It leaves out the file, the line and the message, which may change.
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

/// What a saved finding records about the values that were accepted.
#[derive(Deserialize)]
struct Values {
    fingerprint: Option<String>,
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
struct SavedReport {
    findings: Vec<SavedFinding>,
    #[serde(default)]
    notes: Vec<SavedFinding>,
}

pub struct Baseline(HashMap<Identity, Vec<Values>>);

impl Baseline {
    /// Reads a JSON report. If that was itself made with a baseline, the findings that it accepted stay accepted.
    pub fn read(path: &Path) -> Result<Self, Error> {
        // The parser's error is not shown: if a manifest is given by mistake, it could quote a private value.
        let message = "it is no report of write-guard: make one with --output json";
        let saved: SavedReport = serde_json::from_value(input::read_single(path)?)
            .map_err(|_| Error::in_file(&input::files::name(path), None, message.into()))?;
        let mut accepted = HashMap::<_, Vec<_>>::new();
        for finding in saved.findings.into_iter().chain(saved.notes.into_iter().filter(|note| note.accepted)) {
            accepted.entry(finding.identity).or_default().push(finding.values);
        }
        Ok(Self(accepted))
    }

    /// Turns the findings that the baseline lists into notes.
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
        // A report may hide a private key at the end of a path, while the baseline has the path in full.
        let paths = [diagnostic.finding.shown_pointer(), diagnostic.finding.path().pointer()];
        let mut saved = paths.into_iter().filter_map(|path| self.0.get(&identity(path))).flatten();
        saved.any(|values| values.are_those_of(diagnostic))
    }
}

impl Values {
    /// Compares the fingerprints. If either is missing, it compares the changes that the messages show.
    fn are_those_of(&self, diagnostic: &Diagnostic) -> bool {
        if let Some((own, found)) = self.fingerprint.as_ref().zip(diagnostic.finding.fingerprint()) {
            return *own == found;
        }
        let changes = shown_change(&self.message).zip(shown_change(diagnostic.finding.problem()));
        changes.is_none_or(|(own, found)| own == found || found.contains("hidden"))
    }
}

/// Returns the `old -> new` that a message has in parentheses.
fn shown_change(message: &str) -> Option<&str> {
    let mut start = None;
    let mut is_quoted = false;
    let mut is_escaped = false;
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
