//! All that a rule may look at.

use std::cell::RefCell;

use crate::lookup::{Lookup, LookupError, Parts, Surroundings};
use crate::settings::Settings;
use write_guard_server::crd::Definition;
use write_guard_server::kinds::{self, Endpoint, Kind};
use write_guard_server::write::Write;
use write_guard_value::json::{Arena, Json};

/// One write under review.
pub struct Review<'r, 'a> {
    /// Holds the write's values.
    pub arena: &'a Arena,
    /// The write.
    pub write: &'r Write<'a>,
    /// The settings.
    pub settings: &'r Settings<'a>,
    /// The CRDs that the user has given, which need no look-up.
    pub given_crds: &'a [Json<'a>],
    /// The clock, and the cluster's CRDs.
    pub host: &'r dyn Surroundings,
    /// The table's entry, if this is a built-in kind that has one.
    pub builtin: Option<&'static Kind>,
    /// Outside Kubernetes' own groups, so that there may be a CRD.
    pub is_custom: bool,
    lookup: RefCell<Lookup<'a>>,
}

impl<'r, 'a> Review<'r, 'a> {
    /// Looks nothing up yet.
    pub fn new(
        arena: &'a Arena,
        write: &'r Write<'a>,
        settings: &'r Settings<'a>,
        given_crds: &'a [Json<'a>],
        host: &'r dyn Surroundings,
    ) -> Self {
        let is_custom = !kinds::is_builtin_group(write.group);
        let builtin = if is_custom { None } else { kinds::of(write) };
        Self { arena, write, settings, given_crds, host, builtin, is_custom, lookup: RefCell::default() }
    }

    /// The request's version of the CRD, with the schema of at least `parts`.
    /// `None` if there is no CRD or the look-up failed, which is then reported once.
    pub fn definition(&self, parts: Parts) -> Option<Definition<'a>> {
        let mut lookup = self.lookup.try_borrow_mut().ok().filter(|_| self.is_custom)?;
        lookup.get(self.arena, self.write, self.given_crds, self.host, parts)
    }

    /// Why a look-up has failed, if one has.
    pub fn lookup_error(&self) -> Option<LookupError> {
        self.lookup.try_borrow().ok()?.error.clone()
    }

    /// The table's entry; for a custom resource with the status subresource, the one that they all share.
    pub fn behaviour(&self) -> Option<&'static Kind> {
        let has_status = || self.definition(Parts::NONE).is_some_and(|definition| definition.has_status());
        self.builtin.or_else(|| has_status().then_some(&kinds::CUSTOM_WITH_STATUS))
    }

    /// What this request's endpoint discards, for an object of this kind.
    pub(crate) fn endpoint(&self, kind: Option<&Kind>) -> Option<&'static Endpoint> {
        kind?.endpoint(self.write.subresource, self.settings.versions)
    }
}
