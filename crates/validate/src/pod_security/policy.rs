//! Reads the labels by which a Namespace chooses its Pod Security policy.

use std::fmt;

use write_guard_server::validation::Violation;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

/// The label with the level that a Namespace enforces.
pub const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
/// The label with the version of that level.
pub const ENFORCE_VERSION: &str = "pod-security.kubernetes.io/enforce-version";
const PREFIX: &str = "pod-security.kubernetes.io/";
const LEVELS: [(&str, Level); 3] =
    [("privileged", Level::Privileged), ("baseline", Level::Baseline), ("restricted", Level::Restricted)];
const LATEST: u64 = u64::MAX;

/// A level of the Pod Security Standards. Each forbids all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Forbids nothing.
    Privileged,
    /// Forbids the known ways out of a container.
    Baseline,
    /// Also wants every container hardened.
    Restricted,
}

/// What a Namespace enforces. It displays as its level, with the version unless that is `latest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Policy {
    /// The level.
    pub level: Level,
    /// The minor number of the release whose checks apply, if the server is at least that new.
    pub(super) version: u64,
}

impl Policy {
    /// The policy of a Namespace without labels, on a server that has no other default.
    pub const NONE: Self = Self { level: Level::Privileged, version: LATEST };
    /// The highest level, in its latest version.
    pub const STRICTEST: Self = Self { level: Level::Restricted, version: LATEST };

    /// Reads a Namespace's labels. Returns `None` if the level or the version is not valid.
    pub fn of(labels: Json<'_>) -> Option<Self> {
        let Some(level) = labels.member(ENFORCE) else { return Some(Self::NONE) };
        let version = labels.member(ENFORCE_VERSION).map_or(Some(LATEST), |version| parse_version(version.text()));
        match parse_level(level.text())? {
            Level::Privileged => Some(Self::NONE),
            level => Some(Self { level, version: version? }),
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(LEVELS.iter().find(|(_, level)| *level == self.level).map_or("", |(name, _)| name))?;
        if self.version == LATEST { Ok(()) } else { write!(f, ":v1.{}", self.version) }
    }
}

fn parse_level(text: &str) -> Option<Level> {
    LEVELS.iter().find(|(name, _)| *name == text).map(|&(_, level)| level)
}

fn parse_version(text: &str) -> Option<u64> {
    if text == "latest" {
        return Some(LATEST);
    }
    let digits = text.strip_prefix("v1.")?;
    let minor = u64::try_from(digits.parse::<i64>().ok()?).ok()?;
    (minor.to_string() == digits).then_some(minor)
}

/// Finds the Pod Security labels for which the server refuses a Namespace.
pub fn of_labels(namespace: Json<'_>) -> Vec<Violation<'_>> {
    let mut found = Vec::new();
    for &(key, value) in namespace.at("metadata.labels").members() {
        let (Some(mode), Some(text)) = (key.strip_prefix(PREFIX), value.as_text()) else { continue };
        let path = Path::of("metadata.labels").join(&[Step::Key(key)]);
        match mode {
            "enforce" | "audit" | "warn" if parse_level(text).is_none() => {
                found.push(Violation::not_among(&path, value, LEVELS.iter().map(|(name, _)| Json::Text(name))));
            }
            "enforce-version" | "audit-version" | "warn-version" if parse_version(text).is_none() => {
                let violation = Violation::must_be(&path, value, "latest, or a release without its patch, as in v1.34");
                found.push(violation.near(Json::Text(&nearest_version(text))));
            }
            _ => {}
        }
    }
    found
}

fn nearest_version(text: &str) -> String {
    let minor = || text.trim_start_matches(['v', 'V']).strip_prefix("1.")?.split('.').next()?.parse::<u32>().ok();
    minor().map_or("latest".into(), |minor| format!("v1.{minor}"))
}
