//! One finding on one write, whichever log it came from.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use write_guard_value::path::{Path, Step};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Log {
    PolicyServer,
    Audit,
}

pub struct LoggedFinding {
    pub subject: Subject,
    pub action: String,
    pub time: Option<Timestamp>,
    pub is_dry_run: bool,
    /// `namespace/name`.
    pub object: String,
    /// The policy's own advice for this path, where the log has it.
    pub remedy: Option<String>,
}

/// The key that findings are grouped and counted by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject {
    pub rule: String,
    /// The user who made the write. It is empty for Kubewarden's audit scanner.
    pub writer: String,
    pub kind: Kind,
    /// The path in the syntax of the settings. It is empty for the whole object.
    pub path: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Named(String),
    /// An audit event without the object names only the resource.
    OfResource {
        plural: String,
        group: String,
    },
}

impl Subject {
    pub fn new(rule: &str, user: &str, kind: &Kind, pointer: &str) -> Self {
        // All kubelets run the same program and need the same fix, so they count as one writer.
        let writer = if user.starts_with("system:node:") { "system:node:*" } else { user };
        Self { rule: rule.into(), writer: writer.into(), kind: kind.clone(), path: any_item_of(pointer) }
    }
}

/// A JSON Pointer as a path for `overrides`, with `[*]` for each index.
fn any_item_of(pointer: &str) -> String {
    const ANY: usize = usize::MAX;
    if pointer.is_empty() {
        return String::new();
    }
    let keys: Vec<_> = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
    let steps = keys.iter().map(|key| if key.parse::<u32>().is_ok() { Step::Index(ANY) } else { Step::Key(key) });
    Path(steps.collect()).to_string().replace(&format!("[{ANY}]"), "[*]")
}

pub fn object_name(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}/{name}") }
}

/// Reads a time, and drops its fraction of a second.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    Timestamp::from_second(text.parse::<Timestamp>().ok()?.as_second()).ok()
}

/// Parses the JSON object at the end of a line. `kubectl logs --prefix` and container runtimes put text before it.
pub fn json_in<T: DeserializeOwned>(line: &str) -> Option<T> {
    serde_json::from_str(&line[line.find('{')?..]).ok()
}
