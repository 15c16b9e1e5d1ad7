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
    pub place: Place,
    pub action: String,
    pub time: Option<Timestamp>,
    pub is_dry_run: bool,
    /// `namespace/name`.
    pub object: String,
    /// The policy's own advice for this path, where the log has it.
    pub remedy: Option<String>,
}

/// The cause of a finding, as far as a log tells. Findings are grouped and counted by it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject {
    pub rule: String,
    /// The user who made the write. It is empty for Kubewarden's audit scanner.
    pub writer: String,
    pub kind: Kind,
    /// The name of a CRD, whose faults are its own and not its writer's. It is empty for every other kind.
    pub crd: String,
    /// The name of the lock, if there is one.
    pub lock: String,
    /// Everybody who takes part in a fault of the history, by field manager and user. It is empty for the policy's.
    pub writers: Vec<String>,
    /// The part of the object in which findings are taken to have one cause.
    area: Place,
}

/// The keys that lead to a value, with `None` for any item of a list. It is empty for the whole object.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(Vec<Option<String>>);

/// What either log says about a write.
pub struct LoggedWrite<'w> {
    pub user: &'w str,
    pub kind: Kind,
    pub namespace: &'w str,
    pub name: &'w str,
    pub time: &'w str,
    pub is_dry_run: bool,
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

impl LoggedWrite<'_> {
    /// Describes a finding at a JSON Pointer. It has no remedy yet.
    pub fn finding(&self, [rule, action, lock, pointer]: [&str; 4]) -> LoggedFinding {
        let place = Place::of(pointer);
        // All kubelets run the same program and need the same fix, so they count as one writer.
        let writer = if self.user.starts_with("system:node:") { "system:node:*" } else { self.user };
        let is_crd = matches!(&self.kind, Kind::Named(kind) if kind == "CustomResourceDefinition");
        let steps = match rule {
            _ if is_crd || !lock.is_empty() => 0,
            // An endpoint discards all of a spec or a status.
            "dropped-write" if !pointer.starts_with("/metadata") => 1,
            _ => 2,
        };
        let subject = Subject {
            rule: rule.into(),
            writer: writer.into(),
            kind: self.kind.clone(),
            crd: if is_crd { self.name.into() } else { String::new() },
            lock: lock.into(),
            writers: Vec::new(),
            area: Place(place.0.iter().take(steps).cloned().collect()),
        };
        let object =
            if self.namespace.is_empty() { self.name.into() } else { format!("{}/{}", self.namespace, self.name) };
        let time = self.time.parse::<Timestamp>().ok().and_then(|time| Timestamp::from_second(time.as_second()).ok());
        LoggedFinding { subject, place, action: action.into(), time, is_dry_run: self.is_dry_run, object, remedy: None }
    }
}

impl Place {
    fn of(pointer: &str) -> Self {
        let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        Self(keys.map(|key| Some(key).filter(|key| key.parse::<u32>().is_err())).collect())
    }

    /// Cuts the place back to the deepest one that holds `other` too.
    pub fn widen_to(&mut self, other: &Self) {
        self.0.truncate(self.0.iter().zip(&other.0).take_while(|(own, other)| own == other).count());
    }

    /// Writes the place as a path for `overrides`. That of the whole object is empty.
    pub fn as_path(&self) -> String {
        const ANY: usize = usize::MAX;
        if self.0.is_empty() {
            return String::new();
        }
        let steps = self.0.iter().map(|key| key.as_deref().map_or(Step::Index(ANY), Step::Key));
        Path(steps.collect()).to_string().replace(&format!("[{ANY}]"), "[*]")
    }
}

/// Parses the JSON object at the end of a line. `kubectl logs --prefix` and container runtimes put text before it.
pub fn json_in<T: DeserializeOwned>(line: &str) -> Option<T> {
    serde_json::from_str(&line[line.find('{')?..]).ok()
}
