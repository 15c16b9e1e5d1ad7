//! What a source tells a history.

use write_guard_policy::rule::Rule;
use write_guard_server::kinds;
use write_guard_value::time::Nanos;

use crate::state::fingerprint;
use crate::writer::Writer;

/// Where a history comes from, which decides what it can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Every request of a test suite, reads too.
    Suite,
    /// The writes in an API server's audit log.
    AuditLog,
    /// The stored objects, and each change to them.
    Watch,
    /// A watch of only some kinds, which may miss what has caused a write.
    PartialWatch,
}

impl Source {
    pub(crate) fn is_watch(self) -> bool {
        matches!(self, Self::Watch | Self::PartialWatch)
    }
}

/// An object, or without a name a collection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// The API group, which is empty for the core group.
    pub group: &'a str,
    /// The plural resource name.
    pub resource: &'a str,
    /// The kind, which is empty if the source does not show it.
    pub kind: &'a str,
    /// The namespace, which is empty for a cluster-scoped object.
    pub namespace: &'a str,
    /// The name.
    pub name: &'a str,
}

impl Target<'_> {
    /// Whether no rule counts its writes: events and leases repeat by design, and reviews store nothing.
    pub fn never_counts(&self) -> bool {
        matches!(self.group, "events.k8s.io" | "coordination.k8s.io")
            || kinds::is_review_group(self.group)
            || (self.group, self.resource) == ("", "events")
    }

    pub(crate) fn key(&self) -> u64 {
        fingerprint((self.group, self.resource, self.namespace, self.name))
    }

    pub(crate) fn resource_key(&self) -> u64 {
        fingerprint((self.group, self.resource))
    }

    pub(crate) fn is_namespace(&self) -> bool {
        (self.group, self.resource) == ("", "namespaces")
    }

    pub(crate) fn is_crd(&self) -> bool {
        (self.group, self.resource) == ("apiextensions.k8s.io", "customresourcedefinitions")
    }
}

/// What a write request does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    /// A POST.
    Create,
    /// A PUT.
    Update,
    /// A PATCH, which includes an apply.
    Patch,
    /// A DELETE, of an object or of a collection.
    Delete,
}

impl Verb {
    /// The HTTP method.
    pub fn method(self) -> &'static str {
        match self {
            Self::Create => "POST",
            Self::Update => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }
}

/// A write request that is no dry run, with as much of its answer as the source has seen.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// What its URL names.
    pub target: Target<'a>,
    /// The subresource, which is empty for the main endpoint.
    pub subresource: &'a str,
    /// What it does.
    pub verb: Verb,
    /// The URL's path.
    pub url: &'a str,
    /// Who has sent it.
    pub writer: &'a Writer,
    /// When it arrived.
    pub began: Nanos,
    /// When it was answered.
    pub ended: Nanos,
    /// Its body, which is empty if that was not seen.
    pub body: &'a [u8],
    /// The AdmissionRequest that the server made of it, as JSON.
    pub admitted: Option<&'a str>,
    /// The answer's status code. Without one, a write that passed admission is taken to have been stored.
    pub code: Option<u16>,
    /// The answer, as JSON: the object, only its metadata, a list or a `Status`.
    pub answer: Option<&'a str>,
    /// The rules that have reported this very request already.
    pub reported: &'a [&'static Rule],
}

/// What a read request has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadKind {
    /// A get or a list has been answered.
    Answered,
    /// A get or a list has been refused, or has found nothing.
    Failed,
    /// A watch has begun.
    WatchOpened,
    /// A watch has ended.
    WatchClosed,
}

/// A request that only reads.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    /// The object or the collection.
    pub target: Target<'a>,
    /// Who has sent it.
    pub reader: &'a Writer,
    /// What it has come to.
    pub kind: ReadKind,
    /// When that was.
    pub time: Nanos,
}
