//! Finds the files under the given paths, and reads their text.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::source::{Origin, Source};
use crate::error::Error;

const MAX_BYTES: u64 = 1 << 30;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Returns what reports call a path.
pub fn name(path: &Path) -> String {
    if is_stdin(path) {
        return "<stdin>".into();
    }
    match path.strip_prefix("./") {
        Ok(rest) if rest.components().next().is_some() => rest.display().to_string(),
        _ => path.display().to_string(),
    }
}

/// Returns the nearest folder above a path that holds a `.git`.
pub fn repository_of(absolute: &Path) -> Option<&Path> {
    absolute.ancestors().find(|folder| folder.join(".git").exists())
}

/// Outside git, this stands for the repository: the outermost folder that the user has named on the way to a path.
pub fn outermost_named(absolute: &Path) -> PathBuf {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    match absolute.strip_prefix(&here) {
        Ok(inside) => here.components().chain(inside.components().take(1)).collect(),
        Err(_) => absolute.into(),
    }
}

/// A file to read.
pub struct File {
    pub path: PathBuf,
    /// The path with its links resolved.
    pub real_path: PathBuf,
    /// Whether it was found in a folder, and not named by the user.
    pub is_found: bool,
}

/// Finds each file once, however many paths and links lead to it.
pub fn find(paths: &[PathBuf], is_excluded: impl Fn(&Path) -> bool) -> (Vec<File>, Vec<Error>) {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    let mut real_paths = RealPaths::default();
    for root in paths {
        if is_stdin(root) || !root.is_dir() {
            if is_stdin(root) || !is_excluded(root) {
                files.push(File { path: root.clone(), real_path: real(root), is_found: false });
            }
            continue;
        }
        let is_wanted = |entry: &DirEntry| {
            if (entry.depth() > 0 && is_hidden(entry.path())) || is_excluded(entry.path()) {
                return false;
            }
            !entry.file_type().is_dir() || seen.insert(real(entry.path()))
        };
        for entry in WalkDir::new(root).follow_links(true).sort_by(links_last).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || !is_manifest(entry.path()) => {}
                Ok(entry) if entry.file_type().is_file() => {
                    files.push(File { real_path: real_paths.of(&entry), path: entry.into_path(), is_found: true });
                }
                Ok(entry) => {
                    let message = "it is a pipe, a socket or a device, which is read only when it is given by name";
                    errors.push(Error::in_file(&name(entry.path()), None, message.into()));
                }
                // A link back to a folder above it leads to nothing new.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) if error.path().is_some_and(|path| !may_hold_objects(path) || is_excluded(path)) => {}
                Err(error) => errors.push(Error::general(error.to_string())),
            }
        }
    }
    files.retain(|file| seen.insert(file.real_path.clone()));
    (files, errors)
}

/// Sorts by name, with links last, so that a file is reported under its own name and not under a link's.
fn links_last(a: &DirEntry, b: &DirEntry) -> Ordering {
    (a.path_is_symlink(), a.file_name()).cmp(&(b.path_is_symlink(), b.file_name()))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.into())
}

/// Resolving a path takes a system call for each of its parts, so that is done once for each folder.
#[derive(Default)]
struct RealPaths(HashMap<PathBuf, PathBuf>);

impl RealPaths {
    fn of(&mut self, file: &DirEntry) -> PathBuf {
        match file.path().parent() {
            Some(folder) if !file.path_is_symlink() => {
                let real_folder = self.0.entry(folder.into()).or_insert_with(|| real(folder));
                real_folder.join(file.file_name())
            }
            _ => real(file.path()),
        }
    }
}

pub fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["yaml", "yml", "json"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether a path that cannot be read is worth an error. A dangling link to a README, for example, is not.
fn may_hold_objects(path: &Path) -> bool {
    !is_hidden(path) && (is_manifest(path) || path.is_dir())
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl File {
    pub fn read(&self) -> Result<Source, Error> {
        let origin = if is_stdin(&self.path) {
            Origin::Stream
        } else if self.is_found {
            Origin::Found(self.path.clone())
        } else {
            Origin::Named(self.path.clone())
        };
        Ok(Source::new(name(&self.path), read_text(&self.path)?, origin))
    }
}

/// Reads a file as UTF-8, or as UTF-16 if it begins with that encoding's byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    Ok(decode(&read_bytes(path)?))
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let too_large = || Error::in_file(&name(path), None, "it is larger than 1 GiB".into());
    let unreadable = |error| Error::in_file(&name(path), None, format!("cannot be read: {error}"));
    let expected_size = if is_stdin(path) { 0 } else { path.metadata().map_or(0, |file| file.len()) };
    if expected_size > MAX_BYTES {
        return Err(too_large());
    }
    let reader: Box<dyn Read> = if is_stdin(path) {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(unreadable)?)
    };
    let mut bytes = Vec::with_capacity(expected_size as usize);
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    // The size of a stream is known only now.
    if bytes.len() as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}
