//! The reference pages, from the rules' own pages and the table of kinds.

use write_guard_policy::internal::review::rule::{Preset, Rule};
use write_guard_policy::internal::review::rules;
use write_guard_policy::internal::server::kinds::{self, Kind};

const NOTICE: &str = "<!-- Generated from the source by `make generate`. -->";

pub fn rules() -> String {
    let row = |rule: &&Rule| {
        let [advise, enforce] = [Preset::Advise, Preset::Enforce].map(|preset| rule.describe_action(preset));
        format!("| [`{0}`](#{0}) | {1} | {advise} | {enforce} |\n", rule.id, rule.page.summary)
    };
    format!(
        "{NOTICE}\n\n# Rules\n\n| Rule | Reports | `advise` (default) | `enforce` |\n|---|---|---|---|\n{}\n{}",
        rules::ALL.iter().map(row).collect::<String>(),
        rules::ALL.iter().map(|rule| rule.describe()).collect::<Vec<_>>().join("\n")
    )
}

pub fn kinds() -> String {
    let mut kinds: Vec<_> = kinds::kinds().collect();
    kinds.sort_by_key(|kind| kind.name);
    format!(
        "{NOTICE}\n\n# Built-in kinds\n\nWhat each kind refuses to change and does not store, with default feature gates. A line with a \
         longer path takes over from one with a shorter. A line without releases holds for all of them. `*` is a wildcard, so `*ontainers` is every list of containers. \
         [Accuracy](accuracy.md) says which were checked against a running server.\n\n{}\n{}",
        Kind::describe_shared(true),
        kinds.iter().map(|kind| kind.describe()).collect::<Vec<_>>().join("\n")
    )
}
