//! Compiler-style reports. They are always styled; the output stream strips that where colour is unwanted.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;
use write_guard_forecast::is_for_want_of_crd;
use write_guard_value::text::printable;

use super::count::count;
use super::diagnostic::Diagnostic;
use super::escape::error_text;
use super::location::Location;
use super::outcome::{Group, Outcome, Severity, grouped, same_words};
use crate::error::Error;
use crate::input;
use crate::input::locate::Place;

/// The most findings that a block lists after its first.
const MOST_LISTED: usize = 20;
pub(super) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub(super) const BOLD: Style = Style::new().bold();

pub fn render(outcome: &Outcome) -> String {
    let (without_crd, others): (Vec<_>, Vec<_>) =
        outcome.others().partition(|(diagnostic, _)| is_for_want_of_crd(&diagnostic.finding));
    let (accepted, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|(diagnostic, _)| diagnostic.is_accepted);
    let (repeated, single): (Vec<_>, Vec<_>) =
        grouped(others.into_iter(), same_words).into_iter().partition(|group| !group.rest.is_empty());
    let single = single.iter().map(|group| (group.first, group.severity));

    let causes = grouped(outcome.findings().chain(single), same_cause);
    let mut text: String = causes
        .par_iter()
        .map(|group| block(group.first, group.severity, &also_lines(&group.rest, MOST_LISTED)))
        .collect();
    for group in repeated {
        let likewise = group.describe_rest().map(|rest| format!("likewise {rest}"));
        text += &block(group.first, group.severity, likewise.as_slice());
    }
    text += &missing_crds(&grouped(without_crd.into_iter(), same_words));
    for (diagnostic, _) in &accepted {
        text +=
            &format!("{GREEN}note[{}]{GREEN:#}: accepted: {}\n", diagnostic.finding.rule().id, diagnostic.headline());
    }
    text + if accepted.is_empty() { "" } else { "\n" } + &outcome.summary()
}

/// A key for [`grouped`]. Findings on one object with the same remedy are taken to have the same cause.
pub(super) fn same_cause(diagnostic: &Diagnostic) -> impl std::hash::Hash + Eq {
    let file = diagnostic.location.as_ref().map(|location| &location.source.name);
    let writer = diagnostic.writes.as_ref().map(|writes| &writes.writer);
    (file, writer, &diagnostic.kind, &diagnostic.namespace, &diagnostic.name, diagnostic.finding.remedy())
}

/// Lists the findings that share a block with its first one, a line for each.
pub(super) fn also_lines(diagnostics: &[&Diagnostic], most: usize) -> Vec<String> {
    let line = |diagnostic: &&Diagnostic| {
        let line = diagnostic.location.as_ref().and_then(|location| location.position().line);
        let place = line.map(|line| format!("line {line}")).or_else(|| diagnostic.writes());
        format!(
            "also{}: {}",
            place.map(|place| format!(" ({place})")).unwrap_or_default(),
            printable(&diagnostic.problem())
        )
    };
    let more = diagnostics.len().saturating_sub(most);
    let more = (more > 0).then(|| format!("and {more} more, which --output json lists"));
    diagnostics.iter().take(most).map(line).chain(more).collect()
}

/// Renders one diagnostic with its location, its excerpt and its remedy.
pub(super) fn block(diagnostic: &Diagnostic, severity: Severity, extra_lines: &[String]) -> String {
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut block = annotate_snippets::Group::with_title(
        level.primary_title(diagnostic.headline()).id(diagnostic.finding.rule().id),
    );
    if let Some(location) = &diagnostic.location {
        let has_excerpt = severity != Severity::Note && !diagnostic.is_about_whole_object();
        let excerpt = location.place.as_ref().filter(|place| has_excerpt && !place.excerpt.is_empty());
        block = point_at(block, location, excerpt);
    }
    let (remedy, command) = diagnostic.remedy();
    let details = diagnostic.writes.iter().flat_map(|writes| writes.details()).map(|line| printable(&line));
    let lines = extra_lines.iter().cloned().chain(diagnostic.writes()).chain(details);
    block = block.elements(lines.map(|line| Level::NOTE.no_name().message(line)));
    let help = [remedy].into_iter().chain(command).collect::<Vec<_>>().join("\n");
    block = block.elements((!help.is_empty()).then(|| Level::HELP.message(help)));
    Renderer::styled().render(&[block]) + "\n\n"
}

fn point_at<'b>(
    block: annotate_snippets::Group<'b>,
    location: &Location,
    excerpt: Option<&Place>,
) -> annotate_snippets::Group<'b> {
    let position = location.position();
    let block = match (excerpt, position.line) {
        // A snippet computes its own column. That is wrong if a very long line was cut, so then no snippet is drawn.
        (Some(Place { indentation, excerpt: text, .. }), Some(line))
            if position.column == Some(indentation.len() + 1) =>
        {
            let marked = AnnotationKind::Primary.span(indentation.len()..indentation.len() + text.len());
            let snippet = Snippet::source(format!("{indentation}{text}")).line_start(line);
            block.element(snippet.path(printable(&position.file)).annotation(marked))
        }
        _ => {
            let block = block.element(Origin::path(printable(&position.to_string())));
            block.elements(excerpt.map(|place| Level::NOTE.no_name().message(place.excerpt.clone())))
        }
    };
    let template = location.template.as_ref().filter(|_| !matches!(location.source.origin, input::Origin::Chart(_)));
    block.elements(template.map(|template| Level::NOTE.no_name().message(format!("from {}", printable(template)))))
}

/// Renders one line for each missing CRD, and then one hint on how to give CRDs.
fn missing_crds(groups: &[Group<'_>]) -> String {
    let line = |group: &Group<'_>| {
        let Diagnostic { finding, location, .. } = group.first;
        let only_place = location.as_ref().filter(|_| group.rest.is_empty()).map(|only| only.position().to_string());
        let extent = only_place.unwrap_or_else(|| count(group.rest.len() + 1, "object"));
        let words = printable(&format!("{} ({extent})", finding.problem()));
        format!("{YELLOW}warning[{}]{YELLOW:#}: {words}\n", finding.rule().id)
    };
    let help = format!(
        "  = {BOLD}help{BOLD:#}: Give CRDs with --crds PATH. `kubectl get crds -o yaml > crds.yaml` saves those of a cluster.\n\n"
    );
    groups.iter().map(line).chain((!groups.is_empty()).then_some(help)).collect()
}

pub fn error_line(error: &Error) -> String {
    format!("{RED}error{RED:#}: {}", error_text(error))
}
