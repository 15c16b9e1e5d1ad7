//! Joins the two views of a write. The proxy knows who sent it and what the server answered; the webhook, which is
//! called in between, knows the objects.

use std::sync::{Arc, Mutex, Weak};

use super::exchange::{Admitted, Answer, Sent, Target};
use super::feed::{Feed, Item};
use super::mutex::locked;
use super::tally::{Tally, Verdict};

/// A write that the proxy has passed on. It is counted when it is dropped, so also if its client has given up.
pub struct PendingWrite {
    pub sent: Sent,
    /// The webhook's calls: one for each try of the server, or for each object of a collection.
    pub admitted: Mutex<Vec<Admitted>>,
    /// The server may run admission on an outdated object first, so only the last verdict counts.
    pub verdict: Mutex<Option<Verdict>>,
    pub answer: Mutex<Option<Answer>>,
    tally: Arc<Tally>,
    feed: Feed,
}

impl Drop for PendingWrite {
    fn drop(&mut self) {
        let verdict = locked(&self.verdict).take().unwrap_or_default();
        self.feed.send(Item::Proxied {
            sent: Box::new(self.sent.clone()),
            admitted: std::mem::take(&mut locked(&self.admitted)),
            answer: locked(&self.answer).take(),
        });
        self.tally.note_write();
        self.tally.add(verdict.with_request(self.sent.verb.method(), &self.sent.url));
    }
}

/// The writes that are on their way through the proxy.
#[derive(Default)]
pub struct PendingWrites(Mutex<Vec<Weak<PendingWrite>>>);

impl PendingWrites {
    pub fn begin(&self, sent: Sent, tally: Arc<Tally>, feed: Feed) -> Arc<PendingWrite> {
        let (admitted, verdict, answer) = Default::default();
        let pending = Arc::new(PendingWrite { sent, admitted, verdict, answer, tally, feed });
        let mut pending_writes = locked(&self.0);
        pending_writes.retain(|pending| pending.strong_count() > 0);
        pending_writes.push(Arc::downgrade(&pending));
        pending
    }

    /// The pending writes that an admitted write may belong to: nearly always one, or none.
    pub fn matching(&self, admitted: &Target) -> Vec<Arc<PendingWrite>> {
        let all = locked(&self.0).iter().filter_map(Weak::upgrade).collect::<Vec<_>>();
        all.into_iter().filter(|pending| pending.sent.target.covers(admitted)).collect()
    }
}

#[cfg(test)]
mod tests {
    use write_guard_history::{Verb, Writer};
    use write_guard_policy::settings::Settings;

    use super::*;
    use crate::suite::feed::Historian;

    #[test]
    fn a_write_to_the_same_object_by_somebody_else_is_not_the_pending_one() {
        let by = |manager: &str| Target { name: "web".into(), manager: manager.into(), ..Target::default() };
        let writer = Writer::new(None, "kubectl", "", Vec::new());
        let sent = Sent {
            target: by("kubectl"),
            verb: Verb::Update,
            url: String::new(),
            writer,
            body: [].as_slice().into(),
            began: 0,
        };
        let feed = Historian::start(Settings::default(), Arc::default()).unwrap().feeds().open(false);
        let pending_writes = PendingWrites::default();
        let pending = pending_writes.begin(sent, Arc::default(), feed);
        assert_eq!([by("kubectl"), by(""), by("operator")].map(|seen| pending_writes.matching(&seen).len()), [1, 1, 0]);
        drop(pending);
        assert!(pending_writes.matching(&by("kubectl")).is_empty());
    }
}
