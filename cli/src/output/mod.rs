//! The report, in each of its forms.

mod github;
mod json;
mod sarif;
mod text;

use write_guard_policy::text::{is_unprintable, printable};

pub use text::error_line;

use crate::args::{Format, Options};
use crate::run::{Outcome, Report};

pub fn render(outcome: &Outcome, options: &Options) -> String {
    match options.output {
        Format::Text => text::render(outcome),
        Format::Json => json_text(&json::render(outcome)),
        Format::Github => github::render(outcome),
        Format::Sarif => json_text(&sarif::render(outcome)),
    }
}

/// JSON allows some control characters as they are; a terminal or a CI log should not get them.
pub fn json_text(value: &impl serde::Serialize) -> String {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value).unwrap_or_default().chars().chain(['\n']) {
        if is_unprintable(c) && c != '\n' { text += &format!("\\u{:04x}", u32::from(c)) } else { text.push(c) }
    }
    text
}

impl Report {
    /// The object and what will happen to it.
    fn headline(&self) -> String {
        let name = [self.namespace.as_str(), &self.name]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("/");
        printable(&format!("{}: {}", format!("{} {name}", self.kind).trim_end(), self.remark.problem))
    }

    fn message(&self) -> String {
        format!("{}. {}", self.headline(), printable(&self.remark.remedy))
    }
}

impl Outcome {
    /// Each report, and whether it is a finding.
    fn reports(&self) -> impl Iterator<Item = (&Report, bool)> {
        self.findings.iter().map(|report| (report, true)).chain(self.not_checked.iter().map(|report| (report, false)))
    }

    /// What was checked, and what was not.
    fn summary(&self) -> String {
        let count = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let compared = self.compared.map(|(compared, hooks)| {
            let hooks = if hooks > 0 { format!(", {} not compared", count(hooks, "hook")) } else { String::new() };
            format!(" ({compared} compared with OLD{hooks})")
        });
        let mut results =
            vec![count(self.findings.len(), "finding"), format!("{} not checked", self.not_checked.len())];
        results.extend((self.skipped > 0).then(|| format!("{} skipped", count(self.skipped, "other document"))));
        results.extend((!self.errors.is_empty()).then(|| count(self.errors.len(), "error")));
        let checked = format!(
            "{} in {}{}",
            count(self.objects, "object"),
            count(self.files, "file"),
            compared.unwrap_or_default()
        );
        format!("Checked {checked}: {}.\n", results.join(", "))
    }
}
