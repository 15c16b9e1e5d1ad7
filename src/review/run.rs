//! Runs the rules on one write.

use crate::review::context::Review;
use crate::review::findings::{Detail, Finding, Report};
use crate::review::lookup::{LookupError, Surroundings};
use crate::review::rule::{Action, Rule};
use crate::review::rules::{self, locked_field, pruned_field};
use crate::review::settings::Settings;
use crate::server::kinds;
use crate::server::write::{Operation, Write};
use crate::value::budget;
use crate::value::json::Arena;
use crate::value::path::Path;

/// Locks go first, so that no other rule's work can leave them unchecked. Then the rule that needs most of the CRD,
/// so that one look-up serves all.
static FIRST: [&Rule; 2] = [&locked_field::RULE, &pruned_field::RULE];

/// Every finding for a write, each in full words.
pub fn findings<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    settings: &Settings<'a>,
    host: &dyn Surroundings,
) -> Vec<Finding<'a>> {
    review(&Review::new(arena, write, settings, host), Detail::EVERYTHING).findings
}

/// Runs each rule that is on, as far as the budget goes.
pub fn review<'r, 'a>(review: &Review<'r, 'a>, detail: Detail) -> Report<'r, 'a> {
    let write = review.write;
    if write.operation == Operation::Connect || write.is_conflict() {
        return Report::new(review.settings, write, write.kind, detail);
    }
    let mut report = Report::new(review.settings, write, locked_field::target_kind(review), detail);
    let is_first = |rule: &Rule| FIRST.iter().any(|first| std::ptr::eq(*first, rule));
    let checks = || rules::CHECKS.iter();
    for &(rule, check) in checks().filter(|entry| is_first(entry.0)).chain(checks().filter(|entry| !is_first(entry.0)))
    {
        if report.actions.anywhere(rule) != Action::Off {
            check(review, &mut report);
        }
        if budget::is_spent() {
            return budget::capped(i64::MAX, || out_of_budget(review, report, rule, detail));
        }
    }
    // In the command, a missing version is a finding of `unserved-api`.
    let is_unserved = |error: &LookupError| error.lacks_version && review.is_modelled();
    if let Some(error) = review.lookup_error().filter(|error| !is_unserved(error)) {
        report.not_checked(&Path::default(), || (error.problem, error.remedy.into()));
    }
    report
}

/// What the rules before `last` found still holds.
fn out_of_budget<'r, 'a>(
    review: &Review<'r, 'a>,
    mut report: Report<'r, 'a>,
    last: &'static Rule,
    detail: Detail,
) -> Report<'r, 'a> {
    const CAUSE: &str = "the request needs more work than the cap allows";
    const REMEDY: &str = "Make the object or the change smaller, or leave its kind out of the policy's rules.";
    if last == &locked_field::RULE {
        return unchecked(review.write, review.settings, CAUSE, REMEDY, detail);
    }
    report.retract(last);
    report
        .not_checked(&Path::default(), || (format!("{} and later rules did not run: {CAUSE}", last.id), REMEDY.into()));
    report
}

/// The report for a write on which no rule could run. It is refused if a lock may cover it.
pub fn unchecked<'s, 'a>(
    write: &Write<'a>,
    settings: &'s Settings<'a>,
    cause: &str,
    remedy: &str,
    detail: Detail,
) -> Report<'s, 'a> {
    let mut report = Report::new(settings, write, kinds::target_kind(write), detail);
    report.not_checked(&Path::default(), || (format!("no rule ran: {cause}"), remedy.into()));
    if locked_field::may_cover(write, settings) {
        locked_field::report_unchecked(&mut report, &Path::default(), cause);
    }
    report
}
