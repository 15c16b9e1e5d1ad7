//! `write-guard summary`: ranks what the policy has found in a cluster.

use crate::args::{SummaryArgs, SummaryFormat};
use crate::error::Error;
use crate::exit::{CLEAN, Exit, FINDINGS};
use crate::input;
use crate::summary::{Tally, add_log, report};

const SHOWN_IN_TEXT: usize = 10;

pub fn execute(args: &SummaryArgs) -> Exit {
    let mut tally = Tally::since(args.since);
    let mut errors = Vec::new();
    for path in &args.logs {
        let name = if input::is_stdin(path) { "<stdin>".into() } else { path.display().to_string() };
        errors.extend(add_log(path, &mut tally).err().map(|message| Error::in_file(&name, None, message)));
    }
    if tally.lines == 0 && errors.is_empty() {
        errors.push(Error::general("the input is empty, so nothing is known about what the policy found".into()));
    }
    let text = match args.output {
        SummaryFormat::Text if tally.known_lines == 0 => String::new(),
        SummaryFormat::Text => report::text(&tally, args.top.unwrap_or(SHOWN_IN_TEXT)),
        SummaryFormat::Json => report::json(&tally, args.top.unwrap_or(usize::MAX), &errors),
    };
    Exit::new(text, errors, if tally.has_findings() { FINDINGS } else { CLEAN })
}
