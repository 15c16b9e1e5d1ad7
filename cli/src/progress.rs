//! A progress bar on a terminal's standard error, for long runs only.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// With fewer steps than this, the work is over before anybody could read a bar.
const MIN_STEPS: usize = 2_000;

pub fn bar(label: &'static str, steps: usize) -> ProgressBar {
    if steps < MIN_STEPS {
        return ProgressBar::hidden();
    }
    let bar = empty_bar().with_message(label);
    bar.set_length(steps as u64);
    bar
}

/// A bar whose label and length are set later.
pub fn empty_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
}
