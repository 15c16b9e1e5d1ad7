//! A finding together with the object and the location that a report shows for it.

use std::sync::Arc;

use write_guard_policy::finding::Finding;
use write_guard_value::text::printable;

use super::location::Location;
use super::writes::Writes;
use crate::render::redact::PrivateValues;

/// A finding, with its object and its location. `kind` is empty if it is about a file or the whole run.
pub struct Diagnostic {
    pub finding: Finding,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub location: Option<Location>,
    pub writes: Option<Writes>,
    /// Whether the baseline has accepted it, so that it is listed among the notes.
    pub is_accepted: bool,
    /// The unit of a repository that it is about.
    pub unit: Option<Arc<str>>,
    /// A clause with a condition that only the repository as a whole shows. It makes the finding a note.
    pub caveat: Option<String>,
    /// Values that a rendering has taken from Secrets, and may have put anywhere.
    pub private: Option<Arc<PrivateValues>>,
}

impl Diagnostic {
    pub fn new(finding: Finding, kind: &str, namespace: &str, name: &str) -> Self {
        let [kind, namespace, name] = [kind, namespace, name].map(String::from);
        Self {
            finding,
            kind,
            namespace,
            name,
            location: None,
            writes: None,
            is_accepted: false,
            unit: None,
            caveat: None,
            private: None,
        }
    }

    /// For a finding about a file, or about the run as a whole.
    pub fn without_object(finding: Finding) -> Self {
        Self::new(finding, "", "", "")
    }

    /// The same diagnostic, which shows none of these values.
    pub fn hiding(mut self, private: &Arc<PrivateValues>) -> Self {
        let excerpt = self.location.iter_mut().flat_map(|location| &mut location.place).map(|place| &mut place.excerpt);
        for text in [&mut self.namespace, &mut self.name].into_iter().chain(excerpt) {
            *text = private.hide_in(text);
        }
        Self { private: Some(Arc::clone(private)), ..self }
    }

    fn shown(&self, text: &str) -> String {
        self.private.as_ref().map_or_else(|| text.into(), |private| private.hide_in(text))
    }

    /// What will happen, and on which condition.
    pub fn problem(&self) -> String {
        self.shown(self.finding.problem())
            + &self.caveat.as_ref().map(|caveat| format!(", {caveat}")).unwrap_or_default()
    }

    pub(super) fn pointer(&self) -> String {
        self.shown(&self.finding.shown_pointer())
    }

    pub(super) fn is_about_whole_object(&self) -> bool {
        self.finding.path().0.is_empty()
    }

    /// The object's name, after its namespace if it has one.
    pub fn object(&self) -> String {
        let parts = [&self.namespace, &self.name].into_iter().map(String::as_str);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
    }

    /// The object and what will happen to it.
    pub fn headline(&self) -> String {
        let object = format!("{} {}", self.kind, self.object());
        let separator = if self.kind.is_empty() { "" } else { ": " };
        printable(&format!("{}{separator}{}", object.trim_end(), self.problem()))
    }

    /// Splits the remedy into its advice and the `kubectl` command at its end, if it has one. Any other line break is
    /// escaped, because it may come from the user's input.
    pub(super) fn remedy(&self) -> (String, Option<String>) {
        let remedy = self.shown(self.finding.remedy());
        match remedy.rsplit_once('\n') {
            Some((words, command)) if command.trim_start().starts_with("kubectl ") => {
                (printable(words), Some(printable(command.trim_start())))
            }
            _ => (printable(&remedy), None),
        }
    }

    pub(super) fn writes(&self) -> Option<String> {
        self.writes.as_ref().and_then(Writes::count_and_writer).map(|words| printable(&words))
    }

    /// The message for an annotation, which stands under no heading that names its unit.
    pub(super) fn annotation(&self) -> String {
        self.unit.as_ref().map(|unit| printable(&format!("{unit}: "))).unwrap_or_default() + &self.message()
    }

    /// The whole diagnostic as one line of text.
    pub fn message(&self) -> String {
        let (remedy, command) = self.remedy();
        let writes = self.writes().map(|writes| format!(" ({writes})")).unwrap_or_default();
        let accepted = self.is_accepted.then(|| "Accepted by the baseline.".into());
        let sentences = [Some(format!("{}{writes}.", self.headline())), accepted, Some(remedy), command];
        sentences.into_iter().flatten().filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
    }
}
