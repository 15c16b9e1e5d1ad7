//! Finds the `--values` files that each side is rendered with.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::revision::{self, Revision};
use crate::error::Error;
use crate::input::files;
use crate::render::{not_kept, private_folder};
use crate::{git, program};

pub struct Values {
    /// The files for NEW. A stream can be read only once, so a copy stands in for it.
    pub files: Vec<PathBuf>,
    /// The folder of those copies, which only the user may enter.
    copies: TempDir,
}

impl Values {
    pub fn read(given: &[PathBuf]) -> Result<Self, Error> {
        let mut values = Self { files: Vec::new(), copies: private_folder()? };
        for (index, file) in given.iter().enumerate() {
            let is_url = file.to_string_lossy().contains("://");
            // Helm cannot open this process's descriptors by their names, even where they lead to a file.
            let is_stream = files::is_stdin(file)
                || !file.is_file()
                || file.starts_with("/dev/fd")
                || file.starts_with("/proc")
                || file == Path::new("/dev/stdin");
            if is_stream && !is_url {
                let copy = values.copies.path().join(format!("values-{}.yaml", index + 1));
                fs::write(&copy, files::read_text(file)?).map_err(not_kept)?;
                values.files.push(copy);
            } else {
                values.files.push(file.clone());
            }
        }
        Ok(values)
    }

    /// Returns the files as they were at a revision, and a sentence for each that is left out.
    pub fn at(&self, revision: &Revision, chart: &Path) -> Result<(Vec<PathBuf>, Vec<String>), Error> {
        let (mut old_files, mut assumptions) = (Vec::new(), Vec::new());
        for file in &self.files {
            match self.old_version(file, revision, chart)? {
                Some(old) => old_files.push(old),
                None => {
                    let (file, revision) = (files::name(file), &revision.name);
                    assumptions.push(format!("OLD is rendered without {file}, which {revision} does not have."));
                }
            }
        }
        Ok((old_files, assumptions))
    }

    /// Returns the file that OLD gets in place of this one, or `None` if it was added to git after the revision.
    /// A file that git does not know, such as a URL or a stream, is the same for both sides.
    fn old_version(&self, file: &Path, revision: &Revision, chart: &Path) -> Result<Option<PathBuf>, Error> {
        let may_be_in_git = file.exists() && !file.starts_with(self.copies.path());
        let Some(copy) = revision.place_of(file).filter(|_| may_be_in_git) else { return Ok(Some(file.into())) };
        if copy.is_file() {
            return Ok(Some(copy));
        }
        // The copy has a folder in place of a link that leaves the repository.
        if copy.exists() {
            return Ok(Some(file.into()));
        }
        if let Some(renamed) = self.before_rename(file, revision, chart)? {
            return Ok(Some(renamed));
        }
        Ok(if git::is_tracked(file) { None } else { Some(file.into()) })
    }

    /// Returns the copy of a file that has since been renamed to this one, as git judges that.
    fn before_rename(&self, file: &Path, revision: &Revision, chart: &Path) -> Result<Option<PathBuf>, Error> {
        let may_hold_values = |copy: &Path| {
            let is_manifest = |text: String| text.lines().any(|line| line.starts_with("apiVersion:"));
            files::is_manifest(copy) && !files::read_text(copy).is_ok_and(is_manifest)
        };
        let gone: Vec<_> = revision.deleted_files().into_iter().filter(|(_, copy)| may_hold_values(copy)).collect();
        if gone.is_empty() {
            return Ok(None);
        }
        if let Some(index) = most_similar(file, gone.iter().map(|(_, copy)| copy))? {
            return Ok(gone.get(index).map(|(_, copy)| copy.clone()));
        }
        // Git sees no rename, but a file may have been renamed and rewritten at once.
        let [here, chart] = [file, chart].map(|path| revision::as_git_knows(path).unwrap_or_default());
        let is_near = |former: &Path| {
            former.parent() == here.parent()
                || former.file_name() == here.file_name()
                || former.parent() == Some(&chart)
        };
        let Some((former, _)) = gone.iter().find(|(former, _)| is_near(former)) else { return Ok(None) };
        let message = format!(
            "{} does not have this values file, and has {}, which is gone now: whether OLD was rendered with that is not known. \
             Rename a values file in a change of its own, or render both sides yourself",
            revision.name,
            former.file_name().unwrap_or_default().display()
        );
        Err(Error::in_file(&files::name(file), None, message))
    }
}

/// Returns the index of the candidate that git takes for the same file under an earlier name.
fn most_similar<'c>(file: &Path, candidates: impl Iterator<Item = &'c PathBuf>) -> Result<Option<usize>, Error> {
    let folder = private_folder()?;
    let (old, new) = (folder.path().join("old"), folder.path().join("new"));
    fs::create_dir(&old).map_err(not_kept)?;
    fs::create_dir(&new).map_err(not_kept)?;
    for (index, candidate) in candidates.enumerate() {
        fs::copy(candidate, old.join(index.to_string())).map_err(not_kept)?;
    }
    fs::copy(file, new.join("file")).map_err(not_kept)?;
    let mut git = git::at(folder.path());
    git.args(["diff", "--no-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", "old", "new"]);
    let listing = program::output_at_any_status(&mut git)?;
    Ok(git::fields(&listing).find_map(|field| str::from_utf8(field).ok()?.strip_prefix("old/")?.parse().ok()))
}
