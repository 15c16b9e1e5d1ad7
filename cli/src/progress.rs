//! A progress bar on a terminal's standard error, for long runs only.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Fewer steps are over before a bar could be read.
const LONG_RUN: usize = 2_000;

pub fn bar(doing: &'static str, steps: usize) -> ProgressBar {
    if steps < LONG_RUN {
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps as u64).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}
