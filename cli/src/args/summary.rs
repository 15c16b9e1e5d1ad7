//! The flags of `summary`.

use std::path::PathBuf;

use clap::ValueEnum;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl logs -n kubewarden -l app=kubewarden-policy-server-default --tail=-1 | write-guard summary -
  write-guard summary /var/log/kubernetes/audit*.log --since 7d --output json

Exit status: 0 nothing found or only not-checked, 1 findings, 2 error.")]
pub struct SummaryArgs {
    /// policy-server's log, as text or JSON, or an API server's audit log, as JSON; - is standard input
    #[arg(value_name = "LOG", default_value = "-")]
    pub logs: Vec<PathBuf>,
    /// The policy's settings, for the rules that judge an audit log's writes
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Count only findings since this time (2030-01-01T12:00:00Z), this day in UTC, or this long ago (36h, 7d)
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub since: Option<Timestamp>,
    /// Show only the first N findings [default: 10 in text, all in JSON]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The form of the report
    #[arg(long, short, value_enum, default_value_t = SummaryFormat::Text)]
    pub output: SummaryFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SummaryFormat {
    Text,
    Json,
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    // A time without a zone would parse as a date too, and lose its hours.
    let day = || text.parse::<Date>().ok().filter(|date| date.to_string() == text)?.to_zoned(TimeZone::UTC).ok();
    let ago = || {
        let span = text.parse::<Span>().ok().filter(|span| span.is_positive())?;
        Timestamp::now().to_zoned(TimeZone::UTC).checked_sub(span).ok()
    };
    let moment = text.parse().ok().or_else(|| Some(day().or_else(ago)?.timestamp()));
    moment
        .ok_or("give a time with its zone such as 2030-01-01T12:00:00Z, a day such as 2030-01-01, or an age such as 7d")
}
