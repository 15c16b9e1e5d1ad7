//! The rules over a history. Each has its page in the policy crate, and its check and its memory in a file here.

mod bad_owner;
mod erased_value;
mod fought_field;
mod recreate_loop;
mod refusal;
mod refused_write;
mod stalled_controller;
mod stuck_finalizer;
mod write_loop;

use write_guard_value::time::{Nanos, SECOND};

use self::bad_owner::Owners;
use self::erased_value::Copies;
use self::fought_field::Fights;
use self::recreate_loop::Recreations;
use self::refused_write::Refusals;
use self::stalled_controller::Lags;
use self::stuck_finalizer::Deletions;
use self::write_loop::Loops;
use crate::context::{Context, Update};
use crate::event::{Effect, Event};
use crate::input::Source;

/// How often all that waits for minutes is looked at again.
const ROUND: Nanos = 5 * SECOND;

pub struct Rules {
    pub fights: Fights,
    loops: Loops,
    recreations: Recreations,
    copies: Copies,
    owners: Owners,
    lags: Lags,
    pub refusals: Refusals,
    pub deletions: Deletions,
    last_round: Nanos,
}

impl Rules {
    pub fn new(source: Source) -> Self {
        Self {
            fights: Fights::new(),
            loops: Loops::new(),
            recreations: Recreations::new(),
            copies: Copies::new(),
            owners: Owners::new(source),
            lags: Lags::new(),
            refusals: Refusals::new(),
            deletions: Deletions::new(),
            last_round: 0,
        }
    }

    /// An object has been created. Returns whether that is new, or a repeat.
    pub fn created(&mut self, context: &mut Context, event: &Event<'_, '_>) -> Effect {
        self.recreations.created(context, event)
    }

    pub fn updated(&mut self, context: &mut Context, update: &Update<'_, '_>) {
        self.loops.updated(context, update);
        self.fights.updated(context, update);
        if context.source == Source::Suite {
            self.copies.updated(context, update);
        }
    }

    /// A write has left an object stored. If its owners are new to the history, `has_set_owners` tells whether this
    /// write is known to have set them.
    pub fn seen(&mut self, context: &mut Context, event: &Event<'_, '_>, effect: Effect, has_set_owners: Option<bool>) {
        self.owners.register(event);
        if let Some(is_by_this_write) = has_set_owners {
            self.owners.check(context, event, is_by_this_write);
        }
        self.deletions.seen(event, effect);
        if context.source.is_watch() {
            self.lags.seen(context, event);
        }
    }

    /// A list has shown an object, which may have been as it is for a long time.
    pub fn listed(&mut self, context: &mut Context, event: &Event<'_, '_>) {
        self.owners.register(event);
        self.owners.check(context, event, false);
        self.deletions.listed(event);
        self.lags.seen(context, event);
    }

    /// An object's deletion has been asked for. Returns whether that is new, or a repeat.
    pub fn deleted(&mut self, context: &mut Context, event: &Event<'_, '_>) -> Effect {
        self.deletions.note_work(event);
        self.recreations.deleted(context, event)
    }

    pub fn gone(&mut self, event: &Event<'_, '_>) {
        self.recreations.gone(event);
    }

    /// An object is gone, or nothing is known of it any more.
    pub fn forget(&mut self, context: &mut Context, key: u64, uid: Option<u64>, now: Nanos) {
        self.deletions.ended(context, key);
        self.lags.forget(key);
        if let Some(uid) = uid {
            self.owners.retire(uid, now);
        }
    }

    pub fn advance(&mut self, context: &mut Context, now: Nanos) {
        self.owners.advance(context, now);
        // Nobody waits for an audit log's findings, so those are decided at its end.
        if context.source != Source::AuditLog && now - self.last_round >= ROUND {
            self.last_round = now;
            self.deletions.advance(context, now);
            self.lags.advance(context, now);
        }
    }

    pub fn finish(&mut self, context: &mut Context, now: Nanos) {
        self.owners.advance(context, Nanos::MAX);
        self.deletions.finish(context, now);
        self.lags.advance(context, now);
    }

    /// How many records the rules have dropped for want of room.
    pub fn dropped(&self) -> usize {
        self.fights.fields.dropped
            + self.loops.runs.dropped
            + self.loops.habits.dropped
            + self.recreations.families.dropped
            + self.copies.held.dropped
            + self.owners.dropped()
            + self.lags.waiting.dropped
            + self.refusals.by_target.dropped
            + self.deletions.open.dropped
    }
}
