//! `bad-owner`: an owner reference that the garbage collector cannot follow.
//!
//! One request proves that only for an owner of a built-in kind. The history crate also knows the owner itself.

use write_guard_server::origin::Origin;
use write_guard_server::{kinds, shape};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;

use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "bad-owner",
    strictness: Strictness::Warns,
    page: Page {
        summary: "An owner reference that the garbage collector cannot follow.",
        server: "The write gets 201. The collector then deletes the object while its owner lives, or keeps it for ever \
            after its owner has gone. A test server has no collector, so tests show neither.",
        details: "The policy reports a new reference that cannot be right: a built-in group that lacks the kind or the \
            version, as with `v1` for a Deployment or a custom kind, and a namespaced built-in kind as the owner of a \
            cluster-scoped object. A history also knows the owner, and reports another namespace, scope, group, kind, \
            name or uid, and a version that the owner's CRD does not serve. It waits up to 2 seconds for the owner to appear, \
            since the events of two kinds come in no fixed order. An owner that is merely absent is not reported, and \
            nor is one that was replaced less than 5 seconds before, which a cache may not have seen. Tests make up \
            uids for their fixtures, so one that a Go test program writes and no object has had is `not-checked`.",
        example: "bad-owner: ConfigMap wiki: its owner Deployment wiki is not in \"v1\", so it will never be collected. Set \
            the reference's apiVersion to apps/v1.",
        remedy: "Build the reference from the stored owner, with its group in `apiVersion`. An owner must be in the same \
            namespace or cluster-scoped. Where it is neither, use a label, and delete the object from a finalizer.",
    },
};

/// The remedy where no reference to the owner can work.
pub const USE_A_FINALIZER: &str = "Use a label in its place, and delete the object from a finalizer on the owner.";

/// One item of `ownerReferences`.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// The owner's API group.
    pub group: &'a str,
    /// The version in which the collector will ask for the owner.
    pub version: &'a str,
    /// The owner's kind.
    pub kind: &'a str,
    /// The owner's name.
    pub name: &'a str,
    /// The owner's uid.
    pub uid: &'a str,
}

impl<'a> Reference<'a> {
    /// Reads a reference. Returns `None` if a part is missing, which the server refuses by name.
    pub fn read(item: Json<'a>) -> Option<Self> {
        let part = |key| item.get(key).as_text().filter(|text| !text.is_empty());
        let api_version = part("apiVersion")?;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Some(Self { group, version, kind: part("kind")?, name: part("name")?, uid: part("uid")? })
    }

    /// The place that a finding points at.
    pub fn path(&self) -> Path<'a> {
        Path(vec![Step::Key("metadata"), Step::Key("ownerReferences"), Step::Named(self.name)])
    }

    /// Whether it names this kind. The collector also knows each kind in lower case.
    pub fn names_kind(&self, kind: &str) -> bool {
        self.kind == kind || self.kind == kind.to_ascii_lowercase()
    }

    /// Names the owner in a message.
    pub fn owner(&self) -> String {
        format!("its owner {} {}", shorten(self.kind, 40), shorten(self.name, 40))
    }

    /// Words a reference with an `apiVersion` that does not have the kind. `right` is the one that has it.
    pub fn unserved(&self, right: &str) -> Words {
        let named = shorten(&kinds::api_version(self.group, self.version), 60);
        let problem = format!("{} is not in {named:?}, so it will never be collected", self.owner());
        (problem, format!("Set the reference's apiVersion to {right}."))
    }

    /// Words a reference from a cluster-scoped object to a namespaced kind.
    pub fn out_of_scope(&self) -> Words {
        let problem = format!("it is cluster-scoped and {} is not, so it will never be collected", self.owner());
        (problem, USE_A_FINALIZER.into())
    }

    /// Says why the reference cannot be right, if the built-in kinds prove that.
    pub fn impossibility(&self, is_cluster_scoped: bool) -> Option<Words> {
        let mut versions = shape::versions_of(self.group, self.kind);
        if let Some(resource) = versions.find(|resource| resource.version == self.version) {
            return (is_cluster_scoped && resource.is_namespaced).then(|| self.out_of_scope());
        }
        // A later release may add a kind or a version to any other group.
        let is_closed = matches!(self.group, "" | "core" | "extensions")
            || matches!(self.group, "apps" | "batch" | "policy") && self.version.starts_with("v1");
        if !is_closed {
            return None;
        }
        let Some(right) = shape::resources().filter(|resource| resource.kind.eq_ignore_ascii_case(self.kind)).last()
        else {
            return Some(self.unserved("the owner's group and version"));
        };
        let api_version = kinds::api_version(right.group, right.version);
        if !self.names_kind(right.kind) {
            return Some(self.unserved(&format!("{api_version}, and its kind to {}", right.kind)));
        }
        ((right.group, right.version) != (self.group, self.version)).then(|| self.unserved(&api_version))
    }
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if !write.subresource.is_empty() {
        return;
    }
    let sent = write.new.get("metadata").get("ownerReferences");
    if !sent.is_set() {
        return;
    }
    let stored = write.old.get("metadata").get("ownerReferences");
    // The collector leaves events alone. A suite's history judges its references, as it can tell a fixture's.
    if sent.is_plainly_equal(stored) || write.kind == "Event" || write.origin != Origin::Admission {
        return;
    }
    let is_cluster_scoped = (write.namespace.is_empty() || write.kind == "Namespace")
        && if review.is_custom {
            write.namespace.is_empty()
        } else {
            kinds::is_cluster_scoped(write.group, write.kind)
        };
    for item in sent.items().iter().filter(|item| !stored.items().contains(item)) {
        if let Some(reference) = Reference::read(*item)
            && let Some(words) = reference.impossibility(is_cluster_scoped)
        {
            report.add(&RULE, &reference.path(), || words);
        }
    }
}
