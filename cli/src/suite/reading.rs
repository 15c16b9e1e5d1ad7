//! Tells a history of the gets, lists and watches that pass the proxy.

use hyper::StatusCode;
use write_guard_history::{ReadKind, Writer};

use super::exchange::Target;
use super::feed::{Feed, Item};
use crate::recurring::now;

/// A request that only reads.
pub struct Reading {
    pub target: Target,
    pub reader: Writer,
    pub is_watch: bool,
    pub feed: Feed,
}

impl Reading {
    /// Records the answer. A watch lasts until the returned value is dropped.
    pub fn answered(self, status: StatusCode) -> Option<OpenWatch> {
        let kind = match (status.is_success(), self.is_watch) {
            (true, true) => ReadKind::WatchOpened,
            (true, false) => ReadKind::Answered,
            (false, _) => ReadKind::Failed,
        };
        self.tell(kind);
        (kind == ReadKind::WatchOpened).then(|| OpenWatch(self))
    }

    fn tell(&self, kind: ReadKind) {
        let (target, reader) = (Box::new(self.target.clone()), Box::new(self.reader.clone()));
        self.feed.send(Item::Read { target, reader, kind, time: now() });
    }
}

pub struct OpenWatch(Reading);

impl Drop for OpenWatch {
    fn drop(&mut self) {
        self.0.tell(ReadKind::WatchClosed);
    }
}
