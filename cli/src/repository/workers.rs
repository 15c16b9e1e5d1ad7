//! Works on several units at once, and shows the progress.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::ProgressBar;

use crate::progress;

/// The rules recurse as deep as objects nest, with some large frames.
pub const STACK_BYTES: usize = 32 << 20;
/// A pull mostly waits, so even a small machine runs this many.
const FEWEST_WORKERS: usize = 4;

pub struct Workers {
    bar: ProgressBar,
}

impl Workers {
    pub fn new() -> Self {
        Self { bar: progress::empty_bar() }
    }

    /// Returns the results in the order of the items.
    ///
    /// These are threads of their own, and not Rayon's. A job waits for renderings that other jobs have begun, and a
    /// thread of Rayon that waits may take up a job that waits for that very thread.
    pub fn map<I: Sync, O: Send>(&self, label: &'static str, items: &[I], work: impl Fn(&I) -> O + Sync) -> Vec<O> {
        if items.is_empty() {
            return Vec::new();
        }
        self.bar.update(|state| {
            state.set_len(items.len() as u64);
            state.set_pos(0);
        });
        self.bar.set_message(label);
        let next = AtomicUsize::new(0);
        let work_on = || {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { return done };
                done.push((index, work(item)));
                self.bar.inc(1);
            }
        };
        let count = thread::available_parallelism().map_or(1, usize::from).max(FEWEST_WORKERS).min(items.len());
        let mut done: Vec<_> = thread::scope(|scope| {
            let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work_on).ok();
            let threads: Vec<_> = (0..count).filter_map(start).collect();
            let join = |thread: thread::ScopedJoinHandle<'_, _>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            // If no thread could be started, this one does the work.
            threads.into_iter().flat_map(join).collect::<Vec<_>>().into_iter().chain(work_on()).collect()
        });
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
