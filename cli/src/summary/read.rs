//! Reads a log line by line, and counts the findings in it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::logged::Log;
use super::tally::Tally;
use super::{audit_log, policy_log};
use crate::input;

/// An audit event holds at most a request and a response, of 3 MiB each.
const LONGEST_LINE: u64 = 16 << 20;

/// Adds one log's lines. The error says what could not be read.
pub fn add_log(path: &Path, tally: &mut Tally) -> Result<(), String> {
    let lines_before = tally.lines;
    let known_before = tally.known_lines;
    let overlong_before = tally.overlong_lines;
    let damaged_before = tally.damaged_lines;
    let read = if input::is_stdin(path) {
        add_lines(io::stdin(), tally)
    } else {
        File::open(path).and_then(|file| add_lines(file, tally))
    };
    read.map_err(|error| format!("cannot be read: {error}"))?;
    if tally.lines > lines_before && tally.known_lines == known_before {
        return Err("no line is from policy-server's log or from an audit log in JSON, one event a line. \
            Unpack a compressed log first, as in `zcat FILE | write-guard summary -`."
            .into());
    }
    match (tally.overlong_lines - overlong_before, tally.damaged_lines - damaged_before) {
        (0, 0) => Ok(()),
        (0, damaged) => Err(format!(
            "{} a finding and cannot be read. An event must be whole and on one line, as `jq -c` prints it.",
            if damaged == 1 { "1 line shows".into() } else { format!("{damaged} lines show") }
        )),
        (overlong, _) => Err(format!("lines longer than 16 MiB were not read: {overlong}")),
    }
}

fn add_lines(source: impl Read, tally: &mut Tally) -> io::Result<()> {
    let mut reader = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(source));
    let mut bytes = Vec::new();
    while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
        if bytes.len() as u64 == LONGEST_LINE && !bytes.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
            tally.add_overlong_line();
        } else if !bytes.trim_ascii().is_empty() {
            add_line(&String::from_utf8_lossy(bytes.trim_ascii()), tally);
        }
        bytes.clear();
    }
    Ok(())
}

fn add_line(line: &str, tally: &mut Tally) {
    let in_audit_log = audit_log::read(line).map(|found| (Log::Audit, found));
    let read = in_audit_log.or_else(|| policy_log::read(line).map(|found| (Log::PolicyServer, found)));
    let has_none = read.as_ref().is_none_or(|(_, found)| found.is_empty());
    tally.damaged_lines += u64::from(has_none && looks_like_finding(line));
    tally.add_line(read);
}

/// Whether a line has the text that either log puts around a finding, even if the line cannot be parsed.
fn looks_like_finding(line: &str) -> bool {
    let starts_list = |rest: &str| rest.trim_start_matches(['"', '\\', ':', ' ']).starts_with("[{");
    let in_audit_log = line.split_once("/findings").is_some_and(|(_, rest)| starts_list(rest));
    in_audit_log || ["policy_log", "dryRun", "paths"].iter().all(|word| line.contains(word))
}
