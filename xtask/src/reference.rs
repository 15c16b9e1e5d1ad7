//! The reference pages, from the rules' own pages and the table of kinds.

use write_guard_policy::internal::review::rule::{Preset, Rule, Strictness};
use write_guard_policy::internal::review::rules;
use write_guard_policy::internal::server::kinds::{self, Kind};

const NOTICE: &str = "<!-- Generated from the source by `make generate`. -->";

fn rule_table(link: &str) -> String {
    let row = |rule: &&Rule| {
        let [advise, enforce] = [Preset::Advise, Preset::Enforce].map(|preset| rule.describe_action(preset));
        format!("| [`{0}`]({link}#{0}) | {1} | {advise} | {enforce} |\n", rule.id, rule.page.summary)
    };
    let rows: String = rules::ALL.iter().map(row).collect();
    format!("| Rule | Reports | `advise` (default) | `enforce` |\n|---|---|---|---|\n{rows}")
}

pub fn rules() -> String {
    let pages: Vec<_> = rules::ALL.iter().map(|rule| rule.describe()).collect();
    format!("{NOTICE}\n\n# Rules\n\n{}\n{}", rule_table(""), pages.join("\n"))
}

/// The README with its table of rules written again.
pub fn readme(text: &str) -> Option<String> {
    let (before, table) = text.split_once("| Rule |")?;
    Some(format!("{before}{}\n{}", rule_table("docs/rules.md"), table.split_once("\n\n")?.1))
}

/// The settings form with its questions for the rules written again.
pub fn questions(text: &str) -> Option<String> {
    let question = |rule: &&Rule| {
        let repair = if rule.strictness == Strictness::Repairable { " repair," } else { "" };
        format!(
            "  - variable: rules.{0}\n    label: {0}\n    description: {1:?}\n    group: Rules\n    type: enum\n    \
             options: [deny, warn,{repair} \"off\"]\n    required: false\n",
            rule.id,
            format!("{} When unset, the preset decides.", rule.page.summary.replace('`', ""))
        )
    };
    let (others, _) = text.split_once("  - variable: rules.")?;
    Some(others.to_owned() + &rules::ALL.iter().map(question).collect::<String>())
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
