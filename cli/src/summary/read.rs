//! Reads one log line by line, counts the policy's findings in it, and hands on its writes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use write_guard_value::time::Nanos;

use super::audit_log::Event;
use super::logged::Log;
use super::policy_log;
use super::tally::Tally;
use crate::input;

/// An audit event holds at most a request and a response, of 3 MiB each.
const LONGEST_LINE: u64 = 16 << 20;
/// How an audit event begins, and some parts of its middle and its end.
const EVENT_START: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/"#;
const EVENT_PARTS: [&str; 4] = ["\"auditID\"", "\"requestURI\"", "\"stageTimestamp\"", "k8s.io/decision\""];

pub struct LogReader {
    source: Box<dyn BufRead>,
    failure: Option<io::Error>,
    lines: u64,
    known_lines: u64,
    overlong_lines: u64,
    damaged_lines: u64,
}

impl LogReader {
    pub fn open(path: &Path) -> Self {
        let opened: io::Result<Box<dyn Read>> = if input::is_stdin(path) {
            Ok(Box::new(io::stdin()))
        } else {
            File::open(path).map(|file| Box::new(file) as _)
        };
        let (source, failure) =
            opened.map_or_else(|error| (Box::new(io::empty()) as _, Some(error)), |source| (source, None));
        let source =
            Box::new(BufReader::with_capacity(64 << 10, DecodeReaderBytesBuilder::new().strip_bom(true).build(source)));
        Self { source, failure, lines: 0, known_lines: 0, overlong_lines: 0, damaged_lines: 0 }
    }

    /// Counts the lines up to the next write of an audit log, and returns that with its time.
    pub fn next_write(&mut self, tally: &mut Tally) -> Option<(Nanos, Event)> {
        loop {
            let line = self.next_line(tally).unwrap_or_else(|error| {
                self.failure = Some(error);
                None
            })?;
            if let Some(write) = self.add_line(&line, tally).and_then(|event| Some((event.time_of_write()?, event))) {
                return Some(write);
            }
        }
    }

    /// The time of the first audit event among the first lines, which are not counted.
    pub fn first_time(mut self) -> Option<Nanos> {
        let mut uncounted = Tally::default();
        let lines = std::iter::from_fn(|| self.next_line(&mut uncounted).ok()?);
        lines.take(100).find_map(|line| Event::read(&line)?.time())
    }

    fn next_line(&mut self, tally: &mut Tally) -> io::Result<Option<String>> {
        let mut bytes = Vec::new();
        while self.source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
            if bytes.len() as u64 == LONGEST_LINE && !bytes.ends_with(b"\n") {
                self.source.skip_until(b'\n')?;
                (self.lines, self.overlong_lines) = (self.lines + 1, self.overlong_lines + 1);
                tally.add_overlong_line();
            } else if !bytes.trim_ascii().is_empty() {
                return Ok(Some(
                    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into()),
                ));
            }
            bytes.clear();
        }
        Ok(None)
    }

    fn add_line(&mut self, line: &str, tally: &mut Tally) -> Option<Event> {
        let line = line.trim_ascii();
        let event = Event::read(line);
        let in_audit_log = event.as_ref().map(|event| (Log::Audit, event.findings()));
        let read = in_audit_log.or_else(|| policy_log::read(line).map(|found| (Log::PolicyServer, found)));
        let is_damaged = match &read {
            Some((_, found)) if !found.is_empty() => false,
            Some((Log::Audit, _)) => event.as_ref().is_some_and(Event::is_damaged),
            Some(_) => looks_like_finding(line),
            None => looks_like_finding(line) || looks_like_event(line),
        };
        self.lines += 1;
        self.known_lines += u64::from(read.is_some());
        self.damaged_lines += u64::from(is_damaged);
        tally.damaged_lines += u64::from(is_damaged);
        tally.add_line(read);
        event
    }

    /// Says what could not be read.
    pub fn finish(self) -> Result<(), String> {
        if let Some(error) = self.failure {
            return Err(format!("cannot be read: {error}"));
        }
        if self.lines > 0 && self.known_lines == 0 {
            return Err("no line is from policy-server's log or from an audit log in JSON, one event a line. \
                Unpack a compressed log first, as in `zcat FILE | write-guard summary -`."
                .into());
        }
        match (self.overlong_lines, self.damaged_lines) {
            (0, 0) => Ok(()),
            (0, damaged) => Err(format!(
                "{} a finding or an audit event and cannot be read. An event must be whole and on one line, as `jq -c` prints it.",
                if damaged == 1 { "1 line shows".into() } else { format!("{damaged} lines show") }
            )),
            (overlong, _) => Err(format!("lines longer than 16 MiB were not read: {overlong}")),
        }
    }
}

/// Whether a line has the text that either log puts around a finding, even if the line cannot be parsed.
fn looks_like_finding(line: &str) -> bool {
    let starts_list = |rest: &str| rest.trim_start_matches(['"', '\\', ':', ' ']).starts_with("[{");
    let in_audit_log = line.split_once("/findings").is_some_and(|(_, rest)| starts_list(rest));
    in_audit_log || ["policy_log", "dryRun", "paths"].iter().all(|word| line.contains(word))
}

fn looks_like_event(line: &str) -> bool {
    EVENT_START.starts_with(line) || line.contains(EVENT_START) || EVENT_PARTS.iter().any(|part| line.contains(part))
}
