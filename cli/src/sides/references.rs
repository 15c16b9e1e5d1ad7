//! The files and folders that a kustomization names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::input::{self, kustomize};

/// What exists of the paths among a value's strings, whichever key they are under.
pub fn named_in(value: &Value, folder: &Path) -> Vec<PathBuf> {
    match value {
        Value::Object(members) => members.values().flat_map(|member| named_in(member, folder)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| named_in(item, folder)).collect(),
        // A generator's file may have its key before it.
        Value::String(text) => {
            let path = folder.join(text.split_once('=').map_or(text.as_str(), |(_, path)| path));
            Vec::from_iter((path.is_file() || !text.is_empty() && kustomize::file_in(&path).is_some()).then_some(path))
        }
        _ => Vec::new(),
    }
}

/// Every file that a kustomization reads, its own and those of the kustomizations under it too. A file stands for itself.
pub fn files_of(start: &Path) -> Vec<PathBuf> {
    let (mut pending, mut seen, mut files) = (vec![start.to_owned()], BTreeSet::new(), Vec::new());
    while let Some(path) = pending.pop() {
        if !seen.insert(path.canonicalize().unwrap_or_default()) {
            continue;
        }
        match kustomize::file_in(&path) {
            Some(file) => {
                pending.extend(named_in(&input::read_single(&file).unwrap_or_default(), &path));
                files.push(file);
            }
            None => files.push(path),
        }
    }
    files
}
