//! Compiler-style reports. They are always styled; the output stream strips that where colour is unwanted.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;
use write_guard_policy::text::printable;

use crate::input::Error;
use crate::run::{Outcome, Report};

pub fn render(outcome: &Outcome) -> String {
    let reports: Vec<_> = outcome.reports().collect();
    reports.par_iter().map(|(report, is_finding)| render_one(report, *is_finding)).collect::<String>()
        + &outcome.summary()
}

fn render_one(report: &Report, is_finding: bool) -> String {
    let (file, place) = (printable(&report.file), &report.place);
    let excerpt = place.excerpt.concat();
    let level = if is_finding { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(report.headline()).id(report.remark.rule.id());
    let snippet = Snippet::source(&excerpt)
        .line_start(place.line)
        .annotation(AnnotationKind::Primary.span(place.excerpt[0].len()..excerpt.len()));
    // A snippet gives its own column, which is the file's unless a very long line was cut.
    let group = if place.excerpt[0].len() + 1 == place.column {
        title.element(snippet.path(&file))
    } else {
        title.element(Origin::path(&file).line(place.line).char_column(place.column)).element(snippet)
    };
    Renderer::styled().render(&[group.element(Level::HELP.message(printable(&report.remark.remedy)))]) + "\n\n"
}

pub fn error_line(error: &Error) -> String {
    const RED: Style = AnsiColor::BrightRed.on_default().bold();
    let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = error.file.as_ref().map(|file| format!("{file}{line}: ")).unwrap_or_default();
    format!("{RED}error{RED:#}: {}", printable(&format!("{place}{}", error.message)))
}
