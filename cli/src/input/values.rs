//! Reads files that configure something, such as the settings or a kustomization, into plain values.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::source::{Origin, Source};
use super::{documents, files};
use crate::error::Error;

/// What to do about a key that one map has twice, with different values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeats {
    /// The later value counts, as in the tools that the file is meant for.
    LaterWins,
    Refused,
}

/// Reads a file that holds one YAML or JSON document.
pub fn read_single(path: &Path) -> Result<Value, Error> {
    single(path, Repeats::LaterWins)
}

/// Reads a file of settings. A key that is given twice is an error, because it would lose a lock in silence.
pub fn read_settings(path: &Path) -> Result<Value, Error> {
    single(path, Repeats::Refused)
}

/// Parses the documents of a text, and leaves out the empty ones.
pub fn values_in(name: String, text: String) -> Result<Vec<Value>, Error> {
    parse(name, text, Repeats::LaterWins)
}

fn single(path: &Path, repeats: Repeats) -> Result<Value, Error> {
    let mut values = parse(files::name(path), files::read_text(path)?, repeats)?;
    if values.len() > 1 {
        return Err(Error::in_file(&files::name(path), None, "expected one document, found more".into()));
    }
    Ok(values.pop().unwrap_or_default())
}

fn parse(name: String, text: String, repeats: Repeats) -> Result<Vec<Value>, Error> {
    let source = Arc::new(Source::new(name, text, Origin::Stream));
    let mut values = Vec::new();
    for document in documents::split(&source) {
        let parsed = document.parse().map_err(|error| source.error_at(error.at, error.message))?;
        if let Some(at) = parsed.unread {
            return Err(source.error_at(at, "expected one document, found more".into()));
        }
        if let Some(key) = parsed.repeated_keys.first().filter(|_| repeats == Repeats::Refused) {
            let message =
                format!("{} is given again further down, which would replace it. Join the two.", key.path.join("."));
            return Err(source.error_at(key.earlier, message));
        }
        values.extend(serde_json::from_str(&parsed.json).ok().filter(|value: &Value| !value.is_null()));
    }
    Ok(values)
}
