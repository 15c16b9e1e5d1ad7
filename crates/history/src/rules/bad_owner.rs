//! `bad-owner`: holds each new owner reference against the owner that the history knows.

use std::collections::VecDeque;

use write_guard_policy::report::Words;
use write_guard_policy::rules::bad_owner::{RULE, Reference, USE_A_FINALIZER};
use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_server::{kinds, shape};
use write_guard_value::json::Arena;
use write_guard_value::text::shorten;
use write_guard_value::time::{Nanos, SECOND};

use crate::context::Context;
use crate::event::Event;
use crate::incidents::{Grade, Site, Span, Statement};
use crate::input::{Source, Target};
use crate::memory::{FOR_EVER, HOUR, Memory};
use crate::state::fingerprint;
use crate::writer::{NAME_THE_CONTROLLER, Role, Writer};

/// How long a reference waits for its owner to appear.
const WAIT: Nanos = 2 * SECOND;
/// A suite's requests come nearly in order, and its findings should land beside the running test.
const WAIT_IN_A_SUITE: Nanos = SECOND / 10;
/// How long a controller's cache may still show an owner that has been replaced.
const CACHE_LAG: Nanos = 5 * SECOND;
const MOST_WAITING_BYTES: usize = 48 << 20;

/// The group, kind, namespace, name and resource of an object, joined by [`JOINT`].
struct Identity(Box<str>);
const JOINT: &str = "\0";

impl Identity {
    fn parts(&self) -> [&str; 4] {
        let mut parts = self.0.split(JOINT);
        [(); 4].map(|()| parts.next().unwrap_or_default())
    }

    fn target(&self) -> Target<'_> {
        let [group, kind, namespace, name] = self.parts();
        Target { group, kind, namespace, name, resource: self.0.rsplit(JOINT).next().unwrap_or_default() }
    }
}

/// A reference that waits to be judged.
struct Waiting {
    site: Site,
    dependent: u64,
    /// The reference, as JSON.
    text: String,
    time: Nanos,
    /// Whether it was written just now. Otherwise the collector may be about to act on it.
    is_fresh: bool,
    /// Whether its writer could have known that the owner with this uid was gone.
    is_informed: bool,
}

pub struct Owners {
    by_uid: Memory<Identity>,
    /// The uid behind each identity.
    by_name: Memory<u64>,
    /// The objects that have gone, and when.
    retired: Memory<(Identity, Nanos)>,
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    /// How many references could not wait for their owners.
    hurried: usize,
}

impl Owners {
    pub fn new(source: Source) -> Self {
        let lifetime = if source.is_watch() { FOR_EVER } else { HOUR };
        Self {
            by_uid: Memory::new(24, lifetime),
            by_name: Memory::new(14, lifetime),
            retired: Memory::new(4, HOUR),
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            hurried: 0,
        }
    }

    pub fn dropped(&self) -> usize {
        self.by_uid.dropped + self.hurried
    }

    pub fn register(&mut self, event: &Event<'_, '_>) {
        let Some(uid) = event.metadata("uid").as_text().map(fingerprint) else { return };
        let target = event.target;
        let parts = [target.group, target.kind, target.namespace, target.name];
        let identity =
            self.by_uid.take(uid).unwrap_or_else(|| Identity([&parts.join(JOINT), target.resource].join(JOINT).into()));
        let bytes = 16 + identity.0.len();
        self.by_uid.put(uid, identity, bytes, event.ended);
        self.by_name.put(fingerprint(parts), uid, 0, event.ended);
    }

    pub fn retire(&mut self, uid: u64, now: Nanos) {
        let Some(identity) = self.by_uid.take(uid) else { return };
        let name = fingerprint(identity.parts());
        if self.by_name.get(name) == Some(&uid) {
            self.by_name.take(name);
        }
        let bytes = 16 + identity.0.len();
        self.retired.put(uid, (identity, now), bytes, now);
    }

    /// Lets an object's references wait to be judged.
    pub fn check(&mut self, context: &mut Context, event: &Event<'_, '_>, is_by_this_write: bool) {
        let references = event.metadata("ownerReferences");
        let is_written = is_by_this_write && event.request.is_some();
        if !references.is_set() || is_written && event.writer.is_kubernetes() || event.was_reported(&RULE) {
            return;
        }
        for item in references.items() {
            let Some(reference) = Reference::read(*item) else { continue };
            let claim = format!("k:{{\"uid\":\"{}\"}}", reference.uid);
            let has_set =
                |entry: &ManagedFieldsEntry<'_>| entry.fields().at("f:metadata.f:ownerReferences").get(&claim).is_set();
            let author = entries(event.object).find(has_set).map(ManagedFieldsEntry::manager);
            let is_own = author.map_or(is_written, |author| author == event.writer.manager);
            let author = if is_own { event.writer.clone() } else { Writer::of_manager(author, "", Vec::new()) };
            if author.is_kubernetes() {
                continue;
            }
            let mut site = Site { writers: vec![author], ..Site::of(event) };
            site.request.take_if(|_| !is_own);
            let (dependent, is_fresh) = (fingerprint(event.metadata("uid").text()), is_by_this_write);
            let is_informed = self.retired.get(fingerprint(reference.uid)).is_none_or(|(owner, gone)| {
                let read = context.readers.last_read(event.writer.client_id(), owner.target());
                event.began - gone > CACHE_LAG || event.writer.role != Role::Test && read > Some(*gone)
            });
            let waiting = Waiting { site, dependent, text: item.to_string(), time: event.ended, is_fresh, is_informed };
            // Most references are sound, and their owners known.
            if self.by_uid.get(fingerprint(reference.uid)).is_none()
                || self.fault(context, &waiting, reference).is_some()
            {
                self.waiting_bytes += waiting.bytes();
                self.waiting.push_back(waiting);
            }
        }
        while self.waiting_bytes > MOST_WAITING_BYTES {
            self.hurried += 1;
            self.judge_first(context);
        }
    }

    pub fn advance(&mut self, context: &mut Context, now: Nanos) {
        let wait = if context.source == Source::Suite { WAIT_IN_A_SUITE } else { WAIT };
        while self.waiting.front().is_some_and(|first| first.time + wait <= now) {
            self.judge_first(context);
        }
    }

    fn judge_first(&mut self, context: &mut Context) {
        let Some(waiting) = self.waiting.pop_front() else { return };
        self.waiting_bytes -= waiting.bytes();
        let arena = Arena::default();
        let Some(reference) = arena.read(&waiting.text).ok().and_then(Reference::read) else { return };
        if let Some(words) = self.fault(context, &waiting, reference) {
            let Site { group, kind, namespace, name, .. } = &waiting.site;
            let key = fingerprint((RULE.id, group, kind, namespace, name, reference.name));
            let span = Span { count: usize::from(waiting.is_fresh), ..Span::once(waiting.time) };
            let uid = fingerprint(reference.uid);
            let is_made_up = self.by_uid.get(uid).is_none() && self.retired.get(uid).is_none();
            let (grade, words) = if is_made_up && waiting.site.writers.iter().any(Writer::may_be_test) {
                (Grade::MaybeTest, (words.0 + ", but it may be the test's fixture", NAME_THE_CONTROLLER.into()))
            } else {
                (Grade::Certain, words)
            };
            let state = || Statement { rule: &RULE, site: waiting.site.clone(), path: reference.path(), words };
            context.incidents.report(key, grade, span, state);
        }
    }

    fn fault(&self, context: &Context, waiting: &Waiting, reference: Reference<'_>) -> Option<Words> {
        let (uid, own_namespace) = (fingerprint(reference.uid), waiting.site.namespace.as_str());
        if let Some(words) = reference.impossibility(own_namespace.is_empty()) {
            return Some(words);
        }
        let retired = self.retired.get(uid);
        let known = self.by_uid.get(uid).or(retired.map(|(identity, _)| identity));
        let deleted = "so the collector will delete this object while the owner lives";
        if let Some([group, kind, namespace, name]) = known.map(Identity::parts) {
            if group != reference.group || !reference.names_kind(kind) || name != reference.name {
                let is_served = shape::versions_of(reference.group, reference.kind).next().is_some()
                    || context.catalog.defined(reference.group, reference.kind).is_some();
                let (owner, actual) = (reference.owner(), format!("{} {}", shorten(kind, 40), shorten(name, 40)));
                let problem = if group == reference.group {
                    format!("{owner} has the uid of {actual}")
                } else {
                    format!(
                        "{owner} in the group {:?} has the uid of {actual} in {group:?}",
                        shorten(reference.group, 60)
                    )
                };
                let fate = if is_served { deleted } else { "so the collector cannot find it" };
                let remedy = "Take the reference's apiVersion, kind, name and uid from the stored owner.";
                return Some((format!("{problem}, {fate}"), remedy.into()));
            } else if own_namespace.is_empty() && !namespace.is_empty() {
                return Some(reference.out_of_scope());
            } else if !namespace.is_empty() && namespace != own_namespace {
                let problem = format!("{} is in the namespace {namespace}, {deleted}", reference.owner());
                return Some((problem, USE_A_FINALIZER.into()));
            }
        }
        if let Some(defined) = context.catalog.defined(reference.group, reference.kind) {
            if own_namespace.is_empty() && defined.is_namespaced {
                return Some(reference.out_of_scope());
            } else if !defined.served.iter().any(|version| version == reference.version) {
                return Some(reference.unserved(&kinds::api_version(reference.group, defined.served.last()?)));
            }
        }
        let namesake =
            |namespace| self.by_name.get(fingerprint([reference.group, reference.kind, namespace, reference.name]));
        let is_replaced = self.by_uid.get(uid).is_none()
            && namesake(own_namespace).or_else(|| namesake("")).is_some_and(|other| *other != uid)
            && waiting.is_informed
            && retired.is_none_or(|(_, gone)| *gone < waiting.time)
            && (waiting.is_fresh || self.by_uid.get(waiting.dependent).is_some());
        is_replaced.then(|| {
            let problem = format!("{} has another uid than the reference, {deleted}", reference.owner());
            (problem, "Take the uid from the owner as it is stored now.".into())
        })
    }
}

impl Waiting {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.site.bytes() + self.text.capacity()
    }
}
