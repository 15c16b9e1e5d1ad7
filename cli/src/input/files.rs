//! Finds the files under the given paths, and reads their text.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::Error;

const MAX_BYTES: u64 = 1 << 30;

/// A file's name for reports, and its text.
pub struct Source {
    pub name: String,
    pub text: String,
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) {
        "<stdin>".into()
    } else {
        path.strip_prefix("./")
            .ok()
            .filter(|rest| rest.components().next().is_some())
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

pub fn read(paths: &[PathBuf]) -> (Vec<Arc<Source>>, Vec<Error>) {
    let mut seen = HashSet::new();
    // A file that two of the paths lead to is still one file.
    let is_new = |found: &Result<PathBuf, Error>| {
        found.as_ref().map_or(true, |path| seen.insert(path.canonicalize().unwrap_or(path.clone())))
    };
    let found: Vec<_> = paths.iter().flat_map(|path| walk(path)).filter(is_new).collect();
    found.into_par_iter().partition_map(|path| {
        path.and_then(|path| read_file(&path)).map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
    })
}

fn walk(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let is_manifest = |path: &Path| {
        path.extension().is_some_and(|end| ["yaml", "yml", "json"].iter().any(|known| end.eq_ignore_ascii_case(known)))
    };
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_manifest(entry.path())).then(|| Ok(entry.into_path())),
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error) => Some(Err(Error::general(error.to_string()))),
        })
        .collect()
}

pub fn read_file(path: &Path) -> Result<Arc<Source>, Error> {
    let name = name(path);
    let fail = |message: String| Error::in_file(&name, None, message);
    let too_large = || fail("it is larger than 1 GiB".into());
    if !is_stdin(path) && path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let mut read = |reader: &mut dyn Read| reader.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let size = if is_stdin(path) {
        read(&mut std::io::stdin())
    } else {
        std::fs::File::open(path).and_then(|mut file| read(&mut file))
    };
    if size.map_err(|error| fail(format!("cannot be read: {error}")))? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(Arc::new(Source { text: text.into_owned(), name })),
        (text, encoding, true) => {
            let line = text.split('\u{fffd}').next().map(|before| before.matches('\n').count() + 1);
            Err(Error::in_file(&name, line, format!("the text is not valid {}: save it as UTF-8", encoding.name())))
        }
    }
}
