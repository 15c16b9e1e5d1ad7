//! All that a rule may look at.

use std::cell::{OnceCell, RefCell};

use write_guard_server::crd::Definition;
use write_guard_server::kinds::{self, Endpoint, Kind};
use write_guard_server::shape::Shape;
use write_guard_server::write::Write;
use write_guard_value::json::{Arena, Json};

use crate::lookup::{self, Lookup, LookupError, Parts, Surroundings};
use crate::settings::Settings;

/// One write under review.
pub struct Review<'r, 'a> {
    /// The arena that holds the write's values.
    pub arena: &'a Arena,
    /// The write.
    pub write: &'r Write<'a>,
    /// The settings.
    pub settings: &'r Settings<'a>,
    /// The CRDs that the user has given, which need no look-up.
    pub given_crds: &'a [Json<'a>],
    /// The clock, and the cluster's CRDs.
    pub host: &'r dyn Surroundings,
    /// The kind's entry in the table of built-in kinds, if it has one.
    pub builtin: Option<&'static Kind>,
    /// Whether the kind is outside Kubernetes' own groups, so that it may have a CRD.
    pub is_custom: bool,
    lookup: RefCell<Lookup<'a>>,
    parent: OnceCell<Result<Json<'a>, String>>,
    shape: OnceCell<Shape<'a>>,
}

impl<'r, 'a> Review<'r, 'a> {
    /// Begins a review. The CRD is looked up only when a rule asks for it.
    pub fn new(
        arena: &'a Arena,
        write: &'r Write<'a>,
        settings: &'r Settings<'a>,
        given_crds: &'a [Json<'a>],
        host: &'r dyn Surroundings,
    ) -> Self {
        let is_custom = !kinds::is_builtin_group(write.group);
        let builtin = if is_custom { None } else { kinds::of(write) };
        let (lookup, parent, shape) = Default::default();
        Self { arena, write, settings, given_crds, host, builtin, is_custom, lookup, parent, shape }
    }

    /// The write's [`shape`](Write::shape), which is worked out only once.
    pub(crate) fn shape(&self) -> Shape<'a> {
        *self.shape.get_or_init(|| self.write.shape())
    }

    /// Returns the stored object behind a Scale or a Binding, which has this kind. The error says why there is none.
    pub(crate) fn parent(&self, kind: &str) -> Result<Json<'a>, String> {
        let find = || match self.lookup_error() {
            Some(error) => Err(error.problem),
            None => lookup::parent(self.arena, self.write, kind, self.host),
        };
        self.parent.get_or_init(find).clone()
    }

    /// Like [`Self::definition`], for a check that can do without the CRD. A failure is therefore not reported.
    pub(crate) fn definition_if_at_hand(&self, parts: Parts) -> Option<Definition<'a>> {
        let before = self.lookup.try_borrow().ok()?.clone();
        self.definition(parts).or_else(|| {
            self.lookup.try_borrow_mut().ok()?.forget_failure_since(before);
            None
        })
    }

    /// Returns the request's version of the CRD, with the schema of at least `parts`. Returns `None` if there is no
    /// CRD, or if the look-up has failed. A failure is reported once, after all the rules.
    pub fn definition(&self, parts: Parts) -> Option<Definition<'a>> {
        let mut lookup = self.lookup.try_borrow_mut().ok().filter(|_| self.is_custom)?;
        lookup.get(self.arena, self.write, self.given_crds, self.host, parts)
    }

    /// Why a look-up has failed, if one has.
    pub fn lookup_error(&self) -> Option<LookupError> {
        self.lookup.try_borrow().ok()?.error.clone()
    }

    /// What the server does with this kind. All custom resources that have the status subresource share one entry.
    pub fn behaviour(&self) -> Option<&'static Kind> {
        let has_status = || self.definition(Parts::NONE).is_some_and(|definition| definition.has_status());
        self.builtin.or_else(|| has_status().then_some(&kinds::CUSTOM_WITH_STATUS))
    }

    /// What this request's endpoint discards, for an object of this kind.
    pub(crate) fn endpoint(&self, kind: Option<&Kind>) -> Option<&'static Endpoint> {
        kind?.endpoint(self.write.subresource, self.settings.versions)
    }
}
