//! The files of a repository. No name and no link leads from here to anything outside it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use serde_json::Value;

use super::memo::Memo;
use super::obstacle::Obstacle;
use super::stage::Content;
use crate::error::Error;
use crate::input::{self, files, kustomize};
use crate::{git, program};

/// Links can make a few folders look like endlessly many.
const MOST_ENTRIES: usize = 1_000_000;

/// Why a name leads to no file of the repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Absent,
    Outside,
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => "does not exist",
            Self::Outside => "leads outside the repository, and is not read",
        })
    }
}

/// A file under a folder.
pub struct Entry {
    /// Its path from that folder.
    pub name: PathBuf,
    /// Its path in the tree.
    pub path: Result<PathBuf, Miss>,
}

/// A path in a tree is relative to its top, and has no link in it.
pub struct Tree {
    top: PathBuf,
    /// The files and folders that git ignores. They are never deployed, and may hold credentials.
    ignored: HashSet<PathBuf>,
    contents: Memo<PathBuf, Result<Content, Error>>,
    documents: Memo<PathBuf, Result<Arc<[Value]>, Error>>,
}

impl Tree {
    /// `top` must be canonical.
    pub fn new(top: PathBuf) -> Self {
        Self { top, ignored: HashSet::new(), contents: Memo::default(), documents: Memo::default() }
    }

    /// Leaves out what git ignores, unless that would leave out the folder `wanted`.
    pub fn without_ignored(mut self, wanted: &Path) -> Result<Self, Error> {
        let flags = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listing = program::output(git::at(&self.top).args(flags))?;
        self.ignored = git::fields(&listing).map(git::path).collect();
        if self.is_left_out(wanted) {
            self.ignored.clear();
        }
        Ok(self)
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    fn is_left_out(&self, path: &Path) -> bool {
        path.ancestors().any(|outer| outer.ends_with(".git") || self.ignored.contains(outer))
    }

    /// Follows a name from a folder of the tree.
    pub fn resolve(&self, folder: &Path, name: impl AsRef<Path>) -> Result<PathBuf, Miss> {
        let real = self.top.join(folder).join(name).canonicalize().map_err(|_| Miss::Absent)?;
        let path = real.strip_prefix(&self.top).map_err(|_| Miss::Outside)?;
        if path.iter().any(|part| part == ".git") {
            return Err(Miss::Outside);
        }
        if self.is_left_out(path) { Err(Miss::Absent) } else { Ok(path.into()) }
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.top.join(path).is_dir()
    }

    pub fn is_chart(&self, folder: &Path) -> bool {
        self.resolve(folder, "Chart.yaml").is_ok()
    }

    /// The name of a folder's kustomization.
    pub fn kustomization_in(&self, folder: &Path) -> Option<PathBuf> {
        kustomize::file_in(&self.top.join(folder))?.file_name().map(PathBuf::from)
    }

    pub fn content(&self, file: &Path) -> Result<Content, Error> {
        self.contents.get(file.into(), || {
            let error = |message| Error::in_file(&files::name(file), None, message);
            let place = self.top.join(file);
            // Reading a pipe would wait for ever.
            if !place.is_file() {
                return Err(error("it is no plain file".into()));
            }
            files::read_bytes(&place).map(Content::from).map_err(|failure| error(failure.message))
        })
    }

    /// Reads the file that a name leads to. Returns its path too.
    pub fn file(&self, folder: &Path, name: &str) -> Result<(PathBuf, Content), Obstacle> {
        let path = self.resolve(folder, name).map_err(|miss| missed(&folder.join(name), miss))?;
        let content = self.content(&path)?;
        Ok((path, content))
    }

    pub fn text(&self, file: &Path) -> Result<String, Error> {
        Ok(files::decode(&self.content(file)?))
    }

    pub fn documents(&self, file: &Path) -> Result<Arc<[Value]>, Error> {
        self.documents.get(file.into(), || Ok(input::values_in(files::name(file), self.text(file)?)?.into()))
    }

    /// The first document of the file that a name leads to, or null.
    pub fn first_document(&self, folder: &Path, name: impl AsRef<Path>) -> Value {
        let documents = self.resolve(folder, name).ok().and_then(|file| self.documents(&file).ok());
        documents.and_then(|documents| documents.first().cloned()).unwrap_or_default()
    }

    /// Lists the files under a folder, in the order of their names. A folder that `enters` turns down is listed itself.
    /// That function gets a folder's name from `folder`, and its path.
    pub fn files_under(&self, folder: &Path, enters: &dyn Fn(&Path, &Path) -> bool) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        self.list(&mut vec![folder.into()], Path::new(""), enters, &mut entries, &mut 0)?;
        Ok(entries)
    }

    /// Lists the last of the `open` folders, which is called `name`.
    fn list(
        &self,
        open: &mut Vec<PathBuf>,
        name: &Path,
        enters: &dyn Fn(&Path, &Path) -> bool,
        entries: &mut Vec<Entry>,
        visited: &mut usize,
    ) -> Result<(), Error> {
        let folder = open.last().cloned().unwrap_or_default();
        let error = |message| Error::in_file(&files::name(&folder), None, message);
        let children = fs::read_dir(self.top.join(&folder)).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut children = children.map_err(|failure| error(format!("cannot be read: {failure}")))?;
        children.sort_by_key(fs::DirEntry::file_name);
        for child in children {
            *visited += 1;
            if *visited > MOST_ENTRIES {
                return Err(error(format!(
                    "more than {MOST_ENTRIES} files lie around it: leave some out with --exclude"
                )));
            }
            let (own, name) = (folder.join(child.file_name()), name.join(child.file_name()));
            if own.ends_with(".git") || self.ignored.contains(&own) {
                continue;
            }
            let kind = child.file_type().ok().filter(|kind| !kind.is_symlink());
            let path = if kind.is_some() { Ok(own) } else { self.resolve(&folder, child.file_name()) };
            let inner =
                path.as_ref().ok().filter(|path| kind.map_or_else(|| self.is_folder(path), |kind| kind.is_dir()));
            match inner {
                Some(inner) if open.contains(inner) => {}
                Some(inner) if enters(&name, inner) => {
                    open.push(inner.clone());
                    self.list(open, &name, enters, entries, visited)?;
                    open.pop();
                }
                _ => entries.push(Entry { name, path }),
            }
        }
        Ok(())
    }
}

pub fn missed(path: &Path, miss: Miss) -> Obstacle {
    Obstacle::Fault(format!("{} {miss}", files::name(&path.components().collect::<PathBuf>())))
}
