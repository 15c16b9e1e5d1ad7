//! What the checks of both levels share: the parts of one pod, and the releases in which a check applies.

use std::ops::Range;

use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;

use super::policy::Policy;
use super::template::{Place, Template};

/// The versions of the policy in which a check applies, by their minor numbers.
pub(super) type Span = Range<u64>;

pub(super) const ALWAYS: Span = since(0);
/// From this version on, seccomp is read from the field and no longer from annotations.
pub(super) const SECCOMP_FIELD: u64 = 19;
/// From this version on, `restricted` has its own check of capabilities.
pub(super) const RESTRICTED_CAPABILITIES: u64 = 22;
/// From this version on, a pod with its own user namespace may run as root, and under `baseline` may unmask /proc.
const USER_NAMESPACES: u64 = 35;

pub(super) const fn since(version: u64) -> Span {
    version..u64::MAX
}

pub(super) struct Inspection<'t, 'a> {
    pub policy: Policy,
    pub template: &'t Template<'a>,
    pub spec: Place<'a>,
    pub containers: Vec<Place<'a>>,
    pub found: Vec<Violation<'a>>,
}

impl<'t, 'a> Inspection<'t, 'a> {
    pub fn new(policy: Policy, template: &'t Template<'a>) -> Self {
        Self { policy, template, spec: template.at("spec"), containers: template.containers(), found: Vec::new() }
    }

    /// The place of a setting in the `securityContext` of each container.
    pub fn in_containers(&self, keys: &'a str) -> Vec<Place<'a>> {
        self.containers.iter().map(|container| container.at("securityContext").at(keys)).collect()
    }

    /// The place of a setting in the `securityContext` of the pod, and then of each container.
    pub fn in_pod_and_containers(&self, keys: &'a str) -> Vec<Place<'a>> {
        [vec![self.spec.at("securityContext").at(keys)], self.in_containers(keys)].concat()
    }

    /// Ends a span where the policy begins to trust user namespaces, if the pod has one.
    pub fn unless_in_user_namespace(&self, span: Span) -> Span {
        let host_users = self.spec.value.get("hostUsers");
        if host_users.is_set() && !host_users.is_true() { span.start..USER_NAMESPACES } else { span }
    }

    /// Adds a violation in the releases that apply a version within `span`. A server applies the version that the
    /// Namespace names, or its own if that is older.
    pub fn forbid(&mut self, span: Span, place: &Place<'a>, demand: impl Into<String>, remedy: &'static str) {
        self.forbid_in(Versions::ALL, span, place, demand, remedy);
    }

    /// Like [`Self::forbid`], for a field that only some releases keep.
    pub fn forbid_in(
        &mut self,
        keeping: Versions,
        span: Span,
        place: &Place<'a>,
        demand: impl Into<String>,
        remedy: &'static str,
    ) {
        let applies = |minor: &u32| span.contains(&self.policy.version.min(u64::from(*minor)));
        let others = (Versions::OLDEST..=Versions::NEWEST).filter(|minor| !applies(minor));
        let releases = others.fold(keeping, |releases, minor| releases.without(Versions::range(minor, minor)));
        if !releases.is_empty() {
            let cause = if place.value.is_set() { Cause::Value } else { Cause::Missing };
            let violation = Violation::new(cause, &place.path, place.value, demand).advising(remedy).only_in(releases);
            // A list is judged by its items, and any of them may be a placeholder.
            self.found.push(violation.reading(place.value.is_list().then(|| place.path.clone())));
        }
    }
}
