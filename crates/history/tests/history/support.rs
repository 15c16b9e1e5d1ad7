//! A model of the API server, which tells a history of each request.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use write_guard_history::{History, Incident, Read, ReadKind, Request, Source, Target, Verb, Writer};
use write_guard_policy::settings::Settings;
use write_guard_value::json::Arena;
use write_guard_value::time::{Nanos, SECOND};

/// 2030-01-01T00:00:00Z.
pub const START: Nanos = 1_893_456_000 * SECOND;
pub const NOTHING: [&str; 0] = [];

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

pub fn settings(text: &str) -> Settings<'static> {
    let arena: &'static Arena = Box::leak(Box::default());
    Settings::read_and_check(arena.copy(&yaml(text))).unwrap()
}

/// Reads `resource/namespace/name[/subresource]`. The namespace may be empty.
pub fn target(place: &str) -> (Target<'_>, &str) {
    let mut parts = place.split('/');
    let [resource, namespace, name, subresource] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let (group, kind) = match resource {
        "configmaps" => ("", "ConfigMap"),
        "secrets" => ("", "Secret"),
        "pods" => ("", "Pod"),
        "nodes" => ("", "Node"),
        "leases" => ("coordination.k8s.io", "Lease"),
        "deployments" => ("apps", "Deployment"),
        "customresourcedefinitions" => ("apiextensions.k8s.io", "CustomResourceDefinition"),
        _ => ("example.com", "Widget"),
    };
    (Target { group, resource, kind, namespace, name }, subresource)
}

/// A writer's name is its field manager, its client and its user. `manager@client` gives the first two apart.
fn writer(who: &str) -> Writer {
    let (manager, client) = who.split_once('@').unwrap_or((who, who));
    Writer::new(Some(manager), client, client, Vec::new())
}

/// Describes a finding as its grade or rule, its pointer and its count.
pub fn outline(incident: &Incident) -> String {
    let note = if incident.finding.is_note() { "note " } else { "" };
    format!("{note}{} {} x{}", incident.finding.rule().id, incident.finding.shown_pointer(), incident.count)
}

pub struct Server {
    pub history: History,
    pub now: Nanos,
    pub objects: BTreeMap<String, Value>,
    source: Source,
    version: u64,
}

impl Server {
    pub fn new(source: Source) -> Self {
        Self::with(source, Settings::default())
    }

    pub fn with(source: Source, settings: Settings<'static>) -> Self {
        Self { history: History::new(settings, source), now: START, objects: BTreeMap::new(), source, version: 1 }
    }

    pub fn wait(&mut self, milliseconds: i64) {
        self.now += Nanos::from(milliseconds) * SECOND / 1000;
        self.history.advance(self.now);
    }

    /// The present, to the millisecond.
    pub fn stamp(&self) -> String {
        let milliseconds = (self.now - START) / 1_000_000;
        let [hours, minutes, seconds] =
            [milliseconds / 3_600_000, milliseconds / 60_000 % 60, milliseconds / 1000 % 60];
        format!("2030-01-01T{hours:02}:{minutes:02}:{seconds:02}.{:03}Z", milliseconds % 1000)
    }

    /// Creates an object, and returns a reference to it as an owner.
    pub fn create(&mut self, who: &str, place: &str, object: &str) -> Value {
        let (Target { group, kind, namespace, name, .. }, _) = target(place);
        let api_version = format!("{group}/v1").trim_start_matches('/').to_owned();
        let (sent, uid) = (yaml(object), format!("uid-{}", self.version));
        let mut stored = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace, "uid": uid}});
        json_patch::merge(&mut stored, &sent);
        self.store(who, Verb::Create, place, &sent, stored);
        json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": uid})
    }

    pub fn patch(&mut self, who: &str, place: &str, patch: &str) {
        let (mut stored, patch) = (self.objects[key(place)].clone(), yaml(patch));
        json_patch::merge(&mut stored, &patch);
        self.store(who, Verb::Patch, place, &patch, stored);
    }

    /// Sends a whole object, which is `copy` with the patch.
    pub fn put(&mut self, who: &str, place: &str, mut copy: Value, patch: &str) {
        json_patch::merge(&mut copy, &yaml(patch));
        let mut stored = copy.clone();
        stored["metadata"]["resourceVersion"] = self.objects[key(place)]["metadata"]["resourceVersion"].clone();
        self.store(who, Verb::Update, place, &copy, stored);
    }

    pub fn delete(&mut self, who: &str, place: &str) {
        let mut object = self.objects.remove(place).unwrap();
        if object["metadata"]["finalizers"].is_array() {
            object["metadata"]["deletionTimestamp"] = self.stamp().into();
            self.objects.insert(place.into(), object.clone());
        }
        self.send(who, Verb::Delete, place, &Value::Null, (200, &object), None);
    }

    pub fn refuse(&mut self, who: &str, verb: Verb, place: &str, body: &str, code: u16, status: &str) {
        self.send(who, verb, place, &yaml(body), (code, &yaml(status)), None);
    }

    pub fn get(&mut self, who: &str, place: &str) -> Value {
        self.read(who, place, ReadKind::Answered);
        self.objects[place].clone()
    }

    pub fn read(&mut self, who: &str, place: &str, kind: ReadKind) {
        self.wait(1);
        self.history.read(&Read { target: target(place).0, reader: &writer(who), kind, time: self.now });
    }

    fn store(&mut self, who: &str, verb: Verb, place: &str, body: &Value, mut stored: Value) {
        let old = self.objects.remove(key(place));
        let is_gone = stored["metadata"]["deletionTimestamp"].is_string() && stored["metadata"]["finalizers"].is_null();
        if old.as_ref() != Some(&stored) && !is_gone {
            self.version += 1;
            stored["metadata"]["resourceVersion"] = self.version.to_string().into();
        }
        let scale =
            json!({"kind": "Scale", "metadata": stored["metadata"], "spec": {"replicas": stored["spec"]["replicas"]}});
        let answer = if place.ends_with("/scale") { &scale } else { &stored };
        self.send(who, verb, place, body, (if verb == Verb::Create { 201 } else { 200 }, answer), old);
        self.objects.extend((!is_gone).then(|| (key(place).into(), stored)));
    }

    pub fn send(
        &mut self,
        who: &str,
        verb: Verb,
        place: &str,
        body: &Value,
        (code, answer): (u16, &Value),
        old: Option<Value>,
    ) {
        let (target, subresource) = target(place);
        let began = self.now + 1_000_000;
        self.wait(3);
        let admitted = old.filter(|_| self.source == Source::Suite).map(|old| json!({"oldObject": old}).to_string());
        self.history.request(&Request {
            target,
            subresource,
            verb,
            url: place,
            writer: &writer(who),
            began,
            ended: self.now,
            body: if body.is_null() { String::new() } else { body.to_string() }.as_bytes(),
            admitted: admitted.as_deref(),
            code: Some(code),
            answer: (!answer.is_null()).then(|| answer.to_string()).as_deref(),
            reported: &[],
        });
    }

    pub fn incidents(self) -> Vec<Incident> {
        self.history.finish(self.now).incidents
    }

    pub fn found(self) -> Vec<String> {
        self.incidents().iter().map(outline).collect()
    }

    /// The problem and the remedy of the only finding.
    pub fn words(self) -> String {
        let incidents = self.incidents();
        let [incident] = incidents.as_slice() else { panic!("{incidents:#?}") };
        format!("{}. {}", incident.finding.problem(), incident.finding.remedy())
    }
}

fn key(place: &str) -> &str {
    place.match_indices('/').nth(2).map_or(place, |(end, _)| place.split_at(end).0)
}

pub const WIDGET: &str = "widgets/shop/a";
pub const STATUS: &str = "widgets/shop/a/status";

/// Creates a Widget, and plays some rounds on it in an audit log.
pub fn rounds(count: usize, round: impl FnMut(&mut Server, usize)) -> Server {
    rounds_on(Server::new(Source::AuditLog), count, round)
}

pub fn rounds_on(mut server: Server, count: usize, mut round: impl FnMut(&mut Server, usize)) -> Server {
    server.create("user", WIDGET, "{spec: {size: 1}}");
    (0..count).for_each(|number| round(&mut server, number));
    server
}
