//! `write-guard summary`: what the policy has found in a cluster, from policy-server's log or an audit log.

mod audit_log;
mod policy_log;
mod report;
mod sighting;
mod tally;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::input::{self, Error};
use sighting::Log;
use tally::Tally;

/// An audit event holds at most a request and a response, of 3 MiB each.
const LONGEST_LINE: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl logs -n kubewarden -l app=kubewarden-policy-server-default --tail=-1 | write-guard summary -
  write-guard summary /var/log/kubernetes/audit*.log --output json

Exit status: 0 nothing found or only not-checked, 1 findings, 2 error.")]
pub struct Options {
    /// policy-server's log, as text or JSON, or an API server's audit log, as JSON; - is standard input
    #[arg(value_name = "LOG", default_value = "-")]
    logs: Vec<PathBuf>,
    /// Show only the first N findings [default: 10 in text, all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The form of the report
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub struct Summary {
    pub text: String,
    pub errors: Vec<Error>,
    pub has_findings: bool,
}

pub fn run(options: &Options) -> Summary {
    let (mut tally, mut errors) = (Tally::default(), Vec::new());
    for path in &options.logs {
        let name = if input::is_stdin(path) { "<stdin>".into() } else { path.display().to_string() };
        errors.extend(add_log(path, &mut tally).err().map(|message| Error::in_file(&name, None, message)));
    }
    if tally.lines == 0 && errors.is_empty() {
        errors.push(Error::general("the input is empty, so nothing is known about what the policy found".into()));
    }
    let text = match options.output {
        Format::Text if tally.known_lines == 0 => String::new(),
        Format::Text => report::text(&tally, options.top.unwrap_or(10)),
        Format::Json => report::json(&tally, options.top.unwrap_or(usize::MAX), &errors),
    };
    Summary { text, errors, has_findings: tally.has_findings() }
}

fn add_log(path: &Path, tally: &mut Tally) -> Result<(), String> {
    let (lines_before, known_before) = (tally.lines, tally.known_lines);
    let (overlong_before, damaged_before) = (tally.overlong_lines, tally.damaged_lines);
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
    let shows_one = || {
        line.split_once("/findings")
            .is_some_and(|(_, rest)| rest.trim_start_matches(['"', '\\', ':', ' ']).starts_with("[{"))
            || line.contains("policy_log") && line.contains("dryRun") && line.contains("paths")
    };
    tally.damaged_lines += u64::from(has_none && shows_one());
    tally.add_line(read);
}
