//! Reads the objects and the changes that a watch shows.

use write_guard_value::json::{Arena, Json};
use write_guard_value::time::Nanos;

use crate::engine::{Before, History};
use crate::event::Event;
use crate::input::Target;
use crate::objects::{parse, version_of};
use crate::state::fingerprint;
use crate::writer::Writer;
use crate::{attribution, changes};

impl History {
    /// Adds an object that a list has shown. Returns whether the history did not know it in this version.
    pub fn listed(&mut self, target: Target<'_>, text: &str, now: Nanos) -> bool {
        let arena = Arena::default();
        let object = parse(&arena, text);
        let writer = named(attribution::latest_manager(object));
        let event = event(Target { ..target }, &writer, object, now);
        let is_unknown = self.remember(&event).is_none_or(|known| known.version != version_of(object));
        if is_unknown {
            self.objects.changing.take(target.key());
            self.rules.listed(&mut self.context, &event);
        }
        is_unknown
    }

    /// Ends a list of a resource that began at `began`. Returns how many known objects it did not show, which are gone.
    pub fn list_ended(&mut self, resource: Target<'_>, began: Nanos, now: Nanos) -> usize {
        let resource = resource.resource_key();
        let unlisted = self.objects.known.iter().filter(|(_, known)| known.resource == resource && known.seen < began);
        let unlisted: Vec<_> = unlisted.map(|(key, _)| key).collect();
        unlisted.iter().for_each(|key| self.forget(*key, now));
        unlisted.len()
    }

    /// Adds an object that has just been created or changed.
    pub fn changed(&mut self, target: Target<'_>, text: &str, now: Nanos) {
        self.writes += 1;
        let arena = Arena::default();
        let (object, key) = (parse(&arena, text), target.key());
        let uid = fingerprint(object.at("metadata.uid").text());
        let old = self.last_text(&arena, key);
        let (before, manager) = if self.objects.known.get(key).is_none_or(|known| known.uid != uid) {
            (Before::Absent, attribution::latest_manager(object))
        } else if old.is_map() && (target.group, target.resource) != ("", "secrets") {
            // A Secret comes without its values, so what has changed in one is never known.
            let changes = changes::between(old, object, now);
            let manager = attribution::manager(&arena, old, object, &changes);
            (Before::Changed(old, changes), manager)
        } else {
            (Before::Unknown, attribution::latest_manager(object))
        };
        let mut writer = named(manager);
        // A change without a name most likely continues the last writer's run. Its role stays unknown.
        if manager.is_none()
            && let Some(last) = self.objects.changing.get(key).and_then(|changing| changing.manager.as_ref())
        {
            (writer.manager, writer.client) = (last.clone(), last.clone());
        }
        self.stored(&arena, &event(Target { ..target }, &writer, object, now), &before);
    }

    /// Adds an object that has just left the storage.
    pub fn removed(&mut self, target: Target<'_>, text: &str, now: Nanos) {
        self.writes += 1;
        let arena = Arena::default();
        let object = parse(&arena, text);
        // Who deletes is not shown, so the deletion goes to the object's last writer.
        let writer = named(attribution::latest_manager(object));
        let event = event(Target { ..target }, &writer, object, now);
        let effect = self.rules.deleted(&mut self.context, &event);
        self.add_cause(&event, effect);
        self.gone(&event);
    }
}

fn named(manager: Option<&str>) -> Writer {
    Writer::of_manager(manager, "", Vec::new())
}

fn event<'e, 'a>(target: Target<'a>, writer: &'e Writer, object: Json<'a>, now: Nanos) -> Event<'e, 'a> {
    Event { target, writer, began: now, ended: now, object, request: None, body: Json::Null, admitted: Json::Null }
}
