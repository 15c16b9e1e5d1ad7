//! Reads files that configure something, such as the settings or a kustomization, into plain values.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::source::{Origin, Source};
use super::{documents, files};
use crate::error::Error;

/// Reads a file that holds one YAML or JSON document, such as the settings.
pub fn read_single(path: &Path) -> Result<Value, Error> {
    let mut values = values_in(files::name(path), files::read_text(path)?)?;
    if values.len() > 1 {
        return Err(Error::in_file(&files::name(path), None, "expected one document, found more".into()));
    }
    Ok(values.pop().unwrap_or_default())
}

/// Parses the documents of a text, and leaves out the empty ones.
pub fn values_in(name: String, text: String) -> Result<Vec<Value>, Error> {
    let source = Arc::new(Source::new(name, text, Origin::Stream));
    let mut values = Vec::new();
    for document in documents::split(&source) {
        let parsed = document.parse().map_err(|error| source.error_at(error.at, error.message))?;
        if let Some(at) = parsed.unread {
            return Err(source.error_at(at, "expected one document, found more".into()));
        }
        values.extend(serde_json::from_str(&parsed.json).ok().filter(|value: &Value| !value.is_null()));
    }
    Ok(values)
}
