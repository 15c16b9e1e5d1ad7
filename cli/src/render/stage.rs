//! The files that one rendering reads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tempfile::TempDir;

use super::chart_copy;
use super::scratch::{not_kept, private_folder};
use crate::error::Error;

pub type Content = Arc<[u8]>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Stage {
    /// What the program will see, by relative paths.
    pub files: BTreeMap<PathBuf, Content>,
    /// The files of the repository that this was made from.
    pub origins: BTreeSet<PathBuf>,
}

impl Stage {
    /// Unpacks a chart, without the folder that an archive has around it.
    pub fn of_archive(archive: &[u8]) -> io::Result<Self> {
        let inside = |(path, bytes): (PathBuf, Vec<u8>)| (path.iter().skip(1).collect(), bytes.into());
        Ok(Self { files: chart_copy::unpack(archive)?.into_iter().map(inside).collect(), ..Self::default() })
    }

    /// Adds the files of another stage, under a folder.
    pub fn include(&mut self, folder: &Path, other: &Self) {
        self.files.extend(other.files.iter().map(|(path, content)| (folder.join(path), Arc::clone(content))));
        self.origins.extend(other.origins.iter().cloned());
    }

    /// Writes the files to a temporary folder.
    pub fn write(&self) -> Result<TempDir, Error> {
        let folder = private_folder()?;
        for (path, content) in &self.files {
            if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
                return Err(Error::general(format!("the path {} leads out of its chart", path.display())));
            }
            let file = folder.path().join(path);
            fs::create_dir_all(file.parent().unwrap_or(&file))
                .and_then(|()| fs::write(&file, content))
                .map_err(not_kept)?;
        }
        Ok(folder)
    }

    /// The files' contents, with those of packed charts in place of the archives.
    pub fn unpacked(&self) -> Vec<Content> {
        let contents = |(path, content): (&PathBuf, &Content)| match chart_copy::is_archive(path) {
            true => Self::of_archive(content).unwrap_or_default().files.into_values().collect(),
            false => vec![Arc::clone(content)],
        };
        self.files.iter().flat_map(contents).collect()
    }
}

/// Takes the name of a temporary folder out of a program's message, which leaves the paths of the repository.
pub fn without_folder(message: &str, folder: &Path) -> String {
    let names = [folder.canonicalize().unwrap_or(folder.into()), folder.into()].map(|path| path.display().to_string());
    names
        .iter()
        .fold(message.into(), |message: String, name| message.replace(&format!("{name}/"), "").replace(name, "."))
}
