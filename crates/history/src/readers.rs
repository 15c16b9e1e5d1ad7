//! Who has read what. Only a test suite's history shows that.

use rustc_hash::FxHashMap;
use write_guard_value::time::Nanos;

use crate::input::{Read, ReadKind, Target};
use crate::memory::{HOUR, Memory};
use crate::state::fingerprint;
use crate::writer::Writer;

/// The most clients that are remembered for one object or collection.
const MOST_READERS: usize = 16;

/// One client's watches of one resource.
#[derive(Default)]
struct Watches {
    open: usize,
    closed: Nanos,
}

pub struct Readers {
    /// For each object and collection, the clients that have read it, and when they last did.
    pub reads: Memory<Vec<(u64, Nanos)>>,
    /// The watches of each resource, by client.
    watches: FxHashMap<u64, FxHashMap<u64, Watches>>,
    /// When each client last made a request.
    requests: Memory<Nanos>,
    /// The client behind each field manager.
    clients: Memory<u64>,
}

impl Readers {
    pub fn new() -> Self {
        Self {
            reads: Memory::new(16, HOUR),
            watches: FxHashMap::default(),
            requests: Memory::new(1, HOUR),
            clients: Memory::new(1, HOUR),
        }
    }

    pub fn add(&mut self, read: &Read<'_>) {
        let client = read.reader.client_id();
        self.requests.put(client, read.time, 0, read.time);
        match read.kind {
            ReadKind::Failed => {}
            ReadKind::Answered => {
                let mut readers = self.reads.take(read.target.key()).unwrap_or_default();
                readers.retain(|(other, _)| *other != client);
                readers.insert(0, (client, read.time));
                readers.truncate(MOST_READERS);
                let bytes = size_of_val(readers.as_slice());
                self.reads.put(read.target.key(), readers, bytes, read.time);
            }
            ReadKind::WatchOpened | ReadKind::WatchClosed => {
                let watches = self.watches.entry(read.target.resource_key()).or_default().entry(client).or_default();
                if read.kind == ReadKind::WatchOpened {
                    watches.open += 1;
                } else {
                    *watches = Watches { open: watches.open.saturating_sub(1), closed: read.time };
                }
            }
        }
    }

    /// Records that a writer is active, and which client it is.
    pub fn add_write(&mut self, writer: &Writer, time: Nanos) {
        self.requests.put(writer.client_id(), time, 0, time);
        self.clients.put(fingerprint(&writer.manager), writer.client_id(), 0, time);
    }

    pub fn client_of(&self, manager: &str) -> Option<u64> {
        self.clients.get(fingerprint(manager)).copied()
    }

    pub fn last_request(&self, client: u64) -> Option<Nanos> {
        self.requests.get(client).copied()
    }

    /// Yields each read that may have shown an object: its gets, and the lists of its namespace and of all namespaces.
    pub fn of(&self, object: Target<'_>) -> impl Iterator<Item = (u64, Nanos)> {
        let scopes = [object, Target { name: "", ..object }, Target { name: "", namespace: "", ..object }];
        scopes.map(|scope| self.reads.get(scope.key())).into_iter().flatten().flatten().copied()
    }

    /// When a client last got or listed an object.
    pub fn last_read(&self, client: u64, object: Target<'_>) -> Option<Nanos> {
        self.of(object).filter(|(reader, _)| *reader == client).map(|(_, time)| time).max()
    }

    /// Whether others have watched, and this client never has. A controller cannot do without a watch.
    pub fn leaves_watching_to_others(&self, client: u64) -> bool {
        !self.watches.is_empty() && self.watches.values().all(|clients| !clients.contains_key(&client))
    }

    /// Yields the clients that have had a watch of a resource open at some time after `since`.
    pub fn watchers(&self, resource: u64, since: Nanos) -> impl Iterator<Item = u64> {
        let all = self.watches.get(&resource).into_iter().flatten();
        all.filter(move |(_, watches)| watches.open > 0 || watches.closed >= since).map(|(client, _)| *client)
    }
}
