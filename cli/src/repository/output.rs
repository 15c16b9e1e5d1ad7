//! What a unit's rendering gives.

use std::path::PathBuf;
use std::sync::Arc;

use crate::input::{Input, Object};
use crate::render::Obstacle;

pub type Rendered = Result<Arc<Output>, Obstacle>;

/// The output of one part of a recipe.
pub enum Piece {
    Kustomized(Arc<str>),
    Chart { text: Arc<str>, second: Option<String> },
    Files(Vec<PathBuf>),
}

pub struct Output {
    pub pieces: Vec<Piece>,
    /// Whether some variables or values were not known, and stand there as placeholders.
    pub has_placeholders: bool,
    /// The objects, for looking things up. A custom object without a namespace has the unit's, whatever its scope.
    pub input: Input,
}

impl Output {
    /// Whether a program has made it, rather than its being files as they are.
    pub fn is_rendered(&self) -> bool {
        !self.pieces.iter().all(|piece| matches!(piece, Piece::Files(_)))
    }

    pub fn objects(&self) -> &[Object] {
        &self.input.objects
    }
}
