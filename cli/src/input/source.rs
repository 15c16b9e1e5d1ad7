//! A text to read objects from, and what is known of its origin.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use write_guard_forecast::kustomize::Edit;

use crate::error::Error;

/// The source name of objects that were read from a cluster.
pub const CLUSTER_NAME: &str = "<cluster>";

pub enum Origin {
    /// A file that was asked for by name.
    Named(PathBuf),
    /// A file that was found in a folder, and so may be anything.
    Found(PathBuf),
    /// Standard input, or a cluster's answer.
    Stream,
    /// What this file held at an earlier revision.
    Revision(PathBuf),
    /// What kubectl made of this kustomization.
    Kustomization(PathBuf),
    /// What Helm made of this chart.
    Chart(PathBuf),
}

pub struct Source {
    /// The name that reports show for it.
    pub name: String,
    pub text: String,
    pub origin: Origin,
    /// What each kustomization that uses the file does to its objects.
    pub edits: Vec<Arc<[Edit]>>,
    line_ends: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: String, text: String, origin: Origin) -> Self {
        Self { name, text, origin, edits: Vec::new(), line_ends: OnceLock::new() }
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect())
    }

    /// The line of a byte, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_ends().partition_point(|end| *end < offset) + 1
    }

    /// Returns the offset at which a line begins, or the end of the text if there is no such line.
    pub fn line_start(&self, line: usize) -> usize {
        line.checked_sub(2).map_or(0, |index| self.line_ends().get(index).map_or(self.text.len(), |end| end + 1))
    }

    /// Returns the text between the start of a byte's line and that byte.
    pub fn before(&self, offset: usize) -> &str {
        let before = self.text.get(self.line_start(self.line_of(offset))..offset).unwrap_or_default();
        before.trim_start_matches('\u{feff}')
    }

    pub fn error_at(&self, offset: usize, message: String) -> Error {
        let last = self.text.len().saturating_sub(1);
        Error::in_file(&self.name, Some(self.line_of(offset.min(last))), message)
    }
}
