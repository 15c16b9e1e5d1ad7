//! Runs the rules on one write.

use write_guard_server::kinds;
use write_guard_server::origin::Origin;
use write_guard_server::write::{Operation, Write};
use write_guard_value::budget::{Budget, Exhausted};
use write_guard_value::path::Path;

use crate::claim::Screen;
use crate::report::Report;
use crate::review::Review;
use crate::rule::Rule;
use crate::rules::{self, locked_field, pruned_field};
use crate::settings::Settings;
use crate::subject::Subject;

/// The cap on the rules' work for one request, in estimated instructions. With reading the payload and writing the
/// response, a request stays below 3 billion, which is a quarter of the engine's one-second tick.
const IN_ADMISSION: Budget = Budget::new(1_100_000_000);
const TOO_MUCH_WORK: &str = "the request needs more work than the cap allows";
const MAKE_IT_SMALLER: &str = "Make the object or the change smaller, or leave its kind out of the policy's rules.";

/// Runs each rule that the settings have on, as far as the budget goes. A forecast gives its manifest's `screen`.
pub fn write<'r, 'a>(review: &Review<'r, 'a>, screen: Option<&'r dyn Screen<'a>>) -> Report<'r, 'a> {
    let Review { write, settings, .. } = *review;
    let mut budget = if write.origin.has_deadline() { IN_ADMISSION } else { Budget::UNLIMITED };
    // Nothing is written by a CONNECT, and a finding on a conflict would break the client's retry.
    let target_kind = || {
        let is_written = write.operation != Operation::Connect && !write.is_conflict();
        is_written.then(|| locked_field::target_kind(review))
    };
    let mut report = match budget.spend(|| target_kind().map(|kind| empty_report(write, settings, kind))) {
        Ok(Some(report)) => report.behind(screen),
        Ok(None) => return empty_report(write, settings, write.kind),
        Err(Exhausted) => return unchecked(write, settings, TOO_MUCH_WORK, MAKE_IT_SMALLER),
    };
    for is_first_round in [true, false] {
        for row in rules::TABLE {
            if goes_first(row.rule) != is_first_round || !row.is_for(write.operation) {
                continue;
            }
            let Some(check) = row.check_for(write.origin) else { continue };
            let ran = report.within(&mut budget, |report| {
                if report.is_on(row.rule) {
                    check(review, report);
                }
            });
            if let Err(Exhausted) = ran {
                return cut_short(review, report, row.rule);
            }
        }
    }
    // In a forecast, a version that the CRD lacks is a finding of `unserved-api`.
    let is_forecast = write.origin == Origin::Forecast;
    if let Some(error) = review.lookup_error().filter(|error| !(is_forecast && error.lacks_version)) {
        report.not_checked(&Path::default(), || (error.problem, error.remedy.into()));
    }
    report
}

/// Locks go first, so that no other rule's work can leave them unchecked. The rule that needs most of the CRD goes next,
/// so that one look-up serves all the rules.
fn goes_first(rule: &Rule) -> bool {
    std::ptr::eq(rule, &locked_field::RULE) || std::ptr::eq(rule, &pruned_field::RULE)
}

fn empty_report<'s, 'a>(write: &Write<'a>, settings: &'s Settings<'a>, target_kind: &'a str) -> Report<'s, 'a> {
    let mut report = Report::new(settings, &Subject::of_write(write, target_kind));
    if target_kind.is_empty() {
        report.kind = write.kind;
    }
    report
}

/// Ends a report when the budget has run out during `rule`. What the rules before it found still holds.
fn cut_short<'r, 'a>(review: &Review<'r, 'a>, mut report: Report<'r, 'a>, rule: &Rule) -> Report<'r, 'a> {
    if rule == &locked_field::RULE {
        return unchecked(review.write, review.settings, TOO_MUCH_WORK, MAKE_IT_SMALLER);
    }
    let problem = format!("{} and later rules did not run: {TOO_MUCH_WORK}", rule.id);
    report.not_checked(&Path::default(), || (problem, MAKE_IT_SMALLER.into()));
    report
}

/// The report for a write on which no rule could run. The write is refused if a lock may cover it.
pub(crate) fn unchecked<'s, 'a>(
    write: &Write<'a>,
    settings: &'s Settings<'a>,
    cause: &str,
    remedy: &str,
) -> Report<'s, 'a> {
    let mut report = empty_report(write, settings, kinds::target_kind(write));
    report.not_checked(&Path::default(), || (format!("no rule ran: {cause}"), remedy.into()));
    locked_field::report_unchecked(&mut report, write, settings, cause);
    report
}
