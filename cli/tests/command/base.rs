//! `--base` gives OLD as it was, through links and submodules, or says that it cannot.
#![cfg(unix)]

use crate::support::{CHART_LABEL, CLEAN, Folder, NEW, OLD, OTHER};

const COMMIT: &str = "git add -A 2>/dev/null; git -c user.name=test -c user.email=test@example.com commit -qm more";

/// A repository after `setup`, in whose work tree `shared/zk.yaml` then changes.
fn changed_after(setup: &str) -> Folder {
    let folder =
        Folder::with(&[("repo/app/other.yaml", OTHER), ("repo/shared/zk.yaml", OLD), ("outside/zk.yaml", OLD)]);
    folder.shell(&format!("cd repo; git init -qb main; {setup}; {COMMIT}"));
    folder.and("repo/shared/zk.yaml", NEW.as_bytes())
}

#[test]
fn a_link_leads_where_it_led() {
    let folder = Folder::with(&[("v1/zk.yaml", OLD), ("v2/zk.yaml", NEW)]);
    folder.shell("ln -s v1 current; ln -s current live");
    let folder = folder.committed();
    folder.shell("ln -sfn v2 current");
    for path in ["current", "live", "live/zk.yaml", "v1/../live/"] {
        assert_eq!(folder.found(&format!("diff --base main {path}")), [CHART_LABEL], "{path}");
    }
}

#[test]
fn a_link_into_the_repository_leads_into_the_revision() {
    for target in ["\"$PWD/shared\"", "../../repo/shared", "../shared/zk.yaml"] {
        let folder = changed_after(&format!("ln -s {target} app/link.yaml"));
        assert_eq!(folder.found("diff --base main repo/app"), [CHART_LABEL], "{target}");
    }
    let folder = changed_after("true");
    folder.shell("ln -s repo/shared alias; ln -s shared repo/untracked");
    for path in ["alias", "repo/untracked"] {
        assert_eq!(folder.found(&format!("diff --base main {path}")), [CHART_LABEL], "{path}");
    }
}

#[test]
fn a_link_to_what_git_does_not_hold_is_an_error() {
    for target in ["../../outside", "\"$PWD/../outside\""] {
        let folder = changed_after(&format!("ln -s {target} app/link"));
        folder.fails("diff --base main repo/app", "main:repo/app/link: it is a link that leaves the repository");
        folder.fails("diff --base main repo/app/link --allow-empty", "leaves the repository");
        assert_eq!(folder.found("diff --base main repo/app --exclude link"), CLEAN);
        assert_eq!(folder.found("diff --base main repo/shared"), [CHART_LABEL]);
    }
    changed_after("echo shared > .gitignore; ln -s ../shared app/link")
        .fails("diff --base main repo/app", "git does not track");
}

#[test]
fn a_submodule_is_compared_at_the_commit_that_it_had() {
    let folder = changed_after(&format!("(cd shared; git init -qb main; {COMMIT})"));
    folder.shell(&format!("cd repo/shared; {COMMIT}"));
    for path in ["repo", "repo/shared", "repo/shared/zk.yaml"] {
        assert_eq!(folder.found(&format!("diff --base main {path}")), [CHART_LABEL], "{path}");
    }
    folder.shell("rm -rf repo/shared; mkdir repo/shared");
    folder.fails("diff --base main repo", "main:repo/shared: it is a submodule");
    assert_eq!(folder.found("diff --base main repo/app"), CLEAN);
}
