//! Remembers each object's version, and the text of those that are changing, to tell what the next write changes.

use rustc_hash::FxHashSet;
use write_guard_value::json::{Arena, Json, MAX_DEPTH};
use write_guard_value::time::Nanos;

use crate::changes::{Change, Meaning};
use crate::event::Effect;
use crate::input::Source;
use crate::memory::{FOR_EVER, HOUR, Memory};
use crate::state::fingerprint;

/// The most values that are remembered for one object. Past that, old ones count as new.
const MOST_VALUES: usize = 1024;

/// The little that is known of every object.
#[derive(Clone, Copy)]
pub struct Known {
    pub resource: u64,
    pub uid: u64,
    /// Its `resourceVersion`, or zero if that is not known.
    pub version: u64,
    /// The fingerprint of its owner references.
    pub owners: u64,
    /// Whether only admission has seen the last write, so that `version` is the one before it.
    pub is_unconfirmed: bool,
    pub seen: Nanos,
}

/// What is known of an object that is changing.
#[derive(Default)]
pub struct Changing {
    pub text: Box<str>,
    /// Its state, counted from when it began to be followed.
    pub state: u64,
    /// Each place together with each weight that it has had.
    values: FxHashSet<u64>,
    /// The last field manager, other than Kubernetes' own, that is known to have written it.
    pub manager: Option<String>,
}

impl Changing {
    /// Moves the state by one write's changes, and tells what they amount to.
    pub fn apply(&mut self, changes: &[Change<'_>]) -> Effect {
        if self.values.len() > MOST_VALUES {
            self.values.clear();
        }
        let mut effect = Effect::Empty;
        for change in changes.iter().filter(|change| change.meaning == Meaning::Value) {
            self.state = self.state.wrapping_add(change.new_weight).wrapping_sub(change.old_weight);
            self.values.insert(fingerprint((change.place, change.old_weight)));
            if self.values.insert(fingerprint((change.place, change.new_weight))) {
                effect = Effect::New;
            } else if effect == Effect::Empty {
                effect = Effect::Repeat;
            }
        }
        effect
    }
}

pub struct Objects {
    pub known: Memory<Known>,
    pub changing: Memory<Changing>,
    /// The uids of the objects that have just gone. A write that was answered late may still show one of them.
    pub gone: Memory<()>,
}

impl Objects {
    pub fn new(source: Source) -> Self {
        Self {
            // A watch hears of an object that is at rest only once.
            known: Memory::new(24, if source.is_watch() { FOR_EVER } else { HOUR }),
            changing: Memory::new(48, HOUR),
            gone: Memory::new(2, HOUR),
        }
    }

    pub fn follow(&mut self, key: u64, changing: Changing, now: Nanos) {
        let bytes = changing.text.len() + 9 * changing.values.capacity() + 128;
        self.changing.put(key, changing, bytes, now);
    }
}

/// Reads JSON lazily. It is `Null` if the text is no JSON, or is nested too deeply to be walked.
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Json<'a> {
    arena.skim(text).ok().filter(|skimmed| skimmed.depth <= MAX_DEPTH).map_or(Json::Null, |skimmed| skimmed.root)
}

/// An object's `resourceVersion` as a number, or zero.
pub fn version_of(object: Json<'_>) -> u64 {
    object.get("metadata").get("resourceVersion").text().parse().unwrap_or_default()
}
