//! `fought-field`: two writers that take turns to put back a field's previous value.

use std::collections::VecDeque;

use write_guard_policy::rules::fought_field::RULE;
use write_guard_value::path::Path;
use write_guard_value::time::Nanos;

use super::write_loop;
use crate::causes::{Cause, Mark};
use crate::changes::{Change, Meaning};
use crate::context::{Context, Update};
use crate::event::{Effect, Event};
use crate::incidents::{Grade, Site, Span, Statement};
use crate::memory::{HOUR, Memory};
use crate::state::fingerprint;
use crate::writer::{Role, Writer};

const TURNS: usize = 16;
/// The most fields that are followed in one object.
const MOST_FIELDS: usize = 64;

/// The last change of one field, and the fight that it belongs to.
struct Field {
    place: u64,
    /// The weight that the last change replaced.
    previous: u64,
    /// Who made the last change, and who the one before. Zero stands for an unknown writer.
    last: u64,
    other: u64,
    /// The times of the latest turns.
    latest: VecDeque<Nanos>,
    turns: usize,
    first: Nanos,
    mark: Mark,
    /// Whether the last change may have accepted a request.
    was_taken: bool,
}

#[derive(Default)]
pub struct Contested {
    fields: VecDeque<Field>,
    /// The writers that have taken a turn.
    writers: Vec<(u64, Writer)>,
}

pub struct Fights {
    pub fields: Memory<Contested>,
    /// The writes to each object that have not shown it.
    unseen: Memory<Span>,
}

impl Fights {
    pub fn new() -> Self {
        Self { fields: Memory::new(16, HOUR), unseen: Memory::new(1, HOUR) }
    }

    /// Says so if a suite has written an object often enough for a fight, without showing it. That happens in protobuf,
    /// to the kinds for which the server calls no webhook.
    pub fn unseen(&mut self, context: &mut Context, event: &Event<'_, '_>) {
        let key = fingerprint((RULE.id, event.target.key()));
        let span = Span::one_more(self.unseen.take(key), event.ended);
        self.unseen.put(key, span, 0, event.ended);
        if span.count >= TURNS {
            context.incidents.report(key, Grade::Undecided, span, || {
                let problem = "neither the webhook nor the answers show what these writes change".into();
                let remedy = "Have the clients use JSON, with ContentType in their rest.Config.".into();
                Statement { rule: &RULE, site: Site::of(event), path: Path::default(), words: (problem, remedy) }
            });
        }
    }

    pub fn updated(&mut self, context: &mut Context, update: &Update<'_, '_>) {
        let Update { event, changes, cause, .. } = *update;
        if cause.effect == Effect::Idle {
            return;
        }
        let mut contested = self.fields.take(update.id).unwrap_or_default();
        let writer = if cause.is_by_unknown { 0 } else { cause.writer };
        let brings_news = cause.effect == Effect::New || changes.iter().any(|change| change.meaning == Meaning::Token);
        let has_stamp = changes.iter().any(|change| change.meaning == Meaning::Time);
        for field in &mut contested.fields {
            let answers = has_stamp && field.was_taken && [0, writer].contains(&field.last);
            if answers || brings_news && [field.last, field.other].contains(&writer) {
                field.begin_again();
            }
        }
        let mut is_reported = false;
        // The server itself may reorder the conditions that two writers patch in turn.
        let most = if cause.is_status { Meaning::Duplicate } else { Meaning::Order };
        let fought = changes.iter().filter(|change| change.meaning <= most).take(MOST_FIELDS);
        for change in fought {
            let earlier = contested.fields.iter().position(|field| field.place == change.place);
            let mut field =
                earlier.and_then(|index| contested.fields.remove(index)).unwrap_or_else(|| Field::new(change));
            let is_taken = takes_request(change);
            let is_turn = earlier.is_some() && field.last != writer && field.previous == change.new_weight;
            if !is_turn
                || brings_news
                || field.was_answered(context, update)
                || field.other != writer
                || is_taken && has_stamp
            {
                field.begin_again();
            }
            (field.previous, field.other, field.last) = (change.old_weight, field.last, writer);
            field.was_taken = is_taken;
            // Only the taker's own work from just before the taking counts, so the mark stays where it is.
            field.mark = if is_taken { field.mark } else { context.causes.mark() };
            if is_turn {
                field.add_turn(event.ended);
                contested.writers.retain(|(id, _)| *id != writer);
                contested.writers.insert(0, (writer, event.writer.clone()));
                contested.writers.truncate(4);
            }
            // The fields that one write puts back have one cause, and one finding.
            if field.is_fight() && !std::mem::replace(&mut is_reported, true) {
                report(context, update, &contested, &field, change);
            }
            contested.fields.push_front(field);
        }
        contested.fields.truncate(MOST_FIELDS);
        if !contested.fields.is_empty() {
            let turns: usize = contested.fields.iter().map(|field| field.latest.capacity()).sum();
            let writers: usize = contested.writers.iter().map(|(_, writer)| 128 + writer.bytes()).sum();
            let bytes = size_of::<Field>() * contested.fields.capacity() + size_of::<Nanos>() * turns + writers;
            self.fields.put(update.id, contested, bytes, event.ended);
        }
    }
}

impl Field {
    fn new(change: &Change<'_>) -> Self {
        let (latest, mark) = (VecDeque::new(), Mark::default());
        Self { place: change.place, previous: 0, last: 0, other: 0, latest, turns: 0, first: 0, mark, was_taken: false }
    }

    /// Whether the last change has accepted a request, and its writer has done the work on another object.
    fn was_answered(&self, context: &Context, update: &Update<'_, '_>) -> bool {
        let is_answer = |work: &Cause| {
            let is_news = work.effect == Effect::New && !work.is_by_kubernetes;
            is_news
                && work.namespace == update.cause.namespace
                && (work.is_by_unknown || [0, work.writer].contains(&self.last))
        };
        self.was_taken && context.causes.since(self.mark).any(is_answer)
    }

    fn begin_again(&mut self) {
        self.latest.clear();
        self.turns = 0;
    }

    fn add_turn(&mut self, now: Nanos) {
        if self.turns == 0 {
            self.first = now;
        }
        self.turns += 1;
        self.latest.push_front(now);
        self.latest.truncate(TURNS);
    }

    fn is_fight(&self) -> bool {
        self.latest.front().zip(self.latest.get(TURNS - 1)).is_some_and(|(last, first)| last - first <= HOUR)
    }
}

/// Whether a change takes away a label or an annotation, or turns off a switch, which is how a request is accepted.
fn takes_request(change: &Change<'_>) -> bool {
    let is_mark = change.path.is_under("metadata.annotations") || change.path.is_under("metadata.labels");
    change.new.is_zero() && (is_mark || change.old.is_true()) || change.new.text() == "false"
}

fn report(context: &mut Context, update: &Update<'_, '_>, contested: &Contested, field: &Field, change: &Change<'_>) {
    let event = update.event;
    let Some((_, other)) = contested.writers.iter().find(|(id, _)| *id == field.other) else { return };
    let mut pair = [event.writer, other];
    pair.sort_by_key(|writer| (writer.role == Role::Unknown, &writer.manager, &writer.user));
    let is_open = pair.iter().any(|writer| writer.role == Role::Unknown);
    // A controller leaves a count of zero out of its own status, and a quick fight is reported as a loop.
    let is_needless = is_open && (update.cause.is_status || context.incidents.has(write_loop::key(update)));
    if is_needless || pair.iter().all(|writer| writer.is_kubernetes()) {
        return;
    }
    let key = fingerprint((RULE.id, update.id, field.last.min(field.other), field.last.max(field.other)));
    let span = Span { count: field.turns, first: field.first, last: event.ended };
    context.incidents.report(key, if is_open { Grade::Undecided } else { Grade::Certain }, span, || {
        let site = Site { writers: pair.map(Writer::clone).into(), ..Site::of(event) };
        let (path, values) = change.shown(&site.kind);
        let [one, other] =
            if pair[0].name() == pair[1].name() { pair.map(Writer::describe) } else { pair.map(Writer::name) };
        let remedy = if is_open {
            "A writer that only removes leaves no name, and may be the same one. An audit log names it."
        } else {
            "Let one of them own the field: the other must leave it out of an apply or a patch, or keep the stored \
             value in an update."
        };
        let problem = format!("{one} and {other} take turns at {path} ({values})");
        Statement { rule: &RULE, site, path, words: (problem, remedy.into()) }
    });
}
