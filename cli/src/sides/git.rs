//! The user's own git.

use std::path::Path;
use std::process::Command;

use super::program;

/// Git for the repository that holds a folder. Inside a hook, the environment may name another place.
pub fn at(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git
}

pub fn is_tracked(file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else { return false };
    let mut git = at(file.parent().unwrap_or(&file));
    program::output(git.args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(&file)).is_ok()
}
