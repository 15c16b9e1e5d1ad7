//! `write-loop`: a writer that keeps waking itself.
//!
//! No single write shows it, so its check is in the history crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "write-loop",
    strictness: Strictness::Warns,
    page: Page {
        summary: "One writer writes an object again and again, and brings nothing new.",
        server: "Each write makes a watch event, which wakes its own writer. The loop takes the controller's time from \
            other objects, and fills etcd with revisions.",
        details: "After 10 quick writes that each return to a state that the object has just had. A sound reconcile repeats \
            itself a few times, but not ten. A write is quick if it comes within 75 ms of the last: client-go's usual \
            limit of 20 requests a second leaves 50 ms, and timers tick at 100 ms or more. A state leaves out the present time, the \
            order of lists and of words, repeats, regenerated tokens, and counts of attempts. Writes are not reported \
            where something else explains them: a change by another writer, one that waited in the queue, or the \
            writer's own progress on another object. After 100 writes, only the object's own namespace can explain \
            them, as a busy cluster always has a change somewhere. 100 changes that come up to a second apart give a \
            note, since a slow loop looks like a fast timer.\n\n\
            Two faults count at any pace, after 10 writes: a `lastTransitionTime` that moves while nothing but times \
            changes, and a list or a text that grows by what it already holds. Heartbeats never count.",
        example: "write-loop: Cache shop/web: operator keeps writing only a new time to status.lastReconciled \
            (\"2030-01-01T12:00:00.41Z\" -> \"2030-01-01T12:00:00.42Z\"). Write the time only when something else has changed.",
        remedy: "Compare before you write, and write only a difference. Sort what comes from a map, keep a token or a time \
            once it is stored, and set all of a status in one write. A predicate on `generation` hides the loop, but \
            other controllers still wake.",
    },
};
