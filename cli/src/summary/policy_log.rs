//! policy-server's log, in its text and JSON formats.

use serde::Deserialize;

use super::logged::{Kind, LoggedFinding, LoggedWrite, json_in};

/// The `tracing` targets of policy-server's log lines.
const TARGETS: [&str; 3] = ["policy_log", "policy_server", "policy_evaluator"];

#[derive(Deserialize)]
struct JsonLine {
    #[serde(default)]
    timestamp: String,
    target: String,
    fields: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    message: String,
    data: String,
}

/// What the module logs for each rule that fired. Other policies' lines lack some of these.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    rule: String,
    action: String,
    kind: String,
    namespace: String,
    name: String,
    user: String,
    paths: String,
    #[serde(default)]
    locks: String,
    dry_run: bool,
}

/// Returns the findings in a line, or `None` if policy-server did not write it.
pub fn read(line: &str) -> Option<Vec<LoggedFinding>> {
    match json_in::<JsonLine>(line) {
        Some(JsonLine { timestamp, target, fields }) => is_own_target(&target).then(|| {
            let data = serde_json::from_str(&fields.data).ok();
            data.map(|data| findings(&data, &timestamp, &fields.message)).unwrap_or_default()
        }),
        None => read_text(&anstream::adapter::strip_str(line).to_string()),
    }
}

/// Reads a line of the form `TIME LEVEL SPANS: policy_log: MESSAGE data={...}`.
fn read_text(line: &str) -> Option<Vec<LoggedFinding>> {
    line.split(' ').find(|word| word.ends_with(':') && is_own_target(word))?;
    // Whoever fetched the line may have put a time of their own before it.
    let time = line.split(" WARN ").next().and_then(|head| head.split_whitespace().next_back()).unwrap_or_default();
    let (_, text) = line.split_once(" policy_log: ").unwrap_or_default();
    // The message quotes users' values, so only JSON that reaches the end of the line is the data.
    let found = text.rmatch_indices(" data={").find_map(|(at, _)| Some((&text[..at], json_in(&text[at..])?)));
    Some(found.map(|(message, data)| findings(&data, time, message)).unwrap_or_default())
}

fn is_own_target(target: &str) -> bool {
    target.split(':').next().is_some_and(|origin| TARGETS.contains(&origin))
}

fn findings(data: &Data, time: &str, message: &str) -> Vec<LoggedFinding> {
    let Data { user, namespace, name, .. } = data;
    let write =
        LoggedWrite { user, kind: Kind::Named(data.kind.clone()), namespace, name, time, is_dry_run: data.dry_run };
    let finding = |(index, pointer): (usize, &String)| LoggedFinding {
        // The message is about the first path only.
        remedy: remedy_in(message).filter(|_| index == 0).map(String::from),
        ..write.finding([&data.rule, &data.action, &data.locks, pointer])
    };
    pointers(&data.paths).iter().enumerate().map(finding).collect()
}

/// Splits JSON Pointers that were joined by commas. A key may contain a comma too, so only one before a `/` or another
/// comma separates.
fn pointers(joined: &str) -> Vec<String> {
    let mut pointers: Vec<String> = Vec::new();
    for piece in joined.split(',') {
        match pointers.last_mut() {
            Some(last) if !piece.is_empty() && !piece.starts_with('/') => last.extend([",", piece]),
            _ => pointers.push(piece.into()),
        }
    }
    pointers
}

/// Returns what follows a message's first sentence. A full stop inside a quoted value does not end a sentence.
fn remedy_in(message: &str) -> Option<&str> {
    let mut is_quoted = false;
    let mut characters = message.chars();
    loop {
        match characters.next()? {
            '\\' => drop(characters.next()),
            '"' => is_quoted = !is_quoted,
            '.' if !is_quoted && characters.as_str().starts_with(' ') => return Some(characters.as_str().trim()),
            _ => {}
        }
    }
}
