//! `stuck-finalizer`: a deletion that makes no progress.

use write_guard_policy::rules::stuck_finalizer::{Finalizer, PATIENCE, RULE, finalizers, still_since};
use write_guard_server::metadata::DELETION_FINALIZERS;
use write_guard_value::time::{Nanos, SECOND, parse_timestamp};

use crate::context::Context;
use crate::event::{Effect, Event};
use crate::incidents::{Grade, Site, Span, Statement};
use crate::input::Source;
use crate::memory::{FOR_EVER, HOUR, Memory};
use crate::state::fingerprint;
use crate::writer::{NAME_THE_CONTROLLER, Role, Writer};

/// How long a deletion may stand still at the end of a test suite.
const IN_A_SUITE: Nanos = 5 * SECOND;
/// For this long, a manager's work on other objects may be the clean-up.
const LONGEST_CLEAN_UP: Nanos = 60 * SECOND;

/// A finalizer that outlives the object's text.
struct Held {
    name: String,
    manager: Option<String>,
    holder: &'static str,
}

pub struct Deletion {
    site: Site,
    resource: u64,
    finalizers: Vec<Held>,
    /// Who has asked for it, if that was seen.
    deleter: Option<Writer>,
    /// When it last made progress.
    since: Nanos,
}

pub struct Deletions {
    pub open: Memory<Deletion>,
    /// When each client last deleted an object or brought a new value.
    work: Memory<Nanos>,
}

impl Deletions {
    pub fn new() -> Self {
        Self { open: Memory::new(16, FOR_EVER), work: Memory::new(1, HOUR) }
    }

    pub fn has(&self, key: u64) -> bool {
        self.open.get(key).is_some()
    }

    pub fn note_work(&mut self, event: &Event<'_, '_>) {
        if !event.writer.is_kubernetes() {
            self.work.put(event.writer.client_id(), event.ended, 0, event.ended);
        }
    }

    /// A DELETE has left the object stored.
    pub fn begun(&mut self, event: &Event<'_, '_>) {
        if !self.has(event.target.key()) {
            self.follow(event, Some(event.writer.clone()), event.ended);
        }
    }

    pub fn listed(&mut self, event: &Event<'_, '_>) {
        if let Some(since) = still_since(event.object) {
            self.follow(event, None, since);
        }
    }

    pub fn seen(&mut self, event: &Event<'_, '_>, effect: Effect) {
        if effect == Effect::New {
            self.note_work(event);
        }
        if !event.metadata("deletionTimestamp").is_set() {
            return;
        }
        let held = finalizers(event.object, event.target.is_namespace()).len();
        match self.open.get(event.target.key()) {
            Some(deletion) if effect != Effect::New && deletion.finalizers.len() == held => {}
            earlier => self.follow(event, earlier.and_then(|deletion| deletion.deleter.clone()), event.ended),
        }
    }

    fn follow(&mut self, event: &Event<'_, '_>, deleter: Option<Writer>, since: Nanos) {
        let hold =
            |Finalizer { name, manager, holder }| Held { name: name.into(), manager: manager.map(Into::into), holder };
        let finalizers: Vec<_> = finalizers(event.object, event.target.is_namespace()).into_iter().map(hold).collect();
        // A pod's deletion is due only when its grace period is over.
        let since = parse_timestamp(event.metadata("deletionTimestamp").text()).map_or(since, |due| due.max(since));
        let (key, site) = (event.target.key(), Site { writers: Vec::new(), request: None, ..Site::of(event) });
        let bytes = site.bytes() + 256 * (1 + finalizers.len());
        let deletion = Deletion { site, resource: event.target.resource_key(), finalizers, deleter, since };
        self.open.put(key, deletion, bytes, event.ended);
    }

    pub fn ended(&mut self, context: &mut Context, key: u64) {
        if self.open.take(key).is_some() {
            context.incidents.withdraw(fingerprint((RULE.id, key)));
        }
    }

    /// Reports the deletions that have stood still for minutes.
    pub fn advance(&self, context: &mut Context, now: Nanos) {
        for (key, deletion) in self.open.iter().filter(|(_, deletion)| now - deletion.since >= PATIENCE) {
            let counts = |held: &&Held| context.source != Source::Suite || !is_kubernetes_own(&held.name);
            if let Some(held) = deletion.finalizers.iter().find(counts) {
                let is_open = deletion.deleter.as_ref().is_some_and(|deleter| deleter.role == Role::Test);
                report(context, key, deletion, held, if is_open { Grade::MaybeTest } else { Grade::Certain }, now);
            }
        }
    }

    pub fn finish(&self, context: &mut Context, now: Nanos) {
        // What was reported meanwhile may have moved again, and has in any case waited longer by now.
        self.open.iter().for_each(|(key, _)| context.incidents.withdraw(fingerprint((RULE.id, key))));
        self.advance(context, now);
        if context.source != Source::Suite {
            return;
        }
        for (key, deletion) in self.open.iter() {
            let graded = |held| Some((held, self.grade_in_suite(context, deletion, held, now)?));
            if let Some((held, grade)) = deletion.finalizers.iter().filter_map(graded).max_by_key(|(_, grade)| *grade) {
                report(context, key, deletion, held, grade, now);
            }
        }
    }

    fn grade_in_suite(&self, context: &Context, deletion: &Deletion, held: &Held, now: Nanos) -> Option<Grade> {
        let (readers, due) = (&context.readers, deletion.since + IN_A_SUITE);
        let client =
            readers.client_of(held.manager.as_ref()?).filter(|_| now >= due && !is_kubernetes_own(&held.name))?;
        let is_watching = readers.watchers(deletion.resource, due).any(|watcher| watcher == client);
        let is_cleaning_up = now - deletion.since < LONGEST_CLEAN_UP
            && self.work.get(client).is_some_and(|worked| now - worked < IN_A_SUITE);
        match deletion.deleter.as_ref().filter(|deleter| deleter.client_id() == client) {
            _ if is_cleaning_up => None,
            Some(deleter) => (deleter.role == Role::Test && is_watching).then_some(Grade::MaybeTest),
            None => (is_watching || readers.last_request(client) >= Some(due)).then_some(Grade::Certain),
        }
    }
}

fn is_kubernetes_own(finalizer: &str) -> bool {
    let domain = format!(".{}", finalizer.split('/').next().unwrap_or_default());
    finalizer == "kubernetes"
        || DELETION_FINALIZERS.contains(&finalizer)
        || domain.ends_with(".kubernetes.io")
        || domain.ends_with(".k8s.io")
}

fn report(context: &mut Context, key: u64, deletion: &Deletion, held: &Held, grade: Grade, now: Nanos) {
    let span = Span { count: 0, first: deletion.since, last: now };
    context.incidents.report(fingerprint((RULE.id, key)), grade, span, || {
        let finalizer = Finalizer { name: &held.name, manager: held.manager.as_deref(), holder: held.holder };
        let (mut problem, mut remedy) = finalizer.words(now - deletion.since);
        if grade == Grade::MaybeTest {
            problem += ", but the test may hold it on purpose, or may have stopped the controller";
            remedy = NAME_THE_CONTROLLER.into();
        }
        let writers = finalizer.manager.map(|manager| Writer::of_manager(Some(manager), "", Vec::new()));
        let site = Site { writers: writers.into_iter().collect(), ..deletion.site.clone() };
        Statement { rule: &RULE, site, path: finalizer.path(), words: (problem, remedy) }
    });
}
