//! An API server's audit log, which holds the cluster's writes, and the policy's findings as an annotation.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use write_guard_history::{Request, Target, Verb, Writer};
use write_guard_policy::rule::Rule;
use write_guard_policy::rules;
use write_guard_server::{kinds, shape};
use write_guard_value::time::{Nanos, parse_timestamp};

use super::logged::{Kind, LoggedFinding, LoggedWrite, json_in};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    #[serde(rename = "auditID")]
    pub audit_id: String,
    stage: String,
    verb: String,
    #[serde(rename = "requestURI")]
    request_uri: String,
    request_received_timestamp: String,
    stage_timestamp: String,
    user: User,
    impersonated_user: Option<User>,
    user_agent: String,
    object_ref: ObjectRef,
    /// It is logged from the level `Request` on.
    request_object: Option<Box<RawValue>>,
    /// It is only logged at the level `RequestResponse`.
    response_object: Option<Box<RawValue>>,
    response_status: Option<Box<RawValue>>,
    /// The code in `response_status`.
    #[serde(skip)]
    code: Option<u16>,
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
    groups: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ObjectRef {
    api_group: String,
    resource: String,
    subresource: String,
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
struct Status {
    code: u16,
}

#[derive(Deserialize)]
struct AnnotatedFinding {
    rule: String,
    path: String,
    action: String,
    #[serde(default)]
    lock: String,
}

impl Event {
    /// Returns `None` if the line is not an audit event.
    pub fn read(line: &str) -> Option<Self> {
        let event = json_in::<Self>(line).filter(|event| !event.audit_id.is_empty())?;
        let status =
            event.response_status.as_deref().and_then(|status| serde_json::from_str::<Status>(status.get()).ok());
        Some(Self { code: status.map(|status| status.code), ..event })
    }

    /// What the policy has found in the request.
    pub fn findings(&self) -> Vec<LoggedFinding> {
        let write = LazyCell::new(|| self.write());
        self.annotated().map(|found| write.finding([&found.rule, &found.action, &found.lock, &found.path])).collect()
    }

    fn annotated(&self) -> impl Iterator<Item = AnnotatedFinding> {
        // Each registration of the policy has its own annotation: `<webhook>/findings`.
        let annotations = self.annotations.iter().filter(|(key, _)| key.ends_with("/findings"));
        annotations.flat_map(|(_, text)| serde_json::from_str::<Vec<AnnotatedFinding>>(text).unwrap_or_default())
    }

    /// Whether a finding or a write is in it, but cannot be read.
    pub fn is_damaged(&self) -> bool {
        let is_unread = |(key, text): (&String, &String)| key.ends_with("/findings") && text.starts_with("[{");
        self.annotations.iter().any(is_unread) && self.annotated().next().is_none()
            || self.stage == "ResponseComplete" && self.write_verb().is_some() && self.time().zip(self.code).is_none()
    }

    pub fn time(&self) -> Option<Nanos> {
        parse_timestamp(&self.stage_timestamp).or_else(|| parse_timestamp(&self.request_received_timestamp))
    }

    /// When the request was answered. Returns `None` unless this is the last event of a write that is no dry run.
    pub fn time_of_write(&self) -> Option<Nanos> {
        let is_write = self.stage == "ResponseComplete"
            && self.write_verb().is_some()
            && self.code.is_some()
            && !self.is_dry_run();
        let is_connection = kinds::is_connection(&self.object_ref.subresource);
        self.time().filter(|_| is_write && !is_connection && !self.object_ref.resource.is_empty())
    }

    /// Roughly how much memory it holds.
    pub fn bytes(&self) -> usize {
        let objects = [&self.request_object, &self.response_object, &self.response_status].into_iter().flatten();
        let annotations = self.annotations.values().map(|text| 128 + text.len());
        2048 + self.request_uri.len() + objects.map(|object| object.get().len()).chain(annotations).sum::<usize>()
    }

    /// Shows the write, which was answered at `ended`, to `judge`.
    pub fn show(&self, ended: Nanos, judge: impl FnOnce(&Request<'_>)) {
        let Some(verb) = self.write_verb() else { return };
        let ObjectRef { api_group: group, resource, subresource, namespace, name } = &self.object_ref;
        let User { username, groups } = self.user();
        let writer = Writer::new(self.option("fieldManager").as_deref(), &self.user_agent, username, groups.clone());
        let status = self.response_status.as_deref().map(RawValue::get);
        let code = self.code;
        let reported: Vec<&Rule> = self.annotated().filter_map(|found| rules::find(&found.rule)).collect();
        judge(&Request {
            target: Target { group, resource, kind: "", namespace, name },
            subresource,
            verb,
            url: self.request_uri.split('?').next().unwrap_or_default(),
            writer: &writer,
            began: parse_timestamp(&self.request_received_timestamp).unwrap_or(ended),
            ended,
            body: self.request_object.as_deref().map_or(&[], |body| body.get().as_bytes()),
            admitted: None,
            code,
            answer: self.response_object.as_deref().map(RawValue::get).or(status.filter(|_| code >= Some(300))),
            reported: &reported,
        });
    }

    fn write_verb(&self) -> Option<Verb> {
        match self.verb.as_str() {
            "create" => Some(Verb::Create),
            "update" => Some(Verb::Update),
            "patch" => Some(Verb::Patch),
            "delete" | "deletecollection" => Some(Verb::Delete),
            _ => None,
        }
    }

    fn user(&self) -> &User {
        self.impersonated_user.as_ref().unwrap_or(&self.user)
    }

    fn option(&self, name: &str) -> Option<String> {
        let mut options = form_urlencoded::parse(self.request_uri.split_once('?')?.1.as_bytes());
        options.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    fn is_dry_run(&self) -> bool {
        // A deletion may have its options in the body.
        let options = self.request_object.as_deref().filter(|_| self.write_verb() == Some(Verb::Delete));
        self.option("dryRun").is_some_and(|value| value == "All")
            || options.is_some_and(|body| body.get().contains("\"dryRun\""))
    }

    fn write(&self) -> LoggedWrite<'_> {
        LoggedWrite {
            user: &self.user().username,
            kind: self.kind(),
            namespace: &self.object_ref.namespace,
            name: &self.object_ref.name,
            time: &self.request_received_timestamp,
            is_dry_run: self.is_dry_run(),
        }
    }

    fn kind(&self) -> Kind {
        let ObjectRef { api_group: group, resource: plural, .. } = &self.object_ref;
        let built_in = shape::resources().find(|resource| resource.group == group && resource.plural == plural);
        let answer =
            self.response_object.as_deref().and_then(|answer| serde_json::from_str::<Object>(answer.get()).ok());
        // The response may also be a Status or a Scale, which are of other groups.
        let answered = answer.filter(|object| object.api_version.split('/').next() == Some(group));
        match built_in.map(|resource| resource.kind.into()).or(answered.map(|object| object.kind)) {
            Some(kind) => Kind::Named(kind),
            None => Kind::OfResource { plural: plural.clone(), group: group.clone() },
        }
    }
}
