//! Tells one API server's history what the proxy and the webhook have seen.

use std::collections::HashMap;
use std::io::Read as _;

use flate2::read::GzDecoder;
use hyper::body::Bytes;
use write_guard_history::{History, Read, ReadKind, Request, Role, Source, Verb, Writer};
use write_guard_policy::rule::Rule;
use write_guard_policy::settings::Settings;
use write_guard_server::origin::Origin;
use write_guard_server::ownership;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::{Arena, Json};
use write_guard_value::time::Nanos;

use super::exchange::{Admitted, Answer, Sent, Target};
use super::protobuf;
use super::tally::Tally;
use crate::recurring::{Recurring, now};

/// One request of the suite.
pub enum Item {
    /// A write that has passed the proxy. It has no answer if its client has given up.
    Proxied {
        sent: Box<Sent>,
        admitted: Vec<Admitted>,
        answer: Option<Answer>,
    },
    /// A write that only the webhook has seen.
    Direct {
        review: Bytes,
        is_by_kubernetes: bool,
        time: Nanos,
        reported: Vec<&'static Rule>,
    },
    Read {
        target: Box<Target>,
        reader: Box<Writer>,
        kind: ReadKind,
        time: Nanos,
    },
}

pub struct ServerHistory {
    history: History,
    is_envtest: bool,
    /// The client that has installed envtest's CRDs, and so is the test program.
    test_client: Option<String>,
    /// The user and the groups that each client last had. Only admission shows them.
    users: HashMap<String, (String, Vec<String>)>,
}

impl ServerHistory {
    pub fn new(settings: Settings<'static>, is_envtest: bool) -> Self {
        Self { history: History::new(settings, Source::Suite), is_envtest, test_client: None, users: HashMap::new() }
    }

    pub fn add(&mut self, item: &Item) {
        match item {
            Item::Proxied { sent, admitted, answer } => self.proxied(sent, admitted, answer.as_ref()),
            Item::Direct { review, is_by_kubernetes, time, reported } => {
                self.direct(review, *is_by_kubernetes, *time, reported)
            }
            Item::Read { target, reader, kind, time } => {
                self.history.read(&Read { target: target.in_history(), reader, kind: *kind, time: *time });
            }
        }
    }

    pub fn advance(&mut self, now: Nanos, announced: &mut Recurring) {
        self.history.advance(now);
        announced.announce_news(self.history.news());
    }

    pub fn end(mut self, announced: &mut Recurring, tally: &Tally) {
        self.advance(now(), announced);
        tally.add_history(self.history.finish(now()));
    }

    fn proxied(&mut self, sent: &Sent, admitted: &[Admitted], answer: Option<&Answer>) {
        let arena = Arena::default();
        let text = answer.and_then(as_json);
        let calls: Vec<_> = admitted.iter().map(|call| (request_in(&arena, &call.review), call.is_ambiguous)).collect();
        let writer =
            self.writer(sent, calls.iter().rfind(|(_, is_ambiguous)| !is_ambiguous).map(|(request, _)| *request));
        let request = Request {
            target: sent.target.in_history(),
            subresource: &sent.target.subresource,
            verb: sent.verb,
            url: &sent.url,
            writer: &writer,
            began: sent.began,
            ended: answer.map_or_else(now, |answer| answer.ended),
            body: &sent.body,
            admitted: None,
            code: answer.map(|answer| answer.code),
            answer: text.as_deref(),
            reported: admitted.last().map_or(&[], |call| &call.reported),
        };
        if sent.verb == Verb::Delete && sent.target.name.is_empty() && !calls.is_empty() {
            for (call, _) in calls {
                self.history.request(&Request { admitted: call.source(), answer: None, ..request });
            }
            return;
        }
        // Two creates that are under way at once can be told apart by the name in the answer.
        let answered = || arena.skim(text.as_deref()?).ok()?.root.at("metadata.name").as_text();
        let has_answered_name = |call: &Json<'_>| {
            sent.verb == Verb::Create
                && call.at("object.metadata.name").as_text().is_some_and(|name| answered() == Some(name))
        };
        let is_own = |(call, is_ambiguous): &&(Json<'_>, bool)| !is_ambiguous || has_answered_name(call);
        let admitted = calls.iter().rfind(is_own).and_then(|(call, _)| call.source());
        // A write that its client gave up before admission has not been stored.
        if answer.is_some() || admitted.is_some() {
            self.history.request(&Request { admitted, ..request });
        }
    }

    fn writer(&mut self, sent: &Sent, admitted: Option<Json<'_>>) -> Writer {
        let mut writer = sent.writer.clone();
        if let Some(request) = admitted {
            self.users.insert(writer.client.clone(), user_of(&Write::from_request(request, Origin::History)));
        }
        (writer.user, writer.groups) = self.users.get(&writer.client).cloned().unwrap_or_default();
        if self.is_envtest && sent.target.resource == "customresourcedefinitions" {
            self.test_client.get_or_insert_with(|| writer.client.clone());
        }
        if self.test_client.as_ref() == Some(&writer.client) {
            writer.role = Role::Test;
        }
        writer
    }

    fn direct(&mut self, review: &[u8], is_by_kubernetes: bool, time: Nanos, reported: &[&'static Rule]) {
        let arena = Arena::default();
        let write = Write::from_request(request_in(&arena, review), Origin::History);
        let (user, groups) = user_of(&write);
        let mut writer = Writer::of_manager(ownership::writer(&write), &user, groups);
        if is_by_kubernetes && writer.role != Role::Server {
            writer.role = Role::Kubernetes;
        }
        let Write { group, resource, namespace, name, subresource, .. } = write;
        let (verb, url) = request_of(&write);
        self.history.request(&Request {
            target: write_guard_history::Target { group, resource, kind: "", namespace, name },
            subresource,
            verb,
            url: &url,
            writer: &writer,
            began: time,
            ended: time,
            body: &[],
            admitted: write.request.source(),
            code: None,
            answer: None,
            reported,
        });
    }
}

/// The verb and the URL of a write that did not pass the proxy. Admission shows a patch as an update.
pub fn request_of(write: &Write<'_>) -> (Verb, String) {
    let verb = match write.operation {
        Operation::Delete => Verb::Delete,
        Operation::Update => Verb::Update,
        _ => Verb::Create,
    };
    let version = write.request.at("resource.version").text();
    let is_namespaced = !write.namespace.is_empty() && (write.group, write.resource) != ("", "namespaces");
    let namespace = if is_namespaced { ["namespaces", write.namespace] } else { ["", ""] };
    let name = if verb == Verb::Create && write.subresource.is_empty() { "" } else { write.name };
    let root = if write.group.is_empty() { "api" } else { "apis" };
    let parts =
        [root, write.group, version].into_iter().chain(namespace).chain([write.resource, name, write.subresource]);
    (verb, parts.filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect())
}

/// The AdmissionRequest in an AdmissionReview.
pub fn request_in<'a>(arena: &'a Arena, review: &'a [u8]) -> Json<'a> {
    let review = str::from_utf8(review).ok().and_then(|text| arena.skim(text).ok());
    review.map(|review| review.root.get("request")).unwrap_or_default()
}

fn user_of(write: &Write<'_>) -> (String, Vec<String>) {
    (write.user().into(), write.user_groups().map(String::from).collect())
}

fn as_json(answer: &Answer) -> Option<String> {
    let mut bytes = Vec::new();
    if answer.is_compressed {
        GzDecoder::new(answer.body.as_ref()).read_to_end(&mut bytes).ok()?;
    } else {
        bytes.extend(&answer.body);
    }
    protobuf::outline(&bytes).map(|outline| outline.to_string()).or_else(|| String::from_utf8(bytes).ok())
}
