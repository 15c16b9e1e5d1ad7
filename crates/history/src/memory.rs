//! A map with a limit, so that memory follows what is changing and not the length of the stream.

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use write_guard_value::time::{Nanos, SECOND};

/// The longest time that any rule looks back.
pub const HOUR: Nanos = 3600 * SECOND;
/// A lifetime that never ends.
pub const FOR_EVER: Nanos = Nanos::MAX;
/// What the map itself needs for an entry.
const BYTES_PER_ENTRY: usize = 64;

struct Entry<V> {
    value: V,
    bytes: usize,
    stored: Nanos,
}

/// Values by their key's fingerprint. An entry goes when its lifetime is over, or earlier if there is no more room.
pub struct Memory<V> {
    entries: LruCache<u64, Entry<V>, FxBuildHasher>,
    bytes: usize,
    most_bytes: usize,
    lifetime: Nanos,
    /// How many entries have gone for want of room.
    pub dropped: usize,
}

impl<V> Memory<V> {
    pub fn new(mebibytes: usize, lifetime: Nanos) -> Self {
        let entries = LruCache::unbounded_with_hasher(FxBuildHasher);
        Self { entries, bytes: 0, most_bytes: mebibytes << 20, lifetime, dropped: 0 }
    }

    pub fn get(&self, key: u64) -> Option<&V> {
        self.entries.peek(&key).map(|entry| &entry.value)
    }

    pub fn take(&mut self, key: u64) -> Option<V> {
        let entry = self.entries.pop(&key)?;
        self.bytes -= entry.bytes;
        Some(entry.value)
    }

    /// Stores a value that holds `heap_bytes` outside itself.
    pub fn put(&mut self, key: u64, value: V, heap_bytes: usize, now: Nanos) {
        let bytes = BYTES_PER_ENTRY + size_of::<Entry<V>>() + heap_bytes;
        self.bytes += bytes;
        self.bytes -= self.entries.put(key, Entry { value, bytes, stored: now }).map_or(0, |replaced| replaced.bytes);
        while let Some((&oldest, entry)) = self.entries.peek_lru() {
            let is_over = now - entry.stored > self.lifetime;
            if !is_over && self.bytes <= self.most_bytes {
                break;
            }
            self.dropped += usize::from(!is_over);
            self.take(oldest);
        }
    }

    /// Yields the entries, beginning with the one that was stored first.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &V)> {
        self.entries.iter().rev().map(|(key, entry)| (*key, &entry.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_goes_for_want_of_room_counts_as_dropped() {
        let mut memory = Memory::new(1, HOUR);
        for key in 0..3 {
            memory.put(key, (), 400 << 10, 0);
        }
        assert_eq!((memory.iter().map(|(key, ())| key).collect::<Vec<_>>(), memory.dropped), (vec![1, 2], 1));
        memory.put(3, (), 0, 2 * HOUR);
        assert_eq!((memory.iter().count(), memory.dropped), (1, 1));
    }
}
