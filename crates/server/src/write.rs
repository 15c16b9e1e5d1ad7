//! An AdmissionRequest, as the rules see it.

use write_guard_value::json::Json;

use crate::metadata::resource_version;
use crate::origin::Origin;
use crate::shape::{self, Resource, Shape};

/// What a request does to its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The request creates an object.
    Create,
    /// The request is a PUT or a PATCH.
    Update,
    /// The request deletes an object, so only `old` is set.
    Delete,
    /// The request is an `exec`, an `attach` or similar, which writes nothing.
    Connect,
    /// Nothing is written: a stored object is being checked, as by Kubewarden's audit scanner.
    Audit,
}

impl Operation {
    /// Its name in a request and in a webhook's rules. The audit scanner sends its checks as creates.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create | Self::Audit => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

/// One write to an object: an admission request, or one that a deployment would make.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    /// Where it comes from.
    pub origin: Origin,
    /// What it does.
    pub operation: Operation,
    /// The resource's API group; empty for the core group.
    pub group: &'a str,
    /// The API version in which the objects are written.
    pub version: &'a str,
    /// The kind of the objects, which is `Scale` on `/scale`.
    pub kind: &'a str,
    /// The plural resource name, which is empty if it is not known.
    pub resource: &'a str,
    /// The subresource, which is empty for the main endpoint.
    pub subresource: &'a str,
    /// The namespace, which is empty for a cluster-scoped object.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
    /// The object as it was sent.
    pub new: Json<'a>,
    /// The object as it is stored.
    pub old: Json<'a>,
    /// The whole AdmissionRequest, for the details that only a few rules need. It is `Null` in a forecast.
    pub request: Json<'a>,
}

/// Why a request cannot be checked.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// The named member of the request is absent or has the wrong type.
    #[error("request.{0} is missing or has the wrong type")]
    Missing(&'static str),
    /// The operation is not one that Kubernetes has.
    #[error("request.operation is none of CREATE, UPDATE, DELETE and CONNECT")]
    Operation,
}

impl<'a> Write<'a> {
    /// Reads an AdmissionRequest without validating it. Use [`Self::check_shape`] to learn whether it is complete.
    pub fn from_request(request: Json<'a>, origin: Origin) -> Self {
        let kind = request.get("kind");
        let resource = request.get("resource");
        let new = request.get("object");
        let group = resource.get("group").as_text().unwrap_or_else(|| kind.get("group").text());
        let mut write = Self {
            origin,
            operation: match request.get("operation").text() {
                "CREATE" => Operation::Create,
                "DELETE" => Operation::Delete,
                "CONNECT" => Operation::Connect,
                // An unknown operation counts as an update, so that it cannot get past a lock.
                _ => Operation::Update,
            },
            group,
            version: kind.get("version").text(),
            kind: kind.get("kind").text(),
            resource: resource.get("resource").text(),
            subresource: request.get("subResource").text(),
            namespace: request.get("namespace").text(),
            name: request.get("name").text(),
            new,
            old: request.get("oldObject"),
            request,
        };
        if write.name.is_empty() {
            // A `deletecollection` sends one request for each object, and names none of them.
            let metadata = if new.is_set() { new } else { write.old }.get("metadata");
            write.name = metadata.get("name").as_text().unwrap_or_else(|| metadata.get("generateName").text());
        }
        if write.operation == Operation::Create && write.is_from_audit_scanner() {
            write.operation = Operation::Audit;
        }
        write
    }

    fn is_from_audit_scanner(&self) -> bool {
        let uid = self.request.get("uid");
        (self.resource == self.kind || uid.is_set() && uid == self.new.at("metadata.uid")) && self.user().is_empty()
    }

    /// Checks that the request has the members that its operation needs.
    pub fn check_shape(&self) -> Result<(), RequestError> {
        if self.kind.is_empty() {
            return Err(RequestError::Missing("kind.kind"));
        }
        match self.operation {
            Operation::Delete | Operation::Connect => Ok(()),
            Operation::Update if self.request.get("operation").text() != "UPDATE" => Err(RequestError::Operation),
            _ if !self.new.is_map() => Err(RequestError::Missing("object")),
            Operation::Update if !self.old.is_map() => Err(RequestError::Missing("oldObject")),
            Operation::Update | Operation::Create | Operation::Audit => Ok(()),
        }
    }

    /// The writer's user name.
    pub fn user(&self) -> &'a str {
        self.request.at("userInfo.username").text()
    }

    /// The writer's groups.
    pub fn user_groups(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.request.at("userInfo.groups").items().iter().map(|group| group.text())
    }

    /// Whether the writer is a node, or one of the controllers that come with Kubernetes.
    pub fn is_by_kubernetes(&self) -> bool {
        let user = self.user();
        let is_builtin_controller = |account: &str| {
            account.ends_with("-controller") || matches!(account, "generic-garbage-collector" | "pod-garbage-collector")
        };
        matches!(user, "system:kube-controller-manager" | "system:kube-scheduler")
            || user.starts_with("system:node:")
            || user.strip_prefix("system:serviceaccount:kube-system:").is_some_and(is_builtin_controller)
            || self.user_groups().any(|group| group == "system:nodes")
    }

    /// The shape of the objects, as far as it is known without a CRD. A built-in kind in an unknown version gets the
    /// shape of its last version. For any other kind, only the metadata is known.
    pub fn shape(&self) -> Shape<'a> {
        let mut versions = shape::versions_of(self.group, self.kind);
        let resource = versions.clone().find(|resource| resource.version == self.version).or(versions.next_back());
        resource.map_or_else(Shape::of_any_kind, Resource::shape)
    }

    /// Whether the write assigns a pod to a node. That is the only create that changes another object.
    pub fn is_binding(&self) -> bool {
        self.operation == Operation::Create && self.kind == "Binding" && self.group.is_empty()
    }

    /// Whether the request holds a Scale or a Binding, and so does not show the object that it changes.
    pub fn is_indirect(&self) -> bool {
        self.subresource == "scale" || self.is_binding()
    }

    /// Whether the server skips its check that the writer has seen the stored object.
    pub fn is_unconditional(&self) -> bool {
        resource_version(self.new) == Some(0)
    }

    /// Whether the server will answer 409 Conflict. Refusing such a write with another error would break the client's
    /// retry.
    pub fn is_conflict(&self) -> bool {
        let versions = resource_version(self.old).zip(resource_version(self.new));
        self.operation == Operation::Update && matches!(versions, Some((stored @ 1.., sent @ 1..)) if stored != sent)
    }

    /// Whether anything may have changed under the first two plain keys of a pattern. This is a cheap test to make
    /// before a closer look.
    pub fn touches(&self, pattern: &str) -> bool {
        let (mut old, mut new, mut rest) = (self.old, self.new, pattern);
        for _ in 0..2 {
            // One pass finds the end of the key, and whether it is plain.
            let end = rest.bytes().position(|byte| !byte.is_ascii_alphabetic()).unwrap_or(rest.len());
            let Some((key, after)) = rest.split_at_checked(end).filter(|_| end > 0) else { break };
            if after.bytes().next().is_some_and(|byte| byte != b'.') {
                break;
            }
            (old, new, rest) = (old.get(key), new.get(key), after.get(1..).unwrap_or_default());
        }
        !old.is_plainly_equal(new)
    }
}
