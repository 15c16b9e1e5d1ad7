//! The ranking, as text and as JSON.

use serde::Serialize;
use serde_json::{Value, json};
use write_guard_policy::rules::{self, locked_field};
use write_guard_value::text::printable;

use super::logged::{Kind, Place, Subject};
use super::tally::{MOST_SUBJECTS, Occurrences, Tally};
use crate::error::Error;
use crate::output::{Diagnostic, json_text};

/// The most paths that a row of text, or an override, names one by one.
const MOST_NAMED: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'t> {
    rule: &'t str,
    writer: &'t str,
    kind: String,
    /// The deepest path that holds all of `paths`.
    path: String,
    paths: Vec<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    lock: &'t str,
    count: u64,
    dry_runs: u64,
    actions: Vec<&'t str>,
    first: Option<String>,
    last: Option<String>,
    last_object: &'t str,
    remedy: &'t str,
    #[serde(rename = "override")]
    exemption: Option<Value>,
    #[serde(flatten)]
    story: Option<Story<'t>>,
}

/// What a row has besides, if it is about a fault of the history.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Story<'t> {
    message: String,
    writers: &'t [String],
    per_minute: Option<f64>,
    verb: Option<&'static str>,
    url: Option<&'t str>,
    objects: &'t [String],
    #[serde(skip)]
    details: Vec<String>,
}

impl<'t> Story<'t> {
    fn new(subject: &'t Subject, diagnostic: &'t Diagnostic) -> Option<Self> {
        let writes = diagnostic.writes.as_ref()?;
        let (verb, url) = writes.request.as_ref().map(|(verb, url)| (*verb, url.as_str())).unzip();
        let (message, per_minute, details) = (diagnostic.headline(), writes.per_minute(), writes.details().collect());
        Some(Self { message, writers: &subject.writers, per_minute, verb, url, objects: &writes.objects, details })
    }
}

fn rows(tally: &Tally) -> Vec<Row<'_>> {
    tally.ranked().into_iter().map(|(subject, occurrences)| Row::new(subject, occurrences)).collect()
}

impl<'t> Row<'t> {
    fn new(subject: &'t Subject, occurrences: &'t Occurrences) -> Self {
        let general_remedy = || rules::find(&subject.rule).map(|rule| rule.page.remedy);
        let (path, paths) =
            (occurrences.common_place.as_path(), occurrences.places.iter().map(Place::as_path).collect::<Vec<_>>());
        Self {
            exemption: exemption(subject, if paths.len() <= MOST_NAMED { &paths } else { std::slice::from_ref(&path) }),
            story: occurrences.story.as_ref().and_then(|diagnostic| Story::new(subject, diagnostic)),
            rule: &subject.rule,
            writer: &subject.writer,
            kind: match &subject.kind {
                Kind::Named(kind) => kind.clone(),
                Kind::OfResource { plural, group } => format!("{plural}.{group}").trim_end_matches('.').into(),
            },
            path,
            paths,
            lock: &subject.lock,
            count: occurrences.count,
            dry_runs: occurrences.dry_runs,
            actions: occurrences.actions.iter().map(String::as_str).collect(),
            first: occurrences.first.map(|time| time.to_string()),
            last: occurrences.last.map(|time| time.to_string()),
            last_object: &occurrences.last_object,
            remedy: occurrences
                .remedy
                .as_deref()
                .or_else(general_remedy)
                .unwrap_or("This rule is newer than this command."),
        }
    }

    fn text(&self) -> String {
        let writer = match &self.story {
            Some(story) => story.writers.join(" and "),
            None if self.writer.is_empty() => "the audit scanner".into(),
            None => self.writer.into(),
        };
        let of_story = |part: fn(&Story<'_>) -> String| self.story.as_ref().map(part).unwrap_or_default();
        let dry_runs = if self.dry_runs > 0 { format!(" ({} as a dry run)", self.dry_runs) } else { String::new() };
        let times = self.first.iter().zip(&self.last).map(|(first, last)| format!("{first} to {last}, "));
        let detail = |label: &str, text: String| (!text.is_empty()).then(|| format!("    {label:10}{text}"));
        let more = if self.paths.len() > MOST_NAMED { ", and more" } else { "" };
        let named = self.paths.iter().take(MOST_NAMED).filter(|_| self.paths.len() > 1).map(String::as_str);
        let lines = [
            Some(format!("{} x {}: {} {}", self.count, self.rule, self.kind, self.path)),
            detail("paths", named.collect::<Vec<_>>().join(", ") + more),
            detail("what", of_story(|story| story.message.clone())),
            detail("lock", self.lock.into()),
            detail("writer", format!("{writer}{dry_runs}")),
            detail("seen", format!("{}last on {}", times.collect::<String>(), self.last_object)),
            detail("writes", of_story(|story| story.details.join("; "))),
            detail("action", self.actions.join(", ")),
            detail("remedy", self.remedy.into()),
            // JSON is YAML too, and keeps any name a string.
            detail("override", self.exemption.as_ref().map(Value::to_string).unwrap_or_default()),
        ];
        lines.into_iter().flatten().map(|line| printable(line.trim_end()) + "\n").collect::<String>() + "\n"
    }
}

/// Builds an entry for `overrides` that turns this finding off, and matches as little else as the log allows. There is
/// none for a lock, because it would exempt the very writer whom the lock has stopped.
fn exemption(subject: &Subject, paths: &[String]) -> Option<Value> {
    if subject.rule == locked_field::RULE.id {
        return None;
    }
    let one = |text: &String| Some(json!([text])).filter(|_| !text.is_empty());
    let conditions = [
        match &subject.kind {
            Kind::Named(kind) => ("kinds", one(kind)),
            Kind::OfResource { group, .. } => ("apiGroups", Some(json!([group]))),
        },
        if subject.crd.is_empty() { ("users", one(&subject.writer)) } else { ("names", one(&subject.crd)) },
        ("paths", paths.iter().all(|path| !path.is_empty()).then(|| json!(paths))),
    ];
    let known = conditions.into_iter().filter_map(|(key, value)| Some((key, value?)));
    Some(json!({"match": Value::from_iter(known), "rules": {&subject.rule: "off"}}))
}

pub fn text(tally: &Tally, top: usize) -> String {
    let rows = rows(tally);
    let count = |number: u64, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    let mut text: String = rows.iter().take(top).map(Row::text).collect();
    text += &format!(
        "Read {}, and skipped {} without findings: {}",
        count(tally.lines, "line"),
        tally.lines - tally.lines_with_findings - tally.earlier_lines,
        count(rows.len() as u64, "distinct finding")
    );
    text += &if rows.len() > top { format!("; --top {} shows all.\n", rows.len()) } else { ".\n".into() };
    if rows.iter().any(|row| row.actions.iter().any(|action| ["deny", "repair"].contains(action))) {
        text += "An action is what the settings ask for. A policy in monitor mode denies and repairs nothing.\n";
    }
    text + &caveats(tally).iter().map(|caveat| printable(caveat) + "\n").collect::<String>()
}

/// Lists what the counts leave out, or count twice.
fn caveats(tally: &Tally) -> Vec<String> {
    let mut caveats = tally.notes.clone();
    if tally.valueless_writes > 0 {
        caveats.push(format!(
            "Of {} writes, {} were logged without their objects, so fought-field, write-loop, bad-owner, stuck-finalizer \
             and recreate-loop did not check them. They need the level RequestResponse.",
            tally.writes, tally.valueless_writes
        ));
    }
    if tally.writes > 0 {
        caveats.push(
            "An audit log does not show what a writer has read, so erased-value did not look for lost updates.".into(),
        );
    }
    if let Some(since) = tally.since.filter(|_| tally.earlier_lines > 0) {
        caveats.push(format!("Lines with findings from before {since:.0} were not counted: {}.", tally.earlier_lines));
    }
    if tally.logs.len() > 1 {
        caveats.push("A write that is in both policy-server's log and an audit log is counted twice.".into());
    }
    if tally.overlong_lines > 0 {
        caveats.push(format!("Lines longer than 16 MiB were not read: {}.", tally.overlong_lines));
    }
    if tally.damaged_lines > 0 {
        caveats.push(format!(
            "Lines that show a finding or an audit event but are cut short or damaged: {}.",
            tally.damaged_lines
        ));
    }
    if tally.unranked > 0 {
        caveats.push(format!(
            "Only the first {MOST_SUBJECTS} distinct findings are ranked. Left out: {}.",
            tally.unranked
        ));
    }
    caveats
}

pub fn json(tally: &Tally, top: usize, errors: &[Error]) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Document<'t> {
        findings: &'t [Row<'t>],
        lines: u64,
        skipped_lines: u64,
        notes: Vec<String>,
        errors: Vec<Value>,
    }
    let rows = rows(tally);
    json_text(&Document {
        findings: &rows[..top.min(rows.len())],
        lines: tally.lines,
        skipped_lines: tally.lines - tally.lines_with_findings,
        notes: caveats(tally),
        errors: errors.iter().map(|error| json!({"file": error.file, "message": error.message})).collect(),
    })
}
