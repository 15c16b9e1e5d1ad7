//! Shows each write to the rules, with what it has changed.

use write_guard_policy::report::Words;
use write_guard_policy::rules::stuck_finalizer::finalizers;
use write_guard_policy::settings::Settings;
use write_guard_server::ownership::entries;
use write_guard_value::json::{Arena, Json};
use write_guard_value::time::Nanos;

use crate::catalog::Catalog;
use crate::causes::{Cause, Causes};
use crate::changes::Change;
use crate::context::{Context, Update};
use crate::event::{Effect, Event};
use crate::incidents::{Incident, Incidents, MOST_INCIDENTS, News};
use crate::input::{Read, Source};
use crate::objects::{Changing, Known, Objects, parse, version_of};
use crate::readers::Readers;
use crate::rules::Rules;
use crate::state::fingerprint;
use crate::writer::{Role, is_own_manager};

/// The history of one API server, or of several that share their storage.
pub struct History {
    pub(crate) context: Context,
    pub(crate) objects: Objects,
    pub(crate) rules: Rules,
    /// How many writes have counted, and how many of those did not show their object.
    pub(crate) writes: usize,
    pub(crate) valueless_writes: usize,
}

/// All that a history has shown.
pub struct Ending {
    /// The findings, the notes and what could not be decided, in the order of time.
    pub incidents: Vec<Incident>,
    /// How many writes have counted.
    pub writes: usize,
    /// How many of them did not show their object.
    pub valueless_writes: usize,
    /// What was dropped at a limit, and the remedy.
    pub dropped: Vec<Words>,
}

/// What is known of the object before a write.
pub(crate) enum Before<'a> {
    /// The write has created it.
    Absent,
    /// The write has changed nothing.
    Same,
    /// The write has made these changes to this object.
    Changed(Json<'a>, Vec<Change<'a>>),
    Unknown,
}

impl History {
    /// Begins an empty history.
    pub fn new(settings: Settings<'static>, source: Source) -> Self {
        let context = Context {
            source,
            incidents: Incidents::new(settings),
            causes: Causes::default(),
            readers: Readers::new(),
            catalog: Catalog::new(),
        };
        Self { context, objects: Objects::new(source), rules: Rules::new(source), writes: 0, valueless_writes: 0 }
    }

    /// Adds a request that only reads.
    pub fn read(&mut self, read: &Read<'_>) {
        self.context.readers.add(read);
    }

    /// Lets time pass, and decides what has waited long enough.
    pub fn advance(&mut self, now: Nanos) {
        self.rules.advance(&mut self.context, now);
    }

    /// Takes what has been found or withdrawn since the last call.
    pub fn news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.context.incidents.news)
    }

    /// Ends the history, and decides what is still open.
    pub fn finish(mut self, now: Nanos) -> Ending {
        self.rules.finish(&mut self.context, now);
        let forgotten = self.objects.known.dropped
            + self.objects.changing.dropped
            + self.context.readers.reads.dropped
            + self.rules.dropped();
        let unreported = self.context.incidents.dropped;
        let dropped = [
            (forgotten > 0).then(|| {
                let problem = format!(
                    "more objects changed than can be followed, so {forgotten} records of the least recent were \
                     dropped, and a slow fault may be missing"
                );
                (problem, "Judge one namespace at a time.".into())
            }),
            (unreported > 0).then(|| {
                let problem = format!("after {MOST_INCIDENTS} findings, {unreported} more reports were dropped");
                (problem, "Mend or exempt those that are shown.".into())
            }),
        ];
        Ending {
            incidents: self
                .context
                .incidents
                .into_list(|writer| self.context.readers.leaves_watching_to_others(writer.client_id())),
            writes: self.writes,
            valueless_writes: self.valueless_writes,
            dropped: dropped.into_iter().flatten().collect(),
        }
    }

    /// Returns the object as the last write left it, or `Null` if it is not being followed.
    pub(crate) fn last_text<'a>(&self, arena: &'a Arena, key: u64) -> Json<'a> {
        self.objects.changing.get(key).map_or(Json::Null, |changing| parse(arena, arena.text(&changing.text)))
    }

    /// Whether a later version of the object has been seen already, or its end.
    pub(crate) fn is_outdated(&self, event: &Event<'_, '_>) -> bool {
        let version = version_of(event.object);
        self.objects.gone.get(fingerprint(event.metadata("uid").text())).is_some()
            || self.objects.known.get(event.target.key()).is_some_and(|known| (1..known.version).contains(&version))
    }

    /// Adds a write after which `event.object` is stored, or is gone because its last finalizer is.
    pub(crate) fn stored<'a>(&mut self, arena: &'a Arena, event: &Event<'_, 'a>, before: &Before<'a>) {
        let key = event.target.key();
        let is_deleting = event.metadata("deletionTimestamp").is_set();
        // The answer to the update that ends a deletion has the old version, and so looks idle.
        if is_deleting && is_gone(event) {
            self.add_cause(event, Effect::New);
            return self.gone(event);
        }
        let known = self.remember(event);
        let mut changing = self.objects.changing.take(key).filter(|_| known.is_some());
        // Kubernetes' own writes count only in a fight, and that takes another writer, who begins the following.
        // Under a watch that writer may leave no trace, so any object that it has ever written is followed.
        let has_other_writer = || entries(event.object).any(|entry| !is_own_manager(entry.manager()));
        if !event.writer.is_kubernetes() || is_deleting || self.context.source.is_watch() && has_other_writer() {
            changing.get_or_insert_with(Changing::default);
        }
        let effect = match (before, &mut changing) {
            (Before::Same, _) => Effect::Idle,
            (Before::Changed(_, changes), Some(changing)) if !changes.is_empty() => changing.apply(changes),
            _ => Effect::New,
        };
        let (old, changes) = match before {
            Before::Changed(old, changes) => (*old, changes.as_slice()),
            _ => (Json::Null, [].as_slice()),
        };
        let is_status = event.subresource() == "status"
            || !changes.is_empty() && changes.iter().all(|change| change.path.is_under("status"));
        let mut cause = Cause::of(event, effect, is_status);
        if let Before::Absent = before {
            cause.effect = self.rules.created(&mut self.context, event);
        } else if let Some(changing) = &changing {
            let id = fingerprint((key, event.metadata("uid").text()));
            let update = Update { arena, event, id, old, changes, cause, state: changing.state };
            self.rules.updated(&mut self.context, &update);
        }
        let are_owners_new = known.is_none_or(|known| known.owners != fingerprint(event.metadata("ownerReferences")));
        let is_by_this_write = known.is_some() || matches!(before, Before::Absent);
        self.rules.seen(&mut self.context, event, effect, are_owners_new.then_some(is_by_this_write));
        self.context.causes.add(event, cause);
        if let Some(mut changing) = changing {
            if effect != Effect::Idle || changing.text.is_empty() {
                changing.text = event.object.source().map_or_else(|| event.object.to_string().into(), Into::into);
            }
            if event.writer.role == Role::Other {
                changing.manager = Some(event.writer.manager.clone());
            }
            self.objects.follow(key, changing, event.ended);
        }
    }

    /// Records an object's version. Returns what was known of the same object before.
    pub(crate) fn remember(&mut self, event: &Event<'_, '_>) -> Option<Known> {
        let (key, uid) = (event.target.key(), fingerprint(event.metadata("uid").text()));
        let is_unconfirmed = event.request.is_some_and(|request| request.code.is_none());
        let version = version_of(if is_unconfirmed { event.admitted.get("oldObject") } else { event.object });
        let (resource, owners) = (event.target.resource_key(), fingerprint(event.metadata("ownerReferences")));
        let earlier = self.objects.known.get(key).copied();
        if earlier.is_some_and(|earlier| earlier.uid != uid) {
            self.forget(key, event.ended);
        }
        let known = Known { resource, uid, version, owners, is_unconfirmed, seen: event.ended };
        self.objects.known.put(key, known, 0, event.ended);
        self.context.catalog.add(event.target, event.object, event.ended);
        earlier.filter(|earlier| earlier.uid == uid)
    }

    /// Records that an object has left the storage.
    pub(crate) fn gone(&mut self, event: &Event<'_, '_>) {
        let key = event.target.key();
        let uid = event.metadata("uid").as_text().map(fingerprint);
        let known = self.objects.known.get(key).map(|known| known.uid);
        if let Some(uid) = uid.or(known) {
            self.objects.gone.put(uid, (), 0, event.ended);
        }
        self.rules.gone(event);
        // Another object may have taken the name already.
        if uid.is_none() || known.is_none() || uid == known {
            self.forget(key, event.ended);
        }
    }

    /// Drops what is known of an object, because it is gone or has changed unseen.
    pub(crate) fn forget(&mut self, key: u64, now: Nanos) {
        self.objects.changing.take(key);
        let uid = self.objects.known.take(key).map(|known| known.uid);
        self.rules.forget(&mut self.context, key, uid, now);
    }

    pub(crate) fn add_cause(&mut self, event: &Event<'_, '_>, effect: Effect) {
        self.context.causes.add(event, Cause::of(event, effect, event.subresource() == "status"));
    }
}

/// Whether nothing holds up the deletion of the event's object.
pub(crate) fn is_gone(event: &Event<'_, '_>) -> bool {
    event.metadata("deletionGracePeriodSeconds").is_zero()
        && finalizers(event.object, event.target.is_namespace()).is_empty()
}
