//! Counts the writes that follow one another with nothing to explain them. `write-loop`'s page gives the reasons for
//! the numbers.

use write_guard_value::time::{Nanos, SECOND};

use crate::causes::{Cause, Causes, Mark};
use crate::event::Event;
use crate::state::fingerprint;

const QUICK: Nanos = 75 * SECOND / 1000;
/// After a longer pause a streak is over.
pub const PAUSE: Nanos = SECOND;
pub const SHORT: usize = 10;
const LONG: usize = 100;
/// How many writes more than the queued causes explain make a streak.
const BEYOND_QUEUE: usize = 5;

/// How sure a streak is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// The writes are quick, and nothing anywhere explains them.
    Quick,
    /// Very many are quick, and nothing in their namespace explains them.
    Long,
    /// Very many are unexplained, but they could be a timer's.
    Slow,
}

/// What one more write adds to a streak.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// It only keeps the streak alive.
    Between,
    /// It brings nothing new, but has not come round again since the last slow write.
    Old,
    /// It has come round again, in a cycle of this many writes.
    Again(usize),
}

#[derive(Default)]
pub struct Streak {
    /// The writes since it began, when that was, and when the latest was answered.
    pub writes: usize,
    pub first: Nanos,
    pub last: Nanos,
    mark: Mark,
    /// The count towards each [`Pace`].
    quick: usize,
    long: usize,
    slow: usize,
    /// How many causes were waiting, anywhere and in the namespace.
    queued: usize,
    queued_nearby: usize,
}

impl Streak {
    /// Begins a streak with this write.
    pub fn begin(event: &Event<'_, '_>, causes: &Causes) -> Self {
        Self { writes: 1, first: event.began, last: event.ended, mark: causes.mark(), ..Self::default() }
    }

    /// Whether this write comes too late to be a quick one.
    pub fn is_slow(&self, event: &Event<'_, '_>) -> bool {
        event.began - self.last > QUICK
    }

    /// Whether nothing anywhere explains the latest writes.
    pub fn is_unexplained(&self) -> bool {
        self.quick >= LONG.max(self.queued + BEYOND_QUEUE)
    }

    /// Leaves out the time up to now, in which the writer had to wait.
    pub fn resume(&mut self, now: Nanos) {
        self.last = now;
    }

    /// Adds a write. `explains` tells whether a cause could have led to it.
    pub fn add(
        &mut self,
        event: &Event<'_, '_>,
        turn: Turn,
        causes: &Causes,
        explains: impl Fn(&Cause) -> bool,
    ) -> Option<Pace> {
        let namespace = fingerprint(event.target.namespace);
        let is_near = |cause: &&Cause| cause.namespace == namespace;
        let mut between = causes.since(self.mark).filter(|cause| explains(cause));
        if event.began - self.last > PAUSE || between.clone().any(|cause| is_near(&cause)) {
            *self = Self::begin(event, causes);
            return None;
        }
        if between.next().is_some() {
            self.quick = 0;
        }
        let is_slow = self.is_slow(event);
        (self.writes, self.last, self.mark) = (self.writes + 1, event.ended, causes.mark());
        // One slow write is a hiccup of the machine, but a timer that writes a few times at each tick never adds up.
        if is_slow {
            (self.quick, self.long) = (self.quick / 2, self.long / 2);
        }
        if turn == Turn::Between {
            return None;
        }
        self.slow += 1;
        let queued = || causes.queued(event.ended).filter(|cause| explains(cause));
        if self.slow == SHORT {
            self.queued_nearby = queued().filter(is_near).count();
        }
        let mut cycle = 1;
        if let (Turn::Again(writes), false) = (turn, is_slow) {
            (cycle, self.quick, self.long) = (writes, self.quick + 1, self.long + 1);
            if self.quick == SHORT {
                self.queued = queued().filter(|cause| !cause.is_by_kubernetes || is_near(cause)).count();
            }
        }
        let reaches = |count: usize, least: usize, queued: usize| count >= least.max(queued * cycle + BEYOND_QUEUE);
        if reaches(self.long, LONG, self.queued_nearby) {
            Some(Pace::Long)
        } else if reaches(self.quick, SHORT, self.queued) {
            Some(Pace::Quick)
        } else {
            reaches(self.slow, LONG, self.queued_nearby).then_some(Pace::Slow)
        }
    }
}
