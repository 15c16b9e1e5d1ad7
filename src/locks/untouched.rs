//! Passes over the locks whose paths an update leaves alone. Most locks do not bear on most writes, and many lie in the
//! same few parts of an object, such as its labels. So each such part is compared only once.

use write_guard_server::shape::Shape;
use write_guard_server::spellings;
use write_guard_server::write::Operation;
use write_guard_value::bytes::same_bytes;
use write_guard_value::pattern::{Token, is_literal};

use super::lock::{Lock, LockedPath};
use super::misses;
use crate::review::Review;

/// Looking through more parts than this would cost more than it saves.
const MOST_PARTS: usize = 24;

/// A part of an object, two keys deep.
struct Part<'a> {
    keys: [&'a str; 2],
    /// Its shape, if it is declared and the write leaves it as it is.
    if_untouched: Option<Shape<'a>>,
}

pub struct Untouched<'r, 'a> {
    review: &'r Review<'r, 'a>,
    /// Whether a write can change a locked value only at the locked path itself.
    is_plain_update: bool,
    parts: Vec<Part<'a>>,
}

impl<'r, 'a> Untouched<'r, 'a> {
    pub fn new(review: &'r Review<'r, 'a>) -> Self {
        let write = review.write;
        let is_respelt = spellings::of(write.group, write.version, write.kind).next().is_some();
        let is_plain_update = write.operation == Operation::Update && !write.is_indirect() && !is_respelt;
        Self { review, is_plain_update, parts: Vec::new() }
    }

    /// Whether all of a lock's paths are fields that the write leaves alone. Only `true` is certain.
    pub fn includes(&mut self, lock: &Lock<'a>) -> bool {
        self.is_plain_update
            && lock.paths.iter().all(|path| self.part_of(path).is_some_and(|part| misses::is_field_in(path, 2, part)))
    }

    fn part_of(&mut self, path: &LockedPath<'a>) -> Option<Shape<'a>> {
        let [Token::Key(first), Token::Key(second), ..] = *path.pattern.0.as_slice() else { return None };
        if let Some(part) =
            self.parts.iter().find(|part| same_bytes(part.keys[1], second) && same_bytes(part.keys[0], first))
        {
            return part.if_untouched;
        }
        (self.parts.len() < MOST_PARTS).then_some(())?;
        let [old, new] = [self.review.write.old, self.review.write.new].map(|object| object.get(first));
        let is_untouched = is_literal(first)
            && is_literal(second)
            && old.is_map()
            && new.is_map()
            && old.get(second).is_plainly_equal(new.get(second));
        let if_untouched =
            self.review.shape().member(first).and_then(|outer| outer.member(second)).filter(|_| is_untouched);
        self.parts.push(Part { keys: [first, second], if_untouched });
        if_untouched
    }
}
