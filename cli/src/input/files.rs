//! Finds the files under the given paths, and reads their text.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

use super::source::{Origin, Source};
use crate::error::Error;

const MAX_BYTES: u64 = 1 << 30;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) {
        return "<stdin>".into();
    }
    path.strip_prefix("./").ok().filter(|rest| rest.components().next().is_some()).unwrap_or(path).display().to_string()
}

/// The folder that holds the `.git` above a path.
pub fn repository_of(absolute: &Path) -> Option<&Path> {
    absolute.ancestors().find(|folder| folder.join(".git").exists())
}

/// The `--exclude` patterns.
#[derive(Clone, Copy, Default)]
pub struct Exclusions<'e>(pub &'e [Pattern]);

impl Exclusions<'_> {
    /// Whether a pattern fits some run of the path's parts, as in `.gitignore`.
    pub fn cover(self, path: &Path) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let parts: Vec<_> = path.components().filter(|part| *part != Component::CurDir).collect();
        let mut runs = (0..parts.len()).flat_map(|start| (start..parts.len()).map(move |end| start..=end));
        runs.any(|run| {
            let is_leading = *run.start() == 0;
            let run: PathBuf = parts[run].iter().collect();
            self.0.iter().any(|pattern| {
                let is_anchored = is_leading && pattern.as_str().starts_with('/');
                pattern.matches_path_with(&Path::new(if is_anchored { "/" } else { "" }).join(&run), options)
            })
        })
    }
}

/// A file to read.
pub struct File {
    pub path: PathBuf,
    /// With links resolved.
    pub real_path: PathBuf,
    /// Found in a folder, rather than named.
    pub is_found: bool,
}

/// Each file once, however many paths and links lead to it.
pub fn find(paths: &[PathBuf], is_excluded: impl Fn(&Path) -> bool) -> (Vec<File>, Vec<Error>) {
    let (mut files, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut real_paths = RealPaths::default();
    for root in paths {
        if is_stdin(root) || !root.is_dir() {
            let is_wanted = is_stdin(root) || !is_excluded(root);
            files.extend(is_wanted.then(|| File { path: root.clone(), real_path: real(root), is_found: false }));
            continue;
        }
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.depth() > 0 && is_hidden(entry.path());
            !is_hidden && !is_excluded(entry.path()) && (!entry.file_type().is_dir() || seen.insert(real(entry.path())))
        };
        // Links come last, so that a file is reported under its own name.
        let order = |a: &DirEntry, b: &DirEntry| {
            (a.path_is_symlink(), a.file_name()).cmp(&(b.path_is_symlink(), b.file_name()))
        };
        for entry in WalkDir::new(root).follow_links(true).sort_by(order).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_manifest(entry.path()) => {
                    files.push(File { real_path: real_paths.of(&entry), path: entry.into_path(), is_found: true });
                }
                Ok(entry) if !entry.file_type().is_dir() && is_manifest(entry.path()) => {
                    let message = "it is a pipe, a socket or a device, which is read only when it is given by name";
                    errors.push(Error::in_file(&name(entry.path()), None, message.into()));
                }
                Err(error)
                    if error.loop_ancestor().is_none()
                        && error.path().is_none_or(|path| matters(path) && !is_excluded(path)) =>
                {
                    errors.push(Error::general(error.to_string()));
                }
                _ => {}
            }
        }
    }
    files.retain(|file| seen.insert(file.real_path.clone()));
    (files, errors)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.into())
}

/// Resolving a path takes a system call for each of its parts, so that is done once for each folder.
#[derive(Default)]
struct RealPaths(HashMap<PathBuf, PathBuf>);

impl RealPaths {
    fn of(&mut self, file: &DirEntry) -> PathBuf {
        match file.path().parent().filter(|_| !file.path_is_symlink()) {
            Some(folder) => self.0.entry(folder.into()).or_insert_with(|| real(folder)).join(file.file_name()),
            None => real(file.path()),
        }
    }
}

pub fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["yaml", "yml", "json"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether something that cannot be read may have held objects. A dangling link to anything else has not.
fn matters(path: &Path) -> bool {
    !is_hidden(path) && (is_manifest(path) || path.is_dir())
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl File {
    pub fn read(&self) -> Result<Source, Error> {
        let origin = match (is_stdin(&self.path), self.is_found) {
            (true, _) => Origin::Stream,
            (_, true) => Origin::Found(self.path.clone()),
            (_, false) => Origin::Named(self.path.clone()),
        };
        Ok(Source::new(name(&self.path), read_text(&self.path)?, origin))
    }
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    let fail = |message: String| Error::in_file(&name(path), None, message);
    let too_large = || fail("it is larger than 1 GiB".into());
    let size = if is_stdin(path) { 0 } else { path.metadata().map_or(0, |file| file.len()) };
    if size > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    let mut read = |reader: &mut dyn Read| reader.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let size = if is_stdin(path) {
        read(&mut std::io::stdin())
    } else {
        std::fs::File::open(path).and_then(|mut file| read(&mut file))
    };
    if size.map_err(|error| fail(format!("cannot be read: {error}")))? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
