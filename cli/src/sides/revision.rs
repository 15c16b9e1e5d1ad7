//! `--base`: a git revision, copied to a temporary folder. The work tree and the index are left alone.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{git, program};
use crate::input::Error;

/// What a path may lead to by links, or depend on as kustomizations.
const MANIFESTS: [&str; 4] = [":(icase)*.yaml", ":(icase)*.yml", ":(icase)*.json", "*Kustomization"];

pub struct Revision {
    pub name: String,
    repository: PathBuf,
    scratch: TempDir,
}

impl Revision {
    /// With `is_whole`, every file is copied, since a rendering may read any.
    pub fn export(name: &str, path: &Path, is_whole: bool) -> Result<Self, Error> {
        let failed = |error: std::io::Error| Error::general(format!("cannot copy {name} from git: {error}"));
        let path = path
            .canonicalize()
            .map_err(|error| Error::in_file(&path.display().to_string(), None, format!("cannot be read: {error}")))?;
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&path);
        let top = program::text(git::at(folder).args(["rev-parse", "--show-toplevel"]))?;
        let repository = Path::new(top.trim_end_matches(['\r', '\n'])).canonicalize().map_err(failed)?;
        let revision = Self { name: name.into(), repository, scratch: tempfile::tempdir().map_err(failed)? };

        program::output(revision.git().args(["read-tree", "--end-of-options", name]))?;
        let mut list = revision.git();
        list.args(["ls-files", "-z", "--"]);
        if !is_whole {
            let mut literal = OsString::from(":(literal)");
            literal.push(&path);
            list.arg(literal).args(MANIFESTS);
        }
        let names = revision.scratch.path().join("names");
        fs::write(&names, program::output(&mut list)?).map_err(failed)?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(revision.tree().join(""));
        let names = fs::File::open(names).map_err(failed)?;
        program::output(revision.git().args(["checkout-index", "-z", "--stdin"]).arg(prefix).stdin(names))?;
        Ok(revision)
    }

    fn tree(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    /// Git, with an index of its own.
    fn git(&self) -> Command {
        let mut git = git::at(&self.repository);
        git.env("GIT_INDEX_FILE", self.scratch.path().join("index"));
        git.env("GIT_LFS_SKIP_SMUDGE", "1").args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]);
        git
    }

    /// The copy of something in the work tree, if the revision has it.
    pub fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        let path = path.canonicalize().ok()?;
        Some(self.tree().join(path.strip_prefix(&self.repository).ok()?)).filter(|copy| copy.exists())
    }

    /// A values file as it was then. One that git has gained since was not there; one outside git is the same for both.
    pub fn values(&self, file: &Path) -> Option<PathBuf> {
        self.copy_of(file).or_else(|| (!git::is_tracked(file)).then(|| file.into()))
    }
}
