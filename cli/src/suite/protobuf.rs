//! Reads the little that a history needs from an answer in Kubernetes' protobuf encoding, which Go clients ask for.

use prost::Message;
use serde_json::{Value, json};

const MAGIC: &[u8] = b"k8s\0";

/// `runtime.Unknown`, the envelope of every message.
#[derive(Message)]
struct Envelope {
    #[prost(message, tag = "1")]
    type_meta: Option<TypeMeta>,
    #[prost(bytes, tag = "2")]
    raw: Vec<u8>,
}

#[derive(Message)]
struct TypeMeta {
    #[prost(string, tag = "2")]
    kind: String,
}

/// Any object. Every kind has its metadata first.
#[derive(Message)]
struct Object {
    #[prost(message, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message)]
struct Metadata {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "5")]
    uid: String,
    #[prost(string, tag = "6")]
    resource_version: String,
}

#[derive(Message)]
struct Status {
    #[prost(string, tag = "3")]
    message: String,
    #[prost(message, tag = "5")]
    details: Option<Details>,
}

#[derive(Message)]
struct Details {
    #[prost(message, repeated, tag = "4")]
    causes: Vec<Cause>,
}

#[derive(Message)]
struct Cause {
    #[prost(string, tag = "1")]
    reason: String,
    #[prost(string, tag = "2")]
    message: String,
    #[prost(string, tag = "3")]
    field: String,
}

/// Turns a `Status` into JSON, and an object into its name, uid and version. Returns `None` for anything else.
pub fn outline(answer: &[u8]) -> Option<Value> {
    let envelope = Envelope::decode(answer.strip_prefix(MAGIC)?).ok()?;
    let kind = envelope.type_meta?.kind;
    if kind == "Status" {
        let Status { message, details } = Status::decode(envelope.raw.as_slice()).ok()?;
        let causes = details.into_iter().flat_map(|details| details.causes);
        let causes = causes
            .map(|Cause { reason, message, field }| json!({"reason": reason, "message": message, "field": field}));
        return Some(json!({"kind": kind, "message": message, "details": {"causes": Value::from_iter(causes)}}));
    }
    let object = Object::decode(envelope.raw.as_slice()).ok().filter(|_| !kind.ends_with("List"))?;
    let Metadata { name, uid, resource_version } = object.metadata?;
    Some(
        json!({"kind": "PartialObjectMetadata", "metadata": {"name": name, "uid": uid, "resourceVersion": resource_version}}),
    )
}
