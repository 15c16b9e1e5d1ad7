//! How a change to a CRD becomes a finding.

use crate::review::findings::{Evidence, Report};
use crate::review::rule::{Action, Rule};
use crate::server::crd_changes::{Change, Upgrade};
use crate::value::path::Path;

impl<'a> Report<'_, 'a> {
    /// The finding is at the change's place in the CRD. An override may name that, or the field as it is printed.
    pub(crate) fn add_for_crd(
        &mut self,
        rule: &'static Rule,
        upgrade: Upgrade<'a>,
        change: &Change<'a>,
        is_note: bool,
        suffix: &str,
    ) {
        let place = upgrade.place(change);
        let for_field = change.field.as_ref().and_then(|field| self.actions.chosen(rule, &field.in_object()));
        let for_field = for_field.filter(|action| Some(*action) != self.actions.chosen(rule, &Path::default()));
        let by_preset = || self.actions.at(rule, &place).min(if is_note { Action::Warn } else { Action::Deny });
        let action = for_field.or_else(|| self.actions.chosen(rule, &place)).unwrap_or_else(by_preset);
        let types = [upgrade.old, upgrade.new].map(|crd| place.find(crd).get("type"));
        self.on_evidence(Evidence::Change(types), |report| {
            report.add_graded(rule, action, &place, is_note, || (format!("{change}{suffix}"), change.remedy.into()));
        });
    }
}
