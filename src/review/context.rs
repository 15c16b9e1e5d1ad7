//! Runs the rules on one write.

use std::cell::RefCell;

use crate::review::findings::{Detail, Finding, Report};
use crate::review::lookup::{Lookup, LookupError, Parts};
use crate::review::rules::{self, Rule};
use crate::review::settings::{Action, Settings};
use crate::server::crd::Definition;
use crate::server::kinds::{self, Endpoint, Kind};
use crate::server::write::{Operation, Write};
use crate::value::json::{Arena, Json};
use crate::value::path::Path;
use crate::value::time::Nanos;

/// The world outside the request.
pub trait Host {
    /// The time, if the clock can be read.
    fn now(&self) -> Option<Nanos>;
    /// A CRD as JSON, cut down to Kubewarden's field masks; or the host's error, which for a CRD that does not
    /// exist contains `Cannot find`.
    fn get_crd(&self, name: &str, field_masks: &[&str]) -> Result<Vec<u8>, String>;
}

/// Every finding for a write, each in full words.
pub fn findings<'a>(arena: &'a Arena, write: &Write<'a>, settings: &Settings<'a>, host: &dyn Host) -> Vec<Finding<'a>> {
    Review::new(arena, write, settings, host).run(Detail::EVERYTHING).findings
}

/// All that a rule may look at.
pub(crate) struct Review<'r, 'a> {
    pub arena: &'a Arena,
    pub write: &'r Write<'a>,
    pub settings: &'r Settings<'a>,
    pub host: &'r dyn Host,
    pub builtin: Option<&'static Kind>,
    /// Outside Kubernetes' own groups, so that there may be a CRD.
    pub is_custom: bool,
    lookup: RefCell<Lookup<'a>>,
}

impl<'r, 'a> Review<'r, 'a> {
    pub fn new(arena: &'a Arena, write: &'r Write<'a>, settings: &'r Settings<'a>, host: &'r dyn Host) -> Self {
        let is_custom = !kinds::is_builtin_group(write.group);
        let builtin = if is_custom { None } else { write.builtin() };
        Self { arena, write, settings, host, builtin, is_custom, lookup: RefCell::default() }
    }

    pub fn run(&self, detail: Detail) -> Report<'r, 'a> {
        let is_moot = self.write.operation == Operation::Connect || self.write.is_conflict();
        let kind = if is_moot { self.write.kind } else { rules::locked_field::target_kind(self) };
        let mut report = Report::new(self.settings, self.write, kind, detail);
        if is_moot {
            return report;
        }
        // The rule that needs most of the CRD goes first, so that one look-up serves all.
        for rule in
            [Rule::PrunedField].into_iter().chain(Rule::ALL.into_iter().filter(|rule| *rule != Rule::PrunedField))
        {
            if report.actions.anywhere(rule) != Action::Off {
                rule.check(self, &mut report);
            }
        }
        if let Some(error) = self.lookup_error() {
            report.not_checked(&Path::default(), || (error.to_string(), error.remedy().into()));
        }
        report
    }

    /// The request's version of the CRD, with the schema of at least `parts`. `objects` are those that will be read
    /// against it. `None` if there is no CRD or the look-up failed, which is then reported once.
    pub fn definition(&self, parts: Parts, objects: &[Json<'a>]) -> Option<Definition<'a>> {
        if self.is_custom { self.lookup.try_borrow_mut().ok()?.get(self, parts, objects) } else { None }
    }

    pub fn lookup_error(&self) -> Option<LookupError> {
        self.lookup.try_borrow().ok()?.error.clone()
    }

    /// The table's entry; for a custom resource with the status subresource, the one that they all share.
    pub fn behaviour(&self) -> Option<&'static Kind> {
        let has_status = || self.definition(Parts::NONE, &[]).is_some_and(|definition| definition.has_status());
        self.builtin.or_else(|| has_status().then_some(&kinds::CUSTOM_WITH_STATUS))
    }

    /// What this request's endpoint discards, for an object of this kind.
    pub fn endpoint(&self, kind: Option<&Kind>) -> Option<&'static Endpoint> {
        kind?.endpoint(self.write.subresource, self.settings.versions)
    }
}
