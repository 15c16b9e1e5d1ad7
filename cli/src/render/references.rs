//! Finds the files and folders that a kustomization names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::input::{self, kustomize};

/// Returns the files and kustomizations that a value's strings name, whichever key they are under.
pub fn named_in(value: &Value, folder: &Path) -> Vec<PathBuf> {
    match value {
        Value::Object(members) => members.values().flat_map(|member| named_in(member, folder)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| named_in(item, folder)).collect(),
        Value::String(text) => {
            // A generator's file may be written as `KEY=PATH`.
            let name = text.split_once('=').map_or(text.as_str(), |(_, name)| name);
            let path = folder.join(name);
            let exists = path.is_file() || (!text.is_empty() && kustomize::file_in(&path).is_some());
            if exists { vec![path] } else { Vec::new() }
        }
        _ => Vec::new(),
    }
}

/// Returns every file that a kustomization reads, also through other kustomizations. Given a file, it returns that.
pub fn files_of(start: &Path) -> Vec<PathBuf> {
    let mut pending = vec![start.to_owned()];
    let mut seen = BTreeSet::new();
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if !seen.insert(path.canonicalize().unwrap_or_default()) {
            continue;
        }
        match kustomize::file_in(&path) {
            Some(file) => {
                let kustomization = input::read_single(&file).unwrap_or_default();
                pending.extend(named_in(&kustomization, &path));
                files.push(file);
            }
            None => files.push(path),
        }
    }
    files
}
