//! Starts a watch for each wanted resource, and takes their updates to one history.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::Client;
use tokio::sync::mpsc::Sender;
use write_guard_history::{History, Source};
use write_guard_policy::settings::Settings;
use write_guard_value::time::{Nanos, SECOND};

use super::follow::{Message, Update, follow};
use super::gaps::Gaps;
use super::selection::{defined_by, is_wanted, target};
use crate::args::WatchArgs;
use crate::cluster::resource::Resource;
use crate::diagnose;
use crate::error::Error;
use crate::output::{Outcome, count};
use crate::recurring::{Recurring, now};

/// Each resource has a connection of its own, so a change may arrive before its cause. Changes wait this long, and are
/// then taken in the order of their versions.
const DISORDER: Nanos = SECOND / 2;
const MOST_WAITING_BYTES: usize = 16 << 20;

#[derive(Default)]
struct Followed {
    /// Whether the flags ask for it. CRDs are followed in any case, to learn of new kinds.
    is_wanted: bool,
    /// Whether its first list has ended or failed.
    is_settled: bool,
    has_listed: bool,
    /// The resource as its CRD last had it, which may be in another version.
    defined: Option<Resource>,
    list_began: Nanos,
    /// How many objects the current list has shown in a version that was not known.
    unknown_objects: usize,
}

pub struct Session<'a> {
    args: &'a WatchArgs,
    client: Client,
    sender: Sender<Message>,
    /// The resources, by their full names.
    followed: BTreeMap<String, Followed>,
    /// The changes that wait, by version and then by arrival.
    waiting: BTreeMap<(u64, Nanos, usize), Message>,
    waiting_bytes: usize,
    changes: usize,
    history: History,
    announced: Recurring,
    pub objects: usize,
    pub gaps: Gaps,
}

impl<'a> Session<'a> {
    pub fn new(args: &'a WatchArgs, settings: &Settings<'static>, client: Client, sender: Sender<Message>) -> Self {
        let source = if args.kinds.is_empty() { Source::Watch } else { Source::PartialWatch };
        let (followed, waiting, announced, gaps) = Default::default();
        let history = History::new(settings.clone(), source);
        Self {
            args,
            client,
            sender,
            followed,
            waiting,
            waiting_bytes: 0,
            changes: 0,
            history,
            announced,
            objects: 0,
            gaps,
        }
    }

    /// Follows a resource, unless it is not wanted or is followed already.
    pub fn add(&mut self, resource: Resource) {
        let (name, is_wanted) = (resource.full_name(), is_wanted(self.args, &resource));
        if self.followed.contains_key(&name) || !is_wanted && resource != Resource::crds() {
            return;
        }
        self.followed.insert(name, Followed { is_wanted, ..Followed::default() });
        self.start(resource);
    }

    fn start(&self, resource: Resource) {
        let namespace = self.args.namespace.clone().unwrap_or_default();
        tokio::spawn(follow(self.client.clone(), Arc::new(resource), namespace, self.sender.clone()));
    }

    /// Whether every resource has been listed, or has failed.
    pub fn is_in_step(&self) -> bool {
        self.followed.values().all(|followed| followed.is_settled)
    }

    pub fn kinds(&self) -> usize {
        self.followed.values().filter(|followed| followed.is_wanted && followed.has_listed).count()
    }

    pub fn receive(&mut self, message: Message) {
        let (name, time) = (message.resource.full_name(), message.time);
        if *message.resource == Resource::crds()
            && let Update::Listed(crd) | Update::Changed(crd) = &message.update
            && let Some(defined) = defined_by(&crd.text)
        {
            self.add(defined.clone());
            self.followed.entry(crd.name.clone()).and_modify(|followed| followed.defined = Some(defined));
        }
        if matches!(message.update, Update::ListBegan | Update::Unserved)
            && self.followed.get(&name).is_some_and(|followed| followed.has_listed)
        {
            self.release(Nanos::MAX);
        }
        let Some(followed) = self.followed.get_mut(&name) else { return };
        followed.is_settled |= !matches!(message.update, Update::ListBegan | Update::Listed(_) | Update::Resumed);
        if !followed.is_wanted {
            return;
        }
        let collection = target(&message.resource, "", "");
        match &message.update {
            Update::ListBegan => (followed.list_began, followed.unknown_objects) = (time, 0),
            Update::Listed(object) => {
                let target = target(&message.resource, &object.namespace, &object.name);
                followed.unknown_objects += usize::from(self.history.listed(target, &object.text, time));
                self.objects += usize::from(!followed.has_listed);
            }
            Update::ListEnded => {
                let missed = followed.unknown_objects + self.history.list_ended(collection, followed.list_began, time);
                self.gaps.close(name, if std::mem::replace(&mut followed.has_listed, true) { missed } else { 0 }, time);
            }
            Update::Changed(object) | Update::Removed(object) => {
                (self.changes, self.waiting_bytes) = (self.changes + 1, self.waiting_bytes + object.text.len());
                self.waiting.insert((object.version, time, self.changes), message);
                self.release(time - DISORDER);
            }
            Update::Interrupted(cause) => self.gaps.open(name, cause.clone(), time),
            Update::Resumed => self.gaps.close(name, 0, time),
            Update::Forbidden(verb) => {
                let namespace = self.args.namespace.as_deref().unwrap_or_default();
                self.gaps.forbid(message.resource.permission(verb, namespace), time);
            }
            Update::Unserved => match followed.defined.take().filter(|defined| defined != &*message.resource) {
                Some(moved) => {
                    self.gaps.open(name, format!("{} is no longer served", message.resource.version), time);
                    self.start(moved);
                }
                // Its objects have gone with it.
                None => {
                    self.followed.remove(&name);
                    self.history.list_ended(collection, time, time);
                    self.gaps.close(name, 0, time);
                }
            },
        }
    }

    /// Judges the changes that have waited since `time`.
    fn release(&mut self, time: Nanos) {
        while let Some(first) = self.waiting.first_entry()
            && (first.get().time <= time || self.waiting_bytes > MOST_WAITING_BYTES)
        {
            let Message { resource, time, update } = first.remove();
            let (Update::Changed(object) | Update::Removed(object)) = &update else { continue };
            self.waiting_bytes -= object.text.len();
            let target = target(&resource, &object.namespace, &object.name);
            match update {
                Update::Removed(_) => self.history.removed(target, &object.text, time),
                _ => self.history.changed(target, &object.text, time),
            }
        }
    }

    /// Lets time pass, and prints what has been found.
    pub fn advance(&mut self) {
        let settled = now() - DISORDER;
        self.release(settled);
        // An owner may be in a list that has not ended yet.
        if self.is_in_step() {
            self.history.advance(settled);
        }
        self.announced.announce_news(self.history.news());
    }

    pub fn finish(mut self, settings: &Settings<'_>) -> Outcome {
        let now = now();
        self.release(Nanos::MAX);
        let kinds = count(self.kinds(), "kind");
        let unlisted = self.followed.iter().filter(|(_, followed)| followed.is_wanted && !followed.is_settled);
        let unlisted: Vec<_> =
            unlisted.map(|(name, _)| format!("the watch ended before {name} had been listed.")).take(5).collect();
        let ending = self.history.finish(now);
        let mut outcome = Outcome {
            checked: format!("{} of {kinds}, and {}", count(self.objects, "object"), count(ending.writes, "change")),
            objects: self.objects,
            errors: self.gaps.errors(now).into_iter().chain(unlisted).map(Error::general).collect(),
            ..Outcome::default()
        };
        let mut findings = Recurring::default();
        ending.incidents.into_iter().for_each(|incident| findings.add(incident.into()));
        outcome.extend(findings.into_diagnostics());
        let unchecked = self.gaps.not_checked().into_iter().chain(ending.dropped);
        outcome.extend(unchecked.filter_map(|words| diagnose::whole_run(settings, words)));
        outcome
    }
}
