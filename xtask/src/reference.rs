//! The reference pages, from the rules' own pages and the table of kinds.

use write_guard_policy::rule::{Preset, Rule, Strictness};
use write_guard_policy::rules::{self, Input, Row};
use write_guard_server::kinds::{self, Kind};

const NOTICE: &str = "<!-- Generated from the source by `make generate`. -->";

/// Fills the "Runs in" column, with the policy and the subcommands in which a rule runs.
fn runs_in(row: &Row) -> String {
    let places = row.runs_on.iter().map(|input| match input {
        Input::Write => "policy, `run`",
        Input::Objects => "`check`",
        Input::Deployment => "`diff`",
        Input::Suite => "`run`",
        Input::AuditLog => "`summary`",
        Input::Watch => "`watch`",
    });
    places.collect::<Vec<_>>().join(", ")
}

/// Renders the table of rules. `link` is the page that each rule's id links to.
fn rule_table(link: &str) -> String {
    let line = |row: &Row| {
        let Rule { id, page, .. } = row.rule;
        let [advise, enforce] = [Preset::Advise, Preset::Enforce].map(|preset| row.rule.describe_action(preset));
        format!("| [`{id}`]({link}#{id}) | {} | {} | {advise} | {enforce} |\n", page.summary, runs_in(row))
    };
    let lines: String = rules::TABLE.iter().map(line).collect();
    format!("| Rule | Reports | Runs in | `advise` (default) | `enforce` |\n|---|---|---|---|---|\n{lines}")
}

const RULES_INTRODUCTION: &str = "\
This page says what each rule reports, when it fires, and what to do about it. The command prints the same text for one
rule:

    write-guard explain dropped-write

\"Runs in\" tells where a rule can report: in the policy, or in the subcommands `run`, `check`, `diff`, `summary` and
`watch`. The last two columns give its action under each [preset](settings.md), wherever it runs.
";

const KINDS_INTRODUCTION: &str = "\
This page lists, for each built-in kind, what the API server refuses to change and what it does not store, with the
default feature gates. The command prints the same list for one kind:

    write-guard explain StatefulSet

Where two lines cover a field, the one with the longer path applies. A line that names no releases holds for all of
them. `*` is a wildcard, so `*ontainers` stands for every list of containers. [Accuracy](accuracy.md) says which lines
were checked against a running server.
";

pub fn rules() -> String {
    let pages: Vec<_> = rules::all().map(Rule::describe).collect();
    format!("{NOTICE}\n\n# Rules\n\n{RULES_INTRODUCTION}\n{}\n{}", rule_table(""), pages.join("\n"))
}

/// Returns the README with its table of rules regenerated.
pub fn readme(text: &str) -> Option<String> {
    let (before, table) = text.split_once("| Rule |")?;
    let (_, after) = table.split_once("\n\n")?;
    Some(format!("{before}{}\n{after}", rule_table("docs/rules.md")))
}

/// Returns the settings form with its questions for the rules regenerated.
pub fn questions(text: &str) -> Option<String> {
    let question = |rule: &Rule| {
        let repair = if rule.strictness == Strictness::Repairable { " repair," } else { "" };
        format!(
            "  - variable: rules.{0}\n    label: {0}\n    description: {1:?}\n    group: Rules\n    type: enum\n    \
             options: [deny, warn,{repair} \"off\"]\n    required: false\n",
            rule.id,
            format!("{} When unset, the preset decides.", rule.page.summary.replace('`', ""))
        )
    };
    let (others, _) = text.split_once("  - variable: rules.")?;
    Some(others.to_owned() + &rules::all().map(question).collect::<String>())
}

pub fn kinds() -> String {
    let mut kinds: Vec<_> = kinds::kinds().collect();
    kinds.sort_by_key(|kind| kind.name);
    format!(
        "{NOTICE}\n\n# Built-in kinds\n\n{KINDS_INTRODUCTION}\n{}\n{}",
        Kind::describe_shared(kinds.iter().copied()),
        kinds.iter().map(|kind| kind.describe()).collect::<Vec<_>>().join("\n")
    )
}
