//! Puts the writes of all logs into the order of time, and takes them to one history.
//!
//! Each API server has a log of its own, and a collector that joins them keeps only roughly to the order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use write_guard_history::{History, Source};
use write_guard_policy::settings::Settings;
use write_guard_value::time::{Nanos, SECOND};

use super::audit_log::Event;
use super::read::LogReader;
use super::tally::Tally;
use crate::error::Error;
use crate::input;

/// How much of the logs waits to be sorted. That is some thousands of writes.
const MOST_WAITING_BYTES: usize = 32 << 20;
/// A write that is no later than this does no harm.
const HARMLESS_DELAY: Nanos = SECOND;

/// Counts the policy's findings in the logs, and adds what their writes show. Returns what could not be read.
pub fn add_logs(paths: &[PathBuf], settings: Settings<'static>, tally: &mut Tally) -> Vec<Error> {
    let since = tally.since.map_or(Nanos::MIN, |since| since.as_nanosecond());
    let mut timeline = Timeline::new(settings);
    let mut errors = BTreeMap::new();
    // Each log waits under the time of its next write. A file is opened only then, as there may be hundreds.
    let start =
        |path: &Path| path.is_file().then(|| LogReader::open(path).first_time()).flatten().unwrap_or(Nanos::MIN);
    let mut logs: BTreeMap<_, Option<(LogReader, Event)>> =
        paths.iter().enumerate().map(|(index, path)| ((start(path), index), None)).collect();
    while let Some(((time, index), open)) = logs.pop_first() {
        let mut reader = match open {
            Some((reader, _)) if time < since => reader,
            Some((reader, event)) => {
                timeline.add(time, event);
                reader
            }
            None => LogReader::open(&paths[index]),
        };
        if let Some((time, event)) = reader.next_write(tally) {
            logs.insert((time, index), Some((reader, event)));
        } else if let Err(message) = reader.finish() {
            let path = &paths[index];
            let name = if input::is_stdin(path) { "<stdin>".into() } else { path.display().to_string() };
            errors.insert(index, Error::in_file(&name, None, message));
        }
    }
    errors.into_values().chain(timeline.finish(tally)).collect()
}

struct Timeline {
    history: History,
    /// The writes by time and id, so that one that is in two logs counts once.
    waiting: BTreeMap<(Nanos, String), Event>,
    waiting_bytes: usize,
    /// The time of the last write that was judged.
    now: Option<Nanos>,
    late: usize,
}

impl Timeline {
    fn new(settings: Settings<'static>) -> Self {
        let history = History::new(settings, Source::AuditLog);
        Self { history, waiting: BTreeMap::new(), waiting_bytes: 0, now: None, late: 0 }
    }

    fn add(&mut self, time: Nanos, event: Event) {
        if self.now.is_some_and(|now| now - time > HARMLESS_DELAY) {
            self.late += 1;
            return;
        }
        self.waiting_bytes += event.bytes();
        let twin = self.waiting.insert((time, event.audit_id.clone()), event);
        self.waiting_bytes -= twin.map_or(0, |twin| twin.bytes());
        self.judge_down_to(MOST_WAITING_BYTES);
    }

    fn judge_down_to(&mut self, bytes: usize) {
        while self.waiting_bytes > bytes
            && let Some(((time, _), event)) = self.waiting.pop_first()
        {
            self.waiting_bytes -= event.bytes();
            self.now = self.now.max(Some(time));
            self.history.advance(time);
            event.show(time, |request| self.history.request(request));
            // Nobody waits for news, and the ending has all that still stands.
            self.history.news();
        }
    }

    /// Adds the history's findings to the tally. The error says how many writes it has not had.
    fn finish(mut self, tally: &mut Tally) -> Option<Error> {
        self.judge_down_to(0);
        tally.add_history(self.history.finish(self.now.unwrap_or_default()));
        (self.late > 0).then(|| {
            Error::general(format!(
                "some writes were not judged: {} of them came too far out of the order of time, so a finding may lack \
                 its cause. Give each log as a file of its own.",
                self.late
            ))
        })
    }
}
