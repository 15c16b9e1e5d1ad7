//! `--values`: the files that each side is rendered with.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::revision::{self, Revision};
use super::{git, program};
use crate::error::Error;
use crate::input::files;

pub struct Values {
    /// For NEW. What can be read only once has been copied.
    pub files: Vec<PathBuf>,
    /// Only the user may enter it.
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
            let copy = values.copies.path().join(format!("values-{}.yaml", index + 1));
            if is_stream && !is_url {
                fs::write(&copy, files::read_text(file)?).map_err(not_kept)?;
                values.files.push(copy);
            } else {
                values.files.push(file.clone());
            }
        }
        Ok(values)
    }

    /// The files as they were at a revision, and a sentence for each that is left out.
    pub fn at(&self, revision: &Revision, chart: &Path) -> Result<(Vec<PathBuf>, Vec<String>), Error> {
        let (mut then, mut assumptions) = (Vec::new(), Vec::new());
        for file in &self.files {
            let place = revision.place_of(file).filter(|_| file.exists() && !file.starts_with(self.copies.path()));
            match place {
                // A link that leaves the repository is a hole there, and its file is outside git.
                Some(copy) if copy.is_file() => then.push(copy),
                Some(copy) if !copy.exists() => match self.former_self(file, revision, chart)? {
                    Some(renamed) => then.push(renamed),
                    None if git::is_tracked(file) => {
                        assumptions.push(format!(
                            "OLD is rendered without {}, which {} does not have.",
                            files::name(file),
                            revision.name
                        ));
                    }
                    None => then.push(file.clone()),
                },
                _ => then.push(file.clone()),
            }
        }
        Ok((then, assumptions))
    }

    /// The copy of a file that has since been renamed to this one, as git judges that.
    fn former_self(&self, file: &Path, revision: &Revision, chart: &Path) -> Result<Option<PathBuf>, Error> {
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

/// Which of the candidates git takes for the file under an earlier name.
fn most_similar<'c>(file: &Path, candidates: impl Iterator<Item = &'c PathBuf>) -> Result<Option<usize>, Error> {
    let folder = private_folder()?;
    let copies = candidates.enumerate().map(|(index, candidate)| (candidate.as_path(), format!("old/{index}")));
    for (from, to) in copies.chain([(file, "new/file".into())]) {
        let to = folder.path().join(to);
        fs::create_dir_all(to.parent().unwrap_or(&to)).and_then(|()| fs::copy(from, to)).map_err(not_kept)?;
    }
    let mut git = git::at(folder.path());
    git.args(["diff", "--no-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", "old", "new"]);
    let listing = program::output_at_any_status(&mut git)?;
    Ok(git::fields(&listing).find_map(|field| str::from_utf8(field).ok()?.strip_prefix("old/")?.parse().ok()))
}

pub fn private_folder() -> Result<TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir().map_err(not_kept)
}

pub fn not_kept(error: std::io::Error) -> Error {
    Error::general(format!("cannot make a temporary copy: {error}"))
}
