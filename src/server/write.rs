//! An AdmissionRequest, as the rules see it.

use crate::server::metadata::resource_version;
use crate::server::shape::{self, Resource, Shape};
use crate::value::json::{self, Json};

/// What a request does to its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A new object.
    Create,
    /// A PUT or a PATCH.
    Update,
    /// Only `old` is set.
    Delete,
    /// `exec`, `attach` and their kin, which write nothing.
    Connect,
    /// No write: a stored object that is being looked over, as by the audit scanner.
    Audit,
}

/// One write.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    /// What it does.
    pub operation: Operation,
    /// The resource's API group; empty for the core group.
    pub group: &'a str,
    /// The API version in which the objects are written.
    pub version: &'a str,
    /// The kind of the objects, which is `Scale` on `/scale`.
    pub kind: &'a str,
    /// The plural; empty where it is not known.
    pub resource: &'a str,
    /// Empty for the main endpoint.
    pub subresource: &'a str,
    /// Empty for a cluster-scoped object.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
    /// The object as it was sent.
    pub new: Json<'a>,
    /// The object as it is stored.
    pub old: Json<'a>,
    /// The whole request, for what few rules need. `Null` outside admission.
    pub request: Json<'a>,
}

/// Why a request cannot be checked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RequestError {
    #[error("request.{0} is missing or has the wrong type")]
    Missing(&'static str),
    #[error("request.operation is none of CREATE, UPDATE, DELETE and CONNECT")]
    Operation,
}

impl<'a> Write<'a> {
    /// Takes what is there; it may not be enough to check.
    pub fn from_request(request: Json<'a>) -> Self {
        let (kind, resource, new) = (request.get("kind"), request.get("resource"), request.get("object"));
        let group = resource.get("group").as_text().unwrap_or_else(|| kind.get("group").text());
        let mut write = Self {
            operation: match request.get("operation").text() {
                "CREATE" => Operation::Create,
                "DELETE" => Operation::Delete,
                "CONNECT" => Operation::Connect,
                // What cannot be told apart from an update may be covered by a lock.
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
            write.name = new.at("metadata.name").as_text().unwrap_or_else(|| new.at("metadata.generateName").text());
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

    pub(crate) fn check_shape(&self) -> Result<(), RequestError> {
        let need = |member, is_there: bool| if is_there { Ok(()) } else { Err(RequestError::Missing(member)) };
        need("kind.kind", !self.kind.is_empty())?;
        match self.operation {
            Operation::Update if self.request.get("operation").text() != "UPDATE" => Err(RequestError::Operation),
            Operation::Update => need("object", self.new.is_map()).and(need("oldObject", self.old.is_map())),
            Operation::Create | Operation::Audit => need("object", self.new.is_map()),
            Operation::Delete | Operation::Connect => Ok(()),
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

    /// The objects' shape without a CRD: a built-in kind's, in its last version if this one is unknown, or else that
    /// of any kind.
    pub fn shape(&self) -> Shape<'a> {
        let mut versions = shape::versions_of(self.group, self.kind);
        let resource = versions.clone().find(|resource| resource.version == self.version).or(versions.next_back());
        resource.map_or_else(Shape::of_any_kind, Resource::shape)
    }

    /// Whether it assigns a pod to a node: the one create that changes another object.
    pub fn is_binding(&self) -> bool {
        self.operation == Operation::Create && self.kind == "Binding" && self.group.is_empty()
    }

    /// Whether the server skips its check that the writer has seen the stored object.
    pub fn is_unconditional(&self) -> bool {
        resource_version(self.new) == Some(0)
    }

    /// Whether the server will answer 409. A finding would break the client's retry.
    pub fn is_conflict(&self) -> bool {
        let versions = resource_version(self.old).zip(resource_version(self.new));
        self.operation == Operation::Update && matches!(versions, Some((stored @ 1.., sent @ 1..)) if stored != sent)
    }

    /// Whether anything may change under the first two plain keys of a pattern: a cheap test before a closer look.
    pub fn touches(&self, pattern: &str) -> bool {
        let plain = json::keys(pattern).take(2).take_while(|key| key.bytes().all(|byte| byte.is_ascii_alphabetic()));
        let (old, new) = plain.fold((self.old, self.new), |(old, new), key| (old.get(key), new.get(key)));
        !old.is_plainly(new)
    }
}
