//! Copies the git revision of `--base` to a temporary folder. The work tree and the index are left alone.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::error::Error;
use crate::input::files;
use crate::{git, program};

/// The modes that git gives to links and submodules.
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// How much of a revision to copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every file, since a rendering may read any.
    AllFiles,
    /// The given path, and the manifests elsewhere that a link or a kustomization may lead to.
    PathAndManifests,
}

/// One line of `git ls-files --stage`, which reads `MODE OBJECT STAGE<tab>NAME`.
struct TrackedFile<'l> {
    mode: &'l str,
    object: &'l str,
    name: &'l [u8],
}

impl<'l> TrackedFile<'l> {
    fn parse(line: &'l [u8]) -> Option<Self> {
        let tab = line.iter().position(|byte| *byte == b'\t')?;
        let mut fields = str::from_utf8(&line[..tab]).ok()?.split(' ');
        Some(Self { mode: fields.next()?, object: fields.next()?, name: &line[tab + 1..] })
    }
}

pub struct Revision {
    pub name: String,
    repository: PathBuf,
    scratch: TempDir,
    /// The folder of the copy, with links resolved.
    tree: PathBuf,
    /// What the copy lacks, and why. An empty folder stands in each place.
    holes: HashMap<PathBuf, &'static str>,
}

impl Revision {
    /// Copies the revision `name` of the repository that holds `path`.
    pub fn export(name: &str, path: &Path, extent: Extent) -> Result<Self, Error> {
        let unreadable = |error| Error::in_file(&path.display().to_string(), None, format!("cannot be read: {error}"));
        path.metadata().map_err(unreadable)?;
        let path = as_git_knows(path).map_err(unreadable)?;
        let repository = repository_of(&path)?;
        let scratch = tempfile::tempdir().map_err(not_copied)?;
        let tree = scratch.path().canonicalize().map_err(not_copied)?.join("tree");
        let mut revision = Self { name: name.into(), repository, scratch, tree, holes: HashMap::new() };
        let is_wanted = |file: &Path| {
            extent == Extent::AllFiles
                || file.starts_with(&path)
                || files::is_manifest(file)
                || file.ends_with("Kustomization")
        };
        let mut links = Vec::new();
        revision.copy(&revision.repository.clone(), name, &is_wanted, &mut links)?;
        revision.confine(&links).map_err(not_copied)?;
        Ok(revision)
    }

    /// Copies one commit of the repository or of a submodule, and adds the paths of its links to `links`.
    fn copy(
        &mut self,
        checkout: &Path,
        commit: &str,
        is_wanted: &dyn Fn(&Path) -> bool,
        links: &mut Vec<PathBuf>,
    ) -> Result<(), Error> {
        let folder = tempfile::tempdir_in(&self.scratch).map_err(not_copied)?;
        let git = || with_own_index(checkout, &folder.path().join("index"));
        program::output(git().args(["read-tree", "--end-of-options", commit]))?;
        let listing = program::output(git().args(["ls-files", "--stage", "-z"]))?;
        let (mut names, mut submodules) = (Vec::new(), Vec::new());
        for file in git::fields(&listing).filter_map(TrackedFile::parse) {
            let path = checkout.join(git::path(file.name));
            if file.mode == SUBMODULE {
                submodules.push((path, file.object));
                continue;
            }
            if file.mode == LINK || is_wanted(&path) {
                names.extend(file.name);
                names.push(0);
            }
            if file.mode == LINK {
                links.push(path);
            }
        }
        let list = folder.path().join("names");
        fs::write(&list, names).map_err(not_copied)?;
        let list = fs::File::open(list).map_err(not_copied)?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(self.in_copy(checkout).join(""));
        program::output(git().args(["checkout-index", "-z", "--stdin"]).arg(prefix).stdin(list))?;
        for (submodule, commit) in submodules {
            let is_checked_out = submodule.join(".git").exists();
            if !is_checked_out || self.copy(&submodule, commit, is_wanted, links).is_err() {
                let why = "it is a submodule, and the commit that it had then is not here: fetch that, after git submodule update --init";
                self.add_hole(&submodule, why).map_err(not_copied)?;
            }
        }
        Ok(())
    }

    /// Points the copy's links into the copy, so that none of them leads to today's files.
    fn confine(&mut self, links: &[PathBuf]) -> io::Result<()> {
        let mut inside = Vec::new();
        for link in links {
            let copy = self.in_copy(link);
            // Without `core.symlinks`, git writes a plain file.
            let Ok(target) = copy.read_link() else { continue };
            let target = link.parent().unwrap_or(link).join(target);
            let target = as_git_knows(&target).unwrap_or(target);
            fs::remove_file(&copy)?;
            if target.starts_with(&self.repository) {
                symlink(&self.in_copy(&target), &copy)?;
                inside.push((link, target));
            } else if target.is_dir() || files::is_manifest(link) {
                self.add_hole(link, "it is a link that leaves the repository, so what it led to is not known")?;
            }
        }
        for (link, target) in inside {
            if !self.in_copy(link).exists() && target.is_dir() && !git::has_entry(&target) {
                fs::remove_file(self.in_copy(link))?;
                self.add_hole(
                    link,
                    "it is a link to a folder that git does not track, so what it led to is not known",
                )?;
            }
        }
        Ok(())
    }

    fn add_hole(&mut self, path: &Path, why: &'static str) -> io::Result<()> {
        let hole = self.in_copy(path);
        fs::create_dir_all(&hole)?;
        self.holes.insert(hole, why);
        Ok(())
    }

    /// The top of the copy.
    pub fn top(&self) -> &Path {
        &self.tree
    }

    fn in_copy(&self, path: &Path) -> PathBuf {
        self.tree.join(path.strip_prefix(&self.repository).unwrap_or(path))
    }

    /// Returns the place in the copy that corresponds to a path of the work tree, or `None` outside the repository.
    pub fn place_of(&self, path: &Path) -> Option<PathBuf> {
        let path = as_git_knows(path).ok()?;
        path.starts_with(&self.repository).then(|| self.in_copy(&path))
    }

    /// Returns what the copy lacks at or under `root`, and why.
    pub fn holes_in(&self, root: &Path, is_excluded: impl Fn(&Path) -> bool) -> Vec<(PathBuf, &'static str)> {
        if self.holes.is_empty() {
            return Vec::new();
        }
        let why = |path: &Path| self.holes.get(&path.canonicalize().ok()?).copied();
        if let Some(why) = root.ancestors().find_map(why) {
            return vec![(root.into(), why)];
        }
        let mut seen = HashSet::new();
        let entries = WalkDir::new(root).min_depth(1).follow_links(true).into_iter().filter_entry(|entry| {
            let path = entry.path();
            entry.file_type().is_dir()
                && !files::is_hidden(path)
                && !is_excluded(path)
                && seen.insert(path.canonicalize().ok())
        });
        entries.flatten().filter_map(|entry| Some((entry.path().into(), why(entry.path())?))).collect()
    }

    /// Returns the files that have been deleted since the revision, each as its former path and the path of its copy.
    pub fn deleted_files(&self) -> Vec<(PathBuf, PathBuf)> {
        let copies = WalkDir::new(&self.tree).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let pairs = copies.filter_map(|copy| {
            Some((self.repository.join(copy.path().strip_prefix(&self.tree).ok()?), copy.into_path()))
        });
        pairs.filter(|(original, _)| !original.exists()).collect()
    }
}

fn not_copied(error: io::Error) -> Error {
    Error::general(format!("cannot copy the revision from git: {error}"))
}

fn with_own_index(checkout: &Path, index: &Path) -> Command {
    let mut git = git::at(checkout);
    git.env("GIT_INDEX_FILE", index).env("GIT_LFS_SKIP_SMUDGE", "1");
    git.args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]);
    git
}

/// Makes a path absolute and resolves its links. It stops at a link that git tracks, since that link may have led
/// elsewhere at the revision.
pub fn as_git_knows(path: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let mut known = PathBuf::new();
    let mut parts = absolute.components();
    while let Some(part) = parts.next() {
        if part == Component::ParentDir {
            known.pop();
            continue;
        }
        known.push(part);
        if known.is_symlink() {
            if git::has_entry(&known) {
                return Ok(known.components().chain(parts).collect());
            }
            known = known.canonicalize()?;
        }
    }
    Ok(known)
}

/// Fails if a path leaves its repository through a link that git tracks, and that a change may therefore have made.
pub fn refuse_escape(path: &Path) -> Result<(), Error> {
    let Some((known, real)) = as_git_knows(path).ok().zip(path.canonicalize().ok()) else { return Ok(()) };
    let link = known.ancestors().filter(|outer| outer.is_symlink()).last();
    match link.and_then(Path::parent).and_then(files::repository_of) {
        Some(top) if !real.starts_with(top) => Err(Error::in_file(
            &files::name(path),
            None,
            "it leads outside the repository through a link, and is not read".into(),
        )),
        _ => Ok(()),
    }
}

/// Returns the repository whose commits a revision names. That is the one that the user works in, even if the path lies
/// in one of its submodules.
fn repository_of(path: &Path) -> Result<PathBuf, Error> {
    let ask = |folder: &Path, question| {
        let answer = program::output(git::at(folder).args(["rev-parse", question]))?;
        Ok::<_, Error>(git::path(answer.strip_suffix(b"\n").unwrap_or(&answer)))
    };
    let is_real_folder = |folder: &&Path| folder.is_dir() && folder.canonicalize().is_ok_and(|real| real == *folder);
    let folder = path.ancestors().find(is_real_folder).unwrap_or(path);
    let mut top = ask(folder, "--show-toplevel")?;
    let here = std::env::current_dir().map_err(not_copied)?;
    while !here.starts_with(&top) {
        let outer = ask(&top, "--show-superproject-working-tree")?;
        if outer.as_os_str().is_empty() {
            break;
        }
        top = outer;
    }
    top.canonicalize().map_err(not_copied)
}

fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(not(unix))]
    Err(io::Error::other(format!("{} is a link to {}", link.display(), target.display())))
}
