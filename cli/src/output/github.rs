//! `--output github`: workflow commands, which GitHub Actions shows on the lines of a pull request.

use write_guard_policy::text::printable;

use crate::run::Outcome;

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn render(outcome: &Outcome) -> String {
    let commands = outcome.reports().map(|(report, is_finding)| {
        let level = if is_finding { "error" } else { "warning" };
        let (file, line, column) = (property(&report.file), report.place.line, report.place.column);
        format!(
            "::{level} file={file},line={line},col={column},title={}::{}\n",
            report.remark.rule.id(),
            data(&report.message())
        )
    });
    commands.collect::<String>() + &outcome.summary()
}
