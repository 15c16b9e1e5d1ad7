//! `write-guard summary`: ranks what the policy has found in a cluster, and what an audit log's writes show.

use crate::args::{SummaryArgs, SummaryFormat};
use crate::error::Error;
use crate::exit::{CLEAN, Exit, FINDINGS};
use crate::settings;
use crate::summary::{Tally, add_logs, report};

const SHOWN_IN_TEXT: usize = 10;

pub fn execute(args: &SummaryArgs) -> Exit {
    let settings = match settings::load(args.settings.as_deref()) {
        Ok(loaded) => loaded.settings,
        Err(error) => return Exit::new(String::new(), vec![error], CLEAN),
    };
    let mut tally = Tally::since(args.since);
    let mut errors = add_logs(&args.logs, settings, &mut tally);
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
