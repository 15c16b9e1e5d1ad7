//! Evaluates a lock's `when` for one write.

use write_guard_server::cel::{CelError, Condition, ConditionError};
use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::origin::Origin;
use write_guard_value::json::Json;

use crate::review::Review;

/// What a condition comes to.
pub enum Outcome {
    Holds,
    IsFalse,
    /// It has no result, so the lock applies. The clause follows "its `when`", and holds no value from the object.
    Fails(String),
    /// It reads this, which a forecast does not know.
    Needs(String),
}

/// Evaluates a condition on an object before and after the write.
pub fn evaluate<'a>(review: &Review<'_, 'a>, source: &str, objects: [Json<'a>; 2]) -> Outcome {
    let is_forecast = review.write.origin == Origin::Forecast;
    let request = if is_forecast { foreseen_request(review) } else { review.write.request };
    let result = Condition::new(source, review.write.origin).and_then(|condition| {
        let is_unknown = |&(variable, keys): &(&str, &[String])| !is_foreseen(variable, keys, objects, request);
        if let Some((variable, keys)) = condition.reads().filter(|_| is_forecast).find(is_unknown) {
            return Ok(Outcome::Needs(format!("{variable}.{}", keys.join("."))));
        }
        Ok(if condition.holds(review.arena, objects, request)? { Outcome::Holds } else { Outcome::IsFalse })
    });
    result.unwrap_or_else(|error| match error {
        ConditionError::Other(CelError::Fails(failure)) => Outcome::Fails(failure.to_string()),
        other => Outcome::Fails(format!("has no result, as {other}")),
    })
}

/// As much of the AdmissionRequest as the manifests tell.
fn foreseen_request<'a>(review: &Review<'_, 'a>) -> Json<'a> {
    let (write, arena) = (review.write, review.arena);
    let texts = |members: &[(&'a str, &'a str)]| arena.map(members.iter().map(|&(key, text)| (key, Json::Text(text))));
    let kind = texts(&[("group", write.group), ("version", write.version), ("kind", write.kind)]);
    let request = arena.with(texts(&[("operation", write.operation.name()), ("name", write.name)]), "kind", kind);
    let request = arena.with(request, "dryRun", Json::Bool(false));
    arena.with(request, "namespace", if write.namespace.is_empty() { Json::Null } else { Json::Text(write.namespace) })
}

/// Whether a forecast knows a field. Only a stored object shows the status, and the metadata that the server keeps.
fn is_foreseen<'a>(variable: &str, keys: &[String], [old, _]: [Json<'a>; 2], request: Json<'a>) -> bool {
    let is_from_manifest =
        old.is_set() && !old.at("metadata.resourceVersion").is_set() && !old.at("metadata.uid").is_set();
    match (variable, keys) {
        ("request", [key, ..]) => key == "subResource" || request.get(key).is_set(),
        (_, [part, ..]) if part == "status" => !is_from_manifest,
        (_, [part, key, ..]) if part == "metadata" => !is_from_manifest || !SERVER_METADATA.contains(&key.as_str()),
        _ => true,
    }
}
