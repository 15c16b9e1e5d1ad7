//! The writes behind a finding: who made them, when, how fast, and to which objects.

use jiff::Timestamp;
use write_guard_value::time::{Nanos, SECOND, roughly};

use super::count::count;

/// The most objects that one entry of a report names.
const MOST_OBJECTS: usize = 100;
/// The most that its text names.
const MOST_IN_TEXT: usize = 5;

pub struct Writes {
    /// Everybody who takes part. It is empty for a fault of a stored object that nobody is known to have caused.
    pub writer: String,
    /// It is zero if the fault is that nobody writes.
    pub count: usize,
    pub first: Nanos,
    pub last: Nanos,
    /// The method and the URL of the first request that showed the fault.
    pub request: Option<(&'static str, String)>,
    /// The first [`MOST_OBJECTS`] objects that have the fault, beginning with the one in the headline.
    pub objects: Vec<String>,
}

impl Writes {
    /// Counts in more writes with the same fault.
    pub fn add(&mut self, more: Self) {
        (self.count, self.first, self.last) =
            (self.count + more.count, self.first.min(more.first), self.last.max(more.last));
        for object in more.objects {
            if self.objects.len() < MOST_OBJECTS && !self.objects.contains(&object) {
                self.objects.push(object);
            }
        }
    }

    pub fn per_minute(&self) -> Option<f64> {
        per_minute(self.count, self.last - self.first)
    }

    pub(super) fn count_and_writer(&self) -> Option<String> {
        (self.count > 0).then(|| format!("{} by {}", count(self.count, "write"), self.writer))
    }

    /// The lines that follow the count in a report.
    pub fn details(&self) -> impl Iterator<Item = String> {
        let pace = pace(self.count, self.last - self.first).map(|pace| format!(", then {pace}")).unwrap_or_default();
        let request = self.request.as_ref().map(|(verb, url)| format!(": {verb} {url}")).unwrap_or_default();
        let when = (self.count > 0).then(|| format!("at {}{pace}{request}", moment(self.first)));
        let named: Vec<_> = self.objects.iter().skip(1).take(MOST_IN_TEXT).map(String::as_str).collect();
        let more = match self.objects.len().saturating_sub(1 + MOST_IN_TEXT) {
            0 => String::new(),
            more if self.objects.len() < MOST_OBJECTS => format!(" and {more} more"),
            more => format!(" and at least {more} more"),
        };
        when.into_iter().chain((!named.is_empty()).then(|| format!("likewise {}{more}", named.join(", "))))
    }
}

/// Formats a time in UTC, to the millisecond.
pub fn moment(time: Nanos) -> String {
    Timestamp::from_nanosecond(time).map(|time| format!("{time:.3}")).unwrap_or_default()
}

/// How many writes came in a minute. Returns `None` for a single write.
fn per_minute(writes: usize, span: Nanos) -> Option<f64> {
    (writes > 1 && span > 0).then(|| (10.0 * (writes - 1) as f64 * (60 * SECOND) as f64 / span as f64).round() / 10.0)
}

/// Words a rate and how long it has lasted, as in "190 a second for 0.2s".
fn pace(writes: usize, span: Nanos) -> Option<String> {
    let rate = match per_minute(writes, span)? {
        rate @ 120.0.. => format!("{:.0} a second", rate / 60.0),
        rate @ 2.0.. => format!("{rate:.0} a minute"),
        rate => format!("{:.0} an hour", (rate * 60.0).max(1.0)),
    };
    let seconds = span as f64 / SECOND as f64;
    Some(format!("{rate} for {}", if seconds < 10.0 { format!("{seconds:.2}s") } else { roughly(span) }))
}
