//! An API server's audit log, in which the policy's findings are an annotation.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::Deserialize;
use write_guard_server::shape;

use super::logged::{Kind, LoggedFinding, LoggedWrite, json_in};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    #[serde(rename = "auditID")]
    audit_id: String,
    #[serde(rename = "requestURI")]
    request_uri: String,
    request_received_timestamp: String,
    user: User,
    impersonated_user: Option<User>,
    object_ref: ObjectRef,
    /// It is only logged at the level `RequestResponse`.
    response_object: Option<Object>,
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ObjectRef {
    api_group: String,
    resource: String,
    namespace: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Object {
    api_version: String,
    kind: String,
}

#[derive(Deserialize)]
struct AnnotatedFinding {
    rule: String,
    path: String,
    action: String,
    #[serde(default)]
    lock: String,
}

/// Returns the findings in a line, or `None` if it is not an audit event.
pub fn read(line: &str) -> Option<Vec<LoggedFinding>> {
    let event = json_in::<Event>(line).filter(|event| !event.audit_id.is_empty())?;
    // Each registration of the policy has its own annotation: `<webhook>/findings`.
    let annotations = event.annotations.iter().filter(|(key, _)| key.ends_with("/findings"));
    let findings =
        annotations.flat_map(|(_, text)| serde_json::from_str::<Vec<AnnotatedFinding>>(text).unwrap_or_default());
    let write = LazyCell::new(|| event.write());
    Some(findings.map(|found| write.finding([&found.rule, &found.action, &found.lock, &found.path])).collect())
}

impl Event {
    fn write(&self) -> LoggedWrite<'_> {
        let (_, query) = self.request_uri.split_once('?').unwrap_or_default();
        LoggedWrite {
            user: &self.impersonated_user.as_ref().unwrap_or(&self.user).username,
            kind: self.kind(),
            namespace: &self.object_ref.namespace,
            name: &self.object_ref.name,
            time: &self.request_received_timestamp,
            is_dry_run: query.split('&').any(|option| option == "dryRun=All"),
        }
    }

    fn kind(&self) -> Kind {
        let ObjectRef { api_group: group, resource: plural, .. } = &self.object_ref;
        let built_in = shape::resources().find(|resource| resource.group == group && resource.plural == plural);
        // The response may also be a Status or a Scale, which are of other groups.
        let is_of_group = |object: &&Object| object.api_version.split('/').next() == Some(group);
        let answered = self.response_object.as_ref().filter(is_of_group).map(|object| object.kind.as_str());
        match built_in.map(|resource| resource.kind).or(answered) {
            Some(kind) => Kind::Named(kind.into()),
            None => Kind::OfResource { plural: plural.clone(), group: group.clone() },
        }
    }
}
