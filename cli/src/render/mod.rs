//! Renders charts and kustomizations with the user's own helm and kubectl.
//!
//! A repository is not trusted. What a rendering reads is first gathered from a [`Tree`] into a [`Stage`], and the
//! program sees only a copy of that. Equal stages render alike, which also tells what a change cannot affect.

mod capabilities;
pub mod chart;
pub mod chart_copy;
pub mod go_templates;
pub mod helm;
pub mod kustomization;
pub mod lookups;
mod memo;
mod post_render;
pub mod pull;
pub mod redact;
pub mod references;
mod renderer;
mod stage;
mod tree;
pub mod upgrade;

pub use memo::Memo;
pub use renderer::Renderer;
pub use stage::{Content, Stage};
use tempfile::TempDir;
pub use tree::{Miss, Tree, missed};

use crate::error::Error;

/// Why something was not rendered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// The deploying tool would fail too. This is an error.
    Fault(String),
    /// A chart could not be fetched, which tells nothing about what the deploying tool would do. This is an error too.
    Unpulled(String),
    /// The deploying tool has something that is not available here. This is reported as not checked.
    Unknown(Gap),
}

/// Something that is not available here: a clause that says what, and the remedy.
pub type Gap = (String, &'static str);

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        let place = [error.file, error.line.map(|line| line.to_string())].into_iter().flatten().collect::<Vec<_>>();
        Self::Fault(if place.is_empty() { error.message } else { format!("{}: {}", place.join(":"), error.message) })
    }
}

/// Makes a temporary folder that only the user may enter.
pub fn private_folder() -> Result<TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir().map_err(not_kept)
}

pub fn not_kept(error: std::io::Error) -> Error {
    Error::general(format!("cannot make a temporary copy: {error}"))
}
