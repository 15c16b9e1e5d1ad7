//! The flags of `summary`.

use std::path::PathBuf;

use clap::ValueEnum;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl logs -n kubewarden -l app=kubewarden-policy-server-default --tail=-1 | write-guard summary -
  write-guard summary /var/log/kubernetes/audit*.log --output json

Exit status: 0 nothing found or only not-checked, 1 findings, 2 error.")]
pub struct SummaryArgs {
    /// policy-server's log, as text or JSON, or an API server's audit log, as JSON; - is standard input
    #[arg(value_name = "LOG", default_value = "-")]
    pub logs: Vec<PathBuf>,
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
