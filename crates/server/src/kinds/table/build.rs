//! Shorthands for writing the table's entries.

use write_guard_value::json::Json;

use crate::kinds::kind::{Cause, Endpoint, Field, Kind, Transition, Unstored, Values, When};
use crate::kinds::transitions::{FIXED, FREE};
use crate::versions::Versions;
use crate::write::Write;

pub(super) const MAIN: Endpoint = endpoint("", &["status"]);
pub(super) const SPEC_AND_METADATA: &[&str] =
    &["spec", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"];
/// The endpoints of a kind whose `/status` stores metadata as well as status.
pub(super) const STATUS_STORES_METADATA: &[Endpoint] = &[MAIN, endpoint("status", &["spec"])];
pub(super) const STATUS_ALONE: &[Endpoint] = &[MAIN, endpoint("status", SPEC_AND_METADATA)];

pub(super) const fn with_status(group: &'static str, name: &'static str) -> Kind {
    Kind { endpoints: STATUS_ALONE, ..kind(group, name) }
}

pub(super) const fn kind(group: &'static str, name: &'static str) -> Kind {
    Kind {
        group,
        name,
        scales_as: None,
        endpoints: &[],
        creates_with_status: false,
        observes_generation: false,
        fields: &[],
        remedy: "Keep the stored value, or delete the object and create it again.",
        special_remedies: &[],
        unstored: &[],
        unstored_in_pod: &[],
        pod_spec: None,
        sets_itself: |_| Vec::new(),
    }
}

pub(super) const fn endpoint(name: &'static str, discards: &'static [&'static str]) -> Endpoint {
    Endpoint {
        name,
        discards,
        except: &[],
        discards_some: None,
        stores_behind_gate: None,
        alone_accepts: |_| false,
        versions: Versions::ALL,
    }
}

pub(super) const fn field(path: &'static str, transition: Transition) -> Field {
    Field { path, transition, via: None, when: None, versions: Versions::ALL, remedy: None, lifted_by: None }
}

pub(super) const fn fixed(path: &'static str) -> Field {
    field(path, FIXED)
}

pub(super) const fn free(path: &'static str) -> Field {
    field(path, FREE)
}

impl Field {
    pub(super) const fn via(self, endpoint: &'static str) -> Self {
        Self { via: Some(endpoint), ..self }
    }

    pub(super) const fn when(self, text: &'static str, holds: fn(&Write<'_>) -> bool) -> Self {
        self.only(When { text, holds })
    }

    pub(super) const fn only(self, when: When) -> Self {
        Self { when: Some(when), ..self }
    }

    pub(super) const fn since(self, minor: u32) -> Self {
        Self { versions: Versions::since(minor), ..self }
    }

    pub(super) const fn until(self, minor: u32) -> Self {
        Self { versions: Versions::until(minor), ..self }
    }

    pub(super) const fn remedy(self, remedy: &'static str) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

/// `last` is the newest release in which the gate is off. Releases that lack the field count as off.
pub(super) const fn gated(path: &'static str, gate: &'static str, last: u32) -> Unstored {
    Unstored { versions: Versions::until(last), ..unstored(path, Cause::Gate(gate)) }
}

pub(super) const fn unstored(path: &'static str, cause: Cause) -> Unstored {
    Unstored { path, cause, takes_item: false, versions: Versions::ALL, when: None, values: None, ungated: None }
}

impl Unstored {
    pub(super) const fn values(self, text: &'static str, include: for<'a> fn(&Write<'a>, Json<'a>) -> bool) -> Self {
        Self { values: Some(Values { text, include }), ..self }
    }

    pub(super) const fn since(self, minor: u32) -> Self {
        Self { versions: self.versions.without(Versions::until(minor - 1)), ..self }
    }

    pub(super) const fn when(self, text: &'static str, holds: fn(&Write<'_>) -> bool) -> Self {
        Self { when: Some(When { text, holds }), ..self }
    }
}
