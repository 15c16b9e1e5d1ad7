//! The text report for a repository. It is grouped by unit and cut to about a screen; the other formats list everything.

use std::collections::BTreeSet;

use write_guard_forecast::is_for_want_of_crd;
use write_guard_value::text::{printable, shorten};

use super::count::count;
use super::diagnostic::Diagnostic;
use super::outcome::{Group, Outcome, Severity, grouped};
use super::text::{BOLD, GREEN, RED, YELLOW, also_lines, block, same_cause};

/// This many findings are shown in full, and this many more on one line each.
const MOST_BLOCKS: usize = 3;
const MOST_FINDING_LINES: usize = 4;
const MOST_ALSO_LINES: usize = 2;
/// How many lines each go to what was not checked, and to notes.
const MOST_OTHER_LINES: usize = 4;
const MOST_KINDS: usize = 6;
const LONGEST_LINE: usize = 240;

pub fn render(outcome: &Outcome) -> String {
    let causes = grouped(outcome.findings(), |diagnostic| (&diagnostic.unit, same_cause(diagnostic)));
    let shown = causes.len().min(MOST_BLOCKS + MOST_FINDING_LINES);
    let mut text = String::new();
    let mut unit = None;
    for (position, group) in causes[..shown].iter().enumerate() {
        if unit.replace(&group.first.unit) != Some(&group.first.unit) {
            text += &format!("{BOLD}{}{BOLD:#}\n", printable(group.first.unit.as_deref().unwrap_or_default()));
        }
        text += &match position < MOST_BLOCKS {
            true => block(group.first, group.severity, &also_lines(&group.rest, MOST_ALSO_LINES)),
            false => line(group, &place(group.first)),
        };
    }
    let mut left_out: usize = causes[shown..].iter().map(|group| group.rest.len() + 1).sum();

    let (without_crd, others): (Vec<_>, Vec<_>) =
        outcome.others().partition(|(diagnostic, _)| is_for_want_of_crd(&diagnostic.finding));
    let others = grouped(others.into_iter(), |diagnostic| (diagnostic.finding.problem(), diagnostic.is_accepted));
    for severity in [Severity::Warning, Severity::Note] {
        let mut groups = others.iter().filter(|group| group.severity == severity);
        for group in groups.by_ref().take(MOST_OTHER_LINES) {
            text += &line(group, group.first.unit.as_deref().unwrap_or(&place(group.first)));
        }
        left_out += groups.map(|group| group.rest.len() + 1).sum::<usize>();
    }
    text += &missing_crds(without_crd.iter().map(|(diagnostic, _)| *diagnostic));
    if left_out > 0 {
        text += &format!("And {left_out} more, which --output json lists.\n");
    }
    let gap = if text.is_empty() || text.ends_with("\n\n") { "" } else { "\n" };
    text + gap + &outcome.summary()
}

fn place(diagnostic: &Diagnostic) -> String {
    diagnostic.location.as_ref().map(|location| location.position().to_string()).unwrap_or_default()
}

/// One line for a group, which begins with where its first member is.
fn line(group: &Group<'_>, place: &str) -> String {
    let (style, level) = match group.severity {
        Severity::Error => (RED, "error"),
        Severity::Warning => (YELLOW, "warning"),
        Severity::Note => (GREEN, "note"),
    };
    let accepted = if group.first.is_accepted { "accepted: " } else { "" };
    let words = shorten(&format!("{accepted}{}: {}", printable(place), group.first.headline()), LONGEST_LINE);
    let likewise = if group.rest.is_empty() { String::new() } else { format!(" (and {} more)", group.rest.len()) };
    format!("{style}{level}[{}]{style:#}: {words}{likewise}\n", group.first.finding.rule().id)
}

fn missing_crds<'d>(diagnostics: impl Iterator<Item = &'d Diagnostic> + Clone) -> String {
    let kinds: BTreeSet<_> = diagnostics.clone().map(|diagnostic| diagnostic.kind.as_str()).collect();
    if kinds.is_empty() {
        return String::new();
    }
    let more = kinds
        .len()
        .checked_sub(MOST_KINDS)
        .filter(|more| *more > 0)
        .map(|more| format!(" and {}", count(more, "more kind")));
    let names =
        printable(&kinds.into_iter().take(MOST_KINDS).collect::<Vec<_>>().join(", ")) + &more.unwrap_or_default();
    let objects = count(diagnostics.count(), "object");
    format!(
        "{YELLOW}warning[not-checked]{YELLOW:#}: no unit has a CRD for {names} ({objects}): give them with --crds\n"
    )
}
