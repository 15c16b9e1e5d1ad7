//! Runs the user's own git.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::program;

/// Returns a git command for the repository that holds a folder. Inside a git hook, the environment may name another
/// repository, so those variables are removed.
pub fn at(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git
}

/// Whether git tracks the file that a path leads to, once its links are resolved.
pub fn is_tracked(file: &Path) -> bool {
    file.canonicalize().is_ok_and(|file| has_entry(&file))
}

/// Whether git tracks exactly this path, which must be absolute and may be a link.
pub fn has_entry(path: &Path) -> bool {
    let mut git = at(path.parent().unwrap_or(path));
    program::output(git.args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(path)).is_ok()
}

/// Splits what git prints with `-z` into its fields.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Whether git tracks exactly this path of a repository, and it is as it was at a revision.
pub fn is_unchanged(top: &Path, path: &Path, revision: &str) -> bool {
    let mut diff = at(top);
    diff.args(["--literal-pathspecs", "diff", "--quiet", "--no-ext-diff", "--end-of-options", revision, "--"])
        .arg(path);
    !path.as_os_str().is_empty() && has_entry(&top.join(path)) && program::output(&mut diff).is_ok()
}
