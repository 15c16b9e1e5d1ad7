//! The latest writes to all objects, in which the rules look for what has woken a writer.

use std::collections::VecDeque;

use write_guard_value::time::{Nanos, SECOND};

use crate::event::{Effect, Event};
use crate::state::fingerprint;
use crate::writer::Role;

/// How long a change may wait in a controller's queue, and still explain a write.
const QUEUE_TIME: Nanos = 10 * SECOND;
const MOST_CAUSES: usize = 16_384;

/// The outline of one write.
#[derive(Clone, Copy)]
pub struct Cause {
    pub writer: u64,
    pub client: u64,
    pub object: u64,
    pub namespace: u64,
    pub effect: Effect,
    pub is_status: bool,
    pub is_by_kubernetes: bool,
    pub is_by_unknown: bool,
    time: Nanos,
}

impl Cause {
    pub fn of(event: &Event<'_, '_>, effect: Effect, is_status: bool) -> Self {
        Self {
            writer: event.writer.id(),
            client: event.writer.client_id(),
            object: event.target.key(),
            namespace: fingerprint(event.target.namespace),
            effect,
            is_status,
            is_by_kubernetes: event.writer.is_kubernetes(),
            is_by_unknown: event.writer.role == Role::Unknown,
            time: event.ended,
        }
    }
}

/// A position in the stream of causes.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize);

#[derive(Default)]
pub struct Causes {
    latest: VecDeque<Cause>,
    total: usize,
}

impl Causes {
    pub fn add(&mut self, event: &Event<'_, '_>, cause: Cause) {
        // No controller of an object is woken by the server's own bookkeeping.
        if event.writer.role == Role::Server || event.target.is_crd() {
            return;
        }
        self.latest.push_back(cause);
        self.total += 1;
        while self.latest.len() > MOST_CAUSES
            || self.latest.front().is_some_and(|oldest| cause.time - oldest.time > QUEUE_TIME)
        {
            self.latest.pop_front();
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.total)
    }

    /// Yields the causes that came after a mark and are still kept, the latest first.
    pub fn since(&self, mark: Mark) -> impl Iterator<Item = &Cause> + Clone {
        self.latest.iter().rev().take(self.total - mark.0)
    }

    /// Yields the causes that may still be waiting in a queue.
    pub fn queued(&self, now: Nanos) -> impl Iterator<Item = &Cause> {
        self.latest.iter().rev().take_while(move |cause| now - cause.time <= QUEUE_TIME)
    }
}
