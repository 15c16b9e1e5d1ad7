//! Tells whether a git URL names this repository.

use std::path::Path;

use crate::error::Error;
use crate::{git, program};

/// The hosts and paths of a repository's remotes.
#[derive(Clone, Default)]
pub struct Remotes(Vec<String>);

impl Remotes {
    pub fn of(repository: &Path) -> Result<Self, Error> {
        let listing = program::text(git::at(repository).args(["remote", "--verbose"]))?;
        Ok(Self(listing.lines().filter_map(|line| host_and_path(line.split_whitespace().nth(1)?)).collect()))
    }

    /// These remotes, or some URLs if there are none.
    pub fn or<'u>(&self, urls: impl Iterator<Item = &'u str>) -> Self {
        if self.0.is_empty() { Self(urls.filter_map(host_and_path).collect()) } else { self.clone() }
    }

    /// Returns `None` if that cannot be told, as without a remote.
    pub fn include(&self, url: &str) -> Option<bool> {
        let url = host_and_path(url).filter(|_| !self.0.is_empty())?;
        Some(self.0.contains(&url))
    }
}

/// Leaves out what differs between the ways to reach one repository. A folder or a placeholder has no host.
fn host_and_path(url: &str) -> Option<String> {
    let url = url.to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let host = host.trim_start_matches("ssh.").trim_start_matches("altssh.").trim_start_matches("www.");
    // Azure DevOps, Bitbucket Server and Gerrit each have a part in the path for one protocol only.
    let parts = path.trim_end_matches('/').trim_end_matches(".git").split('/');
    let path: Vec<_> = parts.filter(|part| !["", "v3", "_git", "scm", "a"].contains(part)).collect();
    (host.len() > 1 && !url.contains(['{', '$', '<'])).then(|| format!("{host}/{}", path.join("/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_known_under_every_protocol() {
        let remotes = Remotes(host_and_path("git@git.example.com:Shop/fleet.git").into_iter().collect());
        for url in [
            "https://git.example.com/shop/fleet/",
            "ssh://git@git.example.com:2222/shop/fleet.git",
            "https://x:y@git.example.com/scm/shop/fleet",
        ] {
            assert_eq!(remotes.include(url), Some(true), "{url}");
        }
        assert_eq!(remotes.include("https://git.example.com/shop/fleet-apps"), Some(false));
        for url in ["", "/srv/fleet", "file:///srv/fleet", "https://git.example.com/${TEAM}/fleet"] {
            assert_eq!(remotes.include(url), None, "{url}");
        }
        assert_eq!(Remotes::default().include("https://git.example.com/shop/fleet"), None);
    }
}
