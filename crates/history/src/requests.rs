//! Reads a request and its answer, as a test suite or an audit log shows them.

use write_guard_server::kinds;
use write_guard_server::origin::Origin;
use write_guard_server::write::Write;
use write_guard_value::json::{Arena, Json};

use crate::engine::{Before, History, is_gone};
use crate::event::{Effect, Event};
use crate::input::{Request, Source, Target, Verb};
use crate::objects::{parse, version_of};
use crate::{admitted, changes};

/// What an answer holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The object, or a list of objects.
    Whole,
    Metadata,
    Status,
    /// It was not seen, or is a table for kubectl.
    Other,
}

impl Form {
    fn of(answer: Json<'_>) -> Self {
        // A custom kind may be called Status or Table too, but then its objects have names.
        match (answer.get("kind").text(), answer.at("metadata.name").is_set()) {
            ("PartialObjectMetadata", _) => Self::Metadata,
            ("Status", false) => Self::Status,
            ("", _) | ("Table" | "PartialObjectMetadataList", false) => Self::Other,
            _ => Self::Whole,
        }
    }
}

impl History {
    /// Adds a write request.
    pub fn request(&mut self, request: &Request<'_>) {
        if self.context.source == Source::Suite {
            self.context.readers.add_write(request.writer, request.ended);
        }
        if request.target.never_counts() {
            return;
        }
        self.writes += 1;
        let arena = Arena::default();
        let request = &Request { ..*request };
        let read = |text: Option<_>| text.map_or(Json::Null, |text| parse(&arena, text));
        let (answer, admitted) = (read(request.answer), read(request.admitted));
        // No rule looks at what Kubernetes itself sends.
        let body = read(str::from_utf8(request.body).ok().filter(|_| !request.writer.is_kubernetes()));
        let target = self.target_of(&arena, request, answer, [body, admitted.get("object")]);
        let (writer, began, ended) = (request.writer, request.began, request.ended);
        let event = Event { target, writer, began, ended, object: Json::Null, request: Some(request), body, admitted };
        match (request.code, request.verb, request.subresource) {
            (Some(code @ 300..), ..) => self.refused(&arena, event, code, answer),
            (_, Verb::Delete, _) => self.deletion(&arena, event, answer),
            // A binding, an eviction or a token does not show the object that it is about.
            (_, Verb::Create, subresource) if !subresource.is_empty() => self.unseen(&event),
            _ => self.write(&arena, event, answer),
        }
    }

    /// Completes the target with the name and the kind, which a URL may lack.
    fn target_of<'a>(
        &self,
        arena: &'a Arena,
        request: &Request<'a>,
        answer: Json<'a>,
        sent: [Json<'a>; 2],
    ) -> Target<'a> {
        let mut target = request.target;
        if target.is_namespace() {
            target.namespace = "";
        }
        if target.name.is_empty() && request.verb == Verb::Create {
            let generated = sent.map(|object| object.at("metadata.generateName"));
            let names = [answer].into_iter().chain(sent).map(|object| object.at("metadata.name")).chain(generated);
            target.name = names.map(Json::text).find(|name| !name.is_empty()).unwrap_or_default();
        }
        target.kind = match (self.context.catalog.kind_of(target), answer.get("kind").text()) {
            ("", _) if request.subresource == "scale" => "",
            ("", _) if Form::of(answer) != Form::Whole => {
                sent.into_iter().find_map(|object| object.get("kind").as_text()).unwrap_or_default()
            }
            ("", answered) if target.name.is_empty() => answered.strip_suffix("List").unwrap_or(answered),
            ("", answered) => answered,
            (known, _) => arena.text(known),
        };
        if request.verb == Verb::Delete && target.kind == "DeleteOptions" {
            target.kind = "";
        }
        target
    }

    fn refused<'a>(&mut self, arena: &'a Arena, mut event: Event<'_, 'a>, code: u16, status: Json<'a>) {
        let key = event.target.key();
        if code == 404 && event.subresource().is_empty() && event.request.is_some_and(|sent| sent.verb != Verb::Create)
        {
            self.forget(key, event.ended);
        }
        if !event.writer.is_kubernetes() {
            let known = [event.admitted.get("oldObject"), self.last_text(arena, key), event.body];
            event.object = known.into_iter().find(|object| object.is_map()).unwrap_or_default();
            let exists = self.objects.known.get(key).is_some();
            self.rules.refusals.refused(&mut self.context, &event, code, status, exists);
        }
    }

    fn write<'a>(&mut self, arena: &'a Arena, mut event: Event<'_, 'a>, answer: Json<'a>) {
        let Some(request) = event.request else { return };
        let (key, old) = (event.target.key(), event.admitted.get("oldObject"));
        let known = self.objects.known.get(key).copied();
        if request.code.is_none() {
            // If the last such write had been stored, this one would meet a later version.
            let is_retry = known.is_some_and(|known| known.is_unconfirmed && known.version == version_of(old));
            if is_retry || Write::from_request(event.admitted, Origin::History).is_conflict() {
                return;
            }
        }
        event.object = match Form::of(answer) {
            Form::Whole => answer,
            // The garbage collector and some operators ask for no more than that.
            Form::Metadata if self.context.source == Source::AuditLog => {
                arena.with(self.last_text(arena, key), "metadata", answer.get("metadata"))
            }
            _ => admitted::stored(arena, event.admitted, answer.get("metadata")),
        };
        if !event.object.get("metadata").is_map() {
            self.valueless_writes += 1;
            // Concurrent writes to other kinds are seldom unseen, and an audit log says how many were.
            if self.context.source == Source::Suite && event.target.group == "admissionregistration.k8s.io" {
                self.rules.fights.unseen(&mut self.context, &event);
            }
            return self.unseen(&event);
        }
        let version = version_of(event.object);
        let old_version = if old.is_set() { version_of(old) } else { known.map_or(0, |known| known.version) };
        let is_idle = version > 0 && version == old_version;
        self.rules.refusals.succeeded(&mut self.context, &event, is_idle);
        if self.is_outdated(&event) {
            return self.add_cause(&event, Effect::New);
        }
        let before = if request.subresource == "scale" {
            let Some((old, new)) = self.scaled(arena, &event) else { return self.unseen(&event) };
            event.object = new;
            if is_idle { Before::Same } else { Before::Changed(old, changes::between(old, new, event.ended)) }
        } else if request.verb == Verb::Create || request.code == Some(201) {
            Before::Absent
        } else if is_idle {
            Before::Same
        } else if event.writer.is_kubernetes() && self.objects.changing.get(key).is_none() {
            Before::Unknown
        } else {
            compare(if old.is_set() { old } else { self.last_text(arena, key) }, &event)
        };
        // Admission alone cannot tell an idle write from one whose changes are not shown.
        if request.code.is_some() || !matches!(&before, Before::Changed(_, changes) if changes.is_empty()) {
            self.stored(arena, &event, &before);
        }
    }

    /// Maps a Scale to its parent, and returns that before and after the write.
    fn scaled<'a>(&self, arena: &'a Arena, event: &Event<'_, 'a>) -> Option<(Json<'a>, Json<'a>)> {
        let Target { group, kind, .. } = event.target;
        let parent = self.last_text(arena, event.target.key());
        let defined = self.context.catalog.defined(group, kind).and_then(|defined| defined.replicas.as_deref());
        // Without its CRD, the usual field will do if the object has it.
        let is_usual = kinds::is_builtin_group(group) || parent.at("spec.replicas").is_set();
        let path = arena.text(defined.or(is_usual.then_some("spec.replicas"))?);
        let replicas = Json::Int(event.object.at("spec.replicas").int().unwrap_or_default());
        let version = event.metadata("resourceVersion");
        let new = arena.with_at(arena.with_at(parent, path, replicas), "metadata.resourceVersion", version);
        parent.is_map().then_some((parent, new))
    }

    fn deletion<'a>(&mut self, arena: &'a Arena, event: Event<'_, 'a>, answer: Json<'a>) {
        self.rules.refusals.succeeded(&mut self.context, &event, false);
        let old = event.admitted.get("oldObject");
        let is_status = Form::of(answer) == Form::Status;
        let objects = match answer.get("items").items() {
            _ if old.is_set() && Form::of(answer) != Form::Whole => vec![old],
            _ if !event.target.name.is_empty() => vec![if is_status { Json::Null } else { answer }],
            // The answer lists a collection's objects as they were before.
            items => items.to_vec(),
        };
        self.valueless_writes += usize::from(!answer.is_set() && !old.is_set());
        for mut object in objects {
            let name = object.at("metadata.name").as_text().unwrap_or(event.target.name);
            let target = Target { name, ..event.target };
            let was_deleting = self.rules.deletions.has(target.key());
            if !object.at("metadata.deletionTimestamp").is_set() && object.is_map() {
                // The rules take the time from the event, so any value marks the deletion.
                object = arena.with_at(object, "metadata.deletionTimestamp", Json::Bool(true));
            }
            let event = Event { target, object, ..event };
            let effect = if was_deleting { Effect::Idle } else { self.rules.deleted(&mut self.context, &event) };
            self.add_cause(&event, effect);
            if is_status || is_gone(&event) {
                self.gone(&event);
            } else if !self.is_outdated(&event) {
                self.remember(&event);
                self.rules.deletions.begun(&event);
            }
        }
    }

    /// Adds a write that has changed its object in a way that is not shown.
    fn unseen(&mut self, event: &Event<'_, '_>) {
        self.rules.refusals.succeeded(&mut self.context, event, false);
        self.add_cause(event, Effect::New);
        // A write that shows nothing at all may have been the end of the object. A Scale or a Binding cannot be.
        let is_create = event.request.is_some_and(|request| request.verb == Verb::Create);
        if event.subresource().is_empty() || !event.object.is_set() && !is_create {
            self.forget(event.target.key(), event.ended);
        } else {
            self.objects.changing.take(event.target.key());
        }
    }
}

/// Lists what a write has changed, if `old` is what it really met.
fn compare<'a>(old: Json<'a>, event: &Event<'_, 'a>) -> Before<'a> {
    let new = event.object;
    let agree = |keys| old.at(keys) == new.at(keys) || !old.at(keys).is_set() || !new.at(keys).is_set();
    // Two API versions spell one object differently.
    if !old.is_map() || !agree("apiVersion") || !agree("metadata.uid") {
        return Before::Unknown;
    }
    let changes = changes::between(old, new, event.ended);
    // A status write cannot have changed the spec, so the log lacks the write that has.
    let is_others = event.subresource() == "status" && changes.iter().any(|change| change.path.is_under("spec"));
    if is_others { Before::Unknown } else { Before::Changed(old, changes) }
}
