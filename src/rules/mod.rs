//! The table of all rules. Each rule has a file here with its page, and with its check if it judges real requests.

pub mod apply_conflict;
pub mod bad_owner;
pub mod breaking_crd;
pub mod clashing_fields;
pub mod colliding_objects;
pub mod destructive_removal;
pub mod dropped_write;
pub mod early_delete;
pub mod empty_write;
pub mod erased_value;
pub mod fought_field;
pub mod immutable_field;
pub mod invalid_value;
pub mod kept_value;
pub mod locked_field;
pub mod lossy_crd;
pub mod pruned_field;
pub mod recreate_loop;
pub mod refused_pods;
pub mod refused_write;
pub mod stalled_controller;
pub mod status_overwrites_metadata;
pub mod stuck_finalizer;
pub mod unserved_api;
pub mod write_loop;

use write_guard_server::origin::Origin;
use write_guard_server::write::Operation::{self, Create, Delete, Update};

use self::Check::{AnyWrite, Elsewhere, Requests};
use self::Input::{AuditLog, Deployment, Objects, Suite, Watch, Write};
use crate::report::Report;
use crate::review::Review;
use crate::rule::{NOT_CHECKED, Rule};

/// What a rule can be run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// One real request, in the policy or under `write-guard run`.
    Write,
    /// A set of manifests or stored objects, in `write-guard check`.
    Objects,
    /// The deployment of new manifests over old objects, in `write-guard diff`.
    Deployment,
    /// The history of a test suite, in `write-guard run`.
    Suite,
    /// The history in an audit log, in `write-guard summary`.
    AuditLog,
    /// The history of a live cluster, in `write-guard watch`.
    Watch,
}

/// Looks at one write, and reports what it finds.
type CheckFn = for<'a> fn(&Review<'_, 'a>, &mut Report<'_, 'a>);

/// The check that this crate has for a rule. The forecast and history crates have those that need more than one write.
#[derive(Clone, Copy)]
enum Check {
    /// It judges real requests, and also the writes that a forecast works out.
    AnyWrite(CheckFn),
    /// It judges only real requests.
    Requests(CheckFn),
    /// This crate has none.
    Elsewhere,
}

/// One rule, and where it runs.
pub struct Row {
    /// The rule.
    pub rule: &'static Rule,
    /// Everything that it runs on.
    pub runs_on: &'static [Input],
    check: Check,
    /// The one operation that the check is called for, if it has no use for others.
    operation: Option<Operation>,
}

const fn row(rule: &'static Rule, runs_on: &'static [Input], check: Check) -> Row {
    Row { rule, runs_on, check, operation: None }
}

/// Every rule, in the order in which findings are shown.
pub static TABLE: &[Row] = &[
    row(&immutable_field::RULE, &[Write, Deployment], AnyWrite(immutable_field::check)),
    row(&locked_field::RULE, &[Write, Deployment], AnyWrite(locked_field::check)),
    row(&status_overwrites_metadata::RULE, &[Write], Requests(status_overwrites_metadata::check)),
    row(&dropped_write::RULE, &[Write, Objects, Deployment], AnyWrite(dropped_write::check)),
    row(&pruned_field::RULE, &[Write, Objects, Deployment], AnyWrite(pruned_field::check)),
    row(&lossy_crd::RULE, &[Write, Objects, Deployment], Requests(lossy_crd::check)),
    row(&stalled_controller::RULE, &[Write, Objects, Deployment, Watch], AnyWrite(stalled_controller::check)),
    row(&empty_write::RULE, &[Write], Requests(empty_write::check)).only_on(Update),
    row(&early_delete::RULE, &[Write], Requests(early_delete::check)).only_on(Delete),
    row(&clashing_fields::RULE, &[Write, Objects, Deployment], Requests(clashing_fields::check)),
    row(&kept_value::RULE, &[Write, Deployment], AnyWrite(kept_value::check)).only_on(Update),
    row(&breaking_crd::RULE, &[Write, Deployment], Requests(breaking_crd::check)).only_on(Update),
    row(&invalid_value::RULE, &[Objects, Deployment], Elsewhere),
    row(&unserved_api::RULE, &[Objects, Deployment], Elsewhere),
    row(&erased_value::RULE, &[Write], Requests(erased_value::check)),
    row(&apply_conflict::RULE, &[Deployment], Elsewhere),
    row(&destructive_removal::RULE, &[Deployment], Elsewhere),
    row(&colliding_objects::RULE, &[Objects, Deployment], Elsewhere),
    row(&refused_pods::RULE, &[Write, Objects, Deployment], Requests(refused_pods::check)).only_on(Create),
    row(&fought_field::RULE, &[Suite, AuditLog, Watch], Elsewhere),
    row(&write_loop::RULE, &[Suite, AuditLog, Watch], Elsewhere),
    row(&refused_write::RULE, &[Suite, AuditLog], Elsewhere),
    row(&bad_owner::RULE, &[Write, AuditLog, Watch], Requests(bad_owner::check)),
    row(&stuck_finalizer::RULE, &[Write, AuditLog, Watch], Requests(stuck_finalizer::check)),
    row(&recreate_loop::RULE, &[Suite, AuditLog, Watch], Elsewhere),
    row(&NOT_CHECKED, &[Write, Objects, Deployment, AuditLog, Watch], Elsewhere),
];

impl Row {
    const fn only_on(self, operation: Operation) -> Self {
        Self { operation: Some(operation), ..self }
    }

    /// Whether the check has any use for this operation. Starting a check costs more than most do before they return.
    pub(crate) fn is_for(&self, operation: Operation) -> bool {
        self.operation.is_none_or(|own| own == operation)
    }

    /// The check to run on a write of this origin, if there is one.
    pub(crate) fn check_for(&self, origin: Origin) -> Option<CheckFn> {
        match self.check {
            AnyWrite(check) => Some(check),
            Requests(check) if origin != Origin::Forecast => Some(check),
            Requests(_) | Elsewhere => None,
        }
    }
}

/// Every rule, in the table's order.
pub fn all() -> impl Iterator<Item = &'static Rule> + Clone {
    TABLE.iter().map(|row| row.rule)
}

/// The rule with this id.
pub fn find(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}

/// A rule's place in the table.
pub fn position(rule: &Rule) -> usize {
    all().position(|other| other == rule).unwrap_or(TABLE.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inputs_of_each_rule_agree_with_its_check() {
        for row in TABLE.iter().filter(|row| row.rule != &NOT_CHECKED) {
            let id = row.rule.id;
            assert_eq!(row.runs_on.contains(&Write), row.check_for(Origin::Admission).is_some(), "{id}");
            assert!(row.runs_on.contains(&Deployment) || row.check_for(Origin::Forecast).is_none(), "{id}");
        }
    }
}
