//! The cases of test_data/kinds. They run natively here, and against a real API server in the e2e tests.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::pointer::set;

/// The release of the e2e tests' server, and of every case that names no other.
pub const SERVER_VERSION: &str = "1.34";

/// A stored object, and writes to it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub object: Value,
    /// Stored through `/status`.
    pub status: Option<Value>,
    /// Whether the kind is served only with feature gates on.
    #[serde(default)]
    pub gated: bool,
    version: Option<String>,
    pub cases: Vec<Case>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Values by JSON Pointer.
    pub set: Map<String, Value>,
    /// The subresource.
    #[serde(default)]
    pub via: String,
    #[serde(default)]
    pub create: bool,
    /// A release, or `unset`.
    version: Option<String>,
    /// What `immutable-field` reports.
    #[serde(default)]
    pub refused: Vec<String>,
    /// What `dropped-write` reports.
    #[serde(default)]
    pub dropped: Vec<String>,
    /// Whether the server discards values that the writer did not mean.
    #[serde(default)]
    pub unmeant: bool,
    /// Words that every warning has.
    #[serde(default)]
    pub remedy: String,
}

pub fn subjects(folder: &Path) -> Vec<Subject> {
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let read = |file: &Path| {
        let subjects = serde_saphyr::from_str::<Vec<Subject>>(&std::fs::read_to_string(file).unwrap());
        subjects.unwrap_or_else(|error| panic!("{}: {error}", file.display()))
    };
    files.iter().flat_map(|file| read(file)).collect()
}

impl Subject {
    /// Its group, version and kind.
    pub fn identity(&self) -> [&str; 3] {
        let api_version = self.object["apiVersion"].as_str().unwrap();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        [group, version, self.object["kind"].as_str().unwrap()]
    }

    pub fn version_of<'s>(&'s self, case: &'s Case) -> &'s str {
        case.version.as_deref().or(self.version.as_deref()).unwrap_or(SERVER_VERSION)
    }
}

impl Case {
    pub fn edit(&self, object: &Value) -> Value {
        let mut object = object.clone();
        self.set.iter().for_each(|(pointer, value)| set(&mut object, pointer, value.clone()));
        object
    }

    /// How the policy's findings, each as `rule path action`, and its warnings differ from those that are due.
    pub fn mismatch(&self, mut findings: Vec<String>, warnings: &[String]) -> Option<String> {
        let refused = self.refused.iter().map(|path| format!("immutable-field {path} warn"));
        let mut due: Vec<_> =
            refused.chain(self.dropped.iter().map(|path| format!("dropped-write {path} warn"))).collect();
        due.sort();
        findings.sort();
        let is_right = findings == due && warnings.iter().all(|warning| warning.contains(&self.remedy));
        (!is_right).then(|| format!("the policy reports {findings:?}: {warnings:?}"))
    }
}
