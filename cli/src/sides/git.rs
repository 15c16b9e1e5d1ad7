//! The user's own git.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::program;

/// Git for the repository that holds a folder. Inside a hook, the environment may name another place.
pub fn at(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git
}

/// With links resolved.
pub fn is_tracked(file: &Path) -> bool {
    file.canonicalize().is_ok_and(|file| has_entry(&file))
}

/// Whether the index has this very path, which is absolute and may be a link.
pub fn has_entry(path: &Path) -> bool {
    let mut git = at(path.parent().unwrap_or(path));
    program::output(git.args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(path)).is_ok()
}

/// The fields of what git prints with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}
