//! `erased-value` in a test suite: a write without a `resourceVersion` that undoes a change which its writer has not read.

use write_guard_policy::rules::erased_value::RULE;
use write_guard_server::ownership::entries;
use write_guard_value::json::Json;
use write_guard_value::path::Step;
use write_guard_value::time::Nanos;

use crate::attribution;
use crate::changes::{self, Change, Meaning};
use crate::context::{Context, Update};
use crate::event::Event;
use crate::incidents::{Grade, Site, Span, Statement};
use crate::input::Verb;
use crate::memory::{HOUR, Memory};
use crate::objects::{parse, version_of};
use crate::state::{fingerprint, item_name, words};
use crate::writer::Writer;

/// What a client knows of an object.
pub enum Knowledge {
    /// It has written it at this time, and the answer has shown it the object.
    Written(Nanos),
    /// It read this text at this time, and this writer has changed the object since.
    Outdated { read: Nanos, text: Box<str>, changer: Writer },
}

pub struct Copies {
    /// The knowledge of each client and object.
    pub held: Memory<Knowledge>,
}

impl Copies {
    pub fn new() -> Self {
        Self { held: Memory::new(32, HOUR) }
    }

    pub fn updated(&mut self, context: &mut Context, update: &Update<'_, '_>) {
        let Update { event, cause, .. } = *update;
        let own = fingerprint((update.id, cause.client));
        if let Some(Knowledge::Outdated { read, text, changer }) = self.held.take(own)
            && context.readers.last_read(cause.client, event.target) == Some(read)
            && !context.readers.watchers(event.target.resource_key(), read).any(|client| client == cause.client)
            && !update.changes.is_empty()
            && is_unconditional(event)
            && !event.was_reported(&RULE)
        {
            check(context, update, parse(update.arena, update.arena.text(&text)), &changer);
        }
        self.held.put(own, Knowledge::Written(event.ended), 0, event.ended);
        for (client, _) in context.readers.of(event.target).filter(|_| !update.changes.is_empty()) {
            let key = fingerprint((update.id, client));
            // A read that overlaps this write may have seen it.
            let Some(read) = context.readers.last_read(client, event.target).filter(|read| *read < event.began) else {
                continue;
            };
            let is_known = match self.held.get(key) {
                Some(Knowledge::Written(time) | Knowledge::Outdated { read: time, .. }) => *time >= read,
                None => false,
            };
            if !is_known && !context.readers.watchers(event.target.resource_key(), read).any(|other| other == client) {
                let text: Box<str> = update.old.to_string().into();
                let bytes = text.len() + event.writer.bytes();
                self.held.put(
                    key,
                    Knowledge::Outdated { read, text, changer: event.writer.clone() },
                    bytes,
                    event.ended,
                );
            }
        }
    }
}

fn is_unconditional(event: &Event<'_, '_>) -> bool {
    match event.request.filter(|request| request.code.is_some()).map(|request| request.verb) {
        Some(Verb::Update) => {
            [event.body, event.admitted.get("object")].into_iter().find(|sent| sent.is_map()).map(version_of) == Some(0)
        }
        Some(Verb::Patch) if event.body.is_map() => version_of(event.body) == 0,
        // A JSON patch has a condition of its own in the operation `test`.
        Some(Verb::Patch) => {
            !mentions(event, "resourceVersion")
                && !event.body.items().iter().any(|step| step.get("op").text() == "test")
        }
        _ => false,
    }
}

fn mentions(event: &Event<'_, '_>, word: &str) -> bool {
    let body = event.request.map(|request| String::from_utf8_lossy(request.body)).unwrap_or_default();
    // A JSON patch escapes the slash in a key.
    let is_at = |form: &str| ["\"", "/", ","].iter().any(|before| body.contains(&format!("{before}{form}\"")));
    is_at(word) || is_at(&word.replace('/', "~1")) || !event.body.is_set() && body.contains(word)
}

/// Reports the first of the others' changes since `copy` that this write undoes, if it also makes one of its own. A
/// write that only puts a value back means to.
fn check<'a>(context: &mut Context, update: &Update<'_, 'a>, copy: Json<'a>, changer: &Writer) {
    let event = update.event;
    let unread = changes::between(copy, update.old, event.ended);
    let is_undone = |own: &&Change<'a>| {
        let theirs = unread.iter().find(|theirs| theirs.place == own.place && theirs.meaning == Meaning::Value);
        own.meaning == Meaning::Value && theirs.is_some_and(|theirs| undoes(update, copy, theirs, own))
    };
    let is_own = |change: &Change<'_>| {
        !unread.iter().any(|theirs| theirs.place == change.place && theirs.old_weight == change.new_weight)
    };
    let Some(undone) = update.changes.iter().find(is_undone).filter(|_| update.changes.iter().any(is_own)) else {
        return;
    };
    let key = fingerprint((RULE.id, update.id, update.cause.writer, undone.place));
    context.incidents.report(key, Grade::Certain, Span::once(event.ended), || {
        let site = Site::of(event);
        let (path, values) = undone.shown(&site.kind);
        let (writer, changer) = (event.writer.name(), changer.name());
        let problem = format!(
            "this write by {writer} undid {path} ({values}), as it read the object before {changer} changed it"
        );
        let remedy = "Send the resourceVersion that was read, and read again after a 409.";
        Statement { rule: &RULE, site, path, words: (problem, remedy.into()) }
    });
}

/// Whether `own` undoes `theirs`, a change of the same place, without meaning to.
fn undoes<'a>(update: &Update<'_, 'a>, copy: Json<'a>, theirs: &Change<'a>, own: &Change<'a>) -> bool {
    let (event, scales, place) = (update.event, update.event.scales(), own.place);
    let is_put = event.request.is_some_and(|request| request.verb == Verb::Update);
    let is_meant = |name: &str| !is_put && mentions(event, name);
    if own.new_weight != theirs.old_weight || own.old.is_list() && own.new.is_set() {
        // The list or the text was built from the copy, so it lacks what the other has added.
        let [copied, sent] = [theirs.old, own.new].map(|value| scales.parts(place, value));
        let is_lost = |weight| !copied.contains(&weight) && !sent.contains(&weight);
        let stored = scales.parts(place, own.old);
        let is_joined = !copied.is_empty() && copied.iter().all(|part| sent.contains(part) && stored.contains(part));
        let is_back = own.old.is_list() && copied.iter().any(|part| sent.contains(part) && !stored.contains(part));
        return is_back
            || own
                .old
                .items()
                .iter()
                .any(|item| is_lost(scales.item_weight(place, *item)) && !item.as_text().is_some_and(is_meant))
            || is_joined && words(own.old.text()).any(|word| is_lost(scales.word_weight(word)));
    }
    if !own.new.is_set() {
        return !item_name(own.old).or(own.path.keys().next_back()).is_some_and(is_meant);
    }
    // A patch may put back a value of the writer's own on purpose. But it sends a list whole, with others' items.
    let entry = entries(copy).find(|entry| {
        entry.manager() == event.writer.manager && attribution::owns(update.arena, *entry, copy, &theirs.path)
    });
    let is_in_list = own.path.0.iter().any(|step| matches!(step, Step::Index(_)));
    is_put || entry.is_none_or(|entry| is_in_list && !entry.is_apply())
}
